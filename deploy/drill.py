"""Runs the shipped samples on one machine, then on two workers that are each killed mid-run, and compares.

The fetch worker has a workspace of its own that shares only the archive, as it would on another machine.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import dagster as dg

from deploy.cluster import Cluster
from recon_dagster.engine.defs.resource import run_lock_name
from recon_dagster.engine.plan import plan
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workers.standin.demo import demo_service
from recon_dagster.workers.standin.server import StandIn
from recon_dagster_tests.faults.state import faults_of, sample_office, state_of
from recon_dagster_tests.support import Office

STATUS = dg.DagsterRunStatus
UNFINISHED = [STATUS.QUEUED, STATUS.NOT_STARTED, STATUS.STARTING, STATUS.STARTED, STATUS.CANCELING]


def drill(scratch: Path) -> list[str]:
    """Returns what went wrong."""
    with demo_service() as boond, Cluster(scratch) as cluster:
        cluster.start_postgres()
        cluster.start_redis()
        alone = sample_office(scratch / "one-machine", WORKFLOWS)
        succeeded, said = alone.run()
        if not succeeded:
            return [said]
        say("One machine has finished.")

        host = sample_office(scratch / "host", WORKFLOWS)
        shutil.copy(Path(__file__).with_name("dagster.yaml"), host.home / "dagster")
        remote = remote_home(scratch / "remote", host.home)
        os.environ.update(cluster.environment)
        with host.dagster() as instance:
            boond.calls.clear()
            boond.latency = 5  # keeps the fetch going until its worker is killed
            cluster.start_worker("warehouse", host.home)
            cluster.start_worker("fetch", remote)
            cluster.start_recon(host.home)
            killed = {
                kill_warehouse_worker(cluster, instance, host): "process is gone",
                kill_fetch_worker(cluster, instance, boond, remote): "maximum runtime",
            }
            cluster.wait_for("the work to end", lambda: is_idle(instance, host), pause=5)
            say(f"The workers have finished, after {instance.get_runs_count()} runs.")
            faults = faults_of(host, state_of(host), state_of(alone))
            faults += unexpected_endings(instance, killed) + leaks(cluster, instance)
    return faults + [f"the fetch worker made {path.name}" for path in remote.glob("warehouse.*")]


def remote_home(home: Path, host: Path) -> Path:
    (home / "dagster").mkdir(parents=True)
    for name in ("recon.toml", "dagster/dagster.yaml"):
        shutil.copy(host / name, home / name)
    (home / "archive").symlink_to(host / "archive")
    return home


def kill_warehouse_worker(cluster: Cluster, instance: dg.DagsterInstance, host: Office) -> str:
    def working() -> str | None:
        if instance.get_runs_count(dg.RunsFilter(statuses=[STATUS.STARTING])):
            return None  # killed now, that run would hold the drill up for its five minutes to start
        started = instance.get_run_ids(dg.RunsFilter(statuses=[STATUS.STARTED]))
        locks = {run_id: host.workspace.lock(run_lock_name(run_id)).lock_file for run_id in started}
        return next((run_id for run_id, lock in locks.items() if Path(lock).exists()), None)

    # No run can finish while the warehouse is taken, so the one that is found is still there to be killed.
    cluster.wait_for("a run to be requested", instance.get_runs_count, pause=0.5)
    with host.workspace.warehouse.read():
        run_id = cluster.wait_for("a run on the warehouse worker", working, pause=0.5)
        cluster.kill("warehouse")
    say(f"Killed the warehouse worker during run {run_id}.")
    cluster.start_worker("warehouse", host.home)
    return run_id


def kill_fetch_worker(cluster: Cluster, instance: dg.DagsterInstance, boond: StandIn, remote: Path) -> str:
    cluster.wait_for("a call to BoondManager", lambda: boond.calls)
    (run_id,) = instance.get_run_ids(dg.RunsFilter(job_name="workers_fetch", statuses=[STATUS.STARTED]))
    cluster.kill("fetch")
    say(f"Killed the fetch worker during run {run_id}.")
    instance.add_run_tags(run_id, {"dagster/max_runtime": "10"})  # spares the drill a quarter of an hour
    boond.latency = 0
    cluster.start_worker("fetch", remote)
    return run_id


def is_idle(instance: dg.DagsterInstance, host: Office) -> bool:
    return not instance.get_runs_count(dg.RunsFilter(statuses=UNFINISHED)) and not plan(host.workspace)


def unexpected_endings(instance: dg.DagsterInstance, killed: dict[str, str]) -> list[str]:
    """A killed run must have failed for its own reason. No run may have failed by itself."""
    faults = []
    for run in instance.get_runs():
        failures = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.RUN_FAILURE)
        reason = failures[0].dagster_event.message if failures else ""
        if failures:
            say(f"{run.job_name}: {reason}")
        if killed.get(run.run_id, "") not in reason or "Steps failed" in reason:
            faults.append(f"run {run.run_id} of {run.job_name} ended as {run.status.value}: {reason}")
    return faults


def leaks(cluster: Cluster, instance: dg.DagsterInstance) -> list[str]:
    texts = {log.name: log.read_text() for log in cluster.scratch.glob("*.log")}
    texts |= {f"run {run.run_id}": repr((run, instance.all_logs(run.run_id))) for run in instance.get_runs()}
    return [f"the servers' password is in {name}" for name, text in texts.items() if cluster.password in text]


def say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, flush=True)


if __name__ == "__main__":
    folder = Path(tempfile.mkdtemp(prefix="recon-drill-"))
    if found := drill(folder):
        sys.exit("\n".join([*found, f"The workspaces and logs are in {folder}"]))
    shutil.rmtree(folder)
    say("The same rows, files and audit entries as on one machine, and the audit trail verifies.")

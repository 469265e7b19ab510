"""Turns planned work into run requests, keeps the sensors from repeating it, and clears up old runs."""

import time
from collections.abc import Sequence, Set
from datetime import UTC, timedelta
from pathlib import Path

import dagster as dg
from filelock import Timeout

from recon_dagster.core import clock
from recon_dagster.core.canonical import to_json
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.defs.assets import MOST_PARTITIONS_NAMED, op_name, register_partitions
from recon_dagster.engine.defs.internals import delete_history, is_from_recon
from recon_dagster.engine.defs.resource import run_lock_name
from recon_dagster.engine.plan import JobKind, Work, job_name, plan
from recon_dagster.workspace.privacy import WorkspaceSettings

WORK_TAG = "recon/work"
QUEUE_TAG = "dagster-celery/queue"
# Any worker may fetch. Each answer is archived as it comes, so a fetch that is cut short loses little.
_FETCH_TAGS = {QUEUE_TAG: "fetch", "dagster/max_runtime": "900"}
MAX_ATTEMPTS = 5
_FIRST_PAUSE_SECONDS = 15
_IDLE = "Nothing is pending."
_SECONDS_TO_TAKE_LOCK = 120
_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
]


def run_request(instance: dg.DagsterInstance, work: Work) -> dg.RunRequest:
    tags, config = {WORK_TAG: work.token[:16]}, {}
    if work.kind == JobKind.COMPARE:
        tags |= _range_tags(register_partitions(instance, work.workflow, work.keys), set(work.keys))
    if work.kind == JobKind.FETCH:
        tags |= _FETCH_TAGS
        config = {"ops": {op_name(work.workflow, work.kind): {"config": {"fetches": to_json(work.fetches)}}}}
    return dg.RunRequest(job_name=work.job_name, tags=tags, run_config=config)


def _range_tags(all_keys: Sequence[str], wanted: Set[str]) -> dict[str, str]:
    """A run can name only neighbours. For many or scattered ones it names none, and takes all pending."""
    places = [place for place, key in enumerate(all_keys) if key in wanted]
    if places[-1] - places[0] >= min(len(places), MOST_PARTITIONS_NAMED):
        return {}
    return {
        "dagster/asset_partition_range_start": all_keys[places[0]],
        "dagster/asset_partition_range_end": all_keys[places[-1]],
    }


def refresh_request(workflow: str) -> dg.RunRequest:
    config = {"ops": {op_name(workflow, JobKind.INTAKE): {"config": {"refresh": True}}}}
    return dg.RunRequest(job_name=job_name(workflow, JobKind.INTAKE), run_config=config)


def requests_for(
    tick: dg.SensorEvaluationContext | dg.ScheduleEvaluationContext,
    workspace: Workspace,
    workflow: Workflow,
    *kinds: JobKind,
    capped: bool,
) -> list[dg.RunRequest] | dg.SkipReason:
    planned = [work for work in plan(workspace, [workflow]) if work.kind in kinds]
    # Opening Dagster's storage costs ten times as much as planning, so an idle tick does without it.
    if not planned and not _has_run_locks(workspace):
        return dg.SkipReason(_IDLE)
    instance, requests, reasons = tick.instance, [], []
    fail_dead_runs(instance, workspace)
    for work in planned:
        if reason := _in_flight(instance, work) or (capped and _resting(instance, work)):
            reasons.append(f"{work.job_name}: {reason}.")
        else:
            requests.append(run_request(instance, work))
    return requests or dg.SkipReason(" ".join(reasons) or _IDLE)


def _has_run_locks(workspace: Workspace) -> bool:
    """Only a run that is going, or that was killed, leaves one."""
    pattern = Path(workspace.lock(run_lock_name("*")).lock_file)
    return any(pattern.parent.glob(pattern.name))


def fail_dead_runs(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    """A killed run stays STARTED and holds its place in the queue. Its lock shows that it is gone."""
    for record in instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        run = record.dagster_run
        lock = workspace.lock(run_lock_name(run.run_id))
        lock_file = Path(lock.lock_file)
        is_young = time.time() - (record.start_time or 0) < _SECONDS_TO_TAKE_LOCK
        if not lock_file.exists() and (is_young or _may_be_elsewhere(run) or not _is_ours(run, workspace)):
            continue
        try:
            with lock.acquire(timeout=0):
                if (current := instance.get_run_by_id(run.run_id)) and not current.is_finished:
                    instance.report_run_failed(current, "The run's process is gone. Its work stays pending.")
        except Timeout:
            continue
        lock_file.unlink(missing_ok=True)


def prune_history(instance: dg.DagsterInstance, workspace: Workspace) -> int:
    """Deletes old runs and ticks from Dagster's storage. Returns how many runs."""
    before = clock.now().replace(tzinfo=UTC) - timedelta(
        days=workspace.settings(WorkspaceSettings).dagster_history_days
    )
    old = instance.get_runs(dg.RunsFilter(updated_before=before))
    runs = [run.run_id for run in old if run.is_finished and _is_ours(run, workspace)]
    delete_history(instance, runs, ticks_before=before)
    return len(runs)


def _may_be_elsewhere(run: dg.DagsterRun) -> bool:
    """A run on another machine holds no lock here. Its `dagster/max_runtime` ends it."""
    return QUEUE_TAG in run.tags and "dagster-celery/task_id" in run.tags


def _is_ours(run: dg.DagsterRun, workspace: Workspace) -> bool:
    """The instance may be shared with other projects."""
    jobs = [job_name(name, kind) for name in (*workspace.workflows, "casebook") for kind in JobKind]
    return run.job_name in jobs or is_from_recon(run)


def _in_flight(instance: dg.DagsterInstance, work: Work) -> str:
    # Comparing in the middle of an intake would judge half of a drop.
    names = {work.job_name, job_name(work.workflow, JobKind.INTAKE)}
    busy = [
        name for name in names if instance.get_runs_count(dg.RunsFilter(job_name=name, statuses=_UNFINISHED))
    ]
    return f"waiting for a run of {busy[0]}" if busy else ""


def _resting(instance: dg.DagsterInstance, work: Work) -> str:
    same_work = dg.RunsFilter(job_name=work.job_name, tags={WORK_TAG: work.token[:16]})
    unsuccessful = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
    records = instance.get_run_records(same_work)
    failures = [record for record in records if record.dagster_run.status in unsuccessful]
    if not failures:
        return ""
    # Past the cap it is still tried once a day, so that nothing stays pending for good.
    pause = 86_400 if len(failures) >= MAX_ATTEMPTS else _FIRST_PAUSE_SECONDS * 3 ** (len(failures) - 1)
    left = (failures[0].end_time or 0) + pause - time.time()
    return f"failed {len(failures)} times; trying again in {left:.0f} s" if left > 0 else ""

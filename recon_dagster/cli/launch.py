"""Runs the plan through Dagster in this process, with the workflows side by side, until nothing is left."""

import signal
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import dagster as dg

from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted, one_line
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.defs import build_definitions
from recon_dagster.engine.defs.automation import sensor_name
from recon_dagster.engine.defs.internals import (
    execute_here,
    lasting_connections,
    load_migrations_once,
    share_between_threads,
    stopped_sensors,
)
from recon_dagster.engine.defs.runs import fail_dead_runs, prune_history, refresh_request, run_request
from recon_dagster.engine.fetch import can_refresh
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.plan import PAUSED, JobKind, Work, in_use, plan
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.workspace.inbox import list_inbox

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Dagster would redirect this whole process's output into the log of each run.
_NO_OUTPUT_CAPTURE = {
    "compute_logs": {
        "module": "dagster.core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}
_SIDE_BY_SIDE = 4  # as max_concurrent_runs in dagster.yaml


def run_pending(
    workspace: Workspace, say: Callable[[str], None], *, refresh: bool = False, for_sensors: bool = False
) -> bool:
    """True unless a run failed. A failed job is not tried again, and the other workflows go on.

    `for_sensors` leaves out the work of any sensor that someone has stopped.
    """
    _let_files_settle(workspace)
    # The lock keeps two of these from each doing the other's work again.
    with workspace.lock("run"), _instance(workspace) as instance:
        fail_dead_runs(instance, workspace)
        prune_history(instance, workspace)
        runner = _Runner(workspace, instance, say, refresh)
        runner.stopped_sensors = stopped_sensors(instance) if for_sensors else set()
        with ThreadPoolExecutor(_SIDE_BY_SIDE) as threads:
            try:
                for finishing in [threads.submit(runner.finish, each) for each in in_use(workspace)]:
                    finishing.result()
            except KeyboardInterrupt:
                runner.is_stopping = True
                say("Stopping, once the runs in hand have ended. Ctrl+C again stops at once.")
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                raise
        runner.finish(STRAY_FILES)  # last, because it sends the messages that the others queued
    for name in sorted(runner.paused_by):
        say(f"{PAUSED} {name} is stopped in Dagster, so its work waits. Start it there, or type `recon run`.")
    return not runner.failed_jobs


@contextmanager
def _instance(workspace: Workspace) -> Iterator[dg.DagsterInstance]:
    folder = workspace.home / "dagster"
    load_migrations_once()
    try:
        with workspace.lock("dagster"):  # `recon up` may be creating the tables
            instance = dg.DagsterInstance.local_temp(str(folder), _NO_OUTPUT_CAPTURE)
        share_between_threads(instance)
        with instance, lasting_connections(instance):
            yield instance
    except dg.DagsterInvalidConfigError as error:
        fault = one_line(error.errors[0].message.partition("Stack Trace:")[0], 400)
        raise ReconError(f"Dagster's settings in {folder} cannot be used: {fault}") from error
    except Exception as error:
        if not isinstance(error.__cause__, sqlite3.OperationalError):
            raise
        raise ReconError(
            f"Dagster cannot write its run history in {folder} ({error.__cause__}). "
            "Check that the disk has room, then run again; the work stays pending."
        ) from error


class _Runner:
    def __init__(
        self, workspace: Workspace, instance: dg.DagsterInstance, say: Callable[[str], None], refresh: bool
    ) -> None:
        self.workspace = workspace
        self.instance = instance
        self.say = say
        self.refresh = refresh
        self.definitions = build_definitions(workspace.home, workspace.workflows)
        self.failed_jobs: set[str | None] = set()
        self.stopped_sensors: set[str] = set()
        self.paused_by: set[str] = set()
        self.is_stopping = False
        self._in_turn = threading.Lock()

    def finish(self, workflow: Workflow) -> None:
        if self.refresh and can_refresh(workflow):
            self._execute(refresh_request(workflow.name), "refresh")
        tried: set[str] = set()
        while work := next((work for work in self._plan(workflow) if work.token not in tried), None):
            tried.add(work.token)
            self._execute(run_request(self.instance, work), _label(work))

    def _execute(self, request: dg.RunRequest, label: str) -> None:
        if self.is_stopping:
            return
        started = time.monotonic()
        with self._in_turn:
            job = self.definitions.resolve_job_def(request.job_name or "")
        # What a killed run leaves stays pending and is planned again, so the daemon need not retry it.
        tags = {**request.tags, "dagster/max_retries": "0"}
        result = execute_here(job, self.instance, {**request.run_config, **_QUIET}, tags)
        outcome = "done" if result.success else "FAILED"
        with self._in_turn:
            self.say(f"{request.job_name:<20} {label:<18} {outcome} in {time.monotonic() - started:.1f} s")
            for event in result.get_step_failure_events():
                self.say(f"  {_reason(event)}")
        if not result.success:
            self.failed_jobs.add(request.job_name)

    def _plan(self, workflow: Workflow) -> list[Work]:
        # A fresh workspace, as each run has: the settings may be edited meanwhile.
        planned = plan(Workspace(self.workspace.home, self.workspace.workflows), [workflow])
        self.paused_by.update(self.stopped_sensors & {sensor_name(w.workflow, w.kind) for w in planned})
        return [
            work
            for work in planned
            if work.job_name not in self.failed_jobs
            and sensor_name(work.workflow, work.kind) not in self.stopped_sensors
        ]


def _reason(event: dg.DagsterEvent) -> str:
    failure = event.step_failure_data
    if failure.user_failure_data and failure.user_failure_data.description:
        return failure.user_failure_data.description
    cause = failure.error and (failure.error.cause or failure.error)
    return cause.to_string() if cause else "Dagster's UI has the log."


def _label(work: Work) -> str:
    if work.kind == JobKind.COMPARE:
        return counted(len(work.keys), "partition")
    return counted(len(work.fetches), "request") if work.fetches else ""


def _let_files_settle(workspace: Workspace) -> None:
    """A file dropped a moment ago is meant for this run. One that keeps changing is left for the next."""
    youngest = min((arrival.quiet_seconds for arrival in list_inbox(workspace.inbox)), default=float("inf"))
    time.sleep(max(0.0, workspace.settings(ReadingSettings).settle_seconds - youngest))

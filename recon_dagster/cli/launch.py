"""Runs the plan through Dagster in this process, until nothing is left."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import dagster as dg

from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted, one_line
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.defs import build_definitions
from recon_dagster.engine.defs.runs import fail_dead_runs, refresh_request, run_requests
from recon_dagster.engine.fetch import can_refresh
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.plan import JobKind, Work, plan
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.workspace.inbox import list_inbox

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_pending(workspace: Workspace, say: Callable[[str], None], *, refresh: bool = False) -> bool:
    """True unless a run failed. A failed job is not tried again, and the other workflows go on."""
    _let_files_settle(workspace)
    # The lock keeps two of these from each doing the other's work again.
    with workspace.lock("run"), _instance(workspace) as instance:
        fail_dead_runs(instance, workspace)
        runner = _Runner(workspace, instance, say)
        for workflow in (*workspace.workflows.values(), STRAY_FILES):
            if refresh and can_refresh(workflow):
                runner.execute(refresh_request(workflow.name), "refresh")
            runner.finish(workflow)
    return not runner.failed_jobs


@contextmanager
def _instance(workspace: Workspace) -> Iterator[dg.DagsterInstance]:
    folder = workspace.home / "dagster"
    try:
        with workspace.lock("dagster"):  # `recon up` may be creating the tables
            instance = dg.DagsterInstance.from_config(str(folder))
        with instance:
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
        self, workspace: Workspace, instance: dg.DagsterInstance, say: Callable[[str], None]
    ) -> None:
        self.workspace = workspace
        self.instance = instance
        self.say = say
        self.definitions = build_definitions(workspace.home, workspace.workflows)
        self.failed_jobs: set[str | None] = set()

    def finish(self, workflow: Workflow) -> None:
        tried: set[str] = set()
        while work := next((work for work in self._plan(workflow) if work.token not in tried), None):
            tried.add(work.token)
            for request in run_requests(self.instance, work):
                self.execute(request, _label(work))

    def execute(self, request: dg.RunRequest, label: str) -> None:
        started = time.monotonic()
        result = self.definitions.resolve_job_def(request.job_name or "").execute_in_process(
            run_config={**request.run_config, **_QUIET},
            instance=self.instance,
            # The daemon could not load a job that was run from here, so it must not retry one.
            tags={**request.tags, "dagster/max_retries": "0"},
            raise_on_error=False,
        )
        outcome = "done" if result.success else "FAILED"
        self.say(f"{request.job_name:<20} {label:<18} {outcome} in {time.monotonic() - started:.1f} s")
        if not result.success:
            self.failed_jobs.add(request.job_name)
        for event in result.get_step_failure_events():
            self.say(f"  {_reason(event)}")

    def _plan(self, workflow: Workflow) -> list[Work]:
        # A fresh workspace, as each run has: the settings may be edited meanwhile.
        planned = plan(Workspace(self.workspace.home, self.workspace.workflows), [workflow])
        return [work for work in planned if work.job_name not in self.failed_jobs]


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

"""A workflow's sensors and schedules. They only plan; reading happens in runs."""

from collections.abc import Callable, Sequence
from typing import Any

import dagster as dg

from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.defs.runs import refresh_request, requests_for
from recon_dagster.engine.fetch import can_refresh
from recon_dagster.engine.plan import JobKind, plan

Requests = list[dg.RunRequest] | dg.SkipReason
Jobs = dict[JobKind, Any]  # Dagster does not export the type that define_asset_job returns
_TICK_SECONDS = 5
DAILY = "0 6 * * *"


def planning_sensor(
    name: str, description: str, open_workspace: Callable[[], Workspace], workflow: Workflow, jobs: Jobs
) -> dg.SensorDefinition:
    @dg.sensor(
        name=name,
        description=description,
        jobs=list(jobs.values()),
        minimum_interval_seconds=_TICK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> Requests:
        return _requests(context.instance, open_workspace(), workflow, list(jobs), capped=True)

    return sensor


def workflow_automation(
    open_workspace: Callable[[], Workspace], workflow: Workflow, jobs: Jobs
) -> dg.Definitions:
    name = workflow.name
    later_jobs: Jobs = {kind: job for kind, job in jobs.items() if kind != JobKind.INTAKE}
    inbox = "Starts intake when a file or an answer has come, a delivery is late, or the settings change."
    changes = "Runs the partitions that a delivery, a decision or a setting has changed."
    sensors = [
        planning_sensor(
            f"{name}_inbox_sensor", inbox, open_workspace, workflow, {JobKind.INTAKE: jobs[JobKind.INTAKE]}
        ),
        planning_sensor(f"{name}_changes_sensor", changes, open_workspace, workflow, later_jobs),
    ]

    @dg.schedule(
        name=f"{name}_daily_sweep",
        description="Runs whatever is still pending, and the partitions whose grace period has ended.",
        job=jobs[JobKind.COMPARE],
        cron_schedule=DAILY,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def sweep(context: dg.ScheduleEvaluationContext) -> Requests:
        return _requests(context.instance, open_workspace(), workflow, [JobKind.COMPARE], capped=False)

    @dg.schedule(
        name=f"{name}_daily_refresh",
        description="Asks the outside world again about whatever is still open.",
        job=jobs[JobKind.INTAKE],
        cron_schedule=DAILY,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def refresh() -> dg.RunRequest:
        return refresh_request(name)

    return dg.Definitions(sensors=sensors, schedules=[sweep, refresh] if can_refresh(workflow) else [sweep])


def _requests(
    instance: dg.DagsterInstance,
    workspace: Workspace,
    workflow: Workflow,
    kinds: Sequence[JobKind],
    *,
    capped: bool,
) -> Requests:
    planned = [work for work in plan(workspace, [workflow]) if work.kind in kinds]
    return requests_for(instance, workspace, planned, capped=capped)

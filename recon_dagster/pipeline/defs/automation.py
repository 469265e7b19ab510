"""A workflow's sensors and schedules. They only plan; reading happens in runs."""

from collections.abc import Callable, Sequence
from typing import Any

import dagster as dg

from recon_dagster.pipeline.contract import Workflow
from recon_dagster.pipeline.defs.runs import refresh_request, requests_for
from recon_dagster.pipeline.plan import Stage, plan
from recon_dagster.pipeline.workspace import Workspace

Requests = list[dg.RunRequest] | dg.SkipReason
Jobs = dict[Stage, Any]  # Dagster does not export the type that define_asset_job returns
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
    later_jobs: Jobs = {stage: job for stage, job in jobs.items() if stage != Stage.INTAKE}
    inbox = "Starts intake when a file or an answer has come, a delivery is late, or the settings change."
    changes = "Runs the partitions that a delivery, a decision or a setting has changed."
    sensors = [
        planning_sensor(
            f"{name}_inbox_sensor", inbox, open_workspace, workflow, {Stage.INTAKE: jobs[Stage.INTAKE]}
        ),
        planning_sensor(f"{name}_changes_sensor", changes, open_workspace, workflow, later_jobs),
    ]

    @dg.schedule(
        name=f"{name}_daily_sweep",
        description="Runs whatever is still pending, and the partitions whose grace period has ended.",
        job=jobs[Stage.COMPARE],
        cron_schedule=DAILY,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def sweep(context: dg.ScheduleEvaluationContext) -> Requests:
        return _requests(context.instance, open_workspace(), workflow, [Stage.COMPARE], capped=False)

    @dg.schedule(
        name=f"{name}_daily_refresh",
        description="Asks the outside world again about whatever is still open.",
        job=jobs[Stage.INTAKE],
        cron_schedule=DAILY,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def refresh() -> dg.RunRequest:
        return refresh_request(name)

    return dg.Definitions(sensors=sensors, schedules=[sweep, refresh] if workflow.refresh else [sweep])


def _requests(
    instance: dg.DagsterInstance,
    workspace: Workspace,
    workflow: Workflow,
    stages: Sequence[Stage],
    *,
    capped: bool,
) -> Requests:
    planned = [work for work in plan(workspace, [workflow]) if work.stage in stages]
    return requests_for(instance, workspace, planned, capped=capped)

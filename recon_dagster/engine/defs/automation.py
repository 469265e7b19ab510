"""A workflow's sensors and schedules. They only plan; reading happens in runs."""

import os
from collections.abc import Callable
from typing import Any

import dagster as dg

from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.defs.runs import refresh_request, requests_for
from recon_dagster.engine.fetch import can_refresh
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.plan import JobKind

Requests = list[dg.RunRequest] | dg.SkipReason
Jobs = dict[JobKind, Any]  # Dagster does not export the type that define_asset_job returns
DAILY = "0 6 * * *"
_RUNNING = dg.DefaultScheduleStatus.RUNNING


def sensor_name(workflow: str, kind: JobKind) -> str:
    """The sensor that starts this kind of job."""
    if workflow == STRAY_FILES.name:
        return "casebook_mail_sensor"
    return f"{workflow}_inbox_sensor" if kind == JobKind.INTAKE else f"{workflow}_changes_sensor"


def sensor_seconds() -> int:
    return int(os.environ.get("RECON_SENSOR_SECONDS", "5"))


def planning_sensor(
    description: str, open_workspace: Callable[[], Workspace], workflow: Workflow, jobs: Jobs
) -> dg.SensorDefinition:
    @dg.sensor(
        name=sensor_name(workflow.name, next(iter(jobs))),
        description=description,
        jobs=list(jobs.values()),
        minimum_interval_seconds=sensor_seconds(),
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> Requests:
        return requests_for(context, open_workspace(), workflow, *jobs, capped=True)

    return sensor


def workflow_automation(
    open_workspace: Callable[[], Workspace], workflow: Workflow, jobs: Jobs
) -> dg.Definitions:
    name = workflow.name
    later_jobs: Jobs = {kind: job for kind, job in jobs.items() if kind != JobKind.INTAKE}
    inbox = "Starts intake when a file or an answer has come, a delivery is late, or the settings change."
    changes = "Runs the partitions that a delivery, a decision or a setting has changed."
    sensors = [
        planning_sensor(inbox, open_workspace, workflow, {JobKind.INTAKE: jobs[JobKind.INTAKE]}),
        planning_sensor(changes, open_workspace, workflow, later_jobs),
    ]

    @dg.schedule(
        name=f"{name}_daily_sweep",
        description="Runs whatever is still pending, and the partitions whose grace period has ended.",
        job=jobs[JobKind.COMPARE],
        cron_schedule=DAILY,
        default_status=_RUNNING,
    )
    def sweep(context: dg.ScheduleEvaluationContext) -> Requests:
        return requests_for(context, open_workspace(), workflow, JobKind.COMPARE, capped=False)

    @dg.schedule(
        name=f"{name}_daily_refresh",
        description="Asks BoondManager or the language model again about whatever is still open.",
        job=jobs[JobKind.INTAKE],
        cron_schedule=DAILY,
        default_status=_RUNNING,
    )
    def refresh() -> dg.RunRequest:
        return refresh_request(name)

    return dg.Definitions(sensors=sensors, schedules=[sweep, refresh] if can_refresh(workflow) else [sweep])


def daily_schedule(name: str, job: Any, cron: str) -> dg.ScheduleDefinition:
    return dg.ScheduleDefinition(name, job=job, cron_schedule=cron, default_status=_RUNNING)

"""The casebook in Dagster: open cases as plots, the outbox, replies, the decision form and daily upkeep."""

from collections.abc import Callable, Sequence
from datetime import timedelta

import dagster as dg
from pydantic import Field

from recon_dagster.casebook.cases import open_case_figures
from recon_dagster.casebook.mail.sending import send_due
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.casebook.tables import COMMENTS, MESSAGES
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted
from recon_dagster.engine.backups.backup import back_up
from recon_dagster.engine.backups.integrity import check_workspace
from recon_dagster.engine.cases.decide import Request, decide
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.defs.automation import Jobs, daily_schedule, planning_sensor
from recon_dagster.engine.defs.metadata import OPEN_CASES, open_cases_event, table_spec
from recon_dagster.engine.defs.resource import WarehouseResource
from recon_dagster.engine.defs.runs import prune_history
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.engine.options import claimed_name
from recon_dagster.engine.plan import JobKind, job_name
from recon_dagster.workspace.accounts import Accounts

GROUP = STRAY_FILES.name


class DecisionForm(dg.Config):
    case_id: str = Field(description="As `recon cases` or the desk shows it.")
    action: str = Field(description="accept, confirm, reopen, comment, assign, or one of the workflow's own.")
    decided_by: str = Field(description="Your name, for the audit trail.")
    reason: str = Field(default="", description="Why.")
    value: str = Field(default="", description="For actions that take one.")
    reason_code: str = Field(default="", description="One of reason_codes in the settings.")


@dg.op
def record_decision(
    context: dg.OpExecutionContext, config: DecisionForm, warehouse: WarehouseResource
) -> None:
    with warehouse.working() as workspace:
        unsigned = Accounts(workspace).sign_in_is_on  # Dagster's UI has no sign-in
        typed = (config.case_id, config.action, config.reason, config.value)
        request = Request(*typed, unsigned=unsigned, reason_code=config.reason_code)
        case = decide(workspace, request, config.decided_by.strip() and claimed_name(config.decided_by))
        with workspace.warehouse.read() as db:
            open_cases = open_cases_event(db)
    context.log.info(f"Case {case.case_id} is {case.state}.")
    context.log_event(open_cases)


_BLANK_FORM = {"case_id": "", "action": "accept", "decided_by": "", "reason": ""}


@dg.job(
    description="Decides one case or, once accounts exist, proposes a decision for an analyst to confirm.",
    config={"ops": {"record_decision": {"config": _BLANK_FORM}}},
)
def decide_case() -> None:
    record_decision()


@dg.multi_asset(specs=[table_spec(MESSAGES, GROUP, deps=[OPEN_CASES])])
def send_messages(warehouse: WarehouseResource) -> dg.MaterializeResult[None]:
    with warehouse.working() as workspace, workspace.lock("outbox"):
        done = send_due(
            workspace.warehouse, workspace.journal, workspace.settings(MailSettings), workspace.outbox
        )
    return dg.MaterializeResult(metadata=dict(done))


@dg.multi_asset(specs=[table_spec(COMMENTS, GROUP, deps=[MESSAGES.name])])
def take_replies(warehouse: WarehouseResource) -> dg.MaterializeResult[None]:
    with warehouse.working() as workspace:
        return dg.MaterializeResult(metadata={"files": len(take_in(workspace, STRAY_FILES))})


@dg.asset(
    group_name=GROUP,
    deps=[OPEN_CASES],
    kinds={"duckdb"},
    freshness_policy=dg.FreshnessPolicy.time_window(fail_window=timedelta(days=2)),
)
def warehouse_snapshot(warehouse: WarehouseResource) -> dg.MaterializeResult[None]:
    """A consistent copy of the warehouse, for restoring and for BI tools."""
    with warehouse.working() as workspace:
        snapshot = back_up(workspace)
        if damage := check_workspace(warehouse.workspace()).text:
            raise ReconError(f"{snapshot.name} was written, but the workspace is damaged.\n{damage}")
    return dg.MaterializeResult(
        metadata={"path": dg.MetadataValue.path(snapshot), "bytes": snapshot.stat().st_size}
    )


@dg.op
def prune_run_history(context: dg.OpExecutionContext, warehouse: WarehouseResource) -> None:
    with warehouse.working() as workspace:
        context.log.info(f"Deleted {counted(prune_history(context.instance, workspace), 'run')}.")


@dg.job(description="Deletes runs and ticks older than dagster_history_days under [workspace].")
def casebook_prune() -> None:
    prune_run_history()


def casebook_definitions(
    open_workspace: Callable[[], Workspace],
    raising_cases: Sequence[dg.AssetSpec],
    review: dg.AssetsDefinition,
) -> dg.Definitions:
    @dg.asset(name=OPEN_CASES, group_name=GROUP, deps=raising_cases, kinds={"duckdb"})
    def open_cases(warehouse: WarehouseResource) -> dg.MaterializeResult[None]:
        """How many cases are open, how old they are, and the cash at stake in each currency."""
        with warehouse.working() as workspace, workspace.warehouse.read() as db:
            return dg.MaterializeResult(metadata=open_case_figures(db))

    jobs: Jobs = {
        kind: dg.define_asset_job(job_name(GROUP, kind), [asset], description=description)
        for kind, asset, description in (
            (JobKind.INTAKE, take_replies, STRAY_FILES.description),
            (JobKind.REVIEW, review, "Finds what has changed in closed months."),
            (JobKind.SEND, send_messages, "Empties the outbox."),
        )
    }
    description = "Sends queued messages, takes in replies, and finds what has changed in closed months."
    backup_job = dg.define_asset_job("casebook_backup", [open_cases, warehouse_snapshot])
    daily = daily_schedule("casebook_daily_backup", backup_job, "0 7 * * *")
    pruning = daily_schedule("casebook_daily_prune", casebook_prune, "30 7 * * *")
    return dg.Definitions(
        assets=[open_cases, send_messages, take_replies, review, warehouse_snapshot],
        jobs=[decide_case, *jobs.values()],
        sensors=[planning_sensor(description, open_workspace, STRAY_FILES, jobs)],
        schedules=[daily, pruning],
    )

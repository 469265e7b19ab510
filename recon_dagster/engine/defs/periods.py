"""Month-end in Dagster. People close a month, so `period_closes` only reports how each one stands."""

from collections.abc import Callable, Iterator, Sequence

import dagster as dg

from recon_dagster.casebook.periods.closes import CHANGED_AFTER_CLOSE, EVENTS
from recon_dagster.casebook.periods.tables import CLOSES
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.defs.automation import sensor_seconds
from recon_dagster.engine.defs.metadata import OPEN_CASES, desk_url, open_cases_event, table_spec
from recon_dagster.engine.defs.resource import WarehouseResource
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.periods.changes import review
from recon_dagster.engine.periods.status import period_status
from recon_dagster.warehouse.tables import scalar

CHANGES = "changes_after_close"
_GROUP = STRAY_FILES.name
_CHECK = "no_blockers"
_MONTHS = dg.MonthlyPartitionsDefinition(start_date="2015-01", fmt="%Y-%m", end_offset=1)
_ACTED_ON = """
    SELECT subject, max(position) FROM audit_log WHERE position > ? AND event IN ? GROUP BY ALL ORDER BY 2
"""


def review_asset(results: Sequence[dg.AssetSpec]) -> dg.AssetsDefinition:
    @dg.asset(name=CHANGES, group_name=_GROUP, deps=[CLOSES.name, *results], kinds={"duckdb"})
    def changes(
        context: dg.AssetExecutionContext, warehouse: WarehouseResource
    ) -> dg.MaterializeResult[None]:
        """Opens a case for each result that is no longer as it was signed for."""
        with warehouse.working() as workspace:
            reviewed = review(workspace)
            with workspace.warehouse.read() as db:
                query = "SELECT count(*) FROM cases WHERE kind = ? AND closed_at IS NULL"
                still_open, open_cases = scalar(db, query, [CHANGED_AFTER_CLOSE]), open_cases_event(db)
        context.log_event(open_cases)
        return dg.MaterializeResult(metadata={"partitions_reviewed": reviewed, "open_cases": still_open})

    return changes


def period_definitions(
    open_workspace: Callable[[], Workspace], results: Sequence[dg.AssetSpec]
) -> dg.Definitions:
    # A month is a slice of its workflows' partitions, so it depends on all of them.
    deps = [dg.AssetDep(spec, partition_mapping=dg.AllPartitionMapping()) for spec in results]
    description = "Nothing stands in the way of closing or signing the month."

    @dg.multi_asset(
        specs=[table_spec(CLOSES, _GROUP, deps=[*deps, OPEN_CASES], partitions_def=_MONTHS)],
        check_specs=[dg.AssetCheckSpec(_CHECK, asset=CLOSES.name, description=description)],
    )
    def report_month(
        context: dg.AssetExecutionContext, warehouse: WarehouseResource
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        with warehouse.working() as workspace, workspace.warehouse.read() as db:
            month = period_status(workspace, db, context.partition_key)
        yield dg.MaterializeResult(
            metadata={
                "state": month.state.value,
                "compared": sum(part.compared for part in month.workflows),
                "matched": sum(part.matched for part in month.workflows),
                "open_cases": sum(part.open_count for part in month.workflows),
                "month": dg.MetadataValue.url(f"{desk_url(workspace)}/periods/{month.period}"),
            }
        )
        yield dg.AssetCheckResult(
            passed=not month.blockers,
            severity=dg.AssetCheckSeverity.WARN,
            metadata={"period": month.period, "blockers": "\n".join(own.line for own in month.blockers)},
        )

    job = dg.define_asset_job("casebook_month_end", [report_month], description="Reports how a month stands.")

    seconds = max(60, sensor_seconds())

    @dg.sensor(job=job, minimum_interval_seconds=seconds, default_status=dg.DefaultSensorStatus.RUNNING)
    def casebook_month_end_sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Reports a month that someone has closed, signed or reopened."""
        with open_workspace().warehouse.read() as db:
            months = db.execute(_ACTED_ON, [int(context.cursor or 0), list(EVENTS)]).fetchall()
        requests = [dg.RunRequest(partition_key=key) for key, _ in months if _MONTHS.has_partition_key(key)]
        return dg.SensorResult(requests, cursor=str(months[-1][1]) if months else context.cursor)

    @dg.schedule(job=job, cron_schedule="45 6 * * *", default_status=dg.DefaultScheduleStatus.RUNNING)
    def casebook_daily_month_end() -> dg.RunRequest:
        """Reports the month that has last ended, with its blockers."""
        return dg.RunRequest(partition_key=_MONTHS.get_partition_keys()[-2])

    return dg.Definitions(
        assets=[report_month],
        jobs=[job],
        sensors=[casebook_month_end_sensor],
        schedules=[casebook_daily_month_end],
    )

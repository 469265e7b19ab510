"""Months are closed in an order that lets each movement of a case count in one roll-forward."""

from collections.abc import Iterator

from recon_dagster.casebook.periods.closes import find_closes
from recon_dagster.core.text import listed
from recon_dagster.engine.periods.month import Month
from recon_dagster.engine.periods.records import frozen_table, record_of
from recon_dagster.formats.months import bounds
from recon_dagster.warehouse.tables import scalar

_MONTHS_BETWEEN = """
    SELECT DISTINCT strftime(day, '%Y-%m')
    FROM (SELECT day FROM stated_figures UNION SELECT day FROM cases_in_reach) WHERE day > ? AND day < ?
"""
_MOVED_SINCE = "SELECT count(*) FROM month_movements WHERE audit_position > ?"
_COUNTED = "SELECT count(*) FROM month_movements SEMI JOIN read_parquet(?) USING (case_id, audit_position)"


def order_faults(month: Month) -> Iterator[str]:
    db, workspace = month.db, month.workspace
    closes = [close for close in find_closes(db, workflow=month.workflow.name) if close.is_current]
    skipped = {close.period for close in closes if close.period < month.period and not close.signed_at}
    if month.previous:
        between = db.execute(_MONTHS_BETWEEN, [bounds(month.previous.period)[1], month.first]).fetchall()
        skipped |= {period for (period,) in between}
    if skipped:
        yield f"An earlier month is not closed yet. First close {listed(sorted(skipped), 3)}."
    if later := [close for close in closes if close.period > month.period]:
        # What has moved since the last month's close belongs to the month after that.
        last = max(later, key=lambda close: close.period)
        if scalar(db, _MOVED_SINCE, [last.audit_position]) or any(
            scalar(db, _COUNTED, [frozen_table(workspace, close, "movements")])
            for close in later
            if "movements" in record_of(workspace, close).tables
        ):
            months = listed(sorted(close.period for close in later), 3)
            yield f"A later month also counts what happened to these cases. First reopen {months}."

"""How a month stands across its workflows."""

from collections.abc import Iterator, Sequence

from recon_dagster.casebook.periods.closes import Close, find_closes
from recon_dagster.casebook.periods.tables import CloseState
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.periods.blockers import shared_blockers, workflow_blockers
from recon_dagster.engine.periods.changes import cases_about
from recon_dagster.engine.periods.figures import define_figures
from recon_dagster.engine.periods.models import (
    Blocker,
    BlockerKind,
    ListedPeriod,
    Part,
    PeriodState,
    Status,
    Summary,
)
from recon_dagster.engine.periods.month import Month, checked_period
from recon_dagster.engine.periods.records import record_of
from recon_dagster.engine.plan import workflows_in_use
from recon_dagster.warehouse.tables import Connection, Row, select

_BY_MONTH = """
    SELECT strftime(day, '%Y-%m') AS period, sum(compared) AS compared, sum(matched) AS matched
    FROM stated_figures GROUP BY ALL
"""


def chosen_workflows(workspace: Workspace, db: Connection, name: str | None) -> list[Workflow]:
    if name and name not in workspace.workflows:
        raise ReconError(f"There is no workflow {quoted(name)}. They are {', '.join(workspace.workflows)}.")
    return [workspace.workflows[name]] if name else workflows_in_use(workspace, db)


def current_closes(db: Connection, period: str) -> dict[str, Close]:
    return {close.workflow: close for close in find_closes(db, period=period) if close.is_current}


def period_status(workspace: Workspace, db: Connection, period: str, name: str | None = None) -> Status:
    period = checked_period(period)
    closes = current_closes(db, period)
    parts: list[Part] = []
    blockers: list[Blocker] = []
    for workflow in chosen_workflows(workspace, db, name):
        close = closes.get(workflow.name)
        if close is None:
            month = Month(workspace, db, workflow, period)
            summary, changed = month.summary(), []
            blockers += workflow_blockers(month, summary)
        else:
            summary, changed = record_of(workspace, close).summary, list(cases_about(db, close).values())
            if close.state == CloseState.AWAITING_SIGNATURE:
                blockers += signing_blockers(workspace, db, close)
        state = PeriodState(close.state) if close else PeriodState.OPEN
        parts.append(Part(**dict(summary), state=state, changed_after_close=changed))
    state = _state([part.state for part in parts if part.state != PeriodState.OPEN or part.result_count])
    is_frozen = state in (PeriodState.CLOSED, PeriodState.AWAITING_SIGNATURE)
    left_out = [part.workflow for part in parts if is_frozen and part.state == PeriodState.OPEN]
    blockers = [blocker for blocker in blockers if blocker.workflow not in left_out]
    if state != PeriodState.CLOSED:
        emptiness = empty_month(period, parts) if state == PeriodState.OPEN else ()
        blockers = [*emptiness, *shared_blockers(workspace, db, period), *blockers]
    return Status(
        period=period,
        state=state,
        blockers=blockers,
        workflows=[p for p in sorted(parts, key=lambda p: p.is_empty) if p.workflow not in left_out],
        not_closed=left_out,
        closes=[close for close in find_closes(db, period=period) if not name or name == close.workflow],
    )


def empty_month(period: str, summaries: Sequence[Summary]) -> Iterator[Blocker]:
    if not any(summary.result_count for summary in summaries):
        text = (
            f"Nothing has been delivered for {period}, so nothing agrees. If nothing was due, say so and why."
        )
        yield Blocker(kind=BlockerKind.NOTHING_DELIVERED, workflow="", text=text)


def signing_blockers(workspace: Workspace, db: Connection, close: Close) -> Iterator[Blocker]:
    month = Month(workspace, db, workspace.workflows[close.workflow], close.period)
    if month.digest() != record_of(workspace, close).digest:
        text = f"Figures or cases have changed since {close.closed_by} closed {close.period}. Close it again."
        yield Blocker(kind=BlockerKind.OUTDATED, workflow=close.workflow, text=text)
    yield from workflow_blockers(month, month.summary())


def list_periods(workspace: Workspace, db: Connection) -> list[ListedPeriod]:
    """Each month that has a result or a close, the latest first. Its figures are as they stand now."""
    months: dict[str, dict[str, Row]] = {}
    for workflow in workflows_in_use(workspace, db):
        define_figures(db, workflow)
        for row in select(db, _BY_MONTH):
            months.setdefault(row["period"], {})[workflow.name] = row | {"state": PeriodState.OPEN}
    for close in (close for close in find_closes(db) if close.is_current):
        own = months.setdefault(close.period, {}).setdefault(close.workflow, {"compared": 0, "matched": 0})
        own["state"] = PeriodState(close.state)
    return [
        ListedPeriod(
            period=period,
            state=_state([row["state"] for row in rows.values()]),
            workflows=list(rows),
            compared=sum(row["compared"] for row in rows.values()),
            matched=sum(row["matched"] for row in rows.values()),
        )
        for period, rows in sorted(months.items(), reverse=True)
    ]


def _state(states: Sequence[PeriodState]) -> PeriodState:
    if not set(states) - {PeriodState.OPEN}:
        return PeriodState.OPEN
    in_order = (PeriodState.OPEN, PeriodState.AWAITING_SIGNATURE, PeriodState.CLOSED)
    least = min(states, key=in_order.index)
    return PeriodState.PARTLY_CLOSED if least == PeriodState.OPEN else least

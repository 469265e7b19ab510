"""The billing history: which months were handed over, withdrawn or cancelled."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from recon_dagster.casebook import decisions
from recon_dagster.casebook.models import Case, CaseState
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import CASES
from recon_dagster.core import clock
from recon_dagster.engine.contract import Outcome, Step
from recon_dagster.engine.intake.deliveries import loaded_deliveries
from recon_dagster.warehouse.tables import Connection, Row, select
from recon_dagster.workers.findings.cases import PROJECT
from recon_dagster.workers.ingest.deliveries import load_read_emails
from recon_dagster.workers.ingest.memory import unconfirmed_links
from recon_dagster.workers.models import NAME, BillingEvent, ProjectStatus
from recon_dagster.workers.rules.projects import superseded
from recon_dagster.workers.tables import HANDOVER, HISTORY
from recon_dagster.workspace.pending import mark_pending


def last_closing(
    history: Sequence[Row], key: str, project_id: str | None = None, period: str = ""
) -> Row | None:
    """The last hand-over or cancellation, under this spelling of the project's name or another."""
    for row in reversed(history):
        is_same_month = project_id and (row["project_id"], row["period"]) == (project_id, period)
        if row["event"] != BillingEvent.WITHDRAWN and (row["partition_key"] == key or is_same_month):
            return row
    return None


def without_wrong_links(
    history: Sequence[Row], project_ids: Mapping[str, str | None], yielding: Collection[str]
) -> list[Row]:
    """An event counts for its partition alone if its link was undone, or lost to another statement."""

    def is_misfiled(row: Row) -> bool:
        key, project_id = row["partition_key"], row["project_id"]
        is_undone: bool = project_ids.get(key, project_id) != project_id
        return is_undone or (key in yielding and row["event"] == BillingEvent.CANCELLED)

    return [row | {"project_id": None} if is_misfiled(row) else row for row in history]


def after_results(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    _record_events(step.db, outcomes)
    _reopen_held_projects(step, outcomes)
    load_read_emails(step, outcomes)


def _reopen_held_projects(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    """A project's own case is accepted only while its invoice is handed over."""
    held = [key for key, outcome in outcomes.items() if outcome.withheld]
    accepted = CASES.rows(
        step.db, workflow=NAME, partition_key=held, identity=PROJECT, state=CaseState.ACCEPTED.value
    )
    for row in accepted:
        reason = f"The project is held. {outcomes[row['partition_key']].withheld}"
        decisions.reopen(step.db, Case(**row), reason, step.actor, step.workspace.settings(CasebookSettings))


def _record_events(db: Connection, keys: Iterable[str]) -> None:
    """Also withdraws what these partitions supersede, so that no month is handed over under two names."""
    projects = select(
        db,
        """
        SELECT partition_key, project_id, period, status, statement_delivery_id, figures_digest,
               (SELECT sum(billable_cost) FROM billing_handover AS h WHERE h.partition_key = p.partition_key)
                   AS billable_cost
        FROM project_reconciliation AS p
        """,
    )
    losers = superseded(
        projects, [delivery.delivery_id for delivery in loaded_deliveries(db, NAME)], unconfirmed_links(db)
    )
    out_of_date = [
        row["partition_key"]
        for row in projects
        if (row["status"] == ProjectStatus.SUPERSEDED) != (row["partition_key"] in losers)
    ]
    HANDOVER.delete(db, "partition_key", out_of_date)
    mark_pending(db, NAME, out_of_date)

    history = HISTORY.rows(db)
    last = {row["partition_key"]: row for row in history}
    current = {row["partition_key"]: row for row in projects if row["partition_key"] not in out_of_date}
    events = [event for key in keys if (event := _event(current.get(key), last.get(key)))]
    start = history[-1]["position"] + 1 if history else 1
    rows = [{**event, "position": position} for position, event in enumerate(events, start)]
    HISTORY.insert(db, rows, happened_at=clock.now())


def _event(project: Row | None, last: Row | None) -> Mapping[str, object] | None:
    if project and (project["billable_cost"] is not None or project["status"] == ProjectStatus.CANCELLED):
        event = BillingEvent.CANCELLED if project["billable_cost"] is None else BillingEvent.HANDED_OVER
        new = project | {"event": event}
        same = last and all(new[name] == last[name] for name in ("event", "figures_digest", "billable_cost"))
        return None if same else new
    if last and last["event"] == BillingEvent.HANDED_OVER:
        return last | {"event": BillingEvent.WITHDRAWN}
    return None

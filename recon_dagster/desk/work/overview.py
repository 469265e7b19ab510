"""Where each workflow stands. The overview page, the digest and a report's summary all tell this."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import ROUND_DOWN, Decimal

from recon_dagster.casebook.cases import IS_PUT_OFF
from recon_dagster.core import clock
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.warehouse.tables import Connection, Row, scalar, select

TREND_DAYS = 30
AGE_BANDS = {"0–1": 0, "2–3": 2, "4–7": 4, "8–30": 8, "31+": 31}  # each with its first day


@dataclass
class Standing:
    workflow: Workflow
    partitions: int = 0
    pending: int = 0
    compared: int = 0
    matched: int = 0
    overdue: int = 0
    put_off: int = 0
    awaiting_confirmation: int = 0
    by_severity: Counter[str] = field(default_factory=Counter)
    by_age: dict[str, int] = field(default_factory=lambda: dict.fromkeys(AGE_BANDS, 0))
    cash: dict[str, Decimal] = field(default_factory=dict)  # by currency, and never summed across them

    @property
    def open(self) -> int:
        return self.by_severity.total()

    @property
    def match_rate(self) -> Decimal | None:
        return match_rate(self.matched, self.compared)


def match_rate(matched: int, compared: int) -> Decimal | None:
    """In percent, rounded down: one break in a million must not read as 100."""
    return (Decimal(100 * matched) / compared).quantize(Decimal("0.1"), ROUND_DOWN) if compared else None


def standings(workspace: Workspace, db: Connection, partition_key: str | None = None) -> dict[str, Standing]:
    """By workflow. Stray files count as one more, while they have open cases."""
    found = {flow.name: Standing(flow) for flow in (*workspace.workflows.values(), STRAY_FILES)}
    chosen = "workflow IN (SELECT unnest($names)) AND partition_key = coalesce($key, partition_key)"
    values = {"names": list(found), "key": partition_key}
    totals = db.execute(
        "SELECT workflow, count(*), count(*) FILTER (version > done_version), sum(compared), sum(matched) "
        f"FROM partitions WHERE {chosen} GROUP BY workflow",
        values,
    )
    for name, *figures in totals.fetchall():
        found[name] = Standing(found[name].workflow, *figures)
    groups = select(
        db,
        f"""
        SELECT workflow, severity, currency, date_sub('day', opened_at, $now) AS age, count(*) AS cases,
               count(*) FILTER (due_on < $today AND NOT {IS_PUT_OFF}) AS overdue,
               count(*) FILTER ({IS_PUT_OFF}) AS put_off,
               count(*) FILTER (state = 'awaiting_confirmation') AS awaiting, sum(cash) AS cash
        FROM cases WHERE closed_at IS NULL AND {chosen} GROUP BY ALL ORDER BY currency
        """,
        values | {"now": clock.now(), "today": clock.today()},
    )
    for group in groups:
        _add(found[group["workflow"]], group)
    return {name: own for name, own in found.items() if own.open or own.workflow is not STRAY_FILES}


def _add(standing: Standing, group: Row) -> None:
    band = [label for label, first_day in AGE_BANDS.items() if max(group["age"], 0) >= first_day][-1]
    standing.by_age[band] += group["cases"]
    standing.by_severity[group["severity"]] += group["cases"]
    standing.overdue += group["overdue"]
    standing.put_off += group["put_off"]
    standing.awaiting_confirmation += group["awaiting"]
    if group["cash"]:
        currency = group["currency"] or ""
        standing.cash[currency] = standing.cash.get(currency, 0) + group["cash"]


def open_case_trend(db: Connection, workflow: str) -> dict[date, int]:
    """Open cases at the end of each recent day (UTC). A reopened case counts from its last opening."""
    changes = db.execute(
        """
        SELECT opened_at::DATE, count(*) FROM cases WHERE workflow = $1 GROUP BY ALL
        UNION ALL
        SELECT closed_at::DATE, -count(*) FROM cases
        WHERE workflow = $1 AND closed_at IS NOT NULL GROUP BY ALL
        """,
        [workflow],
    ).fetchall()
    days = [clock.now().date() - timedelta(days=back) for back in reversed(range(TREND_DAYS))]
    return {day: sum(change for changed_on, change in changes if changed_on <= day) for day in days}


def delivery_troubles(db: Connection, limit: int) -> list[Row]:
    """The open cases about late or unreadable files, newest first. Each row has the `total` of them."""
    return select(
        db,
        """
        SELECT case_id AS id, kind, severity, subject, summary, opened_at, count(*) OVER () AS total
        FROM cases WHERE closed_at IS NULL AND partition_key IN ('~deliveries', '~reference')
        ORDER BY opened_at DESC, subject LIMIT ?
        """,
        [limit],
    )


def waiting_counts(db: Connection) -> Row:
    """What waits for a person, beside each page's name."""
    query = f"""
        SELECT (SELECT count(*) FROM cases WHERE closed_at IS NULL AND NOT {IS_PUT_OFF}) AS cases,
               (SELECT count(*) FROM standing_rules WHERE state = 'proposed' AND until >= $today) AS rules,
               (SELECT count(*) FROM write_off_lines WHERE state = 'due') AS write_offs
    """
    return select(db, query, {"today": clock.today()})[0] | {"outbox": messages_waiting(db)}


def messages_waiting(db: Connection) -> int:
    """Those that go nowhere until a person acts."""
    return int(scalar(db, "SELECT count(*) FROM messages WHERE state IN ('held', 'failed', 'uncertain')"))

"""Who closed, signed and reopened each month. Every step is an audit entry that holds the whole row."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from recon_dagster.casebook import audit
from recon_dagster.casebook.periods.tables import CLOSES, CloseState
from recon_dagster.core import clock
from recon_dagster.core.canonical import to_json
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import folded
from recon_dagster.warehouse.tables import Connection, Row, scalar, select

CLOSED, SIGNED, REOPENED = EVENTS = ("period_closed", "period_signed", "period_reopened")
CARRIED = "carried_forward"
CHANGED_AFTER_CLOSE = "changed_after_close"


@dataclass(frozen=True)
class Close:
    close_id: int
    workflow: str
    period: str
    state: str
    record: str
    audit_position: int
    reason: str
    closed_by: str
    closed_at: datetime
    signed_by: str | None = None
    signed_at: datetime | None = None
    reopened_by: str | None = None
    reopened_at: datetime | None = None
    reopening_reason: str | None = None

    @property
    def is_current(self) -> bool:
        return self.state in (CloseState.CLOSED, CloseState.AWAITING_SIGNATURE)


def find_closes(db: Connection, **filters: object) -> list[Close]:
    """Oldest first."""
    return [Close(**row) for row in CLOSES.rows(db, **filters)]


def standing_closes(db: Connection, workflow: str) -> list[Close]:
    """Those in effect, by month."""
    closes = find_closes(db, workflow=workflow, state=CloseState.CLOSED.value)
    return sorted(closes, key=lambda close: close.period)


def next_close_id(db: Connection) -> int:
    return int(scalar(db, "SELECT coalesce(max(close_id), 0) + 1 FROM period_closes"))


def add(db: Connection, close: Close) -> Close:
    return _store(db, close, CLOSED, close.closed_by, close.reason)


def require_other_person(close: Close, actor: str) -> None:
    if folded(actor).split() == folded(close.closed_by).split():
        raise ReconError(f"{close.closed_by} closed {close.period}, so a different person must sign it.")


def sign(db: Connection, close: Close, actor: str) -> Close:
    signed = replace(close, state=CloseState.CLOSED, signed_by=actor, signed_at=clock.now())
    return _store(db, signed, SIGNED, actor, "")


def reopen(db: Connection, close: Close, reason: str, actor: str) -> Close:
    state = CloseState.REOPENED if close.signed_at else CloseState.WITHDRAWN
    ended = replace(close, state=state, reopened_by=actor, reopened_at=clock.now(), reopening_reason=reason)
    return _store(db, ended, REOPENED, actor, reason)


def taking_effect(db: Connection, closes: Sequence[Close]) -> list[Row]:
    """The audit entries in which these closes took effect, each with the row as it then stood."""
    wanted = {(close.close_id, close.workflow) for close in closes}
    return [
        entry
        for entry in _entries(db)
        if _key(row := entry["detail"]["close"]) in wanted and row["state"] == CloseState.CLOSED
    ]


def close_faults(db: Connection) -> Iterator[str]:
    audited = {_key(entry["detail"]["close"]): entry["detail"]["close"] for entry in _entries(db)}
    stored = {_key(row): json.loads(to_json(row)) for row in CLOSES.rows(db)}
    for key in sorted({*audited, *stored}):
        if audited.get(key) != stored.get(key):
            yield f"Close {key[0]} of {key[1]} is not as the trail has it."


def _entries(db: Connection) -> list[Row]:
    query = "SELECT position, detail FROM audit_log WHERE event IN ? ORDER BY position"
    return select(db, query, [list(EVENTS)])


def _key(row: Row) -> tuple[int, str]:
    return row["close_id"], row["workflow"]


def _store(db: Connection, close: Close, event: str, actor: str, reason: str) -> Close:
    CLOSES.upsert(db, [close])
    detail = {"reason": reason, "close": close}
    audit.record(db, [audit.Entry(event, close.workflow, close.period, detail, actor)])
    return close

"""The audit trail. Each entry's hash covers the one before, so an edit or a removal breaks the chain."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from recon_dagster.casebook.tables import AUDIT_HEAD, AUDIT_LOG
from recon_dagster.core import clock
from recon_dagster.core.canonical import to_json
from recon_dagster.warehouse.tables import Connection, scalar, streamed

SYSTEM = "recon"


class Verified(str):
    """A person's name that a password, a token or a trusted proxy has proved. Any other is only a claim."""

    __slots__ = ()


@dataclass(frozen=True)
class Entry:
    event: str
    workflow: str
    subject: str
    detail: Mapping[str, object] = field(default_factory=dict)
    actor: str = SYSTEM


@dataclass(frozen=True)
class Verification:
    entries: int
    head: str
    fault: str | None


def record(db: Connection, entries: Iterable[Entry]) -> None:
    """Call it inside the transaction that makes the change."""
    if not (entries := list(entries)):
        return
    position, previous = head(db)
    now = clock.now()
    rows = []
    for entry in entries:
        position += 1
        detail = entry.detail
        if entry.actor != SYSTEM:
            detail = {**detail, "identity": "verified" if isinstance(entry.actor, Verified) else "unverified"}
        fields = (entry.actor, entry.event, entry.workflow, entry.subject, to_json(detail))
        previous = entry_hash(previous, position, now, *fields)
        rows.append({**vars(entry), "detail": detail, "position": position, "hash": previous})
    AUDIT_LOG.insert(db, rows, recorded_at=now)
    db.execute("DELETE FROM audit_head")
    AUDIT_HEAD.insert(db, [{"position": position, "hash": previous}])


def verify(db: Connection, anchor: str | None = None) -> Verification:
    """`anchor` is the last hash of an earlier check. Without it, a wholly rewritten chain would pass."""
    end = head(db)
    count, previous, anchored = 0, "", anchor is None
    query = f"SELECT {', '.join(AUDIT_LOG.names)} FROM audit_log ORDER BY position"
    for position, *fields, stored in streamed(db, query):
        if position != count + 1 or stored != entry_hash(previous, position, *fields):
            db.abort()
            what = "edited" if position == count + 1 else "removed or repeated"
            return Verification(count, previous, f"Entry {count + 1} was {what}.")
        count, previous, anchored = position, stored, anchored or stored == anchor
    if (count, previous) != end:
        return Verification(count, previous, f"The trail ends at entry {count}, but its head is {end[0]}.")
    return Verification(count, previous, None if anchored else "No entry has the anchor's hash.")


def has_hash(db: Connection, wanted: str | None) -> bool:
    return bool(scalar(db, "SELECT count(*) FROM audit_log WHERE hash = ?", [wanted]))


def head(db: Connection) -> tuple[int, str]:
    position, head_hash = next(iter(db.execute("FROM audit_head").fetchall()), (0, ""))
    return position, head_hash


def entry_hash(previous: str, position: int, recorded_at: datetime, *texts: str) -> str:
    # Part of the stored format: changing it would fail every existing trail.
    content = json.dumps([previous, position, recorded_at.isoformat(timespec="microseconds"), *texts])
    return hashlib.sha256(content.encode()).hexdigest()

"""Pending work is state in the warehouse, so recovery never depends on Dagster's retries or run keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.warehouse.tables import Connection, Row, scalar, select
from recon_dagster.workspace.tables import FETCHES, PARTITIONS


@dataclass(frozen=True)
class Fetch:
    """A request to an API or the language model. An equal one is not sent again: add a date to refresh it."""

    partition_key: str
    kind: str
    request: Mapping[str, Any]

    def request_id(self, workflow: str) -> str:
        return digest(workflow, self.partition_key, self.kind, self.request)


def add_partitions(db: Connection, workflow: str, labels: Mapping[str, str]) -> None:
    """Marks these partitions pending, and creates the ones that are new."""
    known = {
        row["partition_key"] for row in PARTITIONS.rows(db, workflow=workflow, partition_key=list(labels))
    }
    new = [{"partition_key": key, "label": label} for key, label in labels.items() if key not in known]
    blank = dict.fromkeys(("wake_on", "verdict", "result_digest", "compared_at"))
    PARTITIONS.insert(db, new, workflow=workflow, version=1, done_version=0, compared=0, matched=0, **blank)
    mark_pending(db, workflow, known)


def mark_pending(db: Connection, workflow: str, keys: Iterable[str] | None = None) -> None:
    """The given partitions, or all of the workflow's."""
    update = "UPDATE partitions SET version = version + 1 WHERE workflow = ?"
    if keys is None:
        db.execute(update, [workflow])
    elif keys := list(keys):
        db.execute(f"{update} AND partition_key IN (SELECT unnest(?))", [workflow, keys])


def pending_versions(db: Connection, workflow: str) -> dict[str, int]:
    """The partitions that can be compared now."""
    rows = db.execute(
        """
        SELECT partition_key, version FROM partitions
        WHERE workflow = $1 AND (version > done_version OR wake_on <= $2)
          AND partition_key NOT IN (SELECT partition_key FROM fetches WHERE workflow = $1 AND sha256 IS NULL)
        ORDER BY partition_key
        """,
        [workflow, clock.today()],
    )
    return dict(rows.fetchall())


def request_fetches(db: Connection, workflow: str, fetches: Iterable[Fetch]) -> None:
    wanted = {fetch.request_id(workflow): fetch for fetch in fetches}
    if not wanted:
        return
    asked = {row["request_id"] for row in FETCHES.rows(db, request_id=list(wanted))}
    last = scalar(db, "SELECT coalesce(max(position), 0) FROM fetches")
    rows = [
        {**vars(fetch), "request_id": request_id, "position": position}
        for position, (request_id, fetch) in enumerate(wanted.items(), last + 1)
        if request_id not in asked
    ]
    FETCHES.insert(db, rows, workflow=workflow, requested_at=clock.now(), sha256=None)


def unanswered(db: Connection, workflow: str) -> list[Row]:
    return select(db, "FROM fetches WHERE workflow = ? AND sha256 IS NULL ORDER BY position", [workflow])


def answered(db: Connection, workflow: str, keys: Sequence[str], kind: str) -> list[Row]:
    """These partitions' answered fetches, oldest first. Each `sha256` names the answer in the archive."""
    rows = FETCHES.rows(db, workflow=workflow, partition_key=list(keys), kind=kind)
    return sorted((row for row in rows if row["sha256"]), key=lambda row: row["position"])

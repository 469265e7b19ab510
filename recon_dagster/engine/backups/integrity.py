"""Checks a whole workspace: the audit trail, the tables that it tells of, and the archive."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from recon_dagster.casebook import audit
from recon_dagster.casebook.periods.closes import close_faults
from recon_dagster.casebook.replay import disagreements
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.periods.records import frozen_files
from recon_dagster.warehouse.archive import MEND, hash_file
from recon_dagster.warehouse.tables import Connection

_ARCHIVED = """
    SELECT sha256, file_name FROM deliveries WHERE sha256 IS NOT NULL
    UNION ALL SELECT sha256, file_name FROM attachments
    UNION ALL SELECT sha256, 'an answer about ' || partition_key FROM fetches WHERE sha256 IS NOT NULL
    UNION ALL SELECT file.value ->> '$', 'reference/' || file.key
              FROM (FROM audit_log WHERE event = 'configured'), json_each(detail, '$.reference') AS file
    UNION ALL SELECT file.value ->> '$', 'reference/' || file.key
              FROM (FROM audit_log WHERE event = 'reference_changed'), json_each(detail, '$.after') AS file
              WHERE file.type != 'NULL'
"""
_CHANGED_DELIVERIES = """
    SELECT DISTINCT (detail ->> 'delivery_id')::BIGINT AS id FROM (FROM audit_log WHERE event ^@ 'delivery_')
    WHERE (id, detail ->> 'sha256') NOT IN (SELECT (delivery_id, sha256) FROM deliveries) ORDER BY id
"""
_FAULTS_SHOWN = 20


@dataclass(frozen=True)
class Integrity:
    trail: audit.Verification
    tables: list[str]
    archive: Mapping[str, str]  # by hash, what is wrong with the file

    @property
    def faults(self) -> list[str]:
        trail = [f"The audit trail is broken. {self.trail.fault}"] if self.trail.fault else []
        return [*trail, *self.tables, *self.archive.values()]

    @property
    def text(self) -> str:
        more = len(self.faults) - _FAULTS_SHOWN
        lines = [*self.faults[:_FAULTS_SHOWN], *[f"There are {more:,} more faults."] * (more > 0)]
        return "\n".join([*lines, *[MEND] * bool(self.archive)])


def check_workspace(workspace: Workspace, anchor: str | None = None) -> Integrity:
    with workspace.warehouse.read() as db:
        trail = audit.verify(db, anchor)
        tables, wanted = ([], {}) if trail.fault else (_table_faults(db), _archived(workspace, db))
    return Integrity(trail, tables, workspace.archive.faults(wanted))


def mend_archive(workspace: Workspace, sources: Iterable[Path], actor: str) -> int:
    """Puts back each damaged or lost file that is among these files and folders. Returns how many."""
    with workspace.warehouse.read() as db:
        wanted = _archived(workspace, db)
    damaged, mended = set(workspace.archive.faults(wanted)), []
    for path in (path for source in sources for path in (source.rglob("*") if source.is_dir() else [source])):
        if damaged and not path.is_dir() and hash_file(path) in damaged:
            mended.append(workspace.archive.put_file(path))
            damaged.discard(mended[-1])
    with workspace.warehouse.transaction() as db:
        audit.record(db, [audit.Entry("archive_mended", "", sha256, {}, actor) for sha256 in mended])
    return len(mended)


def _table_faults(db: Connection) -> list[str]:
    changed = db.execute(_CHANGED_DELIVERIES).fetchall()
    deliveries = (f"Delivery {number} is not as the trail has it." for (number,) in changed)
    return [*disagreements(db), *deliveries, *close_faults(db)]


def _archived(workspace: Workspace, db: Connection) -> dict[str, str]:
    return frozen_files(workspace, db) | dict(db.execute(_ARCHIVED).fetchall())

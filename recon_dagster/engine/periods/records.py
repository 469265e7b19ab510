"""Reading what a close froze. It all lies in the archive, which checks each file against its hash."""

from recon_dagster.casebook.periods.closes import Close, find_closes
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.periods.models import Record
from recon_dagster.warehouse.tables import Connection, Row, select

PACKED = "period_packed"


def record_of(workspace: Workspace, close: Close) -> Record:
    return Record.model_validate_json(workspace.archive.path(close.record, _name(close)).read_bytes())


def frozen_table(workspace: Workspace, close: Close, table: str) -> str:
    """The path of its Parquet file."""
    sha256 = record_of(workspace, close).tables[table]
    return str(workspace.archive.path(sha256, f"{table} of {_name(close)}"))


def packs_made(db: Connection, period: str) -> list[Row]:
    """Oldest first. `closes` is a hash of the closes that a pack holds."""
    query = """
        SELECT recorded_at, detail ->> 'closes' AS closes, detail ->> 'sha256' AS sha256,
               detail ->> 'fingerprint' AS fingerprint
        FROM audit_log WHERE event = ? AND subject = ? ORDER BY position
    """
    return select(db, query, [PACKED, period])


def frozen_files(workspace: Workspace, db: Connection) -> dict[str, str]:
    """By hash, the name of each archived file that a close or a pack needs."""
    query = "SELECT detail ->> 'sha256', 'the pack for ' || subject FROM audit_log WHERE event = ?"
    names = dict(db.execute(query, [PACKED]).fetchall())
    for close in find_closes(db):
        names[close.record] = _name(close)
        if workspace.archive.is_intact(close.record):
            record = record_of(workspace, close)
            names |= {
                own: f"{name} of {_name(close)}" for name, own in (record.tables | record.files).items()
            }
    return names


def _name(close: Close) -> str:
    return f"close {close.close_id} ({close.workflow}, {close.period})"

"""Snapshots of the warehouse, which are also what BI tools open, and restoring one."""

import logging
import shutil
from pathlib import Path

import duckdb

from recon_dagster.casebook import audit, outbox
from recon_dagster.casebook.models import MessageState
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import MESSAGES
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import replacing
from recon_dagster.intake.archive import hash_file
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.migrate import outstanding

log = logging.getLogger(__name__)


def back_up(workspace: Workspace) -> Path:
    """Writes a dated snapshot, and a copy of it under the fixed name `latest.duckdb`."""
    snapshot = workspace.backups / f"warehouse-{clock.now():%Y%m%dT%H%M%S}Z.duckdb"
    workspace.warehouse.copy_to(snapshot)
    keep = workspace.settings(CasebookSettings).keep_backups
    try:
        with replacing(workspace.backups / "latest.duckdb") as draft:
            shutil.copyfile(snapshot, draft)
        for old in sorted(workspace.backups.glob("warehouse-*Z.duckdb"))[:-keep]:
            old.unlink()
    except PermissionError as error:
        log.warning(
            "%s is open in another program, and was left as it is.", error.filename2 or error.filename
        )
    return snapshot


def restore(workspace: Workspace, snapshot: Path, actor: str) -> None:
    try:
        with workspace.warehouse.sealed(snapshot) as db:
            outstanding(db, workspace.schemas)
            fault = audit.verify(db).fault
    except duckdb.Error as error:
        raise ReconError(f"{snapshot.name} is not a snapshot that can be opened: {error}") from error
    if fault:
        raise ReconError(f"{snapshot.name} was not restored, because its audit trail is broken. {fault}")
    with workspace.lock("outbox"):
        workspace.warehouse.replace_with(snapshot)
        with workspace.warehouse.transaction() as db:
            audit.record(
                db, [audit.Entry("restored", "", snapshot.name, {"sha256": hash_file(snapshot)}, actor)]
            )
            unsent = MESSAGES.rows(db, state=[MessageState.QUEUED.value, MessageState.HELD.value])
            note = "It may have been sent after the restored snapshot was taken."
            outbox.change(db, unsent, MessageState.UNCERTAIN, actor, note=note)

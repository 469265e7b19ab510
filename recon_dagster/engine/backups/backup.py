"""Snapshots of the warehouse, which are also what BI tools open, and whole backups of the workspace."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from recon_dagster.casebook import audit
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import copy_whole, is_copy, unused, visible_files
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.publish import publish_staged
from recon_dagster.warehouse.archive import Archive
from recon_dagster.warehouse.tables import scalar

log = logging.getLogger(__name__)

LATEST = "latest.duckdb"
RESTORED = "restored"  # the audit entry that names the heads which a restore left behind
# Besides the archive, the journal and a snapshot, these are all that a workspace cannot make again.
COPIED = (
    "recon.toml",
    "accounts.json",
    "dagster/dagster.yaml",
    "reference",
    "inbox",
    "outbox",
    "refused",
    "reports",
)


class WholeBackup:
    """A folder laid out as the workspace is. Its journal has another name, since it falls behind."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.mark = folder / ".recon-backup"
        self.snapshot = folder / "backups" / LATEST
        self.journal = folder / "journal-at-backup.jsonl"
        self.archive = Archive(folder / "archive")


def back_up(workspace: Workspace) -> Path:
    """Writes a dated snapshot, and a copy of it under the fixed name `latest.duckdb`."""
    latest, stamp = workspace.backups / LATEST, f"{clock.now():%Y%m%dT%H%M%S}Z"
    with workspace.lock("backup"):
        # Under this name until it has proved itself, so that it cannot push a sound snapshot out.
        unproved = unused(workspace.backups / f"unproved-{stamp}.duckdb")
        with workspace.warehouse.copying(unproved) as db:
            workspace.journal.vouch_for(db)
        try:
            _make_way(workspace, unproved, latest)
        except ReconError as error:
            _prune(workspace, "unproved")
            raise ReconError(f"{error} The new snapshot is {unproved}.") from error
        snapshot = unproved.replace(unused(workspace.backups / f"warehouse-{stamp}.duckdb"))
        try:
            copy_whole(snapshot, latest)
            _prune(workspace, "warehouse")
        except PermissionError as error:
            held = error.filename2 or error.filename
            log.warning("%s is open in another program, and was left as it is.", held)
    return snapshot


def back_up_whole(workspace: Workspace, folder: Path) -> int:
    """Brings the folder up to date, and returns how many files that took."""
    backup, home = WholeBackup(folder.resolve()), workspace.home.resolve()
    if any(backup.folder.is_relative_to(home / name) for name in (*COPIED, "archive")):
        raise ReconError(f"{folder} is itself a part of the backup. Choose a folder outside the workspace.")
    if not backup.mark.exists() and folder.exists() and any(p.name != "lost+found" for p in folder.iterdir()):
        raise ReconError(f"{folder} holds other files. Choose an empty folder, or an earlier whole backup.")
    with workspace.lock("whole-backup"):
        snapshot = back_up(workspace)
        _make_way(workspace, snapshot, backup.snapshot)
        folder.mkdir(parents=True, exist_ok=True)
        workspace.keep_private(folder)
        backup.mark.touch()
        for workflow in workspace.workflows.values():
            publish_staged(workspace, workflow)
        # In this order, a file that leaves the inbox meanwhile is in the journal and the archive. The
        # snapshot comes last, so that the one in the folder never needs a file which is not there yet.
        copied = sum(sum(_mirror(home / name, folder / name)) for name in COPIED)
        copied += sum(_mirror(workspace.journal.path, backup.journal))
        copied += workspace.archive.copy_into(backup.archive)
        copy_whole(snapshot, backup.snapshot)
    return copied + 1


def head_of(workspace: Workspace, snapshot: Path) -> str | None:
    """The newest hash of its trail: empty if it has no entry, and None if the file cannot be read."""
    with TemporaryDirectory() as folder:
        # DuckDB will not open a file that a BI tool has open for writing, but it opens a copy.
        for path in (snapshot, Path(folder, LATEST)):
            try:
                if path != snapshot:
                    copy_whole(snapshot, path)
                with workspace.warehouse.sealed(path) as db:
                    return audit.head(db)[1]
            except (duckdb.Error, FileNotFoundError):
                continue
    return None


def _make_way(workspace: Workspace, snapshot: Path, latest: Path) -> None:
    """Raises unless the snapshot may replace `latest`. One that a restore has left behind is kept."""
    head = head_of(workspace, latest)
    with workspace.warehouse.sealed(snapshot) as db:
        if fault := audit.verify(db).fault:
            raise ReconError(f"{latest} was left as it is, because the audit trail is broken. {fault}")
        if not latest.exists() or head == "" or audit.has_hash(db, head):
            return
        query = "SELECT count(*) FROM audit_log WHERE event = ? AND contains(detail::VARCHAR, ?)"
        if head is not None and not scalar(db, query, [RESTORED, head]):
            raise ReconError(
                f"{latest} was left as it is: the warehouse is another one, or an earlier copy, for its "
                "audit trail does not continue that snapshot's. Go back to it with `recon restore`, or "
                "move it away if the warehouse is right."
            )
    copy_whole(latest, unused(latest.with_name(f"replaced-{LATEST}")))


def _prune(workspace: Workspace, prefix: str) -> None:
    dated = sorted(workspace.backups.glob(f"{prefix}-*T*Z*.duckdb"), key=lambda path: path.stem)
    for old in dated[: -workspace.settings(CasebookSettings).keep_backups]:
        old.unlink()


def _mirror(source: Path, target: Path) -> Iterator[bool]:
    """Makes a file or a folder equal to its source. Yields, for each file, whether it had to be copied."""
    wanted = {target / path.relative_to(source): path for path in visible_files(source)}
    for gone in set(visible_files(target)) - wanted.keys():
        gone.unlink()
    for copy, path in wanted.items():
        try:
            if is_new := not is_copy(path, copy):
                copy_whole(path, copy)
            yield is_new
        except FileNotFoundError:
            copy.unlink(missing_ok=True)  # a run or a gateway has just taken it

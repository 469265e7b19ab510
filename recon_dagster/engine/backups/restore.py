"""Restoring a snapshot or a whole backup, and making up from the journal for what has happened since.

The restored warehouse is finished beside the present one, and takes its place in one rename.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import duckdb
from filelock import Timeout

from recon_dagster.casebook import audit
from recon_dagster.casebook.journal import SNAPSHOT, Journal, followed_entries
from recon_dagster.casebook.mail.sending import stop_repeats
from recon_dagster.casebook.models import MessageState
from recon_dagster.casebook.tables import MESSAGES
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import copy_whole, unused, visible_files
from recon_dagster.engine.backups.backup import COPIED, LATEST, RESTORED, WholeBackup, head_of
from recon_dagster.engine.cases.write_off_batches import EXPORTED, recover_exports
from recon_dagster.engine.configuration import read_again
from recon_dagster.engine.contract import Step, Workspace
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.intake.taking import follow_configuration
from recon_dagster.warehouse.archive import hash_file
from recon_dagster.warehouse.migrate import outstanding
from recon_dagster.warehouse.tables import Connection, Row, scalar
from recon_dagster.workspace.layout import lay_out
from recon_dagster.workspace.tables import DELIVERIES, Delivery, DeliveryState

# A gateway would send again whatever was put back into outbox/.
EARLIER_OUTBOX = "outbox-at-backup"
_SETTLED = (MessageState.SENT, MessageState.WRITTEN, MessageState.WITHDRAWN, MessageState.FAILED)
# Acts that a restore does not undo, because their effects lie outside the warehouse.
_NOT_LOST = ("account_", "token_", "sign_in_", "archive_", "gap_", "uploaded", "replied", RESTORED, EXPORTED)


@dataclass
class Restoration:
    replaced: Path | None = None  # where the warehouse that was there is kept
    delivered: list[Delivery] = field(default_factory=list)  # since the snapshot, and taken in again
    not_archived: list[Delivery] = field(default_factory=list)
    lost: list[Row] = field(default_factory=list)  # what people did since, as lines of the journal
    has_gap: bool = False


def restore(workspace: Workspace, source: Path, actor: str) -> Restoration:
    backup = WholeBackup(source) if source.is_dir() else None
    snapshot = backup.snapshot if backup else source
    head = _checked_head(workspace, snapshot)
    workspace.home.mkdir(parents=True, exist_ok=True)
    with _undisturbed(workspace):
        is_vouched_for = workspace.journal.vouches_for(head)
        if backup:
            _put_back(workspace, backup, is_own=is_vouched_for)
            workspace = Workspace(workspace.home, workspace.workflows)  # with the backup's settings
        lay_out(workspace)
        done = Restoration(has_gap=not is_vouched_for)
        latest_head = head_of(workspace, workspace.backups / LATEST)
        with workspace.warehouse.replacement(snapshot) as (restored, done.replaced):
            _complete_journal(workspace, backup if done.has_gap else None)
            with restored.read() as db:
                taken_at = scalar(db, "SELECT max(recorded_at) FROM audit_log")
                since = _lines_since(db, workspace.journal, taken_at)
                if done.has_gap:
                    workspace.journal.mark_gap(taken_at)
            with restored.transaction() as db:
                _make_up(workspace, db, since, done)
                left_behind = {latest_head, *workspace.journal.snapshots_since(head)} - {None, ""}
                detail = {"sha256": hash_file(snapshot), "left_behind": sorted(map(str, left_behind))}
                audit.record(db, [audit.Entry(RESTORED, "", snapshot.name, detail, actor)])
    # Replies wait for the next run, which first makes the cases that they belong to.
    for name in sorted({delivery.workflow for delivery in done.delivered} & workspace.workflows.keys()):
        with workspace.lock(f"intake-{name}"):
            follow_configuration(workspace, workspace.workflows[name])
    return done


def _checked_head(workspace: Workspace, snapshot: Path) -> str:
    if not snapshot.is_file():
        raise ReconError(f"There is no {snapshot}. Give a snapshot, or the folder of a whole backup.")
    try:
        with workspace.warehouse.sealed(snapshot) as db:
            outstanding(db, workspace.schemas)
            trail = audit.verify(db)
    except duckdb.Error as error:
        raise ReconError(f"{snapshot.name} is not a snapshot that can be opened: {error}") from error
    if trail.fault:
        raise ReconError(
            f"{snapshot.name} was not restored, because its audit trail is broken. {trail.fault}"
        )
    return trail.head


@contextmanager
def _undisturbed(workspace: Workspace) -> Iterator[None]:
    """A run that had read the present warehouse must not store its results in the restored one."""
    with ExitStack() as locks:
        try:
            locks.enter_context(workspace.lock("up").acquire(timeout=0))
        except Timeout:
            raise ReconError("`recon up` is serving this workspace. Stop it, then restore.") from None
        intakes = (f"intake-{name}" for name in (*workspace.workflows, STRAY_FILES.name))
        for name in ("run", "backup", *intakes, "outbox", "write-offs"):
            locks.enter_context(workspace.lock(name))
        yield


def _put_back(workspace: Workspace, backup: WholeBackup, *, is_own: bool) -> None:
    """The workspace that the backup was made from keeps its later settings and its outbox."""
    workspace.keep_private()
    taken_in = {line["detail"]["sha256"] for line in workspace.journal.lines("delivery_")}
    for name in COPIED:
        if is_own and name == "outbox":
            continue
        top = workspace.home / (EARLIER_OUTBOX if name == "outbox" else name)
        for path in visible_files(backup.folder / name):
            target = top / path.relative_to(backup.folder / name)
            if name == "inbox" and hash_file(path) in taken_in:
                continue
            if target.exists() and (is_own or hash_file(target) == hash_file(path)):
                continue
            if target.exists():
                copy_whole(target, unused(workspace.home / "replaced-files" / target.name))
            copy_whole(path, target)
    backup.archive.copy_into(workspace.archive)


def _complete_journal(workspace: Workspace, backup: WholeBackup | None) -> None:
    """Adds what the backup's journal and the present warehouse know, which may be older than this journal."""
    lines = [line for line in Journal(backup.journal).lines() if line["event"] != SNAPSHOT] if backup else []
    with suppress(duckdb.Error), workspace.warehouse.sealed(workspace.warehouse.path, lock=False) as db:
        if workspace.journal.path.exists():
            workspace.journal.vouch_for(db)  # so that this restore can itself be undone
        lines += followed_entries(db)
    workspace.journal.add_missing(lines)


def _lines_since(db: Connection, journal: Journal, taken_at: datetime | None) -> list[Row]:
    later = [
        line
        for line in journal.lines()
        if "hash" in line and datetime.fromisoformat(line["at"]) >= (taken_at or datetime.min)  # noqa: DTZ901
    ]
    query = "SELECT hash FROM audit_log WHERE recorded_at >= ?"
    kept = {known for (known,) in db.execute(query, [taken_at]).fetchall()}
    return [line for line in later if line["hash"] not in kept]


def _make_up(workspace: Workspace, db: Connection, since: Sequence[Row], done: Restoration) -> None:
    unsettled = [message for message in MESSAGES.rows(db) if message["state"] not in _SETTLED]
    stop_repeats(db, workspace.journal, unsettled)
    recover_exports(Step(workspace, db, audit.SYSTEM))
    stored = {_identity(row) for row in DELIVERIES.rows(db)}
    arrived = {_identity(line["delivery"]): line for line in since if line.get("delivery")}
    # A file that a person has withdrawn since must not count again, even for a moment.
    withdrawn = {key: line for key, line in arrived.items() if line["event"] == "delivery_withdrawn"}
    next_id = scalar(db, "SELECT coalesce(max(delivery_id), 0) + 1 FROM deliveries")
    for key, line in arrived.items():
        if key not in stored and key not in withdrawn and line["delivery"]["sha256"]:
            delivery = _waiting(line, next_id + len(done.delivered))
            is_there = workspace.archive.is_intact(line["delivery"]["sha256"])
            (done.delivered if is_there else done.not_archived).append(delivery)
    DELIVERIES.insert(db, done.delivered)
    for name in {delivery.workflow for delivery in done.delivered}:
        read_again(db, name)
    upheld = {line["hash"] for key, line in withdrawn.items() if key not in stored}
    done.lost = [
        line
        for line in since
        if line["actor"] != audit.SYSTEM
        and not line["event"].startswith((*_NOT_LOST, "message_withdrawn"))
        and line["hash"] not in upheld
    ]


def _identity(delivery: Row) -> tuple[object, ...]:
    """A delivery that is taken in again keeps its time of arrival, so a later restore knows it."""
    received_at = datetime.fromisoformat(str(delivery["received_at"]))
    return delivery["folder"], delivery["file_name"], delivery["sha256"], received_at


def _waiting(line: Row, number: int) -> Delivery:
    file = line["delivery"]
    times = {name: datetime.fromisoformat(file[name]) for name in ("modified_at", "received_at")}
    delivery = Delivery(**file | times, workflow=line["workflow"], state=DeliveryState.WAITING)
    return replace(delivery, delivery_id=number, position=number)

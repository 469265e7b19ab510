"""Puts uploaded files in the inbox, and follows them from there to their results."""

import os
import re
import secrets
import shutil
import time
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Literal

from recon_dagster.casebook import audit
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.files import replacing
from recon_dagster.desk.work.results import NotFoundError, find_partitions
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.warehouse.tables import Connection, Row, scalar, select
from recon_dagster.workspace.inbox import is_clutter
from recon_dagster.workspace.tables import DeliveryState

REPLIES = "replies"
Progress = Literal["reading", "comparing", "done"]
_EVENT = "uploaded"
_LONGEST_NAME_BYTES = 200
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Dropped:
    folder: str
    name: str  # as the browser gave it
    content: BinaryIO
    subfolder: str = ""

    def target(self, inbox: Path) -> Path:
        within = safe_name(re.sub(r"[/\\]", "-", self.subfolder)) if self.subfolder.strip() else ""
        if "*" in self.folder and not within:
            raise ReconError("Give the name under which these files belong together.")
        folder = self.folder.replace("*", within) if "*" in self.folder else f"{self.folder}/{within}"
        return inbox / folder / safe_name(self.name)

    def placed_in(self, folders: Iterable[str]) -> "Dropped":
        """A folder with a * in it may be given with the subfolder's name in that place."""
        for folder in folders:
            if "*" in folder and (named := re.fullmatch(folder.replace("*", "([^/*]+)"), self.folder)):
                return replace(self, folder=folder, subfolder=named[1])
        return self


@dataclass(frozen=True)
class Upload:
    id: str
    workflow: str
    uploaded_by: str
    uploaded_at: datetime
    files: list[Row]  # folder, file_name, state, note, delivery_id
    results: list[Row]

    @property
    def state(self) -> Progress:
        if any(file["state"] == "waiting" for file in self.files):
            return "reading"
        return "comparing" if any(result["pending"] for result in self.results) else "done"


def safe_name(given: str) -> str:
    """A new name made of the given one's harmless characters. Readers need its suffix, and some its words."""
    last_part = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    name = re.sub(r"[^\w .,&'()+-]", "_", last_part).strip(" .")
    name = name.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore").strip(" .") or "unnamed"
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name) else name


def receive(workspace: Workspace, files: Sequence[Dropped], actor: str) -> str:
    """Returns the upload's id. No file appears in the inbox before all of them are written whole."""
    flows = workspace.workflows.values()
    owners = {folder: flow.name for flow in flows for folder in flow.intake.within or flow.intake.folders}
    owners[REPLIES] = STRAY_FILES.name
    files = [file.placed_in(owners) for file in files]
    if not files:
        raise ReconError("Choose at least one file.")
    if unknown := [file.folder for file in files if file.folder not in owners]:
        raise ReconError(f"There is no folder {quoted(unknown[0])}. They are {', '.join(owners)}.")
    workflow, *others = {owners[file.folder] for file in files}
    if others:
        raise ReconError("One upload takes one workflow's files.")
    targets = [file.target(workspace.inbox) for file in files]
    upload_id = secrets.token_hex(6)
    with workspace.lock("upload"), ExitStack() as drafts:
        _require_free(targets)
        started_ns = time.time_ns()
        for position, (file, target) in enumerate(zip(files, targets, strict=True)):
            draft = drafts.enter_context(replacing(target))
            with draft.open("wb") as written:
                shutil.copyfileobj(file.content, written)
            # Deliveries apply by their time, which is to follow the order of the upload.
            os.utime(draft, ns=(started_ns + position * 1000,) * 2)
        with workspace.warehouse.transaction() as db:
            detail = {
                "files": [[t.parent.relative_to(workspace.inbox).as_posix(), t.name] for t in targets],
                "after_delivery": scalar(db, "SELECT coalesce(max(delivery_id), 0) FROM deliveries"),
            }
            audit.record(db, [audit.Entry(_EVENT, workflow, upload_id, detail, actor)])
    return upload_id


def _require_free(targets: Sequence[Path]) -> None:
    names = [str(target).casefold() for target in targets]
    for target, name in zip(targets, names, strict=True):
        if is_clutter(target.name):
            raise ReconError(f"{target.name} is a temporary or system file. Upload the finished file.")
        if names.count(name) > 1:
            raise ReconError(f"Two of the files are called {target.name}. Rename one.")
        if target.exists():
            raise ReconError(f"An earlier {target.name} is still waiting to be read. Try again in a moment.")


def follow(workspace: Workspace, upload_id: str) -> Upload:
    with workspace.warehouse.read() as db:
        entries = select(db, "FROM audit_log WHERE event = ? AND subject = ?", [_EVENT, upload_id])
        if not entries:
            raise NotFoundError(f"There is no upload {quoted(upload_id)}.")
        entry, detail = entries[0], entries[0]["detail"]
        files = [_fate(db, folder, name, detail["after_delivery"]) for folder, name in detail["files"]]
        keys = sorted({key for file in files for key in file.pop("partition_keys")})
        results = find_partitions(db, entry["workflow"], keys=keys)
    return Upload(upload_id, entry["workflow"], entry["actor"], entry["recorded_at"], files, results)


def _fate(db: Connection, folder: str, name: str, after_delivery: int) -> Row:
    """A repeated file leads to the results of the delivery that it repeats."""
    deliveries = select(
        db,
        """
        SELECT folder, file_name, state, note, delivery_id,
               CASE WHEN state = $4 THEN (
                   SELECT coalesce(flatten(list(partition_keys)), []) FROM deliveries
                   WHERE scope = own.scope AND sha256 = own.sha256
               ) ELSE partition_keys END AS partition_keys
        FROM deliveries AS own WHERE folder = $1 AND file_name = $2 AND delivery_id > $3
        ORDER BY delivery_id LIMIT 1
        """,
        [folder, name, after_delivery, DeliveryState.DUPLICATE.value],
    )
    waiting = {"state": "waiting", "note": "", "delivery_id": None, "partition_keys": list[str]()}
    return deliveries[0] if deliveries else {"folder": folder, "file_name": name, **waiting}

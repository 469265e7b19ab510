"""An append-only file beside the warehouse, which lists sent messages, delivered files and people's actions.

A restore takes the warehouse back in time and leaves this file alone, so that no message is sent twice.
A line reaches the disk before its transaction commits, and the warehouse's lock orders writers.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from recon_dagster.casebook import audit
from recon_dagster.casebook.models import MessageState
from recon_dagster.core import clock
from recon_dagster.core.canonical import to_json
from recon_dagster.warehouse.tables import Connection, Row, select

SNAPSHOT = "snapshot"  # the journal lists every message sent after this audit hash
# A restore found the journal incomplete, so messages may have been sent that it does not list.
GAP = "gap_opened"
CAUGHT_UP = "gap_closed"
DOUBT = (
    "It may have left before the restore. Once all that came before the restore has been dropped again, "
    "`recon outbox caught-up` lets new ones go."
)

_LEAST_JUMP = 100_000
_MAY_HAVE_LEFT = (MessageState.SENDING, MessageState.UNCERTAIN)
_FOLLOWED_ENTRIES = """
    SELECT event, recorded_at AS "at", actor, entry.workflow, subject, detail, hash,
           if(delivery_id IS NOT NULL, to_json({
               folder: folder, file_name: file_name, sha256: sha256, size_bytes: size_bytes,
               modified_at: modified_at, received_at: received_at
           }), NULL) AS delivery
    FROM audit_log AS entry
    LEFT JOIN deliveries ON delivery_id = if(event ^@ 'delivery_', (detail ->> 'delivery_id')::BIGINT, NULL)
    WHERE entry.position > ? AND (event ^@ 'delivery_' OR event ^@ 'message_' OR actor != ?)
    ORDER BY entry.position
"""


@dataclass(frozen=True)
class Journal:
    path: Path

    def append(self, lines: Iterable[Row]) -> None:
        """Each line has an `event`. Call it while holding the warehouse's lock."""
        text = "".join(
            to_json({"event": line["event"], "at": clock.now(), **line}) + "\n" for line in lines
        ).encode()
        if not text:
            return
        with self.path.open("ab+") as file:
            # A kill or a full disk may have cut the last line short.
            file.seek(max(file.tell() - 1, 0))
            file.write(text if file.read(1) in (b"", b"\n") else b"\n" + text)
            file.flush()
            os.fsync(file.fileno())

    def lines(self, *events: str) -> Iterator[Row]:
        """Oldest first: those whose event starts with one of these, or all."""
        starts = tuple(f'{{"event": "{event}'.encode() for event in events or [""])
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            for line in file:
                # A line that was cut short belongs to a transaction that never committed.
                if line.startswith(starts):
                    with suppress(ValueError):
                        yield json.loads(line)

    @contextmanager
    def following(self, db: Connection) -> Iterator[None]:
        """Around a transaction: copies its deliveries, messages and people's acts from the audit trail."""
        if not self.path.exists():
            self.vouch_for(db)
        before, _ = audit.head(db)
        yield
        self.append(followed_entries(db, after=before))

    def vouch_for(self, db: Connection) -> None:
        """Records a snapshot's last audit hash. A new journal first copies the audit trail so far."""
        earlier = [] if self.path.exists() else followed_entries(db)
        self.append([*earlier, {"event": SNAPSHOT, "head": audit.head(db)[1]}])

    def vouches_for(self, head: str) -> bool:
        """Whether it lists every message sent since this snapshot. With a damaged line, it may not."""
        if not self.path.exists():
            return False
        is_whole = False
        with self.path.open("rb") as file:
            for text in file:
                try:
                    line = json.loads(text)
                except ValueError:
                    is_whole = False
                else:
                    is_whole |= line["event"] == SNAPSHOT and line["head"] == head
        return is_whole

    def snapshots_since(self, head: str) -> list[str]:
        heads = [line["head"] for line in self.lines(SNAPSHOT)]
        return heads[heads.index(head) + 1 :] if head in heads else []

    def add_missing(self, lines: Iterable[Row]) -> None:
        known = {line.get("hash") or to_json(line) for line in self.lines()}
        keyed = {line.get("hash") or to_json(line): line for line in lines}
        self.append(line for key, line in keyed.items() if key not in known)

    def mark_gap(self, since: datetime | None) -> None:
        """X12 control numbers jump by the backup's age, so that two restores of it use different ones."""
        seconds = max(0, int((clock.now() - since).total_seconds())) if since else 0
        self.append([{"event": GAP, "detail": {"until": clock.today(), "jump": _LEAST_JUMP + seconds}}])

    def open_gap(self) -> Row | None:
        """The last gap, until someone runs `recon outbox caught-up`."""
        last = next(reversed(list(self.lines(GAP, CAUGHT_UP))), None)
        return last if last and last["event"] == GAP else None

    def fates(self) -> dict[str, Row]:
        """Each message's last known state: sent, possibly sent, withdrawn by a person, or queued again."""
        fates: dict[str, Row] = {}
        for line in self.lines("message_", GAP):
            if line["event"] == GAP:
                fates = {key: fate for key, fate in fates.items() if fate["state"] != MessageState.QUEUED}
                continue
            state, detail = line["event"].removeprefix("message_"), line["detail"]
            is_freed = state == MessageState.QUEUED and detail.get("was") in _MAY_HAVE_LEFT
            is_stopped = state == MessageState.WITHDRAWN and line["actor"] != audit.SYSTEM
            if is_freed or is_stopped or state in (MessageState.SENT, MessageState.WRITTEN, *_MAY_HAVE_LEFT):
                fates[detail["message_id"]] = {"state": state, "at": line["at"]}
        return fates


def followed_entries(db: Connection, after: int = 0) -> list[Row]:
    return select(db, _FOLLOWED_ENTRIES, [after, audit.SYSTEM])

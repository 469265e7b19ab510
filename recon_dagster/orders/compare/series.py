"""Numbered files that leave through a folder of the outbox, such as 855s. Each leaves once, under one number.

A file is staged and journalled in the transaction that records it, and renamed into the outbox after the
commit. So a staged file has not left, and a journalled one that is no longer staged has.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from recon_dagster.casebook import journal
from recon_dagster.casebook.mail import outbox
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import write_whole
from recon_dagster.core.groups import grouped
from recon_dagster.engine.contract import Step, Workspace
from recon_dagster.warehouse.tables import Connection, Row, Table, scalar

LAST_NUMBER = 999_999_999
_DIGITS = "[0-9]" * 9
_NUMBERED, _JUMPED = "file_numbered", "file_numbers_jumped"


@dataclass(frozen=True)
class Document:
    """A file that is due. `write` takes its number, its time, and whether it replaces an earlier one."""

    about: str  # what it answers. A later document about the same thing replaces it.
    digest: str  # of what it says, whatever its number and time
    recipient: str
    title: str
    write: Callable[[int, datetime, bool], str]
    follows: int = 0  # the number of the last one about the same thing that the warehouse has
    not_before: date | None = None  # a day before which it cannot have been due, such as its order's


@dataclass(frozen=True)
class Issued:
    control_number: int
    written_at: datetime
    file_name: str
    content: str


@dataclass(frozen=True)
class Series:
    """Files named `NAME-NUMBER.edi` in `outbox/NAME/`. `table` has `Issued`'s columns, and a row for each.

    All series draw on one run of numbers, since a partner refuses a control number that it has had before.
    """

    name: str
    table: Table

    def issue(self, step: Step, documents: Sequence[Document], first_number: int = 1) -> list[Issued]:
        """The caller stores a row for each. One that left before a restore comes back as it left."""
        if not documents:
            return []
        book = step.workspace.journal
        lines = list(book.lines("file_", journal.GAP))
        last, gap = self._last_number(step, lines, first_number), book.open_gap()
        earlier = grouped(
            (line for line in lines if line["event"] == _NUMBERED and line["series"] == self.name),
            lambda line: line["about"],
        )
        issued, new_lines = [], []
        for document in documents:
            forgotten = [
                line for line in earlier.get(document.about, []) if line["number"] > document.follows
            ]
            if forgotten and forgotten[-1]["digest"] == document.digest:
                line = forgotten[-1]
                issued.append(self._written(document, line))
            else:
                last += 1
                line = self._line(step.workspace, document, last, forgotten, gap)
                new_lines.append(line)
                issued.append(self._written(document, line))
                self._stage(step.workspace, issued[-1], held=bool(line["doubt"]))
            if line["doubt"]:
                path, content = f"{self.name}/{issued[-1].file_name}", issued[-1].content
                outbox.hold_file(step.db, path, document.recipient, document.title, content, line["doubt"])
        book.append(new_lines)
        return issued

    def staged(self, workspace: Workspace, db: Connection) -> dict[Path, Path]:
        """For `Writes.staged`."""
        staging = self._staging(workspace)
        names = [path.name for path in staging.glob(f"{self.name}-{_DIGITS}.edi")]
        query = f"SELECT file_name FROM {self.table.name} WHERE file_name IN (SELECT unnest(?)) ORDER BY 1"
        committed = db.execute(query, [names]).fetchall() if names else []
        return {staging / name: workspace.outbox / self.name / name for (name,) in committed}

    def _last_number(self, step: Step, lines: Sequence[Row], first_number: int) -> int:
        recorded = scalar(step.db, f"SELECT coalesce(max(control_number), 0) FROM {self.table.name}")
        lying = (int(path.stem[-9:]) for path in step.workspace.outbox.glob(f"[!.]*/*-{_DIGITS}.edi"))
        last: int = max(recorded, first_number - 1, *lying, *(line.get("number", 0) for line in lines))
        if lines and lines[-1]["event"] == journal.GAP:
            last += lines[-1]["detail"]["jump"]
            step.workspace.journal.append([{"event": _JUMPED, "series": self.name, "number": last}])
        return last

    def _line(
        self, workspace: Workspace, document: Document, number: int, forgotten: Sequence[Row], gap: Row | None
    ) -> Row:
        if number > LAST_NUMBER:
            raise ReconError(f"Every nine-digit control number is used, so no {self.name} can be written.")
        names = (self._file_name(line["number"]) for line in forgotten)
        left = [name for name in names if not (self._staging(workspace) / name).exists()]
        doubt = ""
        if left:
            doubt = f"{left[-1]} gave another answer before the restore. This one would replace it."
        elif gap and (document.not_before or date.min) <= date.fromisoformat(gap["detail"]["until"]):
            doubt = journal.DOUBT
        return {
            "event": _NUMBERED,
            "at": clock.now().isoformat(),
            "series": self.name,
            "number": number,
            "about": document.about,
            "digest": document.digest,
            "replaces": bool(document.follows or left),
            "doubt": doubt,
        }

    def _written(self, document: Document, line: Row) -> Issued:
        number, at = line["number"], datetime.fromisoformat(line["at"])
        return Issued(number, at, self._file_name(number), document.write(number, at, line["replaces"]))

    def _stage(self, workspace: Workspace, issued: Issued, *, held: bool) -> None:
        path = self._staging(workspace) / issued.file_name
        if held:
            path.unlink(missing_ok=True)  # a killed run may have staged another file under this number
        else:
            write_whole(path, issued.content.encode())

    def _file_name(self, number: int) -> str:
        return f"{self.name}-{number:09}.edi"

    def _staging(self, workspace: Workspace) -> Path:
        return workspace.outbox / f".{self.name}-staged"

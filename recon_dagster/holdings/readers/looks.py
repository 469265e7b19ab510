"""What a workbook shows besides its cells' values, and is not known to be harmless."""

import re
from collections.abc import Collection, Iterator, Sequence

from recon_dagster.core.currencies import can_mean
from recon_dagster.core.text import listed
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.appearance import read_appearance
from recon_dagster.formats.tables.grids import Grid, GridRow
from recon_dagster.holdings.models import Line, Unread, UnreadKind
from recon_dagster.holdings.readers.sheets.unread import LONGEST_LAG, lines
from recon_dagster.holdings.rules.prose import DATE

_SAYS_NOTHING = re.compile(r"(?i)(?:sheet|tabelle|feuil|blad|hoja|table|query)\W*(?=\d)|[\d_]+")


def notes_and_marks(file: InputFile, grids: Sequence[Grid], holdings: Sequence[Line]) -> Iterator[Unread]:
    """Red is no sign of anything, since losses are shown so."""
    for grid in (grid for grid in grids if grid.sheet):
        shown = read_appearance(file, grid.sheet)
        yield from lines([GridRow(0, [note]) for note in shown.notes if note])
        dated = (note for note in shown.notes if _is_of_another_day(note, holdings))
        yield from (
            Unread(UnreadKind.TEXT, f"a note of another day than the marks: {note}") for note in dated
        )
        for row, mark in shown.marks({row.number for row in grid.rows}):
            if mark != "in red":
                yield Unread(UnreadKind.TEXT, f"row {row} is {mark}", row, bears_on_value=True)


def sheet_name(file: InputFile, grid: Grid, holdings: Sequence[Line]) -> Iterator[Unread]:
    """A CSV that is saved as a workbook gives the sheet its own name."""
    names = {file.settings.sheet, *(label for line in holdings for label in (line.account, line.currency))}
    if grid.sheet not in names and not file.name.startswith(grid.sheet):
        said = _SAYS_NOTHING.sub(" ", grid.sheet).strip()
        yield from lines([GridRow(0, [said])] if said else [])


def other_currencies(
    file: InputFile, grid: Grid, columns: Collection[int], holdings: Sequence[Line]
) -> Iterator[Unread]:
    """The number formats of the values must show one currency, or those that the rows name."""
    marks = read_appearance(file, grid.sheet).currencies({line.row for line in holdings}, columns)
    named = {line.currency for line in holdings if line.currency} or set(sorted(marks, key=len)[-1:])
    if not all(any(mark == own or can_mean(mark, own) for own in named) for mark in marks):
        yield Unread(UnreadKind.TEXT, f"values formatted as {listed(marks)}", bears_on_value=True)


def _is_of_another_day(note: str, holdings: Sequence[Line]) -> bool:
    written = re.findall(DATE, note, re.IGNORECASE)
    days = [
        day for text in written for order in ("day-first", "month-first") if (day := parse_date(text, order))
    ]
    newest = max((line.as_of for line in holdings if line.as_of), default=None)
    return bool(days and newest and all(abs(day - newest) > LONGEST_LAG for day in days))

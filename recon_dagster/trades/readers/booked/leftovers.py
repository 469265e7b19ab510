"""What the booked trades' file shows besides its rows' values: text, other sheets and a workbook's marks."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from hashlib import sha256

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import PARTS, Question
from recon_dagster.core.currencies import can_mean
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.text import listed, one_line
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.appearance import read_appearance
from recon_dagster.formats.tables.grids import Grid, is_blank
from recon_dagster.formats.tables.profiles import Profile, as_written
from recon_dagster.formats.tables.reading import Sheet
from recon_dagster.formats.tables.titles import line_of
from recon_dagster.trades.models import CANCELLED, Booking, Key
from recon_dagster.trades.readers.booked.columns import SOURCE
from recon_dagster.trades.readers.booked.dates import fits_the_rows
from recon_dagster.trades.readers.booked.titles import Titles
from recon_dagster.trades.readers.booked.totals import is_checked
from recon_dagster.trades.readers.text.values import typed_value

UNREAD_LINES, WORKBOOK_MARKS = "unread_lines", "workbook_marks"
_FIGURE = re.compile(r"\d+(?:[.,:/-]\d+)*")


class Leftovers:
    def __init__(
        self, file: InputFile, sheet: Sheet, bookings: Sequence[Booking], profile: Profile, answers: Answers
    ) -> None:
        self._file, self._sheet, self._profile, self._answers = file, sheet, profile, answers
        self._titles = Titles(sheet, bookings)
        self._by_row = {booking.row: booking for booking in bookings if booking.status != CANCELLED}
        self._days = {day for b in bookings if isinstance(day := b.values[Key.VALUEDATE], date)}
        self._pv_column = [at for name, at in sheet.header.positions.items() if name == "pv"]
        self._others = set(range(len(sheet.header.row.cells))).difference(self._pv_column)
        self._shown = read_appearance(file, sheet.name)

    def text_question(self, grids: Sequence[Grid]) -> Question | None:
        """Text may be about any row, so this holds them all."""
        titles, sheet = self._titles, self._sheet
        lines = [line for row in sheet.notes if not is_checked(line := line_of(row))]
        unread = [line for line in (*lines, *self._shown.notes) if not titles.is_plain(line)]
        labels = (c for total in sheet.totals for c in total.cells if isinstance(c, str) and not is_blank(c))
        unread += [c for c in labels if typed_value(Key.PV, c) is None and not titles.is_plain_total(c)]
        if sheet.name != self._file.settings.sheet:
            unread += [f"sheet {grid.sheet}" for grid in grids if not self._is_plain_sheet(grid)]
        answered = self._answers.parts(SOURCE, UNREAD_LINES)
        patterns = (
            self._pattern(line) for line in map(one_line, unread) if not self._profile.ignores_line(line)
        )
        if not (unknown := [pattern for pattern in dict.fromkeys(patterns) if pattern not in answered]):
            return None
        return Question(
            SOURCE,
            UNREAD_LINES,
            "",
            f"Beside the booked trades, their file holds {PARTS}. Is all of that harmless?",
            {"harmless": "It changes nothing about the rows. If it does, have the file corrected."},
            profile_line=f"ignore_lines = [{PARTS}]",
            parts=unknown,
        )

    def date_question(self) -> Question | None:
        """An answer about a line holds whatever its dates, so they are asked about for this file alone."""
        lines = (*map(line_of, self._sheet.notes), *self._shown.notes, self._sheet.name.replace("_", " "))
        titles = (t for t in lines if not (self._profile.ignores_line(t) or self._titles.names_a_trade(t)))
        if not (self._days and (title := next((t for t in titles if not fits_the_rows(t, self._days)), ""))):
            return None
        question = Question(
            SOURCE,
            "stated_date",
            sha256(self._file.read_bytes()).hexdigest()[:12],
            f"{self._file.name} says {quoted(title, 150)}, but its rows are dated "
            f"{listed(sorted(map(str, self._days)))}. Are they right? If not, have it exported again.",
            {"rows_are_right": "The rows' value dates are right."},
        )
        return None if question.is_answered(self._answers) else question

    def mark_questions(self) -> Iterator[tuple[int, Question]]:
        """Each with the trade that it holds."""
        answered = self._answers.parts(SOURCE, WORKBOOK_MARKS)
        text = f"The booked trades' workbook has {PARTS}. Do those rows count as they stand?"
        choices = {"harmless": "They do, now and in later files. If not, have the file corrected."}
        for row, mark in dict.fromkeys(self._marks()):
            if mark not in answered and not self._profile.ignores_line(mark):
                line = f"ignore_lines = [{PARTS}]"
                question = Question(
                    SOURCE, WORKBOOK_MARKS, "", text, choices, profile_line=line, parts=[mark]
                )
                yield self._by_row[row].trade_id, question

    def _marks(self) -> Iterator[tuple[int, str]]:
        for row, mark in self._shown.marks(self._by_row, self._pv_column):
            pv = self._by_row[row].values[Key.PV]
            if not (mark == "in red" and isinstance(pv, Decimal) and pv < 0):  # as accountants show a minus
                yield row, f"rows {mark}"
        for row, mark in self._shown.marks(self._by_row, self._others):
            yield row, f"rows {mark}"
        by_currency = grouped(self._by_row, lambda row: str(self._by_row[row].values[Key.DISPLAY_CCY]))
        for currency, rows in by_currency.items():
            for unit in self._shown.units(set(rows), self._pv_column):
                if not can_mean(unit, currency):
                    yield from ((row, f"PVs in {currency} shown with {unit}") for row in rows)

    def _is_plain_sheet(self, grid: Grid) -> bool:
        """The table's own sheet is judged by its name, and any other by what it holds."""
        if grid.sheet == self._sheet.name:
            return self._titles.is_plain(grid.sheet)
        has_figures = any(isinstance(cell, Decimal) for row in grid.rows for cell in row.cells)
        return not has_figures and all(self._titles.is_plain(line_of(row)) for row in grid.rows)

    def _pattern(self, line: str) -> str:
        """One answer covers a line whatever its dates and figures, but not whatever trade it names."""
        return _FIGURE.sub(lambda f: f[0] if self._titles.names_a_trade(f[0]) else "*", as_written(line))

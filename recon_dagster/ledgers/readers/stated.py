"""What a table states besides its entries, in labelled rows and in lines of text."""

from calendar import monthrange
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from recon_dagster.core.currencies import mark_in
from recon_dagster.core.money import ZERO, amount_text, readable
from recon_dagster.formats.bank.models import Entry, Status
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Cell, GridRow, cell_text
from recon_dagster.formats.tables.reading import Record, Sheet, cell_at
from recon_dagster.formats.tables.styles import read_values
from recon_dagster.formats.tables.titles import line_of
from recon_dagster.ledgers.readers import amounts, lines
from recon_dagster.ledgers.readers.balances import Step, Steps
from recon_dagster.ledgers.readers.days import days_in, period_around
from recon_dagster.ledgers.readers.lines import Label

_STYLE_ROWS = 200


class StatedBalance(NamedTuple):
    kind: str  # opening, closing, or balance where its label does not say
    step: Step
    account: str
    currency: str
    days: set[date]
    is_above_table: bool

    def add_to(self, steps: Steps, entries: Sequence[Entry], period: tuple[date, date] | None) -> None:
        kind = self._end(entries) if self.kind == "balance" else self.kind
        day = self._closing_day(entries, period) if kind == "closing" else None
        steps.closes_on = day or steps.closes_on
        if self.is_above_table and (self.kind, kind) == ("balance", "closing") and not day:
            steps.unplaced.append(self.step)
        elif self.is_above_table and kind:
            steps.summary[kind] = self.step
        elif kind:
            (steps.openings if kind == "opening" else steps.closings).append(self.step)
        elif not self.is_above_table:
            steps.rows.append(self.step)
            steps.rows.sort()

    def _closing_day(self, entries: Sequence[Entry], period: tuple[date, date] | None) -> date | None:
        """Its date, unless that may be the day of a download after the table's end."""
        last = max(_booked_days(entries), default=date.max)
        end = _end_of(last, period)
        is_sure = self.kind == "closing" or not self.is_above_table
        fitting = (
            day
            for day in self.days
            if day in (last, end) or (last < day and (is_sure or (period and day < end)))
        )
        return min(fitting, default=None)

    def _end(self, entries: Sequence[Entry]) -> str:
        """By its date, or else by its place. A balance between entries is at neither end."""
        days = _booked_days(entries)
        if not days:
            return "closing"
        nearest = min(self.days, key=lambda day: min(abs(day - own) for own in days), default=None)
        if nearest and not min(days) <= nearest <= max(days):
            return "opening" if nearest < min(days) else "closing"
        if self.is_above_table:
            return "closing" if nearest in (None, max(days)) else "opening" * (nearest == min(days))
        is_first, is_last = self.step.row < entries[0].row, self.step.row > entries[-1].row
        return ("opening" if is_first == (days[0] <= days[-1]) else "closing") * (is_first or is_last)


def _end_of(last: date, period: tuple[date, date] | None) -> date:
    return period[1] if period else last.replace(day=monthrange(last.year, last.month)[1])


def _booked_days(entries: Sequence[Entry]) -> list[date]:
    return [entry.day for entry in entries if entry.day and entry.status is Status.BOOKED]


class Stated:
    def __init__(self, file: InputFile, sheet: Sheet, undated_kind: str | None) -> None:
        """`undated_kind` is what a person has said that a plain balance above the table is."""
        self._file, self._sheet, self._undated_kind = file, sheet, undated_kind
        self.account = self.currency = ""  # of the rows below the last line that named one
        self.balances: list[StatedBalance] = []
        self._unread: list[GridRow] = []
        self._totals: list[tuple[int, str, Decimal]] = []

    def read_line(self, row: GridRow) -> None:
        label, cell = lines.stated_figure(row) or (None, "")
        figure = self._number(cell) if label and label.kind != "name" else None
        if label is None or figure is None:
            self.account = lines.account_named(line_of(row)) or self.account
            self.currency = lines.currency_named(line_of(row)) or self.currency
            self._unread.append(row)
        elif label.kind in ("total", "count"):
            self._totals.append((row.number, label.kind, figure))
        else:
            self.add_balance(label, Step(row.number, ZERO, figure), self.account, mark_in(cell_text(cell)))

    def add_balance(
        self, label: Label, step: Step, account: str, currency: str, row: Record | None = None
    ) -> None:
        day = row and row.values.get("date")
        days = {day} if isinstance(day, date) else lines.days_meant(label)
        if label.is_overdrawn and step.balance:
            step = step._replace(balance=-abs(step.balance))
        is_above = step.row < self._sheet.header.row.number
        is_undated = is_above and label.kind == "balance" and not days
        kind = (
            self._undated_kind if is_undated and self._undated_kind in ("opening", "closing") else label.kind
        )
        self.balances.append(StatedBalance(kind, step, account, currency, days, is_above))

    def undated(self, steps: Sequence[Step], entries: Sequence[Entry]) -> list[GridRow]:
        """The lines of those that have no date, unless a title dates the download after the table."""
        rows = {own.step.row for own in self.balances if own.step in steps and not own.days}
        if not rows or self._undated_kind:
            return []
        end = _end_of(max(_booked_days(entries), default=date.max), self.period(entries))
        dates = (
            days for row in self._unread for days in days_in(line_of(row), self._file.settings.date_order)
        )
        return (
            []
            if any(min(days) > end for days in dates)
            else [n for n in self._sheet.notes if n.number in rows]
        )

    def period(self, entries: Sequence[Entry]) -> tuple[date, date] | None:
        """The days that a title says the table covers."""
        titles = [line_of(row) for row in self._unread if row.number < self._sheet.header.row.number]
        days = _booked_days(entries) if titles else []
        return period_around(titles, min(days), max(days), self._file.settings.date_order) if days else None

    def more_than_titles(self, currencies: frozenset[str]) -> list[GridRow]:
        header, cut_short = self._sheet.header.row.number, lines.pages_of_more(self._unread)
        return [
            row
            for row in self._unread
            if row in cut_short
            or not lines.is_title(row, is_below_header=row.number > header, currencies=currencies)
        ]

    def wrong_totals(self, entries: Sequence[Entry], currency: str) -> Iterator[str]:
        """Which sign is a credit differs between books and banks, so a total may be of either, or of all."""
        booked = [entry.amount for entry in entries if self._totals and entry.status is Status.BOOKED]
        plus, minus = (sum((abs(one) for one in booked if one * sign > 0), ZERO) for sign in (1, -1))
        for row, kind, figure in self._totals:
            if kind == "count" and figure not in (len(booked), len(entries)):
                yield f"row {row} states {readable(figure)} entries, and there are {len(entries):,}"
            elif kind == "total" and abs(figure) not in (plus, minus, abs(plus - minus)):
                made = f"{amount_text(plus, currency)} and {amount_text(-minus, currency)}"
                said = amount_text(figure, currency)
                yield f"row {row} states a total of {said}, and the entries make {made}"

    def _number(self, cell: Cell) -> Decimal | None:
        """Read in the style of the table's own figures."""
        records, header = self._sheet.records[:_STYLE_ROWS], self._sheet.header
        figures = [cell_at(record.cells, header, name) for record in records for name in amounts.FIGURES]
        values = read_values({"line": ("number", [cell]), "rows": ("number", figures)}, self._file.settings)
        return value if isinstance(value := values["line"][cell], Decimal) else None


def labelled_rows(sheet: Sheet) -> dict[int, Label]:
    """By number, the rows whose figure is a balance or a total, and no entry."""
    found = {}
    for at, record in enumerate(sheet.records):
        texts = [cell for cell in record.cells if isinstance(cell, str)]
        if lines.may_hold_label(texts) and amounts.has_figure(record):
            labels = (own for own in map(lines.label_of, texts) if own and own.kind not in ("name", "count"))
            if (label := next(labels, None)) and not _may_be_entry(label, sheet.records, at):
                found[record.row] = label
    return found


def _may_be_entry(label: Label, records: Sequence[Record], at: int) -> bool:
    """A payment can be described as Balance or Final balance too. It has a date and an amount."""
    record = records[at]
    if not amounts.is_dated_figure(record):
        return False
    if label.kind == "total" or (label.kind == "balance" and not label.day):
        return True
    neighbours = [*records[max(at - 1, 0) : at], *records[at + 1 : at + 2]]
    return len(neighbours) == 2 and all(
        amounts.is_dated_figure(other)
        and other.values.get("account") == record.values.get("account")
        and not any(isinstance(cell, str) and lines.label_of(cell) for cell in other.cells)
        for other in neighbours
    )

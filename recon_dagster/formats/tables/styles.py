"""Settles how a column spells its numbers or dates: from the column, then its file, then the settings."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Generic, Literal, TypeVar

from recon_dagster.core.errors import quoted
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.numbers import parse_number
from recon_dagster.formats.settings import DateOrder, DecimalMark, ReadingSettings
from recon_dagster.formats.tables.grids import Cell, cell_text, is_blank

Kind = Literal["text", "number", "date"]
Style = TypeVar("Style", DecimalMark, DateOrder)
# Bare digits. Before exactly three of them, a point could mark thousands.
_UNMISTAKABLE = re.compile(r"-?[0-9]{1,18}(?:\.(?![0-9]{3}$)[0-9]+)?")


@dataclass(frozen=True)
class Unreadable:
    """The value of a cell that cannot be read. An `ambiguous` one has two readings, as 03/04/2025 has."""

    problem: str
    cure: str
    ambiguous: bool = False


Value = str | Decimal | date | Unreadable | None


@dataclass(frozen=True)
class _Notation(Generic[Style]):
    noun: str
    styles: tuple[Style, Style]
    parse: Callable[[str, Style], Decimal | date | None]
    setting: str
    configured: Style | None
    customary: Callable[[Collection[str]], Style | None]

    def read(self, columns: Mapping[str, Collection[str]]) -> dict[str, dict[str, Value]]:
        readings = {
            name: {
                text: (self.parse(text, self.styles[0]), self.parse(text, self.styles[1])) for text in texts
            }
            for name, texts in columns.items()
        }
        votes = {name: _votes(column.values()) for name, column in readings.items()}
        shown_by_file = {side for counts in votes.values() for side in (0, 1) if counts[side]}
        values: dict[str, dict[str, Value]] = {}
        for name, column in readings.items():
            first, second = votes[name]
            if first or second:
                side = None if first == second else int(second > first)
            elif len(shown_by_file) == 1:
                side = min(shown_by_file)
            else:
                open_texts = [text for text, (one, other) in column.items() if one != other]
                style = self.configured or (None if shown_by_file else self.customary(open_texts))
                side = self.styles.index(style) if style else None
            mixed = bool(first and second)
            values[name] = {text: self._value(text, both, side, mixed) for text, both in column.items()}
        return values

    def _value(self, text: str, both: tuple[Value, Value], side: int | None, mixed: bool) -> Value:
        if both[0] == both[1]:
            return both[0] if both[0] is not None else _not_a(self.noun, text)
        if side is not None and both[side] is not None and not (mixed and None not in both):
            return both[side]
        if mixed:
            problem = f"{quoted(text)} is in a column that writes its {self.noun}s in two ways"
            return Unreadable(problem, "Write them all the same way.", ambiguous=True)
        return Unreadable(
            f"{quoted(text)} is ambiguous: it could be {both[0]} or {both[1]}",
            f'Set {self.setting} to "{self.styles[0]}" or "{self.styles[1]}" under [reading] in recon.toml.',
            ambiguous=True,
        )


def read_values(
    columns: Mapping[str, tuple[Kind, Iterable[Cell]]], settings: ReadingSettings, separator: str = ""
) -> dict[str, dict[Cell, Value]]:
    """For each column of one file, the value of each distinct cell."""
    values: dict[str, dict[Cell, Value]] = {}
    spelt: dict[Kind, dict[str, list[str]]] = {"number": {}, "date": {}}
    for name, (kind, cells) in columns.items():
        distinct = set(cells)
        if kind == "text":
            values[name] = {cell: cell_text(cell) or None for cell in distinct}
            continue
        texts = [cell for cell in distinct if isinstance(cell, str) and not is_blank(cell)]
        values[name] = {cell: _typed_value(cell, kind) for cell in distinct.difference(texts)}
        if kind == "number" and all(map(_UNMISTAKABLE.fullmatch, texts)):
            values[name].update(zip(texts, map(Decimal, texts), strict=True))
            texts = [text for text in texts if "." in text][:1]  # one shows the other columns the mark
        spelt[kind][name] = texts

    def customary_mark(texts: Collection[str]) -> DecimalMark | None:
        # Where commas separate cells, 1.234 has a decimal point. So has $1,234 anywhere.
        pointed = all("$" in text or "£" in text or (separator == "," and "." in text) for text in texts)
        return "." if pointed else None

    def customary_order(texts: Collection[str]) -> DateOrder | None:
        # No country puts the month first with dots.
        return "day-first" if all(re.match(r"\d+\.", text) for text in texts) else None

    marks: tuple[DecimalMark, DecimalMark] = (".", ",")
    orders: tuple[DateOrder, DateOrder] = ("day-first", "month-first")
    numbers = _Notation("number", marks, parse_number, "decimal_mark", settings.decimal_mark, customary_mark)
    dates = _Notation("date", orders, parse_date, "date_order", settings.date_order, customary_order)
    for name, column in (numbers.read(spelt["number"]) | dates.read(spelt["date"])).items():
        values[name].update(column.items())
    return values


def _typed_value(cell: Cell, kind: Kind) -> Value:
    """Of a cell that needs no style: a blank one, or a workbook's own number or date."""
    if isinstance(cell, str):
        return None
    if kind == "number":
        return cell if isinstance(cell, Decimal) else _not_a(kind, cell_text(cell))
    return parse_date(cell_text(cell), "day-first") or _not_a(kind, cell_text(cell))


def _votes(readings: Collection[tuple[Value, Value]]) -> tuple[int, int]:
    """How many spellings make sense in the first style alone, and in the second alone."""
    return (
        sum(one is not None and other is None for one, other in readings),
        sum(one is None and other is not None for one, other in readings),
    )


def _not_a(noun: str, text: str) -> Unreadable:
    return Unreadable(f"{quoted(text)} is not a {noun}", "Correct the cell.")

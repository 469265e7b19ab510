"""The signed amount of each row: from one column, from debit and credit columns, or with a direction."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from recon_dagster.core.money import ZERO, amount_text
from recon_dagster.formats.tables.grids import PLACEHOLDERS, Grid, GridRow
from recon_dagster.formats.tables.reading import Record, Sheet, cell_at
from recon_dagster.formats.tables.styles import Unreadable

FIGURES = ("amount", "debit", "credit", "balance")
_MARKED = re.compile(r"(?i)(.*\d)\s*(CR|DR|[CDHS])\.?")
_DEBIT_MARKS = ("DR", "D", "S")


def with_marks_as_signs(grids: Sequence[Grid], sheet: Sheet) -> list[Grid] | None:
    """The grids with `120.00 DR` written as -120.00, or None if no figure is marked so.

    Where only some figures carry a mark, and always the same one, it is their minus sign.
    """
    rewritten: dict[int, dict[int, str]] = {}
    for name in (name for name in FIGURES if name in sheet.header.positions):
        records = [r for r in (*sheet.records, *sheet.totals) if isinstance(r.values[name], Unreadable)]
        marked = {
            record.row: found
            for record in records
            if (found := _MARKED.fullmatch(str(cell_at(record.cells, sheet.header, name))))
        }
        kinds = {found[2].upper() in _DEBIT_MARKS for found in marked.values()}
        has_unmarked = any(record.row not in marked for record in sheet.records if record.values.get(name))
        if has_unmarked and len(kinds) != 1:
            continue
        for row, found in marked.items():
            is_negative = name in ("amount", "balance") and (has_unmarked or found[2].upper() in _DEBIT_MARKS)
            rewritten.setdefault(row, {})[sheet.header.positions[name]] = "-" * is_negative + found[1]
    if not rewritten:
        return None

    def signed(row: GridRow) -> GridRow:
        own = rewritten.get(row.number, {})
        return GridRow(row.number, [own.get(at, cell) for at, cell in enumerate(row.cells)])

    return [replace(g, rows=list(map(signed, g.rows))) if g.sheet == sheet.name else g for g in grids]


def has_figure(record: Record) -> bool:
    return record.values.get("amount") is not None or any(record.values.get(n) is not None for n in FIGURES)


def is_dated_figure(record: Record) -> bool:
    """As every booked entry is."""
    is_dated = any(isinstance(record.values.get(name), date) for name in ("date", "value_date"))
    return is_dated and any(record.values.get(name) for name in ("amount", "debit", "credit"))


def reader_of(
    records: Sequence[Record], sign_of: Callable[[Record], int | None] | None
) -> Callable[[Record], Decimal | None]:
    """`sign_of` gives a row's direction, where the table has a column for it."""
    if any("debit" in record.values or "credit" in record.values for record in records[:1]):
        return _from_two_columns(records)
    return _with_direction(records, sign_of) if sign_of else lambda record: record.number("amount")


def _from_two_columns(records: Sequence[Record]) -> Callable[[Record], Decimal | None]:
    """Credits less debits. A column whose figures mostly have a minus sign is written with its sign."""

    def usual_sign(name: str) -> int:
        figures = (value for record in records if isinstance(value := record.values.get(name), Decimal))
        return -1 if sum(figure.compare(0) for figure in figures) < 0 else 1

    debit_sign, credit_sign = usual_sign("debit"), usual_sign("credit")

    def amount(record: Record) -> Decimal | None:
        debit, credit, stated = record.number("debit"), record.number("credit"), record.number("amount")
        if debit is None and credit is None:
            return None
        net = credit_sign * (credit or ZERO) - debit_sign * (debit or ZERO)
        if stated is not None and abs(stated) != abs(net):
            said, made = (amount_text(own, written(record, "currency")) for own in (stated, abs(net)))
            raise record.error(
                f"its amount is {said}, and its debit and credit make {made}",
                'Correct the row, or say which counts with amount = "" under [columns] in its profile.',
            )
        return net

    return amount


def _with_direction(
    records: Sequence[Record], sign_of: Callable[[Record], int | None]
) -> Callable[[Record], Decimal | None]:
    """If one direction's amounts mostly have a minus sign, all are signed, and each must fit its direction.

    Otherwise a minus sign marks a reversal, and turns the direction round.
    """
    balance: Counter[int | None] = Counter()
    for record in records:
        if isinstance(figure := record.values.get("amount"), Decimal):
            balance[sign_of(record)] += int(figure.compare(0))
    negative = next((sign for sign in (-1, 1) if balance[sign] < 0), None)

    def amount(record: Record) -> Decimal | None:
        figure, sign = record.number("amount"), sign_of(record)
        if not figure or sign is None:
            return figure
        if negative is None:
            return sign * figure
        if (figure < 0) != (sign == negative):
            raise record.error("the sign of its amount does not fit its direction, as the other rows' do")
        return sign * abs(figure)

    return amount


def written(record: Record, name: str) -> str:
    """A text field, where a placeholder such as N/A is blank."""
    text = record.values.get(name)
    return text if isinstance(text, str) and text.casefold() not in PLACEHOLDERS else ""


def only_value(records: Sequence[Record], name: str) -> str:
    """A column's value where it has just one. Rows that leave it blank then have it too."""
    values = (
        {written(record, name) for record in records} - {""}
        if records and name in records[0].values
        else set()
    )
    return values.pop() if len(values) == 1 else ""

"""Legs in tables, as rows or as columns."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.formats.tables.grids import is_blank
from recon_dagster.trades.models import Key, Origin, Span, Value
from recon_dagster.trades.readers.prose.names import find_names
from recon_dagster.trades.readers.tables.cells import find_tables
from recon_dagster.trades.readers.tables.headings import (
    CONTEXT,
    Column,
    Group,
    best,
    groups_of,
    read_headings,
)
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import CURRENCY, units_in, whole_amount
from recon_dagster.trades.readers.text.layout import Piece, Row
from recon_dagster.trades.readers.text.legs import Cell, Figure, Found, Leg
from recon_dagster.trades.readers.text.values import DATE, read_date, read_id, read_value

_MODIFIES = re.compile(r"(?i)|sign|units?|scale|[dc]r ?/ ?[dc]r|\+ ?/ ?-")
_SIGN_OR_UNIT = re.compile(r"(?i)[-(]|[dc]r|[£$€]?(?:k|mm?|bn|'?000s?)")


def read_tables(lines: Sequence[Piece]) -> Found:
    days = _value_dates(lines)
    found = Found()
    last: list[Column] = []
    filled = [line for line in lines if line.text.strip()]
    for rows in find_tables(lines):
        above = bisect_right(filled, rows[0][0].start, key=lambda line: line.start) - 2
        title = filled[above] if above >= 0 else Piece("", 0)
        # A table that goes on below a subtitle has the headings of the one before.
        across, columns = _read(rows, last if len(last) == len(rows[0]) else [], title, days)
        down, _ = _read([list(column) for column in zip(*rows, strict=True)], [], title, days)
        chosen = max(across, down, key=_yield)
        last = columns if chosen is across and across.legs else last
        if not chosen.legs and not chosen.totals:
            chosen = _stated(rows)
            chosen.other_tables.append((rows, title))
        for name, items in vars(chosen).items():
            getattr(found, name).extend(items)
    return found


def _value_dates(lines: Sequence[Piece]) -> Collection[object]:
    cued = (
        line.part(cue.end(), cue.end() + 30) for line in lines for cue in words.VALUE_DATE.finditer(line.text)
    )
    return {read_date(after).value for after in cued if "|" not in after.text} - {None}


def _is_for_another_day(column: Column, days: Collection[object]) -> bool:
    """Of two PV columns with dates, the one for the stated value date counts."""
    day = read_date(Piece(column.text, 0)).value if column.key is Key.PV else None
    return bool(day and days and day not in days)


def _yield(found: Found) -> tuple[int, int]:
    return sum(leg.amount is not None for leg in found.legs), len(found.legs)


def _read(
    rows: Sequence[Row], columns: list[Column], title: Piece, days: Collection[object]
) -> tuple[Found, list[Column]]:
    found = Found()
    groups = groups_of(columns)
    above: list[Row] = []
    table = _extent([cell for row in rows for cell in row])
    for at, row in enumerate(rows):
        if not any(whole_amount(cell) or re.search(r"\d{6}", cell.text) for cell in row):
            above.append(row)
            continue
        fresh = _with_ids(read_headings(above), rows[at : at + 20], title) if above else []
        if groups_of(fresh):
            columns = [replace(c, rank=c.rank + 2) if _is_for_another_day(c, days) else c for c in fresh]
            groups = groups_of(columns)
            found.used += [cell.span for column in columns for cell in column.cells if _is_label(cell, above)]
            if found.legs:
                table = _extent([cell for later in (above[-1], *rows[at:]) for cell in later])
        elif fresh and (not found.legs or any(column.key is None and column.rank for column in fresh)):
            columns, groups = [], []  # a table of something else
        if above and _names_a_client(above[-1]):
            table = row[0].start, table[1]
        above = []
        for group in groups:
            _read_row(row, group, columns, table, found)
    _refuse_shared_pvs(found.legs)
    found.totals += _totals_beside(found)
    for first, second in pairwise(found.legs):
        _share(first, second)
    return found, columns


def _with_ids(columns: list[Column], rows: Sequence[Row], title: Piece) -> list[Column]:
    """Under a vague heading such as `Trade` or `APD leg`, only the cells can show that they are ids."""

    def holds_ids(column: Column) -> bool:
        return any(re.fullmatch(r"(?i:mx)?\W?\d{5,10}", row[column.at].text) for row in rows)

    if words.MUREX.search(title.text) and len(title.text) < 40 and not words.PV.search(title.text):
        columns = [replace(c, rank=1) if c.key is Key.TRADE_ID and c.rank == 3 else c for c in columns]
    return [
        Column(c.at, c.cells, None, 0) if c.key is Key.TRADE_ID and c.rank and not holds_ids(c) else c
        for c in columns
    ]


def _names_a_client(row: Row) -> bool:
    """A row with only a name in it starts that client's part of the table."""
    filled = {cell for cell in row if cell.text}
    return len(filled) == 1 and any(find_names(filled.pop()))


def _is_label(cell: Piece, rows: Sequence[Row]) -> bool:
    """A heading that also states a date, or one above the headings proper, is left for the prose rules."""
    return not DATE.search(cell.text) and cell in rows[-1]


def _extent(cells: Sequence[Piece]) -> Span:
    return min(cell.start for cell in cells), max(cell.end for cell in cells)


def _read_row(row: Row, group: Group, columns: Sequence[Column], table: Span, found: Found) -> None:
    id_cell = row[group.id.at]
    pvs = [(column, row[column.at]) for column in group.pvs if row[column.at] not in column.cells]
    if len(pvs) > 1:
        pvs = [(column, cell) for column, cell in pvs if not is_blank(cell.text)] or pvs[:1]
    # A row that starts with Total may still be a trade with a company of that name.
    labels = [
        cell for at, cell in enumerate(row) if columns[at].key is not Key.COUNTERPARTY or not id_cell.text
    ]
    is_total = any(
        re.match(rf"(?:{words.SWAP.pattern}\W*)?(?i:{words.TOTAL.pattern})", c.text) for c in labels
    )
    trade_id = read_id(id_cell)
    if trade_id and not (is_total and len(id_cell.text) != len(str(trade_id.value))):
        found.legs.append(_leg(trade_id, row, group, pvs, columns, table))
    elif len(pvs) == 1 and (amount := whole_amount(pvs[0][1])) and not re.search(r"\d{5}", id_cell.text):
        within = Piece(" ".join(cell.text for cell in dict.fromkeys(row)).strip(), row[0].start)
        unlabelled = not any(re.search(r"[^\W\d]{4}", cell.text) for cell in row) and not id_cell.text
        figure = Figure(amount, within, units_in(pvs[0][0].cells[::-1])[1], table)
        (found.totals if is_total or unlabelled else found.stray_pvs).append(figure)
    else:
        return
    found.cells += [Cell(c.cells, row[c.at]) for c in columns if row[c.at] not in c.cells]
    found.used += [row[c.at].span for c in columns if c.key and row[c.at] not in c.cells and c.rank != 3]


def _leg(
    trade_id: Value,
    row: Row,
    group: Group,
    pvs: Sequence[tuple[Column, Piece]],
    columns: Sequence[Column],
    table: Span,
) -> Leg:
    assert isinstance(trade_id.value, int)
    assert trade_id.span
    described = " ".join([group.id.text, *(row[at].text for at in group.positions)])
    leg = Leg(trade_id.value, trade_id.span, [cell.span for cell in row], table=table)
    leg.name = words.leg_name(group.id.text) or words.leg_name(described)
    leg.amends = words.amends(described)
    numbered = [
        row[c.at].text for c in columns if re.fullmatch(r"(?i)(?:swap|trade|deal)\W*(?:no\.?)?", c.text)
    ]
    swap = words.SWAP.search(described) or words.SWAP.search(" ".join(cell.text for cell in row))
    leg.swap = swap[1] if swap else next((text for text in numbered if 0 < len(text) <= 2), "")
    for column in group.context:
        cell = row[column.at]
        if column.key and cell not in column.cells and (cell.text or column.key is Key.BREAKCLAUSE):
            leg.own[column.key] = (
                read_value(column.key, cell) if cell.text else Value("N", origin=Origin.DEFAULT)
            )
            if column.key is Key.BREAKCLAUSE and re.match(r"(?i)non?\b", column.text):
                leg.own[column.key] = Value(None, cell.span, "its heading is a denial", ("Y", "N"))
    if len(pvs) > 1:
        options = tuple(v for _, cell in pvs if (v := read_value(Key.PV, cell).value) is not None)
        headings = " and ".join(quoted(column.text) for column, _ in pvs)
        leg.own[Key.PV] = Value(None, pvs[0][1].span, f"it has a figure under both {headings}", options)
    elif pvs:
        _add_pv(leg, row, *pvs[0])
        modifiers = (
            row[c.at] for c in columns if _MODIFIES.fullmatch(c.text) and abs(c.at - pvs[0][0].at) == 1
        )
        if modifier := next((cell for cell in modifiers if _SIGN_OR_UNIT.fullmatch(cell.text)), None):
            leg.own[Key.PV] = Value(
                None, pvs[0][1].span, f"the {quoted(modifier.text)} beside it may change it"
            )
    return leg


def _add_pv(leg: Leg, row: Row, column: Column, cell: Piece) -> None:
    currency, leg.zeros = units_in(column.cells[::-1])
    beside = row[max(column.at - 1, 0)]
    # Excel's accounting format puts the sign in a cell of its own. A currency column is no such cell.
    is_sign = CURRENCY.fullmatch(beside.text.strip("-( ")) and (
        Key.DISPLAY_CCY not in leg.own or "-" in beside.text
    )
    if is_sign and 0 < cell.start - beside.end < 20 and not (currency and beside.text.isalpha()):
        cell = Piece(beside.text.ljust(cell.start - beside.start) + cell.text, beside.start)
    if currency:
        leg.own[Key.DISPLAY_CCY] = currency
    dated = next((heading for heading in column.cells if DATE.search(heading.text)), None)
    if dated and (day := read_date(dated)).value:
        leg.own.setdefault(Key.VALUEDATE, day)
    leg.amount = whole_amount(cell)
    leg.has_currency_column = not currency and bool(leg.amount and not leg.amount.currency)
    if not leg.amount:
        problem = f"{quoted(cell.text)} is not an amount" if cell.text else "its cell is empty"
        leg.own[Key.PV] = Value(None, cell.span, problem)


def _share(first: Leg, second: Leg) -> None:
    """People fill in a swap's first leg and leave the same cells of its second one empty."""
    is_one_swap = first.name and second.name and first.name != second.name and first.swap == second.swap
    if not is_one_swap or first.table != second.table:
        return
    for key in (Key.COUNTERPARTY, Key.VALUEDATE):
        if key in first.own:
            second.own.setdefault(key, first.own[key])
    above, own = first.own.get(Key.BREAKCLAUSE), second.own.get(Key.BREAKCLAUSE)
    if above and above.value == "Y" and own and own.origin is Origin.DEFAULT:
        problem = "its cell is empty, but the leg before it has one"
        second.own[Key.BREAKCLAUSE] = Value(None, above.span, problem, ("Y", "N"))


def _totals_beside(found: Found) -> Iterator[Figure]:
    """Each figure in a column of totals. One that shares its rows with several legs is theirs."""
    owners: dict[Span, list[Leg]] = {}
    for leg in found.legs:
        for span in leg.extent:
            owners.setdefault(span, []).append(leg)
    pvs = {leg.amount.span for leg in found.legs if leg.amount}
    for cell in dict.fromkeys(found.cells):
        heading = Column(0, cell.headings, None, 0)
        is_total = words.TOTAL.search(heading.text) and not words.NOT_PV.search(heading.text)
        legs = owners.get(cell.piece.span)
        if is_total and legs and (amount := whole_amount(cell.piece)) and amount.span not in pvs:
            ids = " ".join(str(leg.trade_id) for leg in legs) if len(legs) > 1 else ""
            yield Figure(
                amount, Piece(ids, cell.piece.start), units_in(cell.headings[::-1])[1], legs[0].table
            )


def _refuse_shared_pvs(legs: Sequence[Leg]) -> None:
    for span, sharing in grouped(legs, lambda leg: leg.amount and leg.amount.span).items():
        if span and len({leg.trade_id for leg in sharing}) > 1:
            for leg in sharing:
                leg.own[Key.PV] = Value(None, span, "one figure covers several legs")


def _stated(rows: Sequence[Row]) -> Found:
    """A table of one row under headings such as Counterparty and Value date."""
    found = Found()
    columns = read_headings(rows[:1])
    named = [column for key in CONTEXT for column in best(columns, key) if len(column.text) < 20]
    if len(rows) == 2 and len(named) > 1 and not any(DATE.search(cell.text) for cell in rows[0]):
        for column in named:
            assert column.key
            found.stated.append((column.key, read_value(column.key, rows[1][column.at])))
        found.used = [cell.span for row in rows for cell in row]
        found.cells = [Cell(column.cells, rows[1][column.at]) for column in columns]
    return found

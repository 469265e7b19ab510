"""Legs in tables, as rows or as columns."""

import re
from collections.abc import Sequence

from recon_dagster.core.errors import quoted
from recon_dagster.intake.grids import is_blank
from recon_dagster.trades.models import Key, Origin, Span, Value
from recon_dagster.trades.rules import words
from recon_dagster.trades.rules.amounts import CURRENCY, currency_in, scale_in, whole_amount
from recon_dagster.trades.rules.cells import Row, find_tables
from recon_dagster.trades.rules.headings import CONTEXT, Column, Group, best, groups_of, read_headings
from recon_dagster.trades.rules.layout import Piece
from recon_dagster.trades.rules.legs import Figure, Found, Leg
from recon_dagster.trades.rules.typed import DATE, read_date, read_id, read_value


def read_tables(lines: Sequence[Piece]) -> Found:
    found = Found()
    last: list[Column] = []
    for rows in find_tables(lines):
        # A table that goes on below a subtitle has the headings of the one before.
        across, columns = _read(rows, last if len(last) == len(rows[0]) else [])
        down, _ = _read([list(column) for column in zip(*rows, strict=True)], [])
        chosen = max(across, down, key=_yield)
        last = columns if chosen is across and across.legs else last
        if not chosen.legs and not chosen.totals:
            chosen = _stated(rows)
        for name, items in vars(chosen).items():
            getattr(found, name).extend(items)
    return found


def _yield(found: Found) -> tuple[int, int]:
    return sum(leg.amount is not None for leg in found.legs), len(found.legs)


def _read(rows: Sequence[Row], columns: list[Column]) -> tuple[Found, list[Column]]:
    found = Found()
    groups = groups_of(columns)
    above: list[Row] = []
    table = _extent([cell for row in rows for cell in row])
    for at, row in enumerate(rows):
        if not any(whole_amount(cell) or re.search(r"\d{6}", cell.text) for cell in row):
            above.append(row)
            continue
        if above and (fresh := _with_ids(read_headings(above), rows[at:])) and groups_of(fresh):
            columns, groups = fresh, groups_of(fresh)
            found.used += [cell.span for column in columns for cell in column.cells if _is_label(cell, above)]
            if found.legs:
                table = _extent([cell for later in (above[-1], *rows[at:]) for cell in later])
        above = []
        for group in groups:
            _read_row(row, group, columns, table, found)
    _refuse_shared_pvs(found.legs)
    return found, columns


def _with_ids(columns: list[Column], rows: Sequence[Row]) -> list[Column]:
    """Under a vague heading such as `Trade` or `APD leg`, only the cells can show that they are ids."""

    def holds_ids(column: Column) -> bool:
        return any(re.fullmatch(r"(?i:mx)?\W?\d{5,10}", row[column.at].text) for row in rows[:20])

    return [
        Column(c.at, c.cells, None, 0) if c.key is Key.TRADE_ID and c.rank and not holds_ids(c) else c
        for c in columns
    ]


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
        figure = Figure(amount, within, _heading_says(pvs[0][0])[1], table)
        (found.totals if is_total or unlabelled else found.stray_pvs).append(figure)
    else:
        return
    found.rows += [cell.span for cell in row]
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
    leg.amends = bool(words.AMENDS.search(described))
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
    if len(pvs) > 1:
        options = tuple(v for _, cell in pvs if (v := read_value(Key.PV, cell).value) is not None)
        headings = " and ".join(quoted(column.text) for column, _ in pvs)
        leg.own[Key.PV] = Value(None, pvs[0][1].span, f"it has a figure under both {headings}", options)
    elif pvs:
        _add_pv(leg, row, *pvs[0])
    return leg


def _add_pv(leg: Leg, row: Row, column: Column, cell: Piece) -> None:
    currency, leg.zeros = _heading_says(column)
    beside = row[max(column.at - 1, 0)]
    if not currency and Key.DISPLAY_CCY not in leg.own and CURRENCY.fullmatch(beside.text):
        currency = currency_in(beside)
    if currency:
        leg.own[Key.DISPLAY_CCY] = currency
    dated = next((heading for heading in column.cells if DATE.search(heading.text)), None)
    if dated and (day := read_date(dated)).value:
        leg.own.setdefault(Key.VALUEDATE, day)
    leg.amount = whole_amount(cell)
    if not leg.amount:
        problem = f"{quoted(cell.text)} is not an amount" if cell.text else "its cell is empty"
        leg.own[Key.PV] = Value(None, cell.span, problem)


def _heading_says(column: Column) -> tuple[Value | None, Value | None]:
    """The currency and the scale."""
    cells = column.cells[::-1]
    return next(filter(None, map(currency_in, cells)), None), next(filter(None, map(scale_in, cells)), None)


def _refuse_shared_pvs(legs: Sequence[Leg]) -> None:
    owners: dict[Span, list[Leg]] = {}
    for leg in legs:
        if leg.amount:
            owners.setdefault(leg.amount.span, []).append(leg)
    for span, sharing in owners.items():
        if len({leg.trade_id for leg in sharing}) > 1:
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
    return found

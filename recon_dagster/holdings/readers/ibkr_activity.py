"""Interactive Brokers' activity statement: a CSV in which each row starts with its section and its kind."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import pairwise

from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Grid, GridRow, cell_text
from recon_dagster.formats.tables.reading import Field, Header, Record, match_header, read_records
from recon_dagster.holdings.models import Balance, BalanceKind, Contents, Line, match_key
from recon_dagster.holdings.readers.sheets import columns
from recon_dagster.holdings.readers.sheets.columns import field
from recon_dagster.holdings.readers.sheets.remarks import in_us_style
from recon_dagster.holdings.readers.sheets.rows import cut_short

_KINDS = frozenset({"header", "data", "total", "subtotal", "notes"})
_FACTS = (field("field name"), field("field value"))
_NET_VALUE = (field("asset class"), field("current total", "total", "number"))
_CASH = (field("currency summary"), field("currency"), field("total", "", "number"))
_RATES = (field("currency"), field("rate", "", "number"))


def is_activity_statement(grid: Grid) -> bool:
    return any(_kind(row) == "header" and _kind(below) == "data" for row, below in pairwise(grid.rows[:20]))


def _kind(row: GridRow) -> str:
    return cell_text(row.cells[1]).casefold() if row.cells[1:] else ""


class _Statement:
    """One account's sections. Each is a list of tables, since a section may change its header."""

    def __init__(self, file: InputFile) -> None:
        self.file = in_us_style(file)
        self.sections: dict[str, list[list[GridRow]]] = {}

    def add(self, row: GridRow) -> None:
        tables = self.sections.setdefault(match_key(cell_text(row.cells[0])), [])
        if _kind(row) == "header":
            tables.append([])
        elif not tables:
            raise self.file.error(
                "the row has no header above it", place=f"row {row.number}", cure="Export it again."
            )
        # Blanked and not cut off, so that a section's name is never taken for a heading.
        tables[-1].append(GridRow(row.number, ["", row.cells[1], *row.cells[2:]]))

    def records(self, section: str, fields: Sequence[Field]) -> list[Record]:
        return [
            record
            for heading, *rows in self.sections.get(section, [])
            if len((header := match_header(heading, fields)).positions) == len(fields)
            for record in read_records(self.file, header, rows, fields)
        ]

    def labelled(self, section: str, fields: Sequence[Field], label: str) -> list[Record]:
        """The records whose first field holds this label."""
        return [r for r in self.records(section, fields) if match_key(r.text(fields[0].name)) == label]

    def fact(self, section: str, name: str) -> str | None:
        return next((fact.text("field value") for fact in self.labelled(section, _FACTS, name)), None)


def read(file: InputFile, grid: Grid) -> Contents:
    statements = [_Statement(file)]
    for row in (row for row in grid.rows if _kind(row) in _KINDS):
        opens = _kind(row) == "header" and match_key(cell_text(row.cells[0]))
        if opens in ("statement", "account information") and opens in statements[-1].sections:
            statements.append(_Statement(file))
        statements[-1].add(row)
    if (
        grid.ends_mid_line
        and _kind(grid.rows[-1]) not in _KINDS
        and " " not in cell_text(grid.rows[-1].cells[0])
    ):
        raise cut_short(file, grid.rows[-1])
    lines: list[Line] = []
    balances: list[Balance] = []
    as_of = None
    for statement in statements:
        as_of = _period_end(statement) or as_of
        account = (statement.fact("account information", "account") or "").removesuffix(" (Consolidated)")
        base = statement.fact("account information", "base currency") or _base_currency(statement)
        blank = Line(0, account, currency=base, as_of=as_of)
        lines += _lines(statement, blank)
        balances += _balances(statement, account)
    return Contents(lines, balances)


def _period_end(statement: _Statement) -> date | None:
    period = statement.fact("statement", "period")
    return parse_date(period.rpartition(" - ")[2], "month-first") if period else None


def _position_tables(statement: _Statement, blank: Line) -> Iterator[list[tuple[str, Line]]]:
    names = [name for name in statement.sections if name.endswith("open positions")]
    names = names or [name for name in statement.sections if name.startswith("positions and mark")]
    if not names:
        raise statement.file.error("the statement has no Open Positions section", cure="Export it with one.")
    for heading, *rows in (table for name in names for table in statement.sections[name]):
        yield list(_table(statement.file, heading, rows, replace(blank, currency=None)))


def _restated_totals(table: Sequence[tuple[str, Line]]) -> Iterator[tuple[Line, Line]]:
    """A foreign currency's total is followed by the same total in the base currency."""
    for (first, local), (second, base) in pairwise(table):
        if first == second == "total" and local.currency != base.currency:
            yield local, base


def _base_currency(statement: _Statement) -> str | None:
    tables = _position_tables(statement, Line(0))
    return next((base.currency for table in tables for _, base in _restated_totals(table)), None)


def _lines(statement: _Statement, blank: Line) -> list[Line]:
    held: list[Line] = []
    rates: dict[str | None, Decimal | None] = {}
    for table in _position_tables(statement, blank):
        summarised = {line.symbol for detail, line in table if detail == "summary"}
        held += [
            line if detail in ("summary", "lot") else replace(line, status=detail)
            for detail, line in table
            if detail != "total" and not (detail == "lot" and line.symbol in summarised)
        ]
        for local, base in _restated_totals(table):
            if base.currency == blank.currency and local.market_value and base.market_value:
                rates.setdefault(local.currency, base.market_value / local.market_value)
    rates |= {
        r.text("currency"): r.number("rate") for r in statement.records("base currency exchange rate", _RATES)
    }
    if cash := _cash(statement, blank):
        held = [line for line in held if match_key(line.asset_type) not in ("forex", "cash")] + cash
    return [
        replace(line, currency=blank.currency, fx_rate=rate)
        if line.currency != blank.currency and (rate := rates.get(line.currency))
        else line
        for line in held
    ]


def _table(
    file: InputFile, heading: GridRow, rows: Sequence[GridRow], blank: Line
) -> Iterator[tuple[str, Line]]:
    """Each row as a summary, a lot or a total."""
    at: Mapping[str, int] = columns.usual_header(heading).positions
    header = Header(heading, {"asset_type" if name == "asset_class" else name: at[name] for name in at})
    if not {"symbol", "market_value"} <= at.keys():
        raise file.error(
            "the positions have no Symbol or no Value", place=f"row {heading.number}", cure="Export it again."
        )
    for record in read_records(file, header, rows, columns.POSITION_FIELDS):
        if len(record.cells) <= at["market_value"]:
            raise record.error("the row ends before its value", "Export or copy it again.")
        line = columns.line_of(record, header, blank)
        is_total = match_key(cell_text(record.cells[1])) != "data" or not line.symbol
        yield "total" if is_total else match_key(record.text("detail")) or "summary", line


def _cash(statement: _Statement, blank: Line) -> list[Line]:
    """From the first place that has it: the cash report's sum, the net asset value, or each currency."""
    cash = replace(blank, name="Cash", asset_type="cash")
    ending = statement.labelled("cash report", _CASH, "ending cash")
    summed = [r for r in ending if match_key(r.text("currency")) == "base currency summary"]
    in_net_value = statement.labelled("net asset value", _NET_VALUE, "cash")
    return (
        [replace(cash, row=r.row, market_value=r.number("total")) for r in summed]
        or [replace(cash, row=r.row, market_value=r.number("current total")) for r in in_net_value]
        or [
            replace(cash, row=r.row, market_value=r.number("total"), currency=r.text("currency"))
            for r in ending
        ]
    )


def _balances(statement: _Statement, account: str) -> Iterator[Balance]:
    for record in statement.records("net asset value", _NET_VALUE):
        label, amount = match_key(record.text("asset class")), record.number("current total")
        if amount is not None and (label == "total" or "accrual" in label):
            yield Balance(
                BalanceKind.TOTAL if label == "total" else BalanceKind.ACCRUAL, account, label, amount
            )

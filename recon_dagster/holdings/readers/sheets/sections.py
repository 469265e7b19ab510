"""Cuts a grid into its tables, and says what each is. No unknown table with figures is passed over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

from recon_dagster.core.errors import quoted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Cell, Grid, GridRow, cell_text, is_blank
from recon_dagster.formats.tables.reading import HEADER_SEARCH_ROWS, Header, match_header
from recon_dagster.holdings.readers.sheets import columns

SUMMARY_FIELDS = (
    columns.field("account", "all accounts", like="account"),
    # Fidelity's statement has two. The net value is the one that takes off what is owed.
    columns.field(
        "total",
        "ending net value, net account value, net value, total account value, account value, total value, "
        "ending mkt value, market value, value",
        "number",
    ),
)
_TRANSACTION_HEADINGS = frozenset({"transactiontype", "transactionactivity", "transactiondate", "buysell"})
# An adviser's table of positions may have these too.
_LIKELY_TRANSACTION_HEADINGS = frozenset({"action", "rundate", "settlementdate"})
# With any of these, a column for cash is not the value of each row.
_BESIDE_CASH = ("symbol", "identifier", "market_value", "quantity")
_FIGURE = re.compile(r"[-+($€£\s]*(?:[A-Z]{3} ?)?[.,]?\d[\d.,'’\s]*(?:[%)$€£-]|[A-Z]{3}|\s)*")
_FOOTNOTES = re.compile(r"(?:foot)?notes|disclosures?|disclaimers?", re.I)


class Content(Enum):
    POSITIONS = auto()
    SUMMARY = auto()  # each account's total
    TRANSACTIONS = auto()
    REMARKS = auto()  # titles, filters and footnotes


@dataclass
class Section:
    content: Content
    header: Header | None = None
    rows: list[GridRow] = field(default_factory=list)


@lru_cache(maxsize=16_384)
def is_figure(cell: Cell) -> bool:
    return not isinstance(cell, str) or _FIGURE.fullmatch(cell) is not None


def filled(row: GridRow) -> list[Cell]:
    return [cell for cell in row.cells if not is_blank(cell)]


def split(grid: Grid) -> list[Section]:
    sections = [Section(Content.REMARKS)]
    for row in grid.rows:
        if not any(map(is_figure, row.cells)) and (opened := _opened_by(row)):
            sections.append(opened)
        else:
            sections[-1].rows.append(row)
    return sections


def with_whole_sentences(grid: Grid) -> Grid:
    """Joins the cells of a sentence that was written without quotation marks and cut at its commas."""

    def joined(row: GridRow) -> GridRow:
        if (
            any(map(is_figure, row.cells))
            or len(cells := filled(row)) < 2
            or cells != row.cells[: len(cells)]
        ):
            return row
        text = f"{grid.separator} ".join(map(cell_text, cells))
        words = text.split()
        is_sentence = sum(map(str.islower, words)) > 1 and len(words) > (3 if text[-1] in ".!?" else 7)
        is_header = len(columns.usual_header(row).positions) > 1 and text[-1] not in ".!?"
        has_date = any(cell_text(cell)[0].isdigit() and " " not in cell_text(cell) for cell in cells)
        return GridRow(row.number, [text]) if is_sentence and not is_header and not has_date else row

    return replace(grid, rows=list(map(joined, grid.rows))) if grid.separator else grid


def first_header(grids: Sequence[Grid]) -> GridRow | None:
    """The widest row of words near the top, whatever its headings are."""
    rows = (
        row for grid in grids for row in grid.rows[:HEADER_SEARCH_ROWS] if not any(map(is_figure, row.cells))
    )
    return max(rows, key=lambda row: len(filled(row)), default=None)


def require_all_known(file: InputFile, sections: Sequence[Section]) -> None:
    for section in sections:
        if section.content is Content.POSITIONS and section.header:
            _require_distinct_columns(file, section.header)
        for row in section.rows if section.content is Content.REMARKS else ():
            # A title may hold a number. A row below a table's start, or with several, may be a holding.
            if _unlabelled_figures(row) > int(section is sections[0]) and len(filled(row)) > 1:
                raise file.error(
                    "the row has figures, but is under no header that names a holding and its value",
                    place=f"row {row.number}",
                    cure="Name that table's columns symbol and market value, or remove it.",
                )


def _unlabelled_figures(row: GridRow) -> int:
    """`Total cost:` labels the figure after it, and a footnote starts with its number."""
    cells = filled(row)
    return sum(is_figure(cell) and not cell_text(before).endswith(":") for before, cell in pairwise(cells))


def _opened_by(row: GridRow) -> Section | None:
    cells = filled(row)
    if len(cells) < 2:
        return Section(Content.REMARKS) if cells and _FOOTNOTES.fullmatch(cell_text(cells[0])) else None
    header = columns.usual_header(row)
    found = set(header.positions)
    keys = set(columns.heading_keys(row))
    is_likely = {"as_of", "type", "amount"} <= found or keys & _LIKELY_TRANSACTION_HEADINGS
    if keys & _TRANSACTION_HEADINGS or (is_likely and "market_value" not in found):
        return Section(Content.TRANSACTIONS, header)
    header = _settled(header)
    found = set(header.positions)
    has_value = "market_value" in found or {"quantity", "price"} <= found
    if found & {"symbol", "name", "identifier", "cash"} and has_value:
        return Section(Content.POSITIONS, header)
    summary = match_header(row, SUMMARY_FIELDS)
    if len(summary.positions) == len(SUMMARY_FIELDS):
        return Section(Content.SUMMARY, summary)
    is_heading = len(found) > 1 and 2 * len(found) >= len(cells)
    return (
        Section(Content.REMARKS, header) if is_heading or columns.heading_keys(row)[0] == "symbol" else None
    )


def _settled(header: Header) -> Header:
    """Some headings mean whatever the other columns leave open."""
    at = dict(header.positions)
    if "name" not in at and "description" in at:
        at["name"] = at.pop("description")
    if (cash := at.pop("cash", None)) is not None and at and at.keys().isdisjoint(_BESIDE_CASH):
        at["cash"] = at["market_value"] = cash
    if "localprice" in columns.heading_keys(header.row):
        at.pop("price_currency", None)  # it is the local price's, which is not read
    if (position := at.pop("position", None)) is not None:
        at.setdefault("quantity" if at.keys() & {"symbol", "name"} else "name", position)
    if (nav := at.pop("nav", None)) is not None:
        if "market_value" in at:
            at.setdefault("price", nav)
        elif "quantity" not in at or "price" in at:
            at["market_value"] = nav
    if (amount := at.pop("amount", None)) is not None and ("quantity" in at or "price" not in at):
        at.setdefault("market_value", amount)
    # An asset class must not fill a gap in the sleeves, and IBKR's STK or OPT is no sleeve.
    if "asset_class" in at and ("sleeve" in at or "clientaccountid" in columns.heading_keys(header.row)):
        at.setdefault("asset_type", at.pop("asset_class"))
    return Header(header.row, at)


def _require_distinct_columns(file: InputFile, header: Header) -> None:
    keys = columns.heading_keys(header.row)
    for name, at in header.positions.items():
        if keys.count(keys[at]) > 1:
            problem = f"two columns could be the {name}, such as {quoted(header.headings[at])}"
            raise file.error(problem, place=f"row {header.row.number}", cure="Rename or remove one.")

"""Position tables' headings, which `known.toml` lists, and a row under them as a `Line`."""

import html
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from recon_dagster.core.currencies import SIGNS, can_mean, is_currency, mark_in
from recon_dagster.formats.tables.grids import Cell, GridRow, cell_text, is_blank
from recon_dagster.formats.tables.reading import Field, Header, Record, cell_at, header_key, match_header
from recon_dagster.formats.tables.styles import Kind, Unreadable
from recon_dagster.holdings.models import Line
from recon_dagster.holdings.models.known import HEADINGS


def field(
    name: str, synonyms: str = "", kind: Kind = "text", *, like: str = "", required: bool = False
) -> Field:
    """`like` names the fields of a position whose headings serve this one too."""
    borrowed = (heading for other in like.split() for heading in (other, *HEADINGS[other]))
    return Field(name, kind, (*filter(None, synonyms.split(", ")), *borrowed), required)


_NUMBERS = (
    *("quantity", "price", "multiplier", "market_value", "cash", "amount", "nav"),
    *("cost_basis", "unit_cost", "unrealised", "accrued", "fx_rate_to_base"),
)
_DATES = ("priced_on", "as_of", "acquired")
POSITION_FIELDS = tuple(
    Field(name, "number" if name in _NUMBERS else "date" if name in _DATES else "text", synonyms)
    for name, synonyms in HEADINGS.items()
)

_AS_WRITTEN = {
    *("symbol", "identifier", "quantity", "price", "multiplier", "market_value", "cost_basis", "unit_cost"),
    *("sleeve", "acquired", "parent", "source", "lot", "status", "unrealised", "accrued"),
}
_KNOWN = frozenset(key for wanted in POSITION_FIELDS for key in wanted.keys)
_UNIT_SUFFIX = re.compile(r"(.+?)[\s_(\[]+(?:in )?([A-Z]{3}|p|pence|[€£¥])[)\]]?", re.I)
_NO_FIGURE = frozenset(
    {
        "incomplete",
        "not applicable",
        "not available",
        "unavailable",
        "unknown",
        "various",
        "multiple",
        "tbd",
        "---",
    }
)


def usual_header(row: GridRow) -> Header:
    return Header(row, _positions(tuple(row.cells)))


@lru_cache(maxsize=256)
def _positions(cells: tuple[Cell, ...]) -> Mapping[str, int]:
    return match_header(GridRow(0, [*map(plain_heading, cells)]), POSITION_FIELDS).positions


def heading_keys(row: GridRow) -> list[str]:
    return [header_key(plain_heading(cell)) for cell in row.cells]


@lru_cache(maxsize=4096)
def plain_heading(cell: Cell) -> str:
    """`Mkt Val (Market Value)` and `Value (USD)` are values. `Value %` is not."""
    text = re.sub(r"#$", " no", cell_text(cell))
    if "%" in text:
        return ""
    if in_currency := _name_and_currency(text):
        return in_currency[0]
    spelt_out = re.fullmatch(r"[^(]*\((.+)\)", text)
    is_abbreviation = (
        spelt_out and len(spelt_out[1]) >= text.index("(") and header_key(spelt_out[1]) in _KNOWN
    )
    return spelt_out[1] if spelt_out and is_abbreviation else text


@lru_cache(maxsize=4096)
def _name_and_currency(heading: Cell) -> tuple[str, str] | None:
    if not (found := _UNIT_SUFFIX.fullmatch(cell_text(heading))):
        return None
    code = "GBX" if found[2].lower() in ("p", "pence") else currency_code(found[2]) or ""
    return (found[1], code) if is_currency(code) else None


def heading_currency(header: Header, name: str) -> str | None:
    stated = _name_and_currency(cell_at(header.row.cells, header, name))
    return stated and stated[1]


def currency_code(text: str | None) -> str | None:
    """A bare $ names no currency, and GBp is pence."""
    return SIGNS.get(text, text.upper()) if text and text != "$" else None


def names_currencies(header: Header, rows: Sequence[GridRow]) -> bool:
    """Whether any figure, or its heading, has a currency beside it. Most tables need no look at each cell."""
    names = [name for name in ("price", "market_value", "cost_basis") if name in header.positions]
    columns = (header.positions[name] for name in names)
    cells = (
        cell for at in columns for row in rows for cell in row.cells[at : at + 1] if isinstance(cell, str)
    )
    beside_digits = " ".join(cells).strip("0123456789.,- ")
    return any(heading_currency(header, name) for name in names) or bool(mark_in(beside_digits))


def written_mark(record: Record, header: Header, name: str) -> str:
    """The currency's sign or code in a figure's own cell."""
    return "" if record.values.get(name) is None else mark_in(cell_text(cell_at(record.cells, header, name)))


def _currency_of(record: Record, header: Header, name: str, of_value: str | None) -> str | None:
    """That of a price or a basis, by its own cell or its heading."""
    mark = written_mark(record, header, name)
    if mark and not can_mean(mark, of_value or "USD"):
        return SIGNS.get(mark, mark)
    return heading_currency(header, name)


def words(record: Record, name: str) -> str | None:
    text = record.values.get(name)
    return _words(text, name) if isinstance(text, str) else None


def _words(text: str, name: str) -> str | None:
    # NA and NAN are tickers.
    if is_blank(text) and not (name == "symbol" and text in ("NA", "NAN")):
        return None
    return html.unescape(text) if ";" in text else text


def _values(record: Record, header: Header) -> dict[str, Any]:
    values: dict[str, Any] = dict(record.values)
    for name, value in record.values.items():
        if type(value) is str:
            values[name] = _words(value, name)
        elif type(value) is Unreadable:
            says_none = cell_text(cell_at(record.cells, header, name)).casefold() in _NO_FIGURE
            # Asking for the value raises. Only a CFD needs its gain, and is flagged without it.
            values[name] = None if says_none or name == "unrealised" else record.number(name)
    return values


def line_of(record: Record, header: Header, defaults: Line, *, is_marked: bool = False) -> Line:
    """`defaults` holds what the rows around it say: the account, the date, the currency and the type.

    `is_marked` is whether its table `names_currencies`.
    """
    values = _values(record, header)
    get = values.get
    stated = currency_code(get("currency"))
    currency = defaults.currency or stated
    # Beside `Value (USD)`, a column for the currency is the security's own.
    priced_in = currency_code(get("price_currency")) or (stated if stated != currency else None)
    basis_in = currency_code(get("basis_currency"))
    if is_marked:
        priced_in = _currency_of(record, header, "price", currency) or priced_in
        basis_in = basis_in or _currency_of(record, header, "cost_basis", currency)
    # Setting the fields is quicker than passing this many keywords.
    line = Line(record.row, get("account") or defaults.account)
    for name in _AS_WRITTEN.intersection(values):
        setattr(line, name, values[name])
    line.name = get("name") or get("description")
    line.currency, line.price_currency, line.basis_currency = currency, priced_in, basis_in
    line.fx_rate = get("fx_rate_to_base")
    line.asset_class = get("asset_class") or defaults.asset_class
    line.asset_type = get("asset_type") or defaults.asset_type
    line.as_of = get("priced_on") or get("as_of") or defaults.as_of
    line.household = get("household") or defaults.household
    return line

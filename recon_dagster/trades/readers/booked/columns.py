"""The booked trades' fields, and the currency and scale that a heading gives its figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from recon_dagster.core.currencies import is_currency
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.grids import Grid, cell_text
from recon_dagster.formats.tables.reading import HEADER_SEARCH_ROWS, Field, Header, find_header, header_key
from recon_dagster.formats.tables.styles import Kind
from recon_dagster.trades.models import Term
from recon_dagster.trades.readers.text.amounts import units_in
from recon_dagster.trades.readers.text.layout import Piece
from recon_dagster.trades.readers.text.terms import DATED, HEADINGS, without_units

SOURCE = "booked_trades"
_KINDS: dict[Term, Kind] = {Term.NOTIONAL: "number", Term.FIXED_RATE: "number"}
_KINDS |= dict.fromkeys(DATED, "date")
_PV = Field("pv", "number", ("npv", "present value", "mtm", "mark to market", "market value"), required=True)
_IDS = [
    f"{of} {id_}" for of in ("murex", "trade", "deal") for id_ in ("id", "number", "no", "ref", "reference")
]
_NAMES = [f"{party} name" for party in ("counterparty", "cpty", "client")]
_CURRENCIES = [f"{of} {ccy}" for of in ("pv", "npv", "mtm", "valuation") for ccy in ("ccy", "currency")]
_DATES = [f"{of} date" for of in ("valuation", "val", "pv", "mtm", "cob", "as of", "as at")]
BOOKING_FIELDS = (
    Field("trade_id", synonyms=("murex id", "murex", "trade number", "id", *_IDS), required=True),
    Field("counterparty", synonyms=("cpty", "client", "legal_entity", *_NAMES), required=True),
    Field("currency", synonyms=("ccy", "display_ccy", *_CURRENCIES), required=True),
    _PV,
    Field("valuedate", "date", (*_DATES, "cob", "as of", "as at"), required=True),
    Field("breakclause", synonyms=("break",), required=True),
    Field("status", synonyms=("trade status", "state")),
    *(Field(term.value, _KINDS.get(term, "text"), names[1:]) for term, names in HEADINGS.items()),
)
_DESCRIBING = ("book", "portfolio", "desk", "trader", "sales", "product", "instrument", "pv01", "dv01")
# Who last touched the row, and when. Pay/Rec is not listed, since it may give an unsigned PV its sign.
_AUDIT = [
    f"{last}{done}{how}"
    for last in ("", "last ")
    for done in ("updated", "modified", "created")
    for how in ("", " at", " on", " by", " date")
]
_HARMLESS = frozenset(
    map(
        heading_key,
        (*_DESCRIBING, *_AUDIT, "lei", "uti", *(name for names in HEADINGS.values() for name in names)),
    )
)


@dataclass(frozen=True)
class Units:
    mark: str = ""  # a currency's code, or a $ that may be any dollar
    zeros: int = 0


def only_describes(heading: str) -> bool:
    return heading_key(without_units(heading)) in _HARMLESS


def fields_for(grids: Sequence[Grid]) -> list[Field]:
    """With the file's own headings that add units, such as `PV (GBP)`. A bare heading comes before those."""
    cells = (cell for grid in grids for row in grid.rows[:HEADER_SEARCH_ROWS] for cell in row.cells)
    bare = {text: header_key(without_units(text)) for text in map(cell_text, cells) if len(text) < 60}
    fields = [
        replace(f, synonyms=(*f.synonyms, *(text for text, key in bare.items() if key in f.keys)))
        if f.kind == "number"
        else f
        for f in BOOKING_FIELDS
    ]
    headers = filter(None, (find_header(grid.rows, fields) for grid in grids))
    header = max(headers, key=lambda found: len(found.positions), default=None)
    is_named = header is not None and is_currency(pv_units(header).mark)
    return [replace(f, required=False) if is_named and f.name == "currency" else f for f in fields]


def pv_units(header: Header) -> Units:
    """None are taken from a heading of the source's own, which only its profile makes the PV."""
    heading = header.columns.get("pv", "")
    return units_of(heading) if header_key(without_units(heading)) in _PV.keys else Units()


def units_of(heading: str) -> Units:
    currency, scale = units_in([Piece(heading, 0)])
    code = str(currency.value or " and ".join(map(str, currency.options))) if currency else ""
    is_any_dollar = code == "USD" and not re.search(r"(?i)us", heading)
    return Units("$" if is_any_dollar else code, scale.value if scale and isinstance(scale.value, int) else 0)

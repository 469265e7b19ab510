"""The columns and lines of a table that nothing was read from, and that are not known to be harmless."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.text import one_line
from recon_dagster.holdings.known import HARMLESS_COLUMNS, HEADINGS
from recon_dagster.holdings.models import Line, Unread, UnreadKind
from recon_dagster.holdings.readers.columns import currency_code, plain_heading
from recon_dagster.holdings.readers.prose import is_harmless, states_an_amount
from recon_dagster.holdings.readers.sections import filled
from recon_dagster.intake.columns import column_name
from recon_dagster.intake.grids import GridRow, cell_text, is_blank
from recon_dagster.intake.profiles import is_listed
from recon_dagster.intake.tables import Header, Record, header_key

# A second column for one of these says the same in other words. A second value or currency may not.
_DESCRIBING = ("account", "symbol", "identifier", "name", "description", "asset_class", "asset_type", "lot")
_BESIDE_COMPANIONS = (*_DESCRIBING, "quantity", "price", "currency", "sleeve", "unit_cost", "accrued")
_CURRENCY_HEADING = re.compile("ccy|currency", re.I)
_LONGEST_SHOWN = 300  # characters


def columns(
    header: Header, records: Sequence[Record], currency: str | None = None, *, is_companion: bool = False
) -> Iterator[Unread]:
    headings, used = header.headings, {at for name, at in header.positions.items() if name != "description"}
    for at in (at for at in range(max((len(r.cells) for r in records), default=0)) if at not in used):
        cells = {r.row: cell_text(r.cells[at]) for r in records if r.cells[at:] and not is_blank(r.cells[at])}
        heading = headings[at] if headings[at:] else ""
        codes = {currency_code(text) or "" for text in set(cells.values())}
        is_currencies = all(map(is_currency, codes)) and not codes <= {currency}
        # A description that only some rows have is a remark.
        is_remarks = at == header.positions.get("description") and 2 * len(cells) <= len(records)
        is_suspect = is_remarks or (is_currencies and not _CURRENCY_HEADING.search(heading))
        if cells and (is_suspect or not _is_harmless(heading, is_companion)):
            yield Unread(UnreadKind.COLUMN, column_name(headings, at), min(cells), is_currencies)


def lines(rows: Sequence[GridRow], holdings: Sequence[Line] = ()) -> Iterator[Unread]:
    if not rows:
        return
    labels = {text for h in holdings for text in (h.symbol, h.name, h.account) if text and len(text) > 1}
    for row in rows:
        text = " ".join(map(cell_text, filled(row)))
        if not is_harmless(text.replace(f"{len(holdings)} rows", "rows"), labels):
            yield Unread(UnreadKind.TEXT, one_line(text, _LONGEST_SHOWN), row.number, states_an_amount(text))


@lru_cache(maxsize=4096)
def _is_harmless(heading: str, is_companion: bool) -> bool:
    key = header_key(plain_heading(heading))
    fields = _BESIDE_COMPANIONS if is_companion else _DESCRIBING
    if any(key == header_key(known) for name in fields for known in (name, *HEADINGS[name])):
        return True
    spelt = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain_heading(heading) or heading)
    spelt = re.sub(r"[$?().-]", " ", spelt.replace("%", " pct ").replace("#", " no "))
    return is_listed(spelt, HARMLESS_COLUMNS)

"""What the X12 codes in codes.toml mean, and the master's words in master.toml."""

from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from recon_dagster.core.settings import read_toml
from recon_dagster.orders.models.labels import Purpose

_LISTS = read_toml(Path(__file__).with_suffix(".toml"))
_MASTER_LISTS = read_toml(Path(__file__).with_name("master.toml"))


def _meanings(table: str) -> dict[str, str]:
    return {code: meaning for meaning, codes in _LISTS[table].items() for code in codes}


HARMLESS_COLUMNS: list[str] = _MASTER_LISTS["harmless_columns"]
STATUSES: dict[str, list[str]] = _MASTER_LISTS["statuses"]
HARMLESS_SETS = frozenset(_LISTS["harmless_sets"])
HARMLESS_WORDS = frozenset(_LISTS["harmless_words"])
PURPOSES = {code: Purpose(meaning) for code, meaning in _meanings("purposes").items()}
TYPES = _meanings("types")
CHANGES = _meanings("changes")
PRICES = _meanings("prices")
DATES = _meanings("dates")
DATE_STAGES = _meanings("date_stages")
ITEM_IDS = _meanings("item_ids")
PER_UNIT = frozenset(_LISTS["bases"]["unit"])
# By segment, then by the position of a coded element.
SEGMENTS = {
    segment_id: {
        int(at): frozenset(_meanings(codes) if isinstance(codes, str) else codes)
        | ({""} if at != "1" else set())
        for at, codes in elements.items()
    }
    for segment_id, elements in _LISTS["segments"].items()
}
_BASES = _meanings("bases")
_PIECES: dict[str, int] = _LISTS["pieces"]
SINGLE_PIECES = tuple(unit for unit, pieces in _PIECES.items() if pieces == 1)
_MEASURES = {size.partition(" ")[2] for size in _BASES.values()}


@lru_cache(maxsize=1024)
def units_priced(basis: str, uom: str | None) -> tuple[Decimal, Decimal] | None:
    """A price on this basis is for the first figure, where one `uom` is the second. None if nothing says."""
    if basis in PER_UNIT:
        return Decimal(1), Decimal(1)
    if basis not in _BASES:
        return None
    count, _, measure = _BASES[basis].partition(" ")
    if measure:
        size = 1 if uom in (measure, None) else None
    else:
        size = 1 if uom is None or uom in _MEASURES else _PIECES.get(uom)
    return (Decimal(count), Decimal(size)) if size else None


def price_per_unit(price: Decimal | None, basis: str, uom: str | None) -> Decimal | None:
    """None also where the basis cannot be turned into the unit."""
    if price is None or basis in PER_UNIT:
        return price
    units = units_priced(basis, uom)
    return round(price * units[1] / units[0], 10).normalize() + 0 if units else None

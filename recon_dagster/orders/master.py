"""The supplier's own record of items, ship-tos and agreed quantities, indexed for look-up."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import folded
from recon_dagster.orders.models import ShipTo

EVERY_CUSTOMER = ""
_FORMATTED_NUMBER = re.compile(r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+|(?P<whole>\d+)[.,]00?")
_UNIT_WORDS = {
    "EA": ("EACH", "EACHES"),
    "CA": ("CASE", "CASES"),
    "BX": ("BOX", "BOXES"),
    "PC": ("PIECE", "PIECES", "PCS"),
    "PK": ("PACK", "PACKS"),
    "DZ": ("DOZEN", "DOZ"),
}
_UNIT_CODES = {word: code for code, words in _UNIT_WORDS.items() for word in words}


class IdKind(StrEnum):
    """Named as the columns of items.csv, the most trusted first."""

    SKU = "sku"
    UPC = "upc"
    BUYER_ITEM = "buyer_item"

    def key(self, value: str) -> str:
        """UPC-12, EAN-13 and GTIN-14 of one item differ only in leading zeros."""
        if self is IdKind.UPC:
            return code_key(value.replace("-", "").replace(" ", ""))
        return value.upper()


IdKey = tuple[IdKind, str]


@dataclass(frozen=True, slots=True)
class Terms:
    """How an item is sold in one unit."""

    price: Decimal | None = None
    min_qty: Decimal | None = None
    max_qty: Decimal | None = None
    order_multiple: Decimal | None = None


@dataclass(frozen=True, slots=True)
class ItemRow:
    sku: str  # the first of its ids, where the row has no SKU
    ids: Mapping[IdKind, str]
    uom: str | None
    terms: Terms


class Item:
    def __init__(self, rows: Sequence[ItemRow]) -> None:
        self.sku = rows[0].sku
        self.rows = rows
        self.terms = {row.uom: row.terms for row in rows}
        self.keys = {(kind, kind.key(value)) for row in rows for kind, value in row.ids.items()}

    def ids(self, kind: IdKind, uom: str | None) -> list[str]:
        """Those of the rows for this unit, or of all rows if it has none."""
        rows = [row for row in self.rows if row.uom == uom] or self.rows
        return list(dict.fromkeys(row.ids[kind] for row in rows if kind in row.ids))

    def terms_for(self, uom: str | None) -> Terms | None:
        """None if the item is not sold in this unit, or is sold in several and none is given."""
        if uom is None and len(self.terms) == 1:
            return self.rows[0].terms
        return self.terms.get(uom) or self.terms.get(None)


class ShipToList:
    """The places that one customer may ship to."""

    def __init__(self, places: Sequence[ShipTo]) -> None:
        self.places = places
        self._codes = {code_key(place.code) for place in places if place.code}
        self._names = {_name_key(place.name) for place in places if place.name}
        self._names_without_code = {_name_key(place.name) for place in places if not place.code}

    def allows(self, place: ShipTo) -> bool:
        """The code decides where both sides have one, since names are typed freely."""
        if place.code and self._codes:
            return code_key(place.code) in self._codes or _name_key(place.name) in self._names_without_code
        return not (place.name and self._names) or _name_key(place.name) in self._names


class Master:
    def __init__(
        self,
        items: Iterable[ItemRow],
        ship_tos: Mapping[str, Sequence[ShipTo]],
        expected: Mapping[tuple[str, str], Decimal],
        remarks: Sequence[str] = (),
    ) -> None:
        """`ship_tos` is by the customer's `code_key`; `expected` by the PO's, and the SKU."""
        self.remarks = remarks
        rows_by_sku = grouped(items, lambda row: row.sku.upper())
        self.items: dict[IdKey, list[Item]] = {}
        for item in map(Item, rows_by_sku.values()):
            for key in item.keys:
                self.items.setdefault(key, []).append(item)
        self.id_kinds = {kind for kind, _ in self.items}
        self._spellings: dict[IdKey, list[IdKey]] = {}
        for kind, value in self.items:
            if code_key(value).isdigit():
                self._spellings.setdefault((kind, code_key(value)), []).append((kind, value))
        self._expected: dict[str, dict[Item, Decimal]] = {}
        for (po_number, sku), quantity in expected.items():
            # A line for an item that is not listed is a wrong item, whatever its quantity.
            if named := self.find(sku, IdKind):
                agreed = self._expected.setdefault(po_number, {})
                agreed[named[0]] = agreed.get(named[0], ZERO) + quantity
        shared = ship_tos.get(EVERY_CUSTOMER, ())
        self._shared_ship_tos = ShipToList(shared)
        self._ship_tos = {name: ShipToList([*own, *shared]) for name, own in ship_tos.items() if name}

    def key(self, kind: IdKind, value: str) -> IdKey:
        """How a number is spelt counts only where the master has two ids that differ in nothing else."""
        key = kind, kind.key(value)
        if key in self.items:
            return key
        spellings = self._spellings.get((kind, code_key(key[1])), ())
        return spellings[0] if len(spellings) == 1 else key

    def find(self, value: str, kinds: Iterable[IdKind]) -> list[Item]:
        return [item for kind in kinds for item in self.items.get(self.key(kind, value), ())]

    def expected_quantities(self, po_number: str) -> Mapping[Item, Decimal]:
        return self._expected.get(code_key(po_number), {})

    def ship_tos(self, customer: str) -> ShipToList:
        return self._ship_tos.get(code_key(customer), self._shared_ship_tos)


def code_key(code: str) -> str:
    """Senders pad numbers with zeros. Spreadsheets drop those, and add thousands marks or `.0`."""
    if number := _FORMATTED_NUMBER.fullmatch(code):
        code = number["whole"] or re.sub(r"\D", "", code)
    return (code.lstrip("0") or "0") if code.isdigit() else code.upper()


@lru_cache(maxsize=256)
def unit_code(unit: str) -> str | None:
    """The X12 code, also for a unit that is spelt out."""
    unit = folded(unit).upper().rstrip(".")
    return _UNIT_CODES.get(unit, unit) or None


def _name_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", folded(name))

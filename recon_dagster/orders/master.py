"""The supplier's own record of items, ship-tos and agreed quantities, indexed for look-up."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from recon_dagster.core.text import folded
from recon_dagster.orders.models import ShipTo

EVERY_CUSTOMER = ""


class IdKind(StrEnum):
    """Named as the columns of items.csv, the most trusted first."""

    SKU = "sku"
    UPC = "upc"
    BUYER_ITEM = "buyer_item"

    def key(self, value: str) -> str:
        """UPC-12, EAN-13 and GTIN-14 of one item differ only in leading zeros."""
        if self is IdKind.UPC:
            return value.replace("-", "").replace(" ", "").lstrip("0")
        return value.upper()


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
        """None if the item is not sold in this unit."""
        if uom is None and len(self.terms) == 1:
            return self.rows[0].terms
        return self.terms.get(uom) or self.terms.get(None) or (None if uom else Terms())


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
    ) -> None:
        """`ship_tos` is by the customer's `code_key`; `expected` by the PO's, and the SKU in upper case."""
        rows_by_sku: dict[str, list[ItemRow]] = defaultdict(list)
        for row in items:
            rows_by_sku[row.sku.upper()].append(row)
        by_sku = {sku: Item(rows) for sku, rows in rows_by_sku.items()}
        self.items: dict[tuple[IdKind, str], list[Item]] = {}
        for item in by_sku.values():
            for key in item.keys:
                self.items.setdefault(key, []).append(item)
        self.id_kinds = {kind for kind, _ in self.items}
        self._expected: dict[str, dict[Item, Decimal]] = {}
        for (po_number, sku), quantity in expected.items():
            if sku in by_sku:  # a line for any other is a wrong item, whatever its quantity
                self._expected.setdefault(po_number, {})[by_sku[sku]] = quantity
        shared = ship_tos.get(EVERY_CUSTOMER, ())
        self._shared_ship_tos = ShipToList(shared)
        self._ship_tos = {name: ShipToList([*own, *shared]) for name, own in ship_tos.items() if name}

    def expected_quantities(self, po_number: str) -> Mapping[Item, Decimal]:
        return self._expected.get(code_key(po_number), {})

    def ship_tos(self, customer: str) -> ShipToList:
        return self._ship_tos.get(code_key(customer), self._shared_ship_tos)


def code_key(code: str) -> str:
    """Senders pad numbers with zeros, and spreadsheets drop them."""
    return (code.lstrip("0") or "0") if code.isdigit() else code.upper()


def _name_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", folded(name))

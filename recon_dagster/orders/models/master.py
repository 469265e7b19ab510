"""The supplier's own record of items, ship-tos and agreed quantities, indexed for look-up."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from difflib import SequenceMatcher
from enum import StrEnum
from functools import lru_cache

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import folded
from recon_dagster.orders.models.codes import SINGLE_PIECES
from recon_dagster.orders.models.orders import Line, ShipTo

EVERY_CUSTOMER = ""
_FORMATTED_NUMBER = re.compile(r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+|(?P<whole>\d+)[.,]00?")
_ALIKE = 0.75  # one letter in four may be wrong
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
    pack: Decimal | None = None
    uom: str | None = None
    status: str = ""


@dataclass(frozen=True, slots=True)
class PriceRow:
    """A row of prices.csv."""

    customer: str
    uom: str | None
    min_qty: Decimal
    valid_from: date
    valid_to: date
    price: Decimal

    @property
    def rank(self) -> tuple[object, ...]:
        """A more specific row ranks higher."""
        return bool(self.customer), bool(self.uom), self.min_qty, self.valid_from, date.max - self.valid_to


@dataclass(frozen=True, slots=True)
class Customer:
    email: str = ""
    terms: str = ""
    status: str = ""


@dataclass(frozen=True, slots=True)
class ItemRow:
    sku: str  # the first of its ids, where the row has no SKU
    ids: Mapping[IdKind, str]
    terms: Terms


class Item:
    def __init__(self, rows: Sequence[ItemRow]) -> None:
        self.sku = rows[0].sku
        self.rows = rows
        self.terms = {row.terms.uom: row.terms for row in rows}
        self.prices: dict[str, list[PriceRow]] = {}  # by customer
        self.keys = {(kind, kind.key(value)) for row in rows for kind, value in row.ids.items()}

    def ids(self, kind: IdKind, uom: str | None) -> list[str]:
        """Those of the rows for this unit, or of all rows if it has none."""
        rows = [row for row in self.rows if row.terms.uom == uom] or self.rows
        return list(dict.fromkeys(row.ids[kind] for row in rows if kind in row.ids))

    def terms_for(self, uom: str | None) -> Terms | None:
        """None if the item is not sold in this unit, or is sold in several and none is given."""
        if uom is None and len(self.terms) == 1:
            return self.rows[0].terms
        same = (self.terms[unit] for unit in SINGLE_PIECES if uom in SINGLE_PIECES and unit in self.terms)
        return self.terms.get(uom) or next(same, None) or self.terms.get(None)

    def price_for(self, terms: Terms, customer: str, line: Line, day: date | None) -> Decimal | None:
        """That of the most specific row of prices.csv that fits, or else that of items.csv."""
        fitting = [
            row
            for name in (code_key(customer), EVERY_CUSTOMER)
            for row in self.prices.get(name, ())
            if row.uom in (None, terms.uom or line.uom)
            and row.min_qty <= (line.quantity or ZERO)
            and row.valid_from <= (day or date.min)
            and (day or date.max) <= row.valid_to
        ]
        return max(fitting, key=lambda row: row.rank).price if fitting else terms.price


class ShipToList:
    """The places that one customer may ship to."""

    def __init__(self, places: Sequence[ShipTo]) -> None:
        self.places = places
        self._by_code = grouped((place for place in places if place.code), lambda place: code_key(place.code))
        self._by_name = grouped(
            (place for place in places if place.name), lambda place: _name_key(place.name)
        )

    def can_look_up(self, place: ShipTo) -> bool:
        return bool((place.code and self._by_code) or (place.name and self._by_name))

    def named(self, place: ShipTo) -> list[ShipTo]:
        """The places with this name and a code of their own, unless several share it, as a chain's do."""
        named = [known for known in self._by_name.get(_name_key(place.name), ()) if known.code]
        return named if len({code_key(known.code) for known in named}) == 1 and place.code else []

    def listed_as(self, place: ShipTo) -> list[ShipTo]:
        """The code decides where both sides have one, since names are typed freely."""
        named = self._by_name.get(_name_key(place.name), [])
        if place.code and self._by_code:
            return self._by_code.get(code_key(place.code)) or [known for known in named if not known.code]
        return named


@dataclass(frozen=True)
class Unread:
    """What the master's files hold that no rule uses."""

    remarks: Sequence[str]
    columns: Mapping[str, Sequence[str]]  # by file
    prices: dict[str, list[str]] = field(default_factory=dict)  # unlisted items and units, by customer


class Master:
    def __init__(
        self,
        items: Iterable[ItemRow],
        ship_tos: Mapping[str, Sequence[ShipTo]] | None,
        expected: Mapping[tuple[str, str], Decimal],
        customers: Mapping[str, Customer],
        unread: Unread,
    ) -> None:
        """Customers and PO numbers are given by their `code_key`. `expected` is by PO number and SKU."""
        self.unread, self.customers = unread, customers
        self.lists_ship_tos, ship_tos = ship_tos is not None, ship_tos or {}
        self._listed_customers = {*customers, *ship_tos} - {EVERY_CUSTOMER}
        self._priced_customers: set[str] = set()
        self._gives_statuses = any(customer.status for name, customer in customers.items() if name)
        self._own_ship_tos = ship_tos
        rows_by_sku = grouped(items, lambda row: row.sku.upper())
        self.items: dict[IdKey, list[Item]] = {}
        for item in map(Item, rows_by_sku.values()):
            for key in item.keys:
                self.items.setdefault(key, []).append(item)
        self.has_prices = any(row.terms.price is not None for rows in rows_by_sku.values() for row in rows)
        self.id_kinds = {kind for kind, _ in self.items}
        self._spellings: dict[IdKey, list[IdKey]] = {}
        for kind, value in self.items:
            if code_key(value).isdigit():
                self._spellings.setdefault((kind, code_key(value)), []).append((kind, value))
        self._expected: dict[str, dict[Item, Decimal]] = {}
        self._unlisted_expected: dict[str, list[str]] = {}
        for (po_number, sku), quantity in expected.items():
            if named := self.find(sku, IdKind):
                agreed = self._expected.setdefault(po_number, {})
                agreed[named[0]] = agreed.get(named[0], ZERO) + quantity
            elif quantity:
                self._unlisted_expected.setdefault(po_number, []).append(sku)
        shared = ship_tos.get(EVERY_CUSTOMER, ())
        self._shared_ship_tos = ShipToList(shared)
        self._ship_tos = {name: ShipToList([*own, *shared]) for name, own in ship_tos.items() if name}

    def add_price(self, item: Item, row: PriceRow) -> None:
        item.prices.setdefault(row.customer, []).append(row)
        self.has_prices = True
        self._priced_customers.add(row.customer)

    def may_be_customer(self, sender: str) -> bool:
        """Where customers.csv gives statuses, the sender must be in it, or a credit hold could be missed."""
        name = code_key(sender)
        if self._gives_statuses:
            return name in self.customers
        return not self._listed_customers or name in self._listed_customers or name in self._priced_customers

    def may_be_priced_as(self, sender: str, item: Item) -> list[str]:
        """The names with a price for this item that no other file lists, and that may mean this sender."""
        own = code_key(sender)
        lacks_prices = bool(self._listed_customers) and own not in self._priced_customers
        unlisted = item.prices.keys() - self._listed_customers - {own, EVERY_CUSTOMER}
        return sorted(name for name in unlisted if lacks_prices or _are_alike(name, own))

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

    def unlisted_expected(self, po_number: str) -> Sequence[str]:
        """The SKUs agreed for this order that are no item's."""
        return self._unlisted_expected.get(code_key(po_number), ())

    def has_one_ship_to(self, customer: str) -> bool:
        places = self._own_ship_tos.get(code_key(customer)) or self._shared_ship_tos.places
        return len(set(places)) == 1

    def ship_tos(self, customer: str) -> ShipToList:
        return self._ship_tos.get(code_key(customer), self._shared_ship_tos)


def customer_in(customers: Mapping[str, Customer], sender: str) -> Customer:
    """The row without a name gives what the customer's own leaves blank."""
    own, shared = (customers.get(name, Customer()) for name in (code_key(sender), EVERY_CUSTOMER))
    return Customer(own.email or shared.email, own.terms or shared.terms, own.status)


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


@lru_cache(maxsize=1 << 14)
def _are_alike(one: str, other: str) -> bool:
    short, long = sorted(map(_name_key, (one, other)), key=len)
    return short in long or SequenceMatcher(None, short, long).ratio() >= _ALIKE


def _name_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", folded(name))

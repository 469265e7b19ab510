"""What a delivered file holds."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from recon_dagster.orders.labels import Origin, ProblemKind

# PO105 codes for a price that covers more than one unit.
_UNITS_PRICED = {
    "PN": 10,
    **dict.fromkeys(("HP", "QH", "TC", "WC"), 100),
    **dict.fromkeys(("HT", "QS", "TM", "TP", "WM"), 1000),
}
_AMOUNT = re.compile(r"\+?(?=\.?[0-9])0*[0-9]{0,12}(?:\.[0-9]{0,10}0*)?")


@lru_cache(maxsize=1 << 16)  # a file repeats few figures many times
def parse_amount(text: str | None) -> Decimal | None:
    """A quantity or price as X12 writes it: not negative, and short enough for the warehouse to hold."""
    text = (text or "").strip()
    return Decimal(text) if len(text) <= 40 and _AMOUNT.fullmatch(text) else None


@dataclass(frozen=True, slots=True)
class Problem:
    kind: ProblemKind
    message: str


@dataclass(frozen=True, slots=True)
class ShipTo:
    code: str
    name: str


@dataclass(frozen=True, slots=True)
class Split:
    store: str
    quantity: Decimal | None


class ItemId(NamedTuple):
    qualifier: str
    value: str


@dataclass(slots=True)
class Line:
    """One PO1 with its loop. `position` tells lines apart, since a buyer's numbers may be blank or repeat."""

    position: int
    number: str
    quantity: Decimal | None
    uom: str | None
    price: Decimal | None
    price_basis: str
    item_ids: tuple[ItemId, ...]
    segment: int
    text: str
    ship_tos: Sequence[ShipTo] = ()
    splits: Sequence[Split] = ()

    @property
    def label(self) -> str:
        return self.number or str(self.position)

    @property
    def item(self) -> str:
        return ", ".join(map(" ".join, self.item_ids))

    @property
    def unit_price(self) -> Decimal | None:
        units = _UNITS_PRICED.get(self.price_basis)
        return self.price / units if self.price and units else self.price


@dataclass(frozen=True, slots=True)
class Mismatch:
    """Found by the rules, or delivered as an event. `stated_type` is unchecked text until it is classified.

    `position` is the line's or the event's, and 0 for a fault of the whole order.
    """

    position: int
    line: str | None
    stated_type: str | None
    expected_value: str | None
    received_value: str | None
    reason: str
    sku: str | None = None
    # For a wrong unit: the units that the item is sold in, each with its price if it has one.
    units: Mapping[str, str | None] | None = None


@dataclass(frozen=True, slots=True)
class Event:
    mismatch: Mismatch
    row: int
    text: str


@dataclass(frozen=True, slots=True)
class Envelope:
    """What an answer needs from the ISA and GS."""

    sender_qualifier: str
    sender: str
    receiver_qualifier: str
    receiver: str
    interchange_version: str
    usage: str
    group_sender: str
    group_receiver: str
    version: str
    element_separator: str
    component_separator: str
    terminator: str


@dataclass(slots=True)
class Order:
    """One 850, or the events of one file that share a customer and an order id."""

    position: int
    origin: Origin
    sender: str
    po_number: str
    content_digest: str  # the same under any envelope, separators and purpose
    segment: int
    text: str
    purpose: str = ""
    release: str = ""
    ordered_on: str = ""
    currency: str | None = None
    whole: bool = True
    envelope: Envelope | None = None
    ship_tos: Sequence[ShipTo] = ()
    lines: list[Line] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    source: str = ""  # the file's partition key, or its name in `recon check`

    @property
    def address(self) -> tuple[str, int]:
        return self.source, self.position

    @property
    def key(self) -> str:
        """Orders with one key are versions of one order."""
        return json.dumps([self.sender.upper(), self.po_number.upper()])

    @property
    def version(self) -> str:
        """Equal for an order and its retransmission, even one that BEG01 marks as such."""
        return f"{self.purpose if self.cancels or self.replaces else '00'}:{self.content_digest}"

    @property
    def cancels(self) -> bool:
        return self.purpose in ("01", "03")

    @property
    def replaces(self) -> bool:
        """Not 04, a change: it may list the changed lines alone, so a person must look."""
        return self.purpose == "05"

    @property
    def title(self) -> str:
        name = f"PO {self.po_number}" if self.po_number else f"Order {self.position} (no PO number)"
        return f"{name} from {self.sender}" if self.sender else name

    def line_of(self, mismatch: Mismatch) -> Line | None:
        return self.lines[mismatch.position - 1] if self.lines and mismatch.position else None


@dataclass(frozen=True)
class OrderFile:
    orders: list[Order]
    problems: list[Problem]  # those that belong to no order
    other_sets: Mapping[str, int] = field(default_factory=dict)  # how many of each type were passed over

"""What a delivered file holds: orders, their lines and segments, and mismatch events."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from recon_dagster.core.errors import quoted
from recon_dagster.core.money import ZERO, sum_of, to_cents
from recon_dagster.formats.numbers import LARGEST
from recon_dagster.formats.x12.records import Envelope, Group, ReceivedSet
from recon_dagster.formats.x12.values import parse_day
from recon_dagster.orders.models.codes import PURPOSES, TYPES, price_per_unit
from recon_dagster.orders.models.labels import Origin, ProblemKind, Purpose, SubType

ORDER, CHANGE = "850", "860"
# The only purposes that the first release told from an original.
_FIRST_PURPOSES = ("01", "03", "05")
_SUB_TYPES = {sub_type.value: sub_type for sub_type in SubType}


@dataclass(frozen=True, slots=True)
class Problem:
    kind: ProblemKind
    message: str
    position: int = 0  # the line's, where rejecting that line alone would settle it


@dataclass(frozen=True, slots=True)
class ShipTo:
    code: str
    name: str
    street: str = ""
    city: str = ""  # in an order, with its state and country
    postal_code: str = ""


@dataclass(frozen=True, slots=True)
class Clause:
    """A segment that says something about an order or a line, such as a date, an allowance or a note."""

    segment: int
    elements: Sequence[str]
    source: str = ""  # the file that it is from, if a change has carried it over

    @property
    def id(self) -> str:
        return self.elements[0]

    @property
    def text(self) -> str:
        return "*".join(self.elements)

    def value(self, position: int) -> str:
        return self.elements[position] if position < len(self.elements) else ""

    def code(self, position: int) -> str:
        return self.value(position).upper()


@dataclass(frozen=True, slots=True)
class Split:
    store: str
    quantity: Decimal | None


class ItemId(NamedTuple):
    qualifier: str
    value: str


@dataclass(slots=True)
class Line:
    """A PO1 or POC with its loop. `position` tells lines apart: a buyer's numbers may be blank or repeat."""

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
    clauses: Sequence[Clause] = ()
    description: str | None = None
    change: str | None = None  # POC02
    left_to_receive: Decimal | None = None  # POC04
    source: str | None = None  # the file that it is from, if a change has carried it over

    @property
    def label(self) -> str:
        return self.number or str(self.position)

    @property
    def item(self) -> str:
        return ", ".join(map(" ".join, self.item_ids))

    @property
    def unit_price(self) -> Decimal | None:
        return price_per_unit(self.price, self.price_basis, self.uom)

    @property
    def split_total(self) -> Decimal:
        return sum_of(split.quantity for split in self.splits)

    @property
    def value(self) -> Decimal | None:
        price = self.unit_price
        return None if price is None or self.quantity is None else self.quantity * price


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

    @property
    def sub_type(self) -> SubType | None:
        """None unless it is stated exactly. A guess from the values could block a sound order."""
        return _SUB_TYPES.get(self.stated_type or "")

    @property
    def explanation(self) -> str:
        if self.sub_type:
            return self.reason
        stated = self.stated_type
        lack = f"The sub-type {quoted(stated)} is unknown." if stated else "The event has no sub-type."
        return f"{lack} {self.reason}"

    def fields(self) -> dict[str, object]:
        """As `order_mismatches` names them."""
        names = ("position", "line", "sku", "sub_type", "expected_value", "received_value")
        return {name: getattr(self, name) for name in names} | {"reason": self.explanation}


@dataclass(frozen=True, slots=True)
class Event:
    mismatch: Mismatch
    row: int
    text: str


@dataclass(slots=True)
class Order:
    """One 850 or 860, or the events of one file that share a customer and an order id."""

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
    set_type: str = ORDER
    order_type: str = ""
    change_number: str = ""
    clauses: Sequence[Clause] = ()
    # It was answered or decided before the upgrade from the first release, and keeps the meaning that it had.
    keeps_first_reading: bool = False
    first_prices: Sequence[Decimal | None] = ()  # the unit prices on which it was answered then

    @property
    def address(self) -> tuple[str, int]:
        return self.source, self.position

    @property
    def key(self) -> str:
        """Orders with one key and `release_key` are versions of one order. Tests have keys of their own."""
        return json.dumps([self.sender.upper(), self.po_number.upper(), *["test"] * self.is_test])

    @property
    def release_key(self) -> str:
        return release_key(self.release)

    @property
    def version(self) -> str:
        """Equal for an order and its retransmission, even one that BEG01 marks as such."""
        keeps_purpose = self.asks_for in (Purpose.CANCELLATION, Purpose.REPLACEMENT, Purpose.HOLD)
        return f"{self.purpose if keeps_purpose else '00'}:{self.content_digest}"

    @property
    def asks_for(self) -> Purpose:
        """An unknown purpose counts as an original, and raises a question."""
        if self.keeps_first_reading:
            return PURPOSES[self.purpose] if self.purpose in _FIRST_PURPOSES else Purpose.ORIGINAL
        if TYPES.get(self.order_type) == "information":
            return Purpose.INFORMATION
        return PURPOSES.get(self.purpose, Purpose.ORIGINAL)

    @property
    def cancels(self) -> bool:
        return self.asks_for is Purpose.CANCELLATION

    @property
    def is_change(self) -> bool:
        return self.set_type == CHANGE and not self.cancels

    @property
    def is_test(self) -> bool:
        usage = self.envelope.usage.upper() if self.envelope else ""
        return usage in ("T", "I") and not self.keeps_first_reading

    @property
    def day(self) -> date | None:
        return parse_day(self.ordered_on)

    @property
    def sent_on(self) -> date | None:
        return parse_day(self.envelope.sent_on) if self.envelope else None

    @property
    def is_firm_blanket(self) -> bool:
        return TYPES.get(self.order_type) == "blanket" and not self.release_key

    def was_sent_before(self, other: "Order") -> bool:
        if not (self.envelope and other.envelope and self.sent_on and other.sent_on):
            return False
        own, others = (time.ljust(8, "0") for time in (self.envelope.sent_at, other.envelope.sent_at))
        return (self.sent_on, own) < (other.sent_on, others)

    @property
    def title(self) -> str:
        name = f"PO {self.po_number}" if self.po_number else f"Order {self.position} (no PO number)"
        name += f" release {self.release}" if self.release_key else ""
        return f"{name} from {self.sender}" if self.sender else name

    def line_at(self, position: int) -> Line | None:
        return self.lines[position - 1] if self.lines and position else None

    def clauses_by_line(self) -> Iterator[tuple[Line | None, Sequence[Clause]]]:
        """The header's, then those of each line that has any."""
        yield None, self.clauses
        yield from ((line, line.clauses) for line in self.lines if line.clauses)


def worth(lines: Sequence[Line]) -> Decimal | None:
    values = [value for line in lines if (value := line.value)]
    return to_cents(min(sum(values, ZERO), LARGEST)) if values else None


def subject_of(line: Line | None) -> str:
    return f"Line {line.label}" if line else "The order"


def release_key(release: str) -> str:
    """Buyers write 0 or 000 where there is no release."""
    return release.upper().lstrip("0")


@dataclass(frozen=True)
class OrderFile:
    orders: list[Order]  # in the file's order
    problems: list[Problem]  # those that belong to no order
    groups: list[Group] = field(default_factory=list)

    def other_sets(self) -> Iterator[tuple[Group, ReceivedSet]]:
        return ((g, found) for g in self.groups for found in g.sets if found.type not in (ORDER, CHANGE))

"""Makes an order of each 850 in an X12 file."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import TypeVar

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.money import ZERO, plain
from recon_dagster.core.text import counted
from recon_dagster.orders.labels import Origin, ProblemKind
from recon_dagster.orders.master import unit_code
from recon_dagster.orders.models import ItemId, Line, Order, OrderFile, Problem, ShipTo, Split, parse_amount
from recon_dagster.orders.readers.envelopes import EnvelopeReader, TransactionSet, element, same_number
from recon_dagster.orders.readers.interchanges import BLANKS

T = TypeVar("T")

_RETAIL_PRICES = ("MSR", "RES", "RTL")  # what the buyer will charge, not what it offers to pay
_LIST_PRICES = ("CAT", "LPR", "SLP")
_LAST_SDQ_STORE = 21
_HASH_DIGITS = 10


def read_purchase_orders(text: str, file_name: str) -> OrderFile:
    envelopes = EnvelopeReader(text)
    if not envelopes.scopes:
        raise _no_interchange(text, file_name)
    order_sets = [found for found in envelopes.sets if found.type == "850"]
    orders = [_OrderReader(found, position).order for position, found in enumerate(order_sets, 1)]
    _require_something_whole(envelopes, orders, file_name)
    around_orders = {id(scope) for found in order_sets for scope in found.scopes}
    problems = [p for scope in envelopes.scopes if id(scope) not in around_orders for p in scope.problems]
    others = [found for found in envelopes.sets if found.type != "850"]
    problems += [problem for found in others if (problem := _why_it_matters(found))]
    return OrderFile(orders, list(dict.fromkeys(problems)), Counter(found.type for found in others))


def _no_interchange(text: str, file_name: str) -> InputError:
    if text.lstrip(BLANKS).startswith("ISA"):
        problem = "the ISA is cut short or does not have its 16 elements"
        return InputError(file_name, problem, place="segment 1", cure="Ask the sender for the file again.")
    cure = "Deliver the X12 file with its envelope, or mismatch events as JSON."
    return InputError(file_name, "there is no ISA segment, so this is not an X12 interchange", cure=cure)


def _require_something_whole(envelopes: EnvelopeReader, orders: list[Order], file_name: str) -> None:
    cure = "Copy the file again, or ask the sender for it."
    if orders and not any(order.whole for order in orders):
        problem = f"{orders[0].title} is truncated: it has no SE"
        raise InputError(file_name, problem, place=f"segment {orders[0].segment}", cure=cure)
    if not any(found.whole for found in envelopes.sets) and any(s.problems for s in envelopes.scopes):
        raise InputError(file_name, "the file is truncated or damaged: it holds no whole set", cure=cure)


def _why_it_matters(passed_over: TransactionSet) -> Problem | None:
    where = f"The set at segment {passed_over.first_segment - 1}"
    if not passed_over.whole:
        return Problem(ProblemKind.ENVELOPE, f"{where} has no SE.")
    if passed_over.type == "860":
        return Problem(ProblemKind.NOT_READ, f"{where} is an order change (860), which is not applied.")
    if not re.fullmatch(r"[0-9]{3}", passed_over.type):
        return Problem(ProblemKind.NOT_READ, f"{where} has the unknown type {quoted(passed_over.type)}.")
    return None


class _OrderReader:
    def __init__(self, found: TransactionSet, position: int) -> None:
        separator = found.envelope.element_separator
        self.order = Order(
            position=position,
            origin=Origin.X12,
            sender=found.envelope.sender,
            po_number="",
            content_digest=_content_digest(found),
            segment=found.first_segment,
            text="",
            whole=found.whole,
            envelope=found.envelope,
            problems=found.problems,
        )
        self._separator = separator
        self._in_subline = False
        self._provisionally_priced = 0  # a line's position
        self._split_in_other_units: set[int] = set()
        self._totals: list[str] = []
        readers = {
            "BEG": self._beginning,
            "CUR": self._currency,
            "N1": self._party,
            "CTP": self._price,
            "SDQ": self._splits,
            "SLN": self._subline,
            "CTT": self._total,
        }
        for number, text in enumerate(found.segments, found.first_segment):
            self._segment, self._text = number, text
            segment_id = text.partition(separator)[0]
            if segment_id == "PO1":
                self._line()
            elif segment_id == "BEG" and self.order.text:
                self.order.whole = False  # its end is lost, and the SE is the next order's
                break
            elif reader := readers.get(segment_id):
                reader([part.strip(BLANKS) for part in text.split(separator)])
        if self.order.whole:
            self._check_whole()
        else:
            read = counted(len(self.order.lines), "line")
            message = f"The order is truncated: it stops after {read}, without an SE. It is not taken."
            self.order.lines, self.order.problems = [], [Problem(ProblemKind.TRUNCATED, message)]

    def _beginning(self, elements: list[str]) -> None:
        order = self.order
        order.segment, order.text = self._segment, self._text
        order.purpose, order.release, order.ordered_on = (element(elements, at) for at in (1, 4, 5))
        # A file may have been cut inside the number, which would then name another order.
        order.po_number = element(elements, 3) if order.whole or order.ordered_on else ""

    def _currency(self, elements: list[str]) -> None:
        currency = element(elements, 2).upper() or None
        if self.order.lines and self.order.currency not in (None, currency):
            self._report(ProblemKind.BAD_VALUE, f"Segment {self._segment} names a second currency.")
        self.order.currency = self.order.currency or currency

    def _party(self, elements: list[str]) -> None:
        ship_to = ShipTo(code=element(elements, 4), name=element(elements, 2))
        if element(elements, 1).upper() == "ST" and (ship_to.code or ship_to.name):
            owner = self.order.lines[-1] if self.order.lines else self.order
            owner.ship_tos = _with(owner.ship_tos, ship_to)

    def _line(self) -> None:
        _, number, quantity, unit, price, rest = (self._text + self._separator * 5).split(self._separator, 5)
        price_basis, item_ids = _basis_and_ids(rest, self._separator)
        self._in_subline = False
        lines = self.order.lines
        # By position, because keywords take twice as long and this runs for every line.
        lines.append(
            Line(
                len(lines) + 1,
                number.strip(BLANKS),
                self._number(quantity, "quantity"),
                unit_code(unit.strip(BLANKS)),
                self._number(price, "price"),
                price_basis,
                item_ids,
                self._segment,
                self._text,
            )
        )

    def _price(self, elements: list[str]) -> None:
        kind = element(elements, 2).upper()
        if not self.order.lines or self._in_subline or kind in _RETAIL_PRICES:
            return
        line = self.order.lines[-1]
        # A list price, or one for another unit, is the offer only if no other CTP states one.
        provisional = kind in _LIST_PRICES or unit_code(element(elements, 5)) not in (None, line.uom)
        if line.price is not None and (provisional or line.position != self._provisionally_priced):
            return
        if (price := self._number(element(elements, 3), "price")) is None:
            return
        discounted = element(elements, 6).upper() == "DIS"
        if discounted and (multiplier := self._number(element(elements, 7), "discount multiplier")):
            price = self._number(plain(price * multiplier), "price")
        line.price, line.price_basis = price, element(elements, 9).upper() or line.price_basis
        self._provisionally_priced = line.position if provisional else 0

    def _splits(self, elements: list[str]) -> None:
        if not self.order.lines:
            self._report(ProblemKind.NOT_READ, f"The SDQ in segment {self._segment} belongs to no line.")
            return
        line, unit = self.order.lines[-1], unit_code(element(elements, 1))
        if unit and unit != (line.uom or unit):
            self._split_in_other_units.add(line.position)
        for at in range(3, min(len(elements), _LAST_SDQ_STORE + 1), 2):
            if elements[at]:
                quantity = self._number(element(elements, at + 1), "store quantity")
                line.splits = _with(line.splits, Split(elements[at], quantity))

    def _subline(self, _: list[str]) -> None:
        self._in_subline = True

    def _total(self, elements: list[str]) -> None:
        self._totals = elements

    def _check_whole(self) -> None:
        order = self.order
        if not order.po_number:
            self._report(ProblemKind.BAD_VALUE, "The order has no PO number in BEG03.")
        if not order.lines and not order.cancels:
            self._report(ProblemKind.BAD_VALUE, "The order has no lines.")
        for line in order.lines:
            if line.splits and line.position not in self._split_in_other_units:
                self._check_splits(line)
        stated_lines, stated_total = element(self._totals, 1), element(self._totals, 2)
        if self._totals and not same_number(stated_lines, str(len(order.lines))):
            lines = counted(len(order.lines), "line")
            self._report(
                ProblemKind.WRONG_COUNT, f"CTT01 says {quoted(stated_lines)}, but the count is {lines}."
            )
        if stated_total:
            self._check_hash_total(stated_total)

    def _check_splits(self, line: Line) -> None:
        total = sum((split.quantity or ZERO for split in line.splits), ZERO)
        if line.quantity is None:
            line.quantity = total
        elif total != line.quantity:
            message = f"Line {line.label} orders {plain(line.quantity)}, but its stores get {plain(total)}."
            self._report(ProblemKind.WRONG_COUNT, message)

    def _check_hash_total(self, stated: str) -> None:
        """The standard adds the quantities' digits without their decimal points. Many senders just add."""
        quantities = [line.quantity for line in self.order.lines if line.quantity]
        total = sum(quantities, ZERO)
        hashed = sum(int(f"{quantity:f}".replace(".", "")) for quantity in quantities) % 10**_HASH_DIGITS
        if parse_amount(stated) not in (total, hashed):
            message = f"CTT02 says {quoted(stated)}, but the quantities add up to {plain(total)}."
            self._report(ProblemKind.WRONG_COUNT, message)

    def _number(self, text: str, noun: str) -> Decimal | None:
        number = parse_amount(text)
        if number is None and text.strip(BLANKS):
            message = f"The {noun} {quoted(text)} in segment {self._segment} is not a usable number."
            self._report(ProblemKind.BAD_VALUE, message)
        return number

    def _report(self, kind: ProblemKind, message: str) -> None:
        self.order.problems.append(Problem(kind, message))


def _with(items: Sequence[T], item: T) -> list[T]:
    """Most lines have no splits or ship-tos, and share one empty tuple until they get the first."""
    grown = items if isinstance(items, list) else []
    grown.append(item)
    return grown


@lru_cache(maxsize=1 << 16)  # orders name the same items again and again
def _basis_and_ids(text: str, separator: str) -> tuple[str, tuple[ItemId, ...]]:
    """PO105, and the pairs after it. A gap may have shifted them, so each starts at a two-letter element."""
    elements = [part.strip(BLANKS) for part in text.split(separator)]
    ids = []
    at, last = 1, len(elements) - 1
    while at < last:
        if len(elements[at]) != 2:
            at += 1
            continue
        if elements[at + 1]:
            ids.append(ItemId(elements[at].upper(), elements[at + 1]))
        at += 2
    return elements[0].upper(), tuple(ids)


def _content_digest(found: TransactionSet) -> str:
    envelope = found.envelope
    separator, terminator = envelope.element_separator, envelope.terminator
    # BEG01 is left out: a buyer may mark a retransmission as one.
    content = terminator.join(s.split(separator, 2)[-1] if s.startswith("BEG") else s for s in found.segments)
    usual = {separator: "*", envelope.component_separator or separator: "*", terminator: "~"}
    return hashlib.sha256(content.translate(str.maketrans(usual)).encode()).hexdigest()

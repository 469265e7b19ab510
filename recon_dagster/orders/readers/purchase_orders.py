"""Makes an order of each 850 and 860 in an X12 file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from itertools import count
from typing import TypeVar

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.money import ZERO, plain
from recon_dagster.core.text import counted
from recon_dagster.formats.x12.envelopes import EnvelopeReader, TransactionSet, element, same_number
from recon_dagster.formats.x12.interchanges import BLANKS
from recon_dagster.formats.x12.records import Fault
from recon_dagster.formats.x12.values import parse_amount
from recon_dagster.orders.models.labels import Origin, ProblemKind
from recon_dagster.orders.models.master import unit_code
from recon_dagster.orders.models.orders import (
    CHANGE,
    ORDER,
    Clause,
    ItemId,
    Line,
    Order,
    OrderFile,
    Problem,
    ShipTo,
    Split,
)
from recon_dagster.orders.rules.prices import offers

T = TypeVar("T")

_LAST_SDQ_STORE = 21
_HASH_DIGITS = 10


def read_purchase_orders(text: str, file_name: str) -> OrderFile:
    envelopes = EnvelopeReader(text)
    if not envelopes.scopes:
        raise _no_interchange(text, file_name)
    order_sets = [found for found in envelopes.sets if found.type in (ORDER, CHANGE)]
    # Changes are numbered after the orders, whose positions are part of their cases' ids.
    positions = {ORDER: count(1), CHANGE: count(1 + sum(found.type == ORDER for found in order_sets))}
    orders = [_OrderReader(found, next(positions[found.type])).order for found in order_sets]
    _require_something_whole(envelopes, orders, file_name)
    around_orders = {id(scope) for found in order_sets for scope in found.scopes}
    problems = [_problem(f) for s in envelopes.scopes if id(s) not in around_orders for f in s.faults]
    others = [found for found in envelopes.sets if found.type not in positions]
    problems += [problem for found in others if (problem := _why_it_matters(found))]
    return OrderFile(orders, list(dict.fromkeys(problems)), envelopes.groups())


def _problem(fault: Fault) -> Problem:
    return Problem(ProblemKind(fault.kind), fault.message)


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
    if not any(found.whole for found in envelopes.sets) and any(s.faults for s in envelopes.scopes):
        raise InputError(file_name, "the file is truncated or damaged: it holds no whole set", cure=cure)


def _why_it_matters(passed_over: TransactionSet) -> Problem | None:
    where = f"The set at segment {passed_over.first_segment - 1}"
    if not passed_over.whole:
        return Problem(ProblemKind.ENVELOPE, f"{where} has no SE.")
    if not re.fullmatch(r"[0-9]{3}", passed_over.type):
        return Problem(ProblemKind.NOT_READ, f"{where} has the unknown type {quoted(passed_over.type)}.")
    return None


class _OrderReader:
    def __init__(self, found: TransactionSet, position: int) -> None:
        self.order = Order(
            position=position,
            origin=Origin.X12,
            sender=found.envelope.sender,
            po_number="",
            content_digest=found.content_digest,
            segment=found.first_segment,
            text="",
            envelope=found.envelope,
            problems=list(map(_problem, found.faults)),
            set_type=found.type,
        )
        self._separator = found.envelope.element_separator
        self._padding = self._separator * 5  # so that a short segment splits like a full one
        self._totals: list[str] = []
        self._is_in_ship_to = False
        self.order.whole = found.whole
        self._read(found)
        found.whole = self.order.whole
        if self.order.whole:
            self._check_whole()
        else:
            read = counted(len(self.order.lines), "line")
            message = f"The order is truncated: it stops after {read}, without an SE. It is not taken."
            self.order.lines, self.order.problems = [], [Problem(ProblemKind.TRUNCATED, message)]

    def _read(self, found: TransactionSet) -> None:
        separator, padding, lines = self._separator, self._padding, self.order.lines
        beginning, line = ("BEG", "PO1") if found.type == ORDER else ("BCH", "POC")
        read_line = self._line if found.type == ORDER else self._changed_line
        readers = {
            beginning: self._beginning,
            "CUR": self._currency,
            "N1": self._party,
            "N3": self._address,
            "N4": self._address,
        }
        for number, text in enumerate(found.segments, found.first_segment):
            segment_id = text.partition(separator)[0]
            if segment_id == "PID" and lines and lines[-1].description is None:
                lines[-1].description = (text + padding).split(separator, 6)[5]
                continue
            self._segment, self._text = number, text
            if segment_id == line:
                read_line(text)
            elif segment_id == beginning and self.order.text:
                self.order.whole = False  # its end is lost, and the SE is the next order's
                return
            elif segment_id == "SDQ":
                self._splits([part.strip(BLANKS) for part in text.split(separator)])
            elif segment_id == "CTT":
                self._totals = text.split(separator)
            else:
                clause = Clause(number, [part.strip(BLANKS) for part in text.split(separator)])
                owner = self._owner
                owner.clauses = _with(owner.clauses, clause)
                if reader := readers.get(segment_id):
                    reader(clause)

    @property
    def _owner(self) -> Order | Line:
        return self.order.lines[-1] if self.order.lines and not self._totals else self.order

    def _beginning(self, clause: Clause) -> None:
        order = self.order
        order.segment, order.text = self._segment, self._text
        order.purpose, order.order_type, order.release = clause.code(1), clause.code(2), clause.value(4)
        if order.set_type == CHANGE:
            order.change_number, order.ordered_on = clause.value(5), clause.value(6)
        else:
            order.ordered_on = clause.value(5)
        # A file may have been cut inside the number, which would then name another order.
        order.po_number = clause.value(3) if order.whole or order.ordered_on else ""

    def _currency(self, clause: Clause) -> None:
        currency = clause.code(2) or None
        if self.order.lines and self.order.currency not in (None, currency):
            self._report(ProblemKind.BAD_VALUE, f"Segment {self._segment} names a second currency.")
        self.order.currency = self.order.currency or currency

    def _party(self, clause: Clause) -> None:
        self._is_in_ship_to = clause.code(1) in ("ST", "BS")
        if self._is_in_ship_to:
            owner = self._owner
            owner.ship_tos = _with(owner.ship_tos, ShipTo(code=clause.value(4), name=clause.value(2)))

    def _address(self, clause: Clause) -> None:
        owner = self._owner
        if self._is_in_ship_to and owner.ship_tos:
            *others, place = owner.ship_tos
            if clause.id == "N3":
                place = replace(place, street=" ".join(filter(None, (place.street, *clause.elements[1:]))))
            else:
                city = " ".join(filter(None, map(clause.value, (1, 2, 4))))
                place = replace(place, city=city, postal_code=clause.value(3))
            owner.ship_tos = [*others, place]

    def _line(self, text: str) -> None:
        _, number, quantity, unit, price, rest = (text + self._padding).split(self._separator, 5)
        price_basis, item_ids = _basis_and_ids(rest, self._separator)
        lines = self.order.lines
        # By position, because keywords take twice as long and this runs for every line.
        lines.append(
            Line(
                len(lines) + 1,
                number.strip(BLANKS),
                parse_amount(quantity) or self._number(quantity, "quantity"),
                unit_code(unit.strip(BLANKS)),
                parse_amount(price) or self._number(price, "price"),
                price_basis,
                item_ids,
                self._segment,
                self._text,
            )
        )

    def _changed_line(self, text: str) -> None:
        """A POC is a PO1 with two more elements."""
        _, number, change, quantity, left, rest = (text + self._padding).split(self._separator, 5)
        self._line(self._separator.join(("POC", number, quantity, rest)))
        line = self.order.lines[-1]
        line.change, line.left_to_receive = change.strip(BLANKS).upper(), self._number(left, "quantity")

    def _splits(self, elements: list[str]) -> None:
        if not self.order.lines:
            self._report(ProblemKind.NOT_READ, f"The SDQ in segment {self._segment} belongs to no line.")
            return
        line, unit = self.order.lines[-1], unit_code(element(elements, 1))
        stores = range(3, min(len(elements), _LAST_SDQ_STORE + 1), 2)
        for at in (at for at in stores if elements[at]):
            quantity = self._number(element(elements, at + 1), "store quantity")
            line.splits = _with(line.splits, Split(elements[at], quantity))
        has_no_store = any(element(elements, at + 1) and not elements[at] for at in stores)
        if has_no_store or (unit and unit != (line.uom or unit)):
            # It cannot be added up with the others, so it is left to the rules.
            line.clauses = _with(line.clauses, Clause(self._segment, elements))

    def _check_whole(self) -> None:
        order = self.order
        if not order.po_number:
            element_name = "BEG03" if order.set_type == ORDER else "BCH03"
            self._report(ProblemKind.BAD_VALUE, f"The order has no PO number in {element_name}.")
        if not order.lines and not order.cancels and order.set_type == ORDER:
            self._report(ProblemKind.BAD_VALUE, "The order has no lines.")
        for line in order.lines:
            if line.price is None and (offered := offers(line)):
                line.price, line.price_basis = offered[0].price, offered[0].basis
            # A changed line's stores are checked once its new quantity is known.
            if line.splits and line.change is None and all(clause.id != "SDQ" for clause in line.clauses):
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
        total = line.split_total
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
    """Most lines have no splits, ship-tos or clauses, and share one empty tuple until they get the first."""
    grown = items if isinstance(items, list) else []
    grown.append(item)
    return grown


@lru_cache(maxsize=1 << 16)  # orders name the same items again and again
def _basis_and_ids(after_price: str, separator: str) -> tuple[str, tuple[ItemId, ...]]:
    """PO105, and the pairs after it. A gap may have shifted them, so each starts at a two-letter element."""
    elements = [part.strip(BLANKS) for part in after_price.split(separator)]
    ids = []
    rest = iter(elements[1:])
    for text in filter(None, rest):
        qualifier, value = (text.upper(), next(rest, "")) if len(text) == 2 else ("", text)
        if value:
            ids.append(ItemId(qualifier, value))
    return elements[0].upper(), tuple(ids)

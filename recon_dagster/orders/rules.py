"""Finds where an order disagrees with the master. A value absent on either side is no mismatch."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.core.money import ZERO, plain, readable
from recon_dagster.orders.identify import CannotTell, Catalogue, WrongItem
from recon_dagster.orders.labels import ProblemKind, SubType
from recon_dagster.orders.master import Item, ShipToList, Terms
from recon_dagster.orders.models import Line, Mismatch, Order, Problem, ShipTo

_SHIP_TOS_NAMED = 5
_Sold = tuple[Line, Item, Terms]  # a line for a known item, in a unit that it is sold in


@dataclass(frozen=True)
class Detection:
    mismatches: Sequence[Mismatch] = ()
    problems: Sequence[Problem] = ()  # what could not be compared, which must not pass for agreement


def detect(order: Order, catalogue: Catalogue, currency: str) -> Detection:
    """`currency` is that of the master's prices."""
    places = catalogue.master.ship_tos(order.sender)
    mismatches = list(_ship_to(None, order.ship_tos, places))
    problems = []
    sold: list[_Sold] = []
    for line in order.lines:
        item = catalogue.identify(line)
        if isinstance(item, CannotTell):
            problems.append(_not_compared(f"Line {line.label}", item.reason))
        elif isinstance(item, WrongItem):
            mismatches.append(_on(line, SubType.SKU, item.sku, item.expected, item.received, item.reason))
        elif terms := item.terms_for(line.uom) or _terms_that_fit(line, item):
            sold.append((line, item, terms))
        elif line.uom is None:
            reason = f"it has no unit, and its quantity and price fit no unit of {item.sku}"
            problems.append(_not_compared(f"Line {line.label}", reason))
        else:
            # Its quantity and price are in the wrong unit too, so comparing them would say nothing.
            mismatches.append(_wrong_unit(line, item))
        if line.ship_tos or line.splits:
            stores = [ShipTo(split.store, "") for split in line.splits]
            mismatches += _ship_to(line, [*line.ship_tos, *stores], places)
    # For the same reason, an item with a line in a wrong unit has no total.
    without_total = {mismatch.sku for mismatch in mismatches if mismatch.units}
    expected = catalogue.master.expected_quantities(order.po_number)
    agreed = {item: q for item, q in expected.items() if item.sku not in without_total}
    for mixed in _in_several_units(sold, agreed):
        del agreed[mixed]
        problems.append(
            _not_compared(f"The agreed quantity of {mixed.sku}", "it is ordered in several units")
        )
    mismatches += _quantities(sold, agreed)
    if order.currency in (None, currency):
        mismatches += _prices(sold)
    elif any(terms.price is not None for _, _, terms in sold):
        message = (
            f"Prices were not compared: the order is in {order.currency}, and currency under [orders] "
            f"in recon.toml says that the master is in {currency}."
        )
        problems.append(Problem(ProblemKind.NOT_COMPARED, message))
    return Detection(sorted(mismatches, key=lambda mismatch: mismatch.position), problems)


def _not_compared(what: str, reason: str) -> Problem:
    return Problem(ProblemKind.NOT_COMPARED, f"{what} was not compared, because {reason}.")


def _terms_that_fit(line: Line, item: Item) -> Terms | None:
    """A line without a unit agrees if it would in one of the item's units."""
    for terms in () if line.uom else item.terms.values():
        price_fits = terms.price is None or line.unit_price in (None, terms.price)
        if price_fits and (line.quantity is None or not _broken_limit(line.quantity, terms)):
            return terms
    return None


def _in_several_units(sold: Sequence[_Sold], agreed: Mapping[Item, Decimal]) -> list[Item]:
    """The master does not say how many pieces make a case, so such lines have no sum."""
    units: dict[Item, set[str]] = defaultdict(set)
    for line, item, _ in sold if agreed else ():
        if item in agreed and line.uom:
            units[item].add(line.uom)
    return [item for item, own in units.items() if len(own) > 1]


def _wrong_unit(line: Line, item: Item) -> Mismatch:
    units = {unit: None if t.price is None else plain(t.price) for unit, t in item.terms.items() if unit}
    reason = f"{item.sku} is sold in {' or '.join(units)}, not in {line.uom}."
    return Mismatch(
        line.position, line.label, SubType.UNIT, ", ".join(units), line.uom, reason, item.sku, units
    )


def _quantities(sold: Sequence[_Sold], agreed: Mapping[Item, Decimal]) -> Iterator[Mismatch]:
    """An agreed quantity is for the whole order, which may spread the item over several lines."""
    totals: dict[Item, Decimal] = defaultdict(Decimal)
    for line, item, _ in sold if agreed else ():
        totals[item] += line.quantity or ZERO
    for line, item, terms in sold:
        if line.quantity is None:
            continue
        if item in agreed and (total := totals[item]) != agreed[item]:
            spread = "" if total == line.quantity else " in all"
            reason = f"{readable(total)} of {item.sku} ordered{spread}, but {readable(agreed[item])} agreed."
            yield _on(line, SubType.QUANTITY, item.sku, plain(agreed[item]), plain(total), reason)
        elif limit := _broken_limit(line.quantity, terms):
            reason = f"{readable(line.quantity)} of {item.sku} ordered, but {limit}."
            nearest = plain(_nearest_allowed(line.quantity, terms))
            yield _on(line, SubType.QUANTITY, item.sku, nearest, plain(line.quantity), reason)


def _broken_limit(quantity: Decimal, terms: Terms) -> str | None:
    if terms.min_qty and quantity < terms.min_qty:
        return f"the minimum is {readable(terms.min_qty)}"
    if terms.max_qty and quantity > terms.max_qty:
        return f"the maximum is {readable(terms.max_qty)}"
    if terms.order_multiple and quantity % terms.order_multiple:
        return f"it is sold in multiples of {readable(terms.order_multiple)}"
    return None


def _nearest_allowed(quantity: Decimal, terms: Terms) -> Decimal:
    """Rounds up to a multiple, unless that passes the maximum."""
    allowed = min(max(quantity, terms.min_qty or ZERO), terms.max_qty or Decimal("Infinity"))
    if terms.order_multiple and (excess := allowed % terms.order_multiple):
        above = allowed - excess + terms.order_multiple
        return allowed - excess if terms.max_qty and above > terms.max_qty else above
    return allowed


def _prices(sold: Sequence[_Sold]) -> Iterator[Mismatch]:
    """Only that they differ. What a difference means is for the price recipe to say."""
    for line, item, terms in sold:
        offered = line.unit_price
        if offered is not None and terms.price is not None and offered != terms.price:
            reason = (
                f"{item.sku} is ordered at {readable(offered, 2)}, but listed at {readable(terms.price, 2)}."
            )
            yield _on(line, SubType.PRICE, item.sku, plain(terms.price), plain(offered), reason)


def _ship_to(line: Line | None, places: Sequence[ShipTo], allowed: ShipToList) -> Iterator[Mismatch]:
    """A ship-to in the header is one fault of the order, however many lines go there."""
    if unknown := dict.fromkeys(place.code or place.name for place in places if not allowed.allows(place)):
        named = [place.code or place.name for place in allowed.places[:_SHIP_TOS_NAMED]]
        expected = ", ".join(named + ["…"] * (len(allowed.places) > _SHIP_TOS_NAMED))
        received = ", ".join(unknown)
        reason = f"This customer has no ship-to {received}."
        yield _on(line, SubType.SHIP_TO, None, expected, received, reason)


def _on(
    line: Line | None, sub_type: SubType, sku: str | None, expected: str | None, received: str, reason: str
) -> Mismatch:
    position, label = (line.position, line.label) if line else (0, None)
    return Mismatch(position, label, sub_type, expected, received, reason, sku)

"""Finds where an order's lines disagree with the master."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from recon_dagster.core.money import ZERO, plain, readable, sum_of
from recon_dagster.core.text import listed
from recon_dagster.formats.x12.values import parse_amount
from recon_dagster.orders.models.codes import PER_UNIT, SINGLE_PIECES, units_priced
from recon_dagster.orders.models.doubts import Doubt, Noticed, PricedFor, StatusOf
from recon_dagster.orders.models.labels import ProblemKind, SubType
from recon_dagster.orders.models.master import Item, Master, Terms, unit_code
from recon_dagster.orders.models.orders import Line, Mismatch, Order, Problem
from recon_dagster.orders.rules.identify import CannotTell, Catalogue, WrongItem

_USUAL_DELAY = timedelta(days=60)  # between an order's date and its sending
_Sold = tuple[Line, Item, Terms]  # a line for a known item, in a unit that it is sold in


def check_lines(order: Order, catalogue: Catalogue, currency: str, *, is_release: bool) -> Iterator[Noticed]:
    """`currency` is that of the master's prices. A release orders only a part of what is agreed."""
    sold: list[_Sold] = []
    # The SKUs of lines with a wrong item or unit. Their totals are not compared with the agreed ones.
    unsold: set[str | None] = set()
    for line in order.lines:
        item = catalogue.identify(line)
        if isinstance(item, CannotTell):
            yield _not_compared(f"Line {line.label}", item.reason)
        elif isinstance(item, WrongItem):
            unsold.add(item.sku)
            yield _on(line, SubType.SKU, item.sku, item.expected, item.received, item.reason)
        elif terms := item.terms_for(line.uom) or _terms_that_fit(order, line, item):
            sold.append((line, item, _priced(order, line, item, terms) if item.prices else terms))
        elif line.uom is None:
            unsold.add(item.sku)
            reason = f"it has no unit, and its quantity and price fit no unit of {item.sku}"
            yield _not_compared(f"Line {line.label}", reason)
        else:
            unsold.add(item.sku)
            yield _wrong_unit(order, line, item)
    # Where the order has a wrong item, that is likely the same one.
    if None not in unsold and (unlisted := catalogue.master.unlisted_expected(order.po_number)):
        yield _not_compared(f"The agreed quantity of {listed(unlisted)}", "items.csv has no such item")
    expected = {} if is_release else catalogue.master.expected_quantities(order.po_number)
    agreed = {item: quantity for item, quantity in expected.items() if item.sku not in unsold}
    if agreed:
        yield from _left_out(sold, agreed)
    for mixed in _in_several_units(sold, agreed):
        del agreed[mixed]
        yield _not_compared(f"The agreed quantity of {mixed.sku}", "it is ordered in several units")
    yield from _repeats(order.lines)
    yield from (problem for line in order.lines if line.clauses for problem in _shares(line))
    yield from _quantities(sold, agreed)
    yield from _over_maximum_together(sold)
    yield from _statuses_and_packs(sold)
    yield from _unstated_units(sold)
    yield from _price_lists(order, sold, catalogue.master)
    if order.currency in (None, currency):
        yield from _prices(sold, catalogue.master)
    elif catalogue.master.has_prices and sold:
        message = (
            f"Prices were not compared: the order is in {order.currency}, and currency under [orders] "
            f"in recon.toml says that the master is in {currency}."
        )
        yield Problem(ProblemKind.NOT_COMPARED, message)


def _not_compared(what: str, reason: str, position: int = 0) -> Problem:
    return Problem(ProblemKind.NOT_COMPARED, f"{what} was not compared, because {reason}.", position)


def _priced(order: Order, line: Line, item: Item, terms: Terms) -> Terms:
    return replace(terms, price=item.price_for(terms, order.sender, line, order.day))


def _price_lists(order: Order, sold: Sequence[_Sold], master: Master) -> Iterator[Noticed]:
    """Whether the buyer's id or the order's date may have chosen the wrong row of prices.csv."""
    listed_lines = [(line, item, terms) for line, item, terms in sold if item.prices]
    for item in dict.fromkeys(item for _, item, _ in listed_lines):
        yield from map(PricedFor, master.may_be_priced_as(order.sender, item))
    day, sent_on = order.day, order.sent_on
    if order.is_change or not (day and sent_on) or abs(sent_on - day) <= _USUAL_DELAY:
        return
    for line, item, terms in listed_lines:
        then = item.price_for(item.terms[terms.uom], order.sender, line, sent_on)
        if then is not None and line.unit_price in (None, terms.price) and then > (terms.price or ZERO):
            message = f"The order is dated {day}, but was sent on {sent_on}, when {item.sku} cost more."
            yield Problem(ProblemKind.DATE, message, line.position)


def _unstated_units(sold: Sequence[_Sold]) -> Iterator[Doubt]:
    """A price that the master gives no unit is taken as a piece's, and says nothing of a case."""
    for line, _, terms in sold:
        if terms.uom is None and line.uom and line.uom not in SINGLE_PIECES:
            described = f"the unit {line.uom} for an item that has no unit in the master"
            yield Doubt("unlisted_unit", f"PO103={line.uom}", described, line=line)


def _over_maximum_together(sold: Sequence[_Sold]) -> Iterator[Problem]:
    """Lines for one place and day are one quantity, however they are cut up."""
    if len({item for _, item, _ in sold}) == len(sold):
        return
    totals: dict[object, Decimal] = defaultdict(Decimal)
    for line, item, terms in sold:
        if terms.max_qty and line.quantity and line.quantity <= terms.max_qty and not line.splits:
            days = (clause.text for clause in line.clauses if clause.id in ("DTM", "SCH"))
            delivery = item, terms.uom, *line.ship_tos, *days
            totals[delivery] += line.quantity
            if totals[delivery] > terms.max_qty:
                message = (
                    f"Line {line.label} brings {item.sku} to {readable(totals[delivery])}, "
                    f"but the maximum is {readable(terms.max_qty)}."
                )
                yield Problem(ProblemKind.NOT_AGREED, message, line.position)


def _terms_that_fit(order: Order, line: Line, item: Item) -> Terms | None:
    """A line without a unit agrees if it would in one of the item's units."""
    for terms in () if line.uom else item.terms.values():
        price = _priced(order, line, item, terms).price
        price_fits = price is None or line.unit_price in (None, price)
        if price_fits and (line.quantity is None or not _broken_limit(line.quantity, terms)):
            return terms
    return None


def _repeats(lines: Sequence[Line]) -> Iterator[Problem]:
    """A buyer's numbers may repeat, but not with the same item and quantity for the same place and day."""
    if len({line.number for line in lines}) == len(lines):
        return
    seen = set()
    for line in (line for line in lines if line.number):
        clauses = (clause.text for clause in line.clauses)
        said = (line.number, line.item_ids, line.quantity, *line.splits, *clauses)
        if said in seen:
            yield Problem(ProblemKind.DUPLICATE, f"Line {line.label} is in the order twice.", line.position)
        seen.add(said)


def _shares(line: Line) -> Iterator[Problem]:
    """The reader adds up the stores' quantities, and leaves as a clause an SDQ that it cannot add."""
    schedule = [clause for clause in line.clauses if clause.id == "SCH"]
    in_other_units = [clause for clause in schedule if unit_code(clause.value(2)) not in (None, line.uom)]
    if unclear := [*(clause for clause in line.clauses if clause.id == "SDQ"), *in_other_units]:
        reason = "it is in another unit or has a quantity for no store"
        yield _not_compared(f"{unclear[0].text} of line {line.label}", reason, line.position)
    elif schedule and line.quantity:
        total = sum_of(parse_amount(clause.value(1)) for clause in schedule)
        if total != line.quantity:
            message = f"Line {line.label} orders {readable(line.quantity)}, but schedules {readable(total)}."
            yield Problem(ProblemKind.WRONG_COUNT, message, line.position)


def _left_out(sold: Sequence[_Sold], agreed: Mapping[Item, Decimal]) -> Iterator[Problem]:
    ordered = {item for _, item, _ in sold}
    if lacking := [f"{readable(q)} of {item.sku}" for item, q in agreed.items() if q and item not in ordered]:
        yield Problem(ProblemKind.NOT_AGREED, f"The order lacks the agreed {listed(lacking)}.")


def _statuses_and_packs(sold: Sequence[_Sold]) -> Iterator[Noticed]:
    for line, item, terms in sold:
        if terms.status:
            yield StatusOf("items", item.sku, terms.status, line)
        for clause in line.clauses if terms.pack else ():
            if clause.id == "PO4" and clause.value(1) and parse_amount(clause.value(1)) != terms.pack:
                message = (
                    f"Line {line.label} orders packs of {clause.value(1)}, "
                    f"but {item.sku} comes in packs of {readable(terms.pack or ZERO)}."
                )
                yield Problem(ProblemKind.NOT_AGREED, message, line.position)


def _in_several_units(sold: Sequence[_Sold], agreed: Mapping[Item, Decimal]) -> list[Item]:
    """The master does not say how many pieces make a case, so such lines have no sum."""
    units: dict[Item, set[str]] = defaultdict(set)
    for line, item, terms in sold if agreed else ():
        if item in agreed and line.uom:
            units[item].add(terms.uom or line.uom)
    return [item for item, own in units.items() if len(own) > 1]


def _wrong_unit(order: Order, line: Line, item: Item) -> Mismatch:
    # The quantity is in the wrong unit, so it earns no price break.
    few = replace(line, quantity=Decimal(1))
    prices = {unit: _priced(order, few, item, terms).price for unit, terms in item.terms.items() if unit}
    units = {unit: None if price is None else plain(price) for unit, price in prices.items()}
    reason = f"{item.sku} is sold in {' or '.join(units)}, not in {line.uom}."
    return Mismatch(
        line.position, line.label, SubType.UNIT, ", ".join(units), line.uom, reason, item.sku, units
    )


def _quantities(sold: Sequence[_Sold], agreed: Mapping[Item, Decimal]) -> Iterator[Noticed]:
    """An agreed quantity is for the whole order, which may spread the item over several lines."""
    totals: dict[Item, Decimal] = defaultdict(Decimal)
    for line, item, _ in sold if agreed else ():
        totals[item] += line.quantity or ZERO
    for line, item, terms in sold:
        if line.quantity is None or not (line.quantity or terms.min_qty or item in agreed):
            yield Problem(ProblemKind.BAD_VALUE, f"Line {line.label} orders no quantity.", line.position)
        elif item in agreed and (total := totals[item]) != agreed[item]:
            spread = "" if total == line.quantity else " in all"
            reason = f"{readable(total)} of {item.sku} ordered{spread}, but {readable(agreed[item])} agreed."
            yield _on(line, SubType.QUANTITY, item.sku, plain(agreed[item]), plain(total), reason)
        elif limit := _broken_limit(line.quantity, terms):
            reason = f"{readable(line.quantity)} of {item.sku} ordered, but {limit}."
            nearest = plain(_nearest_allowed(line.quantity, terms))
            yield _on(line, SubType.QUANTITY, item.sku, nearest, plain(line.quantity), reason)
        elif not terms.order_multiple and line.uom in SINGLE_PIECES and _has_fraction(line):
            yield Problem(
                ProblemKind.BAD_VALUE, f"Line {line.label} orders a part of a piece.", line.position
            )


def _has_fraction(line: Line) -> bool:
    if line.splits and any((split.quantity or ZERO) % 1 for split in line.splits):
        return True
    return bool((line.quantity or ZERO) % 1)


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


def _prices(sold: Sequence[_Sold], master: Master) -> Iterator[Noticed]:
    """Only that they differ. Routing decides whether a difference is accepted."""
    for line, item, terms in sold:
        if line.price is None and terms.price is None and master.has_prices:
            reason = f"neither it nor the master has a price for {item.sku}"
            yield _not_compared(f"The price of line {line.label}", reason, line.position)
            continue
        if line.price == terms.price and line.price_basis in PER_UNIT:
            continue  # as nearly every line does
        offered, uom = line.unit_price, line.uom or terms.uom
        units = units_priced(line.price_basis, uom)
        if not units or units != units_priced(line.price_basis, line.uom):
            reason = f"its basis {line.price_basis} cannot be turned into a price per {uom or 'unit'}"
            yield _not_compared(f"The price of line {line.label}", reason, line.position)
        elif offered is None or offered == terms.price:
            continue
        elif terms.price is not None:
            reason = (
                f"{item.sku} is ordered at {readable(offered, 2)}, but listed at {readable(terms.price, 2)}."
            )
            yield _on(line, SubType.PRICE, item.sku, plain(terms.price), plain(offered), reason)
        elif master.has_prices:
            reason = f"the master has no price for {item.sku} that fits this order"
            yield _not_compared(f"The price of line {line.label}", reason, line.position)
        else:
            yield Doubt("no_prices", "any price", "a price, while the master has none", line=line)


def _on(
    line: Line, sub_type: SubType, sku: str | None, expected: str | None, received: str, reason: str
) -> Mismatch:
    return Mismatch(line.position, line.label, sub_type, expected, received, reason, sku)

"""What a line's CTP segments offer to pay, and whether its prices agree with each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import takewhile

from recon_dagster.core.money import plain, readable
from recon_dagster.formats.x12.values import parse_amount
from recon_dagster.orders.models.codes import PRICES, price_per_unit
from recon_dagster.orders.models.doubts import UNKNOWN_CODE, Doubt
from recon_dagster.orders.models.labels import ProblemKind
from recon_dagster.orders.models.master import unit_code
from recon_dagster.orders.models.orders import Clause, Line, Problem


@dataclass(frozen=True)
class Offer:
    clause: Clause
    price: Decimal | None  # None if it cannot be read
    basis: str
    is_net: bool
    is_for_other_unit: bool


def offers(line: Line) -> list[Offer]:
    """The likeliest to be what the buyer will pay comes first. What follows an SLN is the sub-line's."""
    own = takewhile(lambda clause: clause.id != "SLN", line.clauses)
    found = [
        _offer(clause, line)
        for clause in own
        if clause.id == "CTP"
        and (PRICES.get(clause.code(2)) != "retail" or clause.code(6) == "DIS")
        and (clause.value(3) or clause.value(7))
    ]
    return sorted(found, key=lambda offer: (offer.price is None, offer.is_for_other_unit, not offer.is_net))


def check_prices(line: Line) -> Iterator[Problem | Doubt]:
    """A list price or one for another unit may stand beside the line's. A net price must equal it."""
    found = offers(line)
    for offer in found:
        stated = f"Line {line.label} has {offer.clause.text}"
        if offer.price is None:
            yield Problem(ProblemKind.BAD_VALUE, f"{stated}, which is no usable price.", line.position)
        elif offer.is_for_other_unit:
            if offer is found[0] and offer.price == line.price:
                yield Problem(ProblemKind.NOT_COMPARED, f"{stated}, a price for another unit.", line.position)
        elif offer.is_net and price_per_unit(offer.price, offer.basis, line.uom) != line.unit_price:
            other = "" if line.unit_price is None else f", {readable(line.unit_price, 2)}"
            yield Problem(ProblemKind.NOT_AGREED, f"{stated} beside another price{other}.", line.position)
        elif offer.is_net and parse_amount(offer.clause.value(4) or "1") not in (1, line.quantity):
            described = "a quantity in CTP04, which its price may be for or start from"
            yield Doubt(UNKNOWN_CODE, "CTP04", described, offer.clause, line)


def _offer(clause: Clause, line: Line) -> Offer:
    price = parse_amount(clause.value(3)) if clause.value(3) else line.price
    if is_discounted := bool(clause.code(6) in ("DIS", "") and clause.value(7)):
        multiplier = parse_amount(clause.value(7))
        price = None if price is None or multiplier is None else parse_amount(plain(price * multiplier))
    return Offer(
        clause,
        price,
        basis=clause.code(9) or line.price_basis,
        is_net=is_discounted or PRICES.get(clause.code(2)) != "list",
        is_for_other_unit=unit_code(clause.value(5)) not in (None, line.uom),
    )

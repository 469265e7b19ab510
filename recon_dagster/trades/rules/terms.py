"""Whether a term of the swap, such as its notional, is the same in the e-mail and as booked."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.money import readable
from recon_dagster.trades.models import Booking, Break, BreakKind, Stated, Term, Trade

TERMS = {BreakKind(f"{term}_mismatch"): term for term in Term}
# Only these names exclude each other. A coupon leg may well be booked as the fixed one.
_OTHER_LEGS = ({"coupon", "apd"}, {"fixed", "float"})


def term_breaks(trade: Trade, booking: Booking) -> Iterator[Break]:
    """Where a side can be read in several ways, a term differs only if none of them fits."""
    for kind, term in TERMS.items() if trade.terms and booking.terms else ():
        stated, booked = (
            [each for each in side if each.term is term] for side in (trade.terms, booking.terms)
        )
        if stated and booked and not any(_fits(one, other) for one in stated for other in booked):
            yield Break(trade, booking, kind, _written(stated), _written(booked))


def _fits(one: Stated, other: Stated) -> bool:
    if one.term in (Term.NOTIONAL, Term.FIXED_RATE):
        is_near = abs(Decimal(one.value) - Decimal(other.value)) <= max(one.rounding, other.rounding)
        return is_near and len({one.currency, other.currency} - {None}) < 2
    if one.term is Term.LEG:
        return {one.value, other.value} not in _OTHER_LEGS
    # A date may be only a year, or a month, and an index may lack its tenor.
    return one.value.startswith(other.value) or other.value.startswith(one.value)


def _written(readings: Sequence[Stated]) -> str:
    def one(stated: Stated) -> str:
        if stated.term is Term.NOTIONAL:
            return f"{stated.currency or ''} {readable(Decimal(stated.value))}".strip()
        return f"{stated.value}%" if stated.term is Term.FIXED_RATE else stated.value

    return " or ".join(sorted(set(map(one, readings))))

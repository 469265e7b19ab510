"""Amounts are `Decimal` from the file to the report. This is how they are rounded and written."""

from decimal import ROUND_HALF_UP, Decimal

ZERO = Decimal(0)
CENT = Decimal("0.01")


def plain(amount: Decimal) -> str:
    """The one spelling of a value, for JSON and hashes: no exponent, no trailing zeros, no minus zero."""
    if not amount:
        return "0"
    text = str(amount)
    if "E" in text:
        text = f"{amount:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def readable(amount: Decimal, places: int = 0) -> str:
    """For display: thousands marks, at least `places` decimals, cents in full, and never rounded."""
    own_places = len(plain(amount).partition(".")[2])
    return f"{amount or ZERO:,.{max(places, own_places, 2 if own_places else 0)}f}"


def to_cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)

"""Amounts are `Decimal` from the file to the report. This is how they are rounded and written."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

from recon_dagster.core.currencies import NO_MINOR_UNIT, THREE_DECIMALS

ZERO = Decimal(0)
CENT = Decimal("0.01")


class Figure(Decimal):
    """A value that knows how many decimals it is shown with, in a sentence, a table or a workbook."""

    places = 0


def with_places(amount: Decimal, places: int) -> Figure:
    figure = Figure(amount)
    figure.places = places
    return figure


def in_currency(amount: Decimal, currency: str | None) -> Figure:
    return with_places(amount, 0 if currency in NO_MINOR_UNIT else 3 if currency in THREE_DECIMALS else 2)


def amount_text(amount: Decimal, currency: str | None) -> str:
    """With the currency's decimals, and without its code."""
    return readable(in_currency(amount, currency))


def cash_text(amount: Decimal, currency: str | None) -> str:
    return f"{amount_text(amount, currency)} {currency or ''}".rstrip()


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
    whole, _, decimals = f"{amount or ZERO:,f}".partition(".")
    decimals = decimals.rstrip("0")
    usual = getattr(amount, "places", 0) or (2 if decimals else 0)
    decimals = decimals.ljust(usual if usual > places else places, "0")
    return f"{whole}.{decimals}" if decimals else whole


def places_shown(amount: Decimal) -> int:
    return len(readable(amount).partition(".")[2])


def sum_of(amounts: Iterable[Decimal | None]) -> Decimal:
    """A missing amount adds nothing."""
    return sum(filter(None, amounts), ZERO)


def to_cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP)

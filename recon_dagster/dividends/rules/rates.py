"""Whether two sums in different currencies can be the same money."""

from collections.abc import Iterator
from decimal import Decimal

from recon_dagster.dividends.models import Leg

# Roughly what one US dollar bought in 2025. Only a gap of more than a factor of two is read from them.
_PER_DOLLAR = {
    "AED": "3.7", "AUD": "1.55", "BRL": "5.6", "CAD": "1.4", "CHF": "0.85", "CLP": "950", "CNH": "7.2",
    "CNY": "7.2", "COP": "4100", "CZK": "22", "DKK": "6.6", "EGP": "49", "EUR": "0.9", "GBP": "0.76",
    "HKD": "7.8", "HUF": "355", "IDR": "16400", "ILS": "3.5", "INR": "87", "ISK": "128", "JPY": "150",
    "KRW": "1420", "KWD": "0.31", "MXN": "19", "MYR": "4.3", "NOK": "10.4", "NZD": "1.7", "PEN": "3.6",
    "PHP": "57", "PLN": "3.8", "QAR": "3.6", "RON": "4.5", "SAR": "3.75", "SEK": "9.8", "SGD": "1.3",
    "THB": "33", "TRY": "39", "TWD": "31", "USD": "1", "VND": "26000", "ZAR": "18",
}  # fmt: skip
_ROUGH_FACTOR = Decimal(2)
# Two banks' rates on nearby days.
_STATED_FACTOR = Decimal("1.05")


def can_be_same_money(
    ours: tuple[Decimal | None, str], theirs: tuple[Decimal | None, str], *legs: Leg
) -> bool:
    """Each is an amount and its currency. A rate that a leg states comes before the rough table."""
    (our_amount, our_currency), (their_amount, their_currency) = ours, theirs
    if our_amount is None or their_amount is None or our_amount == their_amount == 0:
        return True
    if our_amount * their_amount <= 0:
        return False
    implied = their_amount / our_amount
    if stated := [rate for leg in legs for rate in _stated_rates(leg, our_currency, their_currency)]:
        return any(_is_within(implied / rate, _STATED_FACTOR) for rate in stated)
    rough = rough_rate(our_currency, their_currency)
    return rough is not None and _is_within(implied / rough, _ROUGH_FACTOR)


def rough_rate(start: str, end: str) -> Decimal | None:
    """What one unit of `start` is roughly worth in `end`."""
    is_listed = start in _PER_DOLLAR and end in _PER_DOLLAR
    return Decimal(_PER_DOLLAR[end]) / Decimal(_PER_DOLLAR[start]) if is_listed else None


def _stated_rates(leg: Leg, start: str, end: str) -> Iterator[Decimal]:
    """What one unit of `start` is worth in `end`, by this leg."""
    is_this_pair = {leg.currency, leg.settlement_currency} == {start, end}
    if is_this_pair and leg.net and leg.net_settlement:
        yield leg.net_settlement / leg.net if leg.currency == start else leg.net / leg.net_settlement
    elif leg.fx_rate and leg.fx_rate != 1 and (is_this_pair or not leg.settlement_currency):
        yield from (leg.fx_rate, 1 / leg.fx_rate)  # files quote it either way round


def _is_within(ratio: Decimal, factor: Decimal) -> bool:
    return 1 / factor <= ratio <= factor

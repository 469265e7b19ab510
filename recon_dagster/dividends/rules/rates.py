"""Whether two sums in different currencies can be the same money, and what a stated rate settles."""

from collections.abc import Iterator
from decimal import Decimal

from recon_dagster.core.money import ZERO
from recon_dagster.dividends.models import Leg
from recon_dagster.dividends.rules.causes import rounding_unit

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
# Some currencies are quoted by the hundred, and some in their minor unit.
_QUOTED_PER = (Decimal(1), Decimal(100), Decimal("0.01"))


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


def settled_by_rate(books: Leg, custody: Leg) -> tuple[Decimal, Decimal] | None:
    """Both settled sums, where a side gives only a rate and no reading of it fits the other side."""
    start, end = books.currency, books.settlement_currency
    if not (start and end and books.net) or start == end or start != custody.currency:
        return None
    unit = rounding_unit(end)
    ours, theirs = _settled_sums(books), _settled_sums(custody)
    # Gross and tax may each have been converted and rounded.
    fits = (abs(one - two) <= slack + more + 2 * unit for one, slack in ours for two, more in theirs)
    if not ours or not theirs or any(fits):
        return None
    likely = books.net_settlement or custody.net_settlement or books.net * (rough_rate(start, end) or 1)

    def likeliest(leg: Leg, sums: list[tuple[Decimal, Decimal]]) -> Decimal:
        if leg.net_settlement is not None:
            return leg.net_settlement
        _, nearest = min((max(abs(own / likely), abs(likely / own)), own) for own, _ in sums)
        return nearest.quantize(unit)

    return likeliest(books, ours), likeliest(custody, theirs)


def _settled_sums(leg: Leg) -> list[tuple[Decimal, Decimal]]:
    """Each sum that the leg may have settled, with how far the rounding of its rate can move that."""
    if leg.net_settlement is not None:
        return [(leg.net_settlement, ZERO)]
    # Files write 0 or 1 where they have no rate.
    if not leg.net or not (rate := leg.fx_rate) or rate == 1:
        return []
    error = _STATED_FACTOR - 1
    # The rate of several rows is an average, and says less.
    if " " not in leg.sources:
        # Trailing zeros are not kept, so a short rate is read as markets quote it: 0.9600, 150.00.
        quoted = (3 if abs(rate) < 1 else 4) - rate.adjusted()
        places = max(len(f"{rate.normalize():f}".partition(".")[2]), quoted)
        error = Decimal("0.5").scaleb(-places) / abs(rate)
    sums = (leg.net * way * per for way in (rate, 1 / rate) for per in _QUOTED_PER)
    return [(own, abs(own) * error) for own in sums]


def _stated_rates(leg: Leg, start: str, end: str) -> Iterator[Decimal]:
    """What one unit of `start` is worth in `end`, by this leg."""
    is_this_pair = {leg.currency, leg.settlement_currency} == {start, end}
    if is_this_pair and leg.net and leg.net_settlement:
        yield leg.net_settlement / leg.net if leg.currency == start else leg.net / leg.net_settlement
    elif leg.fx_rate and leg.fx_rate != 1 and (is_this_pair or not leg.settlement_currency):
        yield from (leg.fx_rate, 1 / leg.fx_rate)  # files quote it either way round


def _is_within(ratio: Decimal, factor: Decimal) -> bool:
    return 1 / factor <= ratio <= factor

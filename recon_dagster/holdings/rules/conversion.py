"""A price in another currency than its value implies a rate, which should be a believable one."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median_low

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import CENT
from recon_dagster.holdings.reviews import Flag, Position
from recon_dagster.holdings.rules.likeness import nearly
from recon_dagster.holdings.rules.phrases import money
from recon_dagster.holdings.rules.pricing import price_flag, quoted_in, quoting_factors

# Round figures that only show a misplaced decimal mark or a wrong currency. Nothing is converted with them.
_PER_DOLLAR = {
    "USD": 1, "EUR": 0.9, "GBP": 0.7, "CHF": 1, "CAD": 1.3, "AUD": 1.4, "NZD": 1.6, "SGD": 1.4,
    "JPY": 125, "HKD": 7.8, "CNY": 7, "SEK": 9, "NOK": 9, "DKK": 6.5,
}  # fmt: skip
_WIDEST_SWING = 2
_SAME_DAY = Decimal("0.02")


def misconverted(positions: Sequence[Position]) -> Iterator[Flag]:
    foreign = (p for p in positions if quoted_in(p) and p.quantity and p.price and not p.is_margined)
    valued = (position for position in foreign if position.stated.market_value is not None)
    for (code, own, _), rows in grouped(valued, lambda p: (quoted_in(p), p.currency or "", p.as_of)).items():
        is_known = {code, own} <= _PER_DOLLAR.keys()
        rough = Decimal(_PER_DOLLAR[own] / _PER_DOLLAR[code]) if is_known else None
        rates = {position: _believable_rates(position, rough) for position in rows}
        shared = median_low([found[0] for found in rates.values() if found] or [Decimal(0)])
        for position, found in rates.items():
            product, value = _product(position), position.market_value or Decimal(0)
            if abs(product - value) <= CENT:
                fault = "as if the two currencies were one"
            elif not found:
                fault = "which is no believable rate"
            elif not any(nearly(rate, shared, _SAME_DAY) for rate in found):
                fault = f"where another position has a rate of {shared:.4g}"
            else:
                continue
            finding = (
                f"Valued at {money(value)} {own} for a quantity times price of {money(product)} "
                f"{position.stated.price_currency}, {fault}."
            )
            yield price_flag(position, finding, None)


def _product(position: Position) -> Decimal:
    return (position.quantity or Decimal(0)) * (position.price or 0)


def _believable_rates(position: Position, rough: Decimal | None) -> list[Decimal]:
    """One for each way in which its price may be quoted."""
    rates = ((position.market_value or 0) / (_product(position) * f) for f in quoting_factors(position))
    return [r for r in rates if r > 0 and (not rough or rough / _WIDEST_SWING < r < rough * _WIDEST_SWING)]

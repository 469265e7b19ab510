"""Figures that disagree with each other: a position's side, cost, gain, price or implied exchange rate."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median_low

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import CENT, readable
from recon_dagster.holdings.models import AssetType, match_key
from recon_dagster.holdings.models.reviews import Flag, Position
from recon_dagster.holdings.rules.likeness import nearly
from recon_dagster.holdings.rules.phrases import money, scope_of
from recon_dagster.holdings.rules.sanity.pricing import price_flag, quoted_in, quoting_factors

# A bond's cost is amortised, and contracts and private assets share their symbols with others.
_PLAIN = (AssetType.STOCK, AssetType.EQUITY_FUND, AssetType.BOND_FUND, AssetType.UNKNOWN)
_ROUNDING = Decimal("0.01")
_WITHIN_A_DAY = Decimal("0.1")
# Round figures that only show a misplaced decimal mark or a wrong currency. Nothing is converted with them.
_PER_DOLLAR = {
    "USD": 1, "EUR": 0.9, "GBP": 0.7, "CHF": 1, "CAD": 1.3, "AUD": 1.4, "NZD": 1.6, "SGD": 1.4,
    "JPY": 125, "HKD": 7.8, "CNY": 7, "SEK": 9, "NOK": 9, "DKK": 6.5,
}  # fmt: skip
_WIDEST_SWING = 2
_SAME_DAY = Decimal("0.02")


def contradictions(positions: Sequence[Position]) -> Iterator[Flag]:
    yield from _misconverted(positions)
    for position in positions:
        value = position.market_value
        if match_key(position.lot) == "short" and value and value > 0 and not position.is_cash:
            finding = f"It is on the short side of its account, but counts as an asset of {money(value)}."
            yield price_flag(position, finding, 2 * value, "side")
    plain = [p for p in positions if p.asset_type in _PLAIN and not (p.stated.price_currency or p.fx_rate)]
    for position in plain:
        if finding := _about_cost(position):
            yield price_flag(position, finding, None, "cost")
    yield from _two_prices(plain)


def _about_cost(position: Position) -> str:
    line, value, basis = position.stated, position.market_value, position.cost_basis
    if not (value and basis and basis * value > 0):
        return ""
    if line.cost_basis and line.unit_cost and line.quantity:
        costs = [abs(line.unit_cost * line.quantity) * factor for factor in quoting_factors(position)]
        if all(abs(cost - abs(basis)) > _ROUNDING * (abs(basis) + abs(line.quantity)) + 1 for cost in costs):
            return f"Its basis is {money(basis)}, but its quantity times its unit cost is {money(costs[0])}."
    if line.unrealised:
        gain = value - basis
        is_percent = abs(line.unrealised - gain / abs(basis) * 100) <= 1
        if abs(line.unrealised - gain) > _ROUNDING * max(abs(value), abs(basis)) + 1 and not is_percent:
            return f"Its gain is stated as {money(line.unrealised)}, but value less basis is {money(gain)}."
    return ""


def _two_prices(positions: Sequence[Position]) -> Iterator[Flag]:
    def mark(p: Position) -> tuple[object, ...]:
        return match_key(p.symbol), p.identifier, p.currency, p.as_of or p.origin.delivery_id

    prices = {p: p.price for p in positions if p.symbol and p.price and p.price > 0}
    for rows in (rows for rows in grouped(prices, mark).values() if rows[1:]):
        low, high = min(rows, key=prices.__getitem__), max(rows, key=prices.__getitem__)
        if not nearly(prices[low], prices[high], _WITHIN_A_DAY):
            finding = (
                f"Priced at {readable(prices[low], 2)}, while {scope_of([high])} is priced at "
                f"{readable(prices[high], 2)} on the same day."
            )
            yield price_flag(low, finding, None, "prices")


def _misconverted(positions: Sequence[Position]) -> Iterator[Flag]:
    """A price in another currency than its value implies a rate, which should be a believable one."""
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

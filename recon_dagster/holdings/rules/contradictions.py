"""What a household's files say twice should be the same both times: a side, a cost, a gain, a price."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import readable
from recon_dagster.holdings.models import AssetType, match_key
from recon_dagster.holdings.reviews import Flag, Position
from recon_dagster.holdings.rules.likeness import nearly
from recon_dagster.holdings.rules.phrases import money, scope_of
from recon_dagster.holdings.rules.pricing import price_flag, quoting_factors

# A bond's cost is amortised, and contracts and private assets share their symbols with others.
_PLAIN = (AssetType.STOCK, AssetType.EQUITY_FUND, AssetType.BOND_FUND, AssetType.UNKNOWN)
_ROUNDING = Decimal("0.01")
_WITHIN_A_DAY = Decimal("0.1")


def contradictions(positions: Sequence[Position]) -> Iterator[Flag]:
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
    for rows in grouped(prices, mark).values():
        low, high = min(rows, key=prices.__getitem__), max(rows, key=prices.__getitem__)
        if not nearly(prices[low], prices[high], _WITHIN_A_DAY):
            finding = (
                f"Priced at {readable(prices[low], 2)}, while {scope_of([high])} is priced at "
                f"{readable(prices[high], 2)} on the same day."
            )
            yield price_flag(low, finding, None, "prices")

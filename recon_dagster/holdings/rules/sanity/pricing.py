"""A position's figures should agree: its value with its quantity and price, its side, cost, gain and rate."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median_low

from recon_dagster.core.currencies import MINOR_UNITS
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import CENT, ZERO, plain, readable
from recon_dagster.holdings.models import AssetType, CheckName, is_held_away, match_key
from recon_dagster.holdings.models.reviews import Flag, Position
from recon_dagster.holdings.rules.likeness import nearly
from recon_dagster.holdings.rules.phrases import drift_rows, identity_of, money, scope_of
from recon_dagster.holdings.settings import ReconciliationSettings

_ONE = Decimal(1)
_FACTORS = {
    # Per 100 of face value, with the quantity as face value or as a count of bonds of 1,000.
    AssetType.BOND: (CENT, _ONE, Decimal(10)),
    AssetType.CASH: (_ONE, CENT),  # bills and certificates of deposit
    AssetType.DERIVATIVE: (Decimal(100),),
}
_QUOTED_IN_HUNDREDTHS = re.compile(r"\.(?:L|JO|TA)$|^LON:|:LSE$| LN$|^GB[0-9A-Z]{10}$")
# Its face value grows with prices. A Treasury's name may be cut off before it says so.
_INFLATION_LINKED = re.compile(r"\btips\b|\binfl|index.?linked|\bi/l\b|treas.*(?:\.\.\.|…)$", re.I)
_HIGHEST_INDEX_FACTOR = 3
_MATURITY = re.compile(r"\b20[2-9]\d\b|\b\d\d?/\d\d")  # in the name of a bond that nothing else marks
_WARRANT = re.compile(r"\bwar(?:rants?)?\b", re.I)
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


_Stated = tuple[Decimal, Decimal, Decimal]  # quantity, price and value


def mispriced(positions: Sequence[Position], settings: ReconciliationSettings) -> Iterator[Flag]:
    for position in positions:
        line = position.stated
        if position.is_margined or line.market_value is None or line.quantity is None or line.price is None:
            continue
        product, is_option = line.quantity * line.price, position.asset_type is AssetType.DERIVATIVE
        if quoted_in(position):
            continue
        if line.price < 0:
            yield _flag(position, f"Priced at {readable(line.price, 2)}, which is below zero.", None)
        elif product != line.market_value or line.multiplier or line.price_currency or is_option:
            stated, factors = (line.quantity, line.price, line.market_value), _quoting_factors(position)
            if not any(_fits(position, stated, factor, settings) for factor in factors):
                yield _mismatch(position, stated, factors)


def quoted_in(position: Position) -> str:
    """The currency of its price, where that is not its value's and no rate joins the two."""
    line = position.stated
    code = MINOR_UNITS.get(line.price_currency or "", line.price_currency or "")
    return code if line.currency not in (None, code) and not line.fx_rate else ""


def _quoting_factors(position: Position) -> Sequence[Decimal]:
    line = position.stated
    factors = _FACTORS.get(position.asset_type, (_ONE,))
    if position.asset_type is AssetType.DERIVATIVE and _WARRANT.search(f"{line.asset_type} {line.name}"):
        factors = (_ONE, *factors)
    if not line.asset_type and _MATURITY.search(line.name or ""):
        factors = (*factors, CENT)
    if line.multiplier:
        factors = (line.multiplier, *[line.multiplier * CENT] * (position.asset_type is AssetType.BOND))
    if line.price_currency in MINOR_UNITS and line.price_currency != line.currency:
        return [factor * CENT for factor in factors]
    is_listed_there = any(_QUOTED_IN_HUNDREDTHS.search(code or "") for code in (line.symbol, line.identifier))
    if is_listed_there or line.currency in ("GBP", "ZAR", "ILS"):
        return [*factors, factors[0] * CENT]
    return factors


def _fits(position: Position, stated: _Stated, factor: Decimal, settings: ReconciliationSettings) -> bool:
    quantity, price, value = stated
    expected, is_bond = quantity * price * factor, position.asset_type is AssetType.BOND
    is_linked = is_bond and _INFLATION_LINKED.search(position.name or "")
    if is_linked and expected < value < _HIGHEST_INDEX_FACTOR * expected:
        return True
    share = settings.bond_price_tolerance_pct if is_bond else settings.price_tolerance_pct
    rounding = factor * (
        abs(quantity) * _half_unit(price) + abs(price) * _half_unit(quantity) * bool(quantity % 1)
    )
    allowed = abs(expected) * share / 100 + rounding + (CENT if value % 1 else _ONE / 2)
    return any(
        abs(value - accrued - expected) <= allowed for accrued in (ZERO, position.stated.accrued or ZERO)
    )


def _half_unit(figure: Decimal) -> Decimal:
    """How far rounding to the places shown, two at least, can have moved it."""
    return Decimal(10) ** -max(2, len(plain(figure).partition(".")[2])) / 2


def _mismatch(position: Position, stated: _Stated, factors: Sequence[Decimal]) -> Flag:
    quantity, price, value = stated
    factor = min(factors, key=lambda each: abs(quantity * price * each - value))
    expected = quantity * price * factor
    sum_shown = f"{readable(quantity)} at {readable(price, 2)}" + f", times {plain(factor)}," * (factor != 1)
    finding = f"Valued at {money(value)}, but {sum_shown} is {money(expected)}. One of the three is wrong."
    return _flag(position, finding, (value - expected) * (position.fx_rate or 1))


def _flag(position: Position, finding: str, cash: Decimal | None, about: str = "price") -> Flag:
    return Flag(
        CheckName.RECONCILIATION,
        f"{about}/{identity_of(position)}",
        scope_of([position]),
        finding,
        f"{drift_rows([position])}, and the share count of any rebalancing trade in {position.label}",
        {"quantity": position.quantity, "price": position.price, "market_value": position.market_value},
        [position],
        cash,
    )


def contradictions(positions: Sequence[Position]) -> Iterator[Flag]:
    yield from _misconverted(positions)
    for position in positions:
        value = position.market_value
        if match_key(position.lot) == "short" and value and value > 0 and not position.is_cash:
            finding = f"It is on the short side of its account, but counts as an asset of {money(value)}."
            yield _flag(position, finding, 2 * value, "side")
    plain = [p for p in positions if p.asset_type in _PLAIN and not (p.stated.price_currency or p.fx_rate)]
    for position in plain:
        if finding := _about_cost(position):
            yield _flag(position, finding, None, "cost")
    yield from _two_prices(plain)


def _about_cost(position: Position) -> str:
    line, value, basis = position.stated, position.market_value, position.cost_basis
    if not (value and basis and basis * value > 0):
        return ""
    if line.cost_basis and line.unit_cost and line.quantity:
        costs = [abs(line.unit_cost * line.quantity) * factor for factor in _quoting_factors(position)]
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
        return match_key(p.symbol), p.currency, p.as_of or p.origin.delivery_id

    for rows in (rows for rows in grouped((p for p in positions if p.symbol), mark).values() if rows[1:]):
        # Two identifiers make two securities of one ticker. A missing one does not.
        by_identifier = grouped(rows, lambda position: position.identifier)
        for same in by_identifier.values() if len(by_identifier.keys() - {None}) > 1 else [rows]:
            if flag := _prices_apart(same) or _values_apart(same):
                yield flag


def _prices_apart(rows: Sequence[Position]) -> Flag | None:
    prices = {p: p.price for p in rows if p.price and p.price > 0}
    if len(prices) < 2:
        return None
    low, high = min(prices, key=prices.__getitem__), max(prices, key=prices.__getitem__)
    if nearly(prices[low], prices[high], _WITHIN_A_DAY):
        return None
    finding = (
        f"Priced at {readable(prices[low], 2)}, while {scope_of([high])} is priced at "
        f"{readable(prices[high], 2)} on the same day."
    )
    return _flag(low, finding, None, "prices")


def _values_apart(rows: Sequence[Position]) -> Flag | None:
    """A row without a price is compared with the others' values per unit, as their prices may be in pence."""
    if all(row.price for row in rows):
        return None
    spans = {row: span for row in rows if (span := _unit_values(row))}
    if len(spans) < 2:
        return None
    extremes = min(spans, key=lambda row: spans[row][1]), max(spans, key=lambda row: spans[row][0])
    for row in (row for row in spans if not row.price):
        for other in extremes:
            least, most = max(spans[row][0], spans[other][0]), min(spans[row][1], spans[other][1])
            if most < least and not nearly(most, least, _WITHIN_A_DAY):
                own, theirs = (money((p.market_value or ZERO) / (p.quantity or 1)) for p in (row, other))
                finding = f"Worth {own} a unit, while {scope_of([other])} is worth {theirs} on the same day."
                return _flag(row, finding, None, "prices")
    return None


def _unit_values(position: Position) -> tuple[Decimal, Decimal] | None:
    """The least and the most that one unit can be worth, since value and quantity are rounded."""
    value, quantity = abs(position.market_value or ZERO), abs(position.quantity or ZERO)
    is_balance = quantity == 1 and is_held_away(position.source)  # often entered as one unit
    if not (value and quantity) or is_balance:
        return None
    cents, units = CENT if value % 1 else _ONE / 2, _half_unit(quantity) * bool(quantity % 1)
    return (value - cents) / (quantity + units), (value + cents) / (quantity - units)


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
            yield _flag(position, finding, None)


def _product(position: Position) -> Decimal:
    return (position.quantity or Decimal(0)) * (position.price or 0)


def _believable_rates(position: Position, rough: Decimal | None) -> list[Decimal]:
    """One for each way in which its price may be quoted."""
    rates = ((position.market_value or 0) / (_product(position) * f) for f in _quoting_factors(position))
    return [r for r in rates if r > 0 and (not rough or rough / _WIDEST_SWING < r < rough * _WIDEST_SWING)]

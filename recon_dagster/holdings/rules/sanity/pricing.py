"""A position's value should be its quantity times its price, in the way that its kind is quoted."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.currencies import MINOR_UNITS
from recon_dagster.core.money import CENT, ZERO, plain, readable
from recon_dagster.holdings.models import AssetType, CheckName
from recon_dagster.holdings.models.reviews import Flag, Position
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


def mispriced(positions: Sequence[Position], settings: ReconciliationSettings) -> Iterator[Flag]:
    for position in positions:
        line = position.stated
        if position.is_margined or line.market_value is None or line.quantity is None or line.price is None:
            continue
        product, is_option = line.quantity * line.price, position.asset_type is AssetType.DERIVATIVE
        if quoted_in(position):
            continue
        if line.price < 0:
            yield price_flag(position, f"Priced at {readable(line.price, 2)}, which is below zero.", None)
        elif product != line.market_value or line.multiplier or line.price_currency or is_option:
            factors = quoting_factors(position)
            if not any(
                _fits(position, line.quantity, line.price, line.market_value, f, settings) for f in factors
            ):
                yield _mismatch(position, line.quantity, line.price, line.market_value, factors)


def quoted_in(position: Position) -> str:
    """The currency of its price, where that is not its value's and no rate joins the two."""
    line = position.stated
    code = MINOR_UNITS.get(line.price_currency or "", line.price_currency or "")
    return code if line.currency not in (None, code) and not line.fx_rate else ""


def quoting_factors(position: Position) -> Sequence[Decimal]:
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


def _fits(
    position: Position,
    quantity: Decimal,
    price: Decimal,
    value: Decimal,
    factor: Decimal,
    settings: ReconciliationSettings,
) -> bool:
    expected, is_bond = quantity * price * factor, position.asset_type is AssetType.BOND
    if (
        is_bond
        and _INFLATION_LINKED.search(position.name or "")
        and expected < value < _HIGHEST_INDEX_FACTOR * expected
    ):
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


def _mismatch(
    position: Position, quantity: Decimal, price: Decimal, value: Decimal, factors: Sequence[Decimal]
) -> Flag:
    factor = min(factors, key=lambda each: abs(quantity * price * each - value))
    expected = quantity * price * factor
    sum_shown = f"{readable(quantity)} at {readable(price, 2)}" + f", times {plain(factor)}," * (factor != 1)
    finding = f"Valued at {money(value)}, but {sum_shown} is {money(expected)}. One of the three is wrong."
    return price_flag(position, finding, (value - expected) * (position.fx_rate or 1))


def price_flag(position: Position, finding: str, cash: Decimal | None, about: str = "price") -> Flag:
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

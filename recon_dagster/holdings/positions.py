"""Makes a position of a stated line, by arithmetic on its own figures alone."""

from collections.abc import Mapping
from decimal import Decimal

from recon_dagster.casebook.models import Source
from recon_dagster.holdings.asset_types import classify, is_ticker
from recon_dagster.holdings.models import AssetType, Line, Position, match_key

_NO_SLEEVE = frozenset({"unassigned", "unclassified", "uncategorized", "untagged", "unknown", "tbd", "?"})
_ONE = Decimal(1)
# Bonds are quoted per 100 of face value, and an option is for 100 shares.
_QUOTING_SCALES = (Decimal("0.01"), Decimal(100))


def position_of(line: Line, delivery_id: int, sleeves: Mapping[str, str]) -> Position:
    sleeve = _sleeve(line, sleeves)
    at_par = line.price in (None, _ONE)
    asset_type = classify(line.asset_type, line.symbol, line.name, sleeve or line.asset_class, at_par=at_par)
    if sleeve is None and asset_type is AssetType.CASH:
        sleeve = sleeves.get("cash")
    value = _value(line, asset_type)
    return Position(
        account=line.account,
        symbol=line.symbol.rstrip("*") if line.symbol else None,
        identifier=line.identifier,
        name=line.name,
        quantity=line.quantity,
        price=line.price,
        market_value=_converted(value, line),
        cost_basis=_converted(_basis(line, value), line),
        sleeve=sleeve,
        asset_type=asset_type,
        as_of=line.as_of,
        acquired=line.acquired,
        parent=line.parent,
        source=line.source,
        currency=line.currency,
        fx_rate=line.fx_rate,
        lot=line.lot,
        origin=Source(delivery_id, line.row, line.excerpt),
    )


def _sleeve(line: Line, sleeves: Mapping[str, str]) -> str | None:
    """A broker's asset class must not hide a gap in the household's own sleeves file."""
    if line.sleeve and match_key(line.sleeve) not in _NO_SLEEVE:
        return line.sleeve
    listed = (sleeves.get(match_key(text)) for text in (line.symbol, line.identifier, line.name) if text)
    candidates = listed if sleeves else [line.asset_class]
    return next((name for name in candidates if name and match_key(name) not in _NO_SLEEVE), None)


def _value(line: Line, asset_type: AssetType) -> Decimal | None:
    """Quantity times price stands in for a missing value only where the price is surely for one unit."""
    if line.market_value is not None or line.quantity is None or line.price is None:
        return line.market_value
    if asset_type is AssetType.DERIVATIVE and line.multiplier is None:
        return None
    if asset_type is AssetType.BOND and not (is_ticker(line.symbol) and line.quantity % 1000):
        return None
    return line.quantity * line.price * (line.multiplier or _ONE)


def _basis(line: Line, value: Decimal | None) -> Decimal | None:
    """A cost per unit is quoted as the price is, and the stated value shows how that is."""
    if line.cost_basis is not None or line.unit_cost is None or line.quantity is None or value is None:
        return line.cost_basis
    scale = line.multiplier or _ONE
    if line.price and line.quantity:
        shown = value / (line.quantity * line.price)
        scale = next((usual for usual in _QUOTING_SCALES if usual / 2 < shown < usual * 2), scale)
    return line.unit_cost * line.quantity * scale


def _converted(amount: Decimal | None, line: Line) -> Decimal | None:
    return amount if amount is None or line.fx_rate is None else amount * line.fx_rate

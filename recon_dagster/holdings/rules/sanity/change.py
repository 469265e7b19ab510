"""From one delivery to the next, a household's value should move with prices and transactions."""

from collections.abc import Iterator
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, to_cents
from recon_dagster.holdings.models import AssetType, CheckName, Transaction
from recon_dagster.holdings.models.reviews import Flag, Household, Position, Renewal, total_value
from recon_dagster.holdings.rules.phrases import EVERY_WEIGHT, identity_of, money, percent
from recon_dagster.holdings.settings import MagnitudeSettings

_FLOWS = {"paid_in": 1, "income": 1, "paid_out": -1}
_TRADES = {"buy": 1, "sell": -1}


def unexplained_change(household: Household, settings: MagnitudeSettings) -> Iterator[Flag]:
    if not (renewal := household.renewal) or len(household.currencies) > 1:
        return
    currencies = dict.fromkeys(p.currency for p in (*renewal.before, *renewal.after) if p.currency)
    change = total_value(renewal.after) - total_value(renewal.before)
    now = total_value(household.positions)
    before, by_prices = now - change, _price_effect(renewal, settings)
    flows = sum(map(_flow, renewal.entries), ZERO)
    trades = sum((_TRADES.get(e.type or "buy", 0) * abs(e.amount or ZERO) for e in renewal.entries), ZERO)
    # A trade moves the total only where the positions leave out the cash that it is paid from.
    has_cash = any(position.is_cash for position in (*renewal.before, *renewal.after))
    by_entries = min(
        (flows, flows + trades * (not has_cash)), key=lambda flow: abs(change - by_prices - flow)
    )
    rest = change - by_prices - by_entries
    if len(currencies) > 1:
        finding = f"The figures were in {' and are now in '.join(currencies)}."
    elif min(abs(change), abs(rest)) * 100 > settings.change_pct * abs(before):
        share = f" ({percent(abs(change / before) * 100)})" if before else ""
        finding = (
            f"The holdings have {'risen' if change > 0 else 'fallen'} by {money(abs(change))}{share} since "
            f"the last delivery, from {money(before)} to {money(now)}. Prices explain {money(by_prices)} and "
            f"transactions {money(by_entries)}, which leaves {money(rest)}."
        )
    else:
        return
    figures = {"before": to_cents(before), "holdings_total": to_cents(now)}
    cash = rest if len(currencies) < 2 else None
    yield Flag(CheckName.MAGNITUDE, "change", "household", finding, EVERY_WEIGHT, figures, cash=cash)


def _price_effect(renewal: Renewal, settings: MagnitudeSettings) -> Decimal:
    """What the earlier holdings would gain at the later prices. Only a stated, plausible one counts."""
    later = grouped(renewal.after, identity_of)
    effect = ZERO
    for old in renewal.before:
        new = later.get(identity_of(old), [old])[0]
        if old.price and new.price and not old.is_margined:
            move = _unit_value(new) / _unit_value(old) - 1
            if (
                old.asset_type is AssetType.DERIVATIVE
                or -settings.loss_pct <= move * 100 <= settings.stock_pct
            ):
                effect += total_value([old]) * move
    return effect


def _unit_value(position: Position) -> Decimal:
    return (position.price or ZERO) * (position.fx_rate or 1)


def _flow(entry: Transaction) -> Decimal:
    amount = entry.amount or ZERO
    return amount if entry.type == "transfer" else _FLOWS.get(entry.type or "", 0) * abs(amount)

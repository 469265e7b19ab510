"""Gains, losses and changes between deliveries that are more likely a bad mark or file than luck."""

from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from functools import cache, lru_cache, partial

from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, plain, to_cents
from recon_dagster.core.text import counted
from recon_dagster.holdings.models import AssetType, CheckName, Transaction, match_key
from recon_dagster.holdings.models.reviews import (
    CheckResult,
    Doubt,
    Flag,
    Household,
    Position,
    Renewal,
    total_value,
)
from recon_dagster.holdings.rules.phrases import (
    EVERY_WEIGHT,
    drift_rows,
    gain_estimate,
    identity_of,
    money,
    percent,
    scope_of,
    share_lacking,
)
from recon_dagster.holdings.rules.questions import EVERY_SOURCE, STOCK_OR_FUND
from recon_dagster.holdings.rules.sanity.temporal import Fundings
from recon_dagster.holdings.settings import MagnitudeSettings

_NOUNS = {
    AssetType.CASH: "cash",
    AssetType.BOND: "a bond",
    AssetType.BOND_FUND: "a bond fund",
    AssetType.EQUITY_FUND: "an equity fund",
    AssetType.STOCK: "one stock",
    AssetType.PRIVATE: "a private asset",
    AssetType.DERIVATIVE: "an option",
    AssetType.CRYPTO: "a crypto asset",
    AssetType.UNKNOWN: "any listed asset",
}
_FLOWS = {"paid_in": 1, "income": 1, "paid_out": -1}
_TRADES = {"buy": 1, "sell": -1}


def check_magnitude(household: Household, fundings: Fundings, settings: MagnitudeSettings) -> CheckResult:
    flags, doubts, judged, missing = list(_unexplained_change(household, settings)), [], 0, 0
    needed: dict[str, None] = {}
    highest, lowest = _limits(settings)
    for position in household.positions:
        value, basis = position.market_value, position.cost_basis
        if position.is_margined or value == 0:
            continue
        funded_on = fundings.first(position)
        if position.asset_type is AssetType.DERIVATIVE:
            # An option can end at nothing, and in any period. A basis per share shows as a hundredfold gain.
            if value and basis and value / basis > settings.option_multiple:
                flags.append(_flag(position, value, basis, settings.option_multiple, funded_on))
            continue
        years = _years_begun(funded_on, position.as_of) if funded_on and position.as_of else None
        has_gain = value is not None and basis is not None and basis * value > 0
        if has_gain and years:
            judged += 1
        elif not position.is_cash:
            missing += 1
            lack = "market values" if value is None else "cost basis"
            needed["holding periods (as_of, with acquired or transactions)" if has_gain else lack] = None
        if not (value and basis and has_gain):
            continue
        multiple, limit = value / basis, highest(position.asset_type, years)
        if multiple > limit:
            flags.append(_flag(position, value, basis, limit, funded_on))
        elif years and multiple < (floor := lowest(position.asset_type, years)):
            flags.append(_flag(position, value, basis, floor, funded_on))
        elif years and _may_be_fund(position) and multiple > (1 + settings.equity_fund_pct / 100) ** years:
            doubts.append(Doubt(_stock_or_fund(position)))
    inputs = " and ".join(sorted(needed)) or "a position with a cost basis and a holding period"
    lacked = share_lacking(missing, judged + missing, inputs) if judged else inputs
    return CheckResult(CheckName.MAGNITUDE, flags, ran=judged > 0, lacked=lacked, doubts=doubts)


@lru_cache(maxsize=1)
def _limits(settings: MagnitudeSettings) -> tuple[Callable[..., Decimal], Callable[..., Decimal]]:
    """The highest and the lowest multiple by type and years. Households share them, as powers are slow."""
    highest = cache(partial(_highest_multiple, settings=settings))
    return highest, cache(partial(_lowest_multiple, settings=settings))


def _years_begun(start: date, end: date) -> int:
    """The anniversary still belongs to the year that it ends. A zero or negative period is the first."""
    return max(1, end.year - start.year + ((end.month, end.day) > (start.month, start.day)))


def _highest_multiple(asset_type: AssetType, years: int | None, settings: MagnitudeSettings) -> Decimal:
    if asset_type is AssetType.PRIVATE:
        steps = settings.private_1y_multiple, settings.private_3y_multiple, settings.private_5y_multiple
        within = (step for age, step in zip((1, 3, 5), steps, strict=True) if years and years <= age)
        # Beyond the last step a mark is implausible whatever the period, so that needs no date.
        return next(within, settings.private_later_multiple)
    yearly = 1 + _first_year_pct(asset_type, settings, settings.stock_pct) / 100
    return min(yearly**years, settings.any_multiple) if years else settings.any_multiple


def _lowest_multiple(asset_type: AssetType, years: int, settings: MagnitudeSettings) -> Decimal:
    return max(Decimal(0), 1 - _first_year_pct(asset_type, settings, settings.loss_pct) / 100) ** years


def _first_year_pct(asset_type: AssetType, settings: MagnitudeSettings, otherwise: Decimal) -> Decimal:
    if asset_type in (AssetType.BOND, AssetType.BOND_FUND):
        return settings.bond_pct
    if asset_type is AssetType.CASH:
        return settings.cash_pct
    return settings.equity_fund_pct if asset_type is AssetType.EQUITY_FUND else otherwise


def _may_be_fund(position: Position) -> bool:
    return not position.is_typed and position.asset_type in (AssetType.STOCK, AssetType.UNKNOWN)


def _stock_or_fund(position: Position) -> Question:
    return Question(
        EVERY_SOURCE,
        STOCK_OR_FUND,
        match_key(position.label),
        f"{quoted(position.label)} has gained more than a fund plausibly does, and nothing says what it is. "
        "Is it one company's stock, or a fund?",
        {kind.value: _NOUNS[kind].capitalize() + "." for kind in (AssetType.STOCK, AssetType.EQUITY_FUND)},
        rows=[position.origin],
    )


def _flag(position: Position, value: Decimal, basis: Decimal, limit: Decimal, funded_on: date | None) -> Flag:
    if position.asset_type in (AssetType.PRIVATE, AssetType.DERIVATIVE) and value / basis > limit:
        gain, plausible = f"{money(value / basis)}× cost", f"{plain(limit)}×"
    else:
        gain = f"{'up' if value / basis > 1 else 'down'} {percent(abs(value / basis - 1) * 100)}"
        plausible = f"{plain(to_cents(abs(limit - 1) * 100))}%"
    held = "with no holding period to go by"
    if funded_on and position.as_of:
        days = (position.as_of - funded_on).days
        held = f"after {counted(days, 'day')}" if days > 0 else "before any time had passed"
    return Flag(
        CheckName.MAGNITUDE,
        identity_of(position),
        scope_of([position]),
        f"Marked at {money(value)} on a basis of {money(basis)}: {gain} {held}, where up to {plausible} is "
        f"plausible for {_NOUNS[position.asset_type]}. Please confirm the mark.",
        f"{drift_rows([position])}, and {gain_estimate([position])}",
        {"market_value": value, "cost_basis": basis},
        [position],
        value - basis,
    )


def _unexplained_change(household: Household, settings: MagnitudeSettings) -> Iterator[Flag]:
    """From one delivery to the next, a household's value should move with prices and transactions."""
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

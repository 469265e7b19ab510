"""A gain or loss too large for the asset type and the time held is more likely a bad mark than luck."""

from datetime import date
from decimal import Decimal
from functools import cache, partial

from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import plain, to_cents
from recon_dagster.core.text import counted
from recon_dagster.holdings.models import AssetType, CheckName, match_key
from recon_dagster.holdings.models.reviews import CheckResult, Doubt, Flag, Household, Position
from recon_dagster.holdings.rules.phrases import (
    drift_rows,
    gain_estimate,
    identity_of,
    money,
    percent,
    scope_of,
    share_lacking,
)
from recon_dagster.holdings.rules.questions import EVERY_SOURCE, STOCK_OR_FUND
from recon_dagster.holdings.rules.sanity.change import unexplained_change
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


def check_magnitude(household: Household, fundings: Fundings, settings: MagnitudeSettings) -> CheckResult:
    flags, doubts, judged, missing = list(unexplained_change(household, settings)), [], 0, 0
    needed: dict[str, None] = {}
    highest = cache(partial(_highest_multiple, settings=settings))
    lowest = cache(partial(_lowest_multiple, settings=settings))
    for position in household.positions:
        value, basis = position.market_value, position.cost_basis
        if position.is_margined or value == 0:
            continue
        if position.asset_type is AssetType.DERIVATIVE:
            # An option can end at nothing, and in any period. A basis per share shows as a hundredfold gain.
            if value and basis and value / basis > settings.option_multiple:
                flags.append(
                    _flag(position, value, basis, settings.option_multiple, fundings.first(position))
                )
            continue
        funded_on = fundings.first(position)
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


def _years_begun(start: date, end: date) -> int:
    """The anniversary still belongs to the year that it ends. A zero or negative period is the first."""
    return max(1, end.year - start.year + ((end.month, end.day) > (start.month, start.day)))


def _highest_multiple(asset_type: AssetType, years: int | None, settings: MagnitudeSettings) -> Decimal:
    if asset_type is AssetType.PRIVATE:
        steps = {
            1: settings.private_1y_multiple,
            3: settings.private_3y_multiple,
            5: settings.private_5y_multiple,
        }
        # Beyond the last step a mark is implausible whatever the period, so that needs no date.
        return next(
            (step for age, step in steps.items() if years and years <= age), settings.private_later_multiple
        )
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
        f"{drift_rows([position])}, and {gain_estimate(position)}",
        {"market_value": value, "cost_basis": basis},
        [position],
        value - basis,
    )

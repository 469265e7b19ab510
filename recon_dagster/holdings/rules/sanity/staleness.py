"""Weights compare only if their marks are equally recent. Age counts from the newest mark, not from today."""

from collections.abc import Sequence
from datetime import date

from recon_dagster.core.calendars import business_days_between
from recon_dagster.core.groups import grouped
from recon_dagster.core.text import counted
from recon_dagster.holdings.models import AssetType, CheckName, match_key
from recon_dagster.holdings.models.reviews import CheckResult, Flag, Household, Position, total_value
from recon_dagster.holdings.rules.phrases import drift_rows, scope_of, share_lacking
from recon_dagster.holdings.settings import StalenessSettings

_PACES = {AssetType.PRIVATE: "private", AssetType.BOND: "bond"}


def check_staleness(household: Household, settings: StalenessSettings) -> CheckResult:
    dates = [position.as_of for position in household.positions if position.as_of]
    reported_on = household.reported_on
    if len(dates) + bool(reported_on) < 2:
        lacked = "valuation dates (as_of)" + " for at least two positions" * bool(dates)
        return CheckResult(CheckName.STALENESS, ran=False, lacked=lacked)
    newest, flags = max(*dates, reported_on or date.min), []
    since = f"the newest mark ({newest})" if newest in dates else f"the reported value ({newest})"
    dated = grouped((p for p in household.positions if p.as_of), lambda position: position.account)
    latest = {account: max(p.as_of for p in rows if p.as_of) for account, rows in dated.items()}
    exposed = (p for rows in dated.values() for p in rows if _can_go_stale(p, latest[p.account]))
    marks = grouped(exposed, lambda p: (p.account, p.as_of, _PACES.get(p.asset_type, "listed")))
    for (_, as_of, pace), positions in marks.items():
        if as_of and (finding := _lag(as_of, newest, since, pace, settings)):
            flags.append(_flag(positions, as_of, pace, finding))
    count = len(household.positions)
    return CheckResult(
        CheckName.STALENESS, flags, lacked=share_lacking(count - len(dates), count, "valuation dates (as_of)")
    )


def _can_go_stale(position: Position, accounts_latest: date) -> bool:
    """A closed position weighs nothing. A money fund's price is always 1: it is as old as its account."""
    is_money_fund = position.is_cash and position.price == 1
    return position.market_value != 0 and not (is_money_fund and position.as_of != accounts_latest)


def _lag(as_of: date, newest: date, since: str, pace: str, settings: StalenessSettings) -> str:
    days = (newest - as_of).days
    if pace == "private":
        if days <= settings.private_days:
            return ""
        return (
            f"Marked on {as_of}, {counted(days, 'day')} before {since}. Such a lag is "
            "normal for a private asset, but it means that the weights are not equally current."
        )
    limit = settings.bond_trading_days if pace == "bond" else settings.listed_trading_days
    if days <= limit or (lag := business_days_between(as_of, newest, settings.market)) <= limit:
        return ""
    return (
        f"Marked on {as_of}, {counted(lag, 'trading day')} before {since}; a {pace} price may lag by {limit}."
    )


def _flag(positions: Sequence[Position], as_of: date, pace: str, finding: str) -> Flag:
    value = total_value(positions)
    return Flag(
        CheckName.STALENESS,
        f"{match_key(positions[0].account)}/{pace}/{as_of}",
        scope_of(positions),
        finding,
        drift_rows(positions),
        # Without the lag, so that accepting a quarter's mark holds until the mark changes.
        {
            "as_of": as_of,
            "positions": sorted(position.label for position in positions),
            "market_value": value,
        },
        positions,
        value,
    )

"""Nothing can be valued before it was paid for, after it has ended, or on a day that is still to come."""

from collections.abc import Iterator
from datetime import date, timedelta

from recon_dagster.core.groups import grouped
from recon_dagster.core.text import counted
from recon_dagster.holdings.models import AssetType, CheckName, Transaction, match_key
from recon_dagster.holdings.models.reviews import CheckResult, Flag, Household, Position, total_value
from recon_dagster.holdings.rules.last_days import last_day
from recon_dagster.holdings.rules.phrases import drift_rows, identity_of, scope_of, share_lacking

_TIME_ZONES = timedelta(days=1)
_PAID_OUT_WITHIN = timedelta(days=7)


class Fundings:
    """When money first went into each position."""

    def __init__(self, household: Household) -> None:
        self._accounts = {match_key(position.account) for position in household.positions}
        self._first: dict[str, dict[str, date]] = {}
        for entry in filter(_is_funding, household.transactions):
            by_account = self._first.setdefault(match_key(entry.symbol), {})
            account = match_key(entry.account)
            by_account[account] = min(entry.traded_on, by_account.get(account, date.max))

    def first(self, position: Position) -> date | None:
        """A history may begin after a listed purchase. A private asset is acquired before it is funded."""
        if position.asset_type is AssetType.PRIVATE:
            return self._first_transaction(position) or position.acquired
        return position.acquired or self._first_transaction(position)

    def _first_transaction(self, position: Position) -> date | None:
        if not self._first:
            return None
        own = match_key(position.account)
        found = [entry for key in position.keys for entry in self._first.get(key, {}).items()]
        days = [day for account, day in found if account == own or not (account and own)]
        # A history may give the account's number where the positions give its name.
        return min(days or [day for account, day in found if account not in self._accounts], default=None)


def _is_funding(entry: Transaction) -> bool:
    """A reinvestment does not count: the position was funded before it, on a day that it does not show."""
    return entry.type in (None, "buy", "paid_in", "transfer")


def check_temporal(household: Household, fundings: Fundings) -> CheckResult:
    flags, judged, missing = [*_dated_ahead(household), *_ended(household)], 0, 0
    for position in household.positions:
        funded_on = fundings.first(position)
        if position.as_of and funded_on:
            judged += 1
            if position.as_of < (began := max(funded_on, position.acquired or funded_on)):
                flags.append(_flag(position, position.as_of, began))
        else:
            missing += not position.is_cash
    needed = _needed(household, fundings)
    lacked = share_lacking(missing, judged + missing, needed) if judged else needed
    return CheckResult(CheckName.TEMPORAL, flags, ran=judged > 0, lacked=lacked)


def _dated_ahead(household: Household) -> Iterator[Flag]:
    ahead = (
        position
        for position in household.positions
        if position.as_of
        and position.as_of > household.received_on[position.origin.delivery_id] + _TIME_ZONES
    )
    for (account, day), positions in grouped(ahead, lambda p: (match_key(p.account), p.as_of)).items():
        yield Flag(
            CheckName.TEMPORAL,
            f"ahead/{account}/{day}",
            scope_of(positions),
            f"Valued on {day}, which is after its file arrived. The date is wrong, or this is a forecast.",
            drift_rows(positions),
            {"as_of": day, "positions": sorted(position.label for position in positions)},
            positions,
            total_value(positions),
        )


def _ended(household: Household) -> Iterator[Flag]:
    stated = household.last_days
    for position in household.positions:
        last = stated.get((position.origin.delivery_id, position.row)) if stated else None
        if not (position.market_value and position.as_of and (last := last or last_day(position))):
            continue
        if position.as_of - last > _PAID_OUT_WITHIN:
            yield Flag(
                CheckName.TEMPORAL,
                f"ended/{identity_of(position)}",
                scope_of([position]),
                f"Valued on {position.as_of}, though it expired or matured by {last}.",
                drift_rows([position]),
                {"last_day": last, "market_value": position.market_value},
                [position],
                position.market_value,
            )


def _needed(household: Household, fundings: Fundings) -> str:
    positions = [position for position in household.positions if not position.is_cash] or household.positions
    inputs = {
        "valuation dates (as_of)": all(position.as_of for position in positions),
        "funding dates (acquired, or transactions)": all(map(fundings.first, positions)),
    }
    return " and ".join(name for name, present in inputs.items() if not present)


def _flag(position: Position, valued_on: date, funded_on: date) -> Flag:
    return Flag(
        CheckName.TEMPORAL,
        identity_of(position),
        scope_of([position]),
        f"Valued on {valued_on}, {counted((funded_on - valued_on).days, 'day')} before its first funding "
        f"on {funded_on}. One of the two dates is wrong, or the mark is not this position's.",
        f"{drift_rows([position])}, and any return since inception on {position.label}",
        {"as_of": valued_on, "funded_on": funded_on, "market_value": position.market_value},
        [position],
        position.market_value,
    )

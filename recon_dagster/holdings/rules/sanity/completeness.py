"""Finds missing figures, sleeves, files and accounts. One flag covers all the rows of an account."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import capitalised, listed
from recon_dagster.holdings.models import AssetType, Balance, CheckName, match_key
from recon_dagster.holdings.models.reviews import CheckResult, Flag, Household, LeftOut, Position, total_value
from recon_dagster.holdings.rules.phrases import (
    EVERY_WEIGHT,
    account_name,
    gain_estimate,
    money,
    percent,
    scope_of,
    total_and_drift_rows,
)
from recon_dagster.holdings.rules.sanity.reconciliation import lacking_value, reported_value
from recon_dagster.holdings.settings import CompletenessSettings

_NAMES_SHOWN = 25


@dataclass(frozen=True)
class _Omission:
    name: str
    applies: Callable[[Position], bool]
    finding: str
    contaminates: Callable[[Sequence[Position]], str]

    def flags(self, positions: Sequence[Position]) -> Iterator[Flag]:
        for account, own in grouped(filter(self.applies, positions), lambda p: match_key(p.account)).items():
            identity, finding = f"{self.name}/{account}", self.finding.format(_names(own))
            # Without values, so that accepting the omission outlasts the next day's prices.
            figures = {"positions": sorted(position.label for position in own)}
            spoilt = self.contaminates(own)
            yield Flag(CheckName.COMPLETENESS, identity, scope_of(own), finding, spoilt, figures, own)


def _has_no_real_basis(position: Position) -> bool:
    basis, value = position.cost_basis, position.market_value
    if basis is None or not value or position.is_cash:
        return False
    return basis == 0 or (basis < 0 < value and position.asset_type is not AssetType.DERIVATIVE)


def _has_no_real_value(position: Position) -> bool:
    may_be_nothing = position.is_cash or position.is_margined or position.asset_type is AssetType.DERIVATIVE
    return position.market_value == 0 and bool(position.quantity) and not (position.price or may_be_nothing)


_OMISSIONS = (
    _Omission(
        "market_value",
        lambda p: p.market_value is None,
        "No market value for {}, so the total leaves it out.",
        total_and_drift_rows,
    ),
    _Omission(
        "zero_value",
        _has_no_real_value,
        "A value of zero for {}, which is still held. That usually stands for a missing price.",
        total_and_drift_rows,
    ),
    _Omission(
        "cost_basis",
        lambda p: p.cost_basis is None and not (p.is_cash or p.is_margined or p.has_foreign_basis),
        "No cost basis for {}.",
        gain_estimate,
    ),
    _Omission(
        "basis_currency",
        lambda p: p.has_foreign_basis and not p.is_cash,
        "The cost basis of {} is in another currency than the value, with no rate, so it is left out.",
        gain_estimate,
    ),
    _Omission(
        "zero_basis",
        _has_no_real_basis,
        "A cost basis of zero or less for {}, which usually stands for a missing one.",
        gain_estimate,
    ),
    _Omission(
        "quantity",
        lambda p: not p.is_cash and (p.quantity is None or (not p.quantity and bool(p.market_value))),
        "No quantity for {}.",
        lambda positions: f"the share count of any rebalancing trade in {scope_of(positions)}",
    ),
)


def check_completeness(household: Household, settings: CompletenessSettings) -> CheckResult:
    flags = [
        *_untagged(household, settings),
        *map(_unread, household.refused_files),
        *map(_left_out, household.left_out),
        *map(_never_delivered, household.never_delivered),
        *(flag for omission in _OMISSIONS for flag in omission.flags(household.positions)),
    ]
    if reported_value(household) is None:
        lacked = lacking_value(household)
        finding = (
            f"No reported value to tie the holdings to, so a missing row would go unseen. It needs {lacked}."
        )
        flags.append(_of_household("reported_value", finding, {"lacked": lacked}))
    return CheckResult(CheckName.COMPLETENESS, flags)


def _unread(file_name: str) -> Flag:
    finding = f"{file_name} could not be read, so what it holds is missing or out of date."
    return _of_household(f"file/{file_name}", finding, {})


def _of_household(identity: str, finding: str, figures: dict[str, object]) -> Flag:
    return Flag(CheckName.COMPLETENESS, identity, "household", finding, EVERY_WEIGHT, figures)


def _left_out(gone: LeftOut) -> Flag:
    name, value = account_name(gone.account), total_value(gone.positions)
    return Flag(
        CheckName.COMPLETENESS,
        f"account/{match_key(gone.account)}",
        name,
        f"{capitalised(name)} is gone from {gone.by}. Its earlier positions still count, at {money(value)}. "
        "Deliver it, or close the account.",
        EVERY_WEIGHT,
        {"last_seen": gone.key},
        cash=value,
        suspects=gone.positions,
        may_be_closed=True,
    )


def _never_delivered(value: Balance) -> Flag:
    name = capitalised(account_name(value.account or ""))
    finding = f"{name} was reported earlier at {money(value.amount)}, and no file has its positions."
    return _of_household(f"undelivered/{match_key(value.account)}", finding, {"value": value.amount})


def _untagged(household: Household, settings: CompletenessSettings) -> Iterator[Flag]:
    positions = [position for position in household.positions if not position.sleeve]
    if not positions:
        return
    # A long and a short position are two holes in the table, and do not cancel.
    value = sum((abs(position.market_value or ZERO) for position in positions), ZERO)
    total = abs(total_value(household.positions))
    blocking = bool(value) and value * 100 >= settings.block_untagged_from_pct * total
    size = f": {money(value)}, or {percent(value / total * 100)} of the holdings" if total else ""
    in_one_currency = len(household.currencies) < 2
    yield Flag(
        CheckName.COMPLETENESS,
        "sleeve",
        scope_of(positions),
        f"No sleeve for {_names(positions)}{size * in_one_currency}. Add a sleeve column or a sleeves file.",
        f"every sleeve weight in the drift table, which leaves out {scope_of(positions)}",
        {"positions": sorted(position.label for position in positions), "blocking": blocking},
        positions,
        value if blocking and in_one_currency else None,
        blocking,
    )


def _names(positions: Sequence[Position]) -> str:
    names = (
        f"{p.label} ({p.identifier})" if p.identifier not in (None, p.label) else p.label for p in positions
    )
    return listed(names, _NAMES_SHOWN)

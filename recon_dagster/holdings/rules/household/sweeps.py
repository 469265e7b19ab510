"""An OFX statement's available cash includes its sweep funds, which its positions may list as well."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import CENT, ZERO
from recon_dagster.core.text import listed
from recon_dagster.holdings.models import AVAILABLE_CASH, Balance, match_key
from recon_dagster.holdings.models.reviews import Household, total_value
from recon_dagster.holdings.rules.phrases import account_name, money

_MOST_FUNDS = 6


def with_sweeps_once(household: Household, funds: Sequence[Balance]) -> Household:
    for account, own in grouped(funds, lambda fund: match_key(fund.account)).items():
        positions = [p for p in household.positions if match_key(p.account) == account]
        cash = next((p for p in positions if p.name == AVAILABLE_CASH and not p.symbol), None)
        if not cash or not cash.market_value:
            continue
        stated = [t.amount for t in household.totals if list(map(match_key, t.accounts)) == [account]]
        excess = [total_value(positions) - amount for amount in stated]
        if household.given_value is not None:
            excess.append(total_value(household.positions) - household.given_value)
        if swept := _swept(own, cash.market_value, excess):
            rest = replace(cash, market_value=cash.market_value - _sum(swept))
            note = (
                f"The cash of {money(cash.market_value)} in {account_name(cash.account)} includes "
                f"{listed(fund.label for fund in swept)} at {money(_sum(swept))}, which counts once."
            )
            kept = [
                rest if p is cash else p for p in household.positions if p is not cash or rest.market_value
            ]
            household = replace(household, positions=kept, notes=[*household.notes, note])
    return household


def _swept(funds: Sequence[Balance], cash: Decimal, excess: Sequence[Decimal]) -> Sequence[Balance]:
    """A money market fund may also have been bought. Only a stated value can show that."""
    choices = [
        choice
        for size in range(_MOST_FUNDS + 1)
        for choice in combinations(funds[:_MOST_FUNDS], size)
        if not choice or _sum(choice) <= cash
    ]
    tying = (choice for amount in excess for choice in choices if abs(_sum(choice) - amount) <= CENT)
    return next(tying, max(choices, key=_sum))


def _sum(funds: Sequence[Balance]) -> Decimal:
    return sum((fund.amount for fund in funds), ZERO)

"""The values that a household is compared with: its files' own totals, and those reported beside them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from recon_dagster.core.calendars import business_days_between
from recon_dagster.core.currencies import SIGNS, can_mean
from recon_dagster.holdings.models import Balance, Document, match_key
from recon_dagster.holdings.models.reviews import Household, Position, StatedTotal, total_value
from recon_dagster.holdings.rules.household.snapshots import History, Snapshot


def own_balances(
    history: History, held: dict[Snapshot, list[Position]]
) -> Iterator[tuple[list[Snapshot], Balance]]:
    """A file's figures count for as long as every account that they cover does."""
    for document in dict.fromkeys(snapshot.document for snapshot in held):
        own = [snapshot for snapshot in history.all if snapshot.document is document]
        for balance in document.contents.balances:
            key = match_key(balance.account)
            covered = [s for s in own if balance.account is None or match_key(s.account) == key]
            if covered and all(snapshot in held for snapshot in covered):
                yield covered, balance


def stated_total(
    amount: Decimal, covered: Sequence[Snapshot], held: dict[Snapshot, list[Position]]
) -> StatedTotal:
    """Where an account's cash comes in a file of its own, its positions' total may include that."""
    document, accounts = covered[0].document, {match_key(snapshot.account) for snapshot in covered}
    others = [s for s in held if match_key(s.account) in accounts and s.document.role is not document.role]
    own, other = (total_value(p for snapshot in side for p in held[snapshot]) for side in (covered, others))
    is_of_both = abs(amount - own - other) < abs(amount - own)
    return StatedTotal(
        tuple(s.account for s in covered), amount, None if is_of_both else document.delivery_id
    )


def values_in_force(
    reported: Sequence[Document], history: History, longest_wait: timedelta
) -> list[Document]:
    """The newest file unless it is outdated, and before it those that give other accounts' values."""
    in_force: list[Document] = []
    seen: set[str | None] = set()
    for document in reversed(reported):
        accounts = {balance.account and match_key(balance.account) for balance in document.contents.balances}
        if _is_outdated(document, history, longest_wait) or (seen and None in seen | accounts):
            break
        if not accounts <= seen:
            in_force.insert(0, document)
        seen |= accounts
    return in_force


def never_delivered(
    reported: Sequence[Document], in_force: Sequence[Document], history: History
) -> list[Balance]:
    """An account's value goes out of date, but not the news that the account exists."""
    current = [balance.account for document in in_force for balance in document.contents.balances]
    if None in current:
        return []  # the household's own value shows whether anything is missing
    known = {match_key(account) for account in (*current, *(snapshot.account for snapshot in history.all))}
    latest = {match_key(b.account): b for d in reported for b in d.contents.balances if b.account}
    return [balance for key, balance in latest.items() if key not in known and balance.amount]


def _is_outdated(reported: Document, history: History, longest_wait: timedelta) -> bool:
    stated_on = min((b.as_of for b in reported.contents.balances if b.as_of), default=None)
    valued_on = max((snapshot.as_of for snapshot in history.current if snapshot.as_of), default=None)
    if stated_on and valued_on:
        return stated_on < valued_on and business_days_between(stated_on, valued_on) > 0
    return any(_outdates(snapshot, reported, longest_wait) for snapshot in history.all)


def _outdates(snapshot: Snapshot, reported: Document, longest_wait: timedelta) -> bool:
    """Without dates to compare, only the order of arrival tells which positions a value is about."""
    document = snapshot.document
    if not (document.received_at and reported.received_at) or document.position < reported.position:
        return False
    if not snapshot.replaced:
        return document.received_at - reported.received_at > longest_wait
    if all(map(snapshot.is_same_day, snapshot.replaced)):
        return False  # a correction
    return document.round != reported.round or any(
        old.document.round == reported.round for old in snapshot.replaced
    )


def with_reported(household: Household, balances: Sequence[Balance]) -> Household:
    """A value given for an account takes the place of its file's own total."""
    names = {match_key(position.account): position.account for position in household.positions}
    given: dict[tuple[str, ...], Decimal] = {
        (names.get(match_key(b.account), b.account),): b.amount for b in balances if b.account is not None
    }
    totals = [total for total in household.totals if total.accounts not in given]
    return replace(
        household,
        currencies=sorted({*household.currencies, *foreign_currencies(balances, household.currencies)}),
        reported_on=max((balance.as_of for balance in balances if balance.as_of), default=None),
        given_value=next((balance.amount for balance in balances if balance.account is None), None),
        totals=[*(StatedTotal(accounts, amount) for accounts, amount in given.items()), *totals],
    )


def foreign_currencies(balances: Sequence[Balance], own: Collection[str]) -> set[str]:
    marks = {balance.currency for balance in balances if balance.currency and own}
    return {SIGNS.get(mark, mark) for mark in marks if not any(can_mean(mark, code) for code in own)}

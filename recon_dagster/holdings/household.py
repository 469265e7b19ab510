"""Picks what is current from all of a household's files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property

from recon_dagster.core.currencies import can_mean
from recon_dagster.holdings.asset_types import is_balance_row
from recon_dagster.holdings.models import (
    Balance,
    BalanceKind,
    Document,
    Household,
    Line,
    Role,
    StatedTotal,
    is_held_away,
    match_key,
)
from recon_dagster.holdings.positions import position_of
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.intake.calendars import business_days_between


@dataclass(eq=False)
class _Snapshot:
    """One account as one file has it."""

    document: Document
    account: str
    lines: list[Line] = field(default_factory=list)
    replaced: list["_Snapshot"] = field(default_factory=list)

    @cached_property
    def as_of(self) -> date | None:
        return max((line.as_of for line in self.lines if line.as_of), default=None)

    @cached_property
    def held_away(self) -> set[bool]:
        return {is_held_away(line.source) for line in self.lines} or {False}

    @cached_property
    def securities(self) -> set[str]:
        labels = {match_key(line.symbol or line.name) for line in self.lines}
        return {label for label in labels if not is_balance_row(label)} or labels


def assemble(documents: Sequence[Document], settings: HoldingsSettings) -> Household:
    """`documents` are in order of delivery."""
    by_role = {role: [document for document in documents if document.role is role] for role in Role}
    snapshots = [snapshot for document in by_role[Role.POSITIONS] for snapshot in _snapshots(document)]
    current = _current(snapshots)
    sleeves = {match_key(t.symbol): t.sleeve for d in by_role[Role.SLEEVES][-1:] for t in d.contents.sleeves}
    positions = [
        position_of(line, snapshot.document.delivery_id, sleeves)
        for snapshot in current
        for line in snapshot.lines
    ]
    balances = list(_own_balances(current, snapshots))
    totals = [StatedTotal(accounts, b.amount) for accounts, b in balances if b.kind == BalanceKind.TOTAL]
    # A history comes in instalments, so only a file of the same name replaces transactions.
    histories = {document.name: document for document in by_role[Role.TRANSACTIONS]}
    household = Household(
        positions=positions,
        totals=totals,
        accruals=[balance for _, balance in balances if balance.kind == BalanceKind.ACCRUAL],
        transactions=[entry for document in histories.values() for entry in document.contents.transactions],
        returns=[entry for document in by_role[Role.RETURNS][-1:] for entry in document.contents.returns],
        currencies=sorted({position.currency or settings.currency for position in positions}),
        notes=list(_notes(current, snapshots)),
    )
    for reported in by_role[Role.REPORTED_VALUE][-1:]:
        longest_wait = timedelta(hours=settings.reconciliation.undated_value_hours)
        if _is_outdated(reported, current, snapshots, longest_wait):
            note = f"{reported.name} is older than the positions, so it was not compared with them."
            return replace(household, value_is_outdated=True, notes=[*household.notes, note])
        return _with_reported(household, reported.contents.balances)
    return household


def _snapshots(document: Document) -> list[_Snapshot]:
    found: dict[str, _Snapshot] = {}
    contents = document.contents
    named = [*(line.account for line in contents.lines), *(balance.account for balance in contents.balances)]
    for account in dict.fromkeys(named):
        if account is not None:
            found.setdefault(match_key(account), _Snapshot(document, account))
    for line in contents.lines:
        snapshot = found[match_key(line.account)]
        same_spelling = line.account == snapshot.account
        snapshot.lines.append(line if same_spelling else replace(line, account=snapshot.account))
    return list(found.values())


def _current(snapshots: Sequence[_Snapshot]) -> list[_Snapshot]:
    current: dict[str, list[_Snapshot]] = {}
    for snapshot in snapshots:
        rivals = current.setdefault(match_key(snapshot.account), [])
        earlier = [rival for rival in rivals if _is_same_account(rival, snapshot)]
        if not any(_is_late_arrival(snapshot, rival) for rival in earlier):
            snapshot.replaced = earlier
            rivals[:] = [*(rival for rival in rivals if rival not in earlier), snapshot]
    return [snapshot for rivals in current.values() for snapshot in rivals]


def _is_same_account(earlier: _Snapshot, later: _Snapshot) -> bool:
    """Of two with one account name, or with none."""
    if earlier.document.name == later.document.name:
        return True
    if not earlier.held_away & later.held_away:
        return False  # a held-away copy of a connected account, which the duplication check must see
    if later.account:
        return True
    is_dated_apart = earlier.as_of and later.as_of and earlier.as_of != later.as_of
    if earlier.document.round == later.document.round and not is_dated_apart:
        return False  # as likely two accounts on one model, so both count and the duplication check asks
    shared = len(earlier.securities & later.securities)
    return 2 * shared > min(len(earlier.securities), len(later.securities))


def _is_late_arrival(snapshot: _Snapshot, rival: _Snapshot) -> bool:
    """Under the same file name it is a correction, and the date may be what it corrects."""
    is_older = snapshot.as_of and rival.as_of and snapshot.as_of < rival.as_of
    return bool(is_older) and snapshot.document.name != rival.document.name


def _own_balances(
    current: Sequence[_Snapshot], snapshots: Sequence[_Snapshot]
) -> Iterator[tuple[tuple[str, ...], Balance]]:
    """A file's figures count for as long as every account that they cover does."""
    for document in dict.fromkeys(snapshot.document for snapshot in current):
        own = [snapshot for snapshot in snapshots if snapshot.document is document]
        for balance in document.contents.balances:
            key = match_key(balance.account)
            covered = [s for s in own if balance.account is None or match_key(s.account) == key]
            if all(snapshot in current for snapshot in covered):
                yield tuple(snapshot.account for snapshot in covered), balance


def _notes(current: Sequence[_Snapshot], snapshots: Sequence[_Snapshot]) -> Iterator[str]:
    """Only what a reader might not expect: a newer export of a named account needs no remark."""
    replaced = {old for snapshot in snapshots for old in snapshot.replaced}
    for snapshot in snapshots:
        name = snapshot.document.name
        if snapshot not in current and snapshot not in replaced:
            yield f"{name} is not used for {snapshot.account or 'its account'}: another has later marks."
        for old in snapshot.replaced if snapshot in current else ():
            if old.document.name != name and not snapshot.account:
                yield f"{name} replaced {old.document.name}: they name no account and hold much the same."
            elif old.document.name != name and old.securities.isdisjoint(snapshot.securities):
                yield (
                    f"{name} replaced {old.document.name} for {snapshot.account}, though they share no "
                    "holding. If these are two accounts, give them different names."
                )


def _is_outdated(
    reported: Document, current: Sequence[_Snapshot], snapshots: Sequence[_Snapshot], longest_wait: timedelta
) -> bool:
    stated_on = min((b.as_of for b in reported.contents.balances if b.as_of), default=None)
    valued_on = max((snapshot.as_of for snapshot in current if snapshot.as_of), default=None)
    if stated_on and valued_on:
        return stated_on < valued_on and business_days_between(stated_on, valued_on) > 0
    return any(_outdates(snapshot, reported, longest_wait) for snapshot in snapshots)


def _outdates(snapshot: _Snapshot, reported: Document, longest_wait: timedelta) -> bool:
    """Without dates to compare, only the order of delivery tells which positions a value is about."""
    document = snapshot.document
    if document.modified_at is None or reported.modified_at is None:
        return False
    wait = document.modified_at - reported.modified_at
    if wait <= timedelta(0) and document.round <= reported.round:
        return False
    if not snapshot.replaced:
        return wait > longest_wait
    if snapshot.as_of and all(old.as_of == snapshot.as_of for old in snapshot.replaced):
        return False  # a correction for the same day
    came_together = document.round == reported.round and wait <= longest_wait
    return not came_together or any(old.document.round == reported.round for old in snapshot.replaced)


def _with_reported(household: Household, balances: Sequence[Balance]) -> Household:
    """A value given for an account takes the place of its file's own total."""
    names = {match_key(position.account): position.account for position in household.positions}
    given: dict[tuple[str, ...], Decimal] = {
        (names.get(match_key(b.account), b.account),): b.amount for b in balances if b.account is not None
    }
    totals = [total for total in household.totals if total.accounts not in given]
    stated = next((position.currency for position in household.positions if position.currency), None)
    foreign = {b.currency for b in balances if b.currency and stated and not can_mean(b.currency, stated)}
    return replace(
        household,
        currencies=sorted({*household.currencies, *foreign}),
        given_value=next((balance.amount for balance in balances if balance.account is None), None),
        totals=[*(StatedTotal(accounts, amount) for accounts, amount in given.items()), *totals],
    )

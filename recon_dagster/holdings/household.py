"""Puts a household together from what is current in all of its files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.core.currencies import can_mean
from recon_dagster.core.money import ZERO
from recon_dagster.holdings import questions
from recon_dagster.holdings.models import (
    Balance,
    BalanceKind,
    Document,
    Doubt,
    Household,
    LeftOut,
    Position,
    Renewal,
    Role,
    StatedTotal,
    Transaction,
    match_key,
    total_value,
)
from recon_dagster.holdings.positions import PositionMaker
from recon_dagster.holdings.rules.sweeps import with_sweeps_once
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.holdings.snapshots import History, Snapshot
from recon_dagster.intake.calendars import business_days_between


def assemble(documents: Sequence[Document], settings: HoldingsSettings, answers: Answers) -> Household:
    """`documents` are in order of delivery."""
    by_role = {role: [document for document in documents if document.role is role] for role in (*Role, None)}
    history = History([d for d in documents if d.role in (Role.POSITIONS, Role.CASH)], answers)
    # The household's own sleeves come after the firm's, and so overrule them.
    own_sleeves = [document for document in by_role[Role.SLEEVES] if document.household][-1:]
    sleeves = [*[d for d in by_role[Role.SLEEVES] if not d.household][-1:], *own_sleeves]
    tags = {match_key(tag.symbol): tag.sleeve for document in sleeves for tag in document.contents.sleeves}
    maker = PositionMaker(tags, answers, settings.currency)
    held = {snapshot: maker.positions(snapshot.document, snapshot.lines) for snapshot in history.current}
    positions = [position for own in held.values() for position in own]
    balances = list(_own_balances(history, held))
    entries = _transactions(by_role[Role.TRANSACTIONS])
    reported, returns = by_role[Role.REPORTED_VALUE][-1:], by_role[Role.RETURNS][-1:]
    in_use = [
        *(s.document for s in held),
        *sleeves,
        *(d for d, _ in entries),
        *reported,
        *returns,
        *by_role[None],
    ]
    doubts = [
        *(doubt for document in dict.fromkeys(in_use) for doubt in questions.about_file(document, answers)),
        *(Doubt(question, withholds=True) for question in history.questions),
        *maker.doubts,
    ]
    entries = [(document, _understood(document, entry, answers, doubts)) for document, entry in entries]
    totals = [(covered, balance) for covered, balance in balances if balance.kind == BalanceKind.TOTAL]
    currencies = {position.currency or settings.currency for position in positions}
    household = Household(
        positions=positions,
        totals=[_stated_total(balance.amount, covered, held) for covered, balance in totals],
        accruals=[balance for _, balance in balances if balance.kind == BalanceKind.ACCRUAL],
        transactions=[entry for _, entry in entries],
        returns=[entry for document in returns for entry in document.contents.returns],
        currencies=sorted(currencies | _foreign([balance for _, balance in totals], positions)),
        notes=[
            *history.notes(),
            *maker.notes,
            *(f"{d.name} is set aside." for d in by_role[Role.IGNORE][-3:]),
        ],
        left_out=[LeftOut(s.account, by, s.key, held[s]) for s in held if (by := history.left_out_by(s))],
        doubts=doubts,
    )
    longest_wait = timedelta(hours=settings.reconciliation.undated_value_hours)
    if reported and _is_outdated(reported[0], history, longest_wait):
        note = f"{reported.pop().name} is older than the positions, so it was not compared with them."
        household = replace(household, value_is_outdated=True, notes=[*household.notes, note])
    elif reported:
        household = _with_reported(household, reported[0].contents.balances)
    earlier = PositionMaker(tags, answers, settings.currency)
    household = replace(household, renewal=_renewal(history, held, earlier, entries, reported))
    return with_sweeps_once(household, [b for _, b in balances if b.kind == BalanceKind.SWEEP])


def _own_balances(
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


def _stated_total(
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


def _transactions(documents: Sequence[Document]) -> list[tuple[Document, Transaction]]:
    """A history comes in instalments, which may overlap, and in corrected versions under the same name."""

    def facts(entry: Transaction) -> tuple[object, ...]:
        return match_key(entry.account), match_key(entry.symbol), match_key(entry.type), entry.amount

    kept: list[tuple[Document, Transaction]] = []
    for document in documents:
        entries = document.contents.transactions
        accounts, days = (
            {match_key(entry.account) for entry in entries},
            [entry.traded_on for entry in entries],
        )
        earlier = [(d, e) for d, e in kept if d.has_path_of(document) and match_key(e.account) in accounts]
        is_redated = Counter(facts(entry) for _, entry in earlier) == Counter(map(facts, entries))
        corrected = {id(e) for _, e in earlier if is_redated or min(days) <= e.traded_on <= max(days)}
        kept = [(d, entry) for d, entry in kept if id(entry) not in corrected]
        known = Counter((entry.traded_on, facts(entry)) for _, entry in kept)
        for entry in entries:
            known[key := (entry.traded_on, facts(entry))] -= 1
            kept += [(document, entry)] * (known[key] < 0)
    return kept


def _understood(document: Document, entry: Transaction, answers: Answers, doubts: list[Doubt]) -> Transaction:
    if not entry.type:
        return entry
    if not (meaning := questions.meaning_of(document, "type", entry.type, answers)):
        row, cash = Source(document.delivery_id, entry.row), {"": abs(entry.amount or ZERO)}
        doubts.append(Doubt(questions.about_value(document, "type", entry.type, row, cash)))
    return replace(entry, type=meaning or "ignore")


def _renewal(
    history: History,
    held: dict[Snapshot, list[Position]],
    maker: PositionMaker,
    entries: Sequence[tuple[Document, Transaction]],
    reported: Sequence[Document],
) -> Renewal | None:
    baselines = {new: _baseline(new) for new in held if new.replaced}
    renewed = {new: old for new, old in baselines.items() if not _corrects_to_known_value(new, old, reported)}
    if not renewed:
        return None
    # Money that moves to an account which the same export gains or loses has not left the household.
    files, old_files = (
        {new.document for new in renewed},
        {s.document for old in renewed.values() for s in old},
    )
    before = [
        *(s for old in renewed.values() for s in old),
        *(s for s in history.closed if s.document in old_files),
    ]
    after = [new for new in held if new in renewed or (new.document in files and not new.replaced)]
    unchanged = {match_key(snapshot.account) for snapshot in held if snapshot not in after} - {""}

    def lies_between(document: Document, entry: Transaction) -> bool:
        own = [new for new in renewed if match_key(new.account) == match_key(entry.account)]
        return (bool(own) or match_key(entry.account) not in unchanged) and any(
            old.as_of < entry.traded_on <= new.as_of
            if old.as_of and new.as_of
            else document.round > old.document.round
            for new in own or renewed
            for old in renewed[new]
        )

    return Renewal(
        [position for snapshot in before for position in maker.positions(snapshot.document, snapshot.lines)],
        [position for snapshot in after for position in held[snapshot]],
        [entry for document, entry in entries if lies_between(document, entry)],
    )


def _baseline(snapshot: Snapshot) -> list[Snapshot]:
    """A correction is compared with what the corrected file was compared with."""
    old = snapshot.replaced
    while all(map(snapshot.is_same_day, old)) and (older := [each for s in old for each in s.replaced]):
        old = older
    return old


def _corrects_to_known_value(new: Snapshot, old: Sequence[Snapshot], reported: Sequence[Document]) -> bool:
    """Reconciliation judges a correction whose reported value or own total was stated before it."""

    def totals(snapshot: Snapshot) -> list[Decimal]:
        return [b.amount for b in snapshot.document.contents.balances if b.kind == BalanceKind.TOTAL]

    if any(map(new.is_dated_apart, old)):
        return False
    is_reported = any(document.round < new.document.round for document in reported)
    return is_reported or (bool(totals(new)) and totals(new) == totals(old[0]))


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


def _with_reported(household: Household, balances: Sequence[Balance]) -> Household:
    """A value given for an account takes the place of its file's own total."""
    names = {match_key(position.account): position.account for position in household.positions}
    given: dict[tuple[str, ...], Decimal] = {
        (names.get(match_key(b.account), b.account),): b.amount for b in balances if b.account is not None
    }
    totals = [total for total in household.totals if total.accounts not in given]
    return replace(
        household,
        currencies=sorted({*household.currencies, *_foreign(balances, household.positions)}),
        given_value=next((balance.amount for balance in balances if balance.account is None), None),
        totals=[*(StatedTotal(accounts, amount) for accounts, amount in given.items()), *totals],
    )


def _foreign(balances: Sequence[Balance], positions: Sequence[Position]) -> set[str]:
    stated = next((position.currency for position in positions if position.currency), None)
    return {b.currency for b in balances if b.currency and stated and not can_mean(b.currency, stated)}

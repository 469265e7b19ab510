"""Puts a household together from what is current in all of its files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.core import clock
from recon_dagster.core.money import ZERO
from recon_dagster.holdings.models import BalanceKind, Document, Role, Transaction, UnreadKind, match_key
from recon_dagster.holdings.models.reviews import Doubt, Household, LeftOut
from recon_dagster.holdings.rules import questions
from recon_dagster.holdings.rules.household import stated_values
from recon_dagster.holdings.rules.household.positions import PositionMaker
from recon_dagster.holdings.rules.household.renewals import renewal_of
from recon_dagster.holdings.rules.household.snapshots import History
from recon_dagster.holdings.rules.household.sweeps import with_sweeps_once
from recon_dagster.holdings.settings import HoldingsSettings


def assemble(documents: Sequence[Document], settings: HoldingsSettings, answers: Answers) -> Household:
    """`documents` are in order of delivery."""
    by_role = {role: [document for document in documents if document.role is role] for role in (*Role, None)}
    history = History([d for d in documents if d.role in (Role.POSITIONS, Role.CASH)], answers)
    sleeves, returns = _sleeves_in_force(by_role[Role.SLEEVES]), by_role[Role.RETURNS][-1:]
    longest_wait = timedelta(hours=settings.reconciliation.undated_value_hours)
    reported = stated_values.values_in_force(by_role[Role.REPORTED_VALUE], history, longest_wait)
    outdated = [] if reported else by_role[Role.REPORTED_VALUE][-1:]
    entries = _transactions(by_role[Role.TRANSACTIONS])
    in_use = [*(s.document for s in history.current), *(d for d, _ in entries), *sleeves, *reported, *returns]

    tags = {match_key(tag.symbol): tag.sleeve for document in sleeves for tag in document.contents.sleeves}
    maker, makes_earlier = (PositionMaker(tags, answers, settings.currency) for _ in range(2))
    held = {snapshot: maker.positions(snapshot.document, snapshot.lines) for snapshot in history.current}
    positions = [position for own in held.values() for position in own]
    in_use_or_unclear = dict.fromkeys([*in_use, *by_role[None]])
    doubts = [
        *(doubt for document in in_use_or_unclear for doubt in questions.about_file(document, answers)),
        *(Doubt(question, withholds=True) for question in history.questions),
        *maker.doubts,
    ]
    entries = [(document, _understood(document, entry, answers, doubts)) for document, entry in entries]
    balances = list(stated_values.own_balances(history, held))
    totals = [(covered, balance) for covered, balance in balances if balance.kind == BalanceKind.TOTAL]
    currencies = {position.currency or settings.currency for position in positions}
    household = Household(
        positions=positions,
        totals=[stated_values.stated_total(balance.amount, covered, held) for covered, balance in totals],
        accruals=[balance for _, balance in balances if balance.kind == BalanceKind.ACCRUAL],
        transactions=[entry for _, entry in entries],
        returns=[entry for document in returns for entry in document.contents.returns],
        currencies=sorted(currencies | stated_values.foreign_currencies([b for _, b in totals], currencies)),
        received_on={d.delivery_id: (d.received_at or clock.now()).date() for d in in_use},
        last_days={
            (document.delivery_id, each.row): date.fromisoformat(each.text)
            for document in in_use_or_unclear
            for each in document.contents.unread
            if each.kind == UnreadKind.LAST_DAY
        },
        value_is_outdated=bool(outdated),
        notes=[
            *history.notes(),
            *maker.notes,
            *(f"{name} is set aside." for name in dict.fromkeys(d.name for d in by_role[Role.IGNORE])),
            *(f"{d.name} is older than the positions, so it was not compared with them." for d in outdated),
        ],
        renewal=renewal_of(history, held, makes_earlier, entries, reported and by_role[Role.REPORTED_VALUE]),
        left_out=[LeftOut(s.account, by, s.key, held[s]) for s in held if (by := history.left_out_by(s))],
        never_delivered=stated_values.never_delivered(by_role[Role.REPORTED_VALUE], reported, history),
        doubts=[_in_currency(doubt, min(currencies, default=settings.currency)) for doubt in doubts],
    )
    household = stated_values.with_reported(household, [b for d in reported for b in d.contents.balances])
    if household.given_value is None:
        # Only the household's own value shows that an account without a household is not part of it.
        strays = [Doubt(question) for d in dict.fromkeys(in_use) for question in questions.about_strays(d)]
        household = replace(household, doubts=[*household.doubts, *strays])
    return with_sweeps_once(household, [b for _, b in balances if b.kind == BalanceKind.SWEEP])


def _in_currency(doubt: Doubt, currency: str) -> Doubt:
    """Cash from a file that states no currency is in the household's."""
    cash = {code or currency: amount for code, amount in doubt.question.cash.items()}
    return replace(doubt, question=replace(doubt.question, cash=cash))


def _sleeves_in_force(documents: Sequence[Document]) -> list[Document]:
    """The firm's newest, and then the household's own, which overrules it."""
    return [*[d for d in documents if not d.household][-1:], *[d for d in documents if d.household][-1:]]


def _transactions(documents: Sequence[Document]) -> list[tuple[Document, Transaction]]:
    """A history comes in instalments, which may overlap, and in corrected versions under the same name."""

    def facts(entry: Transaction) -> tuple[object, ...]:
        return match_key(entry.account), match_key(entry.symbol), match_key(entry.type), entry.amount

    kept: list[tuple[Document, Transaction]] = []
    for document in documents:
        entries = document.contents.transactions
        accounts = {match_key(entry.account) for entry in entries}
        days = [entry.traded_on for entry in entries]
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

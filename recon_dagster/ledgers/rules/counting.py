"""Which entries count, of all that one side has sent for an account. Each movement counts once.

Statements whose balances follow each other share no entry, however alike two of them look. Any others
may overlap, and their entries are paired copy for copy. The copy that came first is the one that counts.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.canonical import short_id
from recon_dagster.core.money import readable
from recon_dagster.core.text import folded
from recon_dagster.formats.bank.models import Balance, Entry, Statement, Status
from recon_dagster.ledgers.models import Fault, Item, Sent
from recon_dagster.ledgers.rules import continuity

SENT_AGAIN = "sent_or_paid_again"
VANISHED = "vanished_entry"
AGAIN, NO_CASH, WITHDRAWN = "sent again", "no cash", "withdrawn"


@dataclass(frozen=True)
class Counted:
    items: list[Item]
    set_aside: list[tuple[Item, str]]  # each with the reason: its status, or one of the three above
    repeats: list[Sent]  # statements that were sent twice, or replaced by a correction
    opening: Decimal | None  # before the first item, as the statements give it
    closing: Decimal | None  # after the last
    faults: list[Fault]
    questions: list[Question]


@dataclass(eq=False, slots=True)
class _Movement:
    item: Item
    sent: Sent
    runs: list[int]  # the runs of statements that hold it; each holds it once


@dataclass
class _Ledger:
    movements: dict[Sent, list[_Movement]] = field(default_factory=dict)  # what each statement holds
    by_day: dict[date | None, list[_Movement]] = field(default_factory=lambda: defaultdict(list))
    set_aside: list[tuple[Item, str]] = field(default_factory=list)
    withdrawn: set[_Movement] = field(default_factory=set)
    questions: list[Question] = field(default_factory=list)


def count(statements: Sequence[Sent]) -> Counted:
    """`statements` are of one side, account and currency, in order of arrival."""
    ledger = _Ledger()
    current, repeats = _without_repeats(statements)
    for sent, reason in repeats.items():
        ledger.set_aside += [(item, reason) for item in sent.items]
    current = list(_dated_by_arrival(current))
    runs = continuity.runs(current)
    for sent in current:
        _add(ledger, sent, runs[sent])
    held = {
        sent: [movement.item for movement in own if movement not in ledger.withdrawn]
        for sent, own in ledger.movements.items()
    }
    chain = continuity.follow(held)
    items = sorted({i.number: i for own in held.values() for i in own}.values(), key=lambda i: i.number)
    return Counted(
        items,
        sorted(ledger.set_aside, key=lambda pair: pair[0].number),
        list(repeats),
        chain.opening,
        chain.closing,
        chain.faults,
        [*ledger.questions, *chain.questions],
    )


def _without_repeats(statements: Sequence[Sent]) -> tuple[list[Sent], dict[Sent, str]]:
    """A statement with the same balances, dates and amounts as an earlier one is that one, in any format."""
    kept: dict[Hashable, Sent] = {}
    faulty: list[Hashable] = []
    repeats = {}
    for sent in statements:
        statement = sent.statement
        key: Hashable = sent
        if statement.balances_add_up and not statement.faults and statement.format != "table":
            amounts = frozenset(Counter((entry.day, entry.amount) for entry in statement.booked).items())
            # Two statements of one day can both end where they began, and then only their numbers differ.
            key = (
                statement.opening,
                statement.closing,
                amounts,
                "" if statement.entry_sum else statement.sequence,
            )
        if key in kept:
            repeats[sent] = AGAIN
            continue
        if statement.is_correction:
            for replaced in [k for k, old in kept.items() if old.statement.ends_on == statement.ends_on]:
                repeats[kept.pop(replaced)] = WITHDRAWN
        for mended in [k for k in faulty if k in kept and _mends(statement, kept[k].statement)]:
            repeats[kept.pop(mended)] = WITHDRAWN
        kept[key] = sent
        faulty += [key] * (not _is_sound(statement) and statement.opening is not None)
    return list(kept.values()), repeats


def _dated_by_arrival(statements: Sequence[Sent]) -> Iterator[Sent]:
    """A table's opening balance has the day of its first entry, and the books may date one back.

    One that starts from the last one's closing balance, and repeats no entry, follows it all the same.
    """
    seen: set[Hashable] = set()
    end: Balance | None = None
    for sent in statements:
        statement, own = sent.statement, set(map(_by_amount, sent.statement.booked))
        start, last = statement.opening, continuity.days_of(statement)[1]
        if statement.format == "table" and start and start.day and end and end.day:
            is_dated_back = start.amount == end.amount and start.day < end.day <= last
            if is_dated_back and seen.isdisjoint(own):
                sent = replace(sent, statement=replace(statement, opening=end))
        yield sent
        seen |= own
        end = end if end and end.day and last < end.day else statement.closing


def _is_sound(statement: Statement) -> bool:
    return statement.balances_add_up is not False and not statement.faults


def _mends(later: Statement, faulty: Statement) -> bool:
    """It adds up from the same balance and day, and goes at least as far."""
    (first, last), (faulty_first, faulty_last) = continuity.days_of(later), continuity.days_of(faulty)
    is_the_same = (later.opening, later.sequence, first) == (faulty.opening, faulty.sequence, faulty_first)
    return is_the_same and last >= faulty_last and bool(later.balances_add_up) and _is_sound(later)


def _add(ledger: _Ledger, sent: Sent, run: int) -> None:
    booked = []
    for item in sent.items:
        if item.entry.status is not Status.BOOKED or not item.entry.amount:
            ledger.set_aside.append((item, item.entry.status.value if item.entry.amount else NO_CASH))
        else:
            booked.append(item)
    first, last = continuity.days_of(sent.statement)
    earlier = [
        movement
        for day, own in ledger.by_day.items()
        if day is None or first <= day <= last
        for movement in own
        if run not in movement.runs and movement not in ledger.withdrawn
    ]
    copies = _copies(booked, sent.statement, earlier) if earlier else {}
    if len(copies) == 1 and _is_paid_again(ledger, sent, booked, copies):
        copies = {}
    own = []
    for item in booked:
        if movement := copies.get(item.number):
            movement.runs.append(run)
            ledger.set_aside.append((item, AGAIN))
        else:
            ledger.by_day[item.entry.day].append(movement := _Movement(item, sent, [run]))
        own.append(movement)
    ledger.movements[sent] = own
    names = {name for item in booked if item.number not in copies for name in _names(item.entry)}
    for movement in (movement for movement in earlier if run not in movement.runs):
        is_covered = bool(copies) and first < (movement.item.entry.day or first) < last
        if is_covered or not names.isdisjoint(_names(movement.item.entry)):
            _ask_about_vanished(ledger, sent, movement)


def _copies(
    items: Sequence[Item], statement: Statement, earlier: Sequence[_Movement]
) -> dict[int, _Movement]:
    """By an item's number, the earlier movement that it repeats."""
    copies: dict[int, _Movement] = {}
    taken: set[_Movement] = set()
    for key_of in (_by_id, _by_wording, _by_amount):
        waiting = defaultdict(list)
        for movement in reversed(earlier):
            # Two formats word an entry differently, so between them its day and amount must do.
            is_comparable = key_of is not _by_amount or movement.sent.statement.format != statement.format
            if is_comparable and movement not in taken and (key := key_of(movement.item.entry)):
                waiting[key].append(movement)
        for item in items if waiting else ():
            if item.number not in copies and (own := waiting.get(key_of(item.entry))):
                copies[item.number] = own.pop()
                taken.add(copies[item.number])
    return copies


def _by_amount(entry: Entry) -> Hashable:
    return entry.day, entry.amount


def _by_wording(entry: Entry) -> Hashable:
    words = "".join((*entry.references, entry.counterparty, entry.text))
    return entry.day, entry.amount, "".join(folded(words).split())


def _by_id(entry: Entry) -> Hashable:
    """Some senders number each file's entries from 1, so a short id names nothing by itself."""
    return (entry.day, entry.amount, entry.bank_id) if len(entry.bank_id) > 5 else None


def _names(entry: Entry) -> list[Hashable]:
    """What an entry keeps when its amount is corrected."""
    return [(entry.day, entry.bank_id)] if _by_id(entry) else []


def _is_paid_again(ledger: _Ledger, sent: Sent, booked: Sequence[Item], copies: dict[int, _Movement]) -> bool:
    """One equal entry is no proof of an overlap, unless an id, a reference or the balances say so."""
    ((number, movement),) = copies.items()
    item = next(item for item in booked if item.number == number)
    entry, earlier = item.entry, movement.item.entry
    if _by_id(entry) and _by_id(earlier) and movement.sent.statement.format == sent.statement.format:
        return entry.bank_id != earlier.bank_id
    has_balances = sent.statement.closing is not None and movement.sent.statement.closing is not None
    is_same_file = len(booked) == len(ledger.movements[movement.sent]) == 1 and entry == earlier
    if has_balances or is_same_file or set(entry.references) & set(earlier.references):
        return False
    question = _question(
        sent,
        item,
        SENT_AGAIN,
        f"{sent.label} repeats one entry of {movement.sent.label}: {_described(entry)}. "
        "Was it sent again, or paid again?",
        {"sent_again": "It is one payment, and counts once.", "paid_again": "They are two payments."},
    )
    return _answer(ledger, sent, question) == "paid_again"


def _ask_about_vanished(ledger: _Ledger, sent: Sent, movement: _Movement) -> None:
    question = _question(
        sent,
        movement.item,
        VANISHED,
        f"{sent.label} covers the day of an entry in {movement.sent.label}, and lacks it: "
        f"{_described(movement.item.entry)}. Was it withdrawn, or left out?",
        {"withdrawn": "It was removed or corrected, and no longer counts.", "left_out": "It still counts."},
    )
    if _answer(ledger, sent, question) == "withdrawn":
        ledger.withdrawn.add(movement)
        ledger.set_aside.append((movement.item, WITHDRAWN))


def _question(sent: Sent, item: Item, kind: str, text: str, choices: dict[str, str]) -> Question:
    statement = sent.statement
    return Question(
        sent.file.origin.source,
        kind,
        short_id(statement.account, statement.currency, _by_wording(item.entry), sent.file.name),
        text,
        choices,
        lasting=True,
        rows=[Source(item.delivery_id, item.entry.row, _described(item.entry))],
        cash={statement.currency: abs(item.entry.amount)},
    )


def _answer(ledger: _Ledger, sent: Sent, question: Question) -> str | None:
    answer = sent.file.origin.answers.to(question.source, question.kind, question.thing)
    ledger.questions += [question] * (answer is None)
    return answer


def _described(entry: Entry) -> str:
    words = entry.counterparty or entry.text or " ".join(entry.references)
    return f"{readable(entry.amount, 2)} on {entry.day}{f', {words}' if words else ''}"

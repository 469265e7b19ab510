"""Which entries count, of all that one side has sent for an account. Each movement counts once.

Statements whose balances follow each other share no entry, however alike two of them look. Any others
may overlap, and their entries are paired copy for copy. The copy that came first is the one that counts.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.questions import Question
from recon_dagster.formats.bank.models import Balance, Entry, Statement, Status
from recon_dagster.ledgers.models import Fault, Item, Sent
from recon_dagster.ledgers.rules import continuity, revisions
from recon_dagster.ledgers.rules.repeats import AGAIN, WITHDRAWN, without_repeats
from recon_dagster.ledgers.rules.revisions import answer_to, by_wording

NO_CASH = "no cash"
_MOST_ALIKE_BY_CHANCE = 3  # different entries that are all paid twice on one day


@dataclass(frozen=True)
class Counted:
    items: list[Item]
    set_aside: list[tuple[Item, str]]  # each with the reason: its status, AGAIN, WITHDRAWN or NO_CASH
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
    withdrawn: dict[_Movement, Sent] = field(
        default_factory=dict
    )  # each with the statement that took it back
    questions: list[Question] = field(default_factory=list)


def count(statements: Sequence[Sent]) -> Counted:
    """`statements` are of one side, account and currency, in order of arrival."""
    ledger = _Ledger()
    current, repeats = without_repeats(statements, ledger.questions)
    for sent, reason in repeats.items():
        ledger.set_aside += [(item, reason) for item in sent.items]
    current = list(_dated_by_arrival(current))
    runs = continuity.runs(current)
    for sent in current:
        _add(ledger, sent, runs[sent])
    held = dict(_held(ledger))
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


def _held(ledger: _Ledger) -> Iterator[tuple[Sent, list[Item]]]:
    """Each statement with its items. Its balances lose what a later one took back."""
    arrival = {sent: at for at, sent in enumerate(ledger.movements)}
    for sent, own in ledger.movements.items():
        gone = (
            (movement.item.entry, movement in own)
            for movement, by in ledger.withdrawn.items()
            if arrival[sent] < arrival[by]
        )
        items = [movement.item for movement in own if movement not in ledger.withdrawn]
        yield revisions.without(sent, gone), items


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
    asked = len(ledger.questions)
    copies = copies and _sent_again(ledger, sent, booked, copies)
    overlaps = bool(copies) and len(ledger.questions) == asked  # what it lacks matters only once that is sure
    own = []
    for item in booked:
        if movement := copies.get(item.number):
            movement.runs.append(run)
            ledger.set_aside.append((item, AGAIN))
        else:
            ledger.by_day[item.entry.day].append(movement := _Movement(item, sent, [run]))
        own.append(movement)
    ledger.movements[sent] = own
    new = [item for item in booked if item.number not in copies]
    for movement in _vanished(ledger, sent, run, new, overlaps):
        question = revisions.vanished_question(sent, movement.sent, movement.item)
        if answer_to(question, sent, ledger.questions) == "withdrawn":
            ledger.withdrawn[movement] = sent
            ledger.set_aside.append((movement.item, WITHDRAWN))


def _vanished(ledger: _Ledger, sent: Sent, run: int, new: Sequence[Item], overlaps: bool) -> list[_Movement]:
    """The earlier movements that this statement leaves out of its days, voids, or gives another amount."""
    voided = {
        mark for item in sent.items if revisions.voids(item.entry) for mark in revisions.marks_of(item.entry)
    }
    ids = {(item.entry.day, item.entry.bank_id) for item in new if revisions.has_id(item.entry)}
    first, last = revisions.covered_days(sent.statement) if overlaps else (1, 0)
    own = set(ledger.movements[sent])
    if overlaps and not new:
        earlier = ledger.movements[sent][0].sent.statement
        last = max(last, revisions.lost_last_day(earlier, sent.statement).toordinal())
        holders = (s for s, held in reversed(ledger.movements.items()) if s is not sent and own <= set(held))
        if (latest := next(holders, None)) and not _is_rolling(ledger, latest):
            first = min(first, revisions.lost_first_day(latest.statement, sent.statement).toordinal())
    days = {day for day, _ in ids}

    def is_gone(movement: _Movement, is_covered: bool) -> bool:
        entry = movement.item.entry
        if run not in movement.runs and (is_covered or (entry.day, entry.bank_id) in ids):
            return True
        return bool(voided) and movement not in own and not voided.isdisjoint(revisions.marks_of(entry))

    return [
        movement
        for day, movements in ledger.by_day.items()
        if (is_covered := bool(day and first <= day.toordinal() <= last)) or voided or day in days
        for movement in movements
        if is_gone(movement, is_covered) and movement not in ledger.withdrawn
    ]


def _is_rolling(ledger: _Ledger, sent: Sent) -> bool:
    """It overlaps an export that began earlier, so this source's exports do lose their first days."""
    first = continuity.days_of(sent.statement)[0]
    earlier = {movement.sent for movement in ledger.movements[sent]}
    return any(continuity.days_of(own.statement)[0] < first for own in earlier)


def _copies(
    items: Sequence[Item], statement: Statement, earlier: Sequence[_Movement]
) -> dict[int, _Movement]:
    """By an item's number, the earlier movement that it repeats."""
    copies: dict[int, _Movement] = {}
    taken: set[_Movement] = set()
    for key_of in (_by_id, by_wording, _by_amount):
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


def _by_id(entry: Entry) -> Hashable:
    return (entry.day, entry.amount, entry.bank_id) if revisions.has_id(entry) else None


def may_be_alike_by_chance(entries: Sequence[Entry]) -> bool:
    """Whether these entries, which two files share, could as well have been paid twice."""
    return len(entries) == 1 or (
        len({entry.day for entry in entries}) == 1
        and not any(entry.references for entry in entries)
        and len(set(map(by_wording, entries))) <= _MOST_ALIKE_BY_CHANCE
    )


def _sent_again(
    ledger: _Ledger, sent: Sent, booked: Sequence[Item], copies: dict[int, _Movement]
) -> dict[int, _Movement]:
    """The copies that are no further payments. A table may be cut in mid-day, between equal entries."""
    items = [item for item in booked if item.number in copies]
    if not may_be_alike_by_chance([item.entry for item in items]):
        return copies
    entry, movement = items[0].entry, copies[items[0].number]
    old, new = movement.sent.statement, sent.statement
    has_balances = new.closing is not None and old.closing is not None
    is_whole = len(copies) == len(ledger.movements[movement.sent])
    (first, last), (old_first, old_last) = continuity.days_of(new), continuity.days_of(old)
    if len(copies) > 1 and (has_balances or is_whole or (first != old_last and last != old_first)):
        return copies
    pairs = {item.number: (_by_id(item.entry), _by_id(copies[item.number].item.entry)) for item in items}
    if old.format == new.format and all(map(all, pairs.values())):
        return {number: copies[number] for number, (one, other) in pairs.items() if one == other}
    is_same_file = is_whole and len(booked) == 1 and entry == movement.item.entry
    if has_balances or is_same_file or set(entry.references) & set(movement.item.entry.references):
        return copies
    question = revisions.sent_again_question(sent, movement.sent, items)
    return {} if answer_to(question, sent, ledger.questions) == "paid_again" else copies

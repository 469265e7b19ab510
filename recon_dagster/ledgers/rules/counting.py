"""Which entries count, of all that one side has sent for an account. Each movement counts once.

Statements whose balances follow each other share no entry, however alike two of them look. Any others
may overlap, and their entries are paired copy for copy. The copy that came first is the one that counts.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.questions import Question
from recon_dagster.formats.bank.models import Balance, Entry, Statement, Status
from recon_dagster.ledgers.models import Fault, Item, Sent
from recon_dagster.ledgers.rules import continuity, revisions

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
    withdrawn: dict[_Movement, Sent] = field(
        default_factory=dict
    )  # each with the statement that took it back
    questions: list[Question] = field(default_factory=list)


def count(statements: Sequence[Sent]) -> Counted:
    """`statements` are of one side, account and currency, in order of arrival."""
    ledger = _Ledger()
    current, repeats = _without_repeats(ledger, statements)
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


def _without_repeats(ledger: _Ledger, statements: Sequence[Sent]) -> tuple[list[Sent], dict[Sent, str]]:
    """A statement with the same balances, dates and amounts as an earlier one is that one, in any format."""
    kept: dict[Hashable, Sent] = {}
    faulty: list[Hashable] = []
    corrections: list[Statement] = []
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
            item = revisions.reworded(kept[key], sent)
            question = item and revisions.reissued_question(sent, kept[key], item)
            if not question or _answer(ledger, sent, question) != "later":
                repeats[sent] = AGAIN
                continue
            repeats[kept[key]] = WITHDRAWN
        if any(_corrects(correction, statement) for correction in corrections):
            repeats[sent] = WITHDRAWN
            continue
        if statement.is_correction:
            corrections.append(statement)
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


def _corrects(correction: Statement, late: Statement) -> bool:
    """An original may come after its correction. A further update of that day starts from another balance."""
    if late.is_correction or (late.ends_on, late.opening) != (correction.ends_on, correction.opening):
        return False
    return late.opening is not None or not set(map(_by_wording, late.booked)).isdisjoint(
        map(_by_wording, correction.booked)
    )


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
    for movement in _vanished(
        ledger, sent, run, [item for item in booked if item.number not in copies], bool(copies)
    ):
        question = revisions.vanished_question(sent, movement.sent, movement.item)
        if _answer(ledger, sent, question) == "withdrawn":
            ledger.withdrawn[movement] = sent
            ledger.set_aside.append((movement.item, WITHDRAWN))


def _vanished(ledger: _Ledger, sent: Sent, run: int, new: Sequence[Item], overlaps: bool) -> list[_Movement]:
    """The earlier movements that this statement leaves out of its days, voids, or gives another amount."""
    voided = {
        mark for item in sent.items if revisions.voids(item.entry) for mark in revisions.marks_of(item.entry)
    }
    ids = {(item.entry.day, item.entry.bank_id) for item in new if revisions.has_id(item.entry)}
    first, last = revisions.covered_days(sent.statement) if overlaps else (1, 0)
    if overlaps and not new:
        earlier = ledger.movements[sent][0].sent.statement
        last = max(last, revisions.lost_last_day(earlier, sent.statement).toordinal())
    days = {day for day, _ in ids}
    own = set(ledger.movements[sent])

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
    return entry.day, entry.amount, revisions.words_of(entry)


def _by_id(entry: Entry) -> Hashable:
    return (entry.day, entry.amount, entry.bank_id) if revisions.has_id(entry) else None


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
    question = revisions.sent_again_question(sent, movement.sent, item)
    return _answer(ledger, sent, question) == "paid_again"


def _answer(ledger: _Ledger, sent: Sent, question: Question) -> str | None:
    answer = sent.file.origin.answers.to(question.source, question.kind, question.thing)
    ledger.questions += [question] * (answer is None)
    return answer

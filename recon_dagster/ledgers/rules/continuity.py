"""Opening + entries is the closing balance, and each statement of an account starts where the last ended."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import groupby, takewhile

from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.money import ZERO, amount_text
from recon_dagster.core.text import capitalised
from recon_dagster.formats.bank.models import Balance, Entry, Statement
from recon_dagster.ledgers.models import Fault, FaultKind, Item, Sent

SKIPPED_NUMBER = "skipped_statement_number"


@dataclass
class Chain:
    opening: Decimal | None = None
    closing: Decimal | None = None
    faults: list[Fault] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


def days_of(statement: Statement) -> tuple[date, date]:
    """The days of its first and last entries, or else those of its balances."""
    days = statement.booked_days or {
        balance.day for balance in (statement.opening, statement.closing) if balance and balance.day
    }
    return min(days, default=date.min), max(days, default=date.min)


def closing_of(statement: Statement) -> Balance | None:
    """None where the balance is of a later day than the entries reach, as it can be in OFX."""
    closing = statement.closing
    return (
        None if closing and statement.ends_on and (closing.day or date.min) > statement.ends_on else closing
    )


def in_order(statements: Iterable[Sent]) -> list[Sent]:
    """By date and number. Among those of one day without numbers, by the balance that each starts from."""

    def place(sent: Sent) -> tuple[date, date, list[int]]:
        statement, (first, last) = sent.statement, days_of(sent.statement)
        opening, closing = statement.opening, closing_of(statement)
        return (opening and opening.day) or first, (closing and closing.day) or last, numbers_of(statement)

    ordered: list[Sent] = []
    for _, equals in groupby(sorted(statements, key=place), place):
        arrived = list(equals)
        waiting = sorted(
            arrived, key=lambda sent: len(sent.items)
        )  # an export before the one that extends it
        while waiting:
            following = (s for s in waiting if ordered and _follows(ordered[-1].statement, s.statement))
            starting = (s for s in waiting if not any(_follows(o.statement, s.statement) for o in waiting))
            # Where the balance swings back, each follows another.
            ordered.append(next(following, None) or next(starting, None) or min(waiting, key=arrived.index))
            waiting.remove(ordered[-1])
    return ordered


def runs(statements: Sequence[Sent]) -> dict[Sent, int]:
    """Statements that follow each other get one number."""
    numbers: dict[Sent, int] = {}
    ends: list[Statement] = []
    for sent in in_order(statements):
        continued = (at for at in reversed(range(len(ends))) if _follows(ends[at], sent.statement))
        numbers[sent] = next(continued, len(ends))
        ends[numbers[sent] : numbers[sent] + 1] = [sent.statement]
    return numbers


def own_faults(sent: Sent) -> Iterator[Fault]:
    """What is wrong with a statement by itself."""
    statement = sent.statement
    for fault in statement.faults:
        yield _fault(FaultKind.WRONG_TOTAL, sent, f"{_named(sent)}: {fault}.")
    # A table's fault above has named the row at which its balances go wrong.
    if (
        statement.opening
        and statement.closing
        and not statement.balances_add_up
        and statement.format != "table"
    ):
        expected = statement.opening.amount + statement.entry_sum
        figures = statement.opening.amount, expected, statement.closing.amount
        start, made, end = (amount_text(figure, statement.currency) for figure in figures)
        text = f"{_named(sent)} opens at {start}, and its entries make that {made}, but it closes at {end}."
        yield _fault(FaultKind.WRONG_SUM, sent, text, statement.closing.amount - expected)


def follow(held: Mapping[Sent, Sequence[Item]]) -> Chain:
    """`held` gives each statement's counted items, in order of arrival. Those that overlap share some."""
    chain, seen = Chain(), dict[int, Item]()
    before: Sent | None = None  # the last statement that had a balance
    moved, reach = ZERO, date.min
    for sent in in_order(held):
        statement, items = sent.statement, held[sent]
        chain.faults += own_faults(sent)
        new, (_, last) = [item for item in items if item.number not in seen], days_of(statement)
        added, closing = _sum(new), closing_of(statement)
        if items and not new and _is_restated(sent, held):
            continue
        # An export that lies within an earlier one ends before some of the entries that are known.
        later = ZERO
        if last < reach and len(new) < len(items):
            later = _sum(item for item in seen.values() if (item.entry.day or last) > last)
        if statement.is_continued and before is None:
            text = f"{_named(sent)} goes on from a page that is missing."
            chain.faults.append(_fault(FaultKind.GAP, sent, text))
        # The balance after all earlier statements, as this one has it.
        stated: Decimal | None
        if statement.opening:
            stated = statement.opening.amount + statement.entry_sum - added + later
        else:
            stated = closing.amount - added + later if closing else None
        if stated is not None and chain.closing is None:
            chain.opening = stated - moved
        elif stated is not None and before and chain.closing is not None:
            if stated != chain.closing:
                chain.faults.append(_gap(before, sent, stated - chain.closing))
            elif question := _skipped_number(before, sent):
                chain.questions.append(question)
        level = chain.closing if stated is None else stated
        chain.closing = closing.amount + later if closing else None if level is None else level + added
        before = before if stated is None or later else sent
        seen |= {item.number: item for item in new}
        moved, reach = moved + added, max(reach, last)
    if before and before.statement.continues:
        chain.faults.append(
            _fault(FaultKind.GAP, before, f"{_named(before)} goes on in a page that is missing.")
        )
    return chain


def _is_restated(sent: Sent, held: Mapping[Sent, Sequence[Item]]) -> bool:
    """A later export from the same balance has all its entries, and one dated before them."""
    start, first = opening_of(sent.statement), days_of(sent.statement)[0]
    return start is not None and any(
        days_of(later.statement)[0] < first
        and (opening := opening_of(later.statement))
        and opening.amount == start.amount
        and {item.number for item in held[sent]} <= {item.number for item in held[later]}
        for later in takewhile(lambda other: other is not sent, reversed(list(held)))
    )


def _follows(earlier: Statement, later: Statement) -> bool:
    opening, closing = opening_of(later), closing_of(earlier)
    if earlier is later or closing is None or opening is None or opening.amount != closing.amount:
        return False
    # Some banks date the opening balance of each of a day's statements the day before.
    is_of_one_day = earlier.entry_sum and earlier.booked_days == later.booked_days == {closing.day}
    is_later = is_of_one_day or (opening.day or date.max) >= (closing.day or date.min)
    return bool(is_later) and not _begins_with_end_of(later, earlier)


def opening_of(statement: Statement) -> Balance | None:
    """Where only the closing balance is stated, as in OFX, the entries lead back to it."""
    if statement.opening or not (closing := closing_of(statement)):
        return statement.opening
    return Balance(closing.amount - statement.entry_sum, days_of(statement)[0])


def _begins_with_end_of(later: Statement, earlier: Statement) -> bool:
    """The balances still follow where entries that cancel out are sent again."""
    if numbers_of(later) > numbers_of(earlier) and days_of(later)[1] == days_of(earlier)[1]:
        return False
    moved = ZERO
    for count, entry in enumerate(later.booked[: len(earlier.booked)], 1):
        moved += entry.amount
        if not moved and _wordings(later.booked[:count]) == _wordings(earlier.booked[-count:]):
            return True
    return False


def _wordings(entries: Sequence[Entry]) -> list[tuple[object, ...]]:
    return [(entry.day, entry.amount, entry.references, entry.counterparty, entry.text) for entry in entries]


def _gap(before: Sent, sent: Sent, difference: Decimal) -> Fault:
    text = (
        f"{_named(sent)} does not follow {before.label}: the balance moves by "
        f"{amount_text(difference, sent.statement.currency)} between them, with no entry. "
        "A statement may be missing."
    )
    return _fault(FaultKind.GAP, sent, text, difference)


def _skipped_number(before: Sent, sent: Sent) -> Question | None:
    """The missing statement's entries may cancel out. But some banks number statements by the day."""
    earlier, later = numbers_of(before.statement), numbers_of(sent.statement)
    if not earlier or not later or before.statement.format != sent.statement.format:
        return None
    at = 1 if earlier[0] == later[0] and len(earlier) == len(later) == 2 else 0
    origin, statement = sent.file.origin, sent.statement
    question = Question(
        origin.source,
        SKIPPED_NUMBER,
        f"{statement.account} {statement.sequence} {days_of(statement)[1]}",
        f"{_named(sent)} comes after {before.label}, and the balances follow. Is none missing between?",
        {"nothing_missing": "The bank skips numbers, or the statements between them are empty."},
        lasting=True,
        rows=[Source(origin.delivery_id, statement.row, sent.label)],
    )
    return question if later[at] > earlier[at] + 1 and not question.is_answered(origin.answers) else None


def numbers_of(statement: Statement) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,18}", statement.sequence)]


def _sum(items: Iterable[Item]) -> Decimal:
    return sum((item.entry.amount for item in items), ZERO)


def _named(sent: Sent) -> str:
    return sent.label if sent.statement.format == "table" else capitalised(sent.label)


def _fault(kind: FaultKind, sent: Sent, text: str, amount: Decimal | None = None) -> Fault:
    origin = sent.file.origin
    return Fault(kind, text, origin.side, amount, origin.delivery_id, sent.statement.row)

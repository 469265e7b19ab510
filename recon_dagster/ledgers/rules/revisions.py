"""Where a later file takes back or rewords what an earlier one said, and the questions that this raises."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.canonical import short_id
from recon_dagster.core.money import ZERO, amount_text
from recon_dagster.core.text import folded
from recon_dagster.formats.bank.models import Balance, Detail, Entry, Statement, Status
from recon_dagster.ledgers.models import Item, Sent
from recon_dagster.ledgers.rules.continuity import closing_of, days_of, opening_of

SENT_AGAIN = "sent_or_paid_again"
VANISHED = "vanished_entry"
REISSUED = "reissued_statement"
_SHORTEST_ID = 6  # some senders number each file's entries from 1


def words_of(said: Entry | Detail) -> str:
    return "".join(folded("".join((*said.references, said.counterparty, said.text))).split())


def by_wording(entry: Entry) -> Hashable:
    return entry.day, entry.amount, words_of(entry)


def has_id(entry: Entry) -> bool:
    return len(entry.bank_id) >= _SHORTEST_ID


def voids(entry: Entry) -> bool:
    """Whether it could take back an earlier entry. A pending one may be only an older view of it."""
    return entry.status is Status.IGNORED or (entry.status is Status.BOOKED and not entry.amount)


def marks_of(entry: Entry) -> list[Hashable]:
    """What an entry keeps when it is voided or zeroed."""
    marks: list[Hashable] = [entry.bank_id] * has_id(entry)
    marks += [(entry.bank_id, entry.day), (entry.bank_id, abs(entry.amount))] * bool(entry.bank_id)
    return marks or [(entry.day, words_of(entry))]


def covered_days(statement: Statement) -> tuple[int, int]:
    """The first and last day that it lists whole, as ordinals.

    A bank's download may begin or end in mid-day. A table's first day is checked by its balances, if any.
    """
    (first, last), closing = days_of(statement), closing_of(statement)
    is_table = statement.format == "table"
    start = first.toordinal() + (not is_table or statement.closing is not None)
    ends = (statement.ends_on, closing.day if closing else None)
    end = max(day.toordinal() - (not is_table) for day in (last, *ends) if day)
    return (
        min(start, (statement.period_start or date.max).toordinal()),
        max(end, (statement.period_end or date.min).toordinal()),
    )


def lost_last_day(earlier: Statement, later: Statement) -> date:
    """A table that comes again without its last day is an old export, or that day's entries were deleted."""
    days, is_unexplained = earlier.booked_days, later.period_end is None
    return max(days) if is_unexplained and days and _lost_days(earlier, later) == {max(days)} else date.min


def lost_first_day(earlier: Statement, later: Statement) -> date:
    """The same at its start, unless its period or its opening balance has moved on too."""
    days, start, later_start = earlier.booked_days, opening_of(earlier), opening_of(later)
    has_moved_on = later.period_start or (later_start and not (start and start.amount == later_start.amount))
    return min(days) if not has_moved_on and days and _lost_days(earlier, later) == {min(days)} else date.max


def _lost_days(earlier: Statement, later: Statement) -> frozenset[date]:
    return (
        earlier.booked_days - later.booked_days if earlier.format == later.format == "table" else frozenset()
    )


def reworded(earlier: Sent, later: Sent) -> Item | None:
    """Of a statement with the same figures in the same format, the first entry that says something else."""

    def said(entry: Entry) -> Hashable:
        details = sorted((words_of(own), own.iban, str(own.amount)) for own in entry.details)
        return entry.day, entry.amount, words_of(entry), entry.iban, tuple(details)

    if earlier.statement.format != later.statement.format:
        return None
    known = Counter(said(item.entry) for item in earlier.items)
    for item in (item for item in later.items if item.entry.status is Status.BOOKED):
        known[said(item.entry)] -= 1
        if known[said(item.entry)] < 0:
            return item
    return None


def without(sent: Sent, withdrawn: Iterable[tuple[Entry, bool]]) -> Sent:
    """With the balances that it would have had. Each entry comes with whether this statement holds it."""
    statement, before, within = sent.statement, ZERO, list[Entry]()
    for entry, is_held in withdrawn:
        if is_held:
            within.append(replace(entry, amount=-entry.amount))
        elif (entry.day or date.max) < days_of(statement)[0]:
            before -= entry.amount

    def moved(balance: Balance | None, amount: Decimal) -> Balance | None:
        return balance and replace(balance, amount=balance.amount + amount)

    if not (before or within):
        return sent
    opening = moved(statement.opening, before)
    closing = moved(statement.closing, sum((entry.amount for entry in within), before))
    entries: Sequence[Entry] = [*statement.entries, *within]
    return replace(sent, statement=replace(statement, opening=opening, closing=closing, entries=entries))


def answer_to(question: Question, sent: Sent, asked: list[Question]) -> str | None:
    """Without an answer, the question joins those `asked`."""
    answer = sent.file.origin.answers.to(question.source, question.kind, question.thing)
    asked += [question] * (answer is None)
    return answer


def sent_again_question(sent: Sent, earlier: Sent, items: Sequence[Item]) -> Question:
    which = (
        f"{len(items):,} entries of {earlier.label}, first" if items[1:] else f"one entry of {earlier.label}:"
    )
    text = f"{sent.label} repeats {which} {_described(sent, items[0])}. Was that sent again, or paid again?"
    choices = {"sent_again": "Each is one payment, and counts once.", "paid_again": "Each was paid twice."}
    cash = {sent.statement.currency: sum((abs(item.entry.amount) for item in items), ZERO)}
    return replace(_question(sent, items[0], SENT_AGAIN, text, choices), cash=cash)


def vanished_question(sent: Sent, earlier: Sent, item: Item) -> Question:
    text = (
        f"{sent.label} lacks or voids an entry that {earlier.label} has: {_described(sent, item)}. "
        "Was it withdrawn, or left out?"
    )
    choices = {
        "withdrawn": "It was removed or corrected, and no longer counts.",
        "left_out": "It still counts.",
    }
    return _question(sent, item, VANISHED, text, choices)


def reissued_question(sent: Sent, earlier: Sent, item: Item) -> Question:
    text = (
        f"{sent.label} has the figures of {earlier.label}, but describes an entry differently: "
        f"{_described(sent, item)}. Which of the two counts?"
    )
    choices = {"later": "The later one corrects the earlier.", "earlier": "The earlier one stands."}
    return _question(sent, item, REISSUED, text, choices)


def _question(sent: Sent, item: Item, kind: str, text: str, choices: dict[str, str]) -> Question:
    statement = sent.statement
    return Question(
        sent.file.origin.source,
        kind,
        short_id(
            statement.account,
            statement.currency,
            (item.entry.day, item.entry.amount, words_of(item.entry)),
            sent.file.name,
        ),
        text,
        choices,
        lasting=True,
        rows=[Source(item.delivery_id, item.entry.row, _described(sent, item))],
        cash={statement.currency: abs(item.entry.amount)},
    )


def _described(sent: Sent, item: Item) -> str:
    entry = item.entry
    words = entry.counterparty or entry.text or " ".join(entry.references)
    return (
        f"{amount_text(entry.amount, sent.statement.currency)} on {entry.day}{f', {words}' if words else ''}"
    )

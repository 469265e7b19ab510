"""Whole statements that do not count: those sent twice, and those that a correction replaces."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from decimal import Decimal

from recon_dagster.casebook.questions import Question
from recon_dagster.formats.bank.models import Statement, Status
from recon_dagster.ledgers.models import Sent
from recon_dagster.ledgers.rules import revisions
from recon_dagster.ledgers.rules.continuity import closing_of, days_of, numbers_of, opening_of
from recon_dagster.ledgers.rules.revisions import answer_to, by_wording

AGAIN, WITHDRAWN = "sent again", "withdrawn"


def without_repeats(statements: Sequence[Sent], asked: list[Question]) -> tuple[list[Sent], dict[Sent, str]]:
    """A statement with the same balances, dates and amounts as an earlier one is that one, in any format."""
    kept: dict[Hashable, Sent] = {}
    faulty: list[Hashable] = []
    corrections: list[Statement] = []
    repeats: dict[Sent, str] = {}
    for sent in statements:
        statement, key = sent.statement, _figures(sent)
        # Where the balance swings back between two equal statements, both may be real.
        while key in kept and (swing := _swing(kept[key], sent, statements, repeats)):
            if not _is_paid_again(kept[key], swing, sent, statements, asked):
                break
            key = (key,)
        else:
            key = sent if key in kept and _is_download(statement) else key
        if key in kept:
            item = revisions.reworded(kept[key], sent)
            question = item and revisions.reissued_question(sent, kept[key], item)
            if not question or answer_to(question, sent, asked) != "later":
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


def _figures(sent: Sent) -> Hashable:
    """What a statement shares with its repeats. A faulty one, or one without balances, shares nothing."""
    statement = sent.statement
    ends, is_download = (opening_of(statement), closing_of(statement)), _is_download(statement)
    if not all(ends) or not _is_sound(statement) or (is_download and len(statement.booked_days) != 1):
        return sent
    amounts = frozenset(Counter((entry.day, entry.amount) for entry in statement.booked).items())
    # Two statements of one day can both end where they began, and then only their numbers differ.
    return ends, amounts, "" if statement.entry_sum else statement.sequence, is_download


def _is_download(statement: Statement) -> bool:
    """A table or OFX lists whatever was asked for, so its repeats are found entry by entry."""
    return statement.format == "table" or statement.opening is None


def _swing(earlier: Sent, later: Sent, statements: Sequence[Sent], repeats: Collection[Sent]) -> list[Sent]:
    """The statements of their one day that lie between the two, if these take the balance back."""
    first, last = numbers_of(earlier.statement), numbers_of(later.statement)
    days, (start, end) = later.statement.booked_days, _ends(later)
    if len(days) != 1 or start == end:
        return []
    if first != last and first and last and earlier.statement.format == later.statement.format:
        between = [
            own for own in statements if min(first, last) < numbers_of(own.statement) < max(first, last)
        ]
    else:
        between = list(statements[statements.index(earlier) + 1 : statements.index(later)])
    between = [own for own in between if own.statement.booked_days == days and own not in repeats]
    starts, ends = ({_ends(own)[at] for own in between} for at in (0, 1))
    return between if end in starts and start in ends else []


def _is_paid_again(
    earlier: Sent, swing: Sequence[Sent], sent: Sent, statements: Sequence[Sent], asked: list[Question]
) -> bool:
    """By the statements' numbers, the entries' ids, or the next day's balance. Otherwise it is asked."""
    old, new = earlier.statement, sent.statement
    if old.format == new.format:
        # Some banks give every statement of a day the same number.
        if old.sequence and new.sequence and any(own.statement.sequence != old.sequence for own in swing):
            return old.sequence != new.sequence
        if all(map(revisions.has_id, (*old.booked, *new.booked))):
            return {entry.bank_id for entry in old.booked} != {entry.bank_id for entry in new.booked}
    booked = [item for item in sent.items if item.entry.status is Status.BOOKED]
    question = revisions.sent_again_question(sent, earlier, booked)
    following = statements[statements.index(sent) + 1 :][:1]
    starts = [_ends(own)[0] for own in following if days_of(own.statement)[0] > days_of(new)[1]]
    if starts and starts[0] in _ends(sent) and not question.is_answered(sent.file.origin.answers):
        return starts[0] == _ends(sent)[1]
    return answer_to(question, sent, asked) == "paid_again"


def _ends(sent: Sent) -> list[Decimal | None]:
    return [end.amount if end else None for end in (opening_of(sent.statement), closing_of(sent.statement))]


def _corrects(correction: Statement, late: Statement) -> bool:
    """An original may come after its correction. A further update of that day starts from another balance."""
    if late.is_correction or (late.ends_on, late.opening) != (correction.ends_on, correction.opening):
        return False
    return late.opening is not None or not set(map(by_wording, late.booked)).isdisjoint(
        map(by_wording, correction.booked)
    )


def _is_sound(statement: Statement) -> bool:
    return statement.balances_add_up is not False and not statement.faults


def _mends(later: Statement, faulty: Statement) -> bool:
    """It adds up from the same balance and day, and goes at least as far."""
    (first, last), (faulty_first, faulty_last) = days_of(later), days_of(faulty)
    is_the_same = (later.opening, later.sequence, first) == (faulty.opening, faulty.sequence, faulty_first)
    return is_the_same and last >= faulty_last and bool(later.balances_add_up) and _is_sound(later)

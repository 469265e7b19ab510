"""Which of a leg's rows count, delivery after delivery. docs/custody-feeds.md has these rules as a table."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import combinations

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.models import DeliveredFile, Movement, MovementType, RowState, Side, Status
from recon_dagster.dividends.rules import questions

_PAYMENTS = (MovementType.DIVIDEND, MovementType.IN_LIEU)


@dataclass
class _Leg:
    name: str
    answers: Answers
    live: list[Movement] = field(default_factory=list)  # all that later rows are set against
    left_out: dict[Movement, DeliveredFile] = field(default_factory=dict)
    asked: dict[Movement, Question] = field(default_factory=dict)

    def answer(self, question: Question, about: Movement) -> str | None:
        answer = self.answers.to(question.source, question.kind, question.thing)
        if answer is None:
            self.asked[about] = question
        return answer

    def drop(self, movement: Movement, state: RowState) -> None:
        movement.state = state
        self.live.remove(movement)
        self.left_out.pop(movement, None)
        self.asked.pop(movement, None)


def replay(
    name: str, movements: Sequence[Movement], silent: Sequence[DeliveredFile], answers: Answers
) -> list[Question]:
    """Sets each movement's `state`, and returns what is left to ask.

    `silent` are the overlapping files that have the leg's account and none of its rows.
    """
    leg = _Leg(name, answers)
    by_file = grouped(movements, lambda movement: movement.file)
    for file in sorted({*by_file, *silent}, key=lambda file: file.position):
        _apply(leg, file, by_file[file])
    moved = {m: m.moved_by for m in leg.live if m.moved_by and m.state == RowState.COUNTED}
    for movement, file in (moved | leg.left_out).items():
        if leg.answer(questions.left_out(name, movement, file), movement) == "withdrawn":
            leg.drop(movement, RowState.WITHDRAWN)
    _count_each_payment_once(leg)
    _settle_unpaid(leg)
    return list(leg.asked.values())


def _apply(leg: _Leg, file: DeliveredFile, rows: Sequence[Movement]) -> None:
    earlier = [movement for movement in leg.live if movement.file.source == file.source]
    resends, rows = [row for row in rows if row.is_resend], [row for row in rows if not row.is_resend]
    _drop_shared_references(rows)
    if file.mode:
        leg.live += rows  # what a mode replaces is gone already
    elif file.side == Side.BOOKS and file.overlaps and rows:
        _restate(leg, earlier, rows)
    else:
        _set_against(leg, file, earlier, rows, resends)
    for row in resends:
        own = [movement for movement in leg.live if movement.file.source == file.source]
        if any(movement.content == row.content for movement in own):
            row.state = RowState.SENT_AGAIN
        elif row.reference:
            _by_reference(leg, own, [row])
        else:
            leg.live.append(row)


def _drop_shared_references(rows: Sequence[Movement]) -> None:
    """A reference that two rows of a file share names neither."""
    uses = Counter((row.type, row.reference) for row in rows)
    for row in rows:
        row.reference = row.reference if uses[row.type, row.reference] == 1 else None


def _restate(leg: _Leg, earlier: list[Movement], rows: Sequence[Movement]) -> None:
    """The books say what is expected now, so a file that repeats others replaces the legs that it holds."""
    for row in rows:
        if _take(earlier, lambda m: m.content == row.content and m not in leg.asked):  # noqa: B023
            row.state = RowState.SENT_AGAIN
        else:
            leg.live.append(row)
    for movement in earlier:
        leg.drop(movement, RowState.REPLACED)
    leg.left_out.clear()


def _set_against(
    leg: _Leg,
    file: DeliveredFile,
    earlier: list[Movement],
    rows: Sequence[Movement],
    resends: Sequence[Movement],
) -> None:
    """`unpaired` are the source's earlier rows that no row of this file has accounted for yet."""
    unpaired = list(earlier)
    _by_reference(leg, unpaired, [row for row in rows if row.reference])
    new = [row for row in rows if not row.reference and not _repeats(leg, file, unpaired, row)]
    unpaired = [m for m in unpaired if all(m.content != row.content for row in resends)]
    for movement in (m for m in earlier if m not in unpaired):
        leg.left_out.pop(movement, None)
    vanished = [movement for movement in unpaired if file.overlaps and file.covers(movement.day)]
    # If the file holds a row too, a new one cannot be its correction.
    rivals = [m for m in (unpaired if file.overlaps else earlier) if m in leg.live and m not in vanished]
    for row in sorted(new, key=lambda row: _distance(row, _nearest(row, vanished))):
        leg.live.append(row)
        if old := _nearest(row, vanished):
            vanished.remove(old)
            leg.drop(old, RowState.REPLACED)
        else:
            _correction_or_further(leg, row, rivals, new)
    for movement in vanished:
        question = questions.left_out(leg.name, movement, file)
        answer = leg.answers.to(question.source, question.kind, question.thing)
        if not movement.is_cash or answer == "withdrawn":
            leg.drop(movement, RowState.WITHDRAWN)
        else:
            leg.left_out.setdefault(movement, file)


def _by_reference(leg: _Leg, unpaired: list[Movement], rows: Sequence[Movement]) -> None:
    for row in rows:
        # A type that was not understood may be any.
        named = [m for m in unpaired if m.reference == row.reference and m.type in (row.type, None)]
        same = [m for m in named if m.content == row.content]
        if same:
            unpaired.remove(same[0])
            row.state = RowState.SENT_AGAIN
            continue
        leg.live.append(row)
        unnamed = [m for m in unpaired if not m.reference and m.content == row.content]
        old = _nearest(row, named or unnamed)
        if old and _may_be_another_payment(row, old):
            answer = leg.answer(questions.later_row(leg.name, row, old, 1), row)
            row.state = row.state if answer else RowState.UNKNOWN
            old = old if answer == "correction" else None
        if old:
            unpaired.remove(old)
            leg.drop(old, RowState.REPLACED)


def _may_be_another_payment(row: Movement, old: Movement) -> bool:
    """Some senders put one reference on all of an event's tax, so on another day it may be further tax.

    It is a correction if its file repeats others and drops the earlier row, or if it is a dividend.
    """
    is_dropped = row.file.overlaps and row.file.covers(old.day)
    is_turned_round = bool(row.net and old.net and row.net * old.net < 0)
    is_charged_later = row.day != old.day and row.type not in _PAYMENTS
    return row.is_cash and old.is_cash and not is_dropped and (is_charged_later or is_turned_round)


def _repeats(leg: _Leg, file: DeliveredFile, unpaired: list[Movement], row: Movement) -> bool:
    if not (original := _take(unpaired, lambda movement: movement.content == row.content)):
        return False
    is_plain = file.overlaps or not row.is_cash
    answer = "sent_again" if is_plain else leg.answer(questions.repeated_row(leg.name, row, original), row)
    if answer == "sent_again":
        row.state = RowState.SENT_AGAIN
    else:
        row.state = row.state if answer else RowState.UNKNOWN
        leg.live.append(row)
    return True


def _correction_or_further(leg: _Leg, row: Movement, rivals: list[Movement], new: Sequence[Movement]) -> None:
    is_dividend = row.type in _PAYMENTS
    alike = [m for m in rivals if m.is_cash and m.type == row.type and (is_dividend or m.day == row.day)]
    # A payment that has been reversed leaves nothing to correct.
    reversals = [m for m in {*leg.live, *new} if m.type == MovementType.REVERSAL and m.is_cash]
    for reversal in reversals if is_dividend else ():
        _take(alike, lambda m: m.net is not None and -m.net == reversal.net)  # noqa: B023
    if not alike or row.state == RowState.UNKNOWN:
        return
    nearest = _nearest(row, alike) or alike[0]
    answer = leg.answer(questions.later_row(leg.name, row, nearest, len(alike)), row)
    row.state = row.state if answer else RowState.UNKNOWN
    for old in {"correction": [nearest], "restatement": alike}.get(answer or "", ()):
        rivals.remove(old)
        leg.drop(old, RowState.REPLACED)


def _count_each_payment_once(leg: _Leg) -> None:
    """Two sources may report one payment, as one row or as a dividend and its tax."""
    by_source = grouped((m for m in leg.live if m.state == RowState.COUNTED), lambda m: m.file.source)
    for first, second in combinations(by_source.values(), 2):
        first, second = ([m for m in rows if m in leg.live] for rows in (first, second))
        unpaired = list(first)
        twins = [m for m in second if _take(unpaired, lambda other: _is_same_cash(other, m))]  # noqa: B023
        if first and second and _net(first) and _net(first) == _net(second):
            twins = second
        in_doubt = twins or [
            m for m in second if any(m.gross == o.net or m.net == o.gross for o in first if m.net and o.net)
        ]
        if in_doubt and leg.answer(questions.two_sources(first[0], in_doubt[0]), in_doubt[0]) == "same":
            for twin in twins:
                leg.drop(twin, RowState.SENT_AGAIN)


def _settle_unpaid(leg: _Leg) -> None:
    """A row that is not cash is passed over, unless it may take back cash that was counted."""
    paid = [movement for movement in leg.live if movement.state == RowState.COUNTED]
    unpaid = [movement for movement in leg.live if movement.state == RowState.UNPAID]
    counted = list(paid)
    for row in unpaid if counted else ():
        twin = _take(paid, lambda m: m.type == row.type and m.net == row.net)  # noqa: B023
        if twin and (row.status == Status.UNPAID or _is_rebooked(row, twin)):
            leg.drop(row, RowState.REPLACED)
            continue
        is_debit = bool(row.net and row.net < 0)
        is_offset = any(row.net and m.net == -row.net for m in unpaid)
        is_last = all(m.file.position < row.file.position for m in counted)
        is_outdated = any(m.type == row.type and m.file.position > row.file.position for m in counted)
        is_still_due = row.status == Status.UNPAID or row.type == MovementType.REVERSAL
        calls_off = row.status == Status.CANCELLED and is_last and not is_debit
        if not (twin or calls_off or (is_debit and is_still_due and not is_offset and not is_outdated)):
            continue
        if leg.answer(questions.unpaid_row(leg.name, row), row) == "takes_back":
            for movement in [twin] if twin else counted if calls_off else ():
                movement.state = RowState.REPLACED
            row.state = row.state if twin or calls_off else RowState.COUNTED


def _is_rebooked(cancelled: Movement, paid: Movement) -> bool:
    """Whether the paid row clearly came after its cancelled twin, or is another transaction beside it."""
    if cancelled.file.position != paid.file.position:
        return cancelled.file.position < paid.file.position
    if cancelled.day and paid.day and cancelled.day != paid.day:
        return cancelled.day < paid.day
    return bool(cancelled.reference and paid.reference)


def _is_same_cash(one: Movement, other: Movement) -> bool:
    return one.type == other.type and one.net == other.net


def _net(movements: Sequence[Movement]) -> Decimal:
    return sum((movement.net for movement in movements if movement.net), Decimal(0))


def _nearest(row: Movement, others: Sequence[Movement]) -> Movement | None:
    alike = (movement for movement in others if movement.type in (row.type, None))
    return min(alike, key=lambda other: _distance(row, other), default=None)


def _distance(row: Movement, other: Movement | None) -> tuple[bool, int, Decimal]:
    if other is None:
        return True, 0, Decimal(0)
    days = abs(((row.day or date.min) - (other.day or date.min)).days)
    return False, days, abs((row.net or 0) - (other.net or Decimal(0)))


def _take(movements: list[Movement], fits: Callable[[Movement], bool]) -> Movement | None:
    """Removes and returns the first that fits."""
    if found := next(filter(fits, movements), None):
        movements.remove(found)
    return found

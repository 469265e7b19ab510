"""A policy's number comes every month with one amount. So a line may be too late to be this turn's."""

from recon_dagster.matching.board import Board
from recon_dagster.matching.clues.particulars import TURNS
from recon_dagster.matching.clues.ties import is_document, shared
from recon_dagster.matching.rules import Rule

OTHER_TURN = "it recurs, and this may be another turn"
USUAL_DAYS = 5
_DAYS_OF_A_MONTH = 21
_NEARLY = 0.8  # of the time from one turn to the next


def in_turn(board: Board, rule: Rule, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The others are left for a person."""
    kept = []
    for pair in pairs:
        if not _is_another_turn(board, rule, *pair):
            kept.append(pair)
        elif board.members.keys().isdisjoint(pair) and not board.is_forbidden(pair):
            board.doubts[frozenset(pair)] = (0, OTHER_TURN)
    return kept


def _is_another_turn(board: Board, rule: Rule, one: int, other: int) -> bool:
    lag = board.days[other] - board.days[one]
    if abs(lag) <= USUAL_DAYS:
        return False
    ours, theirs = board.clues(one), board.clues(other)
    numbers = shared(ours.references, theirs.references)
    if not numbers or is_document(ours.references, theirs.references, numbers):
        return False
    named = {own[:2] for own in ours.particulars if own.kind in TURNS}
    if any(own[:2] in named for own in theirs.particulars):
        return False
    days = board.our_days_by_number(board.amounts[one])
    intervals = {abs(day - board.days[one]) for number in numbers for day in days.get(number, ())} - {0}
    if any(kind == "months" for kind, _ in named):
        intervals.add(_DAYS_OF_A_MONTH)
    # A rule that expects each line a month later is not contradicted by the next month's entry.
    return any(
        abs(lag) >= _NEARLY * interval and rule.days[0] <= lag - interval * lag / abs(lag) <= rule.days[1]
        for interval in intervals
    )

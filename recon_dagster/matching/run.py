"""Applies the rules in their order."""

from collections import Counter
from collections.abc import Iterable, Sequence

from recon_dagster.core.memory import without_collection
from recon_dagster.matching.board import OURS, THEIRS, Board
from recon_dagster.matching.candidates import eligible
from recon_dagster.matching.groups import by_details, by_totals
from recon_dagster.matching.models import Calendar, Item, Match, Outcome, Pairing, weekdays
from recon_dagster.matching.objections import against_details
from recon_dagster.matching.pairs import paired
from recon_dagster.matching.reversals import by_reversals
from recon_dagster.matching.rules import BY_HAND, DEFAULT_RULES, Rule
from recon_dagster.matching.suggestions import suggestions
from recon_dagster.matching.sums import by_sums


@without_collection()
def match(
    ours: Sequence[Item],
    theirs: Sequence[Item],
    rules: Sequence[Rule] = DEFAULT_RULES,
    *,
    kept: Sequence[Pairing] = (),
    broken: Sequence[Pairing] = (),
    calendar: Calendar = weekdays,
) -> Outcome:
    """`kept` are people's matches, which stay. No rule joins all the items of a `broken` one again."""
    board = Board(ours, theirs, calendar)
    for nodes in filter(None, board.numbered(broken)):
        board.forbid(nodes)
    lapsed = _keep(board, kept)
    for rule in rules:
        for found in _found_by(board, rule):
            items = board.items_in(found)
            if not board.batches.isdisjoint(items) and (reason := against_details(board, items)):
                board.doubts[frozenset(items)] = (0, reason)
            else:
                board.settle(items, rule.name)
    our_ids, their_ids, _ = board.describe((*board.open(OURS), *board.open(THEIRS)))
    matches = sorted(board.matches, key=_first_id)
    return Outcome(matches, suggestions(board), Pairing(our_ids, their_ids), lapsed)


def _first_id(found: Match) -> str:
    """No two matches share it, and one text sorts far quicker than tuples of them."""
    return f"1{found.ours[0]}" if found.ours else f"0{found.theirs[0]}"


def _keep(board: Board, kept: Sequence[Pairing]) -> list[Pairing]:
    numbered = board.numbered(kept)
    uses = Counter(node for nodes in numbered for node in nodes or ())
    lapsed = []
    for pairing, nodes in zip(kept, numbered, strict=True):
        if nodes and all(uses[node] == 1 for node in nodes):
            board.settle(nodes, BY_HAND)
        else:
            lapsed.append(pairing)
    return lapsed


def _found_by(board: Board, rule: Rule) -> Iterable[Sequence[int]]:
    if rule.sums:
        return list(by_sums(board, rule))
    if rule.group_ours or rule.group_theirs:
        return by_totals(board, rule)
    if rule.details:
        return by_details(board, rule)
    if rule.reversals:
        return by_reversals(board, rule)
    return paired(board, rule, eligible(board, rule, OURS), eligible(board, rule, THEIRS))

"""Ranks what a person might match among the items that are left, and says why no rule did."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from itertools import compress

from recon_dagster.core.money import readable
from recon_dagster.core.text import counted, listed
from recon_dagster.matching.board import OURS, THEIRS, Board
from recon_dagster.matching.candidates import candidate_pairs, meets
from recon_dagster.matching.clues.evidence import OTHER_CURRENCY, Evidence
from recon_dagster.matching.models import Suggestion
from recon_dagster.matching.rules import Rule

_MOST_FOR_AN_ITEM = 5
_SEARCHES = (
    Rule(name="same reference", reference=True, days=(-60, 120), tolerance=Decimal("1e18")),
    Rule(name="same name and amount", names=True, days=(-30, 60)),
    Rule(name="same name, less a fee", names=True, days=(-2, 5), tolerance=Decimal(1), percent=Decimal(5)),
    Rule(name="same amount", days=(-3, 7)),
)
Rank = tuple[int, Decimal, int]  # the lowest is the best: the grade negated, the difference, the days apart


def suggestions(board: Board) -> list[Suggestion]:
    ranked = {nodes: (rank, why) for nodes, rank, why in _possible(board)}
    ranks_of = defaultdict(list)
    for nodes, (rank, _) in ranked.items():
        for node in nodes:
            ranks_of[node].append(rank)
    # Suggestions that rank alike are all shown or all left out, so that no id decides between them.
    cutoffs = {
        n: sorted(ranks)[_MOST_FOR_AN_ITEM] for n, ranks in ranks_of.items() if len(ranks) > _MOST_FOR_AN_ITEM
    }
    found = []
    for nodes, (rank, why) in ranked.items():
        if all(rank < cutoffs[node] for node in nodes if node in cutoffs):
            reason = why if isinstance(why, str) else _reason(why, *rank[1:])
            ours, theirs, difference = board.describe(nodes)
            has_rival = any(len(ranks_of[node]) > 1 for node in nodes)
            doubt = "other items fit too" if has_rival else "no rule allows it"
            found.append((rank, Suggestion(ours, theirs, reason.replace("{}", doubt), difference)))
    return [suggestion for _, suggestion in sorted(found)]


def _possible(board: Board) -> Iterator[tuple[tuple[int, ...], Rank, str | Evidence]]:
    """With a reason, or the evidence for one: most are cut before it is needed."""
    for search in _SEARCHES:
        for pairs, _ in candidate_pairs(board, search, board.open(OURS), board.open(THEIRS)):
            for one, other in pairs:
                evidence = board.weigh(one, other)
                if (
                    meets(search, evidence)
                    and evidence.against != OTHER_CURRENCY
                    and not board.is_forbidden((one, other))
                ):
                    gap = abs(board.items[other].amount - board.items[one].amount)
                    days = abs(board.days[other] - board.days[one])
                    grade = evidence.grade + 5 * (not gap) - 6 * bool(evidence.against)
                    yield (one, other), (-grade, gap, days), evidence
    # Last, so that a rule's own reason replaces a search's.
    for nodes, (grade, doubt) in board.doubts.items():
        if not any(board.taken[node] for node in nodes):
            gap = abs(board.describe(nodes)[2])
            alike = "Nearly the same amount" if gap else "Same amount"
            reason = f"{len(nodes) - 1} items add up to this one" if len(nodes) > 2 else alike
            yield tuple(sorted(nodes)), (-grade - 4, gap, 0), f"{reason}, but {doubt}."


def _reason(evidence: Evidence, gap: Decimal, days: int) -> str:
    same = _alike(not gap, bool(evidence.reference), evidence.name)
    when = f"{counted(days, 'business day')} apart" if days else "on the same day"
    doubts = filter(None, (f"the amounts differ by {readable(gap, 2)}" if gap else "", evidence.against))
    return f"Same {same}, {when}, but {' and '.join(doubts) or '{}'}."


@cache
def _alike(*is_same: bool) -> str:
    return listed(compress(("amount", "reference", "name"), is_same))

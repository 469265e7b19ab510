"""A bounded search for items that add up to one on the other side: invoices paid together, part payments."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import comb, gcd

from recon_dagster.core.money import ZERO
from recon_dagster.matching.board import OURS, THEIRS, Board
from recon_dagster.matching.candidates import Index, blocks, eligible, evidence_under, meets
from recon_dagster.matching.evidence import OTHER_REFERENCE
from recon_dagster.matching.rules import Rule

_LARGEST_POOL = 12
# Among many items, or round amounts, some will add up by chance. Above these odds a sum is only suggested.
_WORST_ODDS = Decimal("0.002")


def by_sums(board: Board, rule: Rule) -> Iterator[Sequence[int]]:
    sums: dict[frozenset[int], bool] = {}
    for block in blocks(
        board, rule, eligible(board, rule, OURS), eligible(board, rule, THEIRS), by_amount=False
    ):
        for side in (OURS, THEIRS):
            index = Index(board, rule, block[1 - side], by_amount=False)
            found = [
                (frozenset((target, *parts)), is_sure)
                for target in block[side]
                if len(near := index.near(target)) > 1
                for parts, is_sure in _sums_for(board, rule, target, near)
            ]
            sums.update((nodes, is_sure and index.crowded.isdisjoint(nodes)) for nodes, is_sure in found)
    sums = {nodes: is_sure for nodes, is_sure in sums.items() if not board.is_forbidden(nodes)}
    uses = Counter(node for nodes in sums for node in nodes)
    grade = 8 if rule.reference else 4
    for nodes, is_sure in sums.items():
        if len(nodes) == 2:  # one item fits alone, which makes it a rival to any sum
            continue
        if is_sure and all(uses[node] == 1 and not board.has_better(node, grade) for node in nodes):
            yield tuple(nodes)
        elif all(uses[node] <= 5 for node in nodes):
            board.doubtful_sums.setdefault(nodes, grade)


def _sums_for(board: Board, rule: Rule, target: int, near: set[int]) -> list[tuple[Sequence[int], bool]]:
    evidence = {node: evidence_under(board, rule, target, node) for node in near}
    quoted = {node for node, found in evidence.items() if found.reference and not found.against}
    # A narrative has room for only the first few invoices, so one that is quoted vouches for the others.
    excused = ("", OTHER_REFERENCE) if quoted and board.sides[target] == THEIRS else ("",)
    pool = [node for node, found in evidence.items() if found.against in excused and meets(rule, found)]
    amounts = [board.items[node].amount for node in pool]
    wanted = board.items[target].amount
    if len(pool) < 2 or not wanted or len({board.items[node].currency for node in pool} - {""}) > 1:
        return []

    def fits(total: Decimal) -> bool:
        return abs(total - wanted) <= rule.allowance(total if board.sides[target] == THEIRS else wanted)

    if rule.reference and fits(sum(amounts, ZERO)):
        return [(pool, True)]
    if len(pool) > _LARGEST_POOL:
        return []
    subsets: list[tuple[Decimal, tuple[int, ...]]] = [(ZERO, ())]
    for node, amount in zip(pool, amounts, strict=True):
        subsets += [(total + amount, (*nodes, node)) for total, nodes in subsets if len(nodes) < rule.sums]
    slack = 2 * rule.allowance(wanted)
    found = [nodes for total, nodes in subsets if abs(total - wanted) <= slack and nodes and fits(total)]
    found = [nodes for nodes in found if quoted.intersection(nodes) or not quoted]
    return [(nodes, _odds(rule, amounts, wanted, len(nodes)) <= _WORST_ODDS) for nodes in found]


def _odds(rule: Rule, amounts: Sequence[Decimal], wanted: Decimal, size: int) -> Decimal:
    """Roughly, the chance that some other choice of as many items or fewer would have met the amount."""
    tries = sum(comb(len(amounts), count) for count in range(2, size + 1))
    if len(amounts) <= max(size, 3):
        return ZERO
    step = Decimal(gcd(*(int(amount * 1000) for amount in (wanted, *amounts)))) / 1000
    return tries * (step + 2 * rule.allowance(wanted)) / abs(wanted)

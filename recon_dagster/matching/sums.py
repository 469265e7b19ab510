"""A bounded search for items that add up to one on the other side: invoices paid together, part payments."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import permutations
from math import gcd

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.matching.board import OURS, THEIRS, Board
from recon_dagster.matching.candidates import Index, blocks, eligible, evidence_under, meets
from recon_dagster.matching.clues.evidence import OTHER_PAYEE, OTHER_PURPOSE, OTHER_REFERENCE, Evidence
from recon_dagster.matching.clues.ties import STRONG, quotes_others
from recon_dagster.matching.objections import against_total
from recon_dagster.matching.rules import Rule

_LARGEST_POOL = 12
_FEW_AMOUNTS = 6
_MOST_SUMS_FOR_AN_ITEM = 5
# Among many items, or round amounts, some will add up by chance. Above these odds a sum is only suggested.
_WORST_ODDS = Decimal("0.004")

Sums = dict[frozenset[int], bool]  # the items of each sum, its target among them, and whether it is sure


def by_sums(board: Board, rule: Rule) -> Iterator[Sequence[int]]:
    found = _within_groups(board, rule) if rule.group_ours or rule.group_theirs else _by_evidence(board, rule)
    sums = {nodes: is_sure for nodes, is_sure in found.items() if not board.is_forbidden(nodes)}
    uses = Counter(node for nodes in sums for node in nodes)
    grade = 8 if rule.reference else 4 if rule.names or rule.equal or rule.payee else 0
    for nodes, is_sure in sums.items():
        if len(nodes) == 2:  # one item fits alone, which makes it a rival to any sum
            continue
        if is_sure and all(uses[node] == 1 and not board.has_better(node, grade) for node in nodes):
            yield tuple(nodes)
        elif all(uses[node] <= _MOST_SUMS_FOR_AN_ITEM for node in nodes):
            board.doubts.setdefault(nodes, (grade, "they might by chance"))


def step_of(amounts: Iterable[Decimal]) -> Decimal:
    """What all the amounts are multiples of. The rounder they are, the more easily they add up by chance."""
    return Decimal(gcd(*(int(amount * 1000) for amount in amounts))) / 1000


class _Subsets:
    """Every choice of up to `rule.sums` items from a small pool, in the order of their totals."""

    def __init__(self, board: Board, rule: Rule, pool: Sequence[int]) -> None:
        self._board, self._rule, self._pool = board, rule, pool
        self._totals = [ZERO]  # a total's place has one bit set for each item in it
        for node in pool:
            amount = board.amounts[node]
            self._totals += [total + amount for total in self._totals]
        self._choices = sorted(_choices(len(pool), rule.sums), key=self._totals.__getitem__)

    def _within(self, wanted: Decimal, reach: Decimal) -> list[int]:
        first = bisect_left(self._choices, wanted - reach, key=self._totals.__getitem__)
        return self._choices[
            first : bisect_right(self._choices, wanted + reach, key=self._totals.__getitem__)
        ]

    def meeting(self, target: int) -> list[tuple[int, ...]]:
        wanted = self._board.amounts[target]
        return [
            tuple(node for place, node in enumerate(self._pool) if choice >> place & 1)
            for choice in self._within(wanted, 2 * self._rule.allowance(wanted))
            if _fits(self._board, self._rule, target, self._totals[choice])
        ]

    def are_unlikely(self, target: int, nodes: Sequence[int], benefit: int) -> bool:
        """Judges the odds of a hit by chance from the totals that lie within a quarter of the amount."""
        wanted = self._board.items[target].amount
        width = step_of(self._board.items[node].amount for node in nodes) + 2 * self._rule.allowance(wanted)
        tries = len(self._within(wanted, abs(wanted) / 4)) - benefit
        return tries * width <= _WORST_ODDS * abs(wanted) / 2


@cache
def _choices(size: int, most: int) -> list[int]:
    return [choice for choice in range(1, 2**size) if choice.bit_count() <= most]


def _fits(board: Board, rule: Rule, target: int, total: Decimal) -> bool:
    wanted = board.items[target].amount
    return abs(total - wanted) <= rule.allowance(total if board.sides[target] == THEIRS else wanted)


def _within_groups(board: Board, rule: Rule) -> Sums:
    """Part of a group, such as the payments of one day, against a line that names nobody we know."""
    side, fields = (OURS, rule.group_ours) if rule.group_ours else (THEIRS, rule.group_theirs)
    first, last = rule.days if side == OURS else (-rule.days[1], -rule.days[0])
    items = board.items
    groups = grouped(
        eligible(board, rule, side),
        lambda node: (tuple(map(items[node].field, fields)), items[node].currency, items[node].amount > 0),
    )
    lines = grouped(eligible(board, rule, 1 - side), board.days.__getitem__)
    sums: Sums = {}
    for (values, currency, is_receipt), pool in groups.items():
        if not (all(values) and 2 < len(pool) <= _LARGEST_POOL):
            continue
        day = max(board.days[node] for node in pool)
        targets = [
            line
            for lag in range(first, last + 1)
            for line in lines.get(day + lag, ())
            if (items[line].amount > 0) == is_receipt
            and (items[line].currency in ("", currency) or not currency)
            and not board.clues(line).payee.is_certain
        ]
        reach = abs(sum((items[node].amount for node in pool), ZERO))
        targets = [line for line in targets if abs(items[line].amount) <= reach + rule.allowance(reach)]
        subsets = _Subsets(board, rule, pool if targets else ())
        for target in targets:
            found = subsets.meeting(target)
            # With only its amount in its favour, a sum that may well be chance is not even suggested.
            if len(found) == 1 and subsets.are_unlikely(target, found[0], benefit=0):
                nodes = frozenset((target, *found[0]))
                reason = against_total(board, target, found[0]) if rule.wary and len(nodes) > 2 else ""
                if reason and not board.is_forbidden(nodes):
                    board.doubts[nodes] = (0, reason)
                else:
                    sums[nodes] = True
    return sums


def _by_evidence(board: Board, rule: Rule) -> Sums:
    sums: Sums = {}
    crowded: set[int] = set()
    ours, theirs = eligible(board, rule, OURS), eligible(board, rule, THEIRS)
    for block in blocks(board, rule, ours, theirs, by_amount=False):
        for own, index in permutations(Index(board, rule, nodes, by_amount=False) for nodes in block):
            for target in sorted(own.with_several_in(index)):
                near = index.near(target)
                found = _sums_for(board, rule, target, near) if _may_add_up(board, rule, target, near) else []
                if len(found) > _MOST_SUMS_FOR_AN_ITEM:
                    crowded.update(near, (target,))
                else:
                    sums.update((frozenset((target, *parts)), is_sure) for parts, is_sure in found)
            crowded |= index.crowded
    return {nodes: is_sure and crowded.isdisjoint(nodes) for nodes, is_sure in sums.items()}


def _may_add_up(board: Board, rule: Rule, target: int, near: set[int]) -> bool:
    """A few amounts are far quicker to add than their clues are to weigh."""
    if not 1 < len(near) <= _FEW_AMOUNTS or rule.tolerance or rule.percent:
        return len(near) > 1
    left = [board.amounts[target]]
    for node in near:
        left += [rest - board.amounts[node] for rest in left]
    return not all(left)


def _sums_for(board: Board, rule: Rule, target: int, near: set[int]) -> list[tuple[Sequence[int], bool]]:
    evidence = {node: _evidence_for(board, rule, target, node) for node in near}
    quoted = {node for node, found in evidence.items() if found.reference and not found.against}
    # A narrative has room for only the first few invoices, so one that is quoted vouches for the others.
    # A sum whose descriptions differ is still worth suggesting.
    excused = ["", OTHER_PURPOSE] + [OTHER_REFERENCE] * bool(quoted and board.sides[target] == THEIRS)
    pool = [node for node, found in evidence.items() if found.against in excused and meets(rule, found)]
    if rule.reference:  # a fee is often booked under its invoice's reference, with no name
        filed_under = {board.items[node].references for node in pool} - {()}
        pool += [
            node
            for node in near.difference(pool)
            if board.items[node].references in filed_under
            and evidence[node].against in (*excused, OTHER_PAYEE, OTHER_REFERENCE)
        ]
    currencies = {board.items[node].currency for node in (target, *pool)} - {""}
    if len(pool) < 2 or len(currencies) > 1 or not board.items[target].amount:
        return []
    for_other_things = {node for node in pool if evidence[node].against == OTHER_PURPOSE}
    if rule.reference and _fits(board, rule, target, sum((board.items[node].amount for node in pool), ZERO)):
        is_vouched_for = any(evidence[node].against == OTHER_REFERENCE for node in pool)
        is_sure = not is_vouched_for or _belong_together(board, rule, target, pool)
        return [(pool, is_sure and not for_other_things)]
    if len(pool) > _LARGEST_POOL:
        return []
    subsets = _Subsets(board, rule, pool)
    found = [nodes for nodes in subsets.meeting(target) if not quoted or quoted.intersection(nodes)]
    is_sure = len(found) == 1 and _belong_together(board, rule, target, found[0])
    is_sure = is_sure and for_other_things.isdisjoint(found[0])
    return [
        (nodes, is_sure and (len(pool) <= 3 or subsets.are_unlikely(target, nodes, benefit=1)))
        for nodes in found
    ]


def _evidence_for(board: Board, rule: Rule, target: int, node: int) -> Evidence:
    """Unless the rule asks for a name, it need not be looked for beside a plain reference."""
    ours, theirs = (node, target) if board.sides[target] == THEIRS else (target, node)
    if (
        rule.reference
        and not rule.names
        and board.reader.plainly_agree(board.clues(ours), board.clues(theirs))
    ):
        return Evidence(STRONG, name=False, against="")
    return evidence_under(board, rule, ours, theirs)


def _belong_together(board: Board, rule: Rule, target: int, nodes: Sequence[int]) -> bool:
    """Each may fit the line while all of them do not: John and Jane Smith are both `J SMITH`."""
    members = list(map(board.clues, nodes))
    if rule.names and not frozenset.intersection(*(own.payee.names for own in members)):
        return False
    quoting = [own.references for own in members if own.references.whole]
    return not (quoting and quotes_others(board.clues(target).references, quoting))

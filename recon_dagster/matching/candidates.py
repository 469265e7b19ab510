"""Finds the items that a rule could put together, by joins on keys and windows, never from all pairs."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import compress

from recon_dagster.core.groups import grouped
from recon_dagster.matching.board import OURS, THEIRS, Board
from recon_dagster.matching.clues.evidence import Evidence
from recon_dagster.matching.clues.names import stated_name
from recon_dagster.matching.clues.ties import STRONG
from recon_dagster.matching.clues.words import words_in
from recon_dagster.matching.rules import Rule

# An item with more candidates than this under one key is left to a more exacting rule, or to a person.
CROWD = 40
_FEW_PAIRS = 300  # up to here, each pair's days are tried without an index
_FEW_UNDER_A_KEY = 8  # and each item's without a search


def eligible(board: Board, rule: Rule, side: int) -> list[int]:
    nodes = board.open(side)
    if rule.lone_amount:
        nodes = board.with_lone_amounts(nodes, side)
    if not rule.payee:
        return nodes
    items = board.items
    if side == THEIRS:
        return [n for n in nodes if _has_phrase(f"{items[n].counterparty} {items[n].text}", rule.narrative)]
    payee = stated_name(rule.payee)
    names = {name for name in {items[n].counterparty for n in nodes} if name and stated_name(name) == payee}
    return [
        n
        for n in nodes
        if items[n].counterparty in names
        or (not items[n].counterparty and _has_phrase(items[n].text, rule.payee))
    ]


def _has_phrase(text: str, phrase: str) -> bool:
    """Numbers between its words do not count, since they change from one payment to the next."""
    wanted = words_in(phrase)
    words = (word for word in words_in(text) if word.isalpha() or word in wanted)
    return f" {' '.join(wanted)} " in f" {' '.join(words)} "


def evidence_under(board: Board, rule: Rule, one: int, other: int) -> Evidence:
    """Where a rule says that a narrative is a payee, the names agree."""
    if not rule.payee:
        return board.weigh(one, other)
    return board.reader.weigh(board.clues(one), board.clues(other), rule.alias)


def meets(rule: Rule, evidence: Evidence) -> bool:
    if rule.reference and not (evidence.reference == STRONG or (evidence.reference and evidence.name)):
        return False
    return evidence.name or not rule.names


def blocks(
    board: Board, rule: Rule, ours: Sequence[int], theirs: Sequence[int], *, by_amount: bool
) -> Iterator[tuple[list[int], list[int]]]:
    """The items of both sides that agree in all that must be exactly equal."""
    items = board.items

    def key(node: int) -> Hashable:
        values = tuple(map(items[node].field, rule.equal))
        return (by_amount and items[node].amount, values) if all(values) else node

    if not (ours and theirs):
        return
    if not (by_amount or rule.equal):
        yield list(ours), list(theirs)
        return
    key_of = key if rule.equal else board.amount_keys.__getitem__
    is_shared = set(map(key_of, theirs)).intersection(map(key_of, ours)).__contains__
    our_blocks, their_blocks = (
        grouped(compress(nodes, map(is_shared, map(key_of, nodes))), key_of) for nodes in (ours, theirs)
    )
    while our_blocks:
        value, block = our_blocks.popitem()
        yield block, their_blocks.pop(value)


def _keys_under(board: Board, rule: Rule) -> Callable[[int], Iterable[str]]:
    """What an item is filed under."""
    clues = board.clues

    def references(node: int) -> Iterable[str]:
        found = clues(node).references
        return found.whole | found.parts if found.parts else found.whole

    if rule.reference:
        return references
    return (lambda node: clues(node).payee.names) if rule.names and not rule.payee else lambda _: ("",)


class Index:
    """One side's items by reference or name, as the rule asks, and then by day and amount."""

    def __init__(self, board: Board, rule: Rule, nodes: Iterable[int], *, by_amount: bool) -> None:
        self._board, self._rule, self._by_amount = board, rule, by_amount
        self._lists: dict[str, list[int]] = defaultdict(list)
        self._seen: set[tuple[str, int, int]] = set()
        self.crowded: set[int] = set()
        """Items that were not compared with all their candidates, and so must not be matched."""
        self._keys = _keys_under(board, rule)
        for node in nodes:
            for key in self._keys(node):
                self._lists[key].append(node)
        for filed in self._lists.values():
            if len(filed) > _FEW_UNDER_A_KEY:
                filed.sort(key=self._place if by_amount else board.days.__getitem__)

    def with_several_in(self, other: "Index") -> set[int]:
        """Its items that share keys with two or more of the other's."""
        found, first_of = set(), dict[int, int]()
        for key in self._lists.keys() & other._lists.keys():
            first, *rest = other._lists[key]
            for node in self._lists[key]:
                if rest or first_of.setdefault(node, first) != first:
                    found.add(node)
        return found

    def _place(self, node: int) -> tuple[int, Decimal]:
        return self._board.days[node], self._board.amounts[node]

    def near(self, node: int) -> set[int]:
        board, (first, last) = self._board, self._rule.days
        if board.sides[node] != OURS and not self._rule.reversals:
            first, last = -last, -first
        days = board.days
        first, last = days[node] + first, days[node] + last
        found: set[int] = set()
        skipped = []
        for key in self._keys(node):
            if not (nodes := self._lists.get(key)):
                continue
            if len(nodes) <= _FEW_UNDER_A_KEY:
                for other in nodes:
                    if first <= days[other] <= last:
                        found.add(other)
            else:
                spans = list(self._spans(nodes, node, first, last))
                if sum(end - start for start, end in spans) > CROWD:
                    skipped += [(key, *span) for span in spans]
                else:
                    found.update(*(nodes[start:end] for start, end in spans))
        # A number that very many items share, such as an account's, is no reference and hides no rival.
        if skipped and not self._rule.reference:
            self.crowded.add(node)
            for key, start, end in set(skipped) - self._seen:
                self.crowded.update(self._lists[key][start:end])
            self._seen.update(skipped)
        if found and self._by_amount:
            amount = board.amounts[node]
            allowance = self._rule.allowance(amount)
            return {other for other in found if abs(board.amounts[other] - amount) <= allowance}
        return found

    def _spans(self, nodes: list[int], node: int, first: int, last: int) -> Iterator[tuple[int, int]]:
        day_of = self._board.days.__getitem__
        start, end = bisect_left(nodes, first, key=day_of), bisect_right(nodes, last, key=day_of)
        if not self._by_amount or start == end:
            yield start, end
            return
        amount = self._board.items[node].amount
        allowance = self._rule.allowance(amount)
        while start < end:
            day = day_of(nodes[start])
            low = bisect_left(nodes, (day, amount - allowance), start, end, key=self._place)
            yield low, bisect_right(nodes, (day, amount + allowance), low, end, key=self._place)
            start = bisect_right(nodes, day, start, end, key=day_of)


def candidate_pairs(
    board: Board, rule: Rule, ours: Sequence[int], theirs: Sequence[int]
) -> Iterator[tuple[list[tuple[int, int]], set[int]]]:
    """For each block, the pairs within the rule's days and amount, and the items that had too many."""
    is_exact = not (rule.tolerance or rule.percent)
    days, (first, last) = board.days, rule.days
    nobody: set[int] = set()
    for our_block, their_block in blocks(board, rule, ours, theirs, by_amount=is_exact):
        if is_exact and len(their_block) <= CROWD and len(our_block) * len(their_block) <= _FEW_PAIRS:
            pairs = [(a, b) for a in our_block for b in their_block if first <= days[b] - days[a] <= last]
            crowded = nobody
        else:
            index = Index(board, rule, their_block, by_amount=not is_exact)
            pairs = [(a, b) for a in our_block for b in index.near(a)]
            crowded = index.crowded
        if pairs:
            yield pairs, crowded

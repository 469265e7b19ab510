"""The state of one run. Items are known by number: ours first, then theirs, then totals and details."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache
from itertools import filterfalse

from recon_dagster.core.errors import ReconError
from recon_dagster.core.money import ZERO
from recon_dagster.matching.clues.evidence import Clues, Evidence, Reader
from recon_dagster.matching.clues.payees import Roster
from recon_dagster.matching.models import Calendar, Item, Match, Pairing

OURS, THEIRS = 0, 1
# Clues take more memory than their items, so in a large run some are read again instead of kept.
_MOST_CLUES_KEPT = 1_000_000
_PAIRS_TO_LEARN_FROM = 1_000


class Board:
    def __init__(self, ours: Sequence[Item], theirs: Sequence[Item], calendar: Calendar) -> None:
        self._calendar = cache(calendar)
        self.items: list[Item] = []
        self.days: list[int] = []
        self.amounts: list[Decimal] = []
        # Equal for equal amounts. Small numbers in order are far quicker to join on than decimals.
        self.amount_keys: list[int] = []
        self._key_of: dict[tuple[int, int], int] = {}  # a ratio hashes twice as quickly as a decimal
        self.batches: set[int] = set()
        rosters = self._enter_side(ours, "our"), self._enter_side(theirs, "their")
        self._spans = (slice(len(ours)), slice(len(ours), len(self.items)))
        self.sides = bytearray([OURS]) * len(ours) + bytearray([THEIRS]) * len(theirs)
        self.taken = bytearray(len(self.items))
        self._open = [list(range(len(ours))), list(range(len(ours), len(self.items)))]
        self._matches_when_listed = [0, 0]
        self.members: dict[int, Sequence[int]] = {}
        self.reader = Reader(*rosters, self._likely_pairs())
        self._clues: list[Clues | None] = [None] * len(self.items)
        self._room_for_clues = _MOST_CLUES_KEPT
        self._broken: dict[int, list[frozenset[int]]] = defaultdict(list)
        # The grade and the rivals of each item that a rule could not decide.
        self._rivals: dict[int, tuple[int, Collection[int]]] = {}
        self._days_by_number: dict[Decimal, dict[str, set[int]]] = {}
        self.matches: list[Match] = []
        # Groups that add up and were not matched, each with its grade and the reason.
        self.doubts: dict[frozenset[int], tuple[int, str]] = {}

    def _enter_side(self, items: Sequence[Item], whose: str) -> Roster:
        ids, roster = set(), Roster()
        # Most rules walk the items by amount, and are quicker if they lie in that order.
        for item in sorted(items, key=_size):
            ids.add(item.id)
            roster.add(item)
            self._enter(item)
        if len(ids) < len(items):
            raise ReconError(f"Two of {whose} items have the same id.")
        return roster

    def _enter(self, item: Item) -> None:
        if len(item.details) > 1:
            self.batches.add(len(self.items))
        self.items.append(item)
        self.days.append(self._calendar(item.date))
        if self.amounts and item.amount == self.amounts[-1]:  # most do, once they are sorted
            self.amount_keys.append(self.amount_keys[-1])
        else:
            self.amount_keys.append(
                self._key_of.setdefault(item.amount.as_integer_ratio(), len(self._key_of))
            )
        self.amounts.append(item.amount)

    def key_of(self, amount: Decimal) -> int | None:
        return self._key_of.get(amount.as_integer_ratio())

    def open(self, side: int) -> list[int]:
        if self._matches_when_listed[side] != len(self.matches):
            self._matches_when_listed[side] = len(self.matches)
            self._open[side] = list(filterfalse(self.taken.__getitem__, self._open[side]))
        return self._open[side]

    def with_lone_amounts(self, nodes: Sequence[int], side: int) -> list[int]:
        counts = Counter(self.amount_keys[self._spans[side]])
        return [node for node in nodes if counts[self.amount_keys[node]] == 1]

    def our_days_by_number(self, amount: Decimal) -> Mapping[str, set[int]]:
        """When our items of this amount, matched or not, carry each reference."""
        if amount not in self._days_by_number:
            found = self._days_by_number[amount] = defaultdict(set)
            size, end = float(amount), self._spans[OURS].stop
            first, last = (find(self.items, size, 0, end, key=_size) for find in (bisect_left, bisect_right))
            for node in range(first, last):
                own = self.reader.clues(self.items[node], OURS).references
                for number in (*own.whole, *own.parts):
                    found[number].add(self.days[node])
        return self._days_by_number[amount]

    def _likely_pairs(self) -> list[tuple[Item, Item]]:
        """An even sample of the amounts that each side has once, within a week. Nearly all are partners."""
        keys, days = self.amount_keys, self.days
        theirs = {keys[node]: node for node in self.with_lone_amounts(self._open[THEIRS], THEIRS)}
        pairs = [
            (node, other)
            for node in self.with_lone_amounts(self._open[OURS], OURS)
            if (other := theirs.get(keys[node])) is not None and abs(days[node] - days[other]) <= 5
        ]
        size = min(len(pairs), _PAIRS_TO_LEARN_FROM)
        sample = (pairs[place * len(pairs) // size] for place in range(size))
        return [(self.items[one], self.items[other]) for one, other in sample]

    def add(self, item: Item, side: int, members: Sequence[int]) -> int:
        """A total or a detail, which is compared as if it were an item."""
        self._enter(item)
        self.sides.append(side)
        self.taken.append(False)
        self._clues.append(None)
        self.members[len(self.items) - 1] = members
        return len(self.items) - 1

    def clues(self, node: int) -> Clues:
        """Read when they are first asked for."""
        if (clues := self._clues[node]) is None:
            clues = self.reader.clues(self.items[node], self.sides[node])
            if self._room_for_clues:
                self._clues[node] = clues
                self._room_for_clues -= 1
        return clues

    def weigh(self, one: int, other: int) -> Evidence:
        kept = self._clues
        return self.reader.weigh(kept[one] or self.clues(one), kept[other] or self.clues(other))

    def plainly_agree(self, one: int, other: int) -> bool:
        """No earlier doubt and no person stands in their way either."""
        if one in self._rivals or other in self._rivals or (self._broken and self.is_forbidden((one, other))):
            return False
        return self.reader.plainly_agree(self.clues(one), self.clues(other))

    def numbered(self, pairings: Sequence[Pairing]) -> list[list[int] | None]:
        """The items of each pairing, or None if one of them is gone."""
        keys = [[(side, id_) for side in (OURS, THEIRS) for id_ in pairing[side]] for pairing in pairings]
        ids = {id_ for pairing in keys for _, id_ in pairing}
        nodes = {
            (self.sides[n], item.id): n for n, item in enumerate(self.items if ids else ()) if item.id in ids
        }
        return [
            [nodes[key] for key in some] if some and all(k in nodes for k in some) else None for some in keys
        ]

    def forbid(self, nodes: Sequence[int]) -> None:
        self._broken[nodes[0]].append(frozenset(nodes))

    def is_forbidden(self, nodes: Iterable[int]) -> bool:
        if not self._broken:
            return False
        items = set(self.items_in(nodes))
        return any(broken <= items for node in items for broken in self._broken.get(node, ()))

    def note_rivals(self, node: int, grade: int, rivals: Collection[int]) -> None:
        if grade and not self.has_better(node, grade):
            self._rivals[node] = (grade, rivals)

    def has_better(self, node: int, grade: int) -> bool:
        """An item that was torn between good partners must not go to a worse one under a later rule."""
        if node not in self._rivals:
            return False
        best, rivals = self._rivals[node]
        return best > grade and not all(self.taken[item] for item in self.items_in(rivals))

    def items_in(self, nodes: Iterable[int]) -> list[int]:
        if self.members.keys().isdisjoint(nodes := list(nodes)):
            return nodes
        return [item for node in nodes for item in self.members.get(node, (node,))]

    def describe(self, nodes: Iterable[int]) -> tuple[tuple[str, ...], tuple[str, ...], Decimal]:
        """Our ids, their ids and the difference."""
        ours, theirs, difference = [], [], ZERO
        for node in nodes:
            item = self.items[node]
            if self.sides[node]:
                theirs.append(item.id)
                difference += item.amount
            else:
                ours.append(item.id)
                difference -= item.amount
        ours.sort()
        theirs.sort()
        return tuple(ours), tuple(theirs), difference or ZERO

    def settle(self, items: Sequence[int], rule: str) -> None:
        for node in items:
            self.taken[node] = True
            self._room_for_clues += self._clues[node] is not None
            self._clues[node] = None
        one, other, keys = items[0], items[-1], self.amount_keys
        if len(items) == 2 and self.sides[one] < self.sides[other] and keys[one] == keys[other]:  # most are
            self.matches.append(Match((self.items[one].id,), (self.items[other].id,), rule, ZERO))
        else:
            ours, theirs, difference = self.describe(items)
            self.matches.append(Match(ours, theirs, rule, difference))


def _size(item: Item) -> float:
    return float(item.amount)

"""Tells whether one side writes money coming in with the other's sign for money going out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from recon_dagster.matching.models import Item


class Signs(NamedTuple):
    mirrored: bool | None
    """None where the data cannot tell."""
    alike: int
    """Amounts that are on both sides only with the same sign, within about a week."""
    opposite: int
    """Those that are there only with opposite signs."""


def compare_signs(ours: Sequence[Item], theirs: Sequence[Item]) -> Signs:
    """It takes more than three votes to one. An amount that fits either way has none."""
    weeks_of: dict[Decimal, int] = defaultdict(int)  # one bit for each week, to keep a million amounts small
    for item in theirs:
        weeks_of[item.amount] |= 1 << item.date.toordinal() // 7 % 256 + 1
    votes: Counter[tuple[bool, bool]] = Counter()
    for item in ours:
        near = 0b111 << item.date.toordinal() // 7 % 256
        votes[bool(weeks_of.get(item.amount, 0) & near), bool(weeks_of.get(-item.amount, 0) & near)] += 1
    alike, opposite = votes[True, False], votes[False, True]
    is_clear = max(alike, opposite) > 3 * min(alike, opposite)
    return Signs(opposite > alike if is_clear else None, alike, opposite)


def mirrored(items: Iterable[Item]) -> list[Item]:
    return [
        item._replace(amount=-item.amount, details=tuple(d._replace(amount=-d.amount) for d in item.details))
        for item in items
    ]

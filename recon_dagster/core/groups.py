from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    """Keys and items keep their order. A key that no item has gives an empty list."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def sharing(items: Sequence[Item], key: Callable[[Item], Hashable]) -> list[Item]:
    """Those whose key another has too, in order. It spares the rest a grouping by a costlier key."""
    keys = list(map(key, items))
    counts = Counter(keys)
    return [item for item, own in zip(items, keys, strict=True) if counts[own] > 1]

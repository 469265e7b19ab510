"""What speaks for and against two items being the same payment."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from recon_dagster.matching import references
from recon_dagster.matching.models import Item
from recon_dagster.matching.names import (
    FILLER,
    REVERSING,
    Directory,
    implied_name,
    stated_name,
    telling,
    words_in,
)
from recon_dagster.matching.references import LABELS, NONE, STRONG, References

OTHER_CURRENCY = "the currencies differ"
OTHER_REFERENCE = "the references differ"
OTHER_PAYEE = "the names differ"


class Payee(NamedTuple):
    names: frozenset[str]
    """The item's own name, and the names of the other side that it mentions."""
    words: tuple[str, ...]
    """Its words that may name someone. Without any, the item contradicts no payee."""
    is_certain: bool
    """A name field says who it is, here or on the other side."""


class Clues(NamedTuple):
    references: References
    payee: Payee
    currency: str


class Evidence(NamedTuple):
    reference: int
    name: bool
    against: str

    @property
    def grade(self) -> int:
        """A strong reference outweighs a name, which outweighs a weak reference."""
        return (0, 2, 8)[self.reference] + 4 * self.name


_NOBODY = Payee(frozenset(), (), is_certain=False)


class Reader:
    """Reads clues from items, knowing the names on both sides and the habits of their narratives."""

    def __init__(
        self, ours: Sequence[Item], theirs: Sequence[Item], likely: Sequence[tuple[Item, Item]]
    ) -> None:
        self._filler = set(FILLER | REVERSING)
        self._noise: set[str | int] = set()
        self._stated = {
            text: stated_name(text)
            for text in {name for side in (ours, theirs) for item in side for name in _names_of(item)}
        }
        self._certain = set(self._stated.values())
        self._learn_filler(likely)
        # Names are taken from their narratives only where ours have too few to look for.
        self._implies = (True, 2 * sum(not item.counterparty for item in ours) > len(ours))
        self._directories = [self._directory(side, index) for index, side in enumerate((ours, theirs))]
        self._payees: tuple[dict[str, tuple[Payee, bool]], ...] = ({}, {})
        self._learn_noise(likely)

    def _directory(self, items: Sequence[Item], side: int) -> Directory:
        names = {self._stated[name] for item in items for name in _names_of(item)}
        if self._implies[side]:
            texts = (item.text for item in items if item.text and not self._stated[item.counterparty])
            names.update(implied_name(words_in(text), self._filler) for text in texts)
        return Directory(names - {""}, self._filler)

    def _learn_filler(self, likely: Iterable[tuple[Item, Item]]) -> None:
        """A word that stands beside the right name or reference for several payees names none of them."""
        seen_with = defaultdict(set)
        in_names = {word for name in self._certain for word in name.split()}
        for pair in likely:
            one, other = (set(telling(words_in(f"{i.counterparty} {i.text}"), self._filler)) for i in pair)
            if common := one & other:
                for word in (one ^ other) - in_names:
                    seen_with[word].add(min(common))
        self._filler.update(word for word, payees in seen_with.items() if len(payees) >= 5)

    def _learn_noise(self, likely: Sequence[tuple[Item, Item]]) -> None:
        """A kind of number that differs in many likely pairs is each side's own, and contradicts nothing."""
        clashing: Counter[str | int] = Counter()
        for pair in likely:
            one, other = (references.references_in(item.references, item.text) for item in pair)
            numbers = references.shared(one, other)
            rest = (
                r._replace(whole={n: k for n, k in r.whole.items() if n not in numbers}) for r in (one, other)
            )
            clashing.update(references.clashes(next(rest), next(rest), set()))
        common = (kind for kind, count in clashing.items() if count >= max(5, len(likely) / 5))
        self._noise.update(kind for kind in common if kind not in LABELS)

    def clues(self, item: Item, side: int) -> Clues:
        fields, name = item.references, item.counterparty
        if len(item.details) == 1:
            fields, name = fields + item.details[0].references, name or item.details[0].name
        payee, is_known = self._payees[side].get(name) or self._named(name, side)
        if not is_known and item.text:
            payee = self._payee_in(item.text, side, payee)
        return Clues(references.references_in(fields, item.text), payee, item.currency)

    def _named(self, counterparty: str, side: int) -> tuple[Payee, bool]:
        found = (_NOBODY, False)
        if name := self._stated.get(counterparty):
            mentioned = self._directories[1 - side].named_in(words_in(counterparty))
            found = (Payee(frozenset((name, *mentioned)), tuple(name.split()), True), bool(mentioned))
        self._payees[side][counterparty] = found
        return found

    def _payee_in(self, text: str, side: int, stated: Payee) -> Payee:
        words = words_in(text)
        names = self._directories[1 - side].named_in(words)
        if stated.words:
            return stated._replace(names=stated.names.union(names)) if names else stated
        said = tuple(telling(words, self._filler) or names)
        is_certain = not self._certain.isdisjoint(names)
        if self._implies[side] and (own := implied_name(words, self._filler)):
            names.append(own)
        return Payee(frozenset(names), said, is_certain) if said else _NOBODY

    def weigh(self, one: Clues, other: Clues) -> Evidence:
        numbers = references.shared(one.references, other.references)
        reference = references.strength(one.references, other.references, numbers) if numbers else NONE
        name = not one.payee.names.isdisjoint(other.payee.names)
        against = ""
        if one.currency != other.currency and one.currency and other.currency:
            against = OTHER_CURRENCY
        elif not name and _are_strangers(one.payee, other.payee, reference):
            against = OTHER_PAYEE
        elif references.contradict(one.references, other.references, numbers, self._noise):
            against = OTHER_REFERENCE
        return Evidence(reference, name, against)


def _names_of(item: Item) -> Iterable[str]:
    return (
        (item.counterparty, *(detail.name for detail in item.details))
        if item.details
        else (item.counterparty,)
    )


def _are_strangers(one: Payee, other: Payee, reference: int) -> bool:
    """Any unexplained words on both sides may be two payees. Against a strong reference, they must be."""
    if reference != STRONG:
        return bool(one.words and other.words)
    return (
        one.is_certain
        and other.is_certain
        and {w[:4] for w in one.words[:1]}.isdisjoint(w[:4] for w in other.words)
    )

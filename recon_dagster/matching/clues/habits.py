"""Learns, from pairs that are probably partners, which words and numbers in these files mean nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from recon_dagster.matching.clues import ties
from recon_dagster.matching.clues.names import short_names, telling
from recon_dagster.matching.clues.references import LABELS, References, Shape, references_in
from recon_dagster.matching.clues.words import FILLER, REVERSING, SHORT_CODES, words_in
from recon_dagster.matching.models import Item

_ENOUGH = 3


class Habits:
    def __init__(self, likely: Sequence[tuple[Item, Item]], names: Sequence[Collection[str]]) -> None:
        """`names` are those in each side's name fields."""
        self.likely = likely
        self.constants = _constants(likely)
        """Numbers that many payments carry, such as an account's or a card's. They are no references."""
        self.filler = set(FILLER | REVERSING)
        """Words that name nobody."""
        self.quoted: set[str] = set()
        """The labels of references that both sides give."""
        self.noise: set[str | int] = set()
        """Kinds of number that differ between partners so often that a difference says nothing."""
        self.private: list[frozenset[Shape]] = []
        """For each side, the shapes of number that the other never quotes, such as the bank's own ids."""
        found = [[references_in(i.references, i.text, self.constants) for i in pair] for pair in likely]
        has_reference = [bool(ties.shared(*both)) for both in found]
        words = [[set(words_in(f"{i.counterparty} {i.text}")) for i in pair] for pair in likely]
        in_our_names, in_their_names = (set(" ".join(side).split()) for side in names)
        in_names = in_our_names | in_their_names
        # First the words that both sides put everywhere, since they make strangers look like partners.
        for on_both_sides in (True, False):
            words = [[set(telling(some, self.filler)) for some in pair] for pair in words]
            tied = [n for n, (one, other) in enumerate(words) if has_reference[n] or one & other]
            self.filler |= _filler([words[n] for n in tied], on_both_sides=on_both_sides) - in_names
        named = [(one, other) for one, other in words if one & other]
        self.asides = {word for one, other in named for word in one ^ other} - in_names
        """Words that stand beside a payee whom both sides name, and so are likely to name nobody."""
        self.asides -= {word for one, other in named for word in one & other}
        self.memos = {
            word
            for (entry, _), (one, other) in zip(likely, words, strict=True)
            for word in (one & other) - (in_our_names if entry.counterparty else in_names)
            if in_names
        }
        """Words that both partners give and that are no payee's name, such as what a payment was for."""
        self.short_codes = SHORT_CODES | _short_codes(likely, words)
        """Words of two letters that name nobody."""
        both_speak = [
            pair for pair, is_tied in zip(words, has_reference, strict=True) if is_tied and all(pair)
        ]
        self._alike = sum(bool(one & other) for one, other in both_speak)
        self._unlike = len(both_speak) - self._alike
        # Pairs that share only an amount may be strangers, unless that is all that most pairs share.
        self._learn_numbers([found[n] for n in tied] if 2 * len(tied) > len(found) else found)

    def expects_name(self, *, is_stated: bool) -> bool:
        """Whether words beside a shared reference should be one name. They may be a memo, or a provider's."""
        if is_stated:
            return self._unlike < _ENOUGH or self._unlike < self._alike
        return self._alike >= max(2, 2 * self._unlike)

    def _learn_numbers(self, pairs: Sequence[Sequence[References]]) -> None:
        quoted, clashing = Counter[str](), Counter[str | int]()
        seen, shared = [Counter[Shape](), Counter[Shape]()], [set[Shape](), set[Shape]()]
        for both in pairs:
            numbers = ties.shared(*both)
            quoted.update({found.label(number) for found in both for number in numbers})
            for side, found in enumerate(both):
                seen[side].update({found.shape(number) for number in found.whole})
                shared[side].update(found.shape(n) for n in found.whole if n.endswith(tuple(numbers)))
            one, other = (
                replace(found, whole={n: label for n, label in found.whole.items() if n not in numbers})
                for found in both
            )
            clashing.update(ties.clashes(one, other, set()))
        often = max(_ENOUGH + 1, len(pairs) / 6)
        self.noise.update(kind for kind, count in clashing.items() if count >= often and kind not in LABELS)
        self.quoted.update(label for label, count in quoted.items() if label and count > len(pairs) / 300)
        self.private = [
            frozenset(
                shape
                for shape, count in seen[side].items()
                if count > _ENOUGH + 1 and shape not in shared[side]
            )
            for side in (0, 1)
        ]


def is_habit(count: int, among: int) -> bool:
    """Five, and one in fifty. In a short file, three are enough if they are half."""
    return count >= max(_ENOUGH, min(5, among / 2), among / 50)


def _filler(pairs: Sequence[Sequence[set[str]]], *, on_both_sides: bool) -> set[str]:
    """The words that stand beside several payees, and are in both partners no more often than by chance."""
    payees = defaultdict(set)
    ours, theirs, both = Counter[str](), Counter[str](), Counter[str]()
    for one, other in pairs:
        common = one & other
        ours.update(one)
        theirs.update(other)
        both.update(common)
        # Where only a reference ties the pair, our words are the name that the bank left out.
        firsts = sorted(common or one)[:2]
        for word in (one | other) if common else other:
            payees[word].update([first for first in firsts if first != word][:1])
    return {
        word
        for word, beside in payees.items()
        if len(beside) >= _ENOUGH
        and bool(both[word]) >= on_both_sides
        and both[word] * len(pairs) <= 1.5 * ours[word] * theirs[word]
    }


def _short_codes(likely: Sequence[tuple[Item, Item]], words: Sequence[Sequence[set[str]]]) -> set[str]:
    payees = defaultdict(set)
    for pair, (one, other) in zip(likely, words, strict=True):
        if one or other:
            for code in short_names(" ".join(item.text for item in pair), SHORT_CODES):
                payees[code].add(min(one & other or one or other))
    return {code for code, beside in payees.items() if len(beside) >= _ENOUGH}


def _constants(likely: Sequence[tuple[Item, Item]]) -> frozenset[str]:
    counts: Counter[str] = Counter()
    for pair in likely:
        found = [references_in(item.references, item.text) for item in pair]
        counts.update({number for one in found for number in (*one.whole, *one.parts)})
    often = max(_ENOUGH + 2, len(likely) / 8)
    return frozenset(number for number, count in counts.items() if count >= often)

"""Finds where a text may hold one of a side's names: run together, cut short, turned round or abbreviated."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from recon_dagster.matching.clues.names import MOST_WORDS, telling
from recon_dagster.matching.clues.spellings import TRADES, consonants, is_misspelt, is_shortened
from recon_dagster.matching.clues.words import CUT_LEGAL_FORMS, LEGAL_FORMS

_MOST_NAMES_TO_TRY = 20
_MOST_WORDS_OF_A_PERSON = 4
_LAST_LETTER = "\U0010ffff"


class Mention(NamedTuple):
    name: str
    start: int
    end: int
    """The words of the text from `start` up to here spell the name, or its beginning."""
    rest: str = ""
    """What they leave unwritten: `ing` or ` trading` of `northwind trading`."""
    is_person: bool = False
    """It is spelt as only a person's name may be: with initials, or surname first."""


Judge = Callable[[Mention, Sequence[str], str], bool]  # of a mention, the text's words and the text


class Directory:
    """The names of one side, sorted without their spaces, so that a text is searched for all at once."""

    def __init__(self, names: Collection[str], companies: Container[str], filler: Container[str]) -> None:
        self._filler = filler
        self._spelt: dict[str, list[str]] = {}
        self._people: dict[tuple[str, ...], list[str]] = {}
        self._sounding: dict[tuple[str, str], list[str]] = {}
        for name in sorted(filter(None, names)):
            if len(words := name.split()) > MOST_WORDS:
                continue
            self._spelt.setdefault("".join(words), []).append(name)
            self._sounding.setdefault((consonants(words[0])[:3], "".join(words[1:2])[:1]), []).append(name)
            if name not in companies:
                for spelling in _personal_spellings(words):
                    self._people.setdefault(spelling, []).append(name)
        self._sorted = [*sorted(self._spelt), _LAST_LETTER]
        self._spans = {word: self._span_of(word) for word in {name.partition(" ")[0] for name in names}}
        self._starts = {name[:length] for name in self._spelt for length in (1, 2, 3, 4)}
        self._people_starts = {spelling[0] for spelling in self._people}
        self._starts.update(word[:4] for word in self._people_starts)

    def _span_of(self, word: str) -> tuple[int, int]:
        """Where the names lie that begin with it."""
        return bisect_left(self._sorted, word), bisect_left(self._sorted, word + _LAST_LETTER)

    def mentions(self, words: Sequence[str], text: str, accepts: Judge) -> list[Mention]:
        found: list[Mention] = []
        resume = 0
        for start, word in enumerate(words):
            if start < resume or word[:4] not in self._starts:
                continue
            whole, begun = self._spelt_from(words, start)
            if begun and (cut := [mention for mention in begun if accepts(mention, words, text)]):
                found += cut
                resume = cut[0].end
            else:
                for mention in whole:
                    resume = mention.end
                    if accepts(mention, words, text):
                        found.append(mention)
            if (
                word in self._people_starts
                and (people := self._people_at(words, start))
                and people[0].end >= resume
            ):
                found += (mention for mention in people if accepts(mention, words, text))
                resume = people[0].end
        return found or [mention for mention in self._abbreviated_in(words) if accepts(mention, words, text)]

    def _spelt_from(self, words: Sequence[str], start: int) -> tuple[list[Mention], list[Mention]]:
        """The longest name that the words spell letter for letter, and the names that they go on to begin."""
        keys, begun, end = self._sorted, words[start], start + 1
        position, last = self._spans.get(begun) or self._span_of(begun)
        if position == last:
            return [Mention(name, start, end) for name in self._run_into_form(begun, keys[last - 1])], []
        whole, whole_end = (begun, end) if keys[position] == begun else ("", start)
        for word in words[end : start + 2 * MOST_WORDS]:
            longer = begun + word
            index = bisect_left(keys, longer, position, last)
            if index == last or not keys[index].startswith(longer):
                break
            begun, position, end = longer, index, end + 1
            if keys[index] == longer:
                whole, whole_end = longer, end
        found = [Mention(name, start, whole_end) for name in self._spelt[whole]] if whole else []
        if whole == begun or len(begun) < 4 or not telling(words[start:end], self._filler):
            return found, []
        last = bisect_left(keys, begun + _LAST_LETTER, position, last)
        return found, [
            Mention(name, start, end, _after_letters(name, len(begun)))
            for key in (keys[position:last] if last - position <= _MOST_NAMES_TO_TRY else ())
            for name in self._spelt[key]
        ]

    def _run_into_form(self, word: str, key: str) -> list[str]:
        """`ACMELTD` and `ACMEFOODSG` end in a legal form. `TESCO` and `MAXIMILIANE` do not."""
        form = word[len(key) :]
        if not (word.startswith(key) and form in CUT_LEGAL_FORMS):
            return []
        return [name for name in self._spelt[key] if " " in name or (len(form) > 2 and form in LEGAL_FORMS)]

    def _people_at(self, words: Sequence[str], start: int) -> list[Mention]:
        """The longest spelling of a person's name here, unless SMITH in `J SMITH` begins a longer name."""
        for end in range(min(start + _MOST_WORDS_OF_A_PERSON + 1, len(words)), start + 1, -1):
            first, second, *rest = written = words[start:end]
            names = [name for name in self._people.get(tuple(written), ()) if name != " ".join(written)]
            if not names and rest and len(second) == 1 and len(rest[0]) > 1:  # a middle initial
                names = [name for name in self._people.get((first, *rest), ()) if not _has_initial(name)]
            if names:
                longer = chain(*self._spelt_from(words, end - 1)) if len(first) == 1 else ()
                is_longer = any(mention.end > end for mention in longer)
                return [] if is_longer else [Mention(name, start, end, is_person=True) for name in names]
        return []

    def _abbreviated_in(self, words: Sequence[str]) -> Iterable[Mention]:
        """`NORTHWIND TRDG` and `NORTHWNID TRADING` may be Northwind Trading."""
        for start, (word, following) in enumerate(pairwise((*words, ""))):
            if word[:1] in self._starts and word not in self._filler and word.isalpha():
                for initial in {"", following[:1]}:
                    names = self._sounding.get((consonants(word)[:3], initial), ())
                    if len(names) <= _MOST_NAMES_TO_TRY:
                        yield from filter(None, (_abbreviation(words, start, name) for name in names))


def _personal_spellings(words: Sequence[str]) -> set[tuple[str, ...]]:
    """Jan de Vries is also J DE VRIES, DE VRIES JAN and DE VRIES J. John A Smith is also JOHN SMITH."""
    if not 1 < len(words) <= _MOST_WORDS_OF_A_PERSON:
        return set()
    first, *middle, last = words
    if len(last) == 1 or not "".join(words).isalpha() or not TRADES.isdisjoint(words):
        return set()
    surnames = {(*middle, last), (*(word for word in middle if len(word) > 1), last)}
    spellings: set[tuple[str, ...]] = {(last, first, *middle)}
    for given in (first, first[0]):
        spellings.update(*(((given, *surname), (*surname, given)) for surname in surnames))
        if len(middle) == 1 and len(middle[0]) > 3:  # a second given name, unlike VAN or DE
            spellings.add((given, middle[0][0], last))
    return spellings


def _has_initial(name: str) -> bool:
    return any(len(word) == 1 for word in name.split()[1:])


def _after_letters(name: str, letters: int) -> str:
    place = letters
    while (spaces := name.count(" ", 0, place)) > place - letters:
        place = letters + spaces
    return name[place:]


def _abbreviation(words: Sequence[str], start: int, name: str) -> Mention | None:
    first, *rest = name.split()
    if not is_misspelt(words[start], first):
        return None
    end = start + 1
    for short in words[end : end + len(rest)]:
        if not (is_shortened(short, rest[0]) or is_misspelt(short, rest[0])):
            break
        del rest[0]
        end += 1
    if (rest and end == start + 1) or sum(map(len, words[start:end])) < 6:
        return None
    return Mention(name, start, end, "".join(f" {word}" for word in rest))

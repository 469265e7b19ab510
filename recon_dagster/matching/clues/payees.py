"""Reads whom an item names, knowing the names on the other side and how its own side writes them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, product

from recon_dagster.matching.clues.directory import Directory, Mention
from recon_dagster.matching.clues.habits import Habits
from recon_dagster.matching.clues.names import (
    implied_name,
    leading_form,
    name_and_form,
    narrative_words,
    short_names,
    telling,
)
from recon_dagster.matching.clues.spellings import resemble
from recon_dagster.matching.clues.style import Style
from recon_dagster.matching.clues.words import AGENTS, ASIDES, words_in
from recon_dagster.matching.models import Item

_MOST_TEXTS_TO_LEARN_FROM = 1_000


@dataclass(slots=True)
class Payee:
    names: frozenset[str]
    """The item's own name, and the names of the other side that it mentions."""
    words: tuple[str, ...]
    """Its words that may name someone. Without any, the item contradicts no payee."""
    is_certain: bool
    """A name field says who it is, here or on the other side."""
    form: str = ""
    """The legal form that it gives."""
    letters: tuple[str, ...] = ()
    """In place of such words, any two letters that may be a name."""


_NOBODY = Payee(frozenset(), (), is_certain=False)


class Roster:
    """Whom one side's items name."""

    def __init__(self) -> None:
        self.size = 0
        self.by_name: dict[str, list[Item]] = defaultdict(list)
        """Under each name that a name field holds. A blank is one of those names."""

    def add(self, item: Item) -> None:
        self.size += 1
        self.by_name[item.counterparty].append(item)
        for detail in item.details:
            self.by_name.setdefault(detail.name, [])


Stated = Mapping[str, tuple[str, str]]  # the name and the legal form in each name field of either side


def stated_in(ours: Roster, theirs: Roster) -> Stated:
    return {field: name_and_form(field) for field in {*ours.by_name, *theirs.by_name}}


class Payees:
    """For the items of one side."""

    def __init__(self, rosters: Sequence[Roster], side: int, stated: Stated, habits: Habits) -> None:
        own, others = rosters[side], rosters[1 - side]
        self._stated, self._habits = stated, habits
        # Names are guessed from their narratives only where ours have too few to look for.
        guesses = (True, 2 * len(rosters[0].by_name.get("", ())) > rosters[0].size)
        self._guesses = guesses[side]
        self._forms: dict[str, str] = {}
        for name, form in map(stated.__getitem__, others.by_name):
            self._forms[name] = self._forms.get(name, "") + form
        nameless = (items for field, items in others.by_name.items() if not stated[field][0])
        guessed = map(self._guessed, {item.text for item in chain(*nameless)} if guesses[1 - side] else ())
        companies = {name for name, form in self._forms.items() if form}
        directory = Directory({*self._forms, *guessed}, companies, habits.filler)
        self._fields, self._narratives = (
            Style(directory, self._forms, habits, is_field=is_field, may_cut=bool(side))
            for is_field in (True, False)
        )
        sample = [pair[side] for pair in habits.likely]
        is_short = own.size <= _MOST_TEXTS_TO_LEARN_FROM
        self._narratives.learn_openers(i.text for i in (chain(*own.by_name.values()) if is_short else sample))
        self._learn_liberties(sample, [pair[1 - side] for pair in habits.likely])
        self._agents = self._agents_among(sample)
        self._by_field: dict[str, tuple[Payee, bool]] = {}
        self._payee = cache(Payee)  # one copy for all of a payee's narratives

    def _guessed(self, text: str) -> str:
        return implied_name(text, self._habits.filler)

    def _learn_liberties(self, items: Sequence[Item], partners: Iterable[Item]) -> None:
        names = [self._stated[other.counterparty][0] or self._guessed(other.text) for other in partners]
        self._fields.learn_liberties(zip((item.counterparty for item in items), names, strict=True))
        self._narratives.learn_liberties(zip((item.text for item in items), names, strict=True))

    def _agents_among(self, items: Iterable[Item]) -> set[str]:
        """The names, such as a provider's, in the field of items whose texts name several payees."""
        payees: dict[str, set[str]] = defaultdict(set)
        for item in items:
            if name := self._stated[item.counterparty][0]:
                mentions = self._narratives.mentions(narrative_words(item.text), item.text)
                payees[name].update(mention.name for mention in mentions[:1])
        return {name for name, named in payees.items() if len(named) > 1}

    def of(self, field: str, text: str) -> Payee:
        payee, is_known = self._by_field.get(field) or self._in_field(field)
        if is_known or not text:
            return payee
        words = narrative_words(text)
        mentions = self._narratives.mentions(words, text)
        return self._beside(payee, mentions) if payee.words else self._in_text(text, words, mentions)

    def gives_word(self, item: Item, word: str) -> bool:
        """Whether the item's own words for its payee hold this word of a name."""
        name, _ = self._stated.get(item.counterparty, ("", ""))
        words = name.split() if name else narrative_words(item.text)
        return word in words and bool(telling((word,), self._habits.filler))

    def _in_field(self, field: str) -> tuple[Payee, bool]:
        """The payee, and whether the other side knows it."""
        found = (_NOBODY, False)
        name, form = self._stated.get(field, ("", ""))
        if name:
            mentions = [] if name in self._forms else self._fields.mentions(words_in(field), field)
            names = frozenset((name, *(mention.name for mention in mentions)))
            found = (Payee(names, tuple(name.split()), True, form), name in self._forms or bool(mentions))
        self._by_field[field] = found
        return found

    def _beside(self, stated: Payee, mentions: Sequence[Mention]) -> Payee:
        """The name field says who was paid. The text counts only beside an agent, or a name like it."""
        words = stated.words
        is_agent = words[0] in AGENTS or ASIDES.issuperset(words) or " ".join(words) in self._agents
        names = [
            mention.name
            for mention in mentions
            if is_agent or any(resemble(*pair) for pair in product(mention.name.split(), words))
        ]
        return self._payee(stated.names.union(names), words, True, stated.form) if names else stated

    def _in_text(self, text: str, words: Sequence[str], mentions: Sequence[Mention]) -> Payee:
        names = [mention.name for mention in mentions]
        said = tuple(telling(words, self._habits.filler) or names)
        if not said:
            letters = tuple(short_names(text, self._habits.short_codes))
            return self._payee(frozenset(letters), (), False, "", letters)
        is_certain = not self._forms.keys().isdisjoint(names)
        form = leading_form(words[mentions[0].end :]) if mentions else ""
        if self._guesses and (own := self._guessed(text)):
            names.append(own)
        return self._payee(frozenset(names), said, is_certain, form)

"""What speaks for and against two items being the same payment."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, product

from recon_dagster.matching.clues import references
from recon_dagster.matching.clues.directory import Directory
from recon_dagster.matching.clues.habits import Habits
from recon_dagster.matching.clues.names import (
    forms_differ,
    implied_name,
    leading_form,
    name_and_form,
    short_names,
    telling,
    words_in,
)
from recon_dagster.matching.clues.references import NONE, STRONG, References
from recon_dagster.matching.clues.spellings import resemble
from recon_dagster.matching.clues.style import Style
from recon_dagster.matching.models import Item

OTHER_CURRENCY = "the currencies differ"
OTHER_REFERENCE = "the references differ"
OTHER_PAYEE = "the names differ"
OTHER_IBAN = "the counterparty's IBANs differ"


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


@dataclass(slots=True)
class Clues:
    references: References
    payee: Payee
    currency: str
    iban: str


@dataclass(slots=True)
class Evidence:
    reference: int
    name: bool
    against: str

    @property
    def grade(self) -> int:
        """A strong reference outweighs a name, which outweighs a weak reference."""
        return (0, 2, 8)[self.reference] + 4 * self.name


_NOBODY = Payee(frozenset(), (), is_certain=False)
_MOST_TEXTS_TO_LEARN_FROM = 1_000


class Roster:
    """Whom one side's items name."""

    def __init__(self) -> None:
        self.size = 0
        self.texts: dict[str, list[str]] = defaultdict(list)
        """The items' narratives, under each name that a name field holds. A blank is one of those names."""

    def add(self, item: Item) -> None:
        self.size += 1
        self.texts[item.counterparty].append(item.text)
        for detail in item.details:
            self.texts.setdefault(detail.name, [])


class Reader:
    """Reads clues from items, knowing the names on both sides and the habits of their narratives."""

    def __init__(self, ours: Roster, theirs: Roster, likely: Sequence[tuple[Item, Item]]) -> None:
        """`likely` are pairs that are probably partners."""
        self._stated = {name: name_and_form(name) for name in {*ours.texts, *theirs.texts}}
        self._certain = {name for name, _ in self._stated.values()}
        self.habits = Habits(likely, self._certain)
        self._filler = self.habits.filler
        # Names are taken from their narratives only where ours have too few to look for.
        self._implies = (True, 2 * len(ours.texts.get("", ())) > ours.size)
        self._forms = [self._forms_in(ours), self._forms_in(theirs)]
        self._fields, self._narratives = zip(
            self._styles(0, ours, theirs), self._styles(1, theirs, ours), strict=True
        )
        self._payees: tuple[dict[str, tuple[Payee, bool]], ...] = ({}, {})
        self._payee = cache(Payee)  # one copy for all of a payee's narratives

    def _forms_in(self, roster: Roster) -> dict[str, str]:
        forms: dict[str, str] = {}
        for name, form in map(self._stated.__getitem__, roster.texts):
            forms[name] = forms.get(name, "") + form
        return forms

    def _styles(self, side: int, own: Roster, others: Roster) -> tuple[Style, Style]:
        """How a side writes the other's names, in its name fields and in its narratives."""
        nameless = [name for name in others.texts if not self._stated[name][0]]
        texts = {text for name in nameless for text in others.texts[name]} if self._implies[1 - side] else ()
        forms = self._forms[1 - side]
        directory = Directory({*forms, *map(self._implied, texts)}, self._filler)
        fields, narratives = (
            Style(directory, forms, self.habits, is_field=is_field, may_cut=bool(side))
            for is_field in (True, False)
        )
        pairs = [(pair[side], pair[1 - side]) for pair in self.habits.likely]
        named = [
            (item, self._stated[other.counterparty][0] or self._implied(other.text)) for item, other in pairs
        ]
        is_short = own.size <= _MOST_TEXTS_TO_LEARN_FROM
        narratives.learn_openers(chain(*own.texts.values()) if is_short else (item.text for item, _ in pairs))
        fields.learn_liberties((item.counterparty, name) for item, name in named)
        narratives.learn_liberties((item.text, name) for item, name in named)
        return fields, narratives

    def _implied(self, text: str) -> str:
        return implied_name(words_in(text), self._filler)

    def clues(self, item: Item, side: int) -> Clues:
        fields, name = item.references, item.counterparty
        if len(item.details) == 1:
            fields, name = fields + item.details[0].references, name or item.details[0].name
        payee, is_known = self._payees[side].get(name) or self._named(name, side)
        if not is_known and item.text:
            payee = self._payee_in(item.text, side, payee)
        found = references.references_in(fields, item.text, self.habits.constants, self.habits.private[side])
        return Clues(found, payee, item.currency, item.iban)

    def _named(self, counterparty: str, side: int) -> tuple[Payee, bool]:
        found = (_NOBODY, False)
        name, form = self._stated.get(counterparty, ("", ""))
        if name:
            mentioned = [
                mention.name
                for mention in self._fields[side].mentions(words_in(counterparty), counterparty)
                # A name that was only guessed may be a piece of one. Its narrative shows if it is this one.
                if mention.rest
                or mention.name == name
                or mention.name in self._forms[1 - side]
                or f" {mention.name} " not in f" {name} "
            ]
            found = (Payee(frozenset((name, *mentioned)), tuple(name.split()), True, form), bool(mentioned))
        self._payees[side][counterparty] = found
        return found

    def _payee_in(self, text: str, side: int, stated: Payee) -> Payee:
        words = words_in(text)
        mentions = self._narratives[side].mentions(words, text)
        names = [mention.name for mention in mentions]
        if stated.words:
            return (
                self._payee(stated.names.union(names), stated.words, True, stated.form) if names else stated
            )
        said = tuple(telling(words, self._filler) or names)
        if not said:
            return self._payee(frozenset(), (), False, "", tuple(short_names(text, self.habits.short_codes)))
        is_certain = not self._certain.isdisjoint(names)
        form = leading_form(words[mentions[0].end :]) if mentions else ""
        if self._implies[side] and (own := implied_name(words, self._filler)):
            names.append(own)
        return self._payee(frozenset(names), said, is_certain, form)

    def weigh(self, one: Clues, other: Clues) -> Evidence:
        numbers = references.shared(one.references, other.references)
        reference = references.strength(one.references, other.references, numbers) if numbers else NONE
        first, second = one.payee, other.payee
        name = not first.names.isdisjoint(second.names)
        if name and first.form != second.form and first.form and second.form:
            name = not forms_differ(first.form, second.form)
        against = ""
        if one.currency != other.currency and one.currency and other.currency:
            against = OTHER_CURRENCY
        elif one.iban != other.iban and one.iban and other.iban:
            against = OTHER_IBAN
        elif not name and self._are_strangers(first, second, reference):
            against = OTHER_PAYEE
        elif self._contradict(one.references, other.references, numbers):
            against = OTHER_REFERENCE
        return Evidence(reference, name, against)

    def _are_strangers(self, first: Payee, second: Payee, reference: int) -> bool:
        """Any unexplained words on both sides may be two payees. Against a strong reference, they must be."""
        if not (first.words and second.words):
            if reference or not (first.letters or second.letters):
                return False
            one, other = (set(payee.words or payee.letters) for payee in (first, second))
            return not (one <= other or other <= one)
        if reference != STRONG:
            return True
        if first.is_certain and second.is_certain:
            return first.words[0][:4] not in {word[:4] for word in second.words}
        if not self.habits.expects_name(is_stated=first.is_certain or second.is_certain):
            return False
        said = [set(own.words) - (set() if own.is_certain else self.habits.asides) for own in (first, second)]
        return all(said) and not any(map(resemble, *zip(*product(*said), strict=True)))

    @cached_property
    def may_hold_strangers(self) -> bool:
        """Whether more than one in a hundred of the amounts found once on each side may be two payments."""
        found = [self.weigh(self.clues(one, 0), self.clues(other, 1)) for one, other in self.habits.likely]
        strangers = sum(bool(evidence.against) for evidence in found)
        tied = sum(evidence.grade > 0 for evidence in found)
        # Where partners nearly always share a name or reference, a short file is no proof to the contrary.
        is_odd_to_be_silent = tied >= max(8, len(found) * 2 / 3)
        return (strangers >= 3 or is_odd_to_be_silent) and 100 * (strangers + 1) > len(found)

    def _contradict(self, one: References, other: References, numbers: set[str]) -> bool:
        if numbers and references.are_namesakes(one, other, numbers):
            return True
        quoted = self.habits.quoted
        if not (numbers or quoted.isdisjoint(one.whole.values()) or quoted.isdisjoint(other.whole.values())):
            return True
        return not references.clashes(one, other, numbers) <= self.habits.noise

"""Whether two texts of one payee say that the payment was for different things, as VAT and PAYE do.

They agree if one says nothing, or nothing that the other does not. Anything else needs a habit of the files.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse, permutations
from typing import NamedTuple

from recon_dagster.matching.clues.habits import Habits, is_habit
from recon_dagster.matching.clues.names import short_names, telling
from recon_dagster.matching.clues.particulars import PERIODS
from recon_dagster.matching.clues.references import is_serial
from recon_dagster.matching.clues.spellings import TRADES, is_among
from recon_dagster.matching.clues.words import (
    ASIDES,
    CARDS,
    CODES,
    EVERYDAY,
    FILLER,
    OF_A_REVERSAL,
    RARER_LEGAL_FORMS,
    words_in,
)
from recon_dagster.matching.models import Item

# Each line is one thing that a payment may be for, however it is worded.
_SYNONYMS = """
    salary salaries wage wages payroll lohn gehalt salaire paie rémunération loon salaris nomina stipendio lön
    rent rental lease miete loyer huur alquiler affitto hyra leie
    refund reimbursement expenses exps claim erstattung auslagen remboursement declaratie
    insurance premium policy cover versicherung prämie assurance verzekering premie polis
    subscription subs membership dues licence license abo abonnement beitrag cotisation
    vat ust umsatzsteuer mwst tva btw iva moms
    interest zinsen intérêts
    loan darlehen lening
    travel reisekosten
"""
_PURPOSES = {
    **{word: word for word in words_in("bonus commission dividend fuel lunch maintenance paye postage")},
    **{word: words[0] for words in map(words_in, _SYNONYMS.splitlines()) for word in words},
}
# They would fit any payment, and yet tell two of one kind apart: a monthly fee is not an annual one.
_VAGUE = frozenset(
    words_in("""
    annual balance consulting contract fee fees final goods instalment job monthly net project quarterly
    renewal sales service services supplies van weekly work works abschlag anzahlung ausgleich projekt
    restbetrag acompte commande solde
    """)
)
_COURTESIES = "again agreed app due many owed please settled your uhr vereinbart wie convenu votre zoals"
_MEANINGLESS = ASIDES.union(FILLER, RARER_LEGAL_FORMS, PERIODS, words_in(_COURTESIES)).difference(
    _PURPOSES, _VAGUE, ("charge", "charges", "deposit")
)
_DIRECT_DEBITS = frozenset(
    words_in("""
    ccd dd ddr mandate ppd sdd basislastschrift folgelastschrift lastschrift mref mandat prélèvement prlv
    incasso machtiging adeudo addebito autogiro
    """)
)
# As in `ZETTLE_*SHOP`, `SHOP//TOWN` and `SHOP 3297 TOWN`.
_SHOP = re.compile(r"\w ?\*|//|[A-Z] #?(?!20)\d{4} [A-Z,]")
_LABELLED = re.compile(r"(?!20\d\d$)\d{4,12}")


class Pair(NamedTuple):
    one: Item
    other: Item
    names: frozenset[str]
    """The payee, as both give it."""


class _Said(NamedTuple):
    words: set[str]
    vague: set[str]


class _Difference(NamedTuple):
    is_receipt: bool
    """A payer words a receipt as they like, while a payment goes out with the books' own words."""
    is_plain: bool
    """Both use words that the books describe payments with. Any other may be a town, or the bank's."""
    is_of_a_kind: bool
    """They share a word and then part, as the rents of a garage and an office do."""


class Purposes:
    def __init__(self, habits: Habits, our_texts: Iterable[str], likely: Sequence[Pair]) -> None:
        """`likely` are pairs of one payee that are probably partners."""
        self._describing = {*words_in(" ".join(our_texts)), *_PURPOSES}
        self._meaningless = _MEANINGLESS | (habits.filler - self._describing - FILLER)
        self._short_codes = habits.short_codes
        self._describers = lru_cache(maxsize=100_000)(self._describers_in)
        self._meaningless |= self._standing_words(likely)
        self._describers.cache_clear()
        speaking, differing = Counter[bool](), Counter[_Difference]()
        for pair in likely:
            if difference := self._difference(pair):
                differing[difference] += 1
            speaking[pair.one.amount > 0] += all(self._said(item, pair.names).words for item in pair[:2])
        self._habits = {
            kind
            for kind, count in differing.items()
            if is_habit(count, len(likely)) and 3 * count >= speaking[kind.is_receipt]
        }

    def differ(self, pair: Pair, *, only_plainly: bool) -> bool:
        difference = self._difference(pair)
        return (
            difference is not None and difference.is_plain >= only_plainly and difference not in self._habits
        )

    def part_ways(self, pair: Pair) -> bool:
        """Whether each describes something that the other does not, apart from being a reversal."""
        said = [self._said(item, pair.names).words - OF_A_REVERSAL for item in pair[:2]]
        return not any(all(is_among(word, rest) for word in own) for own, rest in permutations(said))

    def is_only_named(self, item: Item) -> bool:
        """Whether it describes nothing outside its name field, which is quick to tell."""
        for _, word in self._describers(item.text):
            if word not in _VAGUE:
                return False
        return all(map(is_serial, item.references))

    def _standing_words(self, likely: Sequence[Pair]) -> set[str]:
        """What their side says time and again, and mostly where ours says something else: our own name."""
        alone, shared = Counter[str](), Counter[str]()
        for one, other, names in likely:
            if ours := self._said(one, names).words:
                for word in self._said(other, names).words:
                    (shared if is_among(word, ours) else alone)[word] += 1
        return {word for word, count in alone.items() if count > max(2, 2 * shared[word])} - _PURPOSES.keys()

    def _describers_in(self, text: str) -> list[tuple[str, str]]:
        """Each word that may describe a payment, after the one before it."""
        words = words_in(text)
        possible = set(telling(words, self._meaningless))
        return [
            (before, word)
            for before, word, after in zip(("", *words), words, (*words[1:], ""), strict=False)
            if word in possible
            and (word in self._describing or not _LABELLED.fullmatch(after))  # CUSTOMER 4711
            and not (word in FILLER and (before in CODES or before in EVERYDAY))  # DIRECT DEPOSIT
        ]

    def _said(self, item: Item, names: Iterable[str]) -> _Said:
        name, said = set(" ".join(names).split()), _Said(set(), set())
        for text in (item.text, item.counterparty, *filterfalse(is_serial, item.references)):
            for before, word in self._describers(text):
                if word in TRADES and before in name:
                    if text is item.text:  # in a name field, it can only be the payee's trade
                        said.vague.add(word)
                elif not is_among(word, name):
                    (said.vague if word in _VAGUE else said.words).add(_PURPOSES.get(word, word))
        said.vague.update(set(short_names(item.text, self._short_codes)) - name)
        return said

    def _difference(self, pair: Pair) -> _Difference | None:
        one, other, names = pair
        if not ((first := self._said(one, names)).words and (second := self._said(other, names)).words):
            return None
        is_of_a_kind = any(is_among(word, second.words) for word in first.words)
        ours, theirs = (said.words | said.vague if is_of_a_kind else said.words for said in (first, second))
        unshared = [
            {word for word in own if not is_among(word, rest)}
            for own, rest in ((ours, theirs), (theirs, ours))
        ]
        if not all(unshared):  # one may say more than the other, unless that is a second purpose
            listed = [own & _PURPOSES.keys() for own in (ours, theirs)]
            adds_one = all(listed) and listed[0] != listed[1]
            return _Difference(one.amount > 0, True, True) if adds_one else None
        is_plain = not any(map(self._describing.isdisjoint, unshared))
        if not is_plain and (_is_the_creditors(one) or _is_the_creditors(other)):
            return None
        return _Difference(one.amount > 0, is_plain or is_of_a_kind, is_of_a_kind)


def _is_the_creditors(item: Item) -> bool:
    """Nobody types the line of a card payment or a direct debit. It says who collects, and where."""
    text = f"{item.counterparty} {item.text}"
    words = words_in(text)
    return bool(_SHOP.search(text)) or not (CARDS.isdisjoint(words) and _DIRECT_DEBITS.isdisjoint(words))

"""Whether two texts of one payee say that the payment was for different things, as VAT and PAYE do.

They agree if one says nothing, or nothing that the other does not. Anything else needs a habit of the files.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from recon_dagster.matching.clues.habits import OFTEN, is_habit
from recon_dagster.matching.clues.names import telling
from recon_dagster.matching.clues.particulars import PERIODS
from recon_dagster.matching.clues.spellings import TRADES, is_among
from recon_dagster.matching.clues.words import ASIDES, CARDS, RARER_LEGAL_FORMS, words_in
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
# They would fit any payment.
_VAGUE = ASIDES.union(
    RARER_LEGAL_FORMS,
    PERIODS,
    words_in("""
    again agreed due job many net owed please project settled work works your ausgleich projekt restbetrag uhr
    vereinbart wie convenu votre afgesproken zoals
    """),
).difference(_PURPOSES)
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


class _Difference(NamedTuple):
    is_receipt: bool
    """A payer words a receipt as they like, while a payment goes out with the books' own words."""
    is_plain: bool
    """Both use words that the books describe payments with. Any other may be a town, or the bank's."""


class Purposes:
    def __init__(self, filler: Collection[str], our_texts: Iterable[str], likely: Sequence[Pair]) -> None:
        """`likely` are pairs of one payee that are probably partners."""
        self._vague = _VAGUE.union(filler)
        self._describing = {*words_in(" ".join(our_texts)), *_PURPOSES}
        self._describers = lru_cache(maxsize=100_000)(self._describers_in)
        self._standing = self._standing_words(likely)
        speaking, differing = Counter[bool](), Counter[_Difference]()
        for pair in likely:
            if difference := self._difference(pair):
                differing[difference] += 1
            if difference.is_plain if difference else all(self._said(item, pair.names) for item in pair[:2]):
                speaking[pair.one.amount > 0] += 1
        self._habits = {
            kind
            for kind, count in differing.items()
            if is_habit(count, len(likely)) and not (kind.is_plain and 3 * count < speaking[kind.is_receipt])
        }

    def differ(self, pair: Pair) -> bool:
        return (difference := self._difference(pair)) is not None and difference not in self._habits

    def _standing_words(self, likely: Sequence[Pair]) -> set[str]:
        """What their side says time and again, and mostly where ours says something else: our own name."""
        alone, shared = Counter[str](), Counter[str]()
        for one, other, names in likely:
            if ours := self._said(one, names):
                for word in self._said(other, names):
                    (shared if is_among(word, ours) else alone)[word] += 1
        return {word for word, count in alone.items() if count >= max(OFTEN, 2 * shared[word])}

    def _describers_in(self, text: str) -> list[tuple[str, str]]:
        """Each word that may describe a payment, after the one before it. CUSTOMER 4711 describes none."""
        words = words_in(text)
        possible = set(telling(words, self._vague))
        return [
            (before, word)
            for before, word, after in zip(("", *words), words, (*words[1:], ""), strict=False)
            if word in possible and (word in self._describing or not _LABELLED.fullmatch(after))
        ]

    def _said(self, item: Item, names: Iterable[str]) -> set[str]:
        name = " ".join(names).split()
        return {
            _PURPOSES.get(word, word)
            for text in (item.text, item.counterparty, *item.references)
            for before, word in self._describers(text)
            if not (word in name or (word in TRADES and before in name) or is_among(word, name))
        }

    def _difference(self, pair: Pair) -> _Difference | None:
        one, other, names = pair
        if not ((first := self._said(one, names)) and (second := self._said(other, names))):
            return None
        unshared = [
            {word for word in own - self._standing if not is_among(word, rest)}
            for own, rest in ((first, second), (second, first))
        ]
        if not all(unshared):
            return None
        is_plain = not any(map(self._describing.isdisjoint, unshared))
        if not is_plain and (_is_the_creditors(one) or _is_the_creditors(other)):
            return None
        return _Difference(one.amount > 0, is_plain)


def _is_the_creditors(item: Item) -> bool:
    """Nobody types the line of a card payment or a direct debit. It says who collects, and where."""
    text = f"{item.counterparty} {item.text}"
    words = words_in(text)
    return bool(_SHOP.search(text)) or not (CARDS.isdisjoint(words) and _DIRECT_DEBITS.isdisjoint(words))

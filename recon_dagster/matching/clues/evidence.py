"""What speaks for and against two items being the same payment."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product

from recon_dagster.matching.clues import references, ties
from recon_dagster.matching.clues.habits import Habits, is_habit
from recon_dagster.matching.clues.names import forms_differ
from recon_dagster.matching.clues.particulars import (
    INSTALMENTS,
    Particular,
    differing,
    names_an_instalment,
    particulars_in,
)
from recon_dagster.matching.clues.payees import Payee, Payees, Roster, stated_in
from recon_dagster.matching.clues.purposes import Pair, Purposes
from recon_dagster.matching.clues.references import References
from recon_dagster.matching.clues.spellings import is_among, resemble
from recon_dagster.matching.clues.ties import NONE, STRONG
from recon_dagster.matching.clues.ways import WAYS, goes_elsewhere, only_one_came_back, ways_differ
from recon_dagster.matching.models import Item

OTHER_CURRENCY = "the currencies differ"
OTHER_REFERENCE = "the references differ"
OTHER_PAYEE = "the names differ"
OTHER_PURPOSE = "the descriptions differ"
OTHER_IBAN = "the counterparty's IBANs differ"


@dataclass(slots=True)
class Clues:
    """The payee and the particulars are read when first asked for. Most pairs are decided without them."""

    item: Item
    """With the name and the references of its only payment, if the bank lists one."""
    references: References
    payees: Payees
    _payee: Payee | None = None
    _particulars: tuple[Particular, ...] | None = None

    @property
    def payee(self) -> Payee:
        if self._payee is None:
            self._payee = self.payees.of(self.item.counterparty, self.item.text)
        return self._payee

    @property
    def particulars(self) -> tuple[Particular, ...]:
        if self._particulars is None:
            item = self.item
            self._particulars = particulars_in(item.text) + particulars_in(item.counterparty)
            for field in item.references:
                if not references.is_serial(field):
                    self._particulars += particulars_in(field)
        return self._particulars

    def are_strangers_to(self, other: "Clues", *, must_be_tied: bool = False) -> bool:
        """They share neither a name nor a number, and either must or each names someone."""
        first, second = self.payee, other.payee
        if not ((must_be_tied or (first.words and second.words)) and first.names.isdisjoint(second.names)):
            return False
        return not ties.shared(self.references, other.references)


@dataclass(slots=True)
class Evidence:
    reference: int
    name: bool
    against: str

    @property
    def grade(self) -> int:
        """A strong reference outweighs a name, which outweighs a weak reference."""
        return (0, 2, 8)[self.reference] + 4 * self.name


class Reader:
    """Reads clues from items, knowing the names on both sides and the habits of their narratives."""

    def __init__(self, ours: Roster, theirs: Roster, likely: Sequence[tuple[Item, Item]]) -> None:
        """`likely` are pairs that are probably partners."""
        stated = stated_in(ours, theirs)
        self._ours = ours
        self.habits = Habits(
            likely, [{stated[field][0] for field in side.by_name} for side in (ours, theirs)]
        )
        self._narrating = frozenset(filter(references.numbers_a_document, stated))
        """Name fields that hold a whole narrative."""
        self._payees = [Payees((ours, theirs), side, stated, self.habits) for side in (0, 1)]

    def clues(self, item: Item, side: int) -> Clues:
        if len(item.details) == 1:
            (only,) = item.details
            item = item._replace(
                references=item.references + only.references, counterparty=item.counterparty or only.name
            )
        said = f"{item.text} {item.counterparty}" if item.counterparty in self._narrating else item.text
        found = references.references_in(
            item.references, said, self.habits.constants, self.habits.private[side]
        )
        return Clues(item, found, self._payees[side])

    def plainly_agree(self, ours: Clues, theirs: Clues) -> bool:
        """A strong reference with nothing against it, told without searching their text for every name."""
        if not (ties.quotes_the_document(ours.references, theirs.references) or self._are_tied(ours, theirs)):
            return False
        one, other, payee = ours.item, theirs.item, ours.payee
        return (
            one.currency == other.currency
            and (one.iban == other.iban or not (one.iban and other.iban))
            and payee.is_certain
            and not names_an_instalment(one.text)
            and (theirs.payees.gives_word(other, payee.words[0]) or not theirs.payee.words)
        )

    def _are_tied(self, ours: Clues, theirs: Clues) -> bool:
        """A number that is no document's may come every month, so our entry must say nothing else."""
        one, other = ours.references, theirs.references
        numbers = ties.shared(one, other)
        if ties.strength(one, other, numbers) != STRONG or self._contradict(one, other, numbers):
            return False
        return ties.is_document(one, other, numbers) or (
            len(ours.payee.names) == 1 and self._purposes.is_only_named(ours.item) and not ours.particulars
        )

    def weigh(self, one: Clues, other: Clues, alias: frozenset[str] = frozenset()) -> Evidence:
        """`alias` has the two names, where a rule says that they are one payee's."""
        numbers = ties.shared(one.references, other.references)
        reference = ties.strength(one.references, other.references, numbers) if numbers else NONE
        first, second = one.payee, other.payee
        name = not first.names.isdisjoint(second.names)
        if name and first.form != second.form and first.form and second.form:
            name = not forms_differ(first.form, second.form)
        if alias:
            name = True
        against = ""
        ours, theirs = one.item, other.item
        if ours.currency != theirs.currency and ours.currency and theirs.currency:
            against = OTHER_CURRENCY
        elif ours.iban != theirs.iban and ours.iban and theirs.iban:
            against = OTHER_IBAN
        elif not name and self._are_strangers(first, second, reference):
            against = OTHER_PAYEE
        elif self._contradict(one.references, other.references, numbers):
            against = OTHER_REFERENCE
        elif not (numbers and ties.is_document(one.references, other.references, numbers)):
            against = self.other_particulars(one, other)  # a tenant's number is the same each month
            if name and not against:
                against = self.other_purpose(one, other, alias, only_plainly=reference == STRONG)
            if reference != STRONG and not against:
                against = self._other_way(one, other, is_named=name)
        elif names_an_instalment(ours.text) and INSTALMENTS in _differing(one, other) - self._varying:
            against = f"the {INSTALMENTS} differ"  # which even one invoice may have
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
            return not any(resemble(first.words[0], word) for word in second.words)
        if not self.habits.expects_name(is_stated=first.is_certain or second.is_certain):
            return False
        said = [set(own.words) - (set() if own.is_certain else self.habits.asides) for own in (first, second)]
        return all(said) and not any(map(resemble, *zip(*product(*said), strict=True)))

    def other_particulars(self, one: Clues, other: Clues) -> str:
        kinds = _differing(one, other)
        return min((f"the {kind} differ" for kind in kinds - self._varying), default="") if kinds else ""

    def _other_way(self, one: Clues, other: Clues, *, is_named: bool) -> str:
        if _are_paid_differently(one, other) and WAYS not in self._varying:
            return f"the {WAYS} differ"
        if is_named:
            return OTHER_PURPOSE if only_one_came_back(one.item, other.item) else ""
        for line, entry in ((one, other), (other, one)):
            if entry.payee.words and not line.payee.words and goes_elsewhere(line.item, entry.item):
                return OTHER_PURPOSE
        return ""

    def other_purpose(
        self, one: Clues, other: Clues, alias: frozenset[str] = frozenset(), *, only_plainly: bool
    ) -> str:
        names = alias | _shared_names(one, other)
        if " ".join(one.payee.words) in names and self._purposes.is_only_named(one.item):
            return ""
        pair = Pair(one.item, other.item, names)
        return OTHER_PURPOSE if self._purposes.differ(pair, only_plainly=only_plainly) else ""

    def are_two_movements(self, one: Clues, other: Clues) -> bool:
        """Of two items that might cancel, as a tenant's rent and their returned deposit might."""
        return self._purposes.part_ways(Pair(one.item, other.item, one.payee.names | other.payee.names))

    @cached_property
    def _likely(self) -> list[tuple[Clues, Clues]]:
        return [(self.clues(one, 0), self.clues(other, 1)) for one, other in self.habits.likely]

    @cached_property
    def _purposes(self) -> Purposes:
        texts = {item.text for item in chain(*self._ours.by_name.values())}
        pairs = (Pair(a.item, b.item, _shared_names(a, b)) for a, b in self._likely)
        return Purposes(self.habits, texts, [pair for pair in pairs if pair.names])

    @cached_property
    def _varying(self) -> set[str]:
        """Particulars that differ between partners as a rule, as where the books give the month earned."""
        counts = Counter(kind for pair in self._likely for kind in _differing(*pair))
        counts[WAYS] = sum(_are_paid_differently(*pair) for pair in self._likely)
        return {kind for kind, count in counts.items() if is_habit(count, len(self._likely))}

    @cached_property
    def may_hold_strangers(self) -> bool:
        """Whether more than one in a hundred of the amounts found once on each side may be two payments."""
        found = [self.weigh(*pair) for pair in self._likely]
        strangers = sum(bool(evidence.against) for evidence in found)
        tied = sum(evidence.grade > 0 for evidence in found)
        # Where partners nearly always share a name or reference, a short file is no proof to the contrary.
        is_odd_to_be_silent = tied >= max(8, len(found) * 2 / 3)
        return (strangers >= 3 or is_odd_to_be_silent) and 100 * (strangers + 1) > len(found)

    def _contradict(self, one: References, other: References, numbers: set[str]) -> bool:
        if numbers and ties.are_namesakes(one, other, numbers):
            return True
        quoted = self.habits.quoted
        if not (numbers or quoted.isdisjoint(one.whole.values()) or quoted.isdisjoint(other.whole.values())):
            return True
        return not ties.clashes(one, other, numbers) <= self.habits.noise


def _differing(one: Clues, other: Clues) -> set[str]:
    if not (one.particulars and other.particulars):
        return set()
    return differing(
        one.particulars, other.particulars, " ".join(one.payee.names & other.payee.names).split()
    )


def _are_paid_differently(one: Clues, other: Clues) -> bool:
    return ways_differ(one.item, other.item, one.references, other.references)


def _shared_names(one: Clues, other: Clues) -> frozenset[str]:
    """A name guessed from `Jane Example, hotel` runs on into a purpose, so both must give its later words."""
    names = one.payee.names & other.payee.names
    if one.payee.is_certain or other.payee.is_certain:
        return names
    both = [set(own.payee.words) for own in (one, other)]
    return frozenset(
        word
        for name in names
        for place, word in enumerate(name.split())
        if place < 2 or all(is_among(word, words) for words in both)
    )

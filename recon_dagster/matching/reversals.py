"""Finds the items of one side that cancel each other."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from recon_dagster.core.money import ZERO
from recon_dagster.matching.board import OURS, THEIRS, Board
from recon_dagster.matching.candidates import candidate_pairs, meets
from recon_dagster.matching.clues.evidence import OTHER_CURRENCY, OTHER_IBAN, OTHER_PAYEE
from recon_dagster.matching.clues.references import KINDS
from recon_dagster.matching.clues.ties import STRONG, clashes, is_document, shared
from recon_dagster.matching.clues.words import MONTHS, OF_A_REVERSAL, REVERSING, words_in
from recon_dagster.matching.models import Item
from recon_dagster.matching.pairs import decided
from recon_dagster.matching.rules import Rule

# Banks word one way of paying in several ways.
_SHORT_FORMS = {
    **dict.fromkeys(("dd", "ddr"), "direct debit"),
    **dict.fromkeys(("so", "sto"), "standing order"),
    **dict.fromkeys(("chq", "check", "chk"), "cheque"),
}


def by_reversals(board: Board, rule: Rule) -> Iterator[Sequence[int]]:
    reach = max(map(abs, rule.days))
    either_way = rule.model_copy(update={"days": (-reach, reach)})
    for side in (OURS, THEIRS):
        nodes, amounts = board.open(side), board.amounts
        credits = [node for node in nodes if amounts[node] > ZERO]
        keys = set(map(board.amount_keys.__getitem__, credits))
        debits = [
            board.add(board.items[node]._replace(amount=-amounts[node]), side, (node,))
            for node in nodes
            if amounts[node] < ZERO and board.key_of(-amounts[node]) in keys
        ]
        # Two searches, since an index holds either references or names.
        pairs: set[tuple[int, int]] = set()
        crowded: set[int] = set()
        for search in (either_way, either_way.model_copy(update={"reference": True})):
            for some, too_many in candidate_pairs(board, search, credits, debits):
                pairs.update(some)
                crowded |= too_many
        edges = [
            (grade, one, other)
            for one, other in pairs
            if (grade := _grade_of_reversal(board, rule, one, other))
            and (grade >= 8 or crowded.isdisjoint((one, other)))
            and not board.is_forbidden((one, other))
        ]
        yield from decided(board, edges)


def _grade_of_reversal(board: Board, rule: Rule, one: int, other: int) -> int | None:
    """Two items of one side cancel if they share a reference, or if the later says that it reverses."""
    first, second = board.clues(one), board.clues(other)
    words, other_words = first.payee.words, second.payee.words
    is_within = _is_within(words, other_words) or _is_within(other_words, words)
    if not is_within and first.are_strangers_to(second):
        return None
    evidence = board.weigh(one, other)
    if words and other_words and is_within:
        evidence = replace(evidence, name=True)
    if evidence.against in (OTHER_CURRENCY, OTHER_IBAN) or (
        evidence.against == OTHER_PAYEE and not evidence.name
    ):
        return None
    if board.reader.other_particulars(first, second) and evidence.reference != STRONG:
        return None
    says_so = any(
        later.date >= earlier.date and _reverses(later, earlier, is_tied=evidence.grade > 0)
        for later, earlier in permutations((first.item, second.item))
    )
    # An account's number is shared by all its entries, while an invoice's is shared with its credit note.
    numbers = shared(first.references, second.references)
    if not is_document(first.references, second.references, numbers):
        # A reversal may have a number of its own, but one of another invoice or cheque undoes that one.
        is_excused = says_so and KINDS.isdisjoint(clashes(first.references, second.references, numbers))
        if evidence.against not in ("", OTHER_PAYEE) and not is_excused:
            return None
        if evidence.grade and board.reader.are_two_movements(first, second):
            return None
    is_reversal = (
        says_so or evidence.reference == STRONG or (evidence.name and _say_the_same(board, one, other))
    )
    return evidence.grade + says_so if is_reversal and meets(rule, evidence) else None


def _reverses(later: Item, earlier: Item, *, is_tied: bool) -> bool:
    """With no name or reference to go by, it must say nothing else: a returned cheque undoes no fee."""
    # Not in its name field: Rev Ivy Brown is a payee.
    if REVERSING.isdisjoint(words_in(" ".join((later.text, *later.references)))):
        return False
    return is_tied or _words_of(later) - OF_A_REVERSAL - MONTHS <= _words_of(earlier)


def _words_of(item: Item) -> set[str]:
    words = filter(str.isalpha, words_in(" ".join((item.counterparty, item.text, *item.references))))
    return {part for word in words for part in _SHORT_FORMS.get(word, word).split()}


def _is_within(words: Sequence[str], others: Sequence[str]) -> bool:
    return not words or (words[0] in others and set(words).issubset(others))


def _say_the_same(board: Board, one: int, other: int) -> bool:
    """A payee may both pay and be paid, so a name alone is enough only where nothing else is said."""
    clues = board.clues(one), board.clues(other)
    if not all(
        this.shape(number) in this.private
        for this, that in permutations(own.references for own in clues)
        for number in this.whole.keys() - that.whole.keys()
    ):
        return False
    words, other_words = (set(filter(str.isalpha, words_in(own.item.text))) for own in clues)
    return words <= other_words or other_words <= words

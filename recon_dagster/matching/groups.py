"""Matches that pair something other than two items: totals, a batch's details, and reversals."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.matching.board import OURS, THEIRS, Board
from recon_dagster.matching.candidates import candidate_pairs, eligible, evidence_under, meets
from recon_dagster.matching.clues.evidence import OTHER_CURRENCY, OTHER_IBAN, OTHER_PAYEE
from recon_dagster.matching.clues.references import KINDS, STRONG, clashes, is_document, shared
from recon_dagster.matching.clues.words import REVERSING, words_in
from recon_dagster.matching.models import Item
from recon_dagster.matching.objections import against_members, against_total
from recon_dagster.matching.pairs import decided, grade_of, paired
from recon_dagster.matching.rules import Rule
from recon_dagster.matching.sums import step_of


def by_totals(board: Board, rule: Rule) -> list[Sequence[int]]:
    is_one_sided = not (rule.group_ours and rule.group_theirs)
    # A total of one item is a plain pair, and other rules say when those match.
    smallest = 2 if is_one_sided and not (rule.equal or rule.tolerance or rule.percent or rule.payee) else 1
    ours, theirs = (
        _totals(board, rule, side, fields, smallest) if fields else eligible(board, rule, side)
        for side, fields in ((OURS, rule.group_ours), (THEIRS, rule.group_theirs))
    )
    found = list(paired(board, rule, ours, theirs, _grade_of_total))
    # An item with two references is in two totals.
    uses = grouped((item for nodes in found for n in nodes for item in board.members.get(n, ())), int)
    return [
        nodes for nodes in found if all(len(uses[i]) == 1 for n in nodes for i in board.members.get(n, ()))
    ]


def _totals(board: Board, rule: Rule, side: int, fields: Sequence[str], smallest: int) -> list[int]:
    groups: dict[tuple[Hashable, ...], list[int]] = defaultdict(list)
    named = [field for field in (*fields, *rule.equal) if field != "reference" or field in rule.equal]
    is_by_day = set(fields) == {"day"}
    own_fields = set(named) - {"day", "counterparty", "text", "reference"}
    for node in eligible(board, rule, side):
        item = board.items[node]
        if (item.fields or not own_fields) and all(values := tuple(map(item.field, named))):
            # A day's receipts and payments reach the bank apart, while a batch holds its fees and refunds.
            key = (values, item.currency, is_by_day and item.amount > 0)
            for number in board.clues(node).references.whole if "reference" in fields else ("",):
                groups[*key, number].append(node)
    totals = []
    for members, keys in grouped(groups, lambda key: tuple(groups[key])).items():
        if len(members) >= smallest:
            items = [board.items[node] for node in members]
            shared = {field: items[0].field(field) for field in named}
            names = {item.counterparty for item in items}
            total = Item(
                "",
                max(item.date for item in items),
                sum((item.amount for item in items), ZERO),
                items[0].currency,
                (*(shared[f] for f in named if f != "day"), *sorted(str(key[-1]) for key in keys)),
                names.pop() if len(names) == 1 else "",
                fields=shared,
            )
            totals.append(board.add(total, side, members))
    return totals


def _grade_of_total(board: Board, rule: Rule, one: int, other: int) -> int | None:
    evidence = evidence_under(board, rule, one, other)
    if evidence.against or not meets(rule, evidence):
        return None
    line, total = sorted((one, other), key=board.members.__contains__)
    is_tied = evidence.reference == STRONG or rule.has_key
    if reason := against_members(board, line, total, is_tied=is_tied):
        _note_doubt(board, line, total, reason)
        return None
    if is_tied or evidence.name:
        return evidence.grade
    # Nothing ties the total to the line but its amount, so the line must not be somebody's own payment.
    lines = [board.clues(node).payee for node in (one, other) if node not in board.members]
    if any(line.is_certain for line in lines):
        return None
    # Words that may be a name outweigh a day's total, unless it is too exact to be chance.
    if "day" in (*rule.group_ours, *rule.group_theirs) and any(line.words for line in lines):
        amounts = [board.items[n].amount for node in (one, other) for n in board.members.get(node, ())]
        if step_of(amounts) + 2 * rule.allowance(amount := board.items[one].amount) > abs(amount) / 2000:
            return None
    if rule.wary and lines and (reason := against_total(board, line, board.members[total])):
        _note_doubt(board, line, total, reason)
        return None
    return evidence.grade


def _note_doubt(board: Board, line: int, total: int, reason: str) -> None:
    if not board.is_forbidden((line, total)):
        board.doubts[frozenset(board.items_in((line, total)))] = (0, reason)


def by_details(board: Board, rule: Rule) -> Iterator[Sequence[int]]:
    for side in (THEIRS, OURS):
        entry_of = {}
        for node in filter(board.batches.__contains__, board.open(side)):
            item = board.items[node]
            if sum(detail.amount for detail in item.details) == item.amount:
                for detail in item.details:
                    entry_of[board.add(detail.within(item), side, (node,))] = node
        if not entry_of:
            continue
        others = _fitting(board, rule, side, list(entry_of))
        # Plain entries stand beside the details, since one of them may be an item's true partner.
        own = [*_with_amounts_of(board, side, others), *entry_of]
        partners: dict[int, list[int]] = defaultdict(list)
        for nodes in paired(board, rule, *_in_order(side, own, others)):
            entries = {entry_of.get(node) for node in nodes if board.sides[node] == side}
            if len(entries) == 1 and (entry := entries.pop()) is not None:
                partners[entry] += [node for node in nodes if board.sides[node] != side]
        for entry, nodes in partners.items():
            if len(nodes) == len(board.items[entry].details) and not board.is_forbidden((entry, *nodes)):
                yield entry, *nodes


def _fitting(board: Board, rule: Rule, side: int, details: Sequence[int]) -> list[int]:
    """The other side's items that may be one of these payments."""
    found: set[int] = set()
    others = _with_amounts_of(board, 1 - side, details)
    for pairs, crowded in candidate_pairs(board, rule, *_in_order(side, details, others)):
        found.update(crowded, *(pair for pair in pairs if grade_of(board, rule, *pair) is not None))
    return [node for node in others if node in found]


def _with_amounts_of(board: Board, side: int, nodes: Sequence[int]) -> list[int]:
    keys = board.amount_keys
    wanted = set(map(keys.__getitem__, nodes))
    return [node for node in board.open(side) if keys[node] in wanted]


def _in_order(side: int, own: Sequence[int], others: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
    return (own, others) if side == OURS else (others, own)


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
    last = max(board.items[one].date, board.items[other].date)
    # With no name or reference to go by, it must say nothing else: a fee for a returned item undoes nothing.
    says_so = any(
        not REVERSING.isdisjoint(words_in(" ".join((item.text, *item.references))))
        for item, own in ((board.items[one], words), (board.items[other], other_words))
        if item.date == last and (evidence.grade or not own)
    )
    # An account's number is shared by all its entries, while an invoice's is shared with its credit note.
    # A reversal may have a number of its own, but one of another invoice or cheque undoes that one.
    numbers = shared(first.references, second.references)
    is_excused = is_document(first.references, second.references, numbers) or (
        says_so and KINDS.isdisjoint(clashes(first.references, second.references, numbers))
    )
    if not meets(rule, evidence) or (evidence.against not in ("", OTHER_PAYEE) and not is_excused):
        return None
    is_reversal = (
        says_so or evidence.reference == STRONG or (evidence.name and _say_the_same(board, one, other))
    )
    return evidence.grade + says_so if is_reversal else None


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

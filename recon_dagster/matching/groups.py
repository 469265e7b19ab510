"""Matches that pair something other than two items: totals, and a batch's details."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO
from recon_dagster.matching.board import OURS, THEIRS, Board
from recon_dagster.matching.candidates import candidate_pairs, eligible, evidence_under, meets
from recon_dagster.matching.clues.ties import STRONG
from recon_dagster.matching.models import Item
from recon_dagster.matching.objections import against_members, against_total
from recon_dagster.matching.pairs import grade_of, paired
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

"""What speaks against a match as a whole, where no single pair of its items shows it."""

from collections.abc import Sequence
from itertools import chain

from recon_dagster.core.money import ZERO
from recon_dagster.matching.board import Board
from recon_dagster.matching.clues import ties
from recon_dagster.matching.clues.evidence import OTHER_PAYEE, OTHER_REFERENCE
from recon_dagster.matching.clues.references import KINDS, references_in
from recon_dagster.matching.clues.ties import STRONG
from recon_dagster.matching.clues.words import COLLECTIVE, SINGLE, words_in
from recon_dagster.matching.models import Item

OTHER_DETAILS = "the payments inside the batch are not these"
NO_RUN = "nothing shows that the line is their total"


def against_details(board: Board, nodes: Sequence[int]) -> str:
    """Whichever rule matches a batch, the payments that the bank lists in it must be ours."""
    for entry in board.batches.intersection(nodes):
        others = [node for node in nodes if board.sides[node] != board.sides[entry]]
        if others and len(others) == len(nodes) - 1 and not _bear_out(board, entry, others):
            return OTHER_DETAILS
    return ""


def _bear_out(board: Board, entry: int, others: Sequence[int]) -> bool:
    batch, left = board.items[entry], set(others)
    details = [board.reader.clues(detail.within(batch), board.sides[entry]) for detail in batch.details]
    if len(others) == 1:  # the books hold the run as one entry, which must not be one stranger's payment
        own = board.clues(others[0])
        found = [board.reader.weigh(detail, own) for detail in details]
        is_tied = board.weigh(entry, others[0]).grade or any(evidence.grade for evidence in found)
        is_run = _says_run(board.items[others[0]])
        return bool(is_tied or is_run or not own.payee.is_certain or not all(e.against for e in found))
    for detail, clues in zip(batch.details, details, strict=True):
        equal = [node for node in left if board.amounts[node] == detail.amount]
        for pool in (equal, left):
            weighed = {node: board.reader.weigh(clues, board.clues(node)) for node in pool}
            fitting = [n for n, e in weighed.items() if not e.against and (e.grade or pool is equal)]
            if pool is equal and fitting:
                fitting = [max(fitting, key=lambda node: (weighed[node].grade, board.items[node].id))]
            if sum((board.amounts[node] for node in fitting), ZERO) == detail.amount:
                left.difference_update(fitting)
                break
        else:
            return False
    return True


def against_members(board: Board, line: int, total: int, *, is_tied: bool) -> str:
    """Whatever ties it to the total, a line must fit one of a run's items, and each of one payee's.

    `is_tied` says that a reference or an equal field does, and not just the name of one of the payees.
    """
    said, members = board.clues(line), board.members[total]
    if said.references.whole:
        known = [own.references for own in map(board.clues, members) if own.references.whole]
        if known and ties.quotes_others(said.references, [*known, board.clues(total).references]):
            return OTHER_REFERENCE
    names = said.payee.names
    payees = [board.clues(node).payee for node in members] if names else []
    named = [payee for payee in payees if not names.isdisjoint(payee.names)]
    has_others = named and any(payee.words and names.isdisjoint(payee.names) for payee in payees)
    if has_others and not (is_tied or _says_run(said.item)):
        return OTHER_PAYEE
    reasons = set()
    # The line of a run need not name a payee, and its words are often the bank's.
    for own in map(board.clues, members):
        reason = board.reader.other_particulars(said, own) or board.reader.other_purpose(
            own, said, only_plainly=True
        )
        if not reason and len(named) < len(members):
            return ""
        reasons.add(reason)
    return max(reasons)


def against_total(board: Board, line: int, members: Sequence[int]) -> str:
    """For a line that only its amount ties to these items. It must read like a payment run."""
    item, clues = board.items[line], board.clues(line)
    if len(item.details) > 1:
        return ""  # they decide
    batches = tuple({board.items[node].field("batch") for node in members} - {""})
    batch = references_in(batches, "")
    labels = KINDS.union(batch.whole.values()) - {""}
    quotes_one = not labels.isdisjoint(clues.references.whole.values())
    is_silent = not clues.payee.words and SINGLE.isdisjoint(words_in(item.text))
    if not quotes_one and (is_silent or _says_run(item)):
        return ""
    for own in chain([batch], (board.clues(node).references for node in members)):
        if ties.strength(clues.references, own, ties.shared(clues.references, own)) == STRONG:
            return ""
    return OTHER_REFERENCE if quotes_one else NO_RUN


def _says_run(item: Item) -> bool:
    return not COLLECTIVE.isdisjoint(words_in(" ".join((item.counterparty, item.text, *item.references))))

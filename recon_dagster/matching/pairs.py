"""Matches one item with one: first by how well they fit, then only where the choice is forced."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from recon_dagster.core.groups import grouped
from recon_dagster.matching.board import Board
from recon_dagster.matching.candidates import candidate_pairs, evidence_under, meets
from recon_dagster.matching.clues.evidence import OTHER_PAYEE
from recon_dagster.matching.clues.ties import STRONG, shared
from recon_dagster.matching.rules import Rule
from recon_dagster.matching.turns import USUAL_DAYS, in_turn

Edge = tuple[int, int, int]  # a grade and the two items
Pairs = list[tuple[int, int]]
Neighbours = dict[int, set[int]]
Grader = Callable[[Board, Rule, int, int], int | None]


def grade_of(board: Board, rule: Rule, one: int, other: int) -> int | None:
    """How well two items fit, or None if they do not."""
    is_tied = rule.reference or rule.equal or rule.payee
    must_be_tied = rule.names or (rule.wary and board.reader.may_hold_strangers)
    if not is_tied and board.clues(one).are_strangers_to(board.clues(other), must_be_tied=must_be_tied):
        return None
    evidence = evidence_under(board, rule, one, other)
    # An equal field counts for as much as a strong reference: only two known names outweigh it.
    is_keyed = evidence.against == OTHER_PAYEE and rule.has_key
    if is_keyed and not (board.clues(one).payee.is_certain and board.clues(other).payee.is_certain):
        evidence = replace(evidence, against="")
    if evidence.against == OTHER_PAYEE and evidence.reference == STRONG:
        # Perhaps someone paid for another. Neither item may go to a partner with less in its favour.
        board.note_rivals(one, evidence.grade, (other,))
        board.note_rivals(other, evidence.grade, (one,))
    if rule.wary and not evidence.grade and board.reader.may_hold_strangers:
        return None
    return evidence.grade if not evidence.against and meets(rule, evidence) else None


def paired(
    board: Board, rule: Rule, ours: Sequence[int], theirs: Sequence[int], grader: Grader = grade_of
) -> Iterator[Sequence[int]]:
    may_be_plain = grader is grade_of and not rule.names
    is_wide = max(map(abs, rule.days)) > USUAL_DAYS
    for near, crowded in candidate_pairs(board, rule, ours, theirs):
        plain, pairs = _by_reference(board, near, may_be_plain=may_be_plain) if rule.reference else ([], near)
        if is_wide and (plain or pairs):
            plain, pairs = in_turn(board, rule, plain), in_turn(board, rule, pairs)
        yield from plain
        if not pairs:
            continue
        edges = [
            (grade, one, other)
            for one, other in pairs
            if (grade := grader(board, rule, one, other)) is not None and not board.is_forbidden((one, other))
        ]
        if edges:
            yield from decided(board, edges, crowded)


def _by_reference(board: Board, near: Pairs, *, may_be_plain: bool) -> tuple[Pairs, Pairs]:
    """Those that share a reference: the many that have no rival and plainly agree, and those to be graded."""
    if len(near) == 1 and may_be_plain and board.plainly_agree(*near[0]):
        return near, []
    clues = board.clues
    pairs = [(one, other) for one, other in near if shared(clues(one).references, clues(other).references)]
    if len(near) == 1 or not (pairs and may_be_plain):
        return [], pairs
    has_rival: dict[int, bool] = {}
    for node in chain.from_iterable(pairs):
        has_rival[node] = node in has_rival
    plain: Pairs = []
    rest: Pairs = []
    for one, other in pairs:
        is_plain = not (has_rival[one] or has_rival[other]) and board.plainly_agree(one, other)
        (plain if is_plain else rest).append((one, other))
    return plain, rest


def decided(board: Board, edges: Sequence[Edge], crowded: Collection[int] = ()) -> Iterator[Sequence[int]]:
    """The pairs that fit best from both sides. An item that is torn takes no partner of a lower grade."""
    if not crowded and (len(edges) == 1 or 2 * len(edges) == len({n for edge in edges for n in edge[1:]})):
        for grade, one, other in edges:  # no rivals, as in nearly every block
            if not (board.has_better(one, grade) or board.has_better(other, grade)):
                yield one, other
        return
    torn, done = set(crowded), set[int]()
    for grade, level in sorted(grouped(edges, lambda edge: edge[0]).items(), reverse=True):
        neighbours: Neighbours = defaultdict(set)
        for _, one, other in level:
            if one not in done and other not in done:
                neighbours[one].add(other)
                neighbours[other].add(one)
        firsts = {one for _, one, _ in level}
        for cluster in _clusters(neighbours):
            # Items that an earlier rule could not pair are not forced into pairs by a wider window.
            floor = grade - (len(cluster) > 2)
            is_free = torn.isdisjoint(cluster) and not any(board.has_better(n, floor) for n in cluster)
            if is_free and (found := _forced(board, cluster, cluster & firsts, neighbours)):
                done |= cluster
                yield from found
            else:
                torn |= cluster
                for node in cluster:
                    board.note_rivals(node, grade, tuple(neighbours[node]))


def _clusters(neighbours: Neighbours) -> Iterator[set[int]]:
    seen: set[int] = set()
    for start in neighbours:
        if start not in seen:
            cluster, edge = {start}, {start}
            while edge := set().union(*(neighbours[node] for node in edge)) - cluster:
                cluster |= edge
            seen |= cluster
            yield cluster


def _forced(board: Board, cluster: set[int], firsts: set[int], neighbours: Neighbours) -> list[Sequence[int]]:
    """The only way to give every item in a cluster a partner, as with a weekly payment. Twins go together."""
    if len(cluster) == 2:
        return [tuple(cluster)]
    if 2 * len(firsts) != len(cluster):
        return []
    if all(len(neighbours[node]) == len(firsts) for node in cluster):
        are_twins = _are_twins(board, firsts) and _are_twins(board, cluster - firsts)
        return [tuple(cluster)] if are_twins and not board.is_forbidden(cluster) else []
    left = {node: set(neighbours[node]) for node in cluster}
    ends = [node for node in cluster if len(left[node]) == 1]
    pairs: list[Sequence[int]] = []
    while ends:
        if left.get(node := ends.pop()):
            (partner,) = left.pop(node)
            pairs.append((node, partner))
            for rival in left.pop(partner) - {node}:
                left[rival].remove(partner)
                if len(left[rival]) == 1:
                    ends.append(rival)
    return [] if left else pairs


def _are_twins(board: Board, nodes: set[int]) -> bool:
    """Müller and Muller read alike, but where one side writes both, they may be two payees."""
    written = {board.items[node].field("counterparty") for node in nodes} - {""}
    return len(written) < 2 and len({(board.items[n].date, board.clues(n).payee.names) for n in nodes}) == 1

"""A report whose group rows stand above their members and repeat their sum, as Addepar's views do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from recon_dagster.core.money import CENT, ZERO
from recon_dagster.holdings.models import Line
from recon_dagster.holdings.readers.sheets.remarks import is_kind_of_account
from recon_dagster.holdings.rules.asset_types import is_class_name


@dataclass(frozen=True)
class _Node:
    line: Line
    members: Sequence["_Node"] = ()


def without_parents(lines: Sequence[Line]) -> Sequence[Line]:
    """The lowest level, if every row is part of such a tree. One row can equal the next two by chance."""
    if len(lines) < 3 or not _may_be_group(lines[0]):
        return lines
    roots: list[_Node] = []  # the last row first
    groups = 0
    for line in reversed(lines):
        count = _member_count(line, roots)
        members = [roots.pop() for _ in range(count)]
        roots.append(_Node(line, members))
        groups += count > 1
    is_tree = all(root.members for root in roots) and (groups > 1 or _names_a_group(lines[0]))
    return _leaves(roots[::-1]) if is_tree else lines


def _may_be_group(line: Line) -> bool:
    return line.quantity is None and line.price is None and bool(line.market_value)


def _names_a_group(line: Line) -> bool:
    label = line.name or line.symbol or ""
    return is_class_name(label) or is_kind_of_account(label)


def _member_count(line: Line, below: Sequence[_Node]) -> int:
    total = ZERO
    for count, node in enumerate(reversed(below) if _may_be_group(line) else (), 1):
        total += node.line.market_value or ZERO
        if abs(total - (line.market_value or ZERO)) <= CENT * count:
            return count if count > 1 or node.members or _names_a_group(line) else 0
        if total > 2 * abs(line.market_value or ZERO):
            break
    return 0


def _leaves(roots: Sequence[_Node]) -> list[Line]:
    leaves = []
    pending: list[tuple[_Node, str, str | None]] = [(root, "", None) for root in reversed(roots)]
    while pending:
        node, account, asset_class = pending.pop()
        line, label = node.line, node.line.name or node.line.symbol or ""
        if not node.members:
            leaves.append(
                replace(line, account=line.account or account, asset_class=line.asset_class or asset_class)
            )
        elif is_class_name(label):
            asset_class = label
        elif is_kind_of_account(label):
            account = label
        pending += [(member, account, asset_class) for member in reversed(node.members)]
    return leaves

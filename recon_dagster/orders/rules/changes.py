"""Applies an 860 to the order before it. What is not clear is not applied, and holds the order."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import ZERO, readable
from recon_dagster.orders.models.codes import CHANGES, ITEM_IDS
from recon_dagster.orders.models.labels import ProblemKind, Purpose
from recon_dagster.orders.models.master import code_key
from recon_dagster.orders.models.orders import Clause, Line, Order, Problem

# What a buyer means by POC04 where POC03 repeats the old quantity. Buyers differ on this.
NEW_QUANTITY, DIFFERENCE = "new_quantity", "difference"
# A later one with the same qualifier takes the place of an earlier. Any other clause adds to those before.
_RESTATED = ("CUR", "DTM", "FOB", "N1", "SCH")
_NEW_PRICE_ENDS, _NEW_VALUE_ENDS = ("AMT", "CTP"), ("AMT",)


class UnclearError(Exception):
    """Completes "The change to line 3 is not applied, because ..."."""


def apply_change(order: Order, change: Order, convention: str | None) -> Order:
    """The whole order as it now stands. A line whose quantity awaits `convention` keeps its `change`."""
    lines = [_carried(line, order) for line in order.lines]
    problems = [*order.problems, *change.problems, *_missing_before(order, change)]
    if order.is_change and change.was_sent_before(order):
        message = "This change was sent before the one that it follows, and may undo it."
        problems.append(Problem(ProblemKind.UNCLEAR_CHANGE, message))
    named: set[int] = set()
    for changed in change.lines:
        try:
            _apply_line(lines, changed, convention, named)
        except UnclearError as reason:
            message = f"The change to line {changed.label} is not applied, because {reason}."
            problems.append(Problem(ProblemKind.UNCLEAR_CHANGE, message))
    if change.asks_for is Purpose.REPLACEMENT and len(named) < len(lines):
        message = "The change says that it replaces the order, but leaves out some lines. They are kept."
        problems.append(Problem(ProblemKind.UNCLEAR_CHANGE, message))
    kept = (line for line in lines if CHANGES.get(line.change or "") != "delete")
    lines = [replace(line, position=position) for position, line in enumerate(kept, 1)]
    ends = (*_NEW_VALUE_ENDS * bool(change.lines), "BCH")
    stops_or_resumes = change.asks_for in (Purpose.HOLD, Purpose.RESUMPTION)
    return replace(
        change,
        content_digest=digest(order.version, change.content_digest, [(n.quantity, n.change) for n in lines]),
        purpose=change.purpose if stops_or_resumes else order.purpose,
        order_type=order.order_type,
        ordered_on=order.ordered_on,
        currency=change.currency or order.currency,
        ship_tos=change.ship_tos or order.ship_tos,
        clauses=_merged(_carried_all(order.clauses, order), change.clauses, ends),
        lines=lines,
        problems=list(dict.fromkeys(problems)),
    )


def _missing_before(order: Order, change: Order) -> Iterable[Problem]:
    last, number = order.change_number or "0", change.change_number
    if not (re.fullmatch("[0-9]{2,18}", last + number) and number) or int(number) in (0, int(last) + 1):
        return []
    follows = f"change {last}" if order.change_number else "the order itself"
    message = f"Change {number} follows {follows}, so one may be missing or out of turn."
    return [Problem(ProblemKind.UNCLEAR_CHANGE, message)]


def _apply_line(lines: list[Line], changed: Line, convention: str | None, named: set[int]) -> None:
    meaning = CHANGES.get(changed.change or "")
    if meaning is None:
        raise UnclearError(f"its code {quoted(changed.change)} is not known")
    if meaning == "add":
        lines.append(_added(lines, changed))
        named.add(len(lines) - 1)
        return
    at = _line_meant(lines, changed)
    named.add(at)
    old = lines[at]
    if meaning == "delete":
        if changed.quantity not in (None, ZERO, old.quantity) or changed.splits:
            raise UnclearError("it may delete only a part of the line")
        lines[at] = changed
        return
    if changed.uom not in (None, old.uom) and None in (changed.quantity, changed.price):
        raise UnclearError("it gives another unit without both a quantity and a price")
    quantity = _new_quantity(old, changed, meaning, convention)
    has_price = changed.price is not None or bool(changed.price_basis)
    if meaning == "reprice" and not has_price:
        raise UnclearError("it changes the price and gives none")
    new = replace(
        changed,
        number=old.number,
        quantity=old.quantity if quantity is None else quantity,
        uom=changed.uom or old.uom,
        price=old.price if changed.price is None else changed.price,
        price_basis=changed.price_basis if has_price else old.price_basis,
        item_ids=tuple(dict.fromkeys((*old.item_ids, *changed.item_ids))),
        ship_tos=changed.ship_tos or old.ship_tos,
        splits=changed.splits or old.splits,
        clauses=_merged(old.clauses, changed.clauses, _NEW_PRICE_ENDS if has_price else _NEW_VALUE_ENDS),
        description=changed.description or old.description,
        change=changed.change if quantity is None else old.change,
    )
    is_split_anew = changed.splits or new.quantity != old.quantity
    if new.splits and is_split_anew and not new.change and new.split_total != new.quantity:
        raise UnclearError("its stores' quantities would not add up to the line's")
    lines[at] = new


def _added(lines: Sequence[Line], changed: Line) -> Line:
    if changed.number and any(code_key(line.number) == code_key(changed.number) for line in lines):
        raise UnclearError("it adds a line whose number the order already has")
    quantities = {changed.quantity, changed.left_to_receive, changed.split_total} - {None, ZERO}
    if len(quantities) > 1:
        raise UnclearError("it gives the new line more than one quantity")
    return replace(changed, quantity=next(iter(quantities), None), change=None)


def _line_meant(lines: Sequence[Line], changed: Line) -> int:
    """Some buyers number a change's lines afresh, so the item counts before the number."""
    number = changed.number.lstrip("0").upper()
    live = [at for at, line in enumerate(lines) if not line.change or CHANGES[line.change] != "delete"]
    numbered = (at for at in live if number and lines[at].label.lstrip("0").upper() == number)
    fitting = [at for at in numbered if _ids_agree(lines[at], changed) is not False]
    fitting = fitting or [at for at in live if _ids_agree(lines[at], changed)]
    if len(fitting) != 1:
        raise UnclearError(f"{'several lines' if fitting else 'no line'} of the order can be meant")
    return fitting[0]


def _ids_agree(line: Line, changed: Line) -> bool | None:
    """None if they have no kind of id in common."""
    old, new = (
        {kind: code_key(value) for kind, value in own.item_ids if ITEM_IDS.get(kind) != "shown"}
        for own in (line, changed)
    )
    shared = old.keys() & new.keys()
    return all(old[kind] == new[kind] for kind in shared) if shared else None


def _new_quantity(old: Line, changed: Line, meaning: str, convention: str | None) -> Decimal | None:
    """None if POC04 could be the new quantity or the difference, and nobody has said which."""
    before, stated, left = old.quantity or ZERO, changed.quantity, changed.left_to_receive
    direction = {"increase": 1, "decrease": -1}.get(meaning, 0)
    if stated is not None and stated != before:
        if left not in (None, ZERO, stated, before, abs(stated - before)):
            raise UnclearError(f"its two quantities do not follow from the {readable(before)} ordered")
        readings = {NEW_QUANTITY: stated}
    elif left is None or (left == before and not direction):
        readings = {NEW_QUANTITY: before}
    elif direction:
        readings = {NEW_QUANTITY: left, DIFFERENCE: before + direction * left}
        readings = {name: new for name, new in readings.items() if convention in (None, name)}
    elif convention is None:
        return None
    elif convention == NEW_QUANTITY:
        readings = {NEW_QUANTITY: left}
    else:
        readings = {} if left else {DIFFERENCE: before}  # the code gives the difference no sign
    fitting = {
        new for new in readings.values() if new >= 0 and (not direction or (new - before) * direction > 0)
    }
    if not fitting:
        raise UnclearError(
            f"its code {changed.change} and its quantities do not fit the {readable(before)} ordered"
        )
    return fitting.pop() if len(fitting) == 1 else None


def _merged(old: Sequence[Clause], new: Sequence[Clause], ending: Sequence[str]) -> list[Clause]:
    """`ending` names the segments that no longer hold after this change."""

    def subject(clause: Clause) -> Sequence[str]:
        if clause.id in ("ITD", "SCH"):
            return [clause.id]
        return clause.elements[:2] if clause.id in _RESTATED else clause.elements

    restated = list(map(subject, new))
    return [*(c for c in old if c.id not in ending and subject(c) not in restated), *new]


def _carried(line: Line, order: Order) -> Line:
    """Notes the file that the line came in, so that a case can still show its segments."""
    return replace(line, source=line.source or order.source, clauses=_carried_all(line.clauses, order))


def _carried_all(clauses: Sequence[Clause], order: Order) -> list[Clause]:
    return [replace(clause, source=clause.source or order.source) for clause in clauses]

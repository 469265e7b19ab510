"""Whether an order is released, held or blocked, and the answer to each line, given people's decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum

from recon_dagster.casebook.models import Decision
from recon_dagster.core.text import counted
from recon_dagster.formats.x12.values import parse_amount
from recon_dagster.orders.models.labels import Purpose, Standing, Status, SubType
from recon_dagster.orders.models.orders import Line, Order
from recon_dagster.orders.rules.assessment import Assessment
from recon_dagster.orders.rules.routing.models import Routed

REJECT, CHANGE, REPLACE = "reject", "change", "replace"  # the actions beside ACCEPT
Decisions = Mapping[str, Decision]  # by the identity of the finding


class LineCode(StrEnum):
    """ACK01."""

    ACCEPTED = "IA"
    QUANTITY_CHANGED = "IQ"
    PRICE_CHANGED = "IP"
    CHANGED = "IC"
    REJECTED = "IR"


@dataclass(frozen=True, slots=True)
class LineAnswer:
    code: LineCode
    quantity: Decimal | None
    uom: str | None
    new_price: Decimal | None = None


@dataclass(frozen=True)
class Disposition:
    status: Status
    reason: str
    decided: bool = False  # it was compared, and nothing that could change its answer is open


def parse_change(value: str) -> tuple[Decimal | None, str]:
    """An amount, and the unit after it if there is one."""
    amount, _, unit = value.strip().partition(" ")
    return parse_amount(amount), unit.strip().upper()


def mismatch_identity(order: Order, routed: Routed) -> str:
    return f"{order.position}:{routed.mismatch.position}:{routed.sub_type}"


def problems_identity(order: Order, position: int) -> str:
    return f"{order.position}:{position}:problems" if position else f"{order.position}:problems"


def repeat_identity(order: Order) -> str:
    return f"{order.position}:repeat"


def fate_by(successor: Order) -> str:
    if successor.cancels:
        return "cancelled"
    if successor.asks_for is Purpose.HOLD:
        return "suspended"
    return "changed" if successor.is_change else "replaced"


def undecided(assessment: Assessment, decisions: Decisions) -> list[Routed]:
    order = assessment.order
    return [r for r in assessment.routed if r.needs_person and mismatch_identity(order, r) not in decisions]


def dispose(assessment: Assessment, decisions: Decisions) -> Disposition:
    order = assessment.order
    if not assessment.standing.is_compared:
        return _not_compared(assessment, decisions)
    if assessment.lacks_master:
        return Disposition(Status.HELD, "There is no master to compare it with.")
    waiting = undecided(assessment, decisions)
    open_cases = len(waiting) + len(_open_problems(assessment, decisions))
    rejected = _rejected_positions(assessment, decisions)
    if any(routed.blocks for routed in waiting):
        return Disposition(Status.BLOCKED, "It orders a wrong item.")
    if 0 in rejected or (order.lines and len(rejected) == len(order.lines)):
        return Disposition(Status.BLOCKED, "Every line is rejected.", not open_cases)
    if open_cases:
        return Disposition(Status.HELD, f"It has {counted(open_cases, 'open case')}.")
    if assessment.questions:
        return Disposition(Status.HELD, f"It waits for {counted(len(assessment.questions), 'answer')}.")
    if order.is_test:
        return Disposition(Status.BLOCKED, "It is a test, which is answered and never filled.", True)
    if assessment.filled_by:
        return Disposition(
            Status.BLOCKED, "It is a blanket order, and its releases are filled instead.", True
        )
    if not order.lines and (rejected or not order.events):
        return Disposition(Status.BLOCKED, "No line is known that could be filled.", True)
    reason = (
        f"Released without {counted(len(rejected), 'rejected line')}." if rejected else "No case is open."
    )
    return Disposition(Status.RELEASED, reason, True)


def answer_lines(assessment: Assessment, decisions: Decisions) -> Sequence[LineAnswer]:
    """One answer for each line of an order whose cases are all decided."""
    order = assessment.order
    answers = [LineAnswer(LineCode.ACCEPTED, line.quantity, line.uom) for line in order.lines]
    for routed in assessment.routed:
        decision = decisions.get(mismatch_identity(order, routed))
        line = order.line_at(routed.mismatch.position)
        if line and decision and decision.action == CHANGE:
            answers[line.position - 1] = _changed(answers[line.position - 1], routed, decision.value)
    rejected = _rejected_positions(assessment, decisions)
    return [
        replace(answer, code=_code(line, answer))
        if not {0, line.position} & rejected
        else LineAnswer(LineCode.REJECTED, line.quantity, line.uom)
        for line, answer in zip(order.lines, answers, strict=True)
    ]


def _not_compared(assessment: Assessment, decisions: Decisions) -> Disposition:
    match assessment.standing:
        case Standing.DUPLICATE:
            known = repeat_identity(assessment.order) in decisions
            return Disposition(Status.BLOCKED if known else Status.HELD, "It repeats an earlier order.")
        case Standing.TRUNCATED:
            return Disposition(Status.BLOCKED, "It is truncated.")
        case Standing.CANCELLATION:
            return Disposition(Status.BLOCKED, "It is a cancellation.")
        case Standing.INFORMATION:
            return Disposition(Status.BLOCKED, "It is a draft, a copy or a quote, and no order.")
        case Standing.NOT_APPLIED:
            status = Status.HELD if _open_problems(assessment, decisions) else Status.BLOCKED
            return Disposition(status, "It is a change that finds no order.")
    assert assessment.successor is not None
    return Disposition(Status.BLOCKED, f"It was {fate_by(assessment.successor)}.")


def _open_problems(assessment: Assessment, decisions: Decisions) -> set[str]:
    return {problems_identity(assessment.order, p.position) for p in assessment.problems} - decisions.keys()


def _rejected_positions(assessment: Assessment, decisions: Decisions) -> set[int]:
    """0 stands for the whole order. No decision overrules a hard reject: only mending the master does."""

    def rejects(identity: str) -> bool:
        return identity in decisions and decisions[identity].action == REJECT

    order = assessment.order
    lines = {
        r.mismatch.position for r in assessment.routed if r.blocks or rejects(mismatch_identity(order, r))
    }
    return lines | {p.position for p in assessment.problems if rejects(problems_identity(order, p.position))}


def _changed(answer: LineAnswer, routed: Routed, value: str) -> LineAnswer:
    amount, unit = parse_change(value)
    if routed.sub_type is SubType.PRICE:
        return replace(answer, new_price=amount)
    if routed.sub_type is SubType.UNIT:
        # The buyer's price was for another unit.
        price = parse_amount((routed.mismatch.units or {})[unit])
        return replace(answer, quantity=amount, uom=unit, new_price=price)
    return replace(answer, quantity=amount)


def _code(line: Line, answer: LineAnswer) -> LineCode:
    other_quantity = answer.quantity != line.quantity
    other_price = answer.new_price not in (None, line.unit_price)
    if answer.uom != line.uom or (other_quantity and other_price):
        return LineCode.CHANGED
    if other_price:
        return LineCode.PRICE_CHANGED
    return LineCode.QUANTITY_CHANGED if other_quantity else LineCode.ACCEPTED

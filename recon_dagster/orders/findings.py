"""The cases that an assessed order needs, and the messages to its buyer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, Draft, Finding, Severity, Source
from recon_dagster.core.canonical import digest
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import readable, to_cents
from recon_dagster.core.text import one_line
from recon_dagster.formats.x12.values import parse_amount
from recon_dagster.orders.models.labels import Autonomy, ProblemKind, RecommendedAction, SubType
from recon_dagster.orders.models.orders import Line, Order, Problem, worth
from recon_dagster.orders.rules.assessment import Assessment, repeat_problem
from recon_dagster.orders.rules.disposition import (
    CHANGE,
    REJECT,
    REPLACE,
    Decisions,
    fate_by,
    mismatch_identity,
    problems_identity,
    repeat_identity,
    undecided,
)
from recon_dagster.orders.rules.history import differs
from recon_dagster.orders.rules.questions import row_of
from recon_dagster.orders.rules.routing.models import Routed

_SUMMARY_LENGTH = 400
_WORDING = {
    RecommendedAction.BLOCK_AND_NOTIFY: (
        "is blocked: we cannot identify an item",
        "We have blocked your purchase order {}, because these lines do not match our catalogue:",
        "Please send a replacement order, or reply with the items that you meant.",
    ),
    RecommendedAction.REQUEST_BUYER_CONFIRMATION: (
        "needs your confirmation",
        "These lines of your purchase order {} differ from our records:",
        "Please reply to confirm or correct them. We are holding the order until then.",
    ),
}


class Cases:
    """`deliveries` gives the delivery of each order's `source`; `currency` is for orders that name none."""

    def __init__(self, deliveries: Mapping[str, int], currency: str) -> None:
        self._deliveries = deliveries
        self._currency = currency

    def of_order(self, assessment: Assessment, *, was_released: bool) -> Iterator[Finding]:
        found = self._of_order(assessment, was_released=was_released)
        return (replace(finding, source=assessment.order.sender.upper()) for finding in found)

    def _of_order(self, assessment: Assessment, *, was_released: bool) -> Iterator[Finding]:
        order = assessment.order
        if assessment.repeats:
            yield self.of_repeat(order, assessment.repeats)
        for position, problems in grouped(assessment.problems, lambda problem: problem.position).items():
            yield self._of_problems(assessment, position, problems)
        yield from (self._of_mismatch(order, routed) for routed in assessment.routed if routed.needs_person)
        if was_released and assessment.successor:
            yield self._of_overtaken(order, assessment.successor)
        elif was_released and assessment.filled_by:
            summary = "This blanket order was released whole. Make sure that only its releases are filled."
            overtaken = self._of_overtaken(order, assessment.filled_by)
            yield replace(overtaken, kind="called_off_after_release", summary=summary)

    def of_repeat(self, repeat: Order, earlier: Order) -> Finding:
        """Made from the headers alone, so that another file's run can tell whether its decision holds."""
        return Finding(
            identity=repeat_identity(repeat),
            kind=ProblemKind.DUPLICATE,
            subject=repeat.title,
            severity=Severity.MODERATE if differs(repeat, earlier) else Severity.MINOR,
            summary=repeat_problem(repeat, earlier).message,
            figures={"version": repeat.version, "earlier_version": earlier.version},
            sources=[self._row(earlier), self._row(repeat)],
            detail={"order_position": repeat.position, "earlier": earlier.address},
            actions={ACCEPT: {}, REPLACE: {}} if differs(repeat, earlier) else {ACCEPT: {}},
        )

    def _of_overtaken(self, released: Order, successor: Order) -> Finding:
        """The goods may already be on their way, so a person must be told that the status changed."""
        fate = fate_by(successor)
        advice = "only the changed order is" if fate == "changed" else "it is not"
        return Finding(
            identity=f"{released.position}:overtaken",
            kind=f"{fate}_after_release",
            subject=released.title,
            severity=Severity.MAJOR,
            summary=f"This order was {fate} after it had been released. Make sure that {advice} filled.",
            figures={"version": released.version},
            cash=worth(released.lines),
            currency=released.currency or self._currency,
            sources=[self._row(released), self._row(successor)],
            detail={"order_position": released.position},
        )

    def _of_problems(self, assessment: Assessment, position: int, problems: Sequence[Problem]) -> Finding:
        order, line = assessment.order, assessment.order.line_at(position)
        kind = "line_problem" if line else "order_problem"
        return Finding(
            identity=problems_identity(order, position),
            kind=kind if order.whole else ProblemKind.TRUNCATED,
            subject=f"{order.title}, line {line.label}" if line else order.title,
            severity=Severity.MODERATE if order.whole else Severity.MAJOR,
            summary=_summary(problems),
            figures={"problems": [problem.message for problem in problems]},
            cash=worth([line] if line else order.lines),
            currency=order.currency or self._currency,
            sources=[self._row(order, line)],
            detail={"order_position": order.position, "line_position": position},
            actions={ACCEPT: {}, REJECT: {}} if assessment.standing.is_compared else {ACCEPT: {}},
        )

    def _of_mismatch(self, order: Order, routed: Routed) -> Finding:
        mismatch, line = routed.mismatch, order.line_at(routed.mismatch.position)
        figures: dict[str, object] = {
            "expected_value": mismatch.expected_value,
            "received_value": mismatch.received_value,
        }
        if routed.sub_type is SubType.SHIP_TO and not order.events:
            del figures["expected_value"]  # opening another store changes nothing about this one
        if line:
            figures |= {"sku": mismatch.sku, "quantity": line.quantity, "uom": line.uom}
        if mismatch.units:
            figures["units"] = mismatch.units
        cash = _at_stake(order, line, routed)
        return Finding(
            identity=mismatch_identity(order, routed),
            kind=routed.sub_type or "unknown_sub_type",
            subject=f"{order.title}, line {mismatch.line}" if mismatch.line else order.title,
            severity=Severity.MAJOR if routed.blocks else Severity.MODERATE,
            summary=one_line(mismatch.explanation, _SUMMARY_LENGTH),
            figures=figures,
            cash=cash,
            currency=None if cash is None else order.currency or self._currency,
            sources=[self._source(order, routed)],
            detail={"order_position": order.position, "line_position": mismatch.position, **routed.fields()},
            actions={ACCEPT: {}, REJECT: {}, **_changes(line, routed)},
            difference=_difference(line, routed) if line else None,
        )

    def _row(self, order: Order, line: Line | None = None) -> Source:
        return row_of(order, line, self._deliveries)

    def _source(self, order: Order, routed: Routed) -> Source:
        if order.events:
            event = order.events[routed.mismatch.position - 1]
            return Source(self._deliveries[order.source], event.row, event.text)
        return self._row(order, order.line_at(routed.mismatch.position))


def file_finding(file_name: str, problems: Sequence[Problem]) -> Finding:
    figures = {"problems": [problem.message for problem in problems]}
    return Finding("file", "file_problem", file_name, Severity.MODERATE, _summary(problems), figures)


def withdrawn_finding(released: Order, currency: str) -> Finding:
    return Finding(
        identity=f"{released.position}:withdrawn",
        kind="withdrawn_after_release",
        subject=released.title,
        severity=Severity.MAJOR,
        summary="This order was released, and then its file withdrawn. Make sure that it is not filled.",
        figures={"version": released.version},
        cash=worth(released.lines),
        currency=released.currency or currency,
        detail={"order_position": released.position},
    )


def no_master_finding(file_name: str) -> Finding:
    summary = "Its orders are held until items.csv is in reference/. This case then closes by itself."
    return Finding("master", "no_master", file_name, Severity.MAJOR, summary, {})


def _changes(line: Line | None, routed: Routed) -> dict[str, dict[str, str]]:
    mismatch = routed.mismatch
    if line is None or routed.sub_type in (SubType.SKU, SubType.SHIP_TO):
        return {}
    # No figure can be suggested for another unit, nor for one of several lines that share a total.
    is_own_figure = routed.sub_type is SubType.PRICE or (
        routed.sub_type is SubType.QUANTITY and parse_amount(mismatch.received_value) == line.quantity
    )
    suggested = mismatch.expected_value if is_own_figure else None
    if not suggested:
        return {CHANGE: {}}
    figure = parse_amount(suggested)
    label = suggested if figure is None else readable(figure, 2 * (routed.sub_type is SubType.PRICE))
    return {CHANGE: {suggested: f"{label}, as the master has it"}}


def _at_stake(order: Order, line: Line | None, routed: Routed) -> Decimal | None:
    """What the difference is worth, or else what the line or the order is."""
    if line is None:
        return worth(order.lines)
    difference = _difference(line, routed)
    return worth([line]) if difference is None else abs(difference)


def _difference(line: Line, routed: Routed) -> Decimal | None:
    """As ordered less as expected, where only a price or a quantity differs."""
    expected = parse_amount(routed.mismatch.expected_value)
    received = parse_amount(routed.mismatch.received_value)
    factor = {SubType.PRICE: line.quantity, SubType.QUANTITY: line.unit_price}.get(
        routed.sub_type or SubType.SKU
    )
    if expected is None or received is None or factor is None:
        return None
    return to_cents((received - expected) * factor)


def _summary(problems: Sequence[Problem]) -> str:
    return one_line(" ".join(problem.message for problem in problems), _SUMMARY_LENGTH)


def drafts(assessment: Assessment, decisions: Decisions, recipient: str) -> dict[str, Draft]:
    """Each message covers all the open lines of its kind, and is filed under the first one's identity."""
    if assessment.order.is_test:
        return {}
    order, waiting = assessment.order, undecided(assessment, decisions)
    return {
        mismatch_identity(order, lines[0]): _draft(order, lines, recipient)
        for action in _WORDING
        if (lines := [routed for routed in waiting if routed.result.recommended_action is action])
    }


def _draft(order: Order, lines: Sequence[Routed], recipient: str) -> Draft:
    result = lines[0].result
    headline, opening, request = _WORDING[result.recommended_action]
    listed = "\n".join(
        one_line(f"- Line {r.mismatch.line or '(not given)'}: {r.mismatch.reason}") for r in lines
    )
    return Draft(
        recipient=recipient,
        subject=f"PO {order.po_number} {headline}",
        body=f"{opening.format(one_line(order.po_number))}\n\n{listed}\n\n{request}\n",
        once_per=digest(order.key, order.version, result.recommended_action),
        needs_approval=result.autonomy_level is Autonomy.L2,
    )

"""Records the 855s: one for each answer that the buyer has not had yet."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from recon_dagster.casebook import audit
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.orders.acknowledgement import write_855
from recon_dagster.orders.assessment import Basis
from recon_dagster.orders.disposition import LineAnswer, LineCode
from recon_dagster.orders.labels import ProblemKind
from recon_dagster.orders.models import Mismatch, Order, Problem
from recon_dagster.orders.routing.models import Policy
from recon_dagster.orders.rules import Detection
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.orders.tables import ACKNOWLEDGEMENTS, NAME
from recon_dagster.pipeline.contract import Outcome, Step
from recon_dagster.pipeline.series import Document, Issued, Series
from recon_dagster.warehouse.tables import Connection, Row, select

SERIES = Series("855", ACKNOWLEDGEMENTS)


@dataclass(frozen=True)
class Answer:
    order: Order
    basis: Basis
    lines: Sequence[LineAnswer]

    @property
    def digest(self) -> str:
        return digest(self.order.version, [(a.code, a.quantity, a.uom, a.new_price) for a in self.lines])


@dataclass(frozen=True)
class OrdersOutcome(Outcome):
    answers: Sequence[Answer] = ()


class Answered:
    """What the buyers of these orders have been told so far."""

    def __init__(self, db: Connection, orders: Iterable[Order]) -> None:
        rows = _earlier(db, orders)
        self._first = {(row["order_key"], row["version"]): row for row in reversed(rows)}
        self._released = {(row["order_key"], row["version"]) for row in rows if row["releases"]}

    def basis(self, order: Order) -> Basis | None:
        """What the order was first answered on."""
        row = self._first.get((order.key, order.version))
        return _basis(row) if row else None

    def was_released(self, order: Order) -> bool:
        return (order.key, order.version) in self._released


def save_answers(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    """Writes an 855 for each answer that differs from the last one that the buyer got for its PO number."""
    answers = [
        a for outcome in outcomes.values() if isinstance(outcome, OrdersOutcome) for a in outcome.answers
    ]
    latest = {row["order_key"]: row for row in _earlier(step.db, (a.order for a in answers))}
    documents = [_document(answer, latest.get(answer.order.key)) for answer in answers]
    due = [(answer, document) for answer, document in zip(answers, documents, strict=True) if document]
    first_number = step.workspace.settings(OrdersSettings).first_control_number
    issued = SERIES.issue(step, [document for _, document in due], first_number)
    rows = [_row(answer, document, file) for (answer, document), file in zip(due, issued, strict=True)]
    ACKNOWLEDGEMENTS.insert(step.db, rows)
    audit.record(step.db, map(_entry, rows))


def _document(answer: Answer, latest: Row | None) -> Document | None:
    order, answer_digest = answer.order, answer.digest
    if latest and latest["answer_digest"] == answer_digest:
        return None
    return Document(
        about=order.key,
        digest=answer_digest,
        recipient=order.sender,
        title=f"855 for PO {order.po_number}",
        write=lambda number, at, replaces: write_855(order, answer.lines, number, at, replaces=replaces),
        follows=latest["control_number"] if latest else 0,
        not_before=_ordered_on(order),
    )


def _ordered_on(order: Order) -> date | None:
    """None for a date that is still to come, which says nothing of when the order was sent."""
    with suppress(ValueError):
        day = date.fromisoformat(order.ordered_on)
        return day if day <= clock.today() else None
    return None


def _earlier(db: Connection, orders: Iterable[Order]) -> list[Row]:
    return select(
        db,
        "SELECT * EXCLUDE content FROM order_acknowledgements "
        "WHERE order_key IN (SELECT unnest(?::VARCHAR[])) ORDER BY control_number",
        [[order.key for order in orders]],
    )


def _row(answer: Answer, document: Document, issued: Issued) -> Row:
    order = answer.order
    return {
        **vars(issued),
        "partition_key": order.source,
        "order_position": order.position,
        "sender": order.sender,
        "po_number": order.po_number,
        "order_key": order.key,
        "version": order.version,
        "answer_digest": document.digest,
        "basis": answer.basis,
        "releases": any(line.code is not LineCode.REJECTED for line in answer.lines),
    }


def _basis(row: Row) -> Basis:
    detection, policy = row["basis"]["detection"], row["basis"]["policy"]
    mismatches = [Mismatch(**mismatch) for mismatch in detection["mismatches"]]
    problems = [Problem(ProblemKind(p["kind"]), p["message"]) for p in detection["problems"]]
    return Basis(Detection(mismatches, problems), Policy(Decimal(policy["max_discount_pct"])))


def _entry(row: Row) -> audit.Entry:
    detail = {name: row[name] for name in ("control_number", "sender", "po_number")}
    detail |= {
        "summary": f"{row['file_name']} answers PO {row['po_number']}.",
        "digest": digest(row["content"]),
    }
    return audit.Entry("acknowledged", NAME, row["partition_key"], detail)

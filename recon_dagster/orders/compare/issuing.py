"""Writes an 855 for each answer that the buyer has not had yet, and a 997 for each new group."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from recon_dagster.casebook import audit
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest, rebuilt
from recon_dagster.engine.contract import Outcome, Step, Workspace
from recon_dagster.formats.x12.records import Group
from recon_dagster.formats.x12.values import parse_day
from recon_dagster.formats.x12.writing import write_997
from recon_dagster.orders.compare.series import Document, Issued, Series
from recon_dagster.orders.models.orders import Order, release_key
from recon_dagster.orders.rules.assessment import Basis
from recon_dagster.orders.rules.disposition import LineAnswer
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.orders.tables import ACKNOWLEDGEMENTS, NAME, RECEIPTS
from recon_dagster.orders.views.acknowledgement import write_855
from recon_dagster.warehouse.tables import Connection, Row, Table, scalar, select

_ANSWERS, _RECEIPTS = Series("855", ACKNOWLEDGEMENTS), Series("997", RECEIPTS)
_ACKNOWLEDGED_GROUPS = """
    SELECT group_key FROM order_receipts WHERE group_key IN (SELECT unnest($1::VARCHAR[]))
    UNION ALL
    SELECT group_key FROM order_groups SEMI JOIN order_first_readings USING (delivery_id)
    WHERE group_key IN (SELECT unnest($1::VARCHAR[]))
"""


@dataclass(frozen=True)
class Answer:
    order: Order
    basis: Basis
    lines: Sequence[LineAnswer]
    releases: bool

    @property
    def digest(self) -> str:
        return digest(self.order.version, [(a.code, a.quantity, a.uom, a.new_price) for a in self.lines])


class Answered:
    """What the buyers of these orders have been told so far."""

    def __init__(self, db: Connection, orders: Iterable[Order]) -> None:
        rows = _earlier(db, orders)
        self._first = {(row["order_key"], row["version"]): row for row in reversed(rows)}
        self._released = {(row["order_key"], row["version"]) for row in rows if row["releases"]}

    def basis(self, order: Order) -> Basis | None:
        """What the order was first answered on."""
        row = self._first.get((order.key, order.version))
        return rebuilt(Basis, row["basis"]) if row else None

    def was_released(self, order: Order) -> bool:
        return (order.key, order.version) in self._released


def save_answers(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    due: dict[str, Mapping[Table, Sequence[Any]]] = {key: outcome.rows for key, outcome in outcomes.items()}
    _save_855s(step, [answer for rows in due.values() for answer in rows.get(ACKNOWLEDGEMENTS, ())])
    _save_997s(step, [(key, group) for key, rows in due.items() for group in rows.get(RECEIPTS, ())])


def staged_files(workspace: Workspace, db: Connection) -> dict[Path, Path]:
    return _RECEIPTS.staged(workspace, db) | _ANSWERS.staged(workspace, db)


def _save_855s(step: Step, answers: Sequence[Answer]) -> None:
    """One for each answer that differs from the last one that the buyer got for its order."""
    earlier = _earlier(step.db, (answer.order for answer in answers))
    latest = {row["order_key"] + release_key(row["release"]): row for row in earlier}
    due = [(answer, document) for answer in answers if (document := _document(answer, latest))]
    issued = _issue(step, _ANSWERS, [document for _, document in due])
    rows = [_row(answer, document, file) for (answer, document), file in zip(due, issued, strict=True)]
    ACKNOWLEDGEMENTS.insert(step.db, rows)
    audit.record(step.db, [_entry(row, f"PO {row['po_number']}", po_number=row["po_number"]) for row in rows])


def _save_997s(step: Step, received: Sequence[tuple[str, Group]]) -> None:
    """A group of 997s gets no 997, or the two sides would acknowledge each other for ever."""
    due = {g.group_key: (key, g) for key, g in received if g.function.upper() not in ("", "FA")}
    for (group_key,) in step.db.execute(_ACKNOWLEDGED_GROUPS, [list(due)]).fetchall() if due else ():
        due.pop(group_key, None)
    issued = _issue(step, _RECEIPTS, [_receipt(group) for _, group in due.values()])
    rows = [
        vars(file) | {"partition_key": key, "sender": group.envelope.sender, "group_key": group.group_key}
        for (key, group), file in zip(due.values(), issued, strict=True)
    ]
    RECEIPTS.insert(step.db, rows)
    answered = [f"group {group.control_number}" for _, group in due.values()]
    audit.record(step.db, list(map(_entry, rows, answered)))


def _issue(step: Step, series: Series, documents: Sequence[Document]) -> list[Issued]:
    """855s and 997s share their control numbers. The tables may hold some that the journal lacks."""
    if not documents:
        return []
    taken = (
        scalar(step.db, f"SELECT max(control_number) FROM {own.table.name}") for own in (_ANSWERS, _RECEIPTS)
    )
    first = step.workspace.settings(OrdersSettings).first_control_number
    return series.issue(step, documents, max(first, *((number or 0) + 1 for number in taken)))


def _receipt(group: Group) -> Document:
    return Document(
        about=group.group_key,
        digest=group.group_key,
        recipient=group.envelope.sender,
        title=f"997 for group {group.control_number}",
        write=lambda number, at, _: write_997(group, number, at),
        not_before=_past(parse_day(group.sent_on)),
    )


def _document(answer: Answer, earlier: Mapping[str, Row]) -> Document | None:
    order, answer_digest = answer.order, answer.digest
    latest = earlier.get(about := order.key + order.release_key)
    if latest and latest["answer_digest"] == answer_digest:
        return None
    return Document(
        about=about,
        digest=answer_digest,
        recipient=order.sender,
        title=f"855 for PO {order.po_number}",
        write=lambda number, at, replaces: write_855(order, answer.lines, number, at, replaces=replaces),
        follows=latest["control_number"] if latest else 0,
        not_before=_past(order.day),
    )


def _past(day: date | None) -> date | None:
    """None for a future date, which cannot be when the file was sent."""
    return day if day and day <= clock.today() else None


def _earlier(db: Connection, orders: Iterable[Order]) -> list[Row]:
    return select(
        db,
        """
        SELECT DISTINCT answers.* EXCLUDE content, headers.release
        FROM order_acknowledgements AS answers
        JOIN order_headers AS headers USING (partition_key, order_position)
        WHERE answers.order_key IN (SELECT unnest(?::VARCHAR[])) ORDER BY control_number
        """,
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
        "releases": answer.releases,
    }


def _entry(row: Row, answered: str, **detail: object) -> audit.Entry:
    detail |= {name: row[name] for name in ("control_number", "sender")}
    detail |= {"summary": f"{row['file_name']} answers {answered}.", "digest": digest(row["content"])}
    return audit.Entry("acknowledged", NAME, row["partition_key"], detail)

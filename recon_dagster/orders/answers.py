"""Numbers, records and hands over the 855s, so that each leaves exactly once whenever the process dies.

An 855 is recorded and written to a staging folder in the transaction that stores its order's results. Only
after the commit is it renamed into the outbox. A staged file that was never committed is never moved, and
is overwritten when its number is next given out.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from recon_dagster.casebook import audit
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import write_whole
from recon_dagster.orders.acknowledgement import write_855
from recon_dagster.orders.assessment import Basis
from recon_dagster.orders.disposition import LineAnswer, LineCode
from recon_dagster.orders.labels import ProblemKind
from recon_dagster.orders.models import Mismatch, Order, Problem
from recon_dagster.orders.routing.models import Policy
from recon_dagster.orders.rules import Detection
from recon_dagster.orders.settings import LAST_CONTROL_NUMBER, OrdersSettings
from recon_dagster.orders.tables import ACKNOWLEDGEMENTS, NAME
from recon_dagster.pipeline.contract import Outcome, Step
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Connection, Row, scalar, select

_FILES = f"855-{'[0-9]' * 9}.edi"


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
    latest = {row["order_key"]: row["answer_digest"] for row in _earlier(step.db, (a.order for a in answers))}
    new = [(a, own) for a in answers if (own := a.digest) != latest.get(a.order.key)]
    if not new:
        return
    rows = []
    for number, (answer, answer_digest) in enumerate(new, _next_control_number(step)):
        if number > LAST_CONTROL_NUMBER:
            raise ReconError("Every nine-digit control number is used, so no further 855 can be written.")
        rows.append(_row(answer, answer_digest, number, replaces=answer.order.key in latest))
        write_whole(_staging(step.workspace) / rows[-1]["file_name"], rows[-1]["content"].encode())
    ACKNOWLEDGEMENTS.insert(step.db, rows)
    audit.record(step.db, map(_entry, rows))


def staged_files(workspace: Workspace, db: Connection) -> dict[Path, Path]:
    names = [path.name for path in _staging(workspace).glob(_FILES)]
    query = "SELECT file_name FROM order_acknowledgements WHERE file_name IN (SELECT unnest(?)) ORDER BY 1"
    committed = db.execute(query, [names]).fetchall() if names else []
    return {_staging(workspace) / name: _outbox(workspace) / name for (name,) in committed}


def _next_control_number(step: Step) -> int:
    """The outbox counts too, because a restored warehouse has forgotten its latest numbers."""
    recorded = scalar(step.db, "SELECT coalesce(max(control_number), 0) FROM order_acknowledgements")
    written = (int(path.stem.removeprefix("855-")) for path in _outbox(step.workspace).glob(_FILES))
    first = step.workspace.settings(OrdersSettings).first_control_number
    return int(max(recorded, first - 1, *written)) + 1


def _earlier(db: Connection, orders: Iterable[Order]) -> list[Row]:
    return select(
        db,
        "SELECT * EXCLUDE content FROM order_acknowledgements "
        "WHERE order_key IN (SELECT unnest(?::VARCHAR[])) ORDER BY control_number",
        [[order.key for order in orders]],
    )


def _row(answer: Answer, answer_digest: str, number: int, *, replaces: bool) -> Row:
    order, now = answer.order, clock.now()
    return {
        "control_number": number,
        "partition_key": order.source,
        "order_position": order.position,
        "sender": order.sender,
        "po_number": order.po_number,
        "order_key": order.key,
        "version": order.version,
        "answer_digest": answer_digest,
        "basis": answer.basis,
        "releases": any(line.code is not LineCode.REJECTED for line in answer.lines),
        "written_at": now,
        "file_name": f"855-{number:09}.edi",
        "content": write_855(order, answer.lines, number, now, replaces=replaces),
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


def _staging(workspace: Workspace) -> Path:
    return workspace.outbox / ".855-staged"


def _outbox(workspace: Workspace) -> Path:
    return workspace.outbox / "855"

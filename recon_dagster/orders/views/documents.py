"""The 855s and 997s that answer a file, in words."""

from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from recon_dagster.casebook.models import Case
from recon_dagster.engine.cases.panels import Block, Document, Facts, Listing, Shown
from recon_dagster.formats.x12.writing import written_segments
from recon_dagster.orders.tables import ACKNOWLEDGEMENTS, RECEIPTS
from recon_dagster.warehouse.tables import Connection

_ORDER_ANSWERS = {"AD": "Accepted", "AC": "Accepted with changes", "RD": "Rejected"}
_LINE_ANSWERS = {
    "IA": "Accepted",
    "IR": "Rejected",
    "IQ": "Accepted, with another quantity",
    "IP": "Accepted, at another price",
    "IC": "Accepted, with changes",
}
_RECEIPTS = {"A": "Accepted", "E": "Accepted, with errors noted", "P": "Partly accepted", "R": "Rejected"}
_LINE_HEADINGS = ("Line", "Item", "Ordered", "Unit", "Price", "Answer", "To supply", "Unit", "New price")
_WIDEST_SEGMENT = 10


def documents(db: Connection, key: str, case: Case | None) -> list[Document]:
    """The newest first. A case about one order gets that order's 855s."""
    position = case.detail.get("order_position") if case else None
    own = {} if position is None else {"order_position": position}
    answers = [
        (f"855 for PO {row['po_number']}", row, _answer)
        for row in reversed(ACKNOWLEDGEMENTS.rows(db, partition_key=key, **own))
    ]
    receipts = [("997 for the file", row, _receipt) for row in RECEIPTS.rows(db, partition_key=key)]
    return [
        Document(
            row["file_name"],
            title,
            row["sender"],
            row["written_at"],
            row["content"],
            partial(explain, row["content"]),
        )
        for title, row, explain in (*receipts, *answers)
    ]


def _answer(content: str) -> Sequence[Block]:
    facts: list[tuple[str, Shown]] = []
    lines: list[dict[str, list[str]]] = []
    for segment in _padded(content):
        if segment[0] == "BAK":
            facts += [("PO number", segment[3]), ("Answer", _ORDER_ANSWERS.get(segment[2], segment[2]))]
            facts += [("Replaces an earlier 855", "yes" if segment[1] == "05" else "no")]
        elif segment[0] == "CUR":
            facts.append(("Currency", segment[2]))
        elif segment[0] == "PO1":
            lines.append({"PO1": segment})
        elif segment[0] in ("CTP", "ACK"):
            lines[-1][segment[0]] = segment
    changed = frozenset(at for at, line in enumerate(lines) if line["ACK"][1] != "IA")
    return [Facts("Answer", facts), Listing("Lines", _LINE_HEADINGS, list(map(_line, lines)), changed)]


def _line(segments: dict[str, list[str]]) -> list[Shown]:
    ordered, answer, repriced = segments["PO1"], segments["ACK"], segments.get("CTP")
    return [
        ordered[1],
        ordered[7],
        _figure(ordered[2]),
        ordered[3],
        _figure(ordered[4]),
        _LINE_ANSWERS.get(answer[1], answer[1]),
        _figure(answer[2]),
        answer[3],
        _figure(repriced[3]) if repriced else None,
    ]


def _receipt(content: str) -> Sequence[Block]:
    facts: list[tuple[str, Shown]] = []
    sets: list[list[Shown]] = []
    for segment in _padded(content):
        if segment[0] == "AK1":
            facts.append(("Group", segment[2]))
        elif segment[0] == "AK2":
            sets.append([segment[1], segment[2]])
        elif segment[0] == "AK5":
            sets[-1] += [_RECEIPTS[segment[1]], ", ".join(filter(None, segment[2:]))]
        elif segment[0] == "AK9":
            facts += [("Envelope", _RECEIPTS[segment[1]]), ("Sets received", segment[3])]
            facts.append(("Sets taken", segment[4]))
    return [
        Facts("Receipt, which judges the envelope and not the orders", facts),
        Listing("Transaction sets", ("Type", "Control number", "Result", "Error codes"), sets),
    ]


def _padded(content: str) -> list[list[str]]:
    """A segment leaves out its empty last elements."""
    return [segment + [""] * (_WIDEST_SEGMENT - len(segment)) for segment in written_segments(content)]


def _figure(element: str) -> Decimal | None:
    return Decimal(element) if element else None

"""Assessed orders as JSON, as text for a terminal, and as Markdown for Dagster."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from recon_dagster.core.money import plain
from recon_dagster.core.text import counted, markdown_table, markdown_text, one_line, text_table
from recon_dagster.orders.models.labels import Standing
from recon_dagster.orders.models.orders import Line, Order, OrderFile, Problem, ShipTo
from recon_dagster.orders.rules.assessment import Assessment, repeat_problem
from recon_dagster.orders.rules.disposition import Disposition
from recon_dagster.warehouse.tables import Row

Judged = Sequence[tuple[Assessment, Disposition]]

_ORDER_HEADINGS = ("PO", "Sender", "Lines", "Status", "Why")
_MISMATCH_HEADINGS = ("PO", "Line", "Sub-type", "Verdict", "Action", "Why")
_MARKDOWN_ROWS = 50


@dataclass(frozen=True)
class Checked:
    """What `recon check` found. `files` is by each order's `source`, in the order given."""

    files: Mapping[str, OrderFile]
    judged: Judged
    master_remarks: Sequence[str] | None  # None without a master, when the files are only read

    def problems(self) -> Iterator[tuple[str, Order | None, Problem]]:
        for assessment, _ in self.judged:
            yield from ((assessment.order.source, assessment.order, p) for p in _problems(assessment))
        yield from ((source, None, p) for source, content in self.files.items() for p in content.problems)

    @property
    def agrees(self) -> bool:
        standings = {assessment.standing for assessment, _ in self.judged}
        if self.master_remarks is not None and standings & {Standing.TEST, Standing.INFORMATION}:
            return False
        return not any(self.problems()) and not any(assessment.routed for assessment, _ in self.judged)

    @property
    def other_sets(self) -> Counter[str]:
        return Counter(found.type for content in self.files.values() for _, found in content.other_sets())


def document(checked: Checked) -> Row:
    numbers = {source: number for number, source in enumerate(checked.files, 1)}
    return {
        "orders": [_order(a, d, numbers[a.order.source]) for a, d in checked.judged if a.order.whole],
        "mismatches": [
            {"po_number": a.order.po_number, "sender": a.order.sender, **routed.fields()}
            for a, _ in checked.judged
            for routed in a.routed
        ],
        "problems": [
            {
                "file": numbers[source],
                "po_number": order.po_number if order else None,
                "kind": problem.kind,
                "message": problem.message,
            }
            for source, order, problem in checked.problems()
        ],
        "other_sets": checked.other_sets,
        "master_remarks": list(checked.master_remarks or ()),
    }


def text_report(checked: Checked) -> str:
    judged = checked.judged
    mismatches = _mismatch_rows(judged)
    problems = [
        one_line(f"{source}{f', {order.title}' if order else ''}: {problem.message}")
        for source, order, problem in checked.problems()
    ]
    counts = (
        counted(sum(a.order.whole for a, _ in judged), "order"),
        counted(sum(len(a.order.lines) for a, _ in judged), "line"),
        counted(len(mismatches), "mismatch", "mismatches"),
        counted(len(problems), "problem"),
    )
    summary = [f"{', '.join(counts)}."]
    if others := checked.other_sets:
        summary.append(
            one_line(f"Not orders: {', '.join(f'{n} of type {kind}' for kind, n in others.items())}.")
        )
    if any(assessment.lacks_master for assessment, _ in judged):
        summary.append("Nothing was compared. Give --master to find mismatches.")
    sections = [
        judged and text_table(_ORDER_HEADINGS, _order_rows(judged), right=("Lines",)),
        mismatches and text_table(_MISMATCH_HEADINGS, mismatches),
        "\n".join(problems),
        "\n".join(map(one_line, checked.master_remarks or ())),
        " ".join(summary),
    ]
    return "\n\n".join(str(section) for section in sections if section)


def markdown_report(file_name: str, judged: Judged) -> str:
    sections = [f"### {markdown_text(file_name)}"]
    for headings, rows in (
        (_ORDER_HEADINGS, _order_rows(judged)),
        (_MISMATCH_HEADINGS, _mismatch_rows(judged)),
    ):
        if rows:
            sections.append(markdown_table(headings, rows[:_MARKDOWN_ROWS]))
        if len(rows) > _MARKDOWN_ROWS:
            sections.append(f"And {len(rows) - _MARKDOWN_ROWS:,} more.")
    return "\n\n".join(sections)


def _problems(assessment: Assessment) -> list[Problem]:
    order, earlier = assessment.order, assessment.repeats
    repeated = [repeat_problem(order, earlier)] if earlier else []
    return list(dict.fromkeys([*repeated, *order.problems, *assessment.problems]))


def _order(assessment: Assessment, disposition: Disposition, file_number: int) -> Row:
    order = assessment.order
    return {
        "file": file_number,
        "origin": order.origin,
        "po_number": order.po_number,
        "sender": order.sender,
        "release": order.release or None,
        "is_change": order.is_change,
        "purpose": order.purpose or None,
        "currency": order.currency,
        "standing": assessment.standing,
        "status": None if assessment.lacks_master else disposition.status,
        "ship_tos": _places(order.ship_tos),
        "lines": list(map(_line, order.lines)),
        "segments": [
            {"line": line.label if line else None, "text": clause.text}
            for line, clauses in order.clauses_by_line()
            for clause in clauses
        ],
        "problems": [{"kind": problem.kind, "message": problem.message} for problem in _problems(assessment)],
    }


def _places(ship_tos: Sequence[ShipTo]) -> list[Row]:
    return [{"code": place.code, "name": place.name} for place in ship_tos]


def _line(line: Line) -> Row:
    return {
        "line": line.label,
        "quantity": _figure(line.quantity),
        "uom": line.uom,
        "price": _figure(line.unit_price),
        "item_ids": line.item_ids,
        "description": line.description,
        "ship_tos": line.ship_tos and _places(line.ship_tos),
        "splits": line.splits,
    }


@lru_cache(maxsize=1 << 16)
def _figure(value: Decimal | None) -> str | None:
    """Spelt once for each value, which is far quicker than leaving every line's to the JSON encoder."""
    return None if value is None else plain(value)


def _order_rows(judged: Judged) -> list[list[str]]:
    return [
        [
            " / ".join(filter(None, (a.order.po_number, a.order.release))),
            a.order.sender,
            f"{len(a.order.lines):,}",
            d.status,
            d.reason,
        ]
        for a, d in judged
    ]


def _mismatch_rows(judged: Judged) -> list[list[str]]:
    return [
        [
            a.order.po_number,
            r.mismatch.line or "",
            r.sub_type or "",
            r.shadow_verdict or "",
            r.result.recommended_action,
            r.mismatch.explanation,
        ]
        for a, _ in judged
        for r in a.routed
    ]

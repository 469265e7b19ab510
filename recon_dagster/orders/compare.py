"""Reads delivered files from the warehouse, and returns each one's results, cases, messages and answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.decisions import standing_decisions
from recon_dagster.casebook.models import Finding
from recon_dagster.engine.contract import Outcome, Workspace
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.orders import storage
from recon_dagster.orders.actions import REPLACE
from recon_dagster.orders.answers import Answer, Answered
from recon_dagster.orders.assessment import Assessment, Assessor
from recon_dagster.orders.disposition import Decisions, Disposition, answer_lines, dispose
from recon_dagster.orders.findings import Cases, file_finding, no_master_finding
from recon_dagster.orders.labels import Standing, Status
from recon_dagster.orders.master import customer_in
from recon_dagster.orders.messages import drafts
from recon_dagster.orders.models import Order
from recon_dagster.orders.profiles import Profiles
from recon_dagster.orders.questions import Asker
from recon_dagster.orders.readers.master import read_customers, read_master
from recon_dagster.orders.readers.master_tables import MasterTables
from recon_dagster.orders.report import markdown_report
from recon_dagster.orders.rules.history import place_orders
from recon_dagster.orders.rules.parties import Receivers
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.orders.tables import (
    ACKNOWLEDGEMENTS,
    CHANGED_LINES,
    MISMATCHES,
    NAME,
    RECEIPTS,
    RECIPE_LOG,
    STATUSES,
)
from recon_dagster.warehouse.tables import Row, Table


def compare(workspace: Workspace, keys: Sequence[str]) -> Mapping[str, Outcome]:
    """In order of arrival, which is then the order of the 855s' control numbers."""
    run = _Run(workspace, keys)
    outcomes: dict[str, Outcome] = {key: run.outcome(key) for key in run.stored.files}
    return outcomes | {key: Outcome("withdrawn", 0, 0) for key in keys if key not in outcomes}


class _Run:
    def __init__(self, workspace: Workspace, keys: Sequence[str]) -> None:
        settings, profiles = workspace.settings(OrdersSettings), Profiles(workspace.reference)
        tables = MasterTables(workspace.reference, workspace.settings(ReadingSettings), profiles)
        master, self._customers = read_master(tables, settings.currency), read_customers(tables)
        with workspace.warehouse.read() as db:
            self.stored = storage.load(db, keys)
            self._standing = standing_decisions(db, NAME, list(self.stored.deliveries))
            self._answered = Answered(db, self.stored.versions)
            receivers = Receivers(settings.receiver_ids, storage.first_envelopes(db))
            remembered = Answers.load(db, NAME)
        self._cases = Cases(self.stored.deliveries, settings.currency)
        self._asker = Asker(remembered, profiles, self.stored.deliveries, settings.currency)
        places = place_orders(self.stored.versions, self._is_chosen_replacement)
        self._assessor = Assessor(master, settings, places, self._asker, receivers, self._answered.basis)

    def outcome(self, key: str) -> Outcome:
        content, file_name = self.stored.files[key], self.stored.file_names[key]
        problems, questions = self._asker.about_file(key, content)
        findings = [file_finding(file_name, problems)] if problems else []
        judged: list[tuple[Assessment, Disposition]] = []
        answers = []
        for assessment in map(self._assessor.assess, content.orders):
            order = assessment.order
            own, decisions = self._findings(assessment)
            disposition = dispose(assessment, decisions)
            findings += own
            questions += () if disposition.decided else assessment.questions
            judged.append((assessment, disposition))
            if disposition.decided and assessment.basis and order.lines and order.po_number:
                lines = answer_lines(assessment, decisions)
                answers.append(Answer(order, assessment.basis, lines, disposition.status is Status.RELEASED))
        if any(assessment.lacks_master for assessment, _ in judged):
            findings.append(no_master_finding(file_name))
        tallies = [_tally(assessment) for assessment, _ in judged]
        return Outcome(
            verdict=_verdict(judged, bool(questions)),
            compared=sum(compared for compared, _ in tallies),
            matched=sum(matched for _, matched in tallies),
            rows={**_rows(judged), ACKNOWLEDGEMENTS: answers, RECEIPTS: content.groups},
            findings=findings,
            report=markdown_report(file_name, judged),
            questions=questions,
        )

    def _findings(self, assessment: Assessment) -> tuple[list[Finding], Decisions]:
        findings = list(self._cases.of_order(assessment))
        order, successor = assessment.order, assessment.place.successor
        if successor and self._answered.was_released(order):
            findings.append(self._cases.of_overtaken(order, successor))
        elif (release := assessment.filled_by) and self._answered.was_released(order):
            findings.append(self._cases.of_called_off(order, release))
        key = order.source
        decisions = {f.identity: decision for f in findings if (decision := self._standing.on(key, f))}
        messages = drafts(assessment, decisions, customer_in(self._customers, order.sender).email)
        with_messages = [
            replace(f, messages=[messages[f.identity]]) if f.identity in messages else f for f in findings
        ]
        return with_messages, decisions

    def _is_chosen_replacement(self, repeat: Order, earlier: Order) -> bool:
        decision = self._standing.on(repeat.source, self._cases.of_repeat(repeat, earlier))
        return decision is not None and decision.action == REPLACE


def _tally(assessment: Assessment) -> tuple[int, int]:
    """How many lines were compared, and how many agree."""
    if assessment.basis is None:
        return 0, 0
    lines = len(assessment.order.lines)
    faulty = {routed.mismatch.position for routed in assessment.routed}
    faulty |= {problem.position for problem in assessment.basis.detection.problems}
    agreeing = 0 if 0 in faulty or assessment.questions else lines - len(faulty)
    return lines or len(faulty), max(agreeing, 0)


def _verdict(judged: Sequence[tuple[Assessment, Disposition]], asks: bool) -> str:
    """The worst status among the orders that count or await a decision."""
    statuses = {
        d.status
        for a, d in judged
        if (a.place.standing is Standing.CURRENT and not a.filled_by) or d.status is Status.HELD
    } | ({Status.HELD} if asks else set())
    return next((status for status in reversed(Status) if status in statuses), "nothing_to_fill")


def _rows(judged: Sequence[tuple[Assessment, Disposition]]) -> dict[Table, Sequence[object]]:
    mismatches: list[Row] = []
    statuses: list[Row] = []
    for assessment, disposition in judged:
        order = assessment.order
        shared = {"order_position": order.position, "sender": order.sender, "po_number": order.po_number}
        mismatches += [{**shared, "position": r.mismatch.position, **r.fields()} for r in assessment.routed]
        statuses.append(
            {
                **shared,
                "origin": order.origin,
                "standing": assessment.place.standing,
                "status": disposition.status,
                "reason": disposition.reason,
                "lines": len(order.lines),
                "mismatches": len(assessment.routed),
            }
        )
    return {
        MISMATCHES: mismatches,
        RECIPE_LOG: [row for row in mismatches if row["recipe"]],
        STATUSES: statuses,
        CHANGED_LINES: storage.line_rows(a.order for a, _ in judged if a.place.changes),
    }

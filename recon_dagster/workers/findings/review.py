"""Lays people's decisions over the rules' verdict: what is still open, and what may be invoiced."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from recon_dagster.casebook.models import Decision, Finding
from recon_dagster.casebook.questions import Question
from recon_dagster.core.text import counted
from recon_dagster.warehouse.tables import Row
from recon_dagster.workers.findings.cases import CANCEL, Casework, change_finding
from recon_dagster.workers.models import BillingEvent, ProjectResult, ProjectStatus, WorkerResult
from recon_dagster.workers.models.boond import Project
from recon_dagster.workers.rules.invoice import Billable, invoice_total


@dataclass(frozen=True)
class Review:
    status: ProjectStatus
    findings: Sequence[Finding] = ()
    withheld: str = ""
    invoice_lines: Sequence[Row] = ()
    questions: Sequence[Question] = ()


def review_project(
    work: Casework,
    decision_on: Callable[[Finding], Decision | None],
    closing: Row | None,
    corrections: Mapping[str, Decision],
) -> Review:
    """`closing` is the last hand-over or cancellation of this project's month."""
    result = work.result
    by_worker = {w.worker_key: found for w in result.workers if (found := work.worker_finding(w))}
    findings = list(by_worker.values())
    if result.statement.read_by_model:
        findings.append(work.reading_finding())
    if result.statement.doubts:
        findings.append(work.prose_finding())
    if closing and (
        closing["event"] == BillingEvent.CANCELLED or closing["figures_digest"] != result.figures_digest
    ):
        findings.append(change_finding(result.label, closing, result.figures_digest))
    undecided = [finding for finding in findings if not decision_on(finding)]
    decisions = {**corrections, **{key: d for key, found in by_worker.items() if (d := decision_on(found))}}
    chosen = {key: decision.action for key, decision in decisions.items()}
    amounts = [work.billable(worker, chosen.get(worker.worker_key)) for worker in result.workers]
    own = work.project_finding(len(undecided), invoice_total(amounts))
    decided = decision_on(own)
    if decided and decided.action == CANCEL:
        kept = [finding for finding in findings if decision_on(finding)]
        return Review(ProjectStatus.CANCELLED, [own, *kept], f"The invoice is cancelled: {decided.reason}")
    lines = [
        _invoice_line(result, result.project, worker, amount, decisions.get(worker.worker_key))
        for worker, amount in zip(result.workers, amounts, strict=True)
        if result.project
    ]
    if undecided or result.problem or result.questions or (result.reservations and not decided):
        status = (
            ProjectStatus.AWAITING_CLARIFICATION if result.status == ProjectStatus.PASSED else result.status
        )
        identities = {finding.identity for finding in undecided}
        addresses = work.address_findings([w for w in result.workers if w.worker_key in identities])
        waiting = len(undecided) + len(result.questions) or 1
        withheld = result.problem or f"It waits for {counted(waiting, 'case')}."
        return Review(status, [own, *findings, *addresses], withheld, lines, result.questions)
    is_clear = result.confidence == 1 and not result.reservations
    settled = ProjectStatus.PASSED if is_clear else ProjectStatus.ACCEPTED
    return Review(settled, [own, *findings] if decided else findings, invoice_lines=lines)


def _invoice_line(
    result: ProjectResult, project: Project, worker: WorkerResult, amount: Billable, decision: Decision | None
) -> Row:
    consultant = worker.consultant
    sheets = list(consultant.timesheets.values()) if consultant else []
    worked = consultant.production if consultant else []
    return {
        "project": result.name,
        "period": result.statement.period,
        "name": worker.name,
        "billable_days": amount.days,
        "billable_cost": amount.cost,
        "currency": amount.currency,
        "billed_from": amount.side,
        "status": worker.status,
        **worker.figures,
        **{name: decision and getattr(decision, name) for name in ("reason", "decided_by", "confirmed_by")},
        "project_id": project.project_id,
        "company_id": project.company_id or None,
        "contact_id": project.contact_id or None,
        "resource_id": consultant and consultant.resource_id,
        "delivery_ids": sorted({entry.delivery_id for entry in worked} - {""}),
        "timesheet_ids": [sheet.timesheet_id for sheet in sheets],
        "timesheet_states": [sheet.state for sheet in sheets],
    }

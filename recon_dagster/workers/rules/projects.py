"""One project's verdict for one month, and which partition counts where statements name it differently."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.warehouse.tables import Row
from recon_dagster.workers.models import (
    Band,
    Claim,
    Issue,
    MasterList,
    ProjectResult,
    ProjectStatus,
    Recommendation,
    Remembered,
    Side,
    Statement,
    Status,
    WorkerResult,
)
from recon_dagster.workers.models.boond import Snapshot
from recon_dagster.workers.models.names import person_key
from recon_dagster.workers.rules.identities import identity_remarks
from recon_dagster.workers.rules.pairing import pair_workers
from recon_dagster.workers.rules.patterns import find_patterns
from recon_dagster.workers.rules.questions import statement_questions, with_answers
from recon_dagster.workers.rules.workers import judge_worker, score
from recon_dagster.workers.settings import WorkersSettings

HALT_ABOVE_PERCENT = 20
_TIME_AND_MATERIALS = 1
# With one of these, days × price may not be the invoice, however well the client's figures agree.
_RESERVATIONS = {
    "unvalidated_timesheet",
    "exceptional_time",
    "free_days",
    "not_billed_by_time",
    "exchange_rate",
    "other_name",
}
_BAND_PENALTIES = {Band.MAJOR: Decimal("0.25"), Band.FAILED: Decimal("0.5")}
_RECOMMENDATIONS = (
    (Decimal("0.95"), Recommendation.AUTO_APPROVE),
    (Decimal("0.85"), Recommendation.PROCEED_WITH_CAUTION),
    (Decimal("0.70"), Recommendation.HUMAN_REVIEW),
    (Decimal(0), Recommendation.MANUAL_RECONCILIATION),
)


def judge_workers(
    statement: Statement,
    snapshot: Snapshot,
    settings: WorkersSettings,
    remembered: Remembered,
    earlier_claims: Sequence[Claim] = (),
) -> MasterList:
    """A snapshot with both a project and an error is an earlier one, kept through an outage."""
    if remembered.settled_with is not None:
        statement = replace(statement, claims=[replace(c, weeks=(), unapproved=()) for c in statement.claims])
    pairings = pair_workers(statement, snapshot.consultants, remembered.aliases)
    outage = "" if snapshot.project else snapshot.error
    workers = [judge_worker(pairing, snapshot.project, remembered, settings, outage) for pairing in pairings]
    workers.sort(key=lambda worker: (person_key(worker.name), worker.worker_key))
    if reason_to_halt(snapshot, workers):
        workers = [replace(worker, notify=[]) for worker in workers]
    dropped = _dropped(replace(statement, claims=earlier_claims), snapshot, remembered, workers)
    return MasterList(workers, list(identity_remarks(pairings)), dropped)


def judge_project(
    statement: Statement,
    snapshot: Snapshot,
    settings: WorkersSettings,
    remembered: Remembered,
    master_list: MasterList | None = None,
) -> ProjectResult:
    """Judges the workers too, unless `master_list` has them."""
    master_list = master_list or judge_workers(statement, snapshot, settings, remembered)
    project, workers = snapshot.project, master_list.workers
    statement = replace(statement, doubts=[*statement.doubts, *master_list.name_remarks])
    statement = with_answers(statement, remembered.answers)
    if remembered.settled_with is not None:
        statement = _as_settled(statement, remembered.settled_with)
    confidence = project_confidence(workers)
    currency = (project and project.currency) or settings.currency
    questions = list(statement_questions(statement, currency))
    issues = list(_project_issues(statement, snapshot, settings))
    reservations = list(_reservations(issues, workers)) if remembered.settled_with is None else []
    if problem := reason_to_halt(snapshot, workers):
        status = ProjectStatus.HALTED
    else:
        is_clear = confidence == 1 and not (statement.needs_reading or reservations)
        status = ProjectStatus.PASSED if is_clear else ProjectStatus.AWAITING_CLARIFICATION
        if not project:
            problem = f"No single project in BoondManager is certain to be {quoted(statement.project)}."
    return ProjectResult(
        statement=statement,
        project=project,
        workers=workers,
        status=status,
        confidence=confidence,
        currency=currency,
        patterns=find_patterns(workers),
        issues=issues,
        dropped_workers=master_list.dropped_workers,
        problem=problem,
        suggestions=snapshot.candidates,
        questions=questions,
        reservations=reservations,
    )


def _as_settled(statement: Statement, doubts: Sequence[str]) -> Statement:
    """The month was invoiced under earlier rules, so what today's rules would ask about is only a remark."""
    unasked = [
        *(line for line in statement.doubts if line not in doubts),
        *(unknown.name for unknown in statement.unknowns),
        *(status for claim in statement.claims for status in claim.unapproved),
    ]
    remarks = [f"The month was settled before recon asked about {quoted(text, 200)}." for text in unasked]
    return replace(statement, remarks=[*statement.remarks, *remarks], doubts=doubts, unknowns=())


def _reservations(issues: Sequence[Issue], workers: Sequence[WorkerResult]) -> Iterator[Issue]:
    yield from (issue for issue in issues if issue.kind in _RESERVATIONS)
    for worker in workers:
        own = (issue for issue in worker.issues if issue.kind in _RESERVATIONS)
        yield from (replace(issue, detail=f"{worker.name}: {issue.detail}") for issue in own)


def project_confidence(workers: Sequence[WorkerResult]) -> Decimal:
    total = sum(worker.confidence - _BAND_PENALTIES.get(worker.band, 0) for worker in workers)
    return score(Decimal(total) / len(workers))


def recommend(confidence: Decimal, status: ProjectStatus) -> Recommendation:
    if status == ProjectStatus.HALTED:
        return Recommendation.MANUAL_RECONCILIATION
    allowed = _RECOMMENDATIONS if status == ProjectStatus.PASSED else _RECOMMENDATIONS[1:]
    return next(word for least, word in allowed if confidence >= least)


def reason_to_halt(snapshot: Snapshot, workers: Sequence[WorkerResult]) -> str:
    if snapshot.error:
        return snapshot.error + " The figures shown are from an earlier reading." * bool(snapshot.project)
    failed = [worker for worker in workers if worker.status == Status.FAILED]
    if 100 * len(failed) > HALT_ABOVE_PERCENT * len(workers):
        return f"{len(failed)} of {len(workers)} workers failed, such as {failed[0].name}: {failed[0].error}"
    return ""


def _project_issues(statement: Statement, snapshot: Snapshot, settings: WorkersSettings) -> Iterator[Issue]:
    if project := snapshot.project:
        if project.state is not None and project.state not in settings.active_project_states:
            yield Issue("inactive_project", f"The project is not active (state {project.state}).")
        if project.mode not in (None, _TIME_AND_MATERIALS):
            yield Issue(
                "not_billed_by_time", "The project is not billed by time, so days × price is not its bill."
            )
        if project.exchange_rate not in (None, 1):
            detail = f"The project has an exchange rate of {project.exchange_rate}, which was not applied."
            yield Issue(
                "exchange_rate", f"{detail} BoondManager does not say whether its prices are converted."
            )
        fields = {"state": project.state, "billing mode": project.mode, "client": project.company_id or None}
        if missing := [name for name, value in fields.items() if value is None]:
            yield Issue("missing_field", f"The project has no {' or '.join(missing)}.", Side.BOONDMANAGER)
    yield from (Issue("unread_text", f"This may change the figures: {text}") for text in statement.doubts)
    yield from (Issue("statement_remark", remark) for remark in statement.remarks)
    yield from (Issue("boondmanager_remark", remark) for remark in snapshot.remarks)


def _dropped(
    earlier: Statement, snapshot: Snapshot, remembered: Remembered, workers: Sequence[WorkerResult]
) -> list[str]:
    """Those whom the statement before this one named, under whatever spelling, and this one does not."""
    named = {worker.worker_key for worker in workers if worker.claims}
    names = {person_key(claim.name) for worker in workers for claim in worker.claims}
    return sorted(
        pairing.claims[0].name
        for pairing in pair_workers(earlier, snapshot.consultants, remembered.aliases)
        if pairing.claims and pairing.key not in named and person_key(pairing.claims[0].name) not in names
    )


def superseded(
    projects: Iterable[Row], order: Sequence[int], unconfirmed: Mapping[str, datetime]
) -> dict[str, Row]:
    """The partitions whose project and month another one covers, each with that one.

    The later statement counts. But a person's link may be wrong, so it wins only once it is confirmed.
    """
    rank = {delivery_id: position for position, delivery_id in enumerate(order)}
    known = [row for row in projects if row["project_id"] and row["statement_delivery_id"] in rank]
    known.sort(key=lambda row: (rank[row["statement_delivery_id"]], row["partition_key"]))
    linked = [row for row in known if row["partition_key"] in unconfirmed]
    linked.sort(key=lambda row: unconfirmed[row["partition_key"]], reverse=True)
    certain = [row for row in known if row["partition_key"] not in unconfirmed]
    latest = {(row["project_id"], row["period"]): row for row in (*linked, *certain)}
    winners = ((row, latest[row["project_id"], row["period"]]) for row in known)
    return {row["partition_key"]: winner for row, winner in winners if winner is not row}

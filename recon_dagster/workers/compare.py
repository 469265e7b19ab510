"""Reads the warehouse and the archive, calls the rules, and returns each partition's outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from recon_dagster.casebook import decisions
from recon_dagster.casebook.decisions import standing_decisions
from recon_dagster.casebook.models import Case, CaseState, Decision, Finding, Severity
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import CASES
from recon_dagster.core.groups import grouped
from recon_dagster.engine.contract import Outcome, Step, Workspace
from recon_dagster.engine.intake.deliveries import loaded_deliveries
from recon_dagster.warehouse.tables import Connection, Row
from recon_dagster.workers import history, report, rivals, statements
from recon_dagster.workers.assistance import explanations
from recon_dagster.workers.findings import PROJECT, Casework, change_finding
from recon_dagster.workers.memory import Memory
from recon_dagster.workers.messages import load_templates
from recon_dagster.workers.models import NAME, BillingEvent, ProjectResult, ProjectStatus, Statement, Status
from recon_dagster.workers.review import Review, review_project
from recon_dagster.workers.rules.invoice import LEAVE_OUT
from recon_dagster.workers.rules.projects import judge_project, recommend
from recon_dagster.workers.rules.timesheets import priced_days
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.snapshots import BOONDMANAGER, current_snapshot
from recon_dagster.workers.tables import ACCEPTED_AT_ZERO, HANDOVER, HISTORY, PROJECTS, WORKERS
from recon_dagster.workspace.pending import answered


def compare(workspace: Workspace, keys: Sequence[str]) -> dict[str, Outcome]:
    settings, templates = workspace.settings(WorkersSettings), load_templates(workspace.reference)
    with workspace.warehouse.read() as db:
        loaded = loaded_deliveries(db, NAME)
        order = [delivery.delivery_id for delivery in loaded]
        delivered = _delivered(db, keys, order)
        answers = answered(db, NAME, keys, BOONDMANAGER)
        standing = standing_decisions(db, NAME, keys)
        memory, events = Memory.load(db), HISTORY.rows(db)
        others = [row for row in history.stored_projects(db) if row["partition_key"] not in keys]
        unconfirmed = rivals.unconfirmed_links(db)
        at_zero = {row["decision_id"] for row in ACCEPTED_AT_ZERO.rows(db)}

    casework = {}
    for key, (*earlier, statement) in delivered.items():
        snapshot = current_snapshot(workspace.archive, [a for a in answers if a["partition_key"] == key])
        remembered = memory.about(statement, snapshot)
        result = judge_project(
            statement, snapshot, settings, remembered, earlier[-1].claims if earlier else ()
        )
        casework[key] = Casework(result, remembered, templates, settings)
    projects = [*others, *(_identity(key, work) for key, work in casework.items())]
    losers = rivals.superseded(projects, order, unconfirmed)
    project_ids = {row["partition_key"]: row["project_id"] for row in projects}
    yielding = losers.keys() & unconfirmed.keys()
    events = history.without_wrong_links(events, project_ids, yielding)

    def decision_on(key: str, finding: Finding) -> Decision | None:
        decision = standing.on(key, finding)
        return (
            replace(decision, action=LEAVE_OUT) if decision and decision.decision_id in at_zero else decision
        )

    outcomes = {}
    for key in keys:
        if key.startswith(statements.WAITING_EMAIL):
            outcomes[key] = statements.waiting_outcome(workspace, key, loaded)
            continue
        if not (work := casework.get(key)):
            outcomes[key] = _empty(key, events)
            continue
        if key in losers:
            review = _superseded(work, losers[key])
        else:
            closing = history.last_closing(events, key, project_ids[key], work.result.statement.period)
            corrected = {
                w.worker_key for w in work.result.workers if any(i.kind == "corrected" for i in w.issues)
            }
            corrections = {k: d for k, d in memory.correcting_decisions(key).items() if k in corrected}
            review = review_project(work, partial(decision_on, key), closing, corrections)
        confirmed = work.same_project_finding()
        if key in yielding or decision_on(key, confirmed):
            review = replace(review, findings=[*review.findings, confirmed])
        outcomes[key] = _outcome(workspace, key, work, review)
    return outcomes


def save(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    history.record_events(step.db, outcomes)
    _reopen_held_projects(step, outcomes)
    statements.load_read_emails(step, {key: outcome.verdict for key, outcome in outcomes.items()})


def _reopen_held_projects(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    """A project's own case is accepted only while its invoice is handed over."""
    held = [key for key, outcome in outcomes.items() if outcome.withheld]
    accepted = CASES.rows(
        step.db, workflow=NAME, partition_key=held, identity=PROJECT, state=CaseState.ACCEPTED.value
    )
    for row in accepted:
        reason = f"The project is held. {outcomes[row['partition_key']].withheld}"
        decisions.reopen(step.db, Case(**row), reason, step.actor, step.workspace.settings(CasebookSettings))


def _delivered(db: Connection, keys: Sequence[str], order: list[int]) -> dict[str, list[Statement]]:
    """Each partition's statements, the latest last."""
    stored = sorted(
        statements.stored(db, keys, order), key=lambda statement: order.index(statement.delivery_id)
    )
    return grouped(stored, lambda statement: statement.partition_key)


def _identity(key: str, work: Casework) -> Row:
    return {
        "partition_key": key,
        "project_id": work.result.project and work.result.project.project_id,
        "period": work.result.statement.period,
        "statement_delivery_id": work.result.statement.delivery_id,
    }


def _empty(key: str, events: Sequence[Row]) -> Outcome:
    closing = history.last_closing(events, key)
    was_handed_over = closing and closing["event"] == BillingEvent.HANDED_OVER
    findings = [change_finding(key, closing, "")] if closing and was_handed_over else []
    withheld = "No statement covers this project's month."
    return Outcome("empty", 0, 0, findings=findings, withheld=withheld, report=withheld)


def _superseded(work: Casework, winner: Row) -> Review:
    withheld = f"The statement in partition {winner['partition_key']} covers the same project and month."
    if winner["statement_delivery_id"] != work.result.statement.delivery_id:
        return Review(ProjectStatus.SUPERSEDED, withheld=withheld)
    summary = f"One file names this project in two ways, and this part of it does not count. {withheld}"
    finding = Finding(
        PROJECT, "repeated_project", work.result.label, Severity.MAJOR, summary, work.result.totals
    )
    return Review(ProjectStatus.SUPERSEDED, [finding], withheld)


def _outcome(workspace: Workspace, key: str, work: Casework, review: Review) -> Outcome:
    result = work.result
    counts = review.status != ProjectStatus.SUPERSEDED
    texts, fetches = explanations(workspace, key, result) if counts else ({}, [])
    workers = _worker_rows(result, texts, work.settings) if counts else []
    project = {
        **vars(result),
        **result.counts,
        **result.totals,
        **result.quality,
        **_identity(key, work),
        "project": result.name,
        "status": review.status,
        "recommendation": recommend(result.confidence, review.status),
        "workers": len(result.workers),
        "explanation": texts.get(PROJECT, ""),
        "figures_digest": result.figures_digest,
    }
    return Outcome(
        verdict=review.status,
        compared=len(workers),
        matched=sum(row["status"] == Status.MATCHED for row in workers),
        rows={
            WORKERS: workers,
            PROJECTS: [{n: project[n] for n in PROJECTS.names}],
            HANDOVER: review.handover,
        },
        findings=review.findings,
        fetches=fetches,
        questions=review.questions,
        withheld=review.withheld,
        report=report.summary_markdown(result, review, texts),
    )


def _worker_rows(result: ProjectResult, texts: Mapping[str, str], settings: WorkersSettings) -> list[Row]:
    rows = []
    for worker in result.workers:
        consultant = worker.consultant
        worked = priced_days(consultant, settings) if consultant and worker.boondmanager_days else []
        row = vars(worker) | {
            "project": result.name,
            "period": result.statement.period,
            "difference": worker.difference,
            "explanation": texts.get(worker.worker_key, ""),
            "resource_id": consultant and consultant.resource_id,
            "claims": len(worker.claims),
            "prices": [
                {"delivery_id": a.delivery_id, "days": round(d, 4), "price": a.price} for a, d in worked
            ],
        }
        rows.append({name: row[name] for name in WORKERS.names[1:]})
    return rows

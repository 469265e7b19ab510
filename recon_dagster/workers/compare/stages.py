"""The stages: judge each worker, then each project with people's decisions, then hand over what passed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from recon_dagster.casebook.decisions import standing_decisions
from recon_dagster.casebook.models import Decision, Finding, Severity
from recon_dagster.casebook.tables import DECISIONS
from recon_dagster.core.canonical import rebuilt
from recon_dagster.core.groups import grouped
from recon_dagster.engine.contract import Outcome, Run
from recon_dagster.engine.intake.deliveries import loaded_deliveries
from recon_dagster.llm.client import Model
from recon_dagster.warehouse.tables import Connection, Row, select
from recon_dagster.workers import tables
from recon_dagster.workers.compare.explanations import explain_patterns, explain_workers
from recon_dagster.workers.compare.history import last_closing, without_wrong_links
from recon_dagster.workers.findings.cases import PROJECT, Casework, change_finding
from recon_dagster.workers.findings.messages import load_templates
from recon_dagster.workers.findings.review import Review, review_project
from recon_dagster.workers.ingest.deliveries import WAITING_EMAIL, stored, waiting_outcome
from recon_dagster.workers.ingest.memory import Memory, unconfirmed_links
from recon_dagster.workers.ingest.snapshots import current_snapshots
from recon_dagster.workers.models import (
    NAME,
    BillingEvent,
    MasterList,
    ProjectResult,
    ProjectStatus,
    Status,
    WorkerResult,
)
from recon_dagster.workers.models.boond import Snapshot
from recon_dagster.workers.rules.invoice import LEAVE_OUT
from recon_dagster.workers.rules.projects import (
    judge_project,
    judge_workers,
    reason_to_halt,
    recommend,
    superseded,
)
from recon_dagster.workers.rules.timesheets import priced_days
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.views.report import summary_markdown


def reconcile_workers(run: Run) -> dict[str, Outcome]:
    settings = run.workspace.settings(WorkersSettings)
    with run.read() as db:
        order, memory, unconfirmed = _order(db), Memory.load(db), unconfirmed_links(db)
        statements = sorted(stored(db, run.keys, order), key=lambda own: order.index(own.delivery_id))
        snapshots, others = current_snapshots(run.workspace.archive, db, run.keys), _other_lists(db, run)
    workers, lists = {}, {}
    for key, (*earlier, statement) in grouped(statements, lambda own: own.partition_key).items():
        snapshot, before = snapshots[key], earlier[-1].claims if earlier else ()
        judged = judge_workers(statement, snapshot, settings, memory.about(statement, snapshot), before)
        workers[key] = judged.workers
        lists[key] = vars(judged) | {
            "partition_key": key,
            "project_id": snapshot.project and snapshot.project.project_id,
            "project": snapshot.project.name if snapshot.project else statement.project,
            "period": statement.period,
            "statement_delivery_id": statement.delivery_id,
            "pairings": {
                w.worker_key: {"claims": w.claims, "suggestions": w.suggestions} for w in judged.workers
            },
        }
    losers = superseded([*others, *lists.values()], order, unconfirmed)
    outcomes = {}
    for key, own in lists.items():
        counting = [] if key in losers else workers[key]  # so that nobody's month is listed twice
        explained = [] if reason_to_halt(snapshots[key], counting) else counting
        texts, fetches = explain_workers(run.workspace.model, key, explained)
        rows = [_worker_row(worker, own, texts, settings) for worker in counting]
        outcomes[key] = Outcome(rows={tables.WORKERS: rows, tables.MASTER_LISTS: [own]}, fetches=fetches)
    return outcomes


def reconcile_projects(run: Run) -> dict[str, Outcome]:
    workspace, settings = run.workspace, run.workspace.settings(WorkersSettings)
    templates = load_templates(workspace.reference)
    with run.read() as db:
        outcomes = {k: waiting_outcome(workspace, db, k) for k in run.keys if k.startswith(WAITING_EMAIL)}
        lists = {row["partition_key"]: row for row in tables.MASTER_LISTS.rows(db)}
        workers = grouped(tables.WORKERS.rows(db), lambda row: row["partition_key"])
        statements = stored(db, run.keys, [row["statement_delivery_id"] for row in lists.values()])
        snapshots = current_snapshots(workspace.archive, db, list(lists))
        memory, unconfirmed, events = Memory.load(db), unconfirmed_links(db), tables.HISTORY.rows(db)
        projects = [*_other_lists(db, run), *lists.values()]
        losers = superseded(projects, _order(db), unconfirmed)
        decided = _Decided(db, run.keys, memory)
    project_ids = {row["partition_key"]: row["project_id"] for row in projects}
    yielding = losers.keys() & unconfirmed.keys()
    events = without_wrong_links(events, project_ids, yielding)
    for statement in statements:
        key = statement.partition_key
        if key not in lists or lists[key]["statement_delivery_id"] != statement.delivery_id:
            continue
        rows, remembered = workers.get(key, []), memory.about(statement, snapshots[key])
        # A superseded statement has no worker rows, yet its project's row shows its totals.
        master_list = _master_list(lists[key], rows, snapshots[key]) if rows else None
        result = judge_project(statement, snapshots[key], settings, remembered, master_list)
        work = Casework(result, remembered, templates, settings)
        if key in losers:
            review = _superseded(work, losers[key])
        else:
            closing = last_closing(events, key, project_ids[key], statement.period)
            review = review_project(work, partial(decided.on, key), closing, decided.corrections(key, result))
        confirmed = work.same_project_finding()
        if key in yielding or decided.on(key, confirmed):
            review = replace(review, findings=[*review.findings, confirmed])
        outcomes[key] = _project_outcome(workspace.model, lists[key], rows, result, review)
    return {key: outcomes.get(key) or _empty(key, events) for key in run.keys}


def hand_over(run: Run) -> dict[str, Outcome]:
    query = """
        FROM worker_invoice_lines WHERE partition_key IN (
            SELECT partition_key FROM project_reconciliation WHERE status IN ('passed', 'accepted')
        ) ORDER BY rowid
    """
    with run.read() as db:
        run.drafts.fill(db, tables.HANDOVER, query)
    return {}


class _Decided:
    """The decisions that stand on these partitions' cases."""

    def __init__(self, db: Connection, keys: Sequence[str], memory: Memory) -> None:
        self._standing = standing_decisions(db, NAME, keys)
        self._at_zero = {row["decision_id"] for row in tables.ACCEPTED_AT_ZERO.rows(db)}
        corrected = {
            row["decision_id"]: (row["partition_key"], row["worker_key"]) for row in memory.corrections
        }
        rows = DECISIONS.rows(db, decision_id=list(corrected))
        self._corrections = {corrected[row["decision_id"]]: Decision(**row) for row in rows}

    def on(self, key: str, finding: Finding) -> Decision | None:
        found = self._standing.on(key, finding)
        return replace(found, action=LEAVE_OUT) if found and found.decision_id in self._at_zero else found

    def corrections(self, key: str, result: ProjectResult) -> dict[str, Decision]:
        """By worker key, the decision behind each correction that was applied."""
        corrected = {(key, w.worker_key) for w in result.workers for i in w.issues if i.kind == "corrected"}
        return {of[1]: decision for of, decision in self._corrections.items() if of in corrected}


def _order(db: Connection) -> list[int]:
    return [delivery.delivery_id for delivery in loaded_deliveries(db, NAME)]


def _other_lists(db: Connection, run: Run) -> list[Row]:
    """Another partition's statement may be about the same project and month, under another name."""
    query = """
        SELECT partition_key, project_id, period, statement_delivery_id FROM warehouse.worker_master_lists
        WHERE partition_key NOT IN (SELECT unnest(?))
    """
    return select(db, query, [list(run.keys)])


def _worker_row(worker: WorkerResult, own: Row, texts: Mapping[str, str], settings: WorkersSettings) -> Row:
    consultant = worker.consultant
    worked = priced_days(consultant, settings) if consultant and worker.boondmanager_days else []
    return vars(worker) | {
        "project": own["project"],
        "period": own["period"],
        "difference": worker.difference,
        "explanation": texts.get(worker.worker_key, ""),
        "resource_id": consultant and consultant.resource_id,
        "claims": len(worker.claims),
        "prices": [{"delivery_id": a.delivery_id, "days": round(d, 4), "price": a.price} for a, d in worked],
    }


def _master_list(own: Row, rows: Sequence[Row], snapshot: Snapshot) -> MasterList:
    consultants = {consultant.resource_id: consultant for consultant in snapshot.consultants}
    workers = [
        row | own["pairings"][row["worker_key"]] | {"consultant": consultants.get(row["resource_id"])}
        for row in rows
    ]
    return rebuilt(MasterList, own | {"workers": workers})


def _project_outcome(
    model: Model, own: Row, workers: Sequence[Row], result: ProjectResult, review: Review
) -> Outcome:
    is_explained = workers and result.status != ProjectStatus.HALTED
    texts, fetches = explain_patterns(model, own["partition_key"], result) if is_explained else ({}, [])
    texts |= {row["worker_key"]: row["explanation"] for row in workers}
    project = {
        **vars(result),
        **result.counts,
        **result.totals,
        **result.quality,
        **own,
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
        rows={tables.PROJECTS: [project], tables.INVOICE_LINES: review.invoice_lines},
        findings=[replace(finding, source=result.name) for finding in review.findings],
        fetches=fetches,
        questions=review.questions,
        withheld=review.withheld,
        report=summary_markdown(result, review, texts),
    )


def _empty(key: str, events: Sequence[Row]) -> Outcome:
    closing = last_closing(events, key)
    was_handed_over = closing and closing["event"] == BillingEvent.HANDED_OVER
    findings = [change_finding(key, closing, "")] if closing and was_handed_over else []
    withheld = "No statement covers this project's month."
    return Outcome("empty", findings=findings, withheld=withheld, report=withheld)


def _superseded(work: Casework, winner: Row) -> Review:
    withheld = f"The statement in partition {winner['partition_key']} covers the same project and month."
    if winner["statement_delivery_id"] != work.result.statement.delivery_id:
        return Review(ProjectStatus.SUPERSEDED, withheld=withheld)
    summary = f"One file names this project in two ways, and this part of it does not count. {withheld}"
    finding = Finding(
        PROJECT, "repeated_project", work.result.label, Severity.MAJOR, summary, work.result.totals
    )
    return Review(ProjectStatus.SUPERSEDED, [finding], withheld)

"""What should run next. Sensors, schedules and `recon run` all ask this. It changes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from recon_dagster.casebook.cases import is_in_step
from recon_dagster.casebook.mail.sending import due_messages
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.engine.configuration import Configuration, stored_fingerprint
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.intake.delivery_cases import DELIVERY_CASES, delivery_findings
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.intake.taking import waiting_files
from recon_dagster.engine.periods.changes import outstanding_reviews
from recon_dagster.warehouse.tables import Connection, Row
from recon_dagster.workspace.inbox import list_inbox
from recon_dagster.workspace.pending import pending_versions, unanswered

PAUSED = "Paused:"  # starts the line by which a run names a stopped sensor whose work it has left
_SIGNS_OF_USE = ("deliveries", "partitions", "cases", "period_closes")


class JobKind(StrEnum):
    INTAKE = "intake"
    FETCH = "fetch"
    COMPARE = "compare"
    REVIEW = "review"  # of the closed months, for figures that have changed
    SEND = "send"


@dataclass(frozen=True)
class Work:
    workflow: str
    kind: JobKind
    token: str  # equal while the same work is outstanding, so that failed attempts can be counted
    keys: Sequence[str] = ()
    fetches: Sequence[Row] = ()

    @property
    def job_name(self) -> str:
        return job_name(self.workflow, self.kind)


def job_name(workflow: str, kind: JobKind) -> str:
    return f"{workflow}_{kind}"


def plan(workspace: Workspace, workflows: Sequence[Workflow] | None = None) -> list[Work]:
    """The outstanding work of these workflows, or of all, intake first."""
    with workspace.warehouse.read() as db:
        chosen = [*workflows_in_use(workspace, db), STRAY_FILES] if workflows is None else workflows
        work = [item for workflow in chosen for item in _outstanding(workspace, db, workflow)]
    return sorted(work, key=lambda item: list(JobKind).index(item.kind))


def in_use(workspace: Workspace) -> list[Workflow]:
    with workspace.warehouse.read() as db:
        return workflows_in_use(workspace, db)


def workflows_in_use(workspace: Workspace, db: Connection) -> list[Workflow]:
    """Most workspaces use few of the workflows, and asking each one about its work takes eight queries."""
    query = " UNION ".join(f"SELECT workflow FROM {table}" for table in _SIGNS_OF_USE)
    names = {name for (name,) in db.execute(query).fetchall()}
    folders = [arrival.folder for arrival in list_inbox(workspace.inbox)]
    folders += [rule.folder for rule in workspace.settings(CasebookSettings).expected]
    names |= {folder.partition("/")[0] for folder in folders}
    return [workspace.workflows[name] for name in workspace.workflows if name in names]


def _outstanding(workspace: Workspace, db: Connection, workflow: Workflow) -> Iterator[Work]:
    name = workflow.name
    files = [(a.folder, a.name, a.size, a.modified_ns) for a in waiting_files(workspace, workflow)]
    fingerprint = Configuration(workspace, workflow).fingerprint
    stored = stored_fingerprint(db, name)
    findings = delivery_findings(workspace, db, name)
    cases_in_step = is_in_step(db, name, DELIVERY_CASES, findings)
    has_data = bool(db.execute("SELECT 1 FROM deliveries WHERE workflow = ? LIMIT 1", [name]).fetchall())
    staged = sorted(map(str, workflow.writes.staged(workspace, db))) if workflow.writes.staged else []
    questions = unanswered(db, name)
    versions = pending_versions(db, name)
    messages = due_messages(db) if workflow is STRAY_FILES else []
    reviews = outstanding_reviews(db) if workflow is STRAY_FILES else {}
    answers = [q["request_id"] for q in questions if workspace.archive.answer_hash(q["request_id"])]
    reconfigured = has_data and stored != fingerprint
    if files or answers or staged or reconfigured or not cases_in_step:
        yield Work(
            name, JobKind.INTAKE, digest(files, answers, staged, fingerprint, [f.figures for f in findings])
        )
    fetches = [
        {k: q[k] for k in ("request_id", "kind", "request")}
        for q in questions
        if q["request_id"] not in answers
    ]
    if fetches and not reconfigured:
        yield Work(name, JobKind.FETCH, digest(fetches), fetches=fetches)
    if versions and not reconfigured:
        yield Work(name, JobKind.COMPARE, digest(versions, clock.today()), keys=list(versions))
    if reviews:
        yield Work(name, JobKind.REVIEW, digest(reviews))
    if messages:
        yield Work(name, JobKind.SEND, digest([(m["message_id"], m["next_attempt_at"]) for m in messages]))

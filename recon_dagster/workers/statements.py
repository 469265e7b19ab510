"""Takes a delivered statement in. An e-mail that needs the model waits in a partition of its own."""

from collections.abc import Sequence

from recon_dagster.casebook.models import Finding, Severity
from recon_dagster.core.errors import InputError
from recon_dagster.intake.models import Delivery
from recon_dagster.intake.pending import Fetch
from recon_dagster.llm.examples import load_examples
from recon_dagster.llm.tasks import MODEL
from recon_dagster.pipeline import deliveries
from recon_dagster.pipeline.contract import Incoming, Outcome, Parsed, Step
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.workers.assistance import READ_STATEMENT, grounded_statements
from recon_dagster.workers.memory import Memory
from recon_dagster.workers.models import NAME, Question, Statement
from recon_dagster.workers.readers import given_by_folder, month_of, read_statements
from recon_dagster.workers.readers.context import no_month
from recon_dagster.workers.readers.emails import UnknownLayoutError
from recon_dagster.workers.readers.mail import email_text
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.snapshots import ask
from recon_dagster.workers.tables import CLAIMS, STATEMENTS

WAITING_EMAIL = "email-"  # a project's key starts with its month
_READ = "read_by_model"


def read(workspace: Workspace, incoming: Incoming) -> Parsed:
    given = given_by_folder(incoming.folder)
    try:
        statements = read_statements(incoming.file, given, workspace.settings(WorkersSettings))
    except UnknownLayoutError:
        if not workspace.model.is_on:
            raise
        statements, _, fetch = _read_by_model(workspace, incoming)
        if not statements:
            return Parsed({fetch.partition_key: incoming.file.name}, fetches=[fetch])
    with workspace.warehouse.read() as db:
        return _parsed(statements, incoming, Memory.load(db))


def waiting_outcome(workspace: Workspace, key: str, loaded: Sequence[Delivery]) -> Outcome:
    for delivery in (delivery for delivery in loaded if key in delivery.partition_keys):
        statements, warning, _ = _read_by_model(workspace, _incoming(workspace, delivery))
        if statements:
            return Outcome(_READ, 0, 0, withheld="Its projects have their own partitions.")
        summary = (
            f"Neither the rules nor the model could read {delivery.file_name}. {warning} Send it as a table."
        )
        subject, figures = f"{delivery.folder}/{delivery.file_name}", {"sha256": delivery.sha256}
        finding = Finding("email", "unreadable_email", subject, Severity.MAJOR, summary, figures)
        return Outcome("unreadable", 0, 0, findings=[finding], withheld=summary)
    return Outcome("empty", 0, 0, withheld="No e-mail waits here.")


def load_read_emails(step: Step, verdicts: dict[str, str]) -> None:
    """Gives the e-mails that the model has now read their projects' partitions."""
    keys = {key for key, verdict in verdicts.items() if verdict == _READ}
    for delivery in deliveries.loaded_deliveries(step.db, NAME) if keys else ():
        if keys.intersection(delivery.partition_keys):
            incoming = _incoming(step.workspace, delivery)
            parsed = _parsed(_read_by_model(step.workspace, incoming)[0], incoming, Memory.load(step.db))
            deliveries.load(step, step.workspace.workflows[NAME], delivery, parsed)


def _incoming(workspace: Workspace, delivery: Delivery) -> Incoming:
    file = workspace.delivered_file(delivery)
    return Incoming(file, delivery.folder, file.path.name, delivery.modified_at)


def _read_by_model(workspace: Workspace, incoming: Incoming) -> tuple[list[Statement], str, Fetch]:
    """The statements or else a warning, from the archived reply, and the question. Sends nothing."""
    file, given = incoming.file, given_by_folder(incoming.folder)
    subject, body = email_text(file)
    if not (period := month_of(file, given, subject)):
        raise no_month(file)
    question = workspace.model.question(
        READ_STATEMENT, body, load_examples(workspace.reference, READ_STATEMENT)
    )
    fetch = Fetch(f"{WAITING_EMAIL}{period}-{incoming.sha256[:12]}", MODEL, question)
    reply = workspace.model.recall(READ_STATEMENT, question)
    if reply is None or reply.value is None:
        return [], reply.warning if reply else "", fetch
    try:
        return grounded_statements(file, body, reply.value, period, given.project), "", fetch
    except InputError as error:
        return [], f"Its reply was rejected: {error.problem}.", fetch


def _parsed(statements: Sequence[Statement], incoming: Incoming, memory: Memory) -> Parsed:
    by_key = {statement.partition_key: statement for statement in statements}
    occasion = f"statement {incoming.sha256[:12]} of {incoming.modified_at.isoformat()}"
    return Parsed(
        partitions={key: f"{s.project}, {s.period}" for key, s in by_key.items()},
        rows={
            STATEMENTS: [vars(s) | {"partition_key": key} for key, s in by_key.items()],
            CLAIMS: [vars(c) | {"partition_key": key} for key, s in by_key.items() for c in s.claims],
        },
        fetches=[
            ask(key, Question(s.project, s.period, memory.project_id(s.project)), occasion)
            for key, s in by_key.items()
        ],
        period=",".join(sorted({statement.period for statement in statements})),
    )

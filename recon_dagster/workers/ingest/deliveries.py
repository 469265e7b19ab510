"""Stores a delivered statement as rows. An e-mail that needs the model waits in a partition of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Finding, Severity
from recon_dagster.core.canonical import digest, rebuilt
from recon_dagster.core.errors import InputError
from recon_dagster.core.groups import grouped
from recon_dagster.engine.contract import Outcome, Parsed, Step, Workspace
from recon_dagster.engine.intake import deliveries
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.intake.recording import recording
from recon_dagster.formats.mail.reading import read_mail
from recon_dagster.llm.examples import load_examples
from recon_dagster.llm.tasks import MODEL
from recon_dagster.warehouse.tables import Connection, Row
from recon_dagster.workers.ingest.memory import lookup_for
from recon_dagster.workers.ingest.snapshots import ask
from recon_dagster.workers.models import NAME, Statement
from recon_dagster.workers.readers.by_model import READ_STATEMENT, grounded_statements
from recon_dagster.workers.readers.lines import UnknownLayoutError
from recon_dagster.workers.readers.profiles import load_profiles, no_month
from recon_dagster.workers.readers.statements import given_by_folder, month_of, read_statements
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.tables import CLAIMS, STATEMENTS
from recon_dagster.workspace.pending import Fetch, answered
from recon_dagster.workspace.tables import Delivery

WAITING_EMAIL = "email-"  # a project's key starts with its month
_READ = "read_by_model"


def read(workspace: Workspace, incoming: Incoming) -> Parsed:
    profiles, has_model = load_profiles(workspace.reference), workspace.model.is_on
    given = replace(given_by_folder(incoming.folder), profiles=profiles, answers=incoming.answers)
    try:
        statements = read_statements(incoming.file, given, workspace.settings(WorkersSettings))
    except UnknownLayoutError:
        with workspace.warehouse.read() as db:
            if not (has_model or _earlier_questions(db, incoming)):
                raise
            statements, _, fetch = _read_by_model(workspace, db, incoming)
        if not statements:
            if not has_model:
                raise
            return Parsed({fetch.partition_key: incoming.file.name}, fetches=[fetch])
    return _parsed(statements, incoming)


def stored(db: Connection, keys: Sequence[str], delivery_ids: Sequence[int]) -> list[Statement]:
    """What these deliveries say of these partitions."""
    where = {"partition_key": list(keys), "delivery_id": list(delivery_ids)}
    whose = itemgetter(*where)
    claims = grouped(CLAIMS.rows(db, **where), whose)

    def filled(row: Row) -> Row:
        return {name: value for name, value in row.items() if value is not None or name in ("days", "cost")}

    return [
        rebuilt(Statement, filled(r) | {"claims": list(map(filled, claims[whose(r)]))})
        for r in STATEMENTS.rows(db, **where)
    ]


def waiting_outcome(workspace: Workspace, db: Connection, key: str) -> Outcome:
    for delivery in (d for d in deliveries.loaded_deliveries(db, NAME) if key in d.partition_keys):
        statements, warning, _ = _read_by_model(workspace, db, _incoming(workspace, db, delivery))
        if statements:
            return Outcome(_READ, 0, 0, withheld="Its projects have their own partitions.")
        summary = (
            f"Neither the rules nor the model could read {delivery.file_name}. {warning} Send it as a table."
        )
        subject, figures = f"{delivery.folder}/{delivery.file_name}", {"sha256": delivery.sha256}
        finding = Finding("email", "unreadable_email", subject, Severity.MAJOR, summary, figures)
        return Outcome("unreadable", 0, 0, findings=[finding], withheld=summary)
    return Outcome("empty", 0, 0, withheld="No e-mail waits here.")


def load_read_emails(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    """Gives the e-mails that the model has now read their projects' partitions."""
    keys = {key for key, outcome in outcomes.items() if outcome.verdict == _READ}
    for delivery in deliveries.loaded_deliveries(step.db, NAME) if keys else ():
        if keys.intersection(delivery.partition_keys):
            incoming = _incoming(step.workspace, step.db, delivery)
            statements, _, _ = _read_by_model(step.workspace, step.db, incoming)
            with recording(step, step.workspace.workflows[NAME], [delivery]) as recorder:
                recorder.load(delivery, _parsed(statements, incoming))


def _incoming(workspace: Workspace, db: Connection, delivery: Delivery) -> Incoming:
    file = workspace.delivered_file(delivery)
    return Incoming(file, delivery.folder, file.path.name, delivery.modified_at, Answers.load(db, NAME))


def _waiting_key(incoming: Incoming) -> str:
    return f"{WAITING_EMAIL}{digest(incoming.folder, incoming.file.name, incoming.sha256)[:12]}"


def _earlier_questions(db: Connection, incoming: Incoming) -> list[Mapping[str, Any]]:
    return [row["request"] for row in answered(db, NAME, [_waiting_key(incoming)], MODEL)]


def _read_by_model(
    workspace: Workspace, db: Connection, incoming: Incoming
) -> tuple[list[Statement], str, Fetch]:
    """The statements in an archived reply, or else a warning, and the request to make. Sends nothing.

    The first valid reply counts, so that a new model or example never changes a confirmed reading.
    """
    file, given = incoming.file, given_by_folder(incoming.folder)
    email = read_mail(file)
    if not (period := month_of(file, given, email)):
        raise no_month(file)
    examples = load_examples(workspace.reference, READ_STATEMENT)
    fetch = Fetch(
        _waiting_key(incoming), MODEL, workspace.model.question(READ_STATEMENT, email.body, examples)
    )
    warning = ""
    for question in (*_earlier_questions(db, incoming), fetch.request):
        reply = workspace.model.recall(READ_STATEMENT, question)
        warning = reply.warning if reply else warning
        if reply and reply.value:
            try:
                return grounded_statements(file, email.body, reply.value, period, given.project), "", fetch
            except InputError as error:
                warning = f"Its reply was rejected: {error.problem}."
    return [], warning, fetch


def _parsed(statements: Sequence[Statement], incoming: Incoming) -> Parsed:
    by_key = {statement.partition_key: statement for statement in statements}
    occasion = f"statement {incoming.sha256[:12]} of {incoming.modified_at.isoformat()}"
    return Parsed(
        partitions={key: f"{s.project}, {s.period}" for key, s in by_key.items()},
        rows={
            STATEMENTS: [vars(s) | {"partition_key": key} for key, s in by_key.items()],
            CLAIMS: [vars(c) | {"partition_key": key} for key, s in by_key.items() for c in s.claims],
        },
        fetches=[ask(key, lookup_for(s, incoming.answers), occasion) for key, s in by_key.items()],
        period=",".join(sorted({statement.period for statement in statements})),
    )

"""`recon check workers`, and the commands under `recon workers`."""

import signal
import threading
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.models import CaseState
from recon_dagster.casebook.tables import CASES
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import counted, text_table
from recon_dagster.engine.cases import answering
from recon_dagster.engine.contract import Report, Step, Workspace
from recon_dagster.engine.intake.deliveries import get_delivery
from recon_dagster.engine.options import Person, person
from recon_dagster.formats.mail.reading import read_mail
from recon_dagster.formats.months import periods_in
from recon_dagster.formats.numbers import parse_number
from recon_dagster.llm.examples import save_example
from recon_dagster.warehouse.tables import Connection
from recon_dagster.workers.findings.cases import READING
from recon_dagster.workers.ingest.deliveries import stored
from recon_dagster.workers.ingest.memory import Memory, lookup_for
from recon_dagster.workers.ingest.snapshots import ask_again, current_snapshots
from recon_dagster.workers.models import NAME, Claim, ProjectStatus, Statement
from recon_dagster.workers.models.names import person_key, project_key
from recon_dagster.workers.readers.by_model import READ_STATEMENT, as_quotes
from recon_dagster.workers.readers.profiles import Given, load_profiles
from recon_dagster.workers.readers.statements import read_statements
from recon_dagster.workers.rules.pairing import pair_workers
from recon_dagster.workers.rules.projects import judge_project
from recon_dagster.workers.rules.workers import claims_digest
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.standin.faults import Fault
from recon_dagster.workers.tables import LINKS, PROJECTS, WORKERS
from recon_dagster.workers.views import report
from recon_dagster.workspace.pending import request_fetches


def check(
    workspace: Workspace,
    file: Annotated[Path, typer.Argument(help="The client's statement: a table or an e-mail.")],
    period: Annotated[
        str, typer.Option(help="The month, as YYYY-MM, unless the name or a column has it.")
    ] = "",
    project: Annotated[str, typer.Option(help="The project, where the file names none.")] = "",
    hours_per_day: Annotated[str, typer.Option(help="For a statement in hours.")] = "",
) -> Report:
    """Compare a client's statement with BoondManager, which the BOOND_* variables name."""
    from recon_dagster.workers.readers.boond.chains import read_snapshot
    from recon_dagster.workers.readers.boond.client import Client, Credentials

    settings = workspace.settings(WorkersSettings)
    hours = parse_number(hours_per_day.replace(",", "."), ".")
    if hours_per_day and not (hours and 0 < hours <= 24):
        raise ReconError(f"--hours-per-day is {quoted(hours_per_day)}. Give a number of hours, such as 7.5.")
    answers, profiles = workspace.answers(NAME), load_profiles(workspace.reference)
    given = Given(period and _period(period), project, hours, profiles, answers)
    statements = read_statements(workspace.input_file(file), given, settings)
    results = []
    with closing(Client(Credentials.from_environment(), settings)) as client:
        for statement in statements:
            snapshot = read_snapshot(client, lookup_for(statement, answers))
            remembered = Memory(answers).about(statement, snapshot)
            results.append(judge_project(statement, snapshot, settings, remembered))
    return Report(
        {"projects": [report.project_document(result) for result in results]},
        lambda: "\n\n".join(map(report.project_text, results)),
        agrees=all(result.status == ProjectStatus.PASSED for result in results),
        questions=[question for result in results for question in report.open_questions(result)],
    )


def rerun(
    workspace: Workspace,
    project: Annotated[str, typer.Argument(help="Its name in BoondManager.")],
    period: Annotated[str, typer.Option(help="The month, as YYYY-MM.")],
    worker: Annotated[str, typer.Option(help="Only this worker, by name or BoondManager id.")] = "",
) -> Report:
    """Have the next run read BoondManager again for a project, even one that was handed over."""
    _require_warehouse(workspace)
    with workspace.warehouse.transaction() as db:
        month = PROJECTS.rows(db, period=_period(period))
        rows = [row for row in month if project_key(row["project"]) == project_key(project)]
        if not rows:
            raise ReconError(f"There is no result for {quoted(project)} in {period}.")
        ids = [
            row["resource_id"]
            for row in WORKERS.rows(db, partition_key=[row["partition_key"] for row in rows])
            if row["resource_id"]
            and (worker == row["resource_id"] or person_key(worker) == person_key(row["name"]))
        ]
        if worker and len(ids) != 1:
            raise ReconError(
                f"{quoted(worker)} fits {counted(len(ids), 'worker')} of that project in BoondManager."
            )
        request_fetches(db, NAME, [ask_again(db, row, ids[0] if worker else "") for row in rows])
    keys = [row["partition_key"] for row in rows]
    return Report(
        {"partitions": keys}, lambda: "It is read again by `recon run`, or by the sensor of `recon up`."
    )


def links(workspace: Workspace) -> Report:
    """List the remembered answers about names and addresses."""
    _require_warehouse(workspace)
    with workspace.warehouse.read() as db:
        rows = LINKS.rows(db)
    cells = [[row[name] for name in ("link_id", "kind", "label", "value", "decided_by")] for row in rows]
    return Report(
        rows, lambda: text_table(("Id", "Kind", "Answer", "Value", "By"), cells) if rows else "None yet."
    )


def forget(
    workspace: Workspace,
    link_id: Annotated[str, typer.Argument(help="From `recon workers links`.")],
    by: Person = None,
) -> Report:
    """Take a remembered answer back. The next run asks again."""
    _require_warehouse(workspace)
    with workspace.warehouse.transaction() as db:
        if not (rows := LINKS.rows(db, link_id=[link_id.strip().lower(), link_id.strip().upper()])):
            raise ReconError(f"There is no link {quoted(link_id)}. `recon workers links` lists them.")
        answering.forget(Step(workspace, db, person(workspace, by)), rows[0]["link_id"])
    return Report(rows[0], lambda: f"Forgotten: {rows[0]['label']}.")


def keep_example(
    workspace: Workspace, case_id: Annotated[str, typer.Argument(help="Any of its cases.")]
) -> Report:
    """Save an e-mail that the model read, as people have corrected it, as an example for the model."""
    with workspace.warehouse.read() as db:
        case = get_case(db, case_id)
        projects = PROJECTS.rows(db, partition_key=case.partition_key) if case.workflow == NAME else []
        delivery = get_delivery(db, projects[0]["statement_delivery_id"]) if projects else None
        read = stored(db, delivery.partition_keys, [delivery.delivery_id]) if delivery else []
        if not (delivery and read and read[0].read_by_model):
            raise ReconError(f"Case {case.case_id} is not about an e-mail that the model read.")
        for row in CASES.rows(
            db, workflow=NAME, partition_key=list(delivery.partition_keys), identity=READING
        ):
            if row["state"] == CaseState.OPEN:
                raise ReconError(f"Check the model's reading first, and accept case {row['case_id']}.")
        corrected = [_corrected(workspace, db, statement) for statement in read]
    body = read_mail(workspace.delivered_file(delivery)).body
    reply = as_quotes(body, corrected)
    path = save_example(workspace.reference, READ_STATEMENT, f"delivery-{delivery.delivery_id}", body, reply)
    saved = path.relative_to(workspace.home).as_posix()
    return Report(
        {"saved": saved}, lambda: f"Saved {saved} and its .json. It will be sent with similar e-mails."
    )


def _corrected(workspace: Workspace, db: Connection, statement: Statement) -> Statement:
    key = statement.partition_key
    snapshot = current_snapshots(workspace.archive, db, [key])[key]
    remembered = Memory.load(db).about(statement, snapshot)
    claims: list[Claim] = []
    for pairing in pair_workers(statement, snapshot.consultants, remembered.aliases):
        if figures := remembered.corrections.get((pairing.key, claims_digest(pairing.claims))):
            claims += [replace(claim, days=figures[0], cost=figures[1]) for claim in pairing.claims[:1]]
        else:
            claims += pairing.claims
    return replace(statement, claims=claims)


def stand_in(
    _: Workspace,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On loopback; 0 takes a free one.")] = 8765,
    fault: Annotated[list[Fault] | None, typer.Option(help="Switch a fault on. May be repeated.")] = None,
    latency: Annotated[float, typer.Option(min=0, help="Seconds that each call takes.")] = 0,
) -> Report:
    """Serve a stand-in for BoondManager with the demo's fictional data, until Ctrl+C."""
    from recon_dagster.workers.standin.demo import demo_tenant
    from recon_dagster.workers.standin.server import StandIn

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with StandIn(demo_tenant(), port=port, faults=fault or (), latency=latency) as server:
        exports = (f"export {name}={value}" for name, value in server.environment.items())
        print("# In another terminal:", *exports, sep="\n", flush=True)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
    return Report(
        {"calls": len(server.calls)}, lambda: f"Stopped after {counted(len(server.calls), 'call')}."
    )


def _period(text: str) -> str:
    if len(months := periods_in(text)) != 1:
        raise ReconError(f"--period is {quoted(text)}. Give one month, as YYYY-MM.")
    return months.pop()


def _require_warehouse(workspace: Workspace) -> None:
    if not workspace.warehouse.path.exists():
        raise ReconError(f"Nothing has run in {workspace.home}. Set RECON_HOME, or run `recon run`.")

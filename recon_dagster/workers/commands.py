"""`recon check workers`, and the commands under `recon workers`."""

import signal
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import counted, text_table
from recon_dagster.engine.cases import answering
from recon_dagster.engine.contract import Report, Step, Workspace
from recon_dagster.engine.options import Person, person
from recon_dagster.formats.numbers import parse_number
from recon_dagster.workers import memory, report
from recon_dagster.workers.models import NAME, ProjectStatus
from recon_dagster.workers.names import person_key, project_key
from recon_dagster.workers.periods import periods_in
from recon_dagster.workers.readers import read_statements
from recon_dagster.workers.readers.context import Given
from recon_dagster.workers.readers.known import load_profiles
from recon_dagster.workers.rules.projects import judge_project
from recon_dagster.workers.settings import WorkersSettings
from recon_dagster.workers.snapshots import ask_again
from recon_dagster.workers.standin.faults import Fault
from recon_dagster.workers.tables import LINKS, PROJECTS, WORKERS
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
    from recon_dagster.workers.boond.chains import read_snapshot
    from recon_dagster.workers.boond.client import Client, Credentials

    settings = workspace.settings(WorkersSettings)
    hours = parse_number(hours_per_day.replace(",", "."), ".")
    if hours_per_day and not (hours and 0 < hours <= 24):
        raise ReconError(f"--hours-per-day is {quoted(hours_per_day)}. Give a number of hours, such as 7.5.")
    known = _memory(workspace)
    given = Given(
        period and _period(period), project, hours, load_profiles(workspace.reference), known.answers
    )
    statements = read_statements(workspace.input_file(file), given, settings)
    results = []
    with closing(Client(Credentials.from_environment(), settings)) as client:
        for statement in statements:
            snapshot = read_snapshot(client, known.lookup(statement))
            results.append(judge_project(statement, snapshot, settings, known.about(statement, snapshot)))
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
        rows = [
            r
            for r in PROJECTS.rows(db, period=_period(period))
            if project_key(r["project"]) == project_key(project)
        ]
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
    rows = list(_memory(workspace).links)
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


def _memory(workspace: Workspace) -> memory.Memory:
    if not workspace.warehouse.path.exists():
        return memory.Memory()
    with workspace.warehouse.read() as db:
        return memory.Memory.load(db)


def _require_warehouse(workspace: Workspace) -> None:
    if not workspace.warehouse.path.exists():
        raise ReconError(f"Nothing has run in {workspace.home}. Set RECON_HOME, or run `recon run`.")

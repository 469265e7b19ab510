"""Commands that set up a workspace and run it."""

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from recon_dagster.cli.common import open_workspace, say
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted, text_table

if TYPE_CHECKING:
    from recon_dagster.engine.contract import Workspace

app = typer.Typer()
_DEMO_MARK = ".recon-demo"
_DEMO_MONTH = ("2025-04", "dividends")


@app.command()
def demo() -> None:
    """Run every workflow on the shipped samples, in a workspace of its own."""
    workspace = _demo_workspace(afresh=True)
    with _demo_services(workspace):
        succeeded = _run_demo(workspace)
    say("\nNext:\n  recon up --demo    the desk and Dagster in your browser")
    say(f"  recon --home {shlex.quote(str(workspace.home))} cases")
    say(f"  recon --home {shlex.quote(str(workspace.home))} period status 2025-05")
    raise typer.Exit(0 if succeeded else 1)


@app.command()
def init() -> None:
    """Lay out a workspace, with a commented recon.toml."""
    from recon_dagster.workspace.layout import lay_out

    workspace = open_workspace()
    lay_out(workspace)
    say(f"The workspace is {workspace.home}. Its settings are in recon.toml.\nDrop files in:")
    for workflow in workspace.workflows.values():
        say("\n".join(f"  inbox/{folder}/" for folder in workflow.intake.folders))
    say("Then run `recon run` once, or `recon up` to keep watching.")


@app.command()
def run(
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Ask outside systems again about open work.")
    ] = False,
    for_sensors: Annotated[bool, typer.Option("--for-sensors", hidden=True)] = False,
) -> None:
    """Take in the inbox and materialise what changed. Exit 0 unless a run failed."""
    raise typer.Exit(0 if _run(open_workspace(), refresh=refresh, for_sensors=for_sensors) else 1)


@app.command()
def up(
    demo: Annotated[bool, typer.Option("--demo", help="Serve the demo workspace.")] = False,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port of Dagster's UI.")] = 3000,
    desk_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The desk's. Default: 8000, or the setting.")
    ] = None,
) -> None:
    """Start the desk, Dagster's UI and its daemon on loopback, until Ctrl+C."""
    from recon_dagster.cli.serve import desk_settings, serve
    from recon_dagster.workspace.layout import lay_out

    workspace = _demo_workspace(afresh=False) if demo else open_workspace()
    workspace.validate()
    lay_out(workspace)
    with _demo_services(workspace) if demo else ExitStack():
        if demo and not workspace.warehouse.path.exists():
            # Dagster keeps each partition's link to the desk as it was when the partition ran.
            os.environ["RECON_DESK_URL"] = desk_settings(workspace, port=desk_port).link
            _run_demo(workspace)  # so that the desk opens with cases in it
        serve(workspace, port, desk_port)


def _run_demo(workspace: "Workspace") -> bool:
    """Also closes the first month of the dividend samples, and leaves the next one open."""
    from recon_dagster.engine.periods import closing, listings

    if not _run(workspace):
        return False
    with workspace.acting("Demo analyst") as step:
        closing.carry(step, *_DEMO_MONTH, "Raised with the custodian.", None)
        closes = closing.close(step, *_DEMO_MONTH, "The demo's closed month.")
    say(listings.outcome(closes))
    return True


def _run(workspace: "Workspace", *, refresh: bool = False, for_sensors: bool = False) -> bool:
    from recon_dagster.cli.launch import run_pending
    from recon_dagster.warehouse.tables import scalar
    from recon_dagster.workspace.layout import lay_out

    workspace.validate()
    lay_out(workspace)
    with workspace.warehouse.read() as db:
        last_delivery = scalar(db, "SELECT coalesce(max(delivery_id), 0) FROM deliveries")
    succeeded = run_pending(workspace, say, refresh=refresh, for_sensors=for_sensors)
    _summarise(workspace, last_delivery)
    return succeeded


def _summarise(workspace: "Workspace", last_delivery: int) -> None:
    from recon_dagster.workspace.inbox import list_inbox

    with workspace.warehouse.read() as db:
        standing = db.execute(
            """
            SELECT workflow, count(*), sum(compared), sum(matched),
                   (SELECT count(*) FROM cases WHERE cases.workflow = own.workflow AND closed_at IS NULL)
            FROM partitions AS own GROUP BY workflow ORDER BY workflow
            """
        ).fetchall()
        not_loaded = db.execute(
            "SELECT state, file_name, note FROM deliveries WHERE delivery_id > ? AND state != 'loaded' "
            "ORDER BY delivery_id",
            [last_delivery],
        ).fetchall()
        waiting = db.execute(
            "SELECT state, count(*) FROM messages WHERE state IN ('held', 'queued', 'failed', 'uncertain') "
            "GROUP BY state ORDER BY state"
        ).fetchall()
    headings = ("Workflow", "Partitions", "Compared", "Agree", "Open cases")
    rows = [[name, *(f"{figure:,}" for figure in figures)] for name, *figures in standing]
    say(f"\n{text_table(headings, rows, right=headings[1:])}" if rows else "Nothing has been compared yet.")
    for state, name, note in not_loaded:
        say(f"Refused {note}" if state == "refused" else f"{name}: {note}")
    for state, count in waiting:
        say(f"{counted(count, 'message')} {state}: see `recon outbox`.")
    for arrival in list_inbox(workspace.inbox):
        say(f"Left in the inbox for the next run: {arrival.folder}/{arrival.name}")


def _demo_workspace(*, afresh: bool) -> "Workspace":
    from recon_dagster.engine.contract import Workspace
    from recon_dagster.workspace.layout import copy_samples

    usual = open_workspace()
    home = usual.home / "demo"
    if home.exists() and not (home / _DEMO_MARK).exists():
        raise ReconError(f"{home} was not made by `recon demo`. Move it, or set RECON_HOME elsewhere.")
    if afresh and home.exists():
        shutil.rmtree(home)
    workspace = Workspace(home, usual.workflows)
    if not home.exists():
        home.mkdir(parents=True)
        (home / _DEMO_MARK).touch()
        copy_samples(workspace)
    return workspace


@contextmanager
def _demo_services(workspace: "Workspace") -> Iterator[None]:
    with ExitStack() as services:
        for workflow in workspace.workflows.values():
            for service in workflow.services:
                if service.stand_in:
                    services.enter_context(service.stand_in())
        yield

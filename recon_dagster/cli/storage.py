"""Commands for the warehouse and the delivered files."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recon_dagster.cli.common import AsJson, existing_workspace, open_workspace, say, say_json
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted, one_line, printable, text_table
from recon_dagster.engine.cases.panels import shown
from recon_dagster.engine.options import Person, Reason, operator, person

if TYPE_CHECKING:
    from recon_dagster.engine.backups.restore import Restoration

app = typer.Typer()
deliveries_app = typer.Typer(invoke_without_command=True)
app.add_typer(deliveries_app, name="deliveries")


@app.command()
def sql(query: str, as_json: AsJson = False) -> None:
    """Run a read-only query on the warehouse."""
    import duckdb

    warehouse = existing_workspace().warehouse
    with warehouse.read():
        pass  # creates or upgrades it, which a sealed connection cannot
    with warehouse.sealed(warehouse.path) as db:
        try:
            result = db.execute(query)
            names, rows = [column[0] for column in result.description or ()], result.fetchall()
        except duckdb.Error as error:
            raise ReconError(str(error)) from error
    if as_json:
        if len(set(names)) < len(names):
            raise ReconError("Two columns have the same name, and JSON would lose one. Rename it with AS.")
        return say_json([dict(zip(names, row, strict=True)) for row in rows])
    return say(text_table(names, ([shown(value) for value in row] for row in rows)))


@app.command()
def backup(
    whole: Annotated[bool, typer.Option("--whole", help="Copy the whole workspace too.")] = False,
    to: Annotated[
        Path | None, typer.Option(help="The folder for --whole. Only what is new is copied.")
    ] = None,
) -> None:
    """Write a snapshot of the warehouse, for restoring and for BI tools. Exit 1 if anything is damaged."""
    from recon_dagster.engine.backups.backup import back_up, back_up_whole
    from recon_dagster.engine.backups.integrity import check_workspace

    if whole != (to is not None):
        raise ReconError("--whole and --to DIR go together.")
    workspace = existing_workspace()
    if to:
        say(f"Copied {counted(back_up_whole(workspace, to), 'file')} to {to}.")
    else:
        say(str(back_up(workspace)))
    if damage := check_workspace(workspace).text:
        typer.echo(printable(damage), err=True)
        raise typer.Exit(1)


@app.command()
def restore(
    source: Annotated[Path, typer.Argument(help="A snapshot, or the folder of a whole backup.")],
    by: Person = None,
) -> None:
    """Go back to a backup, and take in again what has come since. The present warehouse is kept."""
    from recon_dagster.engine.backups import restore as restoring
    from recon_dagster.engine.backups.integrity import check_workspace

    workspace = open_workspace(restoring=True)
    done = restoring.restore(workspace, source, operator(workspace, by))
    say(
        f"Restored {source}."
        + (f" The warehouse that it replaces is {done.replaced}." if done.replaced else "")
    )
    _tell_of_restoration(done)
    if (earlier := workspace.home / restoring.EARLIER_OUTBOX).exists() and source.is_dir():
        say(f"What lay in the backup's outbox may have left since, so it is in {earlier}.")
    if damage := check_workspace(open_workspace()).text:
        say(damage)
        raise typer.Exit(1)


def _tell_of_restoration(done: "Restoration") -> None:
    from recon_dagster.engine.cases.story import event_line

    for heading, deliveries in (
        ("Delivered since, and taken in again; `recon run` compares them:", done.delivered),
        ("Delivered since, but not in the archive; drop them again:", done.not_archived),
    ):
        if deliveries:
            say("\n".join([heading, *(f"  {d.folder}/{d.file_name}" for d in deliveries)]))
    if done.lost:
        say("Decisions and other acts since, which are lost:")
    for line in done.lost:
        moment = line["at"][:16].replace("T", " ")
        say(f"  {moment}  {line['subject']}  {one_line(line['actor'])}: {one_line(event_line(line))}")
    if done.has_gap:
        say(
            "The journal may not list all that came or left since. Control numbers jump, and messages and "
            "files wait in `recon outbox` as uncertain. Once every file that came since is in again, "
            "`recon outbox caught-up` lets new ones go."
        )


@deliveries_app.callback()
def list_deliveries(context: typer.Context, as_json: AsJson = False) -> None:
    """List the delivered files; withdraw one, or get it back from the archive."""
    from recon_dagster.workspace.tables import DELIVERIES

    if context.invoked_subcommand:
        return None
    with existing_workspace().warehouse.read() as db:
        listed = DELIVERIES.rows(db)
    if as_json:
        return say_json(listed)
    rows = [
        [
            str(d["delivery_id"]),
            f"{d['received_at']:%Y-%m-%d %H:%M}",
            d["state"],
            d["folder"],
            d["file_name"],
            one_line(d["note"], 90),
        ]
        for d in listed
    ]
    headings = ("Id", "Received (UTC)", "State", "Folder", "File", "Note")
    return say(text_table(headings, rows, right=["Id"]) if rows else "Nothing has been delivered.")


@deliveries_app.command()
def withdraw(delivery_id: int, reason: Reason = "", by: Person = None) -> None:
    """Stop a delivery from counting. The next run compares without it."""
    from recon_dagster.engine.intake import withdrawals

    workspace = existing_workspace()
    say(withdrawals.withdraw(workspace, delivery_id, reason, person(workspace, by)))


@deliveries_app.command()
def save(delivery_id: int, target: Path) -> None:
    """Copy a delivered file out of the archive, byte for byte."""
    from recon_dagster.engine.intake.deliveries import get_delivery

    workspace = existing_workspace()
    with workspace.warehouse.read() as db:
        delivery = get_delivery(db, delivery_id)
    target = target / delivery.file_name if target.is_dir() else target
    with workspace.delivered_file(delivery).path.open("rb") as archived, target.open("xb") as copy:
        shutil.copyfileobj(archived, copy)
    say(str(target))

"""Commands for the warehouse and the delivered files."""

from pathlib import Path

import typer

from recon_dagster.cli.common import AsJson, existing_workspace, open_workspace, say, say_json
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import one_line, text_table
from recon_dagster.pipeline.options import Person, Reason, claimed_name, person
from recon_dagster.pipeline.panels import shown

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
def backup() -> None:
    """Write a consistent snapshot of the warehouse, for restoring and for BI tools."""
    from recon_dagster.pipeline.backup import back_up

    say(str(back_up(existing_workspace())))


@app.command()
def restore(snapshot: Path, by: Person = None) -> None:
    """Put a snapshot in the warehouse's place. The present one is kept as replaced-warehouse.duckdb."""
    from recon_dagster.pipeline import backup as backups

    backups.restore(open_workspace(), snapshot, claimed_name(by))
    say(f"Restored {snapshot.name}. Drop again any file that was delivered after it was taken.")


@deliveries_app.callback()
def list_deliveries(context: typer.Context, as_json: AsJson = False) -> None:
    """List the delivered files; withdraw one, or get it back from the archive."""
    from recon_dagster.intake.models import DELIVERIES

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
    from recon_dagster.pipeline import withdrawals

    workspace = existing_workspace()
    say(withdrawals.withdraw(workspace, delivery_id, reason, person(workspace, by)))


@deliveries_app.command()
def save(delivery_id: int, target: Path) -> None:
    """Copy a delivered file out of the archive, byte for byte."""
    import shutil

    from recon_dagster.pipeline.deliveries import get_delivery

    workspace = existing_workspace()
    with workspace.warehouse.read() as db:
        delivery = get_delivery(db, delivery_id)
    target = target / delivery.file_name if target.is_dir() else target
    with workspace.delivered_file(delivery).path.open("rb") as archived, target.open("xb") as copy:
        shutil.copyfileobj(archived, copy)
    say(str(target))

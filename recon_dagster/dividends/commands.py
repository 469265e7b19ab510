"""`recon dividends …`"""

from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.core.canonical import slug
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.files import write_whole
from recon_dagster.core.text import counted, text_table
from recon_dagster.dividends import corrections, proposal
from recon_dagster.dividends.models import CorrectionState
from recon_dagster.dividends.report import plan_lines
from recon_dagster.dividends.tables import CORRECTIONS
from recon_dagster.pipeline.contract import Report, Step
from recon_dagster.pipeline.options import Person, person
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Row


def list_corrections(workspace: Workspace) -> Report:
    """List the corrections that are proposed, approved or exported."""
    with workspace.warehouse.read() as db:
        return _listed([row for row in CORRECTIONS.rows(db) if row["state"] != CorrectionState.WITHDRAWN])


def approve(
    workspace: Workspace,
    correction_ids: Annotated[
        list[str] | None, typer.Argument(help="As `recon dividends corrections` lists them.")
    ] = None,
    every_one: Annotated[bool, typer.Option("--all", help="Approve every proposed correction.")] = False,
    by: Person = None,
) -> Report:
    """Approve proposed corrections."""
    if bool(correction_ids) == every_one:
        raise ReconError("Name the corrections to approve, or give --all.")
    with workspace.warehouse.transaction() as db:
        proposed = {
            row["correction_id"]: row for row in CORRECTIONS.rows(db, state=CorrectionState.PROPOSED.value)
        }
        if unknown := [key for key in correction_ids or () if key not in proposed]:
            raise ReconError(f"No correction {quoted(unknown[0])} awaits approval. Nothing was approved.")
        chosen = [proposed[key] for key in dict.fromkeys(correction_ids or proposed)]
        return _listed(corrections.approve(Step(workspace, db, person(workspace, by)), chosen))


def export(
    workspace: Workspace,
    batch: Annotated[int | None, typer.Option(help="Write this earlier batch again.")] = None,
    by: Person = None,
) -> Report:
    """Write the approved corrections as a CSV file for the booking system. Each goes out in one batch."""
    with workspace.warehouse.transaction() as db:
        batch = batch or corrections.assign_batch(Step(workspace, db, person(workspace, by)))
        rows = CORRECTIONS.rows(db, batch=batch) if batch else []
    if not rows:
        return Report(
            {"batch": batch, "file": None, "corrections": []}, lambda: "There is nothing to export."
        )
    target = workspace.reports / f"dividend-corrections-{batch:04}.csv"
    corrections.write_batch(rows, target)
    document = {"batch": batch, "file": str(target), "corrections": rows}
    return Report(document, lambda: f"Wrote {counted(len(rows), 'correction')} to {target}")


def propose_profile(
    workspace: Workspace,
    file: Annotated[Path, typer.Argument(help="A custody file in a layout that recon does not know.")],
    name: Annotated[
        str, typer.Option(help="The profile's name, and so its subfolder of inbox/dividends/custody/.")
    ],
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Save the mapping that was shown before.")
    ] = False,
    by: Person = None,
) -> Report:
    """Have the language model propose a column mapping. It is tested by arithmetic, then shown to you."""
    target = workspace.reference / "dividends" / f"{name}.toml"
    if name != slug(name) or target.exists():
        raise ReconError(
            f"Choose another name: {quoted(name)} is taken, or is not letters, digits and hyphens."
        )
    profile, validation = proposal.propose_profile(workspace, workspace.input_file(file))
    shown = "\n".join(
        ["Proposed by a language model. Gross less deductions is net on every row.", *plan_lines(validation)]
    )
    if confirm:
        write_whole(target, proposal.profile_toml(profile, person(workspace, by)).encode())
    ending = (
        f"Saved as {target}."
        if confirm
        else "Nothing is saved. If it is right, run this again with --confirm."
    )
    return Report({"columns": profile.columns, "saved": confirm}, lambda: f"{shown}\n{ending}")


def _listed(rows: list[Row]) -> Report:
    columns = ("correction_id", "state", "coac_event_key", "account", "field", "old_value", "new_value")
    cells = [[row[name] or "" for name in columns] for row in rows]
    headings = ("Id", "State", "Event", "Account", "Field", "From", "To")
    return Report(rows, lambda: text_table(headings, cells) if rows else "There are none.")

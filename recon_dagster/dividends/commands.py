"""`recon check dividends` and `recon dividends …`"""

from operator import itemgetter
from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.casebook.cases import case_id_for, get_case
from recon_dagster.casebook.decisions import current_decision, is_above_threshold
from recon_dagster.casebook.models import CaseState
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core.canonical import slug
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.files import write_whole
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, readable
from recon_dagster.core.text import counted, text_table, toml_text
from recon_dagster.dividends.actions import corrections, reclaims
from recon_dagster.dividends.compare.files import compare_files
from recon_dagster.dividends.findings import APPROVE
from recon_dagster.dividends.models import NAME, BreakType, CorrectionState
from recon_dagster.dividends.readers import proposal
from recon_dagster.dividends.tables import CORRECTIONS
from recon_dagster.dividends.views import report
from recon_dagster.engine.cases.decide import Request, decide_in
from recon_dagster.engine.cases.panels import shown
from recon_dagster.engine.contract import Report, Step, Workspace
from recon_dagster.engine.intake.both_sides import with_same_file_notes
from recon_dagster.engine.options import Person, person
from recon_dagster.warehouse.tables import Row


def check(
    workspace: Workspace,
    books: Annotated[Path, typer.Argument(help="The fund's bookings.")],
    custody: Annotated[
        list[Path], typer.Argument(help="Custody's records. Later files apply after earlier ones.")
    ],
    profile: Annotated[str | None, typer.Option(help="Read the custody files with this profile.")] = None,
) -> Report:
    """Compare the fund's dividend bookings with custody's records."""
    result = compare_files(workspace, books, custody, profile)
    found = Report(report.document(result), lambda: report.text(result), result.agrees, result.questions)
    return with_same_file_notes(found, books, custody)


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
    actor, settings = person(workspace, by), workspace.settings(CasebookSettings)
    with workspace.warehouse.transaction() as db:
        proposed = {row["correction_id"]: row for row in corrections.proposed(db)}
        if unknown := [key for key in correction_ids or () if key not in proposed]:
            raise ReconError(f"No correction {quoted(unknown[0])} awaits approval. Nothing was approved.")
        chosen = [proposed[key] for key in dict.fromkeys(correction_ids or proposed)]
        step, waiting = Step(workspace, db, actor), []
        for key, own in grouped(chosen, lambda row: row["partition_key"]).items():
            if not is_above_threshold(corrections.cash_corrected(db, key), settings):
                corrections.approve(step, own)
                continue
            # Through the case, which knows how to wait for a second person.
            case = get_case(db, case_id_for(NAME, key, BreakType.DATE_MISMATCH))
            decision = current_decision(db, case)
            is_second = decision is not None and decision.action == APPROVE
            case = decide_in(step, Request(case.case_id, "confirm" if is_second else APPROVE))
            waiting += [case.case_id] * (case.state == CaseState.AWAITING_CONFIRMATION)
        listed = _listed(CORRECTIONS.rows(db, correction_id=[row["correction_id"] for row in chosen]))
    notes = [f"A second person must confirm case {case_id}." for case_id in waiting]
    return Report(listed.document, lambda: "\n".join([listed.text(), *notes]))


def list_reclaims(workspace: Workspace) -> Report:
    """List the reclaims that are still owed, by market and custodian."""
    with workspace.warehouse.read() as db:
        rows = reclaims.open_reclaims(db)
    headings = (
        "Market",
        "Custodian",
        "Event",
        "Outstanding",
        "Currency",
        "Days",
        "Expected",
        "State",
        "Case",
    )
    cells = []
    for (market, custodian, code), own in grouped(
        rows, itemgetter("market", "custodian", "currency")
    ).items():
        for row in own:
            rest = (shown(row[name]) for name in ("age_days", "expected_on", "state", "case_id"))
            cells.append(
                [market, custodian, row["coac_event_key"], readable(row["outstanding"], 2), code, *rest]
            )
        total = readable(sum((row["outstanding"] for row in own), ZERO), 2)
        cells += [[market, custodian, "Total", total, code, "", "", "", ""]] * (len(own) > 1)
    table = text_table(headings, cells, right=["Outstanding", "Days"]) if rows else "None is open."
    return Report(rows, lambda: table)


def export(
    workspace: Workspace,
    batch: Annotated[int | None, typer.Option(help="Write this earlier batch again.")] = None,
    by: Person = None,
) -> Report:
    """Write the approved corrections as a CSV file for the booking system. Each goes out in one batch."""
    with workspace.warehouse.transaction() as db:
        step = Step(workspace, db, "" if batch else person(workspace, by))
        batch, earlier = (batch, []) if batch else corrections.assign_batch(step)
        rows = CORRECTIONS.rows(db, batch=batch) if batch else []
    said, target = "There is nothing to export.", None
    if rows:
        target = workspace.reports / f"dividend-corrections-{batch:04}.csv"
        corrections.write_batch(rows, target)
        said = f"Wrote {counted(len(rows), 'correction')} to {target}"
    left_out = [f"Left out {row['correction_id']}: it went out in batch {row['batch']}." for row in earlier]
    document = {"batch": batch, "file": target and str(target), "corrections": rows}
    return Report(document, lambda: "\n".join([said, *left_out]))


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
    """Draft a profile from a file's headings and values, or with the language model if one is set."""
    target = workspace.reference / "dividends" / f"{name}.toml"
    if name != slug(name) or target.exists():
        raise ReconError(
            f"Choose another name: {quoted(name)} is taken, or is not letters, digits and hyphens."
        )
    draft = proposal.propose_profile(workspace, workspace.input_file(file))
    ending = "Nothing is saved. If it is right, run this again with --confirm."
    if confirm:
        write_whole(target, f"# Confirmed by {toml_text(person(workspace, by))}.\n{draft.toml}".encode())
        ending = f"Saved as {target}."
    document = {"columns": draft.profile.columns, "saved": confirm, "profile": draft.toml}
    return Report(document, lambda: "\n".join([draft.toml, *report.plan_lines(draft.file), ending]))


def _listed(rows: list[Row]) -> Report:
    columns = ("correction_id", "state", "coac_event_key", "account", "field", "old_value", "new_value")
    cells = [[row[name] or "" for name in columns] for row in rows]
    headings = ("Id", "State", "Event", "Account", "Field", "From", "To")
    return Report(rows, lambda: text_table(headings, cells) if rows else "There are none.")

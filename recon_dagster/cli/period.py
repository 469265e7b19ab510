"""Commands for month-end."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recon_dagster.cli.common import AsJson, acting, existing_workspace, say, say_json
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted, one_line, text_table
from recon_dagster.engine.cases.panels import Listing, shown
from recon_dagster.engine.options import Person, Reason

if TYPE_CHECKING:
    from recon_dagster.casebook.periods.closes import Close
    from recon_dagster.engine.contract import Workspace
    from recon_dagster.engine.periods.models import Status

app = typer.Typer(invoke_without_command=True)
_ROWS_SHOWN = 20

Period = Annotated[str, typer.Argument(metavar="YYYY-MM", help="The month.")]
OneWorkflow = Annotated[str | None, typer.Option(help="Only this workflow. Default: all that are in use.")]


@app.callback()
def periods(context: typer.Context, as_json: AsJson = False) -> None:
    """List the months; close one, and write its pack for the auditor."""
    from recon_dagster.engine.periods.status import list_periods

    if context.invoked_subcommand:
        return None
    workspace = existing_workspace()
    with workspace.warehouse.read() as db:
        months = list_periods(workspace, db)
    if as_json:
        return say_json([month.model_dump() for month in months])
    rows = [(m.period, _words(m.state), m.compared, m.matched, ", ".join(m.workflows)) for m in months]
    listing = Listing("", ("Month", "State", "Compared", "Agree", "Workflows"), rows)
    return say(_table(listing) if rows else "No month has a result yet.")


@app.command()
def status(period: Period, workflow: OneWorkflow = None, as_json: AsJson = False) -> None:
    """Show what was delivered, agreed, decided and left open, and what stands in the way of closing."""
    month = _status(existing_workspace(), period, workflow)
    return say_json(month.model_dump()) if as_json else say("\n\n".join(_paragraphs(month)))


@app.command()
def carry(
    period: Period,
    case_ids: Annotated[list[str] | None, typer.Argument(help="As `recon cases` lists them.")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every open case that is not yet carried.")
    ] = False,
    reason: Reason = "",
    workflow: OneWorkflow = None,
    by: Person = None,
) -> None:
    """Carry open cases into the next month, with a reason."""
    from recon_dagster.engine.periods import closing

    if everything == bool(case_ids):
        raise ReconError("Name the cases to carry forward, or else give --all.")
    with acting(by) as step:
        count = closing.carry(step, period, workflow, reason, dict.fromkeys(case_ids) if case_ids else None)
    say(f"Carried {counted(count, 'case')} forward.")


@app.command()
def close(
    period: Period,
    reason: Reason = "",
    workflow: OneWorkflow = None,
    nothing_due: Annotated[
        bool, typer.Option("--nothing-due", help="Close a month that has no result. It needs a reason.")
    ] = False,
    by: Person = None,
    as_json: AsJson = False,
) -> None:
    """Freeze the month. Where accounts exist, it takes effect when another person signs."""
    from recon_dagster.engine.periods import closing

    with acting(by) as step:
        closes = closing.close(step, period, workflow, reason, nothing_due=nothing_due)
    _tell(step.workspace, closes, workflow, as_json)


@app.command()
def sign(
    period: Period,
    workflow: OneWorkflow = None,
    close_ids: Annotated[
        list[int] | None, typer.Option("--close", help="Refuse unless it is this close that awaits you.")
    ] = None,
    by: Person = None,
    as_json: AsJson = False,
) -> None:
    """As the second person, let a close take effect. Refused if its figures have changed since."""
    from recon_dagster.engine.periods import closing

    with acting(by) as step:
        closes = closing.sign(step, period, workflow, close_ids or ())
    _tell(step.workspace, closes, workflow, as_json)


@app.command()
def reopen(
    period: Period,
    reason: Reason = "",
    workflow: OneWorkflow = None,
    by: Person = None,
    as_json: AsJson = False,
) -> None:
    """Open a month again, with a reason. The close is kept, with its pack."""
    from recon_dagster.engine.periods import closing

    with acting(by) as step:
        closes = closing.reopen(step, period, workflow, reason)
    _tell(step.workspace, closes, workflow, as_json)


@app.command()
def pack(
    period: Period,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file or a folder. Default: here.")
    ] = None,
    workflow: OneWorkflow = None,
    close_id: Annotated[int | None, typer.Option("--close", help="The number of an earlier close.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the zip for the auditor. The same close always gives the same bytes."""
    from recon_dagster.core.files import copy_whole
    from recon_dagster.desk.reports.pack import get_pack

    made = get_pack(existing_workspace(), period, workflow, close_id)
    target = (output or Path()) / made.name if output is None or output.is_dir() else output
    copy_whole(made.path, target)
    if as_json:
        return say_json({"path": str(target), "fingerprint": made.fingerprint})
    return say(f"Wrote {target}. Keep its fingerprint somewhere else:\n{made.fingerprint}")


def _status(workspace: "Workspace", period: str, workflow: str | None) -> "Status":
    from recon_dagster.engine.periods.status import period_status

    with workspace.warehouse.read() as db:
        return period_status(workspace, db, period, workflow)


def _tell(workspace: "Workspace", closes: list["Close"], workflow: str | None, as_json: bool) -> None:
    from recon_dagster.engine.periods.listings import outcome

    if as_json:
        say_json(_status(workspace, closes[0].period, workflow).model_dump())
    else:
        say(outcome(closes))


def _paragraphs(month: "Status") -> Iterator[str]:
    from recon_dagster.engine.periods import listings

    yield f"{month.period} is {_words(month.state)}."
    for part in month.workflows:
        yield f"{part.title}: {_words(part.state)}. {listings.headline(part)}"
        first = {"results": part.results[:_ROWS_SHOWN], "open_cases": part.open_cases[:_ROWS_SHOWN]}
        short = part.model_copy(update=first)
        rows = (listings.results_listing(short), listings.carried_listing(short, "Open cases"))
        for listing in (*listings.figure_listings(part), *(own for own in rows if own.rows)):
            yield "\n".join(f"  {line}" for line in (listing.title, *_table(listing).splitlines()))
        if changed := part.changed_after_close:
            yield f"  {counted(len(changed), 'result')} changed after the close: `recon cases {changed[0]}`."
    if month.not_closed:
        yield f"Left out, with no result in this month: {', '.join(month.not_closed)}."
    if month.closes:
        yield _table(listings.closes_listing(month.closes))
    if month.blockers:
        yield "\n".join(["In the way:", *(f"- {blocker.line}" for blocker in month.blockers)])
        if any(blocker.kind == "open_case" for blocker in month.blockers):
            yield f"To carry cases: recon period carry {month.period} CASE… --reason WHY"
    elif month.state != "closed":
        command = "sign" if month.state == "awaiting_signature" else "close"
        yield f"Next: recon period {command} {month.period}"


def _table(listing: Listing) -> str:
    def cell(value: object) -> str:
        return one_line(shown(value), 60)

    columns = zip(listing.headings, zip(*listing.rows, strict=True), strict=True)
    figures = [name for name, values in columns if any(isinstance(own, int | Decimal) for own in values)]
    return text_table(
        listing.headings, ([cell(value) for value in row] for row in listing.rows), right=figures
    )


def _words(label: str) -> str:
    return label.replace("_", " ")

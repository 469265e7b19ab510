"""Commands for standing rules, write-offs, attachments, and the sources and causes of cases."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from recon_dagster.cli.common import AsJson, acting, existing_workspace, say, say_json, say_table
from recon_dagster.core.errors import ReconError
from recon_dagster.core.money import cash_text
from recon_dagster.engine.options import Person, Reason, ReasonCode, person

if TYPE_CHECKING:
    from recon_dagster.engine.cases.attachments import Attachment
    from recon_dagster.engine.cases.standing_rules import Rule
    from recon_dagster.engine.contract import Workspace

app = typer.Typer()
rules_app = typer.Typer(invoke_without_command=True)
write_offs_app = typer.Typer(invoke_without_command=True)
attachments_app = typer.Typer(no_args_is_help=True, help="Add files to a case, and get them back.")
app.add_typer(rules_app, name="rules")
app.add_typer(write_offs_app, name="write-offs")
app.add_typer(attachments_app, name="attachments")

RuleId = Annotated[int, typer.Argument(min=1, max=2**62, help="As `recon rules` lists them.")]
UpTo = Annotated[str, typer.Option(help="The most cash in one case.")]
Cap = Annotated[str, typer.Option(help="The most cash in a calendar month.")]
Until = Annotated[str, typer.Option(help="The last day on which it accepts, as YYYY-MM-DD.")]


@rules_app.callback()
def rules(
    context: typer.Context,
    include_ended: Annotated[bool, typer.Option("--all", help="Ended and expired rules too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the standing rules, which accept known differences; make, confirm or end one."""
    from recon_dagster.engine.cases import rule_figures

    if context.invoked_subcommand:
        return
    with existing_workspace().warehouse.read() as db:
        listed, proposals = rule_figures.list_rules(db, include_ended), rule_figures.proposals(db)
    if as_json:
        say_json({"rules": listed, "proposals": proposals})
        return
    rows = [
        r | {"id": r["rule_id"], "this_month": cash_text(r["cash_this_month"], r["currency"])} for r in listed
    ]
    say_table(rows, "id name state accepted this_month text", "There is no standing rule.", widest=200)
    for own in proposals:
        say(f"\n{own['text']} See `recon rules preview {own['case_id']}`.")


@rules_app.command()
def preview(
    case_id: str, up_to: UpTo = "", monthly_cap: Cap = "", until: Until = "", as_json: AsJson = False
) -> None:
    """Show what a rule made from this case would have accepted so far. Terms left out are suggested."""
    from recon_dagster.casebook.cases import get_case
    from recon_dagster.engine.cases import rule_figures, standing_rules

    with existing_workspace().warehouse.read() as db:
        case = get_case(db, case_id)
        terms = rule_figures.completed_terms(db, case, up_to, monthly_cap, until)
        seen = rule_figures.preview(db, standing_rules.scope_of(case), terms)
    if as_json:
        say_json({**vars(terms), **vars(seen)})
        return
    say(f"{terms.words(case)}\n{seen.words}\n")
    say_table(seen.cases, "id outcome cash currency state subject", "")


@rules_app.command()
def add(
    case_id: Annotated[str, typer.Argument(help="It gives the rule its source, cause and currency.")],
    name: Annotated[str, typer.Option(help="Shown with each case that it accepts.")],
    up_to: UpTo,
    monthly_cap: Cap,
    until: Until,
    reason: Reason,
    code: ReasonCode = "",
    by: Person = None,
) -> None:
    """Make a standing rule from a case."""
    from recon_dagster.casebook.cases import get_case
    from recon_dagster.engine.cases import rule_figures, standing_rules

    with acting(by) as step:
        case = get_case(step.db, case_id)
        terms = standing_rules.typed_terms(case, up_to, monthly_cap, until)
        seen = rule_figures.preview(step.db, standing_rules.scope_of(case), terms)
        rule = standing_rules.make_rule(step, case, terms, name, reason, code)
    _say_rule(rule)
    say(seen.words)


@rules_app.command()
def confirm(rule_id: RuleId, by: Person = None) -> None:
    """As a second person, let a rule take effect."""
    from recon_dagster.engine.cases import standing_rules

    with acting(by) as step:
        rule = standing_rules.confirm_rule(step, rule_id)
    _say_rule(rule)


@rules_app.command()
def end(rule_id: RuleId, reason: Reason, by: Person = None) -> None:
    """End a rule, or turn one down. What it has accepted stays accepted."""
    from recon_dagster.engine.cases import standing_rules

    with acting(by) as step:
        rule = standing_rules.end_rule(step, rule_id, reason)
    _say_rule(rule)


@write_offs_app.callback()
def write_offs(
    context: typer.Context,
    include_exported: Annotated[bool, typer.Option("--all", help="Exported lines too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the journal lines of write-offs that are due, or export them."""
    from recon_dagster.engine.cases.write_offs import lines_where

    if context.invoked_subcommand:
        return
    with existing_workspace().warehouse.read() as db:
        lines = lines_where(db) if include_exported else lines_where(db, state="due")
    if as_json:
        say_json(lines)
        return
    rows = [vars(line) | {"id": line.line_id, "books": line.words} for line in lines]
    say_table(rows, "id day state batch books text", "No write-off is due.")


@write_offs_app.command()
def export(
    batch: Annotated[
        int | None, typer.Option(min=1, max=2**62, help="Write this earlier batch again.")
    ] = None,
    by: Person = None,
    as_json: AsJson = False,
) -> None:
    """Write the lines that are due as a CSV file for the booking system. Each goes out in one batch."""
    from recon_dagster.engine.cases import write_off_batches

    workspace = existing_workspace()
    if batch:
        done = write_off_batches.write_again(workspace, batch)
    else:
        done = write_off_batches.export(workspace, person(workspace, by))
    return say_json(done) if as_json else say("\n".join([done.words, *(f"Wrote {f}" for f in done.files)]))


@attachments_app.command("add")
def attach(case_id: str, files: list[Path], by: Person = None) -> None:
    """Attach files to a case, and to its decision if it has one."""
    from recon_dagster.casebook.cases import get_case
    from recon_dagster.engine.cases import attachments

    read = read_attachments(existing_workspace(), files)
    with acting(by) as step:
        case = get_case(step.db, case_id)
        rows = attachments.attach(step, case, read, case.decision_id)
    for row in rows:
        say(f"Attachment {row['attachment_id']}: {row['file_name']}")


@attachments_app.command()
def save(
    attachment_id: Annotated[int, typer.Argument(min=1, max=2**62, help="As `recon cases ID` lists them.")],
    output: Annotated[Path, typer.Option(help="The file to write.")],
) -> None:
    """Copy an attachment out of the archive."""
    from recon_dagster.engine.cases.attachments import attached_file

    if not (found := attached_file(existing_workspace(), attachment_id)):
        raise ReconError(f"There is no attachment {attachment_id}. `recon cases ID` lists a case's.")
    shutil.copyfile(found[1], output)
    say(f"Wrote {found[0]} to {output}")


@app.command()
def causes(
    by: Annotated[Literal["cause", "source"], typer.Option(help="What to count the cases by.")] = "cause",
    days: Annotated[
        int, typer.Option(min=1, max=36_500, help="Besides open cases, those of these last days.")
    ] = 90,
    as_json: AsJson = False,
) -> None:
    """Show which causes or sources make the most cases and cash, and how long those take to cure."""
    from recon_dagster.engine.cases.causes import tallies

    with existing_workspace().warehouse.read() as db:
        found = tallies(db, by, days)
    if as_json:
        return say_json(found)
    rows = [
        vars(own) | {by: own.name, "cash": [cash_text(cash, code) for code, cash in own.cash.items()]}
        for own in found
    ]
    return say_table(rows, f"workflow {by} cases open cured days_to_cure days_to_decide cash", "No case.")


def read_attachments(workspace: "Workspace", paths: list[Path]) -> "list[Attachment]":
    from recon_dagster.engine.cases.attachments import read_attachment

    attachments = []
    for path in paths:
        with path.open("rb") as file:
            attachments.append(read_attachment(workspace, path.name, file))
    return attachments


def _say_rule(rule: "Rule") -> None:
    say(f"{rule.outcome}\n{rule.words}")

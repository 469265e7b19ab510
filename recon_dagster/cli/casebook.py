"""Commands for cases, the outbox and the audit trail."""

from pathlib import Path
from typing import Annotated

import typer

from recon_dagster.cli.common import AsJson, acting, existing_workspace, say, say_json, say_table
from recon_dagster.cli.routine import read_attachments
from recon_dagster.core.errors import ReconError
from recon_dagster.core.money import in_currency
from recon_dagster.core.text import counted, one_line
from recon_dagster.engine.options import Person, Reason, ReasonCode, operator, person

app = typer.Typer()
outbox_app = typer.Typer(invoke_without_command=True)
audit_app = typer.Typer(no_args_is_help=True, help="The audit trail.")
answers_app = typer.Typer(invoke_without_command=True)
app.add_typer(answers_app, name="answers")
app.add_typer(outbox_app, name="outbox")
app.add_typer(audit_app, name="audit")

MessageIds = Annotated[list[str], typer.Argument(help="As `recon outbox` lists them.")]


@app.command()
def cases(
    case_id: Annotated[str | None, typer.Argument(help="Tell this case's whole story.")] = None,
    include_settled: Annotated[bool, typer.Option("--all", help="Decided and closed cases too.")] = False,
    put_off: Annotated[bool, typer.Option("--put-off", help="Only the cases that are put off.")] = False,
    workflow: Annotated[str | None, typer.Option(help="Only this workflow's.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the open cases, or tell one's story."""
    from recon_dagster.casebook.cases import list_cases
    from recon_dagster.cli.story import state_text, story_text
    from recon_dagster.engine.cases.story import story_document, tell_story

    workspace = existing_workspace()
    if case_id:
        story = tell_story(workspace, case_id)
        return say_json(story_document(story)) if as_json else say(story_text(story))
    if workflow and workflow not in workspace.workflows:
        raise ReconError(f"There is no workflow {workflow!r}. They are {', '.join(workspace.workflows)}.")
    with workspace.warehouse.read() as db:
        listed = list_cases(db, include_settled=include_settled, workflow=workflow)
    away = [case for case in listed if case["put_off_until"]]
    listed = away if put_off else [case for case in listed if include_settled or not case["put_off_until"]]
    if as_json:
        return say_json(listed)
    for case in listed:
        if case["cash"] is None:
            case["currency"] = ""
        else:
            case["cash"] = in_currency(case["cash"], case["currency"])
        case["state"] = state_text(case)
    columns = "id workflow kind severity state cash currency due_on owner subject"
    say_table(
        listed,
        columns,
        "No case is put off." if put_off else "No other case is open." if away else "No case is open.",
    )
    if away and not (put_off or include_settled):
        say(f"Put off: {len(away):,}. `recon cases --put-off` lists them.")
    return None


@app.command()
def decide(
    case_id: str,
    action: Annotated[str, typer.Argument(help="accept, or another that `recon cases ID` lists.")],
    reason: Reason = "",
    value: Annotated[str, typer.Option(help="For actions that take one.")] = "",
    revision: Annotated[
        int | None, typer.Option(help="Refuse if the case has changed since this one.")
    ] = None,
    code: ReasonCode = "",
    attach: Annotated[
        list[Path] | None, typer.Option(help="A file to keep as evidence. Repeat for more.")
    ] = None,
    by: Person = None,
) -> None:
    """Decide a case, confirm or reopen it, put it off, comment on it, or assign it."""
    from recon_dagster.engine.cases import decide as deciding

    workspace = existing_workspace()
    files = read_attachments(workspace, attach or [])
    request = deciding.Request(case_id, action, reason, value, revision, reason_code=code, attachments=files)
    case = deciding.decide(workspace, request, person(workspace, by))
    say(f"Recorded. Case {case.case_id} is {deciding.outcome_text(case, action)}.")


@answers_app.callback()
def remembered_answers(context: typer.Context, as_json: AsJson = False) -> None:
    """List the remembered answers to questions, or forget one."""
    from recon_dagster.casebook.answers import list_answers

    if context.invoked_subcommand:
        return None
    with existing_workspace().warehouse.read() as db:
        answers = list_answers(db)
    if as_json:
        return say_json(answers)
    rows = [row | {"about": row["parts"] or row["thing"], "by": row["answered_by"]} for row in answers]
    return say_table(rows, "id workflow source kind about answer by", "No answer is remembered.")


@answers_app.command()
def forget(
    answer_id: Annotated[str, typer.Argument(help="As `recon answers` lists them.")], by: Person = None
) -> None:
    """Take an answer back. The next run asks again."""
    from recon_dagster.engine.cases import answering

    with acting(by) as step:
        answer = answering.forget(step, answer_id)
    say(f"Forgotten: {one_line(answer.text)}")


@outbox_app.callback()
def list_messages(
    context: typer.Context,
    include_done: Annotated[bool, typer.Option("--all", help="Sent and withdrawn messages too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the messages that have not gone out; approve, withdraw or resend them."""
    from recon_dagster.warehouse.tables import select

    if context.invoked_subcommand:
        return None
    with existing_workspace().warehouse.read() as db:
        messages = select(
            db,
            "FROM messages WHERE ? OR state NOT IN ('sent', 'written', 'withdrawn') "
            "ORDER BY queued_at, message_id",
            [include_done],
        )
    if as_json:
        return say_json(messages)
    rows = [m | {"id": m["message_id"], "case": m["case_id"], "to": m["recipient"]} for m in messages]
    return say_table(rows, "id case state to subject note", "No message is waiting.")


@outbox_app.command()
def approve(message_ids: MessageIds, by: Person = None) -> None:
    """Let held messages go out with the next run."""
    _request("approve", message_ids, by)


@outbox_app.command()
def withdraw(message_ids: MessageIds, by: Person = None) -> None:
    """Keep messages from ever going out."""
    _request("withdraw", message_ids, by)


@outbox_app.command()
def resend(
    message_ids: MessageIds,
    to: Annotated[str, typer.Option(help="The address, for messages that have none.")] = "",
    by: Person = None,
) -> None:
    """Queue failed or uncertain messages again."""
    _request("resend", message_ids, by, to)


@outbox_app.command("caught-up")
def caught_up(by: Person = None) -> None:
    """After a restore: say that every earlier file is in again, so that new messages leave by themselves."""
    from recon_dagster.casebook import audit
    from recon_dagster.casebook.journal import CAUGHT_UP
    from recon_dagster.engine.plan import plan

    workspace = existing_workspace()
    actor = person(workspace, by)
    if not workspace.journal.open_gap():
        raise ReconError("No restore is holding messages back.")
    if plan(workspace):
        raise ReconError("Work is pending that may make an earlier message again. Run `recon run` first.")
    with workspace.warehouse.transaction() as db:
        audit.record(db, [audit.Entry(CAUGHT_UP, "", "outbox", {}, actor)])
    say("New messages and files leave by themselves again. Those that are uncertain still wait for you.")


@audit_app.command()
def verify(
    anchor: Annotated[
        str | None, typer.Option(help="A head from an earlier check, which must still be there.")
    ] = None,
    pack: Annotated[
        Path | None, typer.Option(help="Check a month's pack instead. It needs no workspace.")
    ] = None,
    fingerprint: Annotated[str | None, typer.Option(help="The pack's, as it was kept elsewhere.")] = None,
) -> None:
    """Check the trail, the cases and closes against it, and the archive. Exit 1 if any was changed."""
    from recon_dagster.engine.backups.integrity import check_workspace

    if anchor is not None if pack else fingerprint is not None:
        raise ReconError("--fingerprint is for a --pack, and --anchor for a workspace.")
    if pack:
        _verify_pack(pack, fingerprint)
        return
    found = check_workspace(existing_workspace(), anchor)
    if found.faults:
        say(found.text)
        raise typer.Exit(1)
    say(f"The audit trail is intact: {counted(found.trail.entries, 'entry', 'entries')}.")
    say(f"Cases, decisions and the archive agree with it.\nHead: {found.trail.head}")


@audit_app.command()
def mend(
    sources: Annotated[list[Path], typer.Argument(help="Original files, or folders such as a whole backup.")],
    by: Person = None,
) -> None:
    """Put lost or altered files back into the archive. They are found by their content."""
    from recon_dagster.engine.backups.integrity import mend_archive

    workspace = existing_workspace()
    say(f"Put back {counted(mend_archive(workspace, sources, operator(workspace, by)), 'file')}.")
    verify()


def _verify_pack(pack: Path, fingerprint: str | None) -> None:
    from recon_dagster.casebook.periods.manifest import check_pack

    found = check_pack(pack, fingerprint)
    if found.faults:
        say("\n".join(found.faults))
        raise typer.Exit(1)
    advice = (
        "" if fingerprint else "\nOnly the fingerprint that was kept elsewhere shows that it is the original."
    )
    say(f"The pack is intact: {counted(found.files, 'file')}.\nFingerprint: {found.fingerprint}{advice}")


def _request(what: str, message_ids: list[str], by: str | None, address: str = "") -> None:
    from recon_dagster.casebook.mail import outbox

    with acting(by) as step:
        messages = [outbox.request(step.db, own, what, step.actor, address) for own in message_ids]
    for message in messages:
        say(f"Message {message['message_id']} is {message['state']}.")

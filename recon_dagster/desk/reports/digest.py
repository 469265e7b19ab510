"""The daily digest: the overview as a message, sent through the outbox."""

from collections.abc import Iterator

from recon_dagster.casebook.mail.outbox import queue_notice
from recon_dagster.casebook.models import Draft, Severity
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.core import clock
from recon_dagster.core.money import cash_text
from recon_dagster.core.text import counted, one_line
from recon_dagster.desk.work.overview import Standing, delivery_troubles, messages_waiting, standings
from recon_dagster.engine.contract import Workspace
from recon_dagster.workspace.desk_settings import DeskSettings

_TROUBLES_LISTED = 20


def queue_digest(workspace: Workspace, desk_url: str) -> str:
    """Returns its text. Nobody gets more than one a day, however often this runs."""
    with workspace.warehouse.transaction() as db:
        workflows = [own for own in standings(workspace, db).values() if own.partitions or own.open]
        lines = [line for standing in workflows for line in _workflow_lines(standing)]
        if troubles := delivery_troubles(db, _TROUBLES_LISTED):
            lines.append(f"Late or unreadable deliveries: {troubles[0]['total']:,}")
            lines += [f"  {one_line(row['subject'])}: {one_line(row['summary'], 200)}" for row in troubles]
            lines.append("")
        if waiting := messages_waiting(db):
            lines.append(f"Waiting for a person in the outbox: {counted(waiting, 'message')}\n")
        body = "\n".join([*(lines or ["Nothing has been compared yet.\n"]), f"The desk: {desk_url}\n"])
        open_cases = counted(sum(own.open for own in workflows), "open case")
        subject = f"recon, {clock.today()}: {open_cases}, {sum(own.overdue for own in workflows):,} overdue"
        for recipient in workspace.settings(DeskSettings).digest_to:
            draft = Draft(recipient, subject, body)
            queue_notice(db, f"digest:{clock.today()}", draft, workspace.settings(MailSettings))
    return body


def _workflow_lines(standing: Standing) -> Iterator[str]:
    yield standing.workflow.title
    if standing.match_rate is not None:
        yield f"  Match rate: {standing.match_rate}% ({standing.matched:,} of {standing.compared:,})"
    severities = ", ".join(f"{standing.by_severity[s]:,} {s}" for s in Severity if standing.by_severity[s])
    yield f"  Open cases: {severities or 'none'}"
    if standing.overdue:
        yield f"  Overdue: {standing.overdue:,}"
    if standing.awaiting_confirmation:
        yield f"  Awaiting a second person: {standing.awaiting_confirmation:,}"
    for currency, cash in standing.cash.items():
        yield f"  At stake: {cash_text(cash, currency)}"
    yield ""

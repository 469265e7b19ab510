"""Replies saved into the inbox, which attach to their cases through their mail headers."""

from dataclasses import dataclass

from recon_dagster.casebook import decisions
from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.mail.emails import cited_messages
from recon_dagster.casebook.tables import MESSAGES
from recon_dagster.core.text import one_line, printable
from recon_dagster.engine.intake.recording import Recorder
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.mime import read_message
from recon_dagster.formats.mail.reading import read_mail
from recon_dagster.warehouse.tables import scalar
from recon_dagster.workspace.tables import Delivery, DeliveryState

_LONGEST_REPLY = 20_000


@dataclass(frozen=True)
class Reply:
    message_ids: list[str]
    author: str
    text: str


def read_reply(file: InputFile) -> Reply | None:
    """None unless the headers say that it answers one of our messages."""
    email = read_message(file)
    if not (message_ids := cited_messages(email)):
        return None
    mail = read_mail(file)
    attached = [f"[attached: {attachment.name}]" for attachment in mail.attachments]
    text = "\n".join([mail.body.strip()[:_LONGEST_REPLY], *attached])
    return Reply(message_ids, one_line(str(email.get("From", "unknown sender")), 200), printable(text))


def attach(recorder: Recorder, delivery: Delivery, reply: Reply) -> Delivery:
    db = recorder.step.db
    messages = MESSAGES.rows(db, message_id=reply.message_ids)
    case_ids = sorted({message["case_id"] for message in messages if message["case_id"]})
    if not case_ids:
        note = f"{delivery.file_name}: it answers a message that belongs to no case here. Read it yourself."
        return recorder.set_state(delivery, DeliveryState.REFUSED, note)
    if not scalar(db, "SELECT count(*) FROM comments WHERE reply_sha256 = ?", [delivery.sha256]):
        for case_id in case_ids:
            decisions.comment(db, get_case(db, case_id), reply.text, reply.author, delivery.sha256)
    return recorder.set_state(delivery, DeliveryState.REPLY, f"Attached to case {', '.join(case_ids)}.")

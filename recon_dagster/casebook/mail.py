"""Messages as e-mail, and e-mail as replies to them."""

import re
from dataclasses import dataclass
from datetime import UTC
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import format_datetime

from recon_dagster.casebook.settings import MailSettings
from recon_dagster.core.text import one_line, printable
from recon_dagster.warehouse.tables import Row

_OUR_ID = re.compile(r"<recon\.([0-9a-f]{16})@")
_LONGEST_REPLY = 20_000


@dataclass(frozen=True)
class Reply:
    message_ids: list[str]
    author: str
    text: str


def compose(message: Row, mail: MailSettings) -> EmailMessage:
    email = EmailMessage(policy=policy.SMTP.clone(cte_type="7bit"))
    email["From"] = mail.sender
    email["To"] = message["recipient"]
    # The mail library would decode =?…?= in a name, and that can hide a line break.
    email["Subject"] = message["subject"].replace("=?", "= ?")
    email["Date"] = format_datetime(message["queued_at"].replace(tzinfo=UTC))
    email["Message-ID"] = f"<recon.{message['message_id']}@{mail.sender.partition('@')[2]}>"
    email.set_content(message["body"])
    return email


def read_reply(raw: bytes) -> Reply | None:
    """None unless the headers say that it answers one of our messages."""
    email = message_from_bytes(raw, policy=policy.default)
    cited = [value for name, value in email.raw_items() if name.lower() in ("references", "in-reply-to")]
    message_ids = _OUR_ID.findall(" ".join(cited))
    if not message_ids:
        return None
    text = ""
    if body := email.get_body(("plain", "html")):
        text = body.get_content()
        if body.get_content_subtype() == "html" and text.strip():
            from lxml.html import fromstring

            text = "".join(map(str, fromstring(text.encode("ascii", "xmlcharrefreplace")).itertext()))
    attached = [f"[attached: {part.get_filename()}]" for part in email.iter_attachments()]
    whole = "\n".join([text.strip()[:_LONGEST_REPLY], *attached])
    return Reply(message_ids, one_line(str(email.get("From", "unknown sender")), 200), printable(whole))

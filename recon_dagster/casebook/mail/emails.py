"""Messages as e-mail, with an id by which a reply finds them again."""

import re
from datetime import UTC
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime

from recon_dagster.casebook.settings import MailSettings
from recon_dagster.warehouse.tables import Row

_OUR_ID = re.compile(r"<recon\.([0-9a-f]{16})@")


def compose(message: Row, mail: MailSettings) -> EmailMessage:
    email = EmailMessage(policy=policy.SMTP.clone(cte_type="7bit", utf8=not mail.sender.isascii()))
    email["From"] = mail.sender
    email["To"] = message["recipient"]
    # The mail library would decode =?…?= in a name, and that can hide a line break.
    email["Subject"] = message["subject"].replace("=?", "= ?")
    email["Date"] = format_datetime(message["queued_at"].replace(tzinfo=UTC))
    email["Message-ID"] = f"<recon.{message['message_id']}@{mail.sender.partition('@')[2]}>"
    email.set_content(message["body"])
    return email


def cited_messages(email: EmailMessage) -> list[str]:
    """The ids of those messages of ours that an e-mail answers."""
    cited = [value for name, value in email.raw_items() if name.lower() in ("references", "in-reply-to")]
    return _OUR_ID.findall(" ".join(cited))

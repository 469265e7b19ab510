"""An e-mail as the one text that the rules read: its subject, then its body."""

from recon_dagster.core.text import one_line
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.reading import read_mail
from recon_dagster.trades.models import Email


def read_email(file: InputFile) -> Email:
    mail = read_mail(file)
    heading = f"Subject: {mail.subject}\n\n" if mail.subject else ""
    return Email(
        one_line(mail.subject, 200),
        heading + mail.body,
        [one_line(attachment.name, 100) for attachment in mail.attachments],
        [len(heading) + offset for offset in mail.red_offsets],
        mail.sender or None,
    )

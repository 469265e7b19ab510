"""Empties the outbox, by SMTP or into `.eml` files. No message goes out twice unasked."""

import os
import smtplib
import ssl
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from recon_dagster.casebook import audit, outbox
from recon_dagster.casebook.journal import DOUBT, Journal
from recon_dagster.casebook.mail import compose
from recon_dagster.casebook.models import MessageState
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.casebook.tables import MESSAGES
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import write_whole
from recon_dagster.warehouse.store import Warehouse
from recon_dagster.warehouse.tables import Connection, Row, select


class _NoAnswerError(Exception):
    """The server was given the message and never said whether it took it."""


def due_messages(db: Connection) -> list[Row]:
    """Those to send now, and those that a dead sender left half done."""
    return select(
        db,
        "FROM messages WHERE state = ? OR (state = ? AND next_attempt_at <= ?) "
        "ORDER BY queued_at, message_id",
        [MessageState.SENDING.value, MessageState.QUEUED.value, clock.now()],
    )


def send_due(warehouse: Warehouse, journal: Journal, mail: MailSettings, folder: Path) -> Counter[str]:
    """The caller is the only sender, so a message still marked as sending was left by one that died."""
    with warehouse.transaction() as db:
        due = due_messages(db)
        abandoned = [message for message in due if message["state"] == MessageState.SENDING]
        note = "The sender stopped before it could record the server's answer."
        done = outbox.change(db, abandoned, MessageState.UNCERTAIN, note=note)
        done += stop_repeats(db, journal, [m for m in due if m["state"] == MessageState.QUEUED])
        stopped = {message["message_id"] for message in done}
        queued = [message for message in due if message["message_id"] not in stopped]
        files, emails = [m for m in queued if m["file_name"]], [m for m in queued if not m["file_name"]]
        if mail.host is None:
            # Writing the same file again is harmless, so this needs no sending state.
            for message in emails:
                _write_file(message, mail, folder)
            done += outbox.change(db, emails, MessageState.WRITTEN, sent_at=clock.now(), note="")
            emails = []
    for message in files:
        done += _hand_over(warehouse, message["message_id"], folder)
    for message in emails:
        done += _send(warehouse, message, mail)
    return Counter(str(message["state"]) for message in done)


def stop_repeats(db: Connection, journal: Journal, unsent: Sequence[Row]) -> list[Row]:
    """Takes out the messages that left, or may have left, without this warehouse's knowledge."""
    if not unsent:
        return []
    fates, has_gap = journal.fates(), journal.open_gap() is not None
    left, doubtful, unknown = [], [], []
    for message in unsent:
        fate = fates.get(message["message_id"])
        if fate is None:
            unknown.append(message)
        elif fate["state"] in (MessageState.SENT, MessageState.WRITTEN):
            left.append(message | {"state": fate["state"], "sent_at": datetime.fromisoformat(fate["at"])})
        elif fate["state"] != MessageState.QUEUED:
            doubtful.append(message)
    return [
        *outbox.change(db, left, None, note="The journal shows that it has left already."),
        *outbox.change(db, doubtful, MessageState.UNCERTAIN, note="The journal shows that it may have left."),
        *outbox.change(db, unknown if has_gap else [], MessageState.UNCERTAIN, note=DOUBT),
    ]


def _hand_over(warehouse: Warehouse, message_id: str, folder: Path) -> list[Row]:
    """A gateway may take the file at once, so it is claimed first, as a message for a server is."""
    for message in _move(warehouse, message_id, MessageState.QUEUED, MessageState.SENDING):
        write_whole(folder / message["file_name"], message["body"].encode())
    return _move(warehouse, message_id, MessageState.SENDING, MessageState.WRITTEN, sent_at=clock.now())


def _write_file(message: Row, mail: MailSettings, folder: Path) -> None:
    email = compose(message, mail)
    email["X-Unsent"] = "1"  # Outlook then opens it as a draft, ready to send
    write_whole(folder / f"{message['message_id']}.eml", email.as_bytes())


def _send(warehouse: Warehouse, message: Row, mail: MailSettings) -> list[Row]:
    retrying = Retrying(
        stop=stop_after_attempt(3),
        wait=wait_exponential(multiplier=mail.retry_seconds),
        retry=retry_if_exception(lambda error: isinstance(error, OSError) and not _is_final(error)),
        reraise=True,
    )
    try:
        return retrying(_try_once, warehouse, message["message_id"], mail)
    except OSError as error:
        note = f"{type(error).__name__}: {error}"
        if _is_final(error):
            return _move(
                warehouse, message["message_id"], MessageState.QUEUED, MessageState.FAILED, note=note
            )
        later = clock.now() + timedelta(minutes=min(2 ** message["attempts"], 60))
        values = {"note": note, "attempts": message["attempts"] + 1, "next_attempt_at": later}
        postponed = _move(
            warehouse, message["message_id"], MessageState.QUEUED, MessageState.QUEUED, **values
        )
        if isinstance(error, smtplib.SMTPRecipientsRefused | smtplib.SMTPDataError):
            return postponed
        raise ReconError(
            f"The mail server {mail.host} cannot be used ({note}). Messages stay queued."
        ) from error


def _try_once(warehouse: Warehouse, message_id: str, mail: MailSettings) -> list[Row]:
    with closing(_connect(mail)) as server:
        claimed = _move(warehouse, message_id, MessageState.QUEUED, MessageState.SENDING)
        if not claimed:
            return []  # withdrawn in the meantime
        try:
            _transmit(server, claimed[0], mail)
        except _NoAnswerError as error:
            return _move(warehouse, message_id, MessageState.SENDING, MessageState.UNCERTAIN, note=str(error))
        except OSError:
            _move(warehouse, message_id, MessageState.SENDING, MessageState.QUEUED)
            raise
        return _move(
            warehouse, message_id, MessageState.SENDING, MessageState.SENT, sent_at=clock.now(), note=""
        )


def _connect(mail: MailSettings) -> smtplib.SMTP:
    context = ssl.create_default_context(cafile=mail.ca_file)
    host, server = mail.host or "", smtplib.SMTP()
    try:
        if mail.security == "tls":
            server = smtplib.SMTP_SSL(host, mail.port, timeout=mail.timeout_seconds, context=context)
        else:
            server = smtplib.SMTP(host, mail.port, timeout=mail.timeout_seconds)
            server.starttls(context=context)
        server.ehlo()
        if user := os.environ.get("RECON_SMTP_USER"):
            server.login(user, os.environ.get("RECON_SMTP_PASSWORD", ""))
    except BaseException:
        server.close()
        raise
    return server


def _transmit(server: smtplib.SMTP, message: Row, mail: MailSettings) -> None:
    """Step by step, because a connection lost before the text is sent is safe to retry, and after is not."""
    code, answer = server.mail(mail.sender)
    if code != 250:
        raise smtplib.SMTPSenderRefused(code, answer, mail.sender)
    code, answer = (
        server.rcpt(message["recipient"]) if outbox.is_address(message["recipient"]) else (553, b"")
    )
    if code not in (250, 251):
        raise smtplib.SMTPRecipientsRefused({message["recipient"]: (code, answer)})
    try:
        code, answer = server.data(compose(message, mail).as_bytes())
    except smtplib.SMTPServerDisconnected as error:
        raise _NoAnswerError(f"The server did not answer after the message was sent ({error}).") from error
    if code != 250:
        raise smtplib.SMTPDataError(code, answer)


def _is_final(error: BaseException) -> bool:
    """The server refuses this message for good. A fault of the server or the login is not the message's."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return all(code >= 500 for code, _ in error.recipients.values())
    return isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500


def _move(
    warehouse: Warehouse, message_id: str, old: MessageState, new: MessageState, **values: object
) -> list[Row]:
    with warehouse.transaction() as db:
        messages = MESSAGES.rows(db, message_id=message_id, state=old.value)
        return outbox.change(db, messages, new, audit.SYSTEM, **values)

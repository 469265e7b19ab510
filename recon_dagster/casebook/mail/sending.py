"""Empties the outbox, by SMTP or into `.eml` files. Only a person can have a message sent twice."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from recon_dagster.casebook import audit
from recon_dagster.casebook.journal import DOUBT, Journal
from recon_dagster.casebook.mail import outbox
from recon_dagster.casebook.mail.emails import compose
from recon_dagster.casebook.mail.smtp import Cause, MailServer, NoAnswerError, NotSentError
from recon_dagster.casebook.models import MessageState
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.casebook.tables import MESSAGES
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import write_whole
from recon_dagster.core.text import counted
from recon_dagster.warehouse.store import Warehouse
from recon_dagster.warehouse.tables import Connection, Row, select


def due_messages(db: Connection) -> list[Row]:
    """The messages to send now, and those that a killed run left in the state `sending`."""
    return select(
        db,
        "FROM messages WHERE state = ? OR (state = ? AND next_attempt_at <= ?) "
        "ORDER BY queued_at, message_id",
        [MessageState.SENDING.value, MessageState.QUEUED.value, clock.now()],
    )


def send_due(warehouse: Warehouse, journal: Journal, mail: MailSettings, folder: Path) -> Counter[str]:
    """The caller must be the only sender, so a message still marked as sending is from a killed run."""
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
    done += _send_all(warehouse, emails, MailServer(mail))
    return Counter(str(message["state"]) for message in done)


def stop_repeats(db: Connection, journal: Journal, unsent: Sequence[Row]) -> list[Row]:
    """After a restore, holds back the messages that the journal shows were sent, or may have been."""
    if not unsent:
        return []
    fates, has_gap = journal.fates(), journal.open_gap() is not None
    left, stopped, doubtful, unknown = [], [], [], []
    for message in unsent:
        fate = fates.get(message["message_id"])
        if fate is None:
            unknown.append(message)
        elif fate["state"] in (MessageState.SENT, MessageState.WRITTEN):
            left.append(message | {"state": fate["state"], "sent_at": datetime.fromisoformat(fate["at"])})
        elif fate["state"] == MessageState.WITHDRAWN:
            stopped.append(message)
        elif fate["state"] != MessageState.QUEUED:
            doubtful.append(message)
    return [
        *outbox.change(db, left, None, note="The journal shows that it has left already."),
        *outbox.change(
            db, stopped, MessageState.WITHDRAWN, withdrawn_by_person=True, note="A person withdrew it."
        ),
        *outbox.change(db, doubtful, MessageState.UNCERTAIN, note="The journal shows that it may have left."),
        *outbox.change(db, unknown if has_gap else [], MessageState.UNCERTAIN, note=DOUBT),
    ]


def _hand_over(warehouse: Warehouse, message_id: str, folder: Path) -> list[Row]:
    """An EDI gateway may collect the file at once, so it is marked as sending before it is written."""
    for message in _move(warehouse, message_id, MessageState.QUEUED, MessageState.SENDING):
        write_whole(folder / message["file_name"], message["body"].encode())
    return _move(warehouse, message_id, MessageState.SENDING, MessageState.WRITTEN, sent_at=clock.now())


def _write_file(message: Row, mail: MailSettings, folder: Path) -> None:
    email = compose(message, mail)
    email["X-Unsent"] = "1"  # Outlook then opens it as a draft, ready to send
    write_whole(folder / f"{message['message_id']}.eml", email.as_bytes())


def _send_all(warehouse: Warehouse, messages: Sequence[Row], server: MailServer) -> list[Row]:
    retrying = Retrying(
        stop=stop_after_attempt(3),
        wait=wait_exponential(multiplier=server.settings.retry_seconds),
        retry=retry_if_exception(lambda error: isinstance(error, NotSentError) and error.may_pass),
        reraise=True,
    )
    host, done, unexplained = server.settings.host, [], []
    for message in messages:
        try:
            done += retrying(_try_once, warehouse, message["message_id"], server)
        except NotSentError as error:
            done += (moved := _fail_or_postpone(warehouse, message, error))
            if error.cause == Cause.SERVER:
                raise ReconError(
                    f"The mail server {host} cannot be used ({error}). Messages stay queued."
                ) from error
            if error.cause == Cause.UNKNOWN:
                unexplained += moved  # the next may go through, so this one must not stop it
    if unexplained:
        first = unexplained[0]
        raise ReconError(
            f"The mail server {host} refused {counted(len(unexplained), 'message')}, such as the one to "
            f"{first['recipient']} ({first['note']}). Messages stay queued for a later run. "
            "Check the login and the quota. If that message itself is at fault, run "
            f"`recon outbox withdraw {first['message_id']}`."
        )
    return done


def _fail_or_postpone(warehouse: Warehouse, message: Row, error: NotSentError) -> list[Row]:
    message_id, note = message["message_id"], str(error)
    if error.cause == Cause.MESSAGE:
        return _move(warehouse, message_id, MessageState.QUEUED, MessageState.FAILED, note=note)
    later = clock.now() + timedelta(minutes=min(2 ** message["attempts"], 60))
    values = {"note": note, "attempts": message["attempts"] + 1, "next_attempt_at": later}
    return _move(warehouse, message_id, MessageState.QUEUED, MessageState.QUEUED, **values)


def _try_once(warehouse: Warehouse, message_id: str, server: MailServer) -> list[Row]:
    with server.connection() as connection:
        claimed = _move(warehouse, message_id, MessageState.QUEUED, MessageState.SENDING)
        if not claimed:
            return []  # withdrawn in the meantime
        try:
            if not outbox.is_address(recipient := claimed[0]["recipient"]):
                raise NotSentError("The recipient is not an e-mail address.", Cause.MESSAGE)
            server.transmit(connection, recipient, compose(claimed[0], server.settings).as_bytes())
        except NoAnswerError as error:
            return _move(warehouse, message_id, MessageState.SENDING, MessageState.UNCERTAIN, note=str(error))
        except NotSentError:
            _move(warehouse, message_id, MessageState.SENDING, MessageState.QUEUED)
            raise
        return _move(
            warehouse, message_id, MessageState.SENDING, MessageState.SENT, sent_at=clock.now(), note=""
        )


def _move(
    warehouse: Warehouse, message_id: str, old: MessageState, new: MessageState, **values: object
) -> list[Row]:
    with warehouse.transaction() as db:
        messages = MESSAGES.rows(db, message_id=message_id, state=old.value)
        return outbox.change(db, messages, new, audit.SYSTEM, **values)

"""Queuing, approving and withdrawing messages. `sending` takes them from there."""

import re
from collections.abc import Sequence

from recon_dagster.casebook import audit
from recon_dagster.casebook.models import Case, Draft, MessageState
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.casebook.tables import MESSAGES
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import one_line, printable
from recon_dagster.warehouse.tables import Connection, Row, select

_UNSENT = (MessageState.HELD, MessageState.QUEUED, MessageState.FAILED)
_ADDRESS = re.compile(r"[A-Za-z0-9_%+'=#&-]+(?:\.[A-Za-z0-9_%+'=#&-]+)*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+")
# What a person may ask for, from which states, and where it leads.
_REQUESTS = {
    "approve": ((MessageState.HELD,), MessageState.QUEUED),
    "resend": ((MessageState.UNCERTAIN, MessageState.FAILED), MessageState.QUEUED),
    "withdraw": ((*_UNSENT, MessageState.UNCERTAIN), MessageState.WITHDRAWN),
}


def is_address(text: str | None) -> bool:
    """Exactly one plain address."""
    return text is not None and len(text) <= 254 and _ADDRESS.fullmatch(text) is not None


def lacks_address(message: Row) -> bool:
    """A held file goes to an EDI partner, who needs none."""
    return not message["file_name"] and not is_address(message["recipient"])


def sync_messages(
    db: Connection,
    workflow: str,
    case_ids: list[str],
    drafts: Sequence[tuple[Case, Draft]],
    mail: MailSettings,
) -> None:
    """Makes the unsent messages of these cases equal to `drafts`. What was sent is never queued again."""
    wanted: dict[str, Row] = {}
    stored = MESSAGES.rows(db, case_id=case_ids)
    recipients = {row["message_id"]: row["recipient"].casefold() for row in stored}
    for case, draft in drafts:
        discrepancy = [workflow, draft.once_per or [case.case_id, case.figures_digest]]
        row = _row(discrepancy, case.case_id, draft, mail)
        # A person typed this address before the workflow knew it. It is still the same message.
        if recipients and recipients.get(typed := _message_id(discrepancy, "")) == draft.recipient.casefold():
            row["message_id"] = typed
        wanted.setdefault(row["message_id"], row)
    stale = [row for row in stored if row["state"] in _UNSENT and row["message_id"] not in wanted]
    change(db, stale, MessageState.WITHDRAWN, note="Its case has closed or changed.")
    _queue(db, wanted)


def queue_notice(db: Connection, once_per: str, draft: Draft, mail: MailSettings) -> None:
    """A message that belongs to no case, such as a digest."""
    row = _row(once_per, None, draft, mail)
    _queue(db, {row["message_id"]: row})


def hold_file(db: Connection, file_name: str, recipient: str, title: str, content: str, doubt: str) -> None:
    """Holds an outgoing file that may have been sent before a restore, for a person to resend or withdraw."""
    row = _row(file_name, None, Draft(recipient, title, ""), MailSettings())
    row |= {"body": content, "file_name": file_name, "state": MessageState.UNCERTAIN, "note": doubt}
    _queue(db, {row["message_id"]: row})


def withdraw_unsent(db: Connection, cases: Sequence[Case]) -> None:
    unsent = MESSAGES.rows(db, case_id=[case.case_id for case in cases], state=list(map(str, _UNSENT)))
    change(db, unsent, MessageState.WITHDRAWN, note="Its case was decided.")


def request(db: Connection, message_id: str, what: str, actor: str, address: str = "") -> Row:
    """A person approves, resends or withdraws a message. `address` is for one that has none."""
    allowed_from, state = _REQUESTS[what]
    rows = MESSAGES.rows(db, message_id=message_id.strip().lower())
    if not rows:
        raise ReconError(f"There is no message {quoted(message_id)}. `recon outbox` lists them.")
    if rows[0]["state"] not in allowed_from:
        raise ReconError(
            f"Message {message_id} is {rows[0]['state']}, so it is too late or early to {what} it."
        )
    by_person = state == MessageState.WITHDRAWN
    if not by_person and lacks_address(rows[0]):
        if not is_address(address := address.strip()):
            problem = f"{quoted(address)} is not one" if address else "Give one"
            raise ReconError(f"The message {quoted(rows[0]['subject'])} needs an e-mail address. {problem}.")
        rows[0]["recipient"] = address
    return change(
        db, rows, state, actor, withdrawn_by_person=by_person, next_attempt_at=clock.now(), note=""
    )[0]


def change(
    db: Connection,
    messages: Sequence[Row],
    state: MessageState | None,
    actor: str = audit.SYSTEM,
    **values: object,
) -> list[Row]:
    """Stores and audits the messages. If `state` is None, each keeps the state that it has."""
    rows = [{**message, **values, "state": state or message["state"]} for message in messages]
    if rows:
        MESSAGES.upsert(db, rows)
        case_ids = [row["case_id"] for row in rows if row["case_id"]]
        owners = select(db, "SELECT case_id, workflow FROM cases WHERE case_id IN ?", [case_ids or [""]])
        workflows = {owner["case_id"]: owner["workflow"] for owner in owners}
        entries = [
            _entry(row, old["state"], workflows.get(row["case_id"], ""), actor)
            for old, row in zip(messages, rows, strict=True)
        ]
        audit.record(db, entries)
    return rows


def _queue(db: Connection, wanted: dict[str, Row]) -> None:
    stored = {row["message_id"]: row for row in MESSAGES.rows(db, message_id=list(wanted))}
    change(db, [row for key, row in wanted.items() if key not in stored or _replaces(row, stored[key])], None)


def _replaces(fresh: Row, stored: Row) -> bool:
    """An unsent message is replaced when its draft changes, and then needs approving again."""
    if stored["state"] == MessageState.WITHDRAWN:
        return not stored["withdrawn_by_person"]
    return stored["state"] in _UNSENT and any(fresh[k] != stored[k] for k in ("case_id", "subject", "body"))


def _message_id(discrepancy: object, recipient: str) -> str:
    return digest(discrepancy, recipient.casefold())[:16]


def _row(discrepancy: object, case_id: str | None, draft: Draft, mail: MailSettings) -> Row:
    state = MessageState.HELD if mail.hold or draft.needs_approval else MessageState.QUEUED
    addressed = is_address(draft.recipient)
    return {
        "message_id": _message_id(discrepancy, draft.recipient),
        "case_id": case_id,
        "recipient": one_line(draft.recipient),
        "subject": one_line(draft.subject, 250),
        "body": printable(draft.body),
        "state": state if addressed else MessageState.FAILED,
        "withdrawn_by_person": False,
        "queued_at": clock.now(),
        "attempts": 0,
        "next_attempt_at": clock.now(),
        "sent_at": None,
        "note": "" if addressed else "The recipient is not an e-mail address.",
        "file_name": None,
    }


def _entry(message: Row, was: str, workflow: str, actor: str) -> audit.Entry:
    detail = {name: message[name] for name in ("message_id", "recipient", "subject", "note")}
    detail |= {"was": was, "body_digest": digest(message["body"])}
    subject = message["case_id"] or message["message_id"]
    return audit.Entry(f"message_{message['state']}", workflow, subject, detail, actor)

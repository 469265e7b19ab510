from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from recon_dagster.casebook.mail import outbox as messages
from recon_dagster.casebook.models import MessageState
from recon_dagster.casebook.settings import MailSettings
from recon_dagster.casebook.tables import MESSAGES
from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted
from recon_dagster.desk.serving.visit import Field, PageNumber, Submitting, Visit, Visiting, status_of
from recon_dagster.warehouse.tables import Row, select

router = APIRouter()
View = Literal["waiting", "queued", "sent", "withdrawn"]
_PAGE_SIZE = 50
_VIEWS = {
    "waiting": (MessageState.HELD, MessageState.FAILED, MessageState.UNCERTAIN),
    "queued": (MessageState.QUEUED, MessageState.SENDING),
    "sent": (MessageState.SENT, MessageState.WRITTEN),
    "withdrawn": (MessageState.WITHDRAWN,),
}
_DONE = {"approve": "Approved", "withdraw": "Withdrew", "resend": "Queued"}


@router.get("/outbox")
def outbox(visit: Visiting, view: View = "waiting", page: PageNumber = 1) -> Response:
    return _page(visit, view, page)


@router.post("/outbox")
def act(
    visit: Submitting,
    action: Annotated[Literal["approve", "withdraw", "resend"], Form()],
    selected: Annotated[list[str], Form(default_factory=list)],
    address: Field = "",
    view: View = "waiting",
) -> Response:
    actor = visit.actor
    try:
        if not selected:
            raise ReconError("Select at least one message.")
        with visit.workspace.warehouse.transaction() as db:
            for entry in selected:
                message_id = entry.partition(":")[0]
                # A re-run may rewrite a held message, and approval is for the text that was read.
                if any(_version(row) != entry for row in MESSAGES.rows(db, message_id=message_id)):
                    raise ReconError("A message has changed since you opened the page. Read it again.")
                messages.request(db, message_id, action, actor, address)
    except ReconError as error:
        return _page(visit, view, 1, status_of(error), f"Nothing was changed. {error}")
    if action != "withdraw":
        visit.start_run()  # even where Dagster is named, since its daemon may be down
    return visit.redirect(f"/outbox?view={view}", f"{_DONE[action]} {counted(len(selected), 'message')}.")


def _version(message: Row) -> str:
    return f"{message['message_id']}:{digest(message['subject'], message['body'])[:12]}"


def _page(visit: Visit, view: View, page: int, status: int = 200, error: str = "") -> Response:
    with visit.workspace.warehouse.read() as db:
        by_state = dict(db.execute("SELECT state, count(*) FROM messages GROUP BY state").fetchall())
        listed = select(
            db,
            "FROM messages WHERE state IN ? ORDER BY queued_at DESC, message_id LIMIT ? OFFSET ?",
            [list(map(str, _VIEWS[view])), _PAGE_SIZE, (page - 1) * _PAGE_SIZE],
        )
    return visit.page(
        "outbox.html",
        status,
        error=error,
        view=view,
        page=page,
        size=_PAGE_SIZE,
        totals={name: sum(by_state.get(state, 0) for state in states) for name, states in _VIEWS.items()},
        messages=[
            message | {"version": _version(message), "lacks_address": messages.lacks_address(message)}
            for message in listed
        ],
        mail=visit.workspace.settings(MailSettings),
    )

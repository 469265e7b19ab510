"""Month-end: the months, one month's figures, and carrying, closing, signing and reopening."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.responses import FileResponse

from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import counted
from recon_dagster.desk.reports.pack import get_pack
from recon_dagster.desk.serving.visit import Field, Submitting, Visit, Visiting, status_of
from recon_dagster.engine.contract import Step
from recon_dagster.engine.periods import closing, listings
from recon_dagster.engine.periods.month import checked_period
from recon_dagster.engine.periods.records import packs_made
from recon_dagster.engine.periods.status import list_periods, period_status

router = APIRouter(prefix="/periods")
Flag = Annotated[bool, Form()]


@router.get("")
def periods(visit: Visiting, month: str = "") -> Response:
    if month:
        return visit.redirect(f"/periods/{checked_period(month)}")
    with visit.workspace.warehouse.read() as db:
        listed = list_periods(visit.workspace, db)
    return visit.page("periods/periods.html", periods=listed)


@router.get("/{period}")
def month(visit: Visiting, period: str, workflow: str = "") -> Response:
    return _page(visit, period, workflow)


@router.get("/{period}/pack")
def pack(visit: Visiting, period: str, workflow: str = "", close: int | None = None) -> FileResponse:
    made = get_pack(visit.workspace, period, workflow, close)
    headers = {"X-Pack-Fingerprint": made.fingerprint}
    return FileResponse(made.path, filename=made.name, media_type="application/zip", headers=headers)


@router.post("/{period}/carry")
def carry(
    visit: Submitting,
    period: str,
    cases: Annotated[list[str], Form(default_factory=list)],
    workflow: Field = "",
    shown: Field = "",
    reason: Field = "",
    everything: Flag = False,
) -> Response:
    def act(step: Step) -> str:
        pairs = [entry.partition(":") for entry in cases]
        if not everything and not (pairs and all(revision.isdecimal() for *_, revision in pairs)):
            raise ReconError("Select at least one case.")
        seen = None if everything else {case_id: int(revision) for case_id, _, revision in pairs}
        return f"Carried {counted(closing.carry(step, period, workflow, reason, seen), 'case')} forward."

    return _act(visit, period, shown, act)


@router.post("/{period}/close")
def close(
    visit: Submitting, period: str, workflow: Field = "", reason: Field = "", nothing_due: Flag = False
) -> Response:
    def act(step: Step) -> str:
        return listings.outcome(closing.close(step, period, workflow, reason, nothing_due=nothing_due))

    return _act(visit, period, workflow, act)


@router.post("/{period}/sign")
def sign(
    visit: Submitting, period: str, close_ids: Annotated[list[int], Form()], workflow: Field = ""
) -> Response:
    def act(step: Step) -> str:
        return listings.outcome(closing.sign(step, period, workflow, close_ids))

    return _act(visit, period, workflow, act)


@router.post("/{period}/reopen")
def reopen(visit: Submitting, period: str, workflow: Field = "", reason: Field = "") -> Response:
    return _act(
        visit, period, workflow, lambda step: listings.outcome(closing.reopen(step, period, workflow, reason))
    )


def _act(visit: Visit, period: str, workflow: str, act: Callable[[Step], str]) -> Response:
    actor, period = visit.actor, checked_period(period)
    try:
        with visit.workspace.acting(actor) as step:
            notice = act(step)
    except ReconError as error:
        # The page lists the blockers that follow the first line.
        return _page(visit, period, workflow, status_of(error), str(error).partition("\n")[0])
    query = f"?workflow={workflow}" if workflow in visit.workspace.workflows else ""
    return visit.redirect(f"/periods/{period}{query}", notice)


def _page(visit: Visit, period: str, workflow: str, status: int = 200, error: str = "") -> Response:
    with visit.workspace.warehouse.read() as db:
        month = period_status(visit.workspace, db, period, workflow)
        packs = packs_made(db, month.period)
    context = {"month": month, "packs": packs, "workflow": workflow, "here": f"/periods/{month.period}"}
    return visit.page("periods/period.html", status, error=error, listings=listings, **context)

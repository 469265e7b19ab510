"""Month-end in the API. A period is a month, as YYYY-MM."""

from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict

from recon_dagster.desk.pages import periods as pages
from recon_dagster.desk.serving.visit import Visiting
from recon_dagster.engine.periods import closing, status
from recon_dagster.engine.periods.models import ListedPeriod, Status

router = APIRouter(prefix="/periods")


class _Request(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")

    workflow: str = ""
    """Only this one. Default: all that are in use."""


class Carrying(_Request):
    reason: str
    """Why they may stay open."""
    cases: list[str] | None
    """Their ids, or null for all that are not yet carried."""


class Closing(_Request):
    reason: str = ""
    nothing_due: bool = False
    """Closes a month that has no result. It needs a reason."""


class Signing(_Request):
    close_ids: list[int] = []
    """If given, it is refused unless these are the closes that await a signature."""


class Reopening(_Request):
    reason: str


@router.get("")
def list_periods(visit: Visiting) -> list[ListedPeriod]:
    """Each month that has a result or a close, the latest first."""
    with visit.workspace.warehouse.read() as db:
        return status.list_periods(visit.workspace, db)


@router.get("/{period}")
def get_period(visit: Visiting, period: str, workflow: str = "") -> Status:
    """A month's figures, and what stands in the way of closing it."""
    with visit.workspace.warehouse.read() as db:
        return status.period_status(visit.workspace, db, period, workflow)


@router.post("/{period}/carry")
def carry_cases(visit: Visiting, period: str, request: Carrying) -> Status:
    """Carries open cases into the next month."""
    named = None if request.cases is None else dict.fromkeys(request.cases)
    with visit.acting() as step:
        closing.carry(step, period, request.workflow, request.reason, named)
    return get_period(visit, period, request.workflow)


@router.post("/{period}/close")
def close_period(visit: Visiting, period: str, request: Closing) -> Status:
    """Freezes the month. It takes effect when another person signs."""
    with visit.acting() as step:
        closing.close(step, period, request.workflow, request.reason, nothing_due=request.nothing_due)
    return get_period(visit, period, request.workflow)


@router.post("/{period}/sign")
def sign_period(visit: Visiting, period: str, request: Signing) -> Status:
    """Lets a close take effect, unless its figures have changed since."""
    with visit.acting() as step:
        closing.sign(step, period, request.workflow, request.close_ids)
    return get_period(visit, period, request.workflow)


@router.post("/{period}/reopen")
def reopen_period(visit: Visiting, period: str, request: Reopening) -> Status:
    """Opens the month again. The close is kept, with its pack."""
    with visit.acting() as step:
        closing.reopen(step, period, request.workflow, request.reason)
    return get_period(visit, period, request.workflow)


@router.get("/{period}/pack", response_class=FileResponse)
def get_pack(visit: Visiting, period: str, workflow: str = "", close: int | None = None) -> FileResponse:
    """The auditor's zip, with its fingerprint in `X-Pack-Fingerprint`. `close` names an earlier close."""
    return pages.pack(visit, period, workflow, close)

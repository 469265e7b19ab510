from fastapi import APIRouter, Response

from recon_dagster.casebook.decisions import is_above_threshold
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core.errors import ReconError
from recon_dagster.desk.serving.visit import Field, Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work.sources import get_change
from recon_dagster.engine.plan import plan
from recon_dagster.engine.sources.changes import Change
from recon_dagster.engine.sources.differences import differences
from recon_dagster.engine.sources.saving import save_change
from recon_dagster.workspace.inbox import list_inbox

router = APIRouter(prefix="/changes/{change_id}")


@router.get("")
def change(visit: Visiting, change_id: str) -> Response:
    return _page(visit, get_change(visit.workspace, change_id))


@router.post("")
def save(visit: Submitting, change_id: str, reason: Field = "") -> Response:
    actor, change = visit.actor, get_change(visit.workspace, change_id)
    try:
        outcome = save_change(visit.workspace, change, reason, actor)
    except ReconError as error:
        return _page(visit, change, status_of(error), str(error))
    if outcome.state == "saved":
        visit.start_run()
    notice = "Nothing is saved yet: things have moved on, and this is what it would do now."
    return visit.redirect(f"/sources/changes/{outcome.id}", notice * (outcome.id != change.id))


def _page(visit: Visit, change: Change, status: int = 200, error: str = "") -> Response:
    workspace, running = visit.workspace, visit.desk.runner.is_busy
    workflow = workspace.workflows[change.workflow]
    is_pending = change.state == "saved" and (
        any(arrival.is_under(workflow.name) for arrival in list_inbox(workspace.inbox))
        or bool(plan(workspace, [workflow]))
    )
    return visit.page(
        "sources/change.html",
        status,
        error=error,
        change=change,
        workflow=workflow,
        differences=differences(workspace, change),
        needs_second_person=is_above_threshold(change.at_stake, workspace.settings(CasebookSettings)),
        is_pending=is_pending,
        running=running,
    )

from typing import get_args

from fastapi import APIRouter, Response

from recon_dagster.desk.serving.visit import Submitting, Visiting
from recon_dagster.desk.work.overview import delivery_troubles, open_case_trend, standings
from recon_dagster.engine.cases import causes, rule_figures
from recon_dagster.workspace.inbox import list_inbox

router = APIRouter()
_TROUBLES_SHOWN = 8
_LEADING_SHOWN = 5
_PROPOSALS_SHOWN = 3


@router.get("/")
def overview(visit: Visiting) -> Response:
    with visit.workspace.warehouse.read() as db:
        found = standings(visit.workspace, db)
        trends = {name: open_case_trend(db, name) for name in found}
        troubles = delivery_troubles(db, _TROUBLES_SHOWN)
        leading = {by: causes.leading(causes.tallies(db, by), _LEADING_SHOWN) for by in get_args(causes.By)}
        proposals = rule_figures.proposals(db)[:_PROPOSALS_SHOWN]
    shown: dict[str, object] = {"standings": list(found.values()), "trends": trends, "troubles": troubles}
    shown |= {"leading": leading, "proposals": proposals, "days": causes.DAYS}
    return visit.page("overview.html", 200, unread=len(list_inbox(visit.workspace.inbox)), **shown)


@router.post("/")
def run_now(visit: Submitting) -> Response:
    visit.start_run()
    return visit.redirect(visit.came_from(), "A run has started.")

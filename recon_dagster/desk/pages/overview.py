from fastapi import APIRouter, Response

from recon_dagster.desk.overview import delivery_troubles, open_case_trend, standings
from recon_dagster.desk.visit import Visiting

router = APIRouter()
_TROUBLES_SHOWN = 8


@router.get("/")
def overview(visit: Visiting) -> Response:
    with visit.workspace.warehouse.read() as db:
        found = standings(visit.workspace, db)
        trends = {name: open_case_trend(db, name) for name in found}
        troubles = delivery_troubles(db, _TROUBLES_SHOWN)
    return visit.page("overview.html", standings=list(found.values()), trends=trends, troubles=troubles)

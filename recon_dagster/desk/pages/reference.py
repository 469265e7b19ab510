from fastapi import APIRouter, Response

from recon_dagster.desk.serving.visit import Visiting

router = APIRouter()


@router.get("/docs")
def reference(visit: Visiting) -> Response:
    return visit.page("reference.html", api=visit.request.app.openapi())

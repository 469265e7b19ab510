from typing import Annotated

from fastapi import APIRouter, File, Response, UploadFile

from recon_dagster.core.errors import ReconError
from recon_dagster.desk.serving.visit import Field, PageNumber, Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work.results import NotFoundError, get_workflow
from recon_dagster.desk.work.sources import offer_pair, tables_among
from recon_dagster.engine.cases import answering
from recon_dagster.engine.intake.delivery_cases import standing_refusals
from recon_dagster.engine.sources import reference
from recon_dagster.engine.sources.listing import described, list_sources

router = APIRouter()
_PAGE_SIZE = 20


def sources(visit: Visiting, workflow: str = "", page: PageNumber = 1) -> Response:
    workspace = visit.workspace
    own = get_workflow(workspace, workflow or next(iter(workspace.workflows), ""))
    every = list(list_sources(workspace, own))
    with workspace.warehouse.read() as db:
        refused = standing_refusals(db, own.name)[-_PAGE_SIZE:]
    return visit.page(
        "sources/sources.html",
        workflow=own,
        sources=[described(workspace, source) for source in every[(page - 1) * _PAGE_SIZE :][:_PAGE_SIZE]],
        unmapped=tables_among(workspace, (delivery.delivery_id for delivery in refused)),
        files=[(kind, reference.present(workspace, kind)) for kind in own.sources.reference],
        profiles=reference.profile_names(workspace, own),
        paging=(page, _PAGE_SIZE, len(every)),
    )


@router.post("/answers/{answer_id}")
def forget(visit: Submitting, answer_id: str) -> Response:
    with visit.acting() as step:
        answer = answering.forget(step, answer_id)
    visit.resume()
    return visit.redirect(f"/sources?workflow={answer.workflow}", "Forgotten. Its question is asked again.")


@router.get("/new/{workflow}")
def new(visit: Visiting, workflow: str) -> Response:
    return _new(visit, workflow)


@router.post("/new/{workflow}")
def begin(
    visit: Submitting,
    workflow: str,
    files: Annotated[list[UploadFile], File()],
    name: Field = "",
    kind: Field = "",
) -> Response:
    own = get_workflow(visit.workspace, workflow)
    try:
        offer_id = offer_pair(visit.workspace, own, name, kind, files, visit.actor)
    except ReconError as error:
        return _new(visit, workflow, name, status_of(error), str(error))
    return visit.redirect(f"/sources/mapping/upload/{offer_id}")


def _new(visit: Visit, workflow: str, name: str = "", status: int = 200, error: str = "") -> Response:
    if not (own := get_workflow(visit.workspace, workflow)).sources.pairing:
        raise NotFoundError(f"{own.title} needs nothing set up first. Upload its files.")
    return visit.page("sources/new.html", status, workflow=own, name=name, error=error)

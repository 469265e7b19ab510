from typing import Annotated

from fastapi import APIRouter, Path, Response

from recon_dagster.casebook.models import LineState
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core.errors import ReconError
from recon_dagster.desk.serving.visit import PageNumber, Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work.results import NotFoundError
from recon_dagster.engine.cases import write_off_batches
from recon_dagster.engine.cases.write_offs import lines_where

router = APIRouter()
Batch = Annotated[int, Path(ge=1, lt=2**63)]
_PAGE_SIZE = 50
_DUE_SHOWN = 200


@router.get("/write-offs")
def write_offs(visit: Visiting, page: PageNumber = 1) -> Response:
    return _page(visit, page)


@router.post("/write-offs")
def export(visit: Submitting) -> Response:
    try:
        done = write_off_batches.export(visit.workspace, visit.actor)
    except ReconError as error:
        return _page(visit, 1, status_of(error), str(error))
    return visit.redirect("/write-offs", done.words)


@router.get("/write-offs/{batch}.csv")
def batch_file(visit: Visiting, batch: Batch) -> Response:
    with visit.workspace.warehouse.read() as db:
        lines = lines_where(db, batch=batch)
    if not lines:
        raise NotFoundError(f"There is no batch {batch} of write-offs.")
    saved_as = {"Content-Disposition": f'attachment; filename="{write_off_batches.file_name(batch)}"'}
    return Response(write_off_batches.batch_csv(lines), headers=saved_as, media_type="text/csv")


def _page(visit: Visit, page: int, status: int = 200, error: str = "") -> Response:
    with visit.workspace.warehouse.read() as db:
        due, batches = lines_where(db, state=LineState.DUE.value), write_off_batches.batches(db)
    return visit.page(
        "routine/write_offs.html",
        status,
        error=error,
        due=due[:_DUE_SHOWN],
        due_total=len(due),
        batches=batches[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE],
        paging=(page, _PAGE_SIZE, len(batches)),
        has_accounts=bool(visit.workspace.settings(CasebookSettings).write_off_accounts),
    )

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.responses import FileResponse
from starlette.datastructures import UploadFile

from recon_dagster.casebook.cases import HOW_DECIDED
from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.core.errors import ReconError
from recon_dagster.desk.serving.visit import Field, PageNumber, Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work.cures import Cure, cure_for, known_subfolders, uncured_files
from recon_dagster.desk.work.uploads import Dropped, Upload, follow, receive
from recon_dagster.engine.intake import deliveries, withdrawals
from recon_dagster.warehouse.tables import select
from recon_dagster.workspace.tables import DELIVERIES, Delivery, DeliveryState

router = APIRouter()
_PAGE_SIZE = 25
_CASES_SHOWN = 100
_CURES_SHOWN = 20
DeliveryId = Annotated[int, Path(ge=1, lt=2**63)]


async def _dropped(request: Request, visit: Visiting, subfolder: Field = "") -> list[Dropped]:
    """Each file field is named after its inbox folder. One left empty is sent without a file name."""
    fields = (await request.form()).multi_items()
    # Of two sides the first is our own, so the form asks for a subfolder of the last.
    divided = {workflow.intake.folders[-1] for workflow in visit.workspace.workflows.values()}
    return [
        Dropped(folder, file.filename, file.file, subfolder if folder in divided or "*" in folder else "")
        for folder, file in fields
        if isinstance(file, UploadFile) and file.filename
    ]


@router.get("/uploads")
def uploads(visit: Visiting, workflow: str = "", page: PageNumber = 1) -> Response:
    return _page(visit, workflow, page)


@router.post("/uploads")
def upload(
    visit: Submitting,
    files: Annotated[list[Dropped], Depends(_dropped)],
    workflow: str = "",
) -> Response:
    try:
        upload_id = receive(visit.workspace, files, visit.actor)
    except ReconError as error:
        return _page(visit, workflow, 1, status_of(error), str(error))
    visit.start_run()
    return visit.redirect(f"/uploads/{upload_id}")


@router.get("/uploads/{upload_id}")
def progress(visit: Visiting, upload_id: str, waited: bool = False) -> Response:
    # Read first: a run that ends between the two looks must not make finished work seem stalled.
    was_busy = visit.desk.runner.is_busy
    followed = follow(visit.workspace, upload_id)
    with visit.workspace.warehouse.read() as db:
        cases = select(
            db,
            f"""
            SELECT case_id AS id, workflow, subject, kind, severity, state, summary, cash, currency, owner,
                   due_on, partition_key = '~questions' AS is_question, count(*) OVER () AS total,
                   count(*) FILTER (closed_at IS NULL) OVER () AS still_open,
                   action, rule, NULL AS put_off_until
            FROM cases LEFT JOIN {HOW_DECIDED} USING (decision_id)
            WHERE workflow = $1 AND (closed_at IS NULL OR closed_at >= $3) AND (
                partition_key IN (SELECT unnest($2::VARCHAR[]))
                OR case_id IN (SELECT case_id FROM raised_questions WHERE place IN (SELECT unnest($2)))
                -- A question about a whole file holds no result.
                OR (partition_key = '~questions' AND opened_at >= $3)
            )
            ORDER BY closed_at IS NULL, due_on, subject, case_id LIMIT $4
            """,
            [
                followed.workflow,
                [r["partition_key"] for r in followed.results],
                followed.uploaded_at,
                _CASES_SHOWN,
            ],
        )
    advice = _advice(visit, followed, any(case["is_question"] for case in cases))
    # Someone who has watched the upload goes straight on, if one table's mapping is all that is wrong.
    if waited and visit.visitor and visit.visitor.may_decide and len(advice["cures"]) == 1:
        (cure,) = advice["cures"].values()
        if cure.has_mapping_page and cure.delivery.note and not cure.lacks_subfolder:
            return visit.redirect(f"/sources/mapping/delivery/{cure.delivery.delivery_id}")
    return visit.page("uploads/upload.html", upload=followed, cases=cases, running=was_busy, **advice)


def _advice(visit: Visit, upload: Upload, has_questions: bool) -> dict[str, Any]:
    """A file that was read without any doubt is not second-guessed."""
    workflow = visit.workspace.workflows.get(upload.workflow)
    if upload.state != "done" or not workflow:
        return {"cures": {}, "uncured": [], "subfolders": [], "mappable": []}
    ids = [file["delivery_id"] for file in upload.files]
    with visit.workspace.warehouse.read() as db:
        rows = DELIVERIES.rows(
            db, delivery_id=ids, state=[DeliveryState.LOADED.value, DeliveryState.REFUSED.value]
        )
        uncured, subfolders = uncured_files(db, workflow.name, min(ids)), known_subfolders(db, workflow)
    compared = {result["partition_key"] for result in upload.results if result["compared"]}
    cures: dict[int, Cure] = {}
    mappable = []
    for delivery in (Delivery(**row) for row in rows):
        is_idle = compared.isdisjoint(delivery.partition_keys)
        if (delivery.note or is_idle or has_questions) and len(cures) < _CURES_SHOWN:
            cure = cure_for(visit.workspace, delivery)
            mappable += [delivery.delivery_id] * (has_questions and cure.has_mapping_page)
            if cure.is_needed or (cure.seems and not compared and not workflow.intake.within):
                cures[delivery.delivery_id] = cure
    has_sound_file = any(row["state"] == "loaded" and row["delivery_id"] not in cures for row in rows)
    uncured = uncured if has_sound_file else []
    return {"cures": cures, "uncured": uncured, "subfolders": subfolders, "mappable": mappable}


@router.post("/uploads/{upload_id}")
def run_again(visit: Submitting, upload_id: str) -> Response:
    followed = follow(visit.workspace, upload_id)
    visit.start_run()
    return visit.redirect(f"/uploads/{followed.id}")


@router.get("/deliveries/{delivery_id}")
def delivered_file(visit: Visiting, delivery_id: DeliveryId) -> Response:
    """Always as a download of no known type, so that a delivered e-mail or page is never rendered."""
    with visit.workspace.warehouse.read() as db:
        delivery = deliveries.get_delivery(db, delivery_id)
    path = visit.workspace.delivered_file(delivery).path
    return FileResponse(path, filename=delivery.file_name, media_type="application/octet-stream")


@router.post("/deliveries/{delivery_id}/withdrawal")
def withdraw(visit: Submitting, delivery_id: DeliveryId, reason: Field = "") -> Response:
    outcome = withdrawals.withdraw(visit.workspace, delivery_id, reason, visit.actor)
    with visit.workspace.warehouse.read() as db:
        workflow = deliveries.get_delivery(db, delivery_id).workflow
    visit.resume()
    return visit.redirect(visit.came_from(f"/uploads?workflow={workflow}"), outcome)


@router.post("/deliveries/{delivery_id}/move")
def move(visit: Submitting, delivery_id: DeliveryId, folder: Field, subfolder: Field = "") -> Response:
    """Uploads the archived file again, in the right place, and withdraws it from the wrong one."""
    actor = visit.actor
    with visit.workspace.warehouse.read() as db:
        delivery = deliveries.get_delivery(db, delivery_id)
    if delivery.state not in (DeliveryState.LOADED, DeliveryState.REFUSED):
        raise ConflictError(f"{delivery.file_name} is {delivery.state} by now, so it was not moved.")
    with visit.workspace.delivered_file(delivery).path.open("rb") as content:
        upload_id = receive(visit.workspace, [Dropped(folder, delivery.file_name, content, subfolder)], actor)
    place = f"{folder}/{subfolder}".rstrip("/")
    outcome = withdrawals.withdraw(visit.workspace, delivery_id, f"Moved to {place}.", actor)
    visit.start_run()
    return visit.redirect(f"/uploads/{upload_id}", f"{outcome} It is being read in {place}.")


def _page(visit: Visit, name: str, page: int, status: int = 200, error: str = "") -> Response:
    """A name that is no workflow's stands for the replies."""
    workflow = visit.workspace.workflows.get(name or next(iter(visit.workspace.workflows), ""))
    with visit.workspace.warehouse.read() as db:
        listed = select(
            db,
            "SELECT * EXCLUDE (partition_keys), count(*) OVER () AS total FROM deliveries WHERE workflow = ? "
            "ORDER BY delivery_id DESC LIMIT ? OFFSET ?",
            [workflow.name if workflow else "casebook", _PAGE_SIZE, (page - 1) * _PAGE_SIZE],
        )
        subfolders = known_subfolders(db, workflow) if workflow else []
    shown = {"workflow": workflow, "deliveries": listed, "page": page, "size": _PAGE_SIZE}
    return visit.page("uploads/uploads.html", status, error=error, subfolders=subfolders, **shown)

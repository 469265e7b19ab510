from pathlib import Path, PurePosixPath
from typing import Annotated

from fastapi import APIRouter, File, Response, UploadFile
from fastapi.responses import FileResponse

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.desk.serving.visit import Field, PageNumber, Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work import sources
from recon_dagster.desk.work.results import NotFoundError, get_workflow
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.sources import changes, reference, subjects
from recon_dagster.formats.tables.grids import WORKBOOK_STARTS

router = APIRouter()
_PAGE_SIZE = 100


@router.get("/reference/{name}")
def reference_file(visit: Visiting, name: str, q: str = "", page: PageNumber = 1) -> Response:
    return _page(visit, name, q, page)


@router.post("/reference/{name}")
def replace(visit: Submitting, name: str, file: Annotated[UploadFile | None, File()] = None) -> Response:
    workspace, actor = visit.workspace, visit.actor
    workflow, kind = sources.get_kind(workspace, name)
    try:
        upload = sources.kept(workspace, file)
        sources.replacement(workspace, name, upload)
        try:
            is_clear = not sources.checked(workspace, name, upload).questions
        except ReconError:
            if not kind.place:
                raise
            is_clear = False
        if is_clear:
            return visit.redirect(f"/sources/changes/{sources.try_replacing(workspace, name, upload, actor)}")
    except ReconError as error:
        return _page(visit, name, status=status_of(error), error=f"{error} Nothing was replaced.")
    offer_id = subjects.offer(workspace, workflow.name, [upload], actor, reference=name)
    return visit.redirect(f"/sources/mapping/upload/{offer_id}")


@router.get("/files/{workflow}")
def profile(visit: Visiting, workflow: str, path: str) -> Response:
    own = get_workflow(visit.workspace, workflow)
    if path not in reference.profile_names(visit.workspace, own):
        raise NotFoundError(f"There is no profile {quoted(path)}.")
    with visit.workspace.warehouse.read() as db:
        versions = [row for row in reference.versions(db, own.name) if row["path"] == path]
    text = (visit.workspace.reference / path).read_text(encoding="utf-8-sig", errors="replace")
    return visit.page("sources/profile.html", workflow=own, name=path, text=text, versions=versions)


@router.get("/files/{workflow}/download")
def download(visit: Visiting, workflow: str, path: str = "", sha256: str = "") -> Response:
    """The present file, or a version by its hash."""
    workspace, own = visit.workspace, get_workflow(visit.workspace, workflow)
    if sha256:
        path = sources.version_of(workspace, own, sha256)["path"]
    return as_download(
        workspace.archive.path(sha256, path) if sha256 else _present(workspace, own, path), path
    )


@router.post("/files/{workflow}/removal")
def remove(visit: Submitting, workflow: str, path: Field) -> Response:
    workspace, own, actor = visit.workspace, get_workflow(visit.workspace, workflow), visit.actor
    _present(workspace, own, path)
    change_id = changes.try_change(workspace, own, f"Remove reference/{path}", {path: None}, actor)
    return visit.redirect(f"/sources/changes/{change_id}")


def as_download(content: Path, name: str) -> FileResponse:
    """Of no known type, so that it is never rendered. A workbook may be stored as accounts.csv."""
    with content.open("rb") as stream:
        is_workbook = stream.read(4).startswith(WORKBOOK_STARTS[0])
    path = PurePosixPath(name)
    path = path.with_suffix(".xlsx") if is_workbook and path.suffix == ".csv" else path
    return FileResponse(content, filename=path.name, media_type="application/octet-stream")


def _present(workspace: Workspace, workflow: Workflow, name: str) -> Path:
    tables = (path for kind in workflow.sources.reference for path in reference.removal(workspace, kind))
    if name not in (*tables, *reference.profile_names(workspace, workflow)):
        raise NotFoundError(f"There is no file {quoted(name)} in reference/.")
    return workspace.reference / name


def _page(
    visit: Visit, name: str, q: str = "", page: int = 1, status: int = 200, error: str = ""
) -> Response:
    workspace = visit.workspace
    workflow, kind = sources.get_kind(workspace, name)
    paths, table, fault = list(reference.removal(workspace, kind)), None, ""
    with workspace.warehouse.read() as db:
        versions = reference.versions_of(db, workflow, kind)
    try:
        if paths:
            table = reference.rows_of(workspace, paths[0], q, (page - 1) * _PAGE_SIZE, _PAGE_SIZE)
    except ReconError as unread:
        fault = str(unread)
    shown = {"workflow": workflow, "kind": kind, "paths": paths, "versions": versions, "table": table}
    paging = {"q": q, "page": page, "size": _PAGE_SIZE}
    return visit.page("sources/reference.html", status, error=error, fault=fault, **shown, **paging)

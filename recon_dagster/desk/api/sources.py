"""Sources and reference data in the API."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, File, Response, UploadFile
from pydantic import BaseModel, Field

from recon_dagster.core.canonical import to_json
from recon_dagster.desk.pages.sources.reference import as_download
from recon_dagster.desk.serving.visit import Visiting
from recon_dagster.desk.work import sources
from recon_dagster.desk.work.results import NotFoundError
from recon_dagster.engine.bench import Money
from recon_dagster.engine.sources import reference, saving
from recon_dagster.engine.sources.listing import described, list_sources

router = APIRouter()


class Source(BaseModel):
    workflow: str
    name: str
    files: int = Field(description="How many of its deliveries count.")
    last_file: str | None
    last_received_at: datetime | None
    profile: str = Field(description="Its path under reference/, or empty.")
    unused_columns: list[str]
    answers: list[str] = Field(description="The ids of its remembered answers.")


class ReferenceVersion(BaseModel):
    path: str
    sha256: str
    recorded_at: datetime
    saved_by: str | None = Field(description="Null for a file that was put there on disk.")


class ReferenceFile(BaseModel):
    name: str
    workflow: str
    path: str | None = Field(description="Under reference/. Null until one is uploaded.")
    versions: list[ReferenceVersion] = Field(description="The latest first.")


class ReferenceChange(BaseModel):
    id: str
    workflow: str
    title: str
    state: Literal["tried", "awaiting_confirmation", "saved"]
    opens: int = Field(description="How many cases it opens.")
    closes: int
    changes: int = Field(description="How many open cases get other figures.")
    cash_closed: dict[str, Money]
    cash_set_aside: dict[str, Money]
    loosened: list[str] = Field(description="Fields no longer read, and terms that may let more pass.")
    untried: int = Field(description="Results that wait for an outside system, and so were not tried.")


class ChangeReason(BaseModel):
    reason: str = Field("", description="Needed where a second person must confirm.")


@router.get("/sources")
def list_all_sources(visit: Visiting) -> list[Source]:
    """Each source with its last delivery, its profile, its unused columns and its answers."""
    workspace = visit.workspace
    found = (own for workflow in workspace.workflows.values() for own in list_sources(workspace, workflow))
    return [
        Source.model_validate(
            vars(own)
            | {"last_file": own.last and own.last.file_name, "answers": [row["id"] for row in own.answers]}
            | {"last_received_at": own.last and own.last.received_at}
        )
        for own in (described(workspace, source) for source in found)
    ]


@router.get("/reference")
def list_reference(visit: Visiting) -> list[ReferenceFile]:
    """The reference files that the workflows take, with their versions."""
    workspace = visit.workspace
    with workspace.warehouse.read() as db:
        rows = [
            {"name": kind.name, "workflow": workflow.name}
            | {"path": next(iter(reference.removal(workspace, kind)), None)}
            | {"versions": reference.versions_of(db, workflow, kind)}
            for workflow, kind in reference.kinds(workspace)
        ]
    return list(map(ReferenceFile.model_validate, rows))


@router.get("/reference/{name}", response_class=Response)
def download_reference(visit: Visiting, name: str, sha256: str = "") -> Response:
    """The present file, or the version with this hash."""
    workflow, kind = sources.get_kind(visit.workspace, name)
    if sha256:
        path = sources.version_of(visit.workspace, workflow, sha256)["path"]
        return as_download(visit.workspace.archive.path(sha256, path), path)
    if not (paths := reference.present(visit.workspace, kind)):
        raise NotFoundError(f"No file of {kind.title.lower()} has been uploaded.")
    return as_download(paths[0], paths[0].name)


@router.post("/reference/{name}", status_code=201)
def try_reference(visit: Visiting, name: str, file: Annotated[UploadFile, File()]) -> ReferenceChange:
    """Checks a new reference file, and says what it would open and close. Nothing is replaced yet."""
    actor, workspace = visit.actor, visit.workspace
    sources.get_kind(workspace, name)
    upload = sources.kept(workspace, file)
    sources.checked(workspace, name, upload)
    return get_change(visit, sources.try_replacing(workspace, name, upload, actor))


@router.get("/changes/{change_id}")
def get_change(visit: Visiting, change_id: str) -> ReferenceChange:
    """A change to reference/ that has been tried."""
    change = sources.get_change(visit.workspace, change_id)
    return ReferenceChange.model_validate_json(
        to_json({**vars(change), **vars(change.effect), **change.effect.counts})
    )


@router.post("/changes/{change_id}")
def save_change(visit: Visiting, change_id: str, given: ChangeReason | None = None) -> ReferenceChange:
    """Saves it and starts a run, or asks for a second person, who sends this too. If it would now do
    something else, nothing is saved, and the reply is a new change in the state `tried`."""
    actor, change = visit.actor, sources.get_change(visit.workspace, change_id)
    outcome = saving.save_change(visit.workspace, change, given.reason if given else "", actor)
    if outcome.state == "saved":
        visit.start_run()
    return get_change(visit, outcome.id)

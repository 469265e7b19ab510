"""Uploads that are looked at before they count, and the way from a file or a case to its mapping page."""

import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from recon_dagster.casebook.models import CaseState
from recon_dagster.casebook.questions import QUESTION_CASES
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import folded
from recon_dagster.desk.work.results import NotFoundError
from recon_dagster.desk.work.uploads import safe_name
from recon_dagster.engine.cases.story import Story
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.intake.delivery_cases import REFERENCE_CASES
from recon_dagster.engine.sources import changes, reference, subjects
from recon_dagster.engine.sources.changes import Change
from recon_dagster.engine.sources.contract import Preview, ReferenceFile
from recon_dagster.engine.sources.trials import incoming_of
from recon_dagster.warehouse.tables import Row
from recon_dagster.workspace.inbox import is_clutter
from recon_dagster.workspace.tables import DELIVERIES, Delivery


def get_kind(workspace: Workspace, name: str) -> tuple[Workflow, ReferenceFile]:
    try:
        return reference.kind_named(workspace, name)
    except ReconError as error:
        raise NotFoundError(str(error)) from error


def get_change(workspace: Workspace, change_id: str) -> Change:
    with workspace.warehouse.read() as db:
        if change := changes.find_change(db, change_id):
            return change
    raise NotFoundError(f"There is no change {quoted(change_id)}.")


def kept(workspace: Workspace, upload: UploadFile | None, folder: str = "") -> Row:
    if not upload or not upload.filename:
        raise ReconError("Choose a file for each side." if folder else "Choose a file.")
    if is_clutter(name := safe_name(upload.filename)):
        raise ReconError(f"{name} is a temporary or system file. Upload the finished file.")
    with TemporaryDirectory(prefix="recon-") as scratch:
        with (path := Path(scratch, "upload")).open("wb") as written:
            shutil.copyfileobj(upload.file, written)
        return subjects.keep(workspace, path, folder, name)


def replacement(workspace: Workspace, name: str, file: Row) -> dict[str, str | None]:
    workflow, kind = get_kind(workspace, name)
    (upload,) = changes.incoming_from(workspace, workflow.name, [file], clock.now())
    return reference.replacement(workspace, kind, upload)


def checked(workspace: Workspace, name: str, file: Row) -> Preview:
    return reference.check(workspace, get_kind(workspace, name)[1], replacement(workspace, name, file))


def try_replacing(workspace: Workspace, name: str, file: Row, actor: str) -> str:
    """For a file that is `checked`. Returns the change's id."""
    workflow, kind = get_kind(workspace, name)
    title = f"Take {kind.title.lower()} from {file['file_name']}"
    return changes.try_change(workspace, workflow, title, replacement(workspace, name, file), actor)


def version_of(workspace: Workspace, workflow: Workflow, sha256: str) -> Row:
    with workspace.warehouse.read() as db:
        if own := [row for row in reference.versions(db, workflow.name) if row["sha256"] == sha256]:
            return own[0]
    raise NotFoundError(f"No file in reference/ had the hash {quoted(sha256)}.")


def offer_pair(
    workspace: Workspace, workflow: Workflow, name: str, kind: str, uploads: Sequence[UploadFile], actor: str
) -> str:
    """The two files of a new reconciliation. Returns the id of their mapping page."""
    pairing = workflow.sources.pairing
    if not pairing or kind not in pairing.kinds:
        raise ReconError("Choose how the two files are compared.")
    if not (name := "-".join(re.findall(r"[^\W_]+", folded(name)))[:60].strip("-")):
        raise ReconError("Give the reconciliation a name with a letter or a digit in it.")
    subjects.require_new(workspace, pairing, name := safe_name(name))
    if len(uploads) != len(pairing.folders):
        raise ReconError("Choose a file for each side.")
    folders = (pattern.replace("*", name) for pattern in pairing.folders)
    files = [kept(workspace, upload, folder) for upload, folder in zip(uploads, folders, strict=True)]
    return subjects.offer(workspace, workflow.name, files, actor, name=name, kind=kind)


def links_from(workflow: Workflow, story: Story) -> dict[str, str]:
    """By label, the pages under Sources on which a case can be looked into or cured."""
    case, files = story.case, workflow.sources.reference
    if change_id := case.kind == changes.KIND and case.figures["change_id"]:
        return {"See what it changes": f"/sources/changes/{change_id}"}
    if case.state != CaseState.OPEN:
        return {}
    if needed := next((own for own in files if own.case_if_missing == case.kind), None):
        return {f"Upload the {needed.title.lower()}": f"/sources/reference/{needed.name}"}
    if case.partition_key == REFERENCE_CASES:
        return {"Open Sources": f"/sources?workflow={workflow.name}"}
    if case.partition_key != QUESTION_CASES or not case.detail["profile_line"]:
        return {}
    pages = [f"reference/{own.name}" for own in files if own.place and own.name == case.figures["source"]]
    tables = (own.delivery for own in story.sources if own.headings)
    pages += [f"delivery/{own.delivery_id}" for own in tables if subjects.may_be_mapped(workflow, own)]
    return {"Open the mapping": f"/sources/mapping/{pages[0]}"} if pages else {}


def tables_among(workspace: Workspace, delivery_ids: Iterable[int]) -> list[Delivery]:
    """The deliveries that have a mapping page."""
    with workspace.warehouse.read() as db:
        rows = DELIVERIES.rows(db, delivery_id=list(delivery_ids), state=["loaded", "refused"])
    tables = []
    for delivery in (Delivery(**row) for row in rows):
        workflow = workspace.workflows.get(delivery.workflow)
        if workflow and (mapper := workflow.sources.mapper) and subjects.may_be_mapped(workflow, delivery):
            with suppress(ReconError):  # such as a file that is not text
                if mapper.place(workspace, incoming_of(workspace, workflow, [delivery])[0]):
                    tables.append(delivery)
    return tables

"""What a mapping page is about: a delivery, a reference file, or files that wait until they are mapped."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from recon_dagster.casebook import audit
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.intake.deliveries import get_delivery
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.engine.sources import reference
from recon_dagster.engine.sources.changes import incoming_from
from recon_dagster.engine.sources.contract import Mapper, Pairing, ReferenceFile
from recon_dagster.engine.sources.trials import incoming_of
from recon_dagster.warehouse.tables import Row, select
from recon_dagster.workspace.tables import Delivery

OFFERED = "files_offered"


@dataclass(frozen=True)
class Subject:
    workflow: Workflow
    name: str
    mapper: Mapper
    files: Sequence[Incoming]
    titles: Sequence[str] = ("",)
    pairing: Pairing | None = None
    note: str = ""  # what is wrong with the delivery as it is read today
    kind: str = ""  # set for a new reconciliation, whose files are delivered when it is saved
    replacing: Mapping[str, str | None] = field(default_factory=dict)  # reference files, as `Change.after`


def of_delivery(workspace: Workspace, delivery_id: int) -> Subject:
    with workspace.warehouse.read() as db:
        delivery = get_delivery(db, delivery_id)
    workflow = workspace.workflows.get(delivery.workflow)
    if not (workflow and (mapper := workflow.sources.mapper) and may_be_mapped(workflow, delivery)):
        raise ReconError(f"{delivery.file_name} is no table that has columns to map.")
    if not (pairing := workflow.sources.pairing):
        name = delivery.folder.removeprefix(f"{workflow.name}/")
        return Subject(
            workflow, name, mapper, incoming_of(workspace, workflow, [delivery]), note=delivery.note
        )
    name = delivery.folder.split("/")[1].lower()
    sides: dict[str, Delivery] = {}
    with workspace.warehouse.read() as db:
        for pattern, title in pairing.folders.items():
            folder = pattern.replace("*", name)
            if delivery.folder.lower() == folder:
                sides[title] = delivery
            elif latest := select(db, _LATEST_IN_FOLDER, [folder]):
                sides[title] = Delivery(**latest[0])
    files = incoming_of(workspace, workflow, list(sides.values()))
    return Subject(workflow, name, mapper, files, list(sides), pairing, delivery.note)


_LATEST_IN_FOLDER = """
    FROM deliveries WHERE lower(folder) = ? AND state IN ('loaded', 'refused') AND sha256 IS NOT NULL
    ORDER BY position DESC LIMIT 1
"""


def may_be_mapped(workflow: Workflow, delivery: Delivery) -> bool:
    """Whether it is archived, and in a folder whose files have profiles."""
    sources, folder = workflow.sources, delivery.folder.lower()
    if sources.pairing:
        # Not a list of opening items within a side's folder, which need not have the side's columns.
        name = "".join(folder.split("/")[1:2])
        is_inside = folder in (own.replace("*", name) for own in sources.pairing.folders)
    else:
        is_inside = any(f"{delivery.folder}/".startswith(f"{own}/") for own in workflow.intake.folders)
    return bool(sources.mapper and delivery.sha256 and is_inside)


def of_reference(workspace: Workspace, name: str, upload: Incoming | None = None) -> Subject:
    """The present file, or the upload that is to replace it."""
    workflow, kind = reference.kind_named(workspace, name)
    if not kind.place:
        raise ReconError(f"{kind.title} are read by their headings, and take no profile.")
    subject = Subject(workflow, kind.title, _mapper_of(kind), [upload] if upload else [])
    if upload:
        return replace(subject, replacing=reference.replacement(workspace, kind, upload))
    if not (paths := reference.present(workspace, kind)):
        raise ReconError(f"No file of {kind.title.lower()} is there to map. Upload one.")
    file = workspace.input_file(paths[0])
    return replace(subject, files=[Incoming(file, "", "", clock.now(), workspace.answers(workflow.name))])


def _mapper_of(kind: ReferenceFile) -> Mapper:
    return Mapper(lambda draft, _: kind.place and kind.place(draft), lambda draft, _: kind.check(draft))


def keep(workspace: Workspace, path: Path, folder: str, file_name: str) -> Row:
    """Archives an uploaded file that is not to be delivered yet."""
    replace(workspace.input_file(path), name=file_name).require_size()
    # This creates a new workspace's warehouse. An archive without one would mean that it was lost.
    with workspace.warehouse.read():
        pass
    return {"folder": folder, "file_name": file_name, "sha256": workspace.archive.put_file(path)}


def offer(workspace: Workspace, workflow: str, files: Sequence[Row], actor: str, **about: str) -> str:
    """Notes files from `keep`, about a `reference` file or about a new reconciliation's `name` and `kind`."""
    offer_id = secrets.token_hex(6)
    with workspace.warehouse.transaction() as db:
        audit.record(db, [audit.Entry(OFFERED, workflow, offer_id, {"files": files, **about}, actor)])
    return offer_id


def of_offer(workspace: Workspace, offer_id: str) -> Subject:
    with workspace.warehouse.read() as db:
        entries = select(db, "FROM audit_log WHERE event = ? AND subject = ?", [OFFERED, offer_id])
    if not entries:
        raise ReconError(f"No files were uploaded as {quoted(offer_id)}.")
    workflow, detail = workspace.workflows[entries[0]["workflow"]], entries[0]["detail"]
    files = incoming_from(workspace, workflow.name, detail["files"], entries[0]["recorded_at"])
    if "reference" in detail:
        return of_reference(workspace, detail["reference"], files[0])
    mapper, pairing = workflow.sources.mapper, workflow.sources.pairing
    assert mapper and pairing
    require_new(workspace, pairing, detail["name"])
    titles = list(pairing.folders.values())
    return Subject(workflow, detail["name"], mapper, files, titles, pairing, kind=detail["kind"])


def require_new(workspace: Workspace, pairing: Pairing, name: str) -> None:
    folders = [pattern.replace("*", name) for pattern in pairing.folders]
    with workspace.warehouse.read() as db:
        is_used = any(select(db, _LATEST_IN_FOLDER, [folder]) for folder in folders)
    if is_used or (workspace.reference / pairing.path(workspace, name)).exists():
        raise ReconError(f"There is a reconciliation {quoted(name)} already. Change it under Sources.")

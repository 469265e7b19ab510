"""What to do about a file that was refused, is faulty, or seems to have gone astray."""

from collections.abc import Sequence
from dataclasses import dataclass

from recon_dagster.core.errors import ReconError
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.intake.delivery_cases import DELIVERY_CASES
from recon_dagster.engine.sources.subjects import may_be_mapped
from recon_dagster.formats.files import MEGABYTE
from recon_dagster.formats.looks import Form, Glance, glance_at
from recon_dagster.warehouse.tables import Connection, Row, select
from recon_dagster.workspace.tables import Delivery, DeliveryState

_LARGEST_GLANCED = 16 * MEGABYTE  # a glance at a workbook reads all of it
_FILES_LISTED = 10


@dataclass(frozen=True)
class Cure:
    delivery: Delivery
    seems: str  # what it seems to be, unless it looks like one of its workflow's files
    belongs_in: Sequence[Workflow]
    has_only_headings: bool
    lacks_subfolder: bool
    has_mapping_page: bool

    @property
    def is_needed(self) -> bool:
        return bool(self.delivery.note or self.belongs_in or self.has_only_headings)


def cure_for(workspace: Workspace, delivery: Delivery) -> Cure:
    seen, own = _glance(workspace, delivery), workspace.workflows.get(delivery.workflow)
    fitting = {
        workflow.name: look.noun
        for workflow in workspace.workflows.values()
        for look in workflow.intake.looks
        if look.fits(seen)
    }
    if delivery.workflow in fitting:
        seems, others = "", []
    else:
        seems, others = next(iter(fitting.values()), seen.wording), list(fitting)
    lacks_subfolder = bool(
        own
        and own.intake.subfolder
        and not own.intake.within
        and own.intake.folders == (delivery.folder,)
        and delivery.state == DeliveryState.REFUSED
        and seen.form not in (Form.UNKNOWN, Form.PDF, Form.PICTURE, Form.WORD)
        and not (others or seen.has_only_headings)
    )
    belongs_in = [workspace.workflows[name] for name in others]
    is_own_table = seen.form is Form.TABLE and not (others or seen.has_only_headings)
    has_mapping_page = bool(own and is_own_table and may_be_mapped(own, delivery))
    return Cure(delivery, seems, belongs_in, seen.has_only_headings, lacks_subfolder, has_mapping_page)


def _glance(workspace: Workspace, delivery: Delivery) -> Glance:
    try:
        file = workspace.delivered_file(delivery)
    except ReconError:
        return Glance(Form.UNKNOWN)
    is_text = file.suffix in (".csv", ".tsv", ".txt")
    return glance_at(file) if is_text or delivery.size_bytes <= _LARGEST_GLANCED else Glance(Form.UNKNOWN)


def uncured_files(db: Connection, workflow: str, before: int) -> list[Row]:
    """The latest of the earlier deliveries whose case is open."""
    return select(
        db,
        """
        SELECT delivery_id, folder, file_name, note, case_id
        FROM (FROM cases WHERE workflow = ? AND partition_key = ? AND state = 'open') AS own
        JOIN deliveries ON delivery_id = (own.detail ->> 'delivery_id')::BIGINT
        WHERE delivery_id < ? ORDER BY delivery_id DESC LIMIT ?
        """,
        [workflow, DELIVERY_CASES, before, _FILES_LISTED],
    )


def known_subfolders(db: Connection, workflow: Workflow) -> list[str]:
    """Those used before and, where a subfolder names a partition, those that files have named."""
    prefix, intake = f"{workflow.intake.folders[-1]}/", workflow.intake
    used = db.execute("SELECT DISTINCT folder FROM deliveries WHERE starts_with(folder, ?)", [prefix])
    names = [folder.removeprefix(prefix) for (folder,) in used.fetchall()]
    if intake.within:
        names = [name.partition("/")[0] for name in names]
    if intake.subfolder.lower() == workflow.partition_noun:
        labels = db.execute("SELECT label FROM partitions WHERE workflow = ?", [workflow.name])
        names += [label for (label,) in labels.fetchall()]
    return sorted({name.casefold(): name for name in names}.values(), key=str.casefold)

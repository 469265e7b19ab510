"""A profile for an unknown layout, proposed by the model and kept only if the arithmetic holds."""

import json
import re
import tempfile
from pathlib import Path

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.dividends.fields import KINDS
from recon_dagster.dividends.models import Side
from recon_dagster.dividends.profiles import Origin, Profile
from recon_dagster.dividends.readers import Validation, read_delivery
from recon_dagster.dividends.settings import Mode
from recon_dagster.intake.excerpts import top_of_table
from recon_dagster.intake.files import InputFile
from recon_dagster.llm.tasks import Shape, Task
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.store import WarehouseSettings, connect
from recon_dagster.warehouse.tables import scalar


class _Column(Shape):
    field: str
    heading: str


class _Mapping(Shape):
    columns: list[_Column]


MAP_COLUMNS = Task(
    "dividend_columns",
    "The document lists the headings of a custodian's dividend file, each with the form of its cells (9 is a "
    "digit, A a letter). Say which heading, copied exactly, holds which of these fields: "
    f"{', '.join(KINDS)}. Leave out any field that the file lacks.",
    _Mapping,
    max_reply_tokens=800,
)


def propose_profile(workspace: Workspace, file: InputFile) -> tuple[Profile, Validation]:
    headings, first_row = top_of_table(file)
    profile = Profile(columns=_ask(workspace, headings, first_row))
    with (
        tempfile.TemporaryDirectory() as spill,
        connect(workspace.settings(WarehouseSettings), Path(spill)) as db,
    ):
        validation = read_delivery(db, "file", file, Origin(Side.CUSTODY, "proposed", Mode.RESTATE, profile))
        faulty = scalar(db, "SELECT min(fault) FROM file")
    direct = {entry["target"] for entry in validation.mapped_columns if entry["source_columns"]}
    untested = not {"gross", "tax", "net"} <= direct & set(profile.columns) or not validation.rows_read
    if problem := next(iter(validation.warnings), faulty) or (
        untested and "it lacks a gross, a tax or a net to test"
    ):
        raise ReconError(f"The model's mapping was not kept: {problem}. Write the profile by hand.")
    return profile, validation


def profile_toml(profile: Profile, confirmed_by: str) -> str:
    lines = (
        f"{field} = {json.dumps(heading, ensure_ascii=False)}" for field, heading in profile.columns.items()
    )
    return "\n".join(
        [f"# Proposed by a language model, confirmed by {json.dumps(confirmed_by)}.", "[columns]", *lines, ""]
    )


def _ask(workspace: Workspace, headings: list[str], first_row: list[str]) -> dict[str, str]:
    if not workspace.model.is_on:
        raise ReconError(
            "No model is set under [model] in recon.toml. Set one, or write the profile by hand."
        )
    # Only the form of a cell is sent, never its value.
    forms = [re.sub(r"[^\W\d]", "A", re.sub(r"\d", "9", cell))[:30] for cell in first_row]
    document = "\n".join(
        f"{heading}: {form}" for heading, form in zip(headings, forms, strict=False) if heading
    )
    (said,) = workspace.model.ask([workspace.model.question(MAP_COLUMNS, document)])
    reply = said.as_reply(MAP_COLUMNS)
    if reply.value is None:
        raise ReconError(reply.warning)
    for column in reply.value.columns:
        if column.field not in KINDS or column.heading not in headings or "]" in column.heading:
            raise ReconError(
                f"The model invented {quoted(column.field)} from {quoted(column.heading)}. Nothing was kept."
            )
    return {column.field: f"[{column.heading}]" for column in reply.value.columns}

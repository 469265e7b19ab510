"""A profile for an unknown layout. A model's mapping is kept only if the arithmetic holds."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import one_line, toml_text
from recon_dagster.dividends.models import Side
from recon_dagster.dividends.readers.delivery import Origin, read_delivery
from recon_dagster.dividends.readers.drafting import draft_columns
from recon_dagster.dividends.readers.fields import KINDS
from recon_dagster.dividends.readers.profiles import DividendProfile
from recon_dagster.dividends.readers.validation import Validation
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.engine.contract import Workspace
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.excerpts import top_of_table
from recon_dagster.llm.tasks import Shape, Task
from recon_dagster.warehouse.store import WarehouseSettings, connect
from recon_dagster.warehouse.tables import scalar


@dataclass(frozen=True)
class Draft:
    profile: DividendProfile
    validation: Validation
    by_model: bool

    @property
    def toml(self) -> str:
        """What the draft leaves open follows as comments, for a person to settle."""
        origin = (
            "Proposed by a language model." if self.by_model else "Drafted from a file's headings and values."
        )
        lines = [f"# {origin}", *(f"# To do: {one_line(warning)}." for warning in self.validation.warnings)]
        tables = []
        for question in self.validation.questions:
            suggested = [f"# {line}" for line in (one_line(question.wording), *question.setting.splitlines())]
            tables += suggested if question.setting.startswith("[") else []
            lines += [] if question.setting.startswith("[") else suggested
        columns = (f"{field} = {toml_text(heading)}" for field, heading in self.profile.columns.items())
        return "\n".join([*lines, "", "[columns]", *columns, "", *tables]).rstrip() + "\n"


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


def propose_profile(workspace: Workspace, file: InputFile) -> Draft:
    by_model = workspace.model.is_on
    profile = DividendProfile(columns=_ask(workspace, file) if by_model else draft_columns(file))
    settings = workspace.settings(DividendSettings)
    origin = Origin(Side.CUSTODY, lambda _: "custody", str, settings, {"draft": profile}, "draft", Answers())
    with (
        tempfile.TemporaryDirectory() as spill,
        connect(workspace.settings(WarehouseSettings), Path(spill)) as db,
    ):
        validation = read_delivery(db, "file", file, origin)
        faulty = scalar(db, "SELECT min(fault) FROM file")
    if not by_model:
        return Draft(profile, validation, by_model)
    direct = {entry["target"] for entry in validation.mapped_columns if entry["source_columns"]}
    untested = not {"gross", "tax", "net"} <= direct & set(profile.columns) or not validation.rows_read
    if problem := next(iter(validation.warnings), faulty) or (
        untested and "it lacks a gross, a tax or a net to test"
    ):
        raise ReconError(f"The model's mapping was not kept: {problem}. Write the profile by hand.")
    return Draft(profile, validation, by_model)


def _ask(workspace: Workspace, file: InputFile) -> dict[str, str]:
    headings, rows = top_of_table(file)
    first_row = next(iter(rows), [])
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

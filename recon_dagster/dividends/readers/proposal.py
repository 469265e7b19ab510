"""Drafts a profile for an unknown layout, from its headings and values or by the language model."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations

from recon_dagster.casebook.answers import Answers
from recon_dagster.core.currencies import is_currency
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import one_line, toml_text
from recon_dagster.dividends.models import DeliveredFile, Side
from recon_dagster.dividends.readers.delivery import Origin, read_delivery
from recon_dagster.dividends.readers.fields import FIELDS, ISIN, KINDS
from recon_dagster.dividends.readers.profiles import DividendProfile
from recon_dagster.dividends.readers.validation import warnings_of
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.engine.contract import Workspace
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import column_name
from recon_dagster.formats.tables.excerpts import top_of_table
from recon_dagster.formats.tables.grids import GridRow
from recon_dagster.formats.tables.guesses import columns_that, is_day, mostly
from recon_dagster.formats.tables.reading import match_header
from recon_dagster.formats.tables.styles import read_values
from recon_dagster.llm.tasks import Shape, Task
from recon_dagster.warehouse.tables import scalar


@dataclass(frozen=True)
class Draft:
    profile: DividendProfile
    file: DeliveredFile  # as the profile reads it
    by_model: bool

    @property
    def toml(self) -> str:
        """What the draft leaves open follows as comments, for a person to settle."""
        origin = (
            "Proposed by a language model." if self.by_model else "Drafted from a file's headings and values."
        )
        lines = [f"# {origin}", *(f"# To do: {one_line(warning)}." for warning in warnings_of(self.file))]
        tables = []
        for question in self.file.questions:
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
    """A model's mapping is kept only if the arithmetic holds."""
    by_model = workspace.model.is_on
    profile = DividendProfile(columns=_ask(workspace, file) if by_model else infer_columns(file))
    settings = workspace.settings(DividendSettings)
    origin = Origin(Side.CUSTODY, lambda _: "custody", str, settings, {"draft": profile}, "draft", Answers())
    with workspace.scratch_database() as db:
        read = read_delivery(db, "file", file, origin)
        row_fault = scalar(db, "SELECT min(fault) FROM file")
    mapped = {entry["target"] for entry in read.mapped_columns if entry["source_columns"]}
    is_tested = read.rows_read and {"gross", "tax", "net"} <= mapped & set(profile.columns)
    untested = "" if is_tested else "it lacks a gross, a tax or a net to test"
    if by_model and (problem := next(iter(warnings_of(read)), row_fault) or untested):
        raise ReconError(f"The model's mapping was not kept: {problem}. Write the profile by hand.")
    return Draft(profile, read, by_model)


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


def infer_columns(file: InputFile) -> dict[str, str]:
    """By field. A column is proposed only where its heading or its values leave no other choice."""
    headings, rows = top_of_table(file)
    cells = {at: [row[at] if at < len(row) else "" for row in rows] for at in range(len(headings))}
    found = dict(match_header(GridRow(1, [*headings]), FIELDS).positions)
    common = DividendProfile()
    tests: dict[str, Callable[[str], bool]] = {
        "isin": lambda text: bool(ISIN.fullmatch(text)),
        "currency": is_currency,
        "type": lambda text: common.meaning("type", text) is not None,
        "status": lambda text: common.meaning("status", text) is not None,
        "payment_date": is_day,
    }
    for field, test in tests.items():
        fitting = [at for at in columns_that(test, rows) if at not in found.values()]
        if field not in found and len(fitting) == 1:
            found[field] = fitting[0]
    if "net" not in found:
        taken = {at for field, at in found.items() if field not in ("gross", "tax")}
        found |= _amounts(file, {at: own for at, own in cells.items() if at not in taken})
    return {field: column_name(headings, at) for field, at in found.items()}


def _amounts(file: InputFile, cells: Mapping[int, Sequence[str]]) -> dict[str, int]:
    """Three columns of which one less another is the third, or else the only one with decimals."""
    values = read_values({str(at): ("number", own) for at, own in cells.items()}, file.settings)
    numbers = {
        at: [value if isinstance(value := values[str(at)][cell], Decimal) else Decimal(0) for cell in own]
        for at, own in cells.items()
        if mostly(own, lambda cell, at=at: isinstance(values[str(at)][cell], Decimal))  # type: ignore[misc]
    }
    for gross, tax, net in permutations(numbers, 3):
        rows = list(zip(numbers[gross], numbers[tax], numbers[net], strict=True))
        adds_up = all(abs(abs(g) - abs(t) - abs(n)) <= Decimal("0.02") for g, t, n in rows)
        if adds_up and 0 < sum(abs(t) for _, t, _ in rows) < sum(abs(n) for *_, n in rows):
            return {"gross": gross, "tax": tax, "net": net}
    with_decimals = [at for at in numbers if any(re.search(r"[.,]\d\d\b", cell) for cell in cells[at])]
    return {"net": with_decimals[0]} if len(with_decimals) == 1 else {}

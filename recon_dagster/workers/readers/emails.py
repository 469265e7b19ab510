"""A statement in an e-mail: a heading for each project and a line for each worker, or else a table."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import cast

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.text import one_line
from recon_dagster.intake.emails import body_text, leaves, read_message
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.grids import read_grids, text_grid
from recon_dagster.intake.styles import Unreadable, read_values
from recon_dagster.workers.models import Claim, Statement
from recon_dagster.workers.names import spelling
from recon_dagster.workers.readers.context import Given, no_month
from recon_dagster.workers.readers.figures import Figure, check_totals, currency_of_amount
from recon_dagster.workers.readers.lines import (
    DAY_UNIT,
    Line,
    Numbered,
    UnknownLayoutError,
    has_figures,
    messages,
    read_lines,
    unknown_layout,
)
from recon_dagster.workers.readers.prose import with_doubts
from recon_dagster.workers.readers.sheets import is_statement, read_sheet_statements
from recon_dagster.workers.settings import WorkersSettings

_SUBJECT = re.compile(r"^(?:subject|objet)\s?:(.*)", re.IGNORECASE | re.MULTILINE)
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class Email:
    subject: str
    body: str
    tables: Sequence[tuple[str, bytes]] = ()  # the attached ones, each with its name


def read_email(file: InputFile) -> Email:
    if file.suffix != ".eml":
        text = file.read_text()
        return Email(subject[1] if (subject := _SUBJECT.search(text)) else "", text)
    message = read_message(file)
    tables = [
        (name, cast(bytes, part.get_payload(decode=True)))
        for part in leaves(message)
        if (name := part.get_filename() or "").lower().endswith(_TABLE_SUFFIXES)
    ]
    return Email(str(message.get("Subject", "")), body_text(file, message), tables)


def read_email_statements(
    file: InputFile, email: Email, given: Given, settings: WorkersSettings
) -> list[Statement]:
    thread = messages(email.body)
    if email.tables and not any(map(has_figures, thread[:1])):
        return with_doubts(_attached(file, email, given, settings), thread[0] if thread else [])
    statements = _in_text(file, email, thread, given, settings)
    first_row = min(claim.source_rows[0] for statement in statements for claim in statement.claims)
    read = next(at for at, texts in enumerate(thread) if first_row in dict(texts))
    return with_doubts(statements, [line for texts in thread[: read + 1] for line in texts])


def _in_text(
    file: InputFile,
    email: Email,
    thread: Sequence[Sequence[Numbered]],
    given: Given,
    settings: WorkersSettings,
) -> list[Statement]:
    listings = list(filter(has_figures, thread))
    try:
        if not listings:
            raise unknown_layout(file, "no line gives a worker's name, days and cost")
        lines, remarks = read_lines(file, listings[0], given.project)
    except UnknownLayoutError as error:
        return _table_in_text(file, email.body, given, settings, error)
    if not given.period:
        raise no_month(file)
    if len(listings) > 1:
        remarks.append("Left out the figures in an earlier message that this one quotes.")
    remarks += [f"Read the text, and not the attachment {quoted(name)}." for name, _ in email.tables]
    return statements_from(file, lines, given.period, remarks)


def statements_from(
    file: InputFile, lines: Sequence[Line], period: str, remarks: Sequence[str], *, by_model: bool = False
) -> list[Statement]:
    days = _numbers(
        file, lines, [re.sub(f"{DAY_UNIT}$", "", line.days, flags=re.IGNORECASE) for line in lines]
    )
    costs = _numbers(file, lines, [_bare_amount(line.cost) for line in lines])
    for what, values in (("cost", costs), ("of days", days)):
        figures = [Figure(line.number, v, not line.project) for line, v in zip(lines, values, strict=True)]
        check_totals(file, figures, what, "line")
    names: dict[str, str] = {}
    claims: dict[str, list[Claim]] = defaultdict(list)
    for line, worked, cost in zip(lines, days, costs, strict=True):
        if line.project:
            missing = "days" if worked is None else "cost" if cost is None else ""
            claim = Claim(
                one_line(line.name),
                worked,
                cost,
                currency_of_amount(line.cost),
                problem=missing and f"The statement gives no readable {missing} at line {line.number}.",
                source_rows=[line.number],
                source_text=line.text,
            )
            claims[names.setdefault(spelling(line.project), one_line(line.project))].append(claim)
    return [Statement(name, period, own, remarks, by_model) for name, own in claims.items()]


def _attached(file: InputFile, email: Email, given: Given, settings: WorkersSettings) -> list[Statement]:
    if len(email.tables) > 1:
        names = " and ".join(quoted(name) for name, _ in email.tables)
        raise file.error(f"{names} are attached", cure="Save those that are statements, and drop them.")
    ((name, content),) = email.tables
    with tempfile.TemporaryDirectory() as folder:
        attachment = InputFile(Path(folder, "table"), f"{file.name}: {one_line(name)}", file.settings)
        attachment.path.write_bytes(content)
        grids = read_grids(attachment)
    return read_sheet_statements(attachment, grids, given, settings, quoting=True)


def _table_in_text(
    file: InputFile, text: str, given: Given, settings: WorkersSettings, otherwise: UnknownLayoutError
) -> list[Statement]:
    """A table pasted into the message, or one that a spreadsheet saved as .txt."""
    numbers = {number for number, _ in next(filter(_has_columns, messages(text)), ())}
    # The newest message's alone, with the other lines left empty so that each keeps its number.
    own = (line.lstrip("> ") if at in numbers else "" for at, line in enumerate(text.splitlines(), 1))
    try:
        grid = text_grid(file, "\n".join(own) + "\n")
    except InputError:
        raise otherwise from None
    # A signature has no columns.
    wide = [at for at, row in enumerate(grid.rows) if len(row.cells) > 2 or "total" in str(row.cells).lower()]
    grid = replace(grid, rows=grid.rows[: wide[-1] + 1 if wide else 0])
    if not is_statement(grid, settings):
        raise otherwise
    return read_sheet_statements(file, [grid], given, settings, quoting=True)


def _has_columns(texts: Sequence[Numbered]) -> bool:
    return any(len(re.findall(r"[\t;|,]|  ", text)) > 1 and re.search(r"\d", text) for _, text in texts)


def _bare_amount(text: str) -> str:
    text = re.sub(r"(?i)\s*\b(?:ht|excl\.? vat)\.?$", "", text.strip().rstrip(".,;"))
    text = re.sub(r"(?i)(?<![a-z])eur(?:os?)?\b", "", text).strip()
    # Nobody types a cost to three decimals, so 7,860 and 7.860 are both thousands.
    return re.sub(r"^(\D*[1-9]\d{0,2})[.,](\d{3}\D*)$", r"\1\2", text)


def _numbers(file: InputFile, lines: Sequence[Line], texts: Sequence[str]) -> list[Decimal | None]:
    values = read_values({"figures": ("number", texts)}, file.settings)["figures"]
    for line, text in zip(lines, texts, strict=True):
        if isinstance(value := values[text], Unreadable) and (value.ambiguous or not line.project):
            raise file.error(value.problem, place=f"line {line.number}", cure=value.cure)
    return [value if isinstance(value := values[text], Decimal) else None for text in texts]

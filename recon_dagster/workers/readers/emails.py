"""A statement in an e-mail: a heading for each project and a line for each worker, or else a table."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.text import one_line
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.mail.html import FROM_ABOVE, FROM_LEFT
from recon_dagster.formats.mail.parts import Attachment
from recon_dagster.formats.mail.reading import Mail
from recon_dagster.formats.mail.threads import Message, split_thread
from recon_dagster.formats.months import next_period, without_month
from recon_dagster.formats.numbers import parse_number
from recon_dagster.formats.tables.grids import GridRow, cell_text, read_grids, text_grid
from recon_dagster.formats.tables.styles import Unreadable, read_values
from recon_dagster.workers.models import SUBJECT, Claim, Statement
from recon_dagster.workers.models.names import project_key, spelling
from recon_dagster.workers.readers.figures import Figure, check_totals, currency_of_amount, is_plain_amount
from recon_dagster.workers.readers.labels import is_unmarked
from recon_dagster.workers.readers.lines import (
    DAY_UNIT,
    Line,
    Numbered,
    UnknownLayoutError,
    has_figures,
    heading_in,
    is_figures,
    read_lines,
    tidied,
    unknown_layout,
)
from recon_dagster.workers.readers.profiles import Given, no_month
from recon_dagster.workers.readers.prose import Text, file_name_doubts, with_unread
from recon_dagster.workers.readers.sheets.layout import is_statement, with_profile_of
from recon_dagster.workers.readers.sheets.table import read_sheet_statements
from recon_dagster.workers.readers.stated_period import with_stated_period
from recon_dagster.workers.readers.tax import without_tax
from recon_dagster.workers.settings import WorkersSettings

Read = Mapping[int, str | None]  # by line: what its figures leave over, or None for nothing

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_FIGURE_CELL = re.compile(r"\D{0,4}(?:\d[\s.,']?){1,9}\D{0,6}")


def subjects_of(mail: Mail) -> list[str]:
    """Newest first. A message that was saved as text has its own among its lines."""
    quoted_subjects = (message.subject.text for message in split_thread(mail.body) if message.subject)
    return list(filter(None, (mail.subject, *quoted_subjects)))


def read_email_statements(
    file: InputFile, mail: Mail, given: Given, settings: WorkersSettings
) -> list[Statement]:
    given = replace(given, sender=mail.sender)
    thread = [message for message in split_thread(mail.body) if tidied(message)]
    tables = [attached for attached in mail.attachments if attached.name.lower().endswith(_TABLE_SUFFIXES)]
    read: Read = {}
    if tables and not (thread and has_figures(tidied(thread[0]))):
        statements, others = _attached(file, tables, given, settings), set(mail.attachments) - set(tables)
    else:
        (statements, read), others = _in_text(file, thread, given, settings), set(mail.attachments)
    period = statements[0].period
    texts = [
        # A statement is sent in the month after, and often named for that.
        *((f"{SUBJECT}{s}", without_month(s, next_period(period))) for s in subjects_of(mail)),
        *(text for message in thread for text in (None, *_texts(message, read))),
    ]
    unseen = [f"The attachment {quoted(a.name)}" for a in mail.attachments if a in others]
    unseen += _in_red(mail)
    unseen += [doubt for a in tables if a not in others for doubt in file_name_doubts(a.name, statements[0])]
    return [
        replace(s, doubts=[*s.doubts, *unseen], source=s.source or _source(s, mail))
        for s in with_stated_period(with_unread(statements, texts, given), texts)
    ]


def _source(statement: Statement, mail: Mail) -> str:
    return mail.sender or f"e-mails about {project_key(statement.project)}"


def _in_red(mail: Mail) -> list[str]:
    lines = mail.body.split("\n")
    numbers = sorted({mail.body.count("\n", 0, offset) for offset in mail.red_offsets})
    return [f"In red: {one_line(lines[at])}" for at in numbers if is_figures(lines[at].strip("| "))]


def _texts(message: Message, read: Read) -> Iterator[Text]:
    """Each line. The figures of a message that a newer one replaces are set aside, but not its words."""
    own = tidied(message)
    is_replaced = not read.keys() & dict(own) and (has_figures(own) or _has_columns(own))
    is_older = is_replaced and (not read or own[0][0] > min(read))
    for line in message.lines:
        text = _without_bars(line.text)
        if line.number in read:
            yield None if (rest := read[line.number]) is None else (text, rest)
        elif is_older and (is_figures(text) or heading_in(text)):
            yield None
        else:
            yield text, without_tax(text)


def _in_text(
    file: InputFile, thread: Sequence[Message], given: Given, settings: WorkersSettings
) -> tuple[list[Statement], Read]:
    listings = list(filter(has_figures, map(tidied, thread)))
    try:
        if not listings:
            raise unknown_layout(file, "no line gives a worker's name, days and cost")
        lines = read_lines(file, listings[0], given.project)
    except UnknownLayoutError as error:
        return _table_in_text(file, thread, given, settings, error)
    if not given.period:
        raise no_month(file)
    remarks = ["Left out the figures in an earlier message that this one quotes."] * (len(listings) > 1)
    statements = statements_from(file, lines, given.period, remarks)
    claims = {claim.source_rows[0]: claim for statement in statements for claim in statement.claims}
    projects = {line.project for line in lines if line.project}
    headings = {
        number: None
        for number, text in listings[0]
        if (name := heading_in(text)) in projects and is_unmarked(name)
    }
    return statements, {
        **headings,
        **{line.number: _left_over(line, claims.get(line.number)) for line in lines},
    }


def _left_over(line: Line, claim: Claim | None) -> str | None:
    if claim is None:  # a total
        rest = re.sub(rf"{re.escape(line.days)}{DAY_UNIT}", " ", line.text) if line.days else line.text
        return " ".join(rest.rsplit(line.cost, 1) if line.cost else [rest]).replace(line.days or "\n", " ", 1)
    rate = _bare_amount(line.rate.strip("x×*@=|;\t ").removesuffix("/j"))
    costs = [number * (claim.days or 0) for mark in (".", ",") if (number := parse_number(rate, mark))]
    name = line.name.rstrip("*") if f"**{line.name}" in line.text else line.name  # two stars make it bold
    is_sound = is_unmarked(name) and is_plain_amount(line.cost) and (not line.rate or claim.cost in costs)
    return None if is_sound else line.text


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


def _attached(
    file: InputFile, tables: Sequence[Attachment], given: Given, settings: WorkersSettings
) -> list[Statement]:
    if len(tables) > 1:
        names = " and ".join(quoted(table.name) for table in tables)
        raise file.error(f"{names} are attached", cure="Save those that are statements, and drop them.")
    with tempfile.TemporaryDirectory() as folder:
        attachment = InputFile(Path(folder, "table"), f"{file.name}: {tables[0].name}", file.settings)
        attachment.path.write_bytes(tables[0].content)
        return read_sheet_statements(attachment, read_grids(attachment), given, settings, quoting=True)


def _table_in_text(
    file: InputFile,
    thread: Sequence[Message],
    given: Given,
    settings: WorkersSettings,
    otherwise: UnknownLayoutError,
) -> tuple[list[Statement], Read]:
    """A table pasted into the message, or one that a spreadsheet saved as .txt."""
    message = next((message for message in thread if _has_columns(tidied(message))), Message())
    own = {line.number: _without_bars(line.text) for line in message.lines if re.search(r"\w", line.text)}
    try:
        # The other lines are left empty, so that each keeps its number.
        grid = text_grid(file, "".join(f"{own.get(at, '')}\n" for at in range(1, max(own, default=0) + 1)))
    except InputError:
        raise otherwise from None
    last = max((row.number for row in grid.rows if _is_a_tables_row(row)), default=0)
    grid = replace(grid, rows=[row for row in grid.rows if row.number <= last])
    if not is_statement(grid, with_profile_of([grid], given), settings):
        raise otherwise
    statements = read_sheet_statements(file, [grid], given, settings, quoting=True)
    return statements, {row.number: None for row in grid.rows}


def _is_a_tables_row(row: GridRow) -> bool:
    texts = list(map(cell_text, row.cells))
    return (len(texts) > 2 or "total" in texts[0].lower()) and any(map(_FIGURE_CELL.fullmatch, texts))


def _without_bars(text: str) -> str:
    """A row of an HTML table, without its outer bars and the marks of merged cells."""
    if not re.fullmatch(r"\|.*\|", text):
        return text
    return "\t".join(cell.strip(f" {FROM_LEFT}{FROM_ABOVE}") for cell in text[1:-1].split("|"))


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

"""Finds a statement's table, and sorts its rows into workers, projects' headings, totals and other text."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import quoted
from recon_dagster.core.text import listed, one_line
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.months import is_mostly_in
from recon_dagster.formats.tables.appearance import Appearance, read_appearance
from recon_dagster.formats.tables.columns import (
    find_columns,
    heading_key,
    profile_recognised,
    read_with_profile,
    section_of,
    styled,
)
from recon_dagster.formats.tables.grids import Grid, cell_text
from recon_dagster.formats.tables.reading import Header, Record, Sheet, find_header
from recon_dagster.formats.tables.styles import Unreadable
from recon_dagster.workers.models.names import spelling, words
from recon_dagster.workers.readers.figures import Figure, check_totals, includes_tax
from recon_dagster.workers.readers.lines import heading_in
from recon_dagster.workers.readers.profiles import KNOWN, Given
from recon_dagster.workers.readers.prose import Text, whole
from recon_dagster.workers.readers.sheets.columns import statement_fields, without_units
from recon_dagster.workers.readers.sheets.rows import COST_COLUMNS, FIGURES, figure, identity, joined, name_in
from recon_dagster.workers.readers.tax import is_tax, without_tax
from recon_dagster.workers.settings import WorkersSettings

_NEEDED = {
    "the worker": ("worker", "last_name", "worker_id", "resource_id", "email"),
    "the days": ("days", "hours"),
    "the cost": COST_COLUMNS,
}
_TOTAL_LABEL = re.compile(r"(?:(?:grand|sub|sous) ?)?total(?: general| ht| ttc| projec?t)?")
_PROJECT_TITLE = re.compile(r"proje[ct]t?\s*:\s*(\S.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    file: InputFile  # with the styles that its profile or the month settles
    sheet: Sheet
    projects: dict[int, str]  # by row
    unused: Sequence[str]  # columns
    texts: Sequence[Text]  # all that stands around the workers' rows

    def has(self, field: str) -> bool:
        return field in self.sheet.records[0].values

    def project_key(self, record: Record) -> str:
        return spelling(self.projects[record.row])

    @property
    def name(self) -> str:
        """The same for the same headings, in any order or spelling."""
        headings = sorted(filter(None, self.sheet.header.headings), key=heading_key)
        keys = list(map(heading_key, headings))
        return f"table of {listed(keys, 4)} ({digest(keys)[:6]})"


def is_statement(grid: Grid, given: Given, settings: WorkersSettings) -> bool:
    header = find_header(grid.rows, statement_fields(settings))
    found = {*(header.positions if header else ()), *given.profile.columns}
    return all(found.intersection(names) for names in _NEEDED.values())


def with_profile_of(grids: Sequence[Grid], given: Given) -> Given:
    # An e-mail's source is its sender, so a profile that is tied to a layout is not its own.
    own = {name: p for name, p in given.profiles.items() if not (p.layout and given.sender)}
    return replace(given, profile_name=profile_recognised(own, grids, given.profile_name))


def read_layout(file: InputFile, grids: Sequence[Grid], given: Given, settings: WorkersSettings) -> Layout:
    fields, profile = statement_fields(settings), given.profile
    file = styled(file, profile)
    grid, columns = find_columns(file, section_of(file, grids, profile.section), fields, profile)
    file = _with_date_order(file, grid, columns.header, given.period)
    table = without_units(grid, columns.header)
    sheet, unused = read_with_profile(file, fields, profile.model_copy(update={"section": None}), [table])
    sheet, projects, headings = _sorted_out(sheet, given.project)
    _require_readable(file, sheet)
    others = [] if file.settings.sheet else [other for other in grids if other.sheet != grid.sheet]
    texts = [
        *((text, without_tax(text)) for row in sheet.notes if (text := _note(joined(row.cells), projects))),
        *(text for heading in headings for text in (None, whole(heading))),
        *(text for total in sheet.totals for text in (None, _beside_total(total, sheet))),
        *_other_sheets(others),
        *_sheet_name("" if file.settings.sheet else grid.sheet),
        *_shown(read_appearance(file, grid.sheet), projects),
    ]
    return Layout(file, sheet, projects, unused, texts)


def _note(text: str, projects: dict[int, str]) -> str:
    title = _PROJECT_TITLE.fullmatch(text)
    return "" if title and one_line(title[1]) in projects.values() else text


def _beside_total(total: Record, sheet: Sheet) -> Text:
    added_up = {sheet.header.positions.get(name) for name in FIGURES if figure(total, name) is not None}
    cells = (cell_text(cell) for at, cell in enumerate(total.cells) if at not in added_up)
    line, label = joined(total.cells), " ".join(cell for cell in cells if not re.fullmatch(r"[\d\W]*", cell))
    return line, without_tax(line) if is_tax(line) else label


def _shown(appearance: Appearance, rows: Container[int]) -> Iterator[Text]:
    yield from (text for note in appearance.notes for text in (None, whole(note)))
    yield from (whole(f"Row {at} is {mark}.") for at, mark in appearance.marks(rows))
    for unit in appearance.units(rows):
        yield from (None, (f"Figures are shown with {quoted(unit)}.", re.sub(r"^j$", "", unit)))


def _sheet_name(name: str) -> list[Text]:
    is_plain = re.fullmatch(KNOWN["sheet_names"], spelling(name))
    return [] if is_plain else [None, (f"The sheet is named {name}", name.replace("_", " "))]


def _other_sheets(grids: Sequence[Grid]) -> Iterator[Text]:
    for grid in (grid for grid in grids if grid.rows):
        text = " / ".join(joined(row.cells) for row in grid.rows)
        yield from (None, (f"Sheet {quoted(grid.sheet)}: {text}", text))


def _with_date_order(file: InputFile, grid: Grid, header: Header, period: str) -> InputFile:
    """The month that the user gave settles 10/01 and 10/02, where only one order puts them in it."""
    positions = [header.positions[n] for n in ("date", "first_day", "last_day") if n in header.positions]
    if file.settings.date_order:
        return file
    texts = {cell_text(row.cells[at]) for row in grid.rows for at in positions if at < len(row.cells)}
    orders = [order for order in ("day-first", "month-first") if is_mostly_in(period, texts, order)]
    settings = file.settings.model_copy(update={"date_order": orders[0]}) if len(orders) == 1 else None
    return replace(file, settings=settings or file.settings)


def _sorted_out(sheet: Sheet, given: str) -> tuple[Sheet, dict[int, str], list[str]]:
    """Takes headings and subtotals out of the rows. Gives each row's project, and the headings of none.

    A blank project continues the one above, as merged cells do.
    """
    above = (joined(row.cells) for row in sheet.notes if row.number < sheet.header.row.number)
    titles = (_PROJECT_TITLE.fullmatch(text) for text in above)
    project = next((title[1] for title in titles if title), given)
    records, totals, projects, headings = [], list(sheet.totals), {}, []
    for record in sheet.records:
        own = record.text("project") or ""
        is_nameless = not any(identity(record))
        label = [word for word in words(name_in(record)) if word not in words(own or project)]
        is_tax_line = is_tax(joined(record.cells)) and all(
            figure(record, n) is None for n in ("days", "hours")
        )
        if (
            is_tax_line
            or _TOTAL_LABEL.fullmatch(" ".join(label))
            or (is_nameless and "total" in words(own) and joined(record.cells) != own)
        ):
            totals.append(record)
        elif sum(cell != "" for cell in record.cells) == 1 and (own or heading_in(joined(record.cells))):
            project = own or heading_in(joined(record.cells))
            headings.append(project)
        elif title := _PROJECT_TITLE.fullmatch(joined(record.cells[:2])):
            project = title[1]
            headings += filter(None, [project, joined(record.cells[2:])])
        else:
            project = own or project
            records.append(record)
            projects[record.row] = one_line(project)
    bare = [heading for heading in headings if one_line(heading) not in projects.values()]
    return replace(sheet, records=records, totals=totals), projects, bare


def _require_readable(file: InputFile, sheet: Sheet) -> None:
    found = sheet.records[0].values if sheet.records else sheet.header.positions
    for what, names in _NEEDED.items():
        if not any(name in found for name in names):
            headings = " or ".join(names[:2]).replace("_", " ")
            cure = f"Name a column {headings}, or map it with columns under [workers]."
            raise file.error(
                f"there is no column for {what}", place=f"row {sheet.header.row.number}", cure=cure
            )
    if not sheet.records:
        raise file.error("there is no row below the header", cure="Export it again.")
    for record in sheet.records:
        for name, value in record.values.items():
            # One setting settles every ambiguous cell, so that is a fault of the file and not of a worker.
            if isinstance(value, Unreadable) and value.ambiguous:
                record.number(name)
    net_totals = [
        total for total in sheet.totals if not (includes_tax(line := joined(total.cells)) or is_tax(line))
    ]
    stated = [r for r in sheet.records if any(r.values.get(name) is not None for name in FIGURES)]
    for name in FIGURES:
        figures = [Figure(r.row, figure(r, name)) for r in stated]
        figures += [Figure(r.row, figure(r, name), is_total=True) for r in net_totals]
        check_totals(file, figures, f"of {name}", "row")

"""A statement as a table: one row for each worker, or daily rows as vendor-management systems export them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, plain
from recon_dagster.core.text import counted, one_line
from recon_dagster.intake.dates import month_number
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.grids import Cell, Grid, cell_text
from recon_dagster.intake.styles import Unreadable
from recon_dagster.intake.tables import Header, Record, Sheet, find_header, find_table, read_sheet
from recon_dagster.workers.models import Claim, Statement
from recon_dagster.workers.names import spelling, words
from recon_dagster.workers.periods import is_mostly_in, period_in_cell, period_of
from recon_dagster.workers.readers.columns import statement_fields, without_units
from recon_dagster.workers.readers.context import Given, no_month
from recon_dagster.workers.readers.figures import Figure, check_totals, includes_tax
from recon_dagster.workers.readers.lines import heading_in
from recon_dagster.workers.readers.rows import (
    COST_COLUMNS,
    claim_of,
    identity,
    is_day_off,
    likely_cost_heading,
    name_in,
)
from recon_dagster.workers.settings import WorkersSettings

_NEEDED = {
    "the worker": ("worker", "last_name", "worker_id", "resource_id", "email"),
    "the days": ("days", "hours"),
    "the cost": COST_COLUMNS,
}
_PARTS = ("timesheet", "last_day")  # these columns show that a worker has several rows
_FIGURES = ("cost", "days", "hours")
_TOTAL_LABEL = re.compile(r"(?:(?:grand|sub|sous) ?)?total(?: general| ht| ttc| projec?t)?")
_PROJECT_TITLE = re.compile(r"proje[ct]t?\s*:\s*(\S.*)", re.IGNORECASE)


def is_statement(grid: Grid, settings: WorkersSettings) -> bool:
    header = find_header(grid.rows, statement_fields(settings))
    return header is not None and all(header.positions.keys() & names for names in _NEEDED.values())


def read_sheet_statements(
    file: InputFile, grids: Sequence[Grid], given: Given, settings: WorkersSettings, *, quoting: bool = False
) -> list[Statement]:
    """With `quoting`, each claim brings the text of its rows, for a file that cannot be shown as a table."""
    fields = statement_fields(settings)
    grid, header = find_table(file, grids, fields)
    file = _with_date_order(file, grid, header, given.period)
    sheet = read_sheet(file, without_units(grid, header), header, fields)
    sheet, projects = _sorted_out(sheet, given.project)
    _require_readable(file, sheet)
    is_daily = _is_daily(sheet)
    counting, remarks = _counting(sheet.records, settings)
    by_period = _by_period(file, counting, given.period, is_daily=is_daily)
    if outside := len(counting) - sum(map(len, by_period.values())):
        remarks.append(f"Left out {counted(outside, 'row')} outside {given.period}.")
    statements = []
    for period, records in by_period.items():
        by_project: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            if not spelling(projects[record.row]):
                cure = "Add a project column, give --project, or drop it in inbox/workers/<month>/<project>/."
                raise record.error("nothing says which project this is", cure)
            by_project[spelling(projects[record.row])].append(record)
        for own in by_project.values():
            project, notes = projects[own[0].row], list(remarks)
            hours = Decimal(1)
            if "days" not in sheet.header.positions:
                stated = given.hours_per_day or settings.for_project(project).hours_per_day
                hours = stated or settings.hours_per_day or _usual_day(file, own)
                notes.append(f"{plain(hours)} hours count as one day.")
            if days_off := sum(is_daily and is_day_off(sheet.header, record) for record in own):
                notes.append(f"Took {counted(days_off, 'row')} without figures for time off.")
            claims = []
            for rows in _by_worker(own, adds_up=is_daily or bool(sheet.header.positions.keys() & _PARTS)):
                claim = claim_of(sheet.header, rows, hours, is_daily=is_daily)
                claims.append(_quoting(claim, rows) if quoting else claim)
            statements.append(Statement(project, period, claims, notes))
    return statements


def _with_date_order(file: InputFile, grid: Grid, header: Header, period: str) -> InputFile:
    """The month that the user gave settles 10/01 and 10/02, where only one order puts them in it."""
    if file.settings.date_order or (at := header.positions.get("date")) is None:
        return file
    texts = {cell_text(row.cells[at]) for row in grid.rows if at < len(row.cells)}
    orders = [order for order in ("day-first", "month-first") if is_mostly_in(period, texts, order)]
    settings = file.settings.model_copy(update={"date_order": orders[0]}) if len(orders) == 1 else None
    return replace(file, settings=settings or file.settings)


def _sorted_out(sheet: Sheet, given: str) -> tuple[Sheet, dict[int, str]]:
    """Takes headings and subtotals out of the rows, and gives each row's project.

    A blank project continues the one above, as merged cells do.
    """
    above = (_joined(row.cells) for row in sheet.notes if row.number < sheet.header.row.number)
    titles = (_PROJECT_TITLE.fullmatch(text) for text in above)
    project = next((title[1] for title in titles if title), given)
    records, totals, projects = [], list(sheet.totals), {}
    for record in sheet.records:
        own = record.text("project") or ""
        is_nameless = not any(identity(record))
        label = [word for word in words(name_in(record)) if word not in words(own or project)]
        if _TOTAL_LABEL.fullmatch(" ".join(label)) or (
            is_nameless and "total" in words(own) and _joined(record.cells) != own
        ):
            totals.append(record)
        elif sum(cell != "" for cell in record.cells) == 1 and (own or heading_in(_joined(record.cells))):
            project = own or heading_in(_joined(record.cells))
        elif title := _PROJECT_TITLE.fullmatch(_joined(record.cells[:2])):
            project = title[1]
        else:
            project = own or project
            records.append(record)
            projects[record.row] = one_line(project)
    return replace(sheet, records=records, totals=totals), projects


def _joined(cells: Iterable[Cell], between: str = " ") -> str:
    return between.join(filter(None, map(cell_text, cells)))


def _quoting(claim: Claim, records: Sequence[Record]) -> Claim:
    text = "\n".join(_joined(record.cells, " | ") for record in records)
    return replace(claim, source_rows=claim.source_rows[:1], source_text=text)


def _require_readable(file: InputFile, sheet: Sheet) -> None:
    for what, names in _NEEDED.items():
        if not any(name in sheet.header.positions for name in names):
            cure = f"Name a column {' or '.join(names[:2])}, or map it with columns under [workers]."
            raise file.error(
                f"there is no column for {what}", place=f"row {sheet.header.row.number}", cure=cure
            )
    if not sheet.records:
        raise file.error("there is no row below the header", cure="Export it again.")
    if (heading := likely_cost_heading(sheet.header, sheet.records)) is not None:
        raise file.error(
            f"there is no cost column, but {quoted(heading)} may be it or change it",
            place=f"row {sheet.header.row.number}",
            cure="Map it to cost with columns under [workers]. If it is not the cost, add a cost column; "
            "where that is empty, the rate counts.",
        )
    for record in sheet.records:
        for name, value in record.values.items():
            # One setting settles every ambiguous cell, so that is a fault of the file and not of a worker.
            if isinstance(value, Unreadable) and value.ambiguous:
                record.number(name)
    net_totals = [total for total in sheet.totals if not includes_tax(_joined(total.cells))]
    for name in _FIGURES:
        figures = [Figure(r.row, _figure(r, name)) for r in sheet.records if _has_figures(r)]
        figures += [Figure(r.row, _figure(r, name), is_total=True) for r in net_totals]
        check_totals(file, figures, f"of {name}", "row")


def _figure(record: Record, name: str) -> Decimal | None:
    value = record.values.get(name)
    return value if isinstance(value, Decimal) else None


def _has_figures(record: Record) -> bool:
    return any(record.values.get(name) is not None for name in _FIGURES)


def _counting(records: Sequence[Record], settings: WorkersSettings) -> tuple[list[Record], list[str]]:
    """Without ignored statuses, and then without the revisions of a timesheet that a later one replaces."""
    ignored = [f" {spelling(status)}" for status in settings.ignored_statuses if words(status)]

    def is_live(record: Record) -> bool:
        status = f" {spelling(record.text('status') or '')}"
        return not any(start in status for start in ignored)

    def timesheet(record: Record) -> object:
        return record.text("timesheet") or (
            identity(record),
            record.text("project"),
            record.values.get("date"),
        )

    live = current = list(filter(is_live, records))
    if any(record.number("revision") for record in live):
        latest: dict[object, Decimal] = defaultdict(Decimal)
        for record in live:
            latest[timesheet(record)] = max(latest[timesheet(record)], record.number("revision") or ZERO)
        current = [r for r in live if (r.number("revision") or ZERO) >= latest[timesheet(r)]]
    left_out = {"with an ignored status": len(records) - len(live), "since revised": len(live) - len(current)}
    return current, [f"Left out {counted(n, 'row')} {why}." for why, n in left_out.items() if n]


def _by_period(
    file: InputFile, records: Sequence[Record], given: str, *, is_daily: bool
) -> dict[str, list[Record]]:
    by_period = grouped(records, lambda r: _day_period(r) if is_daily else _stated_period(file, r, given))
    if not records:
        raise file.error("every row has an ignored status", cure="See ignored_statuses under [workers].")
    if "" in by_period:
        raise no_month(file)
    months = " and ".join(sorted(by_period))
    if given and given not in by_period:
        raise no_month(file, f"its rows are for {months}, and none is for {given}")
    if not given and is_daily and len(by_period) > 1:
        # Weekly sheets spill over, and a few such days must not replace the next month's statement.
        raise no_month(file, f"its days fall in {months}")
    if not is_daily:
        for period in [given] if given else by_period:
            _require_one_month(period, by_period[period])
    return {given: by_period[given]} if given else by_period


def _require_one_month(period: str, records: Sequence[Record]) -> None:
    """A week's row cannot be cut at the end of a month, as a day's can."""
    dated: dict[object, str] = {}
    for record in records:
        ends = (record.date(name) for name in ("first_day", "last_day"))
        months = {period, *(period_of(day) for day in ends if day)}
        if len(months) == 1 and isinstance(day := record.values.get("date"), date):
            worker = identity(record), record.text("project")
            months = {period_of(day), dated.setdefault(worker, period_of(day))}
        if len(months) > 1:
            problem = f"it holds several days, which cannot be split between {' and '.join(sorted(months))}"
            raise record.error(problem, "Export one month, or a row for each day.")


def _is_daily(sheet: Sheet) -> bool:
    """A date beside a whole month's days is that of the statement, which is often in the next month."""
    return "date" in sheet.header.positions and all(
        (_figure(r, "days") or 0) <= 2 and (_figure(r, "hours") or 0) <= 24 for r in sheet.records
    )


def _day_period(record: Record) -> str:
    if not (day := record.date("date")):
        raise record.error("the date is missing")
    return period_of(day)


def _stated_period(file: InputFile, record: Record, given: str) -> str:
    text = record.text("period")
    if not text or (given and month_number(text) == int(given[5:])):
        return given
    if not (period := period_in_cell(text, file.settings.date_order)):
        raise record.error(f"{quoted(text)} is not one month", "Write it as YYYY-MM.")
    return period


def _usual_day(file: InputFile, records: Iterable[Record]) -> Decimal:
    """The hours that most of the days show, if that is the length of a working day."""
    by_day: dict[object, Decimal] = defaultdict(Decimal)
    for record in records:
        by_day[identity(record), record.values.get("date")] += _figure(record, "hours") or ZERO
    worked = [hours for hours in by_day.values() if hours]
    for usual, count in Counter(worked).most_common(1):
        if 7 <= usual <= 8 and 2 * count > len(worked):
            return usual
    cure = "Give --hours-per-day, or set hours_per_day under [workers] in recon.toml."
    raise file.error("it is in hours, and does not show how many make a day", cure=cure)


def _by_worker(records: Sequence[Record], *, adds_up: bool) -> Iterable[list[Record]]:
    """Monthly rows stay apart even under one name, since they may be namesakes."""
    return grouped(records, lambda record: identity(record) if adds_up else record.row).values()

"""A statement as a table: one row for each worker, or daily rows as vendor-management systems export them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.money import ZERO, plain, to_cents
from recon_dagster.core.text import counted, folded, one_line
from recon_dagster.intake.dates import parse_date
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.grids import cell_text, is_blank
from recon_dagster.intake.styles import Unreadable
from recon_dagster.intake.tables import Record, Sheet, read_table
from recon_dagster.workers.models import Claim, Statement
from recon_dagster.workers.names import person_key, project_key
from recon_dagster.workers.periods import period_of, periods_in
from recon_dagster.workers.readers.columns import statement_fields
from recon_dagster.workers.readers.context import Given, no_month
from recon_dagster.workers.readers.figures import Figure, check_totals, currency_in
from recon_dagster.workers.settings import WorkersSettings

_NEEDED = {
    "the worker": ("worker", "last_name", "worker_id", "resource_id", "email"),
    "the days": ("days", "hours"),
    "the cost": ("cost", "daily_rate", "rate"),
}
_PREMIUM_RATES = {"ot": "overtime_rate", "dt": "double_time_rate"}
_PROJECT_TITLE = re.compile(r"proje[ct]t?\s*:\s*(\S.*)", re.IGNORECASE)


def read_sheet_statements(file: InputFile, given: Given, settings: WorkersSettings) -> list[Statement]:
    sheet = read_table(file, statement_fields(settings))
    _require_readable(file, sheet)
    counting, remarks = _counting(sheet.records, settings)
    by_period = _by_period(file, sheet, counting, given.period)
    if outside := len(counting) - sum(map(len, by_period.values())):
        remarks.append(f"Left out {counted(outside, 'row')} outside {given.period}.")
    projects = _projects(sheet, given.project)
    statements = []
    for period, records in by_period.items():
        by_project: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            by_project[project_key(projects[record.row])].append(record)
        for own in by_project.values():
            project, notes = projects[own[0].row], list(remarks)
            hours = Decimal(1)
            if "days" not in sheet.header.positions:
                stated = given.hours_per_day or settings.for_project(project).hours_per_day
                hours = stated or settings.hours_per_day or _usual_day(file, own)
                notes.append(f"{plain(hours)} hours count as one day.")
            claims = [_claim(sheet, rows, hours) for rows in _by_worker(sheet, own)]
            statements.append(Statement(project, period, claims, notes))
    return statements


def _require_readable(file: InputFile, sheet: Sheet) -> None:
    for what, names in _NEEDED.items():
        if not any(name in sheet.header.positions for name in names):
            cure = f"Name a column {' or '.join(names[:2])}, or map it with columns under [workers]."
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
    for name in ("cost", "days", "hours"):
        figures = [Figure(r.row, _figure(r, name)) for r in sheet.records]
        figures += [Figure(r.row, _figure(r, name), is_total=True) for r in sheet.totals if _is_net(r)]
        check_totals(file, figures, f"of {name}", "row")


def _figure(record: Record, name: str) -> Decimal | None:
    value = record.values.get(name)
    return value if isinstance(value, Decimal) else None


def _is_net(total: Record) -> bool:
    return not re.search(r"\b(?:ttc|tva|incl)", folded(" ".join(map(cell_text, total.cells))))


def _counting(records: Sequence[Record], settings: WorkersSettings) -> tuple[list[Record], list[str]]:
    """Without ignored statuses, and then without the revisions of a timesheet that a later one replaces."""
    ignored = set(map(folded, settings.ignored_statuses))
    live = [record for record in records if folded(record.text("status") or "") not in ignored]
    latest: dict[str | None, Decimal] = defaultdict(Decimal)
    for record in live:
        if sheet_id := record.text("timesheet"):
            latest[sheet_id] = max(latest[sheet_id], record.number("revision") or ZERO)
    current = [r for r in live if (r.number("revision") or ZERO) >= latest[r.text("timesheet")]]
    left_out = {"with an ignored status": len(records) - len(live), "since revised": len(live) - len(current)}
    return current, [f"Left out {counted(n, 'row')} {why}." for why, n in left_out.items() if n]


def _by_period(
    file: InputFile, sheet: Sheet, records: Sequence[Record], given: str
) -> dict[str, list[Record]]:
    by_period: dict[str, list[Record]] = defaultdict(list)
    is_daily = _is_daily(sheet)
    for record in records:
        by_period[_own_period(file, record, is_daily) or given].append(record)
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
    return {given: by_period[given]} if given else by_period


def _is_daily(sheet: Sheet) -> bool:
    """A date beside a whole month's days is that of the statement, which is often in the next month."""
    return "date" in sheet.header.positions and all((_figure(r, "days") or 0) <= 2 for r in sheet.records)


def _own_period(file: InputFile, record: Record, is_daily: bool) -> str:
    if is_daily:
        if day := record.date("date"):
            return period_of(day)
        raise record.error("the date is missing")
    if not (text := record.text("period")):
        return ""
    days = [parse_date(text, "day-first"), parse_date(text, "month-first")]
    if all(days) and file.settings.date_order:
        days = [parse_date(text, file.settings.date_order)]
    # A spreadsheet turns a month into its first day.
    meant = [day for day in days if day and day.day == 1] or [day for day in days if day]
    found = set(map(period_of, meant)) or periods_in(text)
    if len(found) != 1:
        raise record.error(f"{quoted(text)} is not one month", "Write it as YYYY-MM.")
    return found.pop()


def _projects(sheet: Sheet, given: str) -> dict[int, str]:
    """Each row's project. A blank cell continues the one above, as merged cells do."""
    titles = (_PROJECT_TITLE.fullmatch(" ".join(map(cell_text, row.cells)).strip()) for row in sheet.notes)
    project = given or next((title[1] for title in titles if title), "")
    projects = {}
    for record in sheet.records:
        project = record.text("project") or project
        if not project_key(project):
            cure = "Add a project column, give --project, or drop it in inbox/workers/<month>/<project>/."
            raise record.error("nothing says which project this is", cure)
        projects[record.row] = one_line(project)
    return projects


def _usual_day(file: InputFile, records: Iterable[Record]) -> Decimal:
    """The hours that most of the days show, if that is the length of a working day."""
    by_day: dict[object, Decimal] = defaultdict(Decimal)
    for record in records:
        by_day[_identity(record), record.values.get("date")] += _figure(record, "hours") or ZERO
    worked = [hours for hours in by_day.values() if hours]
    for usual, count in Counter(worked).most_common(1):
        if 7 <= usual <= 8 and 2 * count > len(worked):
            return usual
    cure = "Give --hours-per-day, or set hours_per_day under [workers] in recon.toml."
    raise file.error("it is in hours, and does not show how many make a day", cure=cure)


def _by_worker(sheet: Sheet, records: Sequence[Record]) -> Iterable[list[Record]]:
    """Monthly rows stay apart even under one name, since they may be namesakes."""
    adds_up = _is_daily(sheet) or "timesheet" in sheet.header.positions
    groups: dict[object, list[Record]] = defaultdict(list)
    for record in records:
        groups[_identity(record) if adds_up else record.row].append(record)
    return groups.values()


def _text(record: Record, name: str) -> str:
    text = record.text(name)
    return "" if text is None or is_blank(text) else one_line(text)


def _name(record: Record) -> str:
    whole, first, last = (_text(record, name) for name in ("worker", "first_name", "last_name"))
    return f"{last or whole} {first}".strip() if first else whole or last


def _identity(record: Record) -> tuple[str, ...]:
    return person_key(_name(record)), *(
        _text(record, n).lower() for n in ("worker_id", "resource_id", "email")
    )


def _claim(sheet: Sheet, records: Sequence[Record], units_per_day: Decimal) -> Claim:
    first = records[0]
    worker_id, resource_id, email = (_text(first, name) for name in ("worker_id", "resource_id", "email"))
    days, cost, problem = None, None, ""
    unit = "days" if "days" in sheet.header.positions else "hours"
    try:
        days = round(sum(_required(record, unit) for record in records) / units_per_day, 4)
        cost = sum((_cost(record, unit, units_per_day) for record in records), ZERO)
        cost = cost if first.number("cost") is not None else to_cents(cost)
    except InputError as error:
        problem = f"The statement cannot be read at {error.place}: {error.problem}."
    currencies = sorted({code for record in records if (code := _currency(sheet, record))})
    name = _name(first) or email or worker_id or resource_id
    if not name:
        name, problem = f"Row {first.row}", f"The statement names no worker at row {first.row}."
    rows = [record.row for record in records]
    return Claim(name, days, cost, "+".join(currencies), worker_id, resource_id, email, problem, rows)


def _required(record: Record, name: str) -> Decimal:
    if (value := record.number(name)) is None:
        raise record.error(f"it gives no {name.replace('_', ' ')}")
    return value


def _cost(record: Record, unit: str, units_per_day: Decimal) -> Decimal:
    if (cost := record.number("cost")) is not None:
        return cost
    if not (units := _required(record, unit)):
        return ZERO
    premium = _PREMIUM_RATES.get(_text(record, "earning_code").lower())
    if premium and premium in record.values:
        return units * _required(record, premium)
    if (daily_rate := record.number("daily_rate")) is not None:
        return units * daily_rate / units_per_day
    if "rate" not in record.values:
        raise record.error("it gives no cost")
    return units * _required(record, "rate")


def _currency(sheet: Sheet, record: Record) -> str:
    if stated := _text(record, "currency"):
        return currency_in(stated) or stated.upper()
    positions = [at for name in _NEEDED["the cost"] if (at := sheet.header.positions.get(name)) is not None]
    rows = (record.cells, sheet.header.row.cells)
    return currency_in(
        " ".join(cell_text(cells[at]) for cells in rows for at in positions if at < len(cells))
    )

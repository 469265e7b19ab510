"""What a table holds besides its workers' figures: statuses, remarks, and columns that nothing reads."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, readable, sum_of
from recon_dagster.core.text import listed
from recon_dagster.engine.cases.table_questions import given_meaning
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.numbers import parse_number
from recon_dagster.formats.tables.columns import column_name, heading_key
from recon_dagster.formats.tables.grids import cell_text, is_blank
from recon_dagster.formats.tables.profiles import is_listed, meaning_in, value_key
from recon_dagster.formats.tables.reading import Header, Record
from recon_dagster.formats.tables.styles import Unreadable
from recon_dagster.workers.models import AMOUNTS, IGNORE, MEANINGS, TEXTS, Unknown
from recon_dagster.workers.models.names import person_key, spelling, words
from recon_dagster.workers.readers.figures import is_plain_amount
from recon_dagster.workers.readers.labels import FORM_OF_HEADING, fits, is_currency, is_reference, is_unmarked
from recon_dagster.workers.readers.profiles import KNOWN, Given
from recon_dagster.workers.readers.prose import Text, whole
from recon_dagster.workers.readers.sheets.rows import COST_COLUMNS, figure, joined, name_in, rate_fault
from recon_dagster.workers.readers.tax import column_follows
from recon_dagster.workers.settings import WorkersSettings

_ROWS_KEPT = 5
_SHORTEST_CALENDAR = 5  # columns
_NAMING, _REFERRING = ("project", "worker", "first_name", "last_name"), ("worker_id", "timesheet", "email")
_STATUS_WORDS = frozenset(KNOWN["status_words"].split())
_TAX, _WITH_TAX = (frozenset(map(heading_key, KNOWN["columns"][name])) for name in ("tax", "with_tax"))
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun|lun|mar|mer|jeu|ven|sam|dim)(?:[a-z]{0,3}day|[a-z]{0,4}di|anche)?"
_DAY_HEADING = re.compile(rf"{_WEEKDAY}|(?:(?:{_WEEKDAY}|[a-z]) ?)?\d\d?(?: \d\d?| [a-z]{{3,4}})?")


class Meanings:
    """What a source's statuses and earning codes mean. None where nothing lists one."""

    def __init__(
        self, given: Given, source: str, settings: WorkersSettings, records: Sequence[Record]
    ) -> None:
        def meaning(field: str, value: str) -> str | None:
            is_ignored = field == "status" and _is_ignored(value, settings.ignored_statuses)
            usual = IGNORE if is_ignored else meaning_in(KNOWN["values"][field], value)
            return given_meaning(given.profile, given.answers, source, field, value) or usual

        written = {field: {record.text(field) or "" for record in records} for field in MEANINGS}
        # A column that is blank throughout says nothing. A blank among other values does.
        self._by_field = {
            field: {value: meaning(field, value) for value in values}
            for field, values in written.items()
            if any(values)
        }

    def of(self, record: Record) -> dict[str, str | None]:
        return {field: own[record.text(field) or ""] for field, own in self._by_field.items()}

    def unknown(
        self, records: Sequence[Record], cash_of: Callable[[Sequence[Record]], Decimal]
    ) -> Iterator[Unknown]:
        # A client who records its own billing marks every row so. A few such rows may be invoiced already.
        is_all_billed = all(
            is_listed(record.text("status") or "", KNOWN["billed_statuses"]) for record in records
        )
        unlisted = [
            (field, record.text(field) or "", record)
            for record in records
            for field, meaning in self.of(record).items()
            if meaning is None and not (field == "status" and is_all_billed)
        ]
        for same in grouped(unlisted, lambda found: (found[0], value_key(found[1]))).values():
            (field, value, _), rows = same[0], [record for _, _, record in same]
            yield _unknown(field, value, rows, cash_of(rows))


def _is_ignored(status: str, ignored: Sequence[str]) -> bool:
    """ "Rejetée par le client" is ignored, but "Not rejected" and "Rejected, then approved" are questions."""
    starts = "|".join(re.escape(spelling(start)) for start in ignored if words(start))
    rest, found = re.subn(rf"\b(?:{starts})\w*", "", spelling(status))
    return bool(starts and found) and _STATUS_WORDS.issuperset(rest.split())


def other_cells(
    header: Header,
    unused: Sequence[str],
    records: Sequence[Record],
    given: Given,
    cost_of: Callable[[Record], Decimal | None],
) -> tuple[list[Text], list[str], list[Unknown]]:
    """These rows' remarks, what else in them needs a person, and the columns that nothing lists."""
    width = max((len(record.cells) for record in records), default=0)
    positions = {column_name(header.headings, at): at for at in range(width)}
    columns = {name: positions[name] for name in unused if name in positions}
    days = {name: at for name, at in columns.items() if _is_a_day(name)}
    days = days if len(days) >= _SHORTEST_CALENDAR else {}
    faults = [fault for record in records for fault in _faults(header, record, days) if fault]
    remarks = [re.sub(r"\d", "", record.text("period") or "") for record in records]
    unknowns = []
    for name, at in columns.items():
        key = heading_key(name)
        is_remarks = is_listed(name, [*KNOWN["remark_columns"], *given.profile.remark_columns])
        written = [record for record in records if not is_blank(_cell(record, at))]
        filled = [record for record in written if _amount(_cell(record, at)) != 0]
        # Zero expenses say nothing, but zero under "Billable" or "Net à payer" does.
        filled = filled if filled or is_remarks or is_listed(name, KNOWN["nil_columns"]) else written
        cells = [_cell(record, at) for record in filled]
        if not filled or name in days:
            continue
        if is_remarks:
            remarks += cells
        elif key in _TAX | _WITH_TAX:
            taxed = [(_cell(record, at), cost) for record in written if (cost := cost_of(record)) is not None]
            if not column_follows(taxed, is_gross=key in _WITH_TAX):
                faults.append(
                    f"{quoted(name)} does not follow from the cost at one usual rate: {listed(cells, 5)}"
                )
        elif key in FORM_OF_HEADING:
            faults += _label_faults(name, at, records)
        else:
            amounts = [abs(amount) for cell in cells if (amount := _amount(cell))]
            unknowns.append(
                _unknown(AMOUNTS if amounts else TEXTS, name, filled, sum(amounts, ZERO), cells[0])
            )
    return [text for cell in dict.fromkeys(remarks) for text in (whole(cell), None)], faults, unknowns


def _label_faults(name: str, at: int, records: Sequence[Record]) -> Iterator[str]:
    is_approval = is_listed(name, KNOWN["approval_columns"])
    for record in records:
        cell, worker = _cell(record, at), name_in(record)
        if is_blank(cell):
            yield from [f"{quoted(name)} is blank for {quoted(worker)}."] * is_approval
        elif not fits(name, cell):
            yield f"{name}: {cell}"
        elif is_approval and person_key(cell) == person_key(worker):
            yield f"{quoted(name)} names the worker {quoted(worker)}."


def _faults(header: Header, record: Record, days: Mapping[str, int]) -> Iterator[str]:
    """In the columns that are read: figures that contradict each other, and words among them."""
    yield from (rate_fault(record), _grid_fault(record, days))
    for field, at in header.positions.items():
        cell = _cell(record, at)
        is_unread = isinstance(record.values[field], Unreadable) and field not in ("days", "cost")
        is_remark = not (is_blank(cell) or _has_its_form(field, cell, record))
        if is_unread or is_remark:
            yield f"{header.headings[at]}: {cell}"


def _has_its_form(field: str, cell: str, record: Record) -> bool:
    """The words of a name are left to the rules, which have BoondManager's name beside it."""
    if field in _REFERRING:
        return is_reference(record.text(field) or cell, name_in(record))
    if field == "currency":
        return is_currency(record.text(field) or cell)
    return is_unmarked(cell) if field in _NAMING else field not in COST_COLUMNS or is_plain_amount(cell)


def _unknown(kind: str, name: str, rows: Sequence[Record], cash: Decimal, example: str = "") -> Unknown:
    shown = {record.row: joined(record.cells, " | ") for record in rows[:_ROWS_KEPT]}
    return Unknown(kind, name, len(rows), cash, example, list(shown.items()))


def _cell(record: Record, at: int) -> str:
    return cell_text(record.cells[at]) if at < len(record.cells) else ""


def _amount(cell: str) -> Decimal | None:
    """Zero for a blank, and None for words. It is only shown, so either decimal mark will do."""
    if is_blank(cell):
        return ZERO
    return number if (number := parse_number(cell, ".")) is not None else parse_number(cell, ",")


def _is_a_day(heading: str) -> bool:
    is_dated = parse_date(heading, "day-first") or parse_date(heading, "month-first")
    return not heading.startswith("#") and bool(is_dated or _DAY_HEADING.fullmatch(spelling(heading)))


def _grid_fault(record: Record, days: Mapping[str, int]) -> str:
    """A calendar grid has a column for each day. Its letters mark days off."""
    worked = sum_of(_amount(_cell(record, at)) for at in days.values())
    if not days or worked in (figure(record, "days") or ZERO, figure(record, "hours")):
        return ""
    return f"The calendar of {quoted(name_in(record))} adds up to {readable(worked)}, which is not its total."

"""What a table holds besides its workers' figures: statuses, remarks, and columns that nothing reads."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, readable
from recon_dagster.intake.columns import column_name, heading_key
from recon_dagster.intake.dates import parse_date
from recon_dagster.intake.grids import cell_text, is_blank
from recon_dagster.intake.numbers import parse_number
from recon_dagster.intake.profiles import is_listed, meaning_in, value_key
from recon_dagster.intake.styles import Unreadable
from recon_dagster.intake.tables import Header, Record
from recon_dagster.pipeline.asking import answered_meaning
from recon_dagster.workers.models import AMOUNTS, IGNORE, MEANINGS, TEXTS, Unknown
from recon_dagster.workers.names import spelling, words
from recon_dagster.workers.readers.context import Given
from recon_dagster.workers.readers.figures import includes_tax
from recon_dagster.workers.readers.known import KNOWN
from recon_dagster.workers.readers.prose import HARMLESS_HEADINGS, Text, whole
from recon_dagster.workers.readers.rows import COST_COLUMNS, figure, joined, name_in, rate_fault
from recon_dagster.workers.settings import WorkersSettings

_ROWS_KEPT = 5
_SHORTEST_CALENDAR = 5  # columns
_LONGEST_LABEL = 8  # words
_NAMING, _REFERRING = ("worker", "first_name", "last_name"), ("worker_id", "timesheet", "email")
_SENTENCE_WORDS = frozenset(KNOWN["sentence_words"].split())
_WITHHOLDING = [
    spelling(status)
    for status in (*KNOWN["values"]["status"]["unapproved"], *WorkersSettings().ignored_statuses)
    if len(status) > len("non")
]
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun|lun|mar|mer|jeu|ven|sam|dim)(?:[a-z]{0,3}day|[a-z]{0,4}di|anche)?"
_DAY_HEADING = re.compile(rf"{_WEEKDAY}|(?:(?:{_WEEKDAY}|[a-z]) ?)?\d\d?(?: \d\d?| [a-z]{{3,4}})?")


class Meanings:
    """What a source's statuses and earning codes mean. None where nothing lists one."""

    def __init__(
        self, given: Given, source: str, settings: WorkersSettings, records: Sequence[Record]
    ) -> None:
        ignored = [f" {spelling(status)}" for status in settings.ignored_statuses if words(status)]

        def meaning(field: str, value: str) -> str | None:
            is_ignored = field == "status" and any(start in f" {spelling(value)}" for start in ignored)
            return (
                given.profile.meaning(field, value)
                or answered_meaning(given.answers, source, field, value)
                or (IGNORE if is_ignored else meaning_in(KNOWN["values"][field], value))
            )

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
        unlisted = [
            (field, record.text(field) or "", record)
            for record in records
            for field, meaning in self.of(record).items()
            if meaning is None
        ]
        for same in grouped(unlisted, lambda found: (found[0], value_key(found[1]))).values():
            (field, value, _), rows = same[0], [record for _, _, record in same]
            yield _unknown(field, value, rows, cash_of(rows))


def other_cells(
    header: Header, unused: Sequence[str], records: Sequence[Record], given: Given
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
        filled = [record for record in records if _amount(_cell(record, at)) != 0]
        cells = [_cell(record, at) for record in filled]
        if not filled or name in days:
            continue
        if is_listed(name, [*KNOWN["remark_columns"], *given.profile.remark_columns]):
            remarks += cells
        elif heading_key(name) in HARMLESS_HEADINGS:
            faults += [f"{name}: {cell}" for cell in cells if _is_a_sentence(cell)]
            if is_listed(name, KNOWN["approval_columns"]):
                lacking = (record for record in records if not _cell(record, at))
                faults += [f"{quoted(name)} is blank for {quoted(name_in(record))}." for record in lacking]
        else:
            amounts = [abs(amount) for cell in cells if (amount := _amount(cell))]
            unknowns.append(
                _unknown(AMOUNTS if amounts else TEXTS, name, filled, sum(amounts, ZERO), cells[0])
            )
    return [text for cell in dict.fromkeys(remarks) for text in (whole(cell), None)], faults, unknowns


def _faults(header: Header, record: Record, days: Mapping[str, int]) -> Iterator[str]:
    """In the columns that are read: figures that contradict each other, and words among them."""
    yield from (rate_fault(record), _grid_fault(record, days))
    for field, at in header.positions.items():
        cell = _cell(record, at)
        is_unread = isinstance(record.values[field], Unreadable) and field not in ("days", "cost")
        is_remark = field in _NAMING and ("(" in cell or _has_a_status(cell))
        is_sentence = field in _REFERRING and _is_a_sentence(cell)
        if is_unread or is_remark or is_sentence or (field in COST_COLUMNS and includes_tax(cell)):
            yield f"{header.headings[at]}: {cell}"


def _is_a_sentence(cell: str) -> bool:
    own = cell.lower().split()
    has_its_words = len(own) > 1 and not _SENTENCE_WORDS.isdisjoint(own)
    return len(own) > _LONGEST_LABEL or has_its_words or _has_a_status(cell)


def _has_a_status(cell: str) -> bool:
    plain = f" {spelling(cell)} "
    return any(f" {status} " in plain for status in _WITHHOLDING)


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
    worked = sum((_amount(_cell(record, at)) or ZERO for at in days.values()), ZERO)
    if not days or worked in (figure(record, "days") or ZERO, figure(record, "hours")):
        return ""
    return f"The calendar of {quoted(name_in(record))} adds up to {readable(worked)}, which is not its total."

"""Rows that each hold a week or a fortnight, as vendor portals export them."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from recon_dagster.core.text import folded
from recon_dagster.formats.tables.reading import Record, Sheet
from recon_dagster.workers.readers.sheets.rows import figure

Spans = dict[int, tuple[date, date]]  # by row: its first and its last day

_ENDS = ("first_day", "last_day")
_REST_OF_A_WEEK = timedelta(6)
_LONGEST = timedelta(35)


def spans_of(sheet: Sheet) -> Spans:
    """Empty unless every row says which days it holds."""
    ends = {record.row: (record.date("first_day"), record.date("last_day")) for record in sheet.records}
    is_weekly = _is_weekly(sheet, [day for pair in ends.values() for day in pair if day])
    spans = {}
    for record in sheet.records:
        first, last = ends[record.row]
        if is_weekly:
            first = first or (last and last - _REST_OF_A_WEEK)
            last = last or (first and first + _REST_OF_A_WEEK)
        if not (first and last):
            return {}
        if not timedelta() <= last - first <= _LONGEST:
            raise record.error(f"{first} to {last} is neither a week nor a month")
        spans[record.row] = first, last
    return spans


def _is_weekly(sheet: Sheet, days: Sequence[date]) -> bool:
    """With one end alone, a monthly timesheet must not pass for its last week."""
    headings = " ".join(sheet.header.columns.get(name, "") for name in _ENDS)
    recurs = len(set(days)) > 1 and len({day.weekday() for day in days}) == 1
    return (recurs or bool(re.search("week|semaine", folded(headings)))) and all(map(_fits, sheet.records))


def _fits(record: Record) -> bool:
    return (figure(record, "days") or 0) <= 7 and (figure(record, "hours") or 0) <= 7 * 24

"""A period is a month, written YYYY-MM."""

import calendar
import re
from datetime import date

from recon_dagster.core.text import folded
from recon_dagster.intake.dates import month_number

_YEAR, _MONTH = r"(?P<year>20\d\d)", r"(?P<month>0[1-9]|1[0-2])"
# A whole date in a name is usually the day of the export, which says nothing about the month worked.
_WHOLE_DATE = re.compile(r"(?<!\d)(?:20\d\d([-_.]?)\d\d\1\d\d|\d\d([-_./])\d\d\2(?:20)?\d\d)(?!\d)")
_SPELLINGS = (
    re.compile(rf"(?<!\d){_YEAR}[-_./ ]?{_MONTH}(?!\d)"),
    re.compile(rf"(?<!\d){_MONTH}[-_./]{_YEAR}(?!\d)"),
    re.compile(rf"(?<![a-z])(?P<month>[a-z]{{3,9}})[-_./ ]*{_YEAR}(?!\d)"),
    re.compile(rf"(?<!\d){_YEAR}[-_./ ]*(?P<month>[a-z]{{3,9}})(?![a-z])"),
    re.compile(r"^(?P<month>[a-z]{3,9})\.?-(?P<year>\d\d)$"),  # a spreadsheet's "Oct-25"
    re.compile(rf"^(?P<month>[1-9])/{_YEAR}$"),
)


def periods_in(text: str) -> set[str]:
    text = _WHOLE_DATE.sub(" ", folded(text).strip())
    found = set()
    for match in (match for spelling in _SPELLINGS for match in spelling.finditer(text)):
        if month := int(match["month"]) if match["month"].isdigit() else month_number(match["month"]):
            found.add(f"20{match['year'][-2:]}-{month:02}")
    return found


def period_of(day: date) -> str:
    return day.isoformat()[:7]


def bounds(period: str) -> tuple[date, date]:
    """The first and the last day."""
    first = date.fromisoformat(f"{period}-01")
    return first, first.replace(day=calendar.monthrange(first.year, first.month)[1])

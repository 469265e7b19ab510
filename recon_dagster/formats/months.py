"""Months as people write them in names, cells and sentences. A period is a month, written YYYY-MM."""

import calendar
import re
from collections.abc import Iterable
from datetime import date, timedelta

from recon_dagster.core.text import folded
from recon_dagster.formats.dates import month_number, parse_date
from recon_dagster.formats.settings import DateOrder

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


def period_in_cell(text: str, order: DateOrder | None) -> str:
    """From a month, a date or a range of dates. Empty unless that is one month for certain."""
    ends = re.split(r"\s+(?:[-–]|to|au)\s+", re.sub(r"(?i)^(?:du|from)\s+", "", text))
    readings = {}
    for each in ("day-first", "month-first"):
        days = [day for end in ends if (day := parse_date(end, each))]
        if len(days) == len(ends) and len(set(map(period_of, days))) == 1:
            readings[each] = days[0]
    days = [readings[order]] if order in readings else list(readings.values())
    # A spreadsheet turns a month into its first day.
    found = set(map(period_of, [day for day in days if day.day == 1] or days)) or periods_in(text)
    return found.pop() if len(found) == 1 else ""


def without_month(text: str, period: str) -> str:
    """With the word `month` for the period's own, so that a line that recurs is the same each month."""

    def plain(found: re.Match[str]) -> str:
        days = (parse_date(found[0], order) for order in ("day-first", "month-first"))
        is_own = period in {*periods_in(found[0]), *(period_of(day) for day in days if day)}
        return "month" if is_own or month_number(found[0]) == int(period[5:]) else found[0]

    text = re.sub(r"\d{1,4}(?:[-./]\d{1,4}){1,2}|[^\W\d_]{3,9}", plain, text)
    return re.sub(rf"(?<=month)\W+{period[:4]}\b", "", text)


def next_period(period: str) -> str:
    return period_of(bounds(period)[1] + timedelta(1))


def is_mostly_in(period: str, texts: Iterable[str], order: DateOrder) -> bool:
    months = [period_of(day) for text in texts if (day := parse_date(text, order))]
    return 2 * months.count(period) > len(months)


def period_of(day: date) -> str:
    return day.isoformat()[:7]


def bounds(period: str) -> tuple[date, date]:
    """The first and the last day."""
    first = date.fromisoformat(f"{period}-01")
    return first, first.replace(day=calendar.monthrange(first.year, first.month)[1])

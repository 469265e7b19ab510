"""The dates in a line of text, such as a title or a file's name."""

import re
from collections.abc import Iterable
from datetime import date

from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.settings import DateOrder

YEAR, GAP = r"(?:19|20)\d\d", r"[-./ ,]"
_SPELLINGS = (
    rf"{YEAR}{GAP}?\d\d{GAP}?\d\d(?=\d{{4}}(?:\d\d)?\b|\D|$)",  # a time of day may follow
    rf"\d\d?{GAP}\d\d?{GAP}(?:{YEAR}|\d\d)(?!\d)",
    rf"\d{{4}}{YEAR}(?!\d)",
    rf"\d\d?(?:st|nd|rd|th)?{GAP}*[a-z]{{3,9}}{GAP}*(?:{YEAR}|\d\d)(?!\d)",
    rf"(?<![a-z])[a-z]{{3,9}}{GAP}*\d\d?(?:st|nd|rd|th)?{GAP}+{YEAR}(?!\d)",
)
_DAYS = [re.compile(rf"(?<!\d){spelling}") for spelling in _SPELLINGS]


def days_in(written: str, order: DateOrder | None) -> list[set[date]]:
    """Each date with its readings, which are two where the order of day and month is open."""
    return days_and_rest(written, order)[0]


def days_and_rest(written: str, order: DateOrder | None) -> tuple[list[set[date]], str]:
    text, days = written.lower().replace("_", "-"), []
    for spelling in _DAYS:
        for found in spelling.findall(text):
            if readings := _readings(found, order):
                days.append(readings)
                text = text.replace(found, " ")
    return days, text


def period_around(
    lines: Iterable[str], first: date, last: date, order: DateOrder | None
) -> tuple[date, date] | None:
    """From a line with two dates that enclose these, each read as near to them as it can be."""
    for days in (days_in(line, order) for line in lines):
        starts = [day for readings in days[:1] for day in readings if day <= first]
        ends = [day for readings in days[1:2] for day in readings if day >= last]
        if starts and ends:
            return max(starts), min(ends)
    return None


def _readings(text: str, order: DateOrder | None) -> set[date]:
    """With points between its parts, a date has its day first."""
    if text.isdigit() and not parse_date(text, "day-first"):
        text = f"{text[:2]}-{text[2:4]}-{text[4:]}"
    order = order or ("day-first" if "." in text else None)
    orders: list[DateOrder] = [order] if order else ["day-first", "month-first"]
    return {day for own in orders if (day := parse_date(text, own))}

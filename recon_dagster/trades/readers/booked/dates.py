"""Whether the dates in a line beside the booked trades fit the rows' value dates."""

import re
from collections.abc import Collection
from datetime import date, timedelta

from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.months import period_of, periods_in
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.layout import Piece
from recon_dagster.trades.readers.text.values import DATE, read_date

_MADE = re.compile(
    r"(?i)\b(?:print(?:ed)?|run|generated|exported|extracted|created|produced|prepared|downloaded)\b"
)
_RANGE = re.compile(r"(?i)\s*(?:to|[-–])\s*")
_LONG_WEEKEND = timedelta(4)


def fits_the_rows(line: str, days: Collection[date]) -> bool:
    """Each date is a row's, ends a range that has a row's, or can be the day on which the file was made."""
    found, last = list(DATE.finditer(line)), max(days)
    readings = [_readings(match[0]) for match in found]
    if len(found) == 2 and _RANGE.fullmatch(line[found[0].end() : found[1].start()]):
        return any(start <= day <= end for start in readings[0] for end in readings[1] for day in days)
    start = 0
    for match, own in zip(found, readings, strict=True):
        label, start = line[start : match.start()], match.end()
        if words.AS_OF.search(label) or words.VALUE_DATE.search(label):
            latest = last
        else:
            latest = date.max if _MADE.search(label) else last + _LONG_WEEKEND
        if own and not any(day in days or last < day <= latest for day in own):
            return False
    months = periods_in(DATE.sub(" ", line))
    return not months or not months.isdisjoint(map(period_of, days))


def _readings(text: str) -> list[date]:
    days = (read_date(Piece(text, 0)).value, parse_date(text, "month-first"))
    return [day for day in days if isinstance(day, date)]

"""Dates as people write them. The order of day and month is an argument: the caller settles it per column."""

import re
from datetime import date, timedelta
from functools import lru_cache

from recon_dagster.core.text import folded
from recon_dagster.formats.settings import DateOrder

# English, French, German, Norwegian, Dutch and Spanish, without accents.
MONTH_NAMES = (
    "january janvier januar januari enero",
    "february fevrier februar februari febrero",
    "march mars marz maerz mrz maart mrt marzo",
    "april avril abril",
    "may mai mei mayo",
    "june juin juni junio",
    "july juillet juli julio",
    "august aout augustus agosto",
    "september septembre septiembre",
    "october octobre oktober octubre",
    "november novembre noviembre",
    "december decembre dezember desember diciembre",
)
_EXCEL_EPOCH = date(1899, 12, 30)
_EXCEL_SERIALS = range(20_000, 80_000)  # 1954 to 2119: a smaller number is not meant as a date
_TIME = re.compile(
    r"(?:t|,?\s+)\d{1,2}:\d{2}(?::\d{2}(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[+-]\d{2}(?::?\d{2})?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b[.,\s]*")
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ](\d{1,2})[-/. ](\d{1,2})|(\d{4})(\d{2})(\d{2})")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/. ]) ?(\d{1,2})\2 ?(\d{4}|\d{2})")
_SERIAL = re.compile(r"(\d{5})(?:[.,]\d+)?")
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er)?"
_GAP = r"[-/.,\s]*"
_SPELT_OUT = (
    re.compile(rf"{_DAY}{_GAP}(?:of |de )?(?P<month>[a-z]{{3,}}){_GAP}(?:de )?(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<month>[a-z]{{3,}}){_GAP}{_DAY}[-/.,\s]+(?P<year>\d{{4}}|\d{{2}})"),
    re.compile(rf"(?P<year>\d{{4}}){_GAP}(?P<month>[a-z]{{3,}}){_GAP}{_DAY}"),
)


def month_number(word: str) -> int | None:
    """From a month's name or an abbreviation that fits only one."""
    start = folded(word).rstrip(".")
    months = [n for n, names in enumerate(MONTH_NAMES, 1) if any(m.startswith(start) for m in names.split())]
    return months[0] if len(start) >= 3 and len(months) == 1 else None


@lru_cache(maxsize=16_384)  # the same few dates fill every file
def parse_date(text: str, order: DateOrder) -> date | None:
    """None unless the whole text is a date, with or without a time of day."""
    if len(text) > 80:
        return None
    text = _WEEKDAY.sub("", _TIME.sub("", folded(text).strip()))
    if match := _YEAR_FIRST.fullmatch(text):
        return _date(*filter(None, match.groups()))
    if match := _YEAR_LAST.fullmatch(text):
        first, _, second, year = match.groups()
        return _date(year, second, first) if order == "day-first" else _date(year, first, second)
    if (match := _SERIAL.fullmatch(text)) and int(match[1]) in _EXCEL_SERIALS:
        return _EXCEL_EPOCH + timedelta(days=int(match[1]))
    for spelling in _SPELT_OUT:
        if (match := spelling.fullmatch(text)) and (month := month_number(match["month"])):
            return _date(match["year"], str(month), match["day"])
    return None


def has_time(text: str) -> bool:
    """Whether it gives a time of day. Midnight is how many systems write a plain date."""
    return bool(re.search(r"\d:\d", text)) and not re.search(r"[T\s]00:00(?::00(?:\.0+)?)?Z?$", text)


def _date(year: str, month: str, day: str) -> date | None:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 70 else 2000
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None

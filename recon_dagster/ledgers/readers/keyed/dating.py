"""The date as of which a table that is compared by key was made."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date

from recon_dagster.core.errors import quoted
from recon_dagster.core.text import listed
from recon_dagster.formats.dates import month_number, parse_date
from recon_dagster.formats.settings import DateOrder
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.grids import cell_text
from recon_dagster.formats.tables.titles import line_of
from recon_dagster.ledgers.readers.keyed.loading import Layout

_LABELS = ("As of date", "As of", "As at", "Position date", "Statement date", "Valuation date", "Stichtag")
_LABELLED = re.compile(rf"(?i)\b(?:{'|'.join(_LABELS)})\b(.+)")
_YEAR, _GAP = r"(?:19|20)\d\d", r"[-./ ,]"
_DAY_SPELLINGS = (
    rf"{_YEAR}{_GAP}?\d\d{_GAP}?\d\d(?=\d{{4}}(?:\d\d)?\b|\D|$)",  # a time of day may follow
    rf"\d\d?{_GAP}\d\d?{_GAP}(?:{_YEAR}|\d\d)(?!\d)",
    rf"\d{{4}}{_YEAR}(?!\d)",
    rf"\d\d?(?:st|nd|rd|th)?{_GAP}*[a-z]{{3,9}}{_GAP}*(?:{_YEAR}|\d\d)(?!\d)",
    rf"(?<![a-z])[a-z]{{3,9}}{_GAP}*\d\d?(?:st|nd|rd|th)?{_GAP}+{_YEAR}(?!\d)",
)
_DAYS = [re.compile(rf"(?<!\d){spelling}") for spelling in _DAY_SPELLINGS]
_MONTH = re.compile(rf"(?<!\d)({_YEAR}){_GAP}?(0[1-9]|1[0-2])(?!\d)|([a-z]+){_GAP}*({_YEAR})(?!{_GAP}?\d)")
_MOST_DAYS_TO_EXPORT = 7
_CURE = "Write the one date as 2025-03-31 in its name, or set date_order in the definition."


def stated_date(layout: Layout) -> date | None:
    """That of a column or a title such as `As of`, or else the one in the file's name."""
    for heading in (*_LABELS, "Date"):
        texts = set(map(cell_text, layout.cells(heading))) if heading_key(heading) in layout.columns else ()
        if len(texts) == 1 and (day := _date_in(layout, *texts)):
            return day
    for row in layout.grid.rows:
        if row.number >= layout.header.number:
            break
        if (labelled := _LABELLED.search(line_of(row))) and (day := _date_in(layout, labelled[1])):
            return day
    return _date_in(layout, layout.file.name)


def _date_in(layout: Layout, written: str) -> date | None:
    """Of two days close together, the later is that of the export. A month stands for its last day."""
    text, days = written.lower().replace("_", "-"), set[date]()
    for spelling in _DAYS:
        for found in spelling.findall(text):
            if readings := _readings(found, layout.file.settings.date_order):
                days |= readings
                text = text.replace(found, " ")
    days = days or set(_ends_of_months(text))
    if days and (max(days) - min(days)).days > _MOST_DAYS_TO_EXPORT:
        problem = f"by {quoted(written.strip())} it could be as of any of {listed(sorted(days))}"
        raise layout.file.error(problem, cure=_CURE)
    return min(days, default=None)


def _readings(text: str, order: DateOrder | None) -> set[date]:
    """With points between its parts, a date has its day first."""
    if text.isdigit() and not parse_date(text, "day-first"):
        text = f"{text[:2]}-{text[2:4]}-{text[4:]}"
    order = order or ("day-first" if "." in text else None)
    orders: list[DateOrder] = [order] if order else ["day-first", "month-first"]
    return {day for own in orders if (day := parse_date(text, own))}


def _ends_of_months(text: str) -> Iterator[date]:
    for year, number, name, year_after in _MONTH.findall(text):
        if month := int(number) if number else month_number(name):
            yield date(int(year or year_after), month, monthrange(int(year or year_after), month)[1])

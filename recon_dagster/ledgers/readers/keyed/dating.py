"""The date as of which a table that is compared by key was made."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date

from recon_dagster.core.errors import quoted
from recon_dagster.core.text import listed
from recon_dagster.formats.dates import month_number
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.grids import cell_text
from recon_dagster.formats.tables.titles import line_of
from recon_dagster.ledgers.readers.days import GAP, YEAR, days_in
from recon_dagster.ledgers.readers.keyed.layout import Layout

DATE_LABELS = (
    "As of date",
    "As of",
    "As at",
    "Position date",
    "Statement date",
    "Valuation date",
    "Stichtag",
)
_LABELLED = re.compile(rf"(?i)\b(?:{'|'.join(DATE_LABELS)})\b(.+)")
_MONTH = re.compile(rf"(?<!\d)({YEAR}){GAP}?(0[1-9]|1[0-2])(?!\d)|([a-z]+){GAP}*({YEAR})(?!{GAP}?\d)")
_MOST_DAYS_TO_EXPORT = 7
_CURE = "Write the one date as 2025-03-31 in its name, or set date_order in the definition."


def stated_date(layout: Layout) -> date | None:
    """That of a column or a title such as `As of`, or else the one in the file's name."""
    for heading in (*DATE_LABELS, "Date"):
        texts = set(map(cell_text, layout.cells(heading))) if heading_key(heading) in layout.columns else ()
        if len(texts) == 1 and (day := _date_in(layout, *texts)):
            return day
    for row in layout.titles:
        if (labelled := _LABELLED.search(line_of(row))) and (day := _date_in(layout, labelled[1])):
            return day
    return _date_in(layout, layout.file.name)


def _date_in(layout: Layout, written: str) -> date | None:
    """Of two days close together, the later is that of the export. A month stands for its last day."""
    days = {day for readings in days_in(written, layout.file.settings.date_order) for day in readings}
    days = days or set(_ends_of_months(written.lower().replace("_", "-")))
    if days and (max(days) - min(days)).days > _MOST_DAYS_TO_EXPORT:
        problem = f"by {quoted(written.strip())} it could be as of any of {listed(sorted(days))}"
        raise layout.file.error(problem, cure=_CURE)
    return min(days, default=None)


def _ends_of_months(text: str) -> Iterator[date]:
    for year, number, name, year_after in _MONTH.findall(text):
        if month := int(number) if number else month_number(name):
            yield date(int(year or year_after), month, monthrange(int(year or year_after), month)[1])

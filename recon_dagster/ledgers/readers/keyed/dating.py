"""The date as of which a table that is compared by key was made."""

import re
from collections.abc import Iterable
from datetime import date

from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.grids import cell_text
from recon_dagster.ledgers.readers.keyed.loading import Layout

_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")
_HEADINGS = (
    "As of",
    "As of date",
    "As at",
    "Position date",
    "Statement date",
    "Valuation date",
    "Stichtag",
    "Date",
)


def stated_date(layout: Layout) -> date | None:
    """That of a column such as `As of` whose first rows all have it, or else the one in the file's name."""
    for heading in _HEADINGS:
        if heading_key(heading) in layout.columns:
            texts = set(map(cell_text, layout.cells(heading)))
            order = layout.file.settings.date_order
            orders = [order] if order else ["day-first", "month-first"]
            if len(texts) == 1 and (day := _only(parse_date(text, own) for text in texts for own in orders)):
                return day
    named = _IN_NAME.findall(layout.file.name)
    return _only(parse_date(f"{year}-{month}-{day}", "day-first") for year, _, month, day in named)


def _only(days: Iterable[date | None]) -> date | None:
    distinct = set(filter(None, days))
    return distinct.pop() if len(distinct) == 1 else None

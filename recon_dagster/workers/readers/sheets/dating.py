"""The month that a row names in its own Month and Year columns."""

import re
from collections.abc import Collection, Iterator

from recon_dagster.formats.dates import month_number, parse_date
from recon_dagster.formats.months import bounds, period_in_cell, period_of
from recon_dagster.formats.settings import DateOrder
from recon_dagster.formats.tables.reading import Record


def named_period(record: Record, given: str, order: DateOrder | None) -> str:
    """Empty unless it is one month for certain. A month without a year can only be the given one."""
    text, year = record.text("period") or "", record.text("year") or ""
    month = int(text) if re.fullmatch(r"0?[1-9]|1[0-2]", text) else month_number(text)
    if month and re.fullmatch(r"20\d\d", year):
        return f"{year}-{month:02}"
    return given if given and month == int(given[5:]) else period_in_cell(text, order)


def dating_faults(
    record: Record, own: Collection[str], period: str, order: DateOrder | None
) -> Iterator[str]:
    """Where those columns contradict the `own` months of a row, and the statement's month is one of them."""
    named, year = named_period(record, period, order), record.text("year")
    # Beside daily rows, a "Period" that is a date in mid-month names their week.
    day = parse_date(record.text("period") or "", order or "day-first")
    named = "" if day and day not in bounds(period_of(day)) else named
    if named and named not in own and period in (named, *own):
        yield f"Marked {named}, but dated in another month"
    if year and period in own and year not in {month[:4] for month in own}:
        yield f"Counted for {period}, though its year is another"

"""The month that a row names in its own Month, Year, Start date and End date columns."""

import re
from collections.abc import Collection, Iterator, Sequence

from recon_dagster.formats.dates import month_number, parse_date
from recon_dagster.formats.months import bounds, period_in_cell, period_of
from recon_dagster.formats.settings import DateOrder
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.grids import cell_text
from recon_dagster.formats.tables.reading import Header, Record
from recon_dagster.workers.readers.profiles import KNOWN


def named_period(record: Record, given: str, order: DateOrder | None) -> str:
    """Empty unless it is one month for certain. A month without a year can only be the given one."""
    text, year = record.text("period") or "", record.text("year") or ""
    month = int(text) if re.fullmatch(r"0?[1-9]|1[0-2]", text) else month_number(text)
    if month and re.fullmatch(r"20\d\d", year):
        return f"{year}-{month:02}"
    return given if given and month == int(given[5:]) else period_in_cell(text, order)


def without_month_ends(
    unused: Sequence[str], header: Header, records: Sequence[Record], period: str
) -> list[str]:
    """The unused columns, less those that only give the month's first or last day.

    Other dates under such a heading may be a contract's or a timesheet's, so they are asked about.
    """
    listed = zip((KNOWN["start_columns"], KNOWN["end_columns"]), bounds(period), strict=True)
    ends = {heading_key(name): day for names, day in listed for name in names}
    days = {
        at: day
        for at, name in enumerate(header.headings)
        if name in unused and (day := ends.get(heading_key(name)))
    }
    cells = {(cell_text(cell), days[at]) for r in records for at, cell in enumerate(r.cells) if at in days}
    orders: tuple[DateOrder, ...] = ("day-first", "month-first")
    is_whole = any(all(parse_date(text, order) == day for text, day in cells) for order in orders)
    return [name for name in unused if not (is_whole and name in (header.headings[at] for at in days))]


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

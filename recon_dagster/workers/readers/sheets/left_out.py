"""The rows that do not count: ignored, revised or of another month. Each needs a reason to go unasked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, sum_of, to_cents
from recon_dagster.core.text import counted
from recon_dagster.formats.months import bounds, next_period
from recon_dagster.formats.tables.reading import Record
from recon_dagster.workers.models import IGNORE
from recon_dagster.workers.readers.sheets.cells import Meanings
from recon_dagster.workers.readers.sheets.layout import Layout
from recon_dagster.workers.readers.sheets.rows import FIGURES, figure, identity, joined
from recon_dagster.workers.readers.sheets.spans import Spans
from recon_dagster.workers.readers.stated_period import names_month

Doubt = tuple[Record, str]  # a row, and why its month or its status is in doubt

_WEEK = timedelta(7)
_FEWEST_DATES = 3  # fewer in a month can be slips of the pen
_SMALLEST_SHARE = 3  # a month that is exported in its own right has a third of this month's time


def counting_rows(records: Sequence[Record], meanings: Meanings) -> tuple[list[Record], list[str]]:
    """Without ignored rows, and then without the revisions of a timesheet that a later one replaces."""
    live = current = [record for record in records if IGNORE not in meanings.of(record).values()]
    if any(record.number("revision") for record in live):
        latest: dict[object, Decimal] = defaultdict(Decimal)
        for record in live:
            own = _timesheet(record)
            latest[own] = max(latest[own], record.number("revision") or ZERO)
        current = [r for r in live if (r.number("revision") or ZERO) >= latest[_timesheet(r)]]
    left_out = {"with an ignored status": len(records) - len(live), "since revised": len(live) - len(current)}
    return current, [f"Left out {counted(n, 'row')} {why}." for why, n in left_out.items() if n]


def ignored_doubts(ignored: Sequence[Record], kept: Sequence[Record]) -> Iterator[Doubt]:
    """An ignored row is harmless if it stands alone or is an earlier revision of one that counts."""
    versions, workers = grouped(kept, _timesheet), set(map(identity, kept))
    voided = {(identity(record), *_figures(record)) for record in ignored}
    for record in ignored:
        same = versions.get(_timesheet(record), [])
        opposite = (identity(record), *(-value for value in _figures(record)))
        if any(_revision(other) < _revision(record) for other in same):
            yield record, "Left out for its status, though it revises a row that counts"
        elif record.text("timesheet") and any(_line(other) == _line(record) for other in same):
            yield record, "Left out for its status, though the same timesheet also counts"
        elif _is_credit(record) and identity(record) in workers and opposite not in voided:
            yield record, "Left out for its status, though it may cancel a row that counts"


def revised_doubts(revised: Sequence[Record], counting: Sequence[Record]) -> Iterator[Doubt]:
    """A later revision replaces a row for certain only if it is the same worker's, by its id or its dates."""
    replacing = {(_timesheet(record), identity(record)) for record in counting}
    for record in (record for record in revised if any(_figures(record))):
        if (_timesheet(record), identity(record)) not in replacing:
            yield record, "Left out as revised, though the later revision is another worker's"
        elif not (record.text("timesheet") or any(_dates(record))):
            yield record, "Left out as revised, though no timesheet id or date shows that it is the same one"


def other_month_doubts(
    layout: Layout, by_period: Mapping[str, Sequence[Record]], period: str, dates: Spans
) -> Iterator[Doubt]:
    """Another month's rows are left to it if the file is an export of several, and nothing claims them."""
    titles = [text[1] for text in layout.texts if text]
    is_titled = any(names_month(title, period) for title in titles)
    first, last = _run_around(period, dates)
    totalled, own_time = _totalled_with(layout, by_period[period]), _time(by_period[period])
    sizeable = {month for month, records in by_period.items() if _SMALLEST_SHARE * _time(records) >= own_time}
    for month, records in by_period.items():
        if month == period:
            continue
        has_dates = len({dates[r.row] for r in records if r.row in dates}) >= _FEWEST_DATES
        is_whole = month in sizeable and (has_dates or not any(_is_one_day(r, dates) for r in records))
        has_neighbour = next_period(month) in by_period or month in map(next_period, by_period)
        is_expected = (has_dates or is_whole) and has_neighbour
        is_claimed = is_titled and not any(names_month(title, month) for title in titles)
        is_in_run = _is_in_run(month, by_period, period, sizeable)
        for record in (record for record in records if any(_figures(record))):
            span = dates.get(record.row)
            if _is_credit(record):  # it may be meant for this invoice
                yield record, "Left out, as it is for another month"
            elif is_claimed:
                yield record, f"Left out for its month, though the statement is titled {period}"
            elif record.row in totalled and not is_whole:
                yield record, "Left out for its month, though the total includes it"
            elif not span or _is_a_month(span):
                if not is_in_run:
                    yield record, "Left out for its month, which stands apart from the others"
            elif not (is_expected or first <= span[0] <= last):
                yield record, "Left out for its date, which stands apart from the others"


def quoted_rows(doubts: Sequence[Doubt]) -> list[str]:
    """One line for each reason."""
    lines = []
    for why, same in grouped(doubts, lambda doubt: doubt[1]).items():
        rows = [joined(record.cells, " | ") for record, _ in same]
        lines.append(f"{why}: {'; '.join(rows[:5])}" + f" ({len(rows)} rows in all)" * (len(rows) > 5))
    return lines


def _is_in_run(
    month: str, by_period: Mapping[str, Sequence[Record]], period: str, sizeable: set[str]
) -> bool:
    """Whether rows that each hold a month are part of an export of consecutive months, and so no slip."""
    beside = [other for other in by_period if next_period(other) == month or next_period(month) == other]
    if any(other in sizeable for other in beside if other != period):
        return True
    shares_workers = not set(map(identity, by_period[period])).isdisjoint(map(identity, by_period[month]))
    return bool(beside) and month in sizeable and shares_workers


def _run_around(period: str, dates: Spans) -> tuple[date, date]:
    """How far the dates go on from the month without a gap, as weekly sheets and rolling exports do."""
    first, last = bounds(period)
    for start, end in sorted(set(dates.values())):
        last = max(last, end) if start <= last + _WEEK else last
    for start, end in sorted(set(dates.values()), reverse=True):
        first = min(first, start) if end >= first - _WEEK else first
    return first, last


def _totalled_with(layout: Layout, kept: Sequence[Record]) -> set[int]:
    """The rows that a stated total adds to these. It is of those since the last total, above it, or all."""
    records, own, after = layout.sheet.records, {record.row for record in kept}, 0
    totalled: set[int] = set()
    for total in sorted(layout.sheet.totals, key=lambda total: total.row):
        stated = {name: value for name in FIGURES if (value := figure(total, name)) is not None}
        above = [record for record in records if record.row < total.row]
        for rows in (kept, [r for r in above if r.row > after], above, records) if stated else ():
            if all(to_cents(sum_of(figure(r, n) for r in rows)) == to_cents(v) for n, v in stated.items()):
                numbers = {record.row for record in rows}
                totalled |= numbers if numbers & own else set()
                break
        after = total.row
    return totalled


def _timesheet(record: Record) -> object:
    when = _dates(record) if any(_dates(record)) else [record.text("period"), record.text("year")]
    return record.text("timesheet") or (identity(record), record.text("project"), *when)


def _line(record: Record) -> object:
    """Its place in a timesheet, whose other lines may each have their own status."""
    texts = (record.text(name) for name in ("project", "earning_code"))
    return identity(record), _revision(record), *texts, *_dates(record)


def _dates(record: Record) -> list[object]:
    return [record.values.get(name) for name in ("date", "first_day", "last_day")]


def _revision(record: Record) -> Decimal:
    return figure(record, "revision") or ZERO


def _figures(record: Record) -> list[Decimal]:
    return [figure(record, name) or ZERO for name in FIGURES]


def _is_credit(record: Record) -> bool:
    return min(_figures(record)) < 0


def _time(records: Sequence[Record]) -> Decimal:
    return sum_of(figure(record, "days") or figure(record, "hours") for record in records)


def _is_one_day(record: Record, dates: Spans) -> bool:
    return record.row in dates and dates[record.row][0] == dates[record.row][1]


def _is_a_month(span: tuple[date, date]) -> bool:
    return span[1] - span[0] > 3 * _WEEK

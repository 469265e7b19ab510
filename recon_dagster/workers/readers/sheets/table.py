"""A statement as a table: one row for each worker, or daily rows as vendor-management systems export them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, plain
from recon_dagster.core.text import counted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.months import bounds, period_of
from recon_dagster.formats.tables.grids import Grid
from recon_dagster.formats.tables.reading import Record
from recon_dagster.workers.models import IGNORE, UNAPPROVED, Claim, Statement, Week
from recon_dagster.workers.readers.profiles import Given, no_month
from recon_dagster.workers.readers.prose import with_unread
from recon_dagster.workers.readers.sheets.cells import Meanings, other_cells
from recon_dagster.workers.readers.sheets.dating import dating_faults, named_period, without_month_ends
from recon_dagster.workers.readers.sheets.layout import Layout, read_layout, with_profile_of
from recon_dagster.workers.readers.sheets.left_out import (
    Doubt,
    counting_rows,
    ignored_doubts,
    other_month_doubts,
    quoted_rows,
    revised_doubts,
)
from recon_dagster.workers.readers.sheets.rows import claim_of, figure, identity, is_day_off, joined
from recon_dagster.workers.readers.sheets.spans import Spans, spans_of
from recon_dagster.workers.readers.stated_period import part_of_month, with_stated_period
from recon_dagster.workers.settings import WorkersSettings

_PARTS = ("timesheet", "first_day", "last_day")  # these columns show that a worker has several rows


def read_sheet_statements(
    file: InputFile, grids: Sequence[Grid], given: Given, settings: WorkersSettings, *, quoting: bool = False
) -> list[Statement]:
    """With `quoting`, each claim brings the text of its rows, for a file that cannot be shown as a table."""
    given = with_profile_of(grids, given)
    layout = read_layout(file, grids, given, settings)
    sheet, source = layout.sheet, given.sender or layout.name
    meanings = Meanings(given, source, settings, sheet.records)
    is_daily = _is_daily(layout)
    table = _Table(layout, given, settings, source, meanings, is_daily, {} if is_daily else spans_of(sheet))
    counting, remarks = counting_rows(sheet.records, meanings)
    by_period = table.by_period(counting)
    if outside := len(counting) - sum(map(len, by_period.values())):
        remarks.append(f"Left out {counted(outside, 'row')} outside {given.period}.")
    statements = []
    for period, records in by_period.items():
        by_project = grouped(records, layout.project_key)
        doubts = table.left_out(counting, records, period)
        for project, own in by_project.items():
            if not project:
                cure = (
                    "Add a project column, or give --project to `recon check`. A folder such as "
                    "inbox/workers/<month>/<project>/ counts only when `recon run` reads a workspace's inbox."
                )
                raise own[0].error("nothing says which project this is", cure)
            statement = table.statement(period, own, remarks, quoting=quoting)
            # A project that is left out whole has no statement to hold, so it holds the others.
            others = by_project.keys() - {project}
            lines = quoted_rows([doubt for doubt in doubts if layout.project_key(doubt[0]) not in others])
            statements.append(replace(statement, doubts=[*statement.doubts, *lines]))
    return with_stated_period(with_unread(statements, layout.texts, given), layout.texts)


@dataclass(frozen=True)
class _Table:
    layout: Layout
    given: Given
    settings: WorkersSettings
    source: str
    meanings: Meanings
    is_daily: bool
    spans: Spans

    def by_period(self, records: Sequence[Record]) -> dict[str, list[Record]]:
        file, given = self.layout.file, self.given.period
        by_period: dict[str, list[Record]] = grouped(records, self._period)
        if not records:
            raise file.error("every row has an ignored status", cure="See ignored_statuses under [workers].")
        if "" in by_period:
            raise no_month(file)
        months = " and ".join(sorted(by_period))
        if given and given not in by_period:
            raise no_month(file, f"its rows are for {months}, and none is for {given}")
        if not given and self.is_daily and len(by_period) > 1:
            # Weekly sheets spill over, and a few such days must not replace the next month's statement.
            raise no_month(file, f"its days fall in {months}")
        by_period = {given: by_period[given]} if given else by_period
        if not self.is_daily:
            for period, own in by_period.items():
                _require_one_month(period, [r for r in own if not self._reaches(r, period)])
        return by_period

    def statement(
        self, period: str, records: Sequence[Record], remarks: Sequence[str], *, quoting: bool
    ) -> Statement:
        layout, header = self.layout, self.layout.sheet.header
        project, notes, hours = layout.projects[records[0].row], list(remarks), Decimal(1)
        if not layout.has("days"):
            stated = self.given.hours_per_day or self.settings.for_project(project).hours_per_day
            hours = stated or self.settings.hours_per_day or self._usual_day(records)
            notes.append(f"{plain(hours)} hours count as one day.")
        has_parts = self.is_daily or any(map(layout.has, _PARTS))
        days_off = {r.row for r in records if (self.is_daily or self.spans) and is_day_off(header, r)}
        if days_off:
            notes.append(f"Took {counted(len(days_off), 'row')} without figures for time off.")

        def claim(rows: Sequence[Record]) -> Claim:
            return claim_of(header, rows, hours, days_off)

        claims = []
        # Monthly rows stay apart even under one name, since they may be namesakes.
        for rows in grouped(records, lambda record: identity(record) if has_parts else record.row).values():
            by_span = grouped(rows, self._span) if self.spans or self.is_daily else {}
            weeks = [Week(*span, claim(own).days or ZERO) for span, own in sorted(by_span.items())]
            unapproved = sorted(
                {r.text("status") or "" for r in rows if UNAPPROVED in self.meanings.of(r).values()}
            )
            own = replace(claim(rows), weeks=weeks, unapproved=unapproved)
            if not weeks and (part := part_of_month((r.text("period") or "" for r in rows), period)):
                own = replace(own, weeks=[Week(*part, own.days or ZERO)])
            claims.append(_quoting(own, rows) if quoting else own)
        worked = [record for record in records if record.row not in days_off]
        values = self.meanings.unknown(worked, lambda rows: abs(claim(rows).cost or ZERO))
        unused = without_month_ends(layout.unused, header, records, period)
        texts, faults, columns = other_cells(
            header, unused, records, self.given, lambda row: claim([row]).cost
        )
        # A month's row may bear the day of the statement, which cannot be before the month.
        dates = {day for record in records if isinstance(day := record.values.get("date"), date)}
        early = [] if self.spans else sorted(day for day in dates if period_of(day) < period)
        faults += [f"A row is dated {day}." for day in early[:1]]
        unknowns = [*values, *columns]
        statement = Statement(project, period, claims, notes, False, faults, self.source, unknowns)
        return with_unread([statement], texts, self.given, in_cells=True)[0]

    def left_out(self, counting: Sequence[Record], kept: Sequence[Record], period: str) -> list[Doubt]:
        """The rows that do not count for this month, and may have been meant to."""
        sheet, order = self.layout.sheet, self.layout.file.settings.date_order
        dates, current = self._dates(sheet.records), {record.row for record in counting}
        # A row that does not count need not be readable, so its month is taken only from what it shows.
        dropped = [
            record
            for record in sheet.records
            if record.row not in current
            if (
                period in map(period_of, dates[record.row])
                if record.row in dates
                else named_period(record, period, order) in ("", period)
            )
        ]
        ignored = [record for record in dropped if self.meanings.of(record).get("status") == IGNORE]
        revised = [record for record in dropped if IGNORE not in self.meanings.of(record).values()]
        doubts = [*ignored_doubts(ignored, kept), *revised_doubts(revised, counting)]
        for record in counting:
            own = set(map(period_of, dates.get(record.row, ()))) or {self._period(record)}
            doubts += ((record, fault) for fault in dating_faults(record, own, period, order))
        if self.given.period:
            by_period = grouped(counting, self._period)
            doubts += other_month_doubts(self.layout, by_period, period, self._dates(counting))
        return doubts

    def _dates(self, records: Sequence[Record]) -> Spans:
        """The days that each row holds, where rows say so."""
        if not self.is_daily:
            return {record.row: self.spans[record.row] for record in records if self.spans}
        return {r.row: (day, day) for r in records if isinstance(day := r.values.get("date"), date)}

    def _period(self, record: Record) -> str:
        if self.is_daily:
            return _day_period(record)
        if self.spans and self.given.period:
            reaches = self._reaches(record, self.given.period)
            return self.given.period if reaches else period_of(self.spans[record.row][1])
        return _stated_period(self.layout.file, record, self.given.period)

    def _span(self, record: Record) -> tuple[date, date]:
        day = self.is_daily and record.date("date")
        return (day, day) if day else self.spans[record.row]

    def _reaches(self, record: Record, period: str) -> bool:
        span, (first, last) = self.spans.get(record.row), bounds(period)
        return bool(span and span[0] <= last and first <= span[1])

    def _usual_day(self, records: Iterable[Record]) -> Decimal:
        """The hours that most of the days or five-day weeks show, if that is the length of a working day."""
        by_day: dict[object, Decimal] = defaultdict(Decimal)
        for record in records:
            span = self.spans.get(record.row)
            days = 5 if span and 4 <= (span[1] - span[0]).days <= 6 else 1
            by_day[identity(record), span or record.values.get("date")] += (
                figure(record, "hours") or ZERO
            ) / days
        worked = [hours for hours in by_day.values() if hours]
        for usual, count in Counter(worked).most_common(1):
            if 7 <= usual <= 8 and 2 * count > len(worked):
                return usual
        cure = "Give --hours-per-day, or set hours_per_day under [workers] in recon.toml."
        raise self.layout.file.error("it is in hours, and does not show how many make a day", cure=cure)


def _quoting(claim: Claim, records: Sequence[Record]) -> Claim:
    text = "\n".join(joined(record.cells, " | ") for record in records)
    return replace(claim, source_rows=claim.source_rows[:1], source_text=text)


def _require_one_month(period: str, records: Sequence[Record]) -> None:
    """For rows of several days that do not say which."""
    dated: dict[object, str] = {}
    for record in records:
        ends = (record.date(name) for name in ("first_day", "last_day"))
        months = {period, *(period_of(day) for day in ends if day)}
        if len(months) == 1 and isinstance(day := record.values.get("date"), date):
            worker = identity(record), record.text("project")
            months = {period_of(day), dated.setdefault(worker, period_of(day))}
        if len(months) > 1:
            problem = f"it holds several days, which cannot be split between {' and '.join(sorted(months))}"
            raise record.error(problem, 'Export a row for each day, or for each week with "Week ending".')


def _is_daily(layout: Layout) -> bool:
    """A date beside a whole month's days is that of the statement, which is often in the next month."""
    return layout.has("date") and all(
        (figure(r, "days") or 0) <= 2 and (figure(r, "hours") or 0) <= 24 for r in layout.sheet.records
    )


def _day_period(record: Record) -> str:
    if not (day := record.date("date")):
        raise record.error("the date is missing")
    return period_of(day)


def _stated_period(file: InputFile, record: Record, given: str) -> str:
    text = record.text("period")
    if not text:
        return given
    if not (period := named_period(record, given, file.settings.date_order)):
        raise record.error(f"{quoted(text)} is not one month", "Write it as YYYY-MM.")
    return period

"""The totals, row counts and page counts by which the booked trades' file says that it is whole."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from hashlib import sha256
from itertools import accumulate

from recon_dagster.casebook.questions import Question
from recon_dagster.core.currencies import can_mean, is_currency, mark_in
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, readable
from recon_dagster.core.text import counted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import cell_text, is_blank
from recon_dagster.formats.tables.reading import Sheet, cell_at
from recon_dagster.formats.tables.titles import line_of
from recon_dagster.trades.models import CANCELLED, Booking, Key
from recon_dagster.trades.readers.booked.columns import SOURCE, pv_units
from recon_dagster.trades.readers.text.values import typed_value

_PAGE = re.compile(r"(?i)\bpage\s*(\d{1,4})\s*(?:of|/)\s*(\d{1,4})\b")
_COUNTED = r"(?:record|row|trade|deal)"
_ROW_COUNT = re.compile(
    rf"(?i)\W*(?:(?:{_COUNTED}\s*count|(?:number of |total )?{_COUNTED}s)\W*(\d{{1,6}})"
    rf"|(?:total\W*)?(\d{{1,6}}) {_COUNTED}(?:s|\(s\))?"
    r"(?: (?:affected|selected|returned|retrieved|exported|found|listed))?)\W*"
)
_TOTAL_LINE = re.compile(r"(?i)(?:grand )?total(?: (?:n?pv|mtm))?[\s:=]+(.*\d.*)")
_ROUNDING = Decimal("0.02")


@dataclass(frozen=True)
class _Total:
    row: int
    written: str
    pv: object
    mark: str


def is_checked(line: str) -> bool:
    """Whether a line is a count or a total, and so needs no other account."""
    return bool(_ROW_COUNT.fullmatch(line) or _total_in(0, line))


def total_question(file: InputFile, sheet: Sheet, bookings: Sequence[Booking]) -> Question | None:
    """`bookings` include the cancelled rows. An answer holds for this file alone."""
    claim = next(iter([*_wrong_totals(sheet, bookings), *_wrong_counts(sheet, bookings)]), None)
    if claim is None:
        return None
    return Question(
        SOURCE,
        "stated_total",
        sha256(file.read_bytes()).hexdigest()[:12],
        f"{file.name} {claim}. Are rows missing or changed? If so, have it exported again.",
        {"rows_are_whole": "The rows are all there, and that figure is of something else."},
    )


def _total_in(row: int, line: str) -> _Total | None:
    found = _TOTAL_LINE.fullmatch(line)
    pv = typed_value(Key.PV, found[1]) if found else None
    return _Total(row, found[1], pv, mark_in(found[1])) if found and pv is not None else None


def _totals(sheet: Sheet) -> Iterator[_Total]:
    yield from filter(None, (_total_in(row.number, line_of(row)) for row in sheet.notes))
    for total in sheet.totals:
        pv, cell = total.values.get("pv"), cell_at(total.cells, sheet.header, "pv")
        if pv is not None or not is_blank(cell):
            words = (word for each in total.cells for word in re.findall(r"\w+", cell_text(each)))
            mark = next(filter(is_currency, words), "") or mark_in(cell_text(cell))
            yield _Total(total.row, cell_text(cell) or str(pv), pv, mark)


def _wrong_totals(sheet: Sheet, bookings: Sequence[Booking]) -> Iterator[str]:
    """A total adds up the rows since the top or since an earlier total, or else all the rows.

    It may leave out the cancelled ones, and keep to one currency or one value date.
    """
    if not (totals := sorted(_totals(sheet), key=lambda total: total.row)):
        return
    scale = 10 ** pv_units(sheet.header).zeros
    ends = [0, *(total.row for total in totals)]
    sums = [
        (str(own[0].values[Key.DISPLAY_CCY]) if Key.DISPLAY_CCY in keys else "", _running(own, ends))
        for rows in (bookings, [booking for booking in bookings if booking.status != CANCELLED])
        for keys in ((), (Key.DISPLAY_CCY,), (Key.VALUEDATE,), (Key.DISPLAY_CCY, Key.VALUEDATE))
        for own in grouped(rows, lambda b: tuple(b.values[key] for key in keys)).values()  # noqa: B023
    ]
    for at, total in enumerate(totals, 1):
        fitting = [running for code, running in sums if can_mean(total.mark, code)]
        parts = (running[at] - start for running in fitting for start in running[:at] if running[at] != start)
        possible = [*parts, *(running[-1] for running in fitting)] or [ZERO]
        stated = total.pv
        if not (isinstance(stated, Decimal) and any(abs(stated - s / scale) <= _ROUNDING for s in possible)):
            claim = f"gives a total PV of {quoted(total.written)} on row {total.row}"
            yield f"{claim}, but its rows add up to {readable(possible[0] / scale, 2)}"


def _running(bookings: Sequence[Booking], ends: Sequence[int]) -> list[Decimal]:
    """The sum of the PVs above each of these rows, and last the sum of all."""
    pvs = (pv if isinstance(pv := booking.values[Key.PV], Decimal) else ZERO for booking in bookings)
    sums, rows = list(accumulate(pvs, initial=ZERO)), [booking.row for booking in bookings]
    return [*(sums[bisect_left(rows, end)] for end in ends), sums[-1]]


def _wrong_counts(sheet: Sheet, bookings: Sequence[Booking]) -> Iterator[str]:
    lines = [line_of(row) for row in sheet.notes]
    pages = {int(page[1]): int(page[2]) for line in lines if (page := _PAGE.search(line))}
    if pages and len(pages) < max(pages.values()):
        yield f"has only {len(pages)} of {max(pages.values())} pages"
    live = [booking for booking in bookings if booking.status != CANCELLED]
    counts = {n for rows in (bookings, live) for n in (len(rows), len({b.trade_id for b in rows}))}
    for line in lines:
        if (count := _ROW_COUNT.fullmatch(line)) and int(count[1] or count[2]) not in counts:
            yield f"says {quoted(line)}, but has {counted(len(bookings), 'row')}"

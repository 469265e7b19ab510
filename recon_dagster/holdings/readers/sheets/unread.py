"""The columns and lines of a table that nothing was read from, and that are not known to be harmless."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import lru_cache

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.groups import grouped
from recon_dagster.core.text import one_line
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import column_name
from recon_dagster.formats.tables.grids import GridRow, cell_text, is_blank
from recon_dagster.formats.tables.profiles import is_listed
from recon_dagster.formats.tables.reading import Header, Record, cell_at, header_key
from recon_dagster.formats.tables.styles import read_values
from recon_dagster.holdings.models import Line, Unread, UnreadKind
from recon_dagster.holdings.models.known import HARMLESS_COLUMNS, HEADINGS, LAST_DAY_COLUMNS, NO_LAST_DAY
from recon_dagster.holdings.readers.sheets.columns import currency_code, plain_heading, written_mark
from recon_dagster.holdings.readers.sheets.sections import filled
from recon_dagster.holdings.rules.last_days import latest_reading
from recon_dagster.holdings.rules.prose import is_harmless, states_an_amount

# A second column for one of these says the same in other words. A second value or currency may not.
_DESCRIBING = ("account", "symbol", "identifier", "name", "description", "asset_class", "asset_type", "lot")
_BESIDE_COMPANIONS = (*_DESCRIBING, "quantity", "price", "currency", "sleeve", "unit_cost", "accrued")
_DATES = ("as_of", "priced_on", "acquired")
_CURRENCY_HEADING = re.compile("ccy|currency", re.I)
_LONGEST_SHOWN = 300  # characters
LONGEST_LAG = timedelta(days=7)  # between a file's own date and its newest mark
_NO_DATE = date(1970, 1, 1)  # systems write this day, or an earlier one, where there is none
_AMOUNT = re.compile(r"(?!20\d\d(?:\d{4})?$)[$€£]? ?\d+(?:[., ']\d{3})*(?:[.,]\d+)?(?: ?[€%])?")
_MONTH_AND_YEAR = re.compile(r"^([A-Za-z]{3})-(\d\d)$")  # as a spreadsheet shows May 2030
# A time to run, such as "1-3 years", or what systems write in place of a date: 00/00/0000, 9999-12-31.
_TERM_OR_FILLER = re.compile(
    r"[<>]?=? ?\d{1,3}(?:[.,]\d+)?(?: ?(?:-|–|to) ?\d{1,3})?\+? ?(?:[dmy]|(?:day|mo|month|yr|year)s?)\+?"
    r"|[0/. :-]+|(?:\d\d[/.-]){2}9999|9999[\d/. :-]+",
    re.I,
)


def columns(
    header: Header, records: Sequence[Record], currency: str | None = None, *, is_companion: bool = False
) -> Iterator[Unread]:
    headings, used = header.headings, {at for name, at in header.positions.items() if name != "description"}
    for at in (at for at in range(max((len(r.cells) for r in records), default=0)) if at not in used):
        cells = {r.row: cell_text(r.cells[at]) for r in records if r.cells[at:] and not is_blank(r.cells[at])}
        heading = headings[at] if headings[at:] else ""
        codes = {currency_code(text) or "" for text in set(cells.values())}
        is_currencies = all(map(is_currency, codes)) and not codes <= {currency}
        # A description that only some rows have is a remark.
        is_remarks = at == header.positions.get("description") and 2 * len(cells) <= len(records)
        is_suspect = is_remarks or (is_currencies and not _CURRENCY_HEADING.search(heading))
        if cells and (is_suspect or not _is_harmless(heading, is_companion)):
            yield Unread(UnreadKind.COLUMN, column_name(headings, at), min(cells), is_currencies)


def columns_of_tables(held: Sequence[tuple[Header, Record]], holdings: Sequence[Line]) -> Iterator[Unread]:
    for table in grouped(held, lambda pair: pair[0].row.number).values():
        yield from columns(table[0][0], [record for _, record in table], holdings[0].currency)


def last_days_passed(
    file: InputFile, held: Sequence[tuple[Header, Record]], holdings: Sequence[Line], titled: str | None
) -> Iterator[Unread]:
    """`held` has the record of each holding, in the same order. `titled` is the title's date as written."""
    for header in {id(header): header for header, _ in held}.values():
        for at, heading in (pair for pair in enumerate(header.headings) if _holds_last_days(pair[1])):
            cells = [
                (cell_text(record.cells[at]), line)
                for (own, record), line in zip(held, holdings, strict=True)
                if own is header and record.cells[at:]
            ]
            # The column shows its order of day and month, or else the file's other dates do.
            others = (cell_at(r.cells, h, name) for h, r in held for name in _DATES if name in h.positions)
            texts = (text for text, _ in cells)
            read = read_values(
                {"own": ("date", texts), "others": ("date", [titled or "", *others])}, file.settings
            )
            for text, line in cells:
                settled = read["own"][text]
                day = _last_day_in(text, heading, settled if isinstance(settled, date) else None)
                if day is None:
                    yield Unread(UnreadKind.TEXT, one_line(f"{heading}: {text}", _LONGEST_SHOWN), line.row)
                elif line.as_of and _NO_DATE < day < line.as_of:
                    yield Unread(UnreadKind.LAST_DAY, day.isoformat(), line.row)


@lru_cache(maxsize=4096)
def _last_day_in(text: str, heading: str, settled: date | None) -> date | None:
    """`date.max` for a cell that is known to give no day, and None for one that is not understood."""
    # Under "Maturity Value", 25000 is no spreadsheet's serial date.
    is_amount = "date" not in heading.casefold() and _AMOUNT.fullmatch(text)
    if is_amount or is_blank(text) or _TERM_OR_FILLER.fullmatch(text) or is_listed(text, NO_LAST_DAY):
        return date.max
    return latest_reading(_MONTH_AND_YEAR.sub(r"\1 '\2", text), settled)


def dates_apart(
    held: Sequence[tuple[Header, Record]], holdings: Sequence[Line], titled: date | None
) -> Iterator[Unread]:
    """A file dates itself in its title, or in a column beside that of the marks' dates."""
    newest = max((line.as_of for line in holdings if line.as_of), default=None)
    beside = (record.values.get("as_of") for header, record in held if "priced_on" in header.positions)
    in_column = max((day for day in beside if isinstance(day, date)), default=None)
    for day in (titled, in_column):
        if day and newest and abs(day - newest) > LONGEST_LAG:
            yield Unread(UnreadKind.TEXT, f"dated {day}, above marks of {newest}")


def stray_signs(held: Sequence[tuple[Header, Record]]) -> Iterator[Unread]:
    """Accountants sign a column's first figure only. A sign that starts further down sets its row apart."""
    marks = {
        r.row: written_mark(r, header, "market_value") for header, r in held if r.values.get("market_value")
    }
    row = next((row for row, mark in marks.items() if currency_code(mark)), None)
    if row and not next(iter(marks.values())):
        yield Unread(UnreadKind.TEXT, f"{marks[row]} beside only some values", row, bears_on_value=True)


def lines(rows: Sequence[GridRow], holdings: Sequence[Line] = ()) -> Iterator[Unread]:
    if not rows:
        return
    labels = {text for h in holdings for text in (h.symbol, h.name, h.account) if text and len(text) > 1}
    for row in rows:
        text = " ".join(map(cell_text, filled(row)))
        if not is_harmless(text.replace(f"{len(holdings)} rows", "rows"), labels):
            yield Unread(UnreadKind.TEXT, one_line(text, _LONGEST_SHOWN), row.number, states_an_amount(text))


@lru_cache(maxsize=4096)
def _is_harmless(heading: str, is_companion: bool) -> bool:
    key = header_key(plain_heading(heading))
    fields = _BESIDE_COMPANIONS if is_companion else _DESCRIBING
    if any(key == header_key(known) for name in fields for known in (name, *HEADINGS[name])):
        return True
    return is_listed(_spelt(heading), HARMLESS_COLUMNS) or _holds_last_days(heading)


@lru_cache(maxsize=4096)
def _holds_last_days(heading: str) -> bool:
    return is_listed(_spelt(heading), LAST_DAY_COLUMNS)


def _spelt(heading: str) -> str:
    spelt = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain_heading(heading) or heading)
    return re.sub(r"[$?().-]", " ", spelt.replace("%", " pct ").replace("#", " no "))

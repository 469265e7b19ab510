"""What a line of text around a table's rows says: a balance, a total, the account or the currency."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.text import folded
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Cell, Grid, GridRow, cell_text
from recon_dagster.formats.tables.profiles import meaning_in
from recon_dagster.formats.tables.titles import account_in, is_plain_title, line_of
from recon_dagster.ledgers.readers import vocabulary

_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?\d{1,3}\b|[A-Z0-9]{0,3}\b)")
_LAST_FIGURE = re.compile(
    r"(.{1,200}?)[\s:]+((?:[A-Z]{3} )?[-+(]?[€£$]?-?\d(?:[\d.,']|\s(?=\d{3}\b))*[-)]?"
    r"(?:\s?(?:[A-Z]{3}|€|kr\.?))?)"
)
_COUNTED = "transactions|entries|records|rows|items|lines"
# "2025 Transactions" and "Transactions 12345678" are titles.
_BARE_COUNT = re.compile(
    rf"(?i)\W*(?:(?!20[1-3]\d )(\d+(?:,\d{{3}})*) (?:{_COUNTED})(?: affected| selected| exported)?"
    rf"|(?:{_COUNTED}): ?(?!20[1-3]\d$)(\d+(?:,\d{{3}})*))\W*"
)
_DATED = re.compile(
    r"(?P<label>[\D\s]+?)(?:\W+(?:as|at|of|on|per|pr|am|au|le|al|a|vom|zum)\b)*"
    r"(?:\W+(?P<day>(?:[a-z]{3,9}\.? )?\d[\w\s.,/-]*?))?\W*"
)
_REPORT_OF_BALANCES = re.compile(r"(?i)\btrial balance\b|\bbalance (?:sheet|report|summary)\b")
_OVERDRAWN = re.compile(r"\(?\b(?:overdrawn|od)\b\)?")
_PAGE = re.compile(
    r"(?i)\b(?:page|seite|pagina|página|sida|side)\W*(\d{1,6})\s*(?:/|[a-z]{2,3})\s*(\d{1,6})\b"
)
# A code elsewhere in a line may be a word of a name, as in TOP Logistics.
_CURRENCY = re.compile(
    r"(?:(?i:\b(?:currency|wahrung|währung|devise|valuta|moneda|divisa|in|en)\W+)|[(,–-]\s*|(?<=\d) )"
    r"(?!ALL)([A-Z]{3})\b"
)


class Label(NamedTuple):
    kind: str  # a list under [labels] in the vocabulary
    day: str  # as it is written, if it is
    is_overdrawn: bool = False


_COUNT = Label("count", "")


def label_of(text: str) -> Label | None:
    plain, overdrawn = _OVERDRAWN.subn("", folded(text[:201]))
    if len(text) > 200 or not (found := _DATED.fullmatch(plain.strip())):
        return None
    kind = _kinds().get(_words_of(found["label"]))
    return Label(kind, found["day"] or "", bool(overdrawn)) if kind else None


def may_hold_label(cells: Sequence[str]) -> bool:
    """A quick test, which spares most rows `label_of`."""
    return _label_start().search("\0" + "\0".join(cells).lower()) is not None


def stated_figure(row: GridRow) -> tuple[Label, Cell] | None:
    """From a line such as `Closing balance 1,250.00`."""
    if count := _BARE_COUNT.fullmatch(line_of(row)):
        return _COUNT, Decimal((count[1] or count[2]).replace(",", ""))
    *others, last = (cell for cell in row.cells if cell != "")
    if others and not isinstance(last, str | date):
        label, figure = label_of(line_of(GridRow(row.number, others))), last
        return label and (label, figure)
    found = _LAST_FIGURE.fullmatch(line_of(row))
    return (label, found[2]) if found and (label := label_of(found[1])) else None


def stated_count(row: GridRow) -> int | None:
    """From a line such as `12 rows`."""
    label, cell = stated_figure(row) or (None, "")
    digits = re.sub(r"[,.' ]", "", cell_text(cell))
    return int(digits) if label == _COUNT and digits.isdecimal() else None


def days_meant(label: Label) -> set[date]:
    """Two where the order of day and month is open."""
    return {day for order in ("day-first", "month-first") if (day := parse_date(label.day, order))}


def account_named(line: str) -> str | None:
    return found[0] if (found := _IBAN.search(line)) else account_in(line)


def currency_named(line: str) -> str | None:
    return next((code for code in _CURRENCY.findall(line) if is_currency(code)), None)


def is_title(row: GridRow, *, is_below_header: bool, currencies: frozenset[str] = frozenset()) -> bool:
    """Whether a line only names the report, its owner, its period, its account or one of these currencies."""
    cells = [cell_text(cell) for cell in row.cells if cell != ""]
    label, *value = cells if len(cells) > 1 else cells[0].split(":", 1)
    if len(value) == 1 and (found := label_of(label)) and found.kind == "name":
        return True
    line = _REPORT_OF_BALANCES.sub("report", _IBAN.sub("0", line_of(row)))
    if (code := currency_named(line)) in currencies:
        line = re.sub(rf"(?i)(?:\b(?:w.hrung|devise|valuta|moneda|divisa|en)\W+)?\b{code}\b", "report", line)
    plain = re.sub(r"[^\W_]+", lambda word: "report" if _is_title_word(word[0]) else word[0], line)
    # A lone word among the rows may be a row that has lost its other cells.
    if is_below_header and len(line.split()) == 1:
        return _is_title_word(line)
    return is_plain_title(plain, lambda word: meaning_in(vocabulary.phrases("status"), word) is not None)


def pages_of_more(rows: Sequence[GridRow]) -> list[GridRow]:
    """Lines such as `Page 1 of 3`, unless every page has one."""
    pages = [(row, int(found[1]), int(found[2])) for row in rows if (found := _PAGE.search(line_of(row)))]
    numbers = {number for _, number, _ in pages}
    return [row for row, _, count in pages if len(numbers) < count]


def unread_sheets(file: InputFile, grids: Sequence[Grid], read: str) -> list[str]:
    """The other sheets that hold more than titles, unless the user has said which sheet to read."""
    return [
        f"another sheet, {grid.sheet}"
        for grid in grids
        if read not in (grid.sheet, file.settings.sheet)
        and any(
            any(isinstance(cell, Decimal) for cell in row.cells) or not is_title(row, is_below_header=False)
            for row in grid.rows
        )
    ]


def _is_title_word(word: str) -> bool:
    return folded(word) in vocabulary.words("title")


@cache
def _label_start() -> re.Pattern[str]:
    # Any vowel may have an accent.
    starts = {
        re.sub("([aeiou])", r"[\1à-ÿ]", label.split()[0])
        for label, kind in _kinds().items()
        if kind != "name"
    }
    return re.compile(rf"\0[^\w\0]*(?:{'|'.join(sorted(starts))})\b")


@cache
def _kinds() -> dict[str, str]:
    return {_words_of(phrase): kind for kind, own in vocabulary.phrases("labels").items() for phrase in own}


def _words_of(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", folded(text)))

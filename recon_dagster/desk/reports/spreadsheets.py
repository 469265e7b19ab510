"""Writes xlsx and CSV. Numbers and dates are real ones, and text is never taken for a formula or a link."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import xlsxwriter

from recon_dagster.core.files import replacing
from recon_dagster.core.money import places_shown, plain
from recon_dagster.core.text import spreadsheet_text
from recon_dagster.desk.work.decimals import Amounts
from recon_dagster.engine.cases.panels import shown

ROWS_PER_SHEET = 1_048_575  # Excel's limit, less the header
_LONGEST_CELL = 32_767
_EXACT_DIGITS = 15
_ROWS_MEASURED = 200


@dataclass(frozen=True)
class Sheet:
    name: str
    headings: Sequence[str]
    rows: Iterable[Sequence[object]]


def write_csv(sheet: Sheet, target: Path) -> None:
    # Excel reads a file without the mark as Windows-1252.
    with replacing(target) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(sheet.headings)
        writer.writerows(map(_csv_cell, row) for row in sheet.rows)


def _csv_cell(value: object) -> object:
    if isinstance(value, Decimal):
        return plain(value)
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return spreadsheet_text(shown(value)) if isinstance(value, str | list) else value


def write_workbook(
    summary: Sequence[tuple[str, object]],
    sheets: Iterable[Sheet],
    target: Path,
    created: datetime | None = None,
) -> None:
    """Given the time at which it was `created`, the same rows give the same bytes."""
    with replacing(target) as draft, xlsxwriter.Workbook(draft, {"constant_memory": True}) as workbook:
        workbook.use_zip64()
        workbook.set_properties({"created": created} if created else {})
        writer = _Writer(workbook)
        writer.add(Sheet("summary", ("Summary", "Value"), summary), filtered=False)
        for sheet in sheets:
            writer.add(sheet, filtered=True)


class _Writer:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._heading = workbook.add_format({"bold": True, "bg_color": "#E8ECF2", "bottom": 1})
        self._format = cache(lambda pattern: workbook.add_format({"num_format": pattern}))

    def add(self, sheet: Sheet, *, filtered: bool) -> None:
        """Rows past Excel's limit go on in a further sheet."""
        rows = map(Amounts(sheet.headings).of, sheet.rows)
        for number in count(1):
            first = list(islice(rows, min(_ROWS_MEASURED, ROWS_PER_SHEET)))
            if number > 1 and not first:
                return
            title = sheet.name.replace("_", " ").capitalize()
            page = self._workbook.add_worksheet(f"{title[:26]} ({number})" if number > 1 else title[:31])
            for column, heading in enumerate(sheet.headings):
                widest = max([len(heading) + 2, *(len(shown(row[column])) for row in first)])
                page.set_column(column, column, min(widest + 2, 70))
                page.write_string(0, column, heading, self._heading)
            last = 0
            for last, row in enumerate(islice(chain(first, rows), ROWS_PER_SHEET), 1):
                for column, value in enumerate(row):
                    self._write(page, last, column, value)
            page.freeze_panes(1, 0)
            if filtered:
                page.autofilter(0, 0, last, len(sheet.headings) - 1)

    def _write(self, page: Any, row: int, column: int, value: object) -> None:
        if isinstance(value, bool):
            page.write_boolean(row, column, value)
        elif isinstance(value, int | Decimal):
            whole, _, decimals = (digits := plain(Decimal(value))).partition(".")
            if len((whole + decimals).lstrip("-0")) > _EXACT_DIGITS:
                page.write_string(row, column, digits)  # as a number, Excel would change its last digits
            else:
                pattern = "0" if isinstance(value, int) else f"#,##0.{'0' * places_shown(value)}".rstrip(".")
                page.write_number(row, column, value, self._format(pattern))
        elif isinstance(value, date) and value.year >= 1900:
            pattern = "yyyy-mm-dd hh:mm" if isinstance(value, datetime) else "yyyy-mm-dd"
            page.write_datetime(row, column, value, self._format(pattern))
        elif text := shown(value):
            if len(text) > _LONGEST_CELL:
                text = text[: _LONGEST_CELL - 1] + "…"
            if text.startswith("<r>") and text.endswith("</r>"):
                text += " "  # XlsxWriter would copy it into the sheet as XML
            page.write_string(row, column, text)

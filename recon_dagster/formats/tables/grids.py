"""CSV, TSV and workbooks as rows of cells. Knows nothing of headers."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import NamedTuple

from recon_dagster.core.money import plain
from recon_dagster.formats.files import MEGABYTE, InputFile, decode

# Only a workbook has typed cells. In text files every cell is text, so `007` stays `007`.
Cell = str | Decimal | date

SEPARATORS = ",;\t|"
PLACEHOLDERS = frozenset(
    {"", "-", "--", "–", "—", "n/a", "#n/a", "n.a.", "na", "nan", "null", "(null)", "none"}
    | {"undefined", "<null>", "<na>", "(blank)"}
)
MAX_SHEET_CELLS = 50_000_000
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class GridRow(NamedTuple):
    number: int
    cells: list[Cell]


@dataclass(frozen=True)
class Grid:
    """Rows that hold something, numbered as an editor or a spreadsheet shows them."""

    rows: list[GridRow]
    sheet: str = ""
    separator: str = ""
    ends_mid_line: bool = False


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else plain(cell) if isinstance(cell, Decimal) else cell.isoformat()


def is_blank(cell: Cell | None) -> bool:
    """Empty, or a placeholder such as `N/A`."""
    return cell is None or (isinstance(cell, str) and cell.strip().casefold() in PLACEHOLDERS)


def read_grids(file: InputFile) -> list[Grid]:
    """One grid for a text file; one for each visible sheet of a workbook."""
    raw = file.read_bytes()
    if raw.startswith(WORKBOOK_STARTS):
        return _sheets(file, raw)
    return [text_grid(file, decode(raw, file.name))]


def text_grid(file: InputFile, text: str) -> Grid:
    if max(text.count("\n"), text.count("\r")) > file.settings.max_rows:
        raise _too_many_rows(file)
    separator = _separator(text)
    rows = list(split_rows(file, io.StringIO(text, newline=""), separator))
    if rows and re.match(r'"?sep=', text):
        del rows[0]
    return Grid(rows, separator=separator, ends_mid_line=not text.endswith(("\n", "\r")))


def _separator(text: str) -> str:
    """The mark that splits a line of words, as a header is, into the most cells. Figures hold commas too."""
    if declared := re.match(r'"?sep=(.)', text):
        return declared[1]
    lines = [line[:20_000] for line in text[:200_000].splitlines() if line.strip()][:60]

    def fit(separator: str) -> int:
        marked = (line for line in lines if separator in line)
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in marked]
        widths = [len(row) for row in rows]
        return max(
            (
                # A title with commas in it is wordy too, but no other line is as wide.
                sum(any(map(str.isalpha, cell)) for cell in row) * min(widths.count(len(row)), 2)
                for row in rows
                if len(row) > 1
            ),
            default=0,
        )

    has_rival = any(separator in line for separator in SEPARATORS[1:] for line in lines)
    return max(SEPARATORS, key=fit) if has_rival else SEPARATORS[0]


def split_rows(file: InputFile, lines: Iterable[str], separator: str) -> Iterator[GridRow]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for raw_cells in reader:
            if reader.line_num > number and _swallowed_rows(raw_cells, separator):
                raise csv.Error("a quotation mark is never closed")
            cells: list[Cell] = [cell.strip() for cell in raw_cells]
            if any(cells):
                guarded = '="' in "".join(raw_cells)
                yield GridRow(number, [_without_text_guard(cell) for cell in cells] if guarded else cells)
            number = reader.line_num + 1
    except csv.Error as error:
        cure = "Check the quotation marks on that row."
        raise file.error(f"the row cannot be split ({error})", place=f"row {number}", cure=cure) from error


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    """A stray quote turns the rows below it into one cell, which would lose them without a word."""
    return any(line.count(separator) >= max(len(cells) - 1, 2) for c in cells for line in c.splitlines()[1:])


def _without_text_guard(cell: Cell) -> Cell:
    """Exports write ="007" to stop Excel from dropping the zeros."""
    return cell[2:-1] if isinstance(cell, str) and cell.startswith('="') and cell.endswith('"') else cell


def _sheets(file: InputFile, raw: bytes) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        rewritten = _inspect_package(file, raw) if raw.startswith(b"PK") else None
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(rewritten or raw))
        sheets = {
            sheet.name: workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        cure = "Save it again as .xlsx without a password, or as CSV."
        raise file.error(f"this is not a workbook that can be opened ({error})", cure=cure) from error
    if sum(map(len, sheets.values())) > file.settings.max_rows:
        raise _too_many_rows(file)
    grids = []
    for name, rows in sheets.items():
        typed = (
            GridRow(number, [_workbook_cell(value) for value in row]) for number, row in enumerate(rows, 1)
        )
        grids.append(Grid([row for row in typed if any(cell != "" for cell in row.cells)], sheet=name))
    return grids


def _inspect_package(file: InputFile, raw: bytes) -> bytes | None:
    """Refuses a workbook that would not fit in memory. Returns a copy if error cells must become text.

    The workbook library reads #REF! as an empty cell, and an empty tax would pass for no tax.
    """
    limit = file.settings.max_unpacked_xlsx_mb
    with zipfile.ZipFile(io.BytesIO(raw)) as package:
        if sum(part.file_size for part in package.infolist()) > limit * MEGABYTE:
            raise file.past_limit(f"the workbook unpacks to more than {limit:,} MB", "max_unpacked_xlsx_mb")
        parts = {name: package.read(name) for name in package.namelist()}
    sheets = [name for name in parts if name.startswith("xl/worksheets/")]
    for name in sheets:
        letters = {cell[1] for cell in re.finditer(rb'c r="([A-Z]{2,})\d', parts[name])}
        last_row = max((int(row[1]) for row in re.finditer(rb'row r="(\d{1,9})"', parts[name])), default=0)
        width = max((sum((c - 64) * 26**i for i, c in enumerate(col[::-1])) for col in letters), default=26)
        if width * last_row > MAX_SHEET_CELLS:
            cure = "Delete the stray cells far from the table, or save it as CSV."
            raise file.error(f"a sheet spans more than {MAX_SHEET_CELLS:,} cells", cure=cure)
    if not any(b' t="e"' in parts[name] for name in sheets):
        return None
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as package:
        for name, content in parts.items():
            package.writestr(name, content.replace(b' t="e"', b' t="str"') if name in sheets else content)
    return copy.getvalue()


def _workbook_cell(value: object) -> Cell:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # A spreadsheet keeps 15 digits. Any beyond them are binary noise.
        return Decimal(int(value)) if value == int(value) else Decimal(f"{value:.15g}")
    if isinstance(value, datetime):
        return value.date() if value.time() == time.min else value.isoformat(" ", "seconds")
    if isinstance(value, date):
        return value
    return str(value).strip()


def _too_many_rows(file: InputFile) -> Exception:
    return file.past_limit(f"the file has more than {file.settings.max_rows:,} rows", "max_rows")

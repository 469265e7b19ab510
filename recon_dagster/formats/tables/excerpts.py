"""Single rows of a delivered table, as evidence."""

from collections.abc import Collection, Sequence

from recon_dagster.formats.files import MEGABYTE, InputFile
from recon_dagster.formats.tables.grids import GridRow, cell_text, read_grids
from recon_dagster.formats.tables.lines import pick_rows
from recon_dagster.formats.tables.reading import HEADER_SEARCH_ROWS


def excerpt(file: InputFile, numbers: Collection[int]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The table's headings, and the cells of the rows with these numbers."""
    rows = _rows(file, numbers)
    header = _likely_header([row for row in rows if row.number < min(numbers)])
    return _texts(header), [(row.number, _texts(row)) for row in rows if row.number in numbers]


def top_of_table(file: InputFile) -> tuple[list[str], list[list[str]]]:
    """The headings and the first rows of a table whose columns are not known."""
    rows = _rows(file, ())
    header = _likely_header(rows)
    return _texts(header), [_texts(row) for row in rows if header and row.number > header.number][
        :HEADER_SEARCH_ROWS
    ]


def _rows(file: InputFile, numbers: Collection[int]) -> Sequence[GridRow]:
    file.require_size()
    if file.path.stat().st_size > MEGABYTE and (
        grid := pick_rows(file, {*range(1, HEADER_SEARCH_ROWS), *numbers})
    ):
        return grid.rows
    grids = read_grids(file)
    named = [grid for grid in grids if grid.sheet == file.settings.sheet]
    return max(named or grids, key=lambda grid: len(grid.rows)).rows


def _likely_header(rows: Sequence[GridRow]) -> GridRow | None:
    def words(row: GridRow) -> int:
        return sum(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in row.cells)

    return max(rows[:HEADER_SEARCH_ROWS], key=words, default=None)


def _texts(row: GridRow | None) -> list[str]:
    return list(map(cell_text, row.cells)) if row else []

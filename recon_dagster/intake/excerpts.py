"""Single rows of a delivered table, as evidence."""

from collections.abc import Collection, Sequence
from itertools import islice

from recon_dagster.intake.files import MEGABYTE, InputFile, decode
from recon_dagster.intake.grids import GridRow, cell_text, read_grids, text_grid
from recon_dagster.intake.tables import HEADER_SEARCH_ROWS

_SMALL = MEGABYTE


def excerpt(file: InputFile, numbers: Collection[int]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The table's headings, and the cells of the rows with these numbers."""
    file.require_size()
    if file.path.stat().st_size > _SMALL and (rows := _picked_lines(file, numbers)):
        return _headed(rows, numbers)
    grids = read_grids(file)
    named = [grid for grid in grids if grid.sheet == file.settings.sheet]
    return _headed(max(named or grids, key=lambda grid: len(grid.rows)).rows, numbers)


def _picked_lines(file: InputFile, numbers: Collection[int]) -> list[GridRow]:
    """Parses only the top and the wanted lines of a large CSV. Nothing, if lines cannot be cut out of it."""
    wanted = sorted({*range(1, HEADER_SEARCH_ROWS), *numbers})
    with file.path.open("rb") as stream:
        if b"\0" in stream.peek(4096):  # a workbook, or UTF-16
            return []
        gaps = (number - previous - 1 for previous, number in zip([0, *wanted], wanted, strict=False))
        lines = [next(islice(stream, gap, None), b"") for gap in gaps]
    if any(line.count(b'"') % 2 or b"\r" in line.rstrip() for line in lines):
        return []
    grid = text_grid(file, decode(b"".join(lines), file.name))
    return [GridRow(wanted[row.number - 1], row.cells) for row in grid.rows]


def _headed(
    rows: Sequence[GridRow], numbers: Collection[int]
) -> tuple[list[str], list[tuple[int, list[str]]]]:
    def words(row: GridRow) -> int:
        return sum(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in row.cells)

    above = [row for row in rows[:HEADER_SEARCH_ROWS] if row.number < min(numbers)]
    headings = max(above, key=words).cells if above else []
    found = [(row.number, list(map(cell_text, row.cells))) for row in rows if row.number in numbers]
    return list(map(cell_text, headings)), found

"""Single rows of a delivered table, as evidence."""

from collections.abc import Collection, Sequence

from recon_dagster.intake.files import MEGABYTE, InputFile
from recon_dagster.intake.grids import GridRow, cell_text, pick_lines, read_grids
from recon_dagster.intake.tables import HEADER_SEARCH_ROWS

_SMALL = MEGABYTE


def excerpt(file: InputFile, numbers: Collection[int]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The table's headings, and the cells of the rows with these numbers."""
    file.require_size()
    if file.path.stat().st_size > _SMALL and (
        grid := pick_lines(file, {*range(1, HEADER_SEARCH_ROWS), *numbers})
    ):
        return _headed(grid.rows, numbers)
    grids = read_grids(file)
    named = [grid for grid in grids if grid.sheet == file.settings.sheet]
    return _headed(max(named or grids, key=lambda grid: len(grid.rows)).rows, numbers)


def _headed(
    rows: Sequence[GridRow], numbers: Collection[int]
) -> tuple[list[str], list[tuple[int, list[str]]]]:
    def words(row: GridRow) -> int:
        return sum(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in row.cells)

    above = [row for row in rows[:HEADER_SEARCH_ROWS] if row.number < min(numbers)]
    headings = max(above, key=words).cells if above else []
    found = [(row.number, list(map(cell_text, row.cells))) for row in rows if row.number in numbers]
    return list(map(cell_text, headings)), found

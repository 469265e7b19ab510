"""A file's table as the mapping page shows it: its first rows, and the field that each column gives."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from recon_dagster.core.errors import InputError
from recon_dagster.engine.sources.contract import ROWS_SHOWN, Placement
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import column_name, find_columns, heading_key, section_of, styled
from recon_dagster.formats.tables.formulas import Name
from recon_dagster.formats.tables.grids import GridRow, cell_text, is_blank, read_grids
from recon_dagster.formats.tables.lines import top_grids
from recon_dagster.formats.tables.reading import HEADER_SEARCH_ROWS, match_header

HARMLESS = "~harmless"  # in place of a field
_EXAMPLES = 3
_MOST_COLUMNS = 200


@dataclass(frozen=True)
class Column:
    position: int
    name: str  # its heading, or #9
    rule: str  # what a profile calls it
    examples: Sequence[str]
    field: str  # empty if it gives none by itself
    also: Sequence[str]  # further fields that are worked out from it

    @property
    def is_unused(self) -> bool:
        return bool(self.examples) and self.field in ("", HARMLESS) and not self.also


@dataclass(frozen=True)
class TableTop:
    header: GridRow
    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]
    other_headers: Mapping[str, Sequence[str]]  # by row: the lines that might be the header, this one too
    sheets: Sequence[str]

    @property
    def headings(self) -> list[str]:
        return _texts(self.header)


def table_top(file: InputFile, placement: Placement) -> TableTop:
    """By the code that every reader uses to find its columns."""
    profile, file = placement.profile, styled(file, placement.profile)
    grids = section_of(file, read_grids(file) if profile.section else top_grids(file), profile.section)
    chosen = [grid for grid in grids if grid.sheet == file.settings.sheet] or grids
    grid = max(chosen, key=lambda own: len(own.rows), default=None)
    if not grid or not grid.rows:
        raise file.error("it has no rows", cure="Export it again.")
    header = max(grid.rows[:HEADER_SEARCH_ROWS], key=_words)
    usual = [field for field in placement.fields if field.name not in profile.columns]
    plain, operands = dict(match_header(header, usual).positions), dict[str, list[int]]()
    with suppress(InputError):  # the preview reports it
        found_in, columns = find_columns(file, grids, placement.fields, profile)
        # In a foreign layout, a title may hold the only words that a reader knows.
        if profile.layout or 2 * _words(columns.header.row) > _words(header):
            grid, header, plain = found_in, columns.header.row, dict(columns.header.positions)
            computed = (name for name, formula in columns.formulas.items() if not isinstance(formula, Name))
            operands = {name: columns.positions(name) for name in computed}
    if len(header.cells) > _MOST_COLUMNS:
        raise file.error(f"it has more than {_MOST_COLUMNS} columns", cure="Export only those that matter.")
    headings, body = _texts(header), [_texts(row) for row in grid.rows if row.number > header.number]

    def column(at: int) -> Column:
        name, rule = column_name(headings, at), rule_for(headings, at)
        cells = dict.fromkeys(cell for row in body for cell in row[at : at + 1] if not is_blank(cell))
        own = [field for field, position in plain.items() if position == at]
        own = own or [HARMLESS if profile.ignores_column(name) else ""]
        also = [*own[1:], *(field for field, positions in operands.items() if at in positions)]
        return Column(at, name, rule, list(cells)[:_EXAMPLES], own[0], also)

    top = grid.rows[:HEADER_SEARCH_ROWS]
    return TableTop(
        header,
        [column(at) for at in range(len(headings))],
        body[:ROWS_SHOWN],
        {str(row.number): _texts(row) for row in top if row is header or _may_be_header(row)},
        [own.sheet for own in grids if own.sheet],
    )


def rule_for(headings: Sequence[str], at: int) -> str:
    """The column in a profile. No heading may pass for a formula, a constant or another column's position."""
    heading, keys = headings[at], list(map(heading_key, headings))
    if not keys[at] or keys.count(keys[at]) > 1 or re.search(r"^#|[][]|.{200}", heading, re.DOTALL):
        return f"#{at + 1}"
    return heading if heading.isalpha() and heading != "abs" else f"[{heading}]"


def _texts(row: GridRow) -> list[str]:
    return list(map(cell_text, row.cells))


def _words(row: GridRow) -> int:
    return sum(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in row.cells)


def _may_be_header(row: GridRow) -> bool:
    return _words(row) > 1 and 4 * _words(row) > 3 * sum(cell != "" for cell in row.cells)

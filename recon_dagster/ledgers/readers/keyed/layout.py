"""Where a table that is compared by key has its header and its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from recon_dagster.core.errors import quoted
from recon_dagster.core.text import listed
from recon_dagster.formats.bank import statement_reader
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.appearance import Appearance, read_appearance
from recon_dagster.formats.tables.columns import column_name, heading_key
from recon_dagster.formats.tables.grids import Cell, Grid, GridRow, cell_text, is_blank
from recon_dagster.formats.tables.lines import top_grids
from recon_dagster.formats.tables.profiles import is_listed
from recon_dagster.formats.tables.reading import HEADER_SEARCH_ROWS, Field, find_table, match_header
from recon_dagster.ledgers.models import Origin
from recon_dagster.ledgers.readers.lines import unread_sheets
from recon_dagster.ledgers.settings.definition import KeyedDefinition, KeyedProfile


@dataclass(frozen=True)
class Layout:
    file: InputFile
    origin: Origin
    profile: KeyedProfile
    grid: Grid
    header: GridRow
    columns: Mapping[str, tuple[str, int]]  # by the key of its name: that name, and its position
    unread_sheets: Sequence[str]

    @cached_property
    def appearance(self) -> Appearance:
        return read_appearance(self.file, self.grid.sheet)

    @property
    def titles(self) -> list[GridRow]:
        """The lines above the header."""
        return [row for row in self.grid.rows[:HEADER_SEARCH_ROWS] if row.number < self.header.number]

    def position(self, name: str) -> int:
        if heading_key(name) not in self.columns:
            cure = f"Its columns are {listed((quoted(own) for own, _ in self.columns.values()), 30)}."
            raise self.file.error(f"there is no column {quoted(name)}", cure=cure)
        return self.columns[heading_key(name)][1]

    def cells(self, name: str) -> list[Cell]:
        at, rows = self.position(name), self.grid.rows[: 4 * HEADER_SEARCH_ROWS]
        below = (row.cells for row in rows if row.number > self.header.number)
        return [cells[at] for cells in below if at < len(cells) and not is_blank(cells[at])]


def layout_of(file: InputFile, origin: Origin, definition: KeyedDefinition) -> Layout:
    if statement_reader(file):
        raise file.error("it is no table", cure="A bank statement is matched by rules, without a key.")
    profile = definition.profile(origin.side)
    styles = profile.model_dump(include={"decimal_mark", "date_order", "sheet"}, exclude_none=True)
    file = replace(file, settings=file.settings.model_copy(update=styles))
    names = [*definition.key, *(own.column for own in definition.compared), *profile.columns.values()]
    fields = [Field(name, required=name in definition.key, key_of=heading_key) for name in names]
    grids = top_grids(file)
    grid = grids[0] if len(grids) == 1 and grids[0].rows else find_table(file, grids, fields)[0]
    # A title may hold a key's name too, but has fewer cells.
    header = max(
        grid.rows[:HEADER_SEARCH_ROWS],
        key=lambda row: (len(match_header(row, fields).positions), sum(map(_is_word, row.cells))),
    )
    headings = [cell_text(cell) for cell in header.cells]
    renamed = {_position(file, headings, heading): name for name, heading in profile.columns.items()}
    columns = {heading_key(name): (name, at) for at, name in renamed.items()}
    keys = list(map(heading_key, headings))
    for at, heading in enumerate(headings):
        is_repeated = bool(keys[at]) and keys.count(keys[at]) > 1
        if is_repeated and keys[at] not in columns and any(keys[at] in own.keys for own in fields):
            cure = f'Rename one, or have a definition choose by position, such as "#{at + 1}".'
            raise file.error(
                f"two columns are named {quoted(heading)}", place=f"row {header.number}", cure=cure
            )
        name = f"#{at + 1}" if is_repeated or keys[at] in columns else column_name(headings, at)
        is_empty = not heading and all(is_blank(cell) for row in grid.rows for cell in row.cells[at : at + 1])
        if at not in renamed and not is_empty and not is_listed(name, profile.ignore_columns):
            columns[heading_key(name)] = name, at
    layout = Layout(file, origin, profile, grid, header, columns, unread_sheets(file, grids, grid.sheet))
    for name in definition.key:
        layout.position(name)
    return layout


def _is_word(cell: Cell) -> bool:
    return isinstance(cell, str) and any(map(str.isalpha, cell))


def _position(file: InputFile, headings: Sequence[str], heading: str) -> int:
    for at, own in enumerate(headings):
        if heading == f"#{at + 1}" or (own and heading_key(own) == heading_key(heading)):
            return at
    problem = f"its definition takes a column from {quoted(heading)}, which the file lacks"
    raise file.error(problem, cure="Correct the definition, or the file's headings.")

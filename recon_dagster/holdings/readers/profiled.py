"""Rewrites a table by its profile into one with the usual headings, which every reader then takes."""

from collections.abc import Sequence
from dataclasses import replace

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import (
    Columns,
    column_name,
    find_columns,
    read_with_profile,
    section_of,
)
from recon_dagster.formats.tables.grids import Cell, Grid, GridRow
from recon_dagster.formats.tables.profiles import Profile
from recon_dagster.formats.tables.reading import Record, cell_at
from recon_dagster.formats.tables.styles import Unreadable
from recon_dagster.holdings.readers import companions
from recon_dagster.holdings.readers.sheets.columns import POSITION_FIELDS, heading_currency, usual_header
from recon_dagster.holdings.readers.sheets.sections import filled

_FIELDS = {f.name: f for fields in (*companions.FIELDS.values(), POSITION_FIELDS) for f in fields}


def profiled(file: InputFile, grids: Sequence[Grid], profile: Profile) -> Sequence[Grid]:
    grids = section_of(file, grids, profile.section)
    if not (profile.columns or profile.patterns or profile.ignore_columns):
        return grids
    named = list(dict.fromkeys([*profile.columns, *profile.patterns]))
    fields = [_FIELDS[name] for name in named]
    grid, columns = find_columns(
        file, grids, [*fields, *(f for f in POSITION_FIELDS if f.name not in named)], profile
    )
    header = columns.header
    copied = [name for name in named if name in header.positions and name not in profile.patterns]
    derived = [name for name in named if name not in copied and profile.columns.get(name) != ""]
    records: dict[int, Record] = {}
    if derived:
        sheet, _ = read_with_profile(file, fields, profile.model_copy(update={"section": None}), [grid])
        records = {record.row: record for record in (*sheet.records, *sheet.totals)}
    kept = _other_columns(columns, named, copied, profile)

    def rewritten(row: GridRow) -> GridRow:
        if row.cells == header.row.cells:
            own = [f"{name} {heading_currency(header, name) or ''}".strip() for name in copied]
            return GridRow(row.number, [*own, *derived, *(row.cells[at] for at in kept)])
        if row.number < header.row.number or len(filled(row)) < 2:
            return row
        cells = [*row.cells, *[""] * (len(header.row.cells) - len(row.cells))]
        worked_out = [_cell(records.get(row.number), name) for name in derived]
        others = [*(cells[at] for at in kept), *cells[len(header.row.cells) :]]
        return GridRow(row.number, [*(cell_at(cells, header, name) for name in copied), *worked_out, *others])

    return [replace(grid, rows=list(map(rewritten, grid.rows)))]


def _other_columns(
    columns: Columns, named: Sequence[str], copied: Sequence[str], profile: Profile
) -> list[int]:
    """Less those that the profile uses, ignores, or has chosen another column in place of."""
    header = columns.header
    usual = {at: name for name, at in usual_header(header.row).positions.items()}
    moved = {header.positions[name] for name in copied}
    operands = {at for name in named if name in columns.formulas for at in columns.positions(name)}
    return [
        at
        for at in range(len(header.row.cells))
        if at not in moved
        and usual.get(at) not in named
        and (at in usual or at not in operands)
        and not profile.ignores_column(column_name(header.headings, at))
    ]


def _cell(record: Record | None, name: str) -> Cell:
    value = record.values.get(name) if record else None
    if record and isinstance(value, Unreadable):
        raise record.error(value.problem, value.cure)
    return "" if value is None or isinstance(value, Unreadable) else value

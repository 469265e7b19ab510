"""Lines a table's rows up with its header, and refuses those that were cut short or split wrongly."""

from collections import Counter
from collections.abc import Sequence

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Grid, GridRow, cell_text, is_blank
from recon_dagster.formats.tables.reading import Header, cell_at
from recon_dagster.holdings.readers.sheets.labels import is_statement
from recon_dagster.holdings.readers.sheets.remarks import text_of
from recon_dagster.holdings.readers.sheets.sections import is_figure
from recon_dagster.holdings.readers.sheets.totals import is_total_label
from recon_dagster.holdings.rules.asset_types import is_balance_row


def aligned(file: InputFile, grid: Grid, header: Header, rows: Sequence[GridRow]) -> list[GridRow]:
    width = len(header.row.cells)
    widths = Counter(len(row.cells) for row in rows)
    usual = min(widths, key=lambda each: (-widths[each], each), default=width)
    result = []
    for row in rows:
        label = cell_text(cell_at(row.cells, header, "symbol") or cell_at(row.cells, header, "name"))
        # Brokers write these rows by hand, with a cell more or less than the others.
        is_added = is_balance_row(label) or is_total_label(label)
        cells = _realigned(row, header).cells if is_added else row.cells
        spills = (
            not (is_added or "subtotal" in label.casefold())
            and len(cells) > max(width, usual)
            and cells[width - 1] != ""
        )
        if grid.separator and (any(cells[width:]) or spills):
            raise file.error(
                f"the row has {len(cells)} cells and the header {width}",
                place=f"row {row.number}",
                cure=f"Put quotation marks around a value that holds {grid.separator!r}.",
            )
        result.append(GridRow(row.number, cells))
    if rows and rows[-1] is grid.rows[-1] and grid.ends_mid_line:
        others = [len(row.cells) for row in rows[:-1]]
        # Schwab's total row is one cell short.
        spare = (
            is_total_label(cell_text(rows[-1].cells[0])) and len(rows[-1].cells) > _value_column(header) + 1
        )
        if len(rows[-1].cells) < min([width, *others]) and not spare:
            raise cut_short(file, rows[-1])
    return result


def require_whole_word(file: InputFile, grid: Grid, header: Header, row: GridRow) -> None:
    """A single word that ends the file is the start of a row, and no footer."""
    is_last = row is grid.rows[-1] and grid.ends_mid_line
    if is_last and len(row.cells) < len(header.row.cells) and " " not in text_of(row):
        raise cut_short(file, row)


def cut_short(file: InputFile, row: GridRow) -> Exception:
    return file.error(
        "the file ends in the middle of a row", place=f"row {row.number}", cure="Copy it again."
    )


def _value_column(header: Header) -> int:
    return header.positions.get("market_value", len(header.row.cells))


def _realigned(row: GridRow, header: Header) -> GridRow:
    cells, value_at = list(row.cells), _value_column(header)
    if "market_value" not in header.positions:
        return row
    name = cell_at(cells, header, "name")
    if name != "" and is_figure(name) and is_statement(header):
        # Fidelity's statement leaves out the description of cash.
        cells.insert(header.positions["name"], "")
    elif is_blank(cell_at(cells, header, "market_value")):
        # Pending activity, and E*Trade's cash, may have their one amount in the next column.
        stray = [
            at
            for at in (value_at - 1, value_at + 1)
            if at < len(cells) and at not in header.positions.values()
        ]
        amounts = [at for at in stray if is_figure(cells[at]) and "%" not in cell_text(cells[at])]
        if len(amounts) == 1:
            cells += [""] * (value_at + 1 - len(cells))
            cells[value_at], cells[amounts[0]] = cells[amounts[0]], ""
    return GridRow(row.number, cells)

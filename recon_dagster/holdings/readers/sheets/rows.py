"""Lines a table's rows up with its header, and tells the headings and remarks among them from holdings."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import Grid, GridRow, cell_text, is_blank
from recon_dagster.formats.tables.reading import Header, cell_at
from recon_dagster.holdings.models import match_key
from recon_dagster.holdings.readers.sheets import remarks
from recon_dagster.holdings.readers.sheets.columns import heading_keys
from recon_dagster.holdings.readers.sheets.sections import Section, filled, is_figure
from recon_dagster.holdings.readers.sheets.totals import is_total_label, subtotal_subject
from recon_dagster.holdings.rules.asset_types import is_balance_row, is_class_name, is_ticker
from recon_dagster.holdings.rules.prose import is_disclaimer

_HEADING_COLUMNS = ("symbol", "name", "sleeve", "asset_class", "asset_type", "type")


def aligned(file: InputFile, grid: Grid, header: Header, rows: Sequence[GridRow]) -> list[GridRow]:
    """Refuses a row that was cut short or split wrongly."""
    width = len(header.row.cells)
    widths = Counter(len(row.cells) for row in rows)
    usual = min(widths, key=lambda each: (-widths[each], each), default=width)
    result, may_lack_name = [], is_statement(header)
    for row in rows:
        has_value = not is_blank(cell_at(row.cells, header, "market_value"))
        if has_value and len(row.cells) <= width and not may_lack_name:
            result.append(row)  # nothing below would move a cell or refuse it
            continue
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
    if is_last and len(row.cells) < len(header.row.cells) and " " not in remarks.text_of(row):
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


def is_statement(header: Header) -> bool:
    """Fidelity's, whose sections have any name."""
    return "beginningvalue" in heading_keys(header.row)


def label_rows(header: Header, body: Sequence[GridRow], accounts: Container[str]) -> Iterator[int]:
    """The rows of one cell that are headings or remarks. An unsure one is a holding that lacks its value."""
    lone = [row for row in body if remarks.stands_alone(row)]
    if not lone:
        return
    subtotalled = {subtotal_subject(cell_text(cells[0])) for row in body if (cells := filled(row))}
    worded = [row for row in lone if _is_words(cell_text(cell_at(row.cells, header, "symbol")))]
    is_sectioned = len(worded) > 1 and worded[0] is body[0]
    # Elsewhere, a lone Cash is a balance that was left empty, and must not make cash of the rows below.
    has_classes = lone[0] is body[0] and (len(lone) > 1 or not is_balance_row(remarks.text_of(lone[0])))
    for row in lone:
        text = remarks.text_of(row)
        is_holding = any(cell_at(row.cells, header, name) for name in ("symbol", "name", "identifier"))
        is_heading = row is not body[-1] and (
            (has_classes and is_class_name(text))
            or match_key(text) == "balances"
            or remarks.named_account(text)
            or match_key(text) in subtotalled
            or (is_sectioned and row in worded)
        )
        is_prose = (
            not any(map(str.isalnum, text))
            or remarks.is_remark(text)
            or is_disclaimer(text)
            or text.casefold().startswith("notes ")
            or (" " in text and len(row.cells) == 1)
        )
        if is_figure(text) and row.cells[0] == "":
            continue
        if is_heading or is_prose or not is_holding or match_key(text) in accounts or is_statement(header):
            yield row.number


def heads_rows(table: Section, row: GridRow) -> bool:
    """Whether a label says what the rows below it are. A stray note must not become their sleeve."""
    header = table.header
    return (
        header is not None
        and remarks.stands_alone(table.rows[0])
        and any(cell_at(row.cells, header, name) for name in _HEADING_COLUMNS)
    )


def _is_words(text: str) -> bool:
    return " " in text or (text.isalpha() and not is_ticker(text))

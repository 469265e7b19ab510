"""A table's rows that hold one cell. Each is a heading or a remark, or else a holding with no figures."""

from collections.abc import Container, Iterator, Sequence

from recon_dagster.formats.tables.grids import GridRow, cell_text
from recon_dagster.formats.tables.reading import Header, cell_at
from recon_dagster.holdings.models import match_key
from recon_dagster.holdings.readers.sheets import remarks
from recon_dagster.holdings.readers.sheets.columns import heading_keys
from recon_dagster.holdings.readers.sheets.sections import Section, filled, is_figure
from recon_dagster.holdings.readers.sheets.totals import subtotal_subject
from recon_dagster.holdings.rules.asset_types import is_balance_row, is_class_name, is_ticker
from recon_dagster.holdings.rules.prose import is_disclaimer

_HEADING_COLUMNS = ("symbol", "name", "sleeve", "asset_class", "asset_type", "type")


def is_statement(header: Header) -> bool:
    """Fidelity's, whose sections have any name."""
    return "beginningvalue" in heading_keys(header.row)


def label_rows(header: Header, body: Sequence[GridRow], accounts: Container[str]) -> Iterator[int]:
    """When unsure it is a holding, which is then flagged for its missing value."""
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

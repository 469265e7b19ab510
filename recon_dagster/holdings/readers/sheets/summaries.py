"""Figures that stand outside a file's position tables: in a summary table, or beside a label above them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from recon_dagster.core.currencies import mark_in
from recon_dagster.core.money import ZERO
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.grids import GridRow, cell_text
from recon_dagster.formats.tables.reading import Record, read_records
from recon_dagster.formats.tables.styles import read_values
from recon_dagster.holdings.models import Balance, BalanceKind, Line, match_key
from recon_dagster.holdings.readers.sheets.columns import words
from recon_dagster.holdings.readers.sheets.remarks import stands_alone
from recon_dagster.holdings.readers.sheets.sections import SUMMARY_FIELDS, Content, Section, filled, is_figure
from recon_dagster.holdings.readers.sheets.totals import is_total_label, total_in_words
from recon_dagster.holdings.rules.asset_types import is_balance_row


def stated_figures(file: InputFile, parts: Sequence[Section], separator: str) -> Iterator[Balance]:
    for part in parts:
        for row in part.rows:
            if in_words := total_in_words(row, separator):
                yield from _labelled_figures(file, GridRow(row.number, list(in_words)), separator)
        if part.content is Content.SUMMARY and part.header:
            body = [row for row in part.rows if any(map(is_figure, row.cells)) and not stands_alone(row)]
            for record in read_records(file, part.header, body, SUMMARY_FIELDS, separator):
                if (total := record.number("total")) is not None:
                    name = words(record, "account") or "total"
                    is_whole = is_total_label(name) or match_key(name) == "all accounts"
                    yield Balance(BalanceKind.TOTAL, None if is_whole else name, "total", total)
        elif part.content is Content.REMARKS:
            for row in part.rows:
                yield from _labelled_figures(file, row, separator)


def _labelled_figures(file: InputFile, row: GridRow, separator: str) -> Iterator[Balance]:
    for first, cell in pairwise(filled(row)):
        label = cell_text(first).rstrip(":* ")
        # Cash above the table may or may not be in it too, so it only serves to explain a gap.
        may_explain = is_figure(cell) and (is_balance_row(label) or label.casefold().startswith("accrued"))
        if may_explain or (is_total_label(label) and any(map(str.isdigit, cell_text(cell)))):
            value = read_values({label: ("number", [cell])}, file.settings, separator)[label][cell]
            if (amount := Record(file.name, row.number, {label: value}, row.cells).number(label)) is not None:
                kind = BalanceKind.ACCRUAL if may_explain else BalanceKind.TOTAL
                yield Balance(kind, None, label.casefold(), amount, currency=mark_in(cell_text(cell)) or None)


def is_accounted_for(file: InputFile, row: GridRow, separator: str, holdings: Sequence[Line]) -> bool:
    """Whether a row outside the table states its total, an accrual, or a balance that the table has too."""
    return any(
        not is_balance_row(figure.label) or figure.amount in (line.market_value for line in holdings)
        for figure in _labelled_figures(file, row, separator)
    )


def as_far_as_named(totals: Sequence[Balance], lines: Sequence[Line]) -> Sequence[Balance]:
    """E*Trade sums up each account, then lists all their positions as one. Only the sum can be compared."""
    if any(line.account for line in lines) or not any(total.account for total in totals):
        return totals
    whole = [total for total in totals if total.account is None]
    return whole or [Balance(BalanceKind.TOTAL, None, "total", sum((t.amount for t in totals), ZERO))]

"""The currency of a table's rows: from its column, a heading, a title, or the signs beside the figures."""

from collections.abc import Sequence
from functools import lru_cache

from recon_dagster.core.currencies import SHARED_SIGNS, SIGNS, can_mean, is_currency, mark_in
from recon_dagster.core.errors import quoted
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.appearance import read_appearance
from recon_dagster.formats.tables.grids import cell_text
from recon_dagster.formats.tables.reading import Record, Sheet
from recon_dagster.ledgers.readers import vocabulary
from recon_dagster.ledgers.readers.amounts import FIGURES, only_value, written


class Units:
    def __init__(self, file: InputFile, sheet: Sheet, rows: Sequence[Record]) -> None:
        positions = [at for name, at in sheet.header.positions.items() if name in FIGURES]
        self._marked = [at for at in positions if _has_marks(sheet.records, at)]
        headings = (sheet.header.columns.get(name, "") for name in FIGURES)
        self.in_heading = next(filter(None, map(vocabulary.currency_in_heading, headings)), "")
        self._only = only_value(rows, "currency")
        self.formatted = read_appearance(file, sheet.name).currencies({row.row for row in rows}, positions)
        """The currencies that a workbook's number formats show. They count where nothing else names one."""

    def of(self, record: Record, in_title: str) -> str:
        cells = [cell_text(cell) for at in self._marked for cell in record.cells[at : at + 1]]
        if "%" in "".join(cells):
            raise record.error("a percentage stands in place of a sum of money")
        try:
            cell = written(record, "currency") or self._only
            currency = _currency(cell, self.in_heading, in_title, *map(mark_in, cells))
        except ValueError as error:
            raise record.error(str(error)) from error
        return currency or (self.formatted[0] if len(self.formatted) == 1 else "")


@lru_cache(maxsize=256)
def _currency(cell: str, in_heading: str, in_title: str, *marks: str) -> str:
    """Its column, the heading and the marks beside the figures must name one currency."""
    currency = SIGNS.get(cell, cell if cell in SHARED_SIGNS else cell.upper()) or in_heading or in_title
    if currency and not is_currency(currency) and currency not in SHARED_SIGNS:
        raise ValueError(f"{quoted(cell)} is not a currency's ISO code, such as EUR")
    for mark in (in_heading, *marks):
        if mark and (not currency or can_mean(currency, mark)):
            currency = SIGNS.get(mark, mark)
        elif mark != currency and not can_mean(mark, currency):
            raise ValueError(f"its currency is {currency}, and its amount is in {mark}")
    return currency


def _has_marks(records: Sequence[Record], at: int) -> bool:
    """Whether any cell of the column holds more than a figure, such as a currency's sign."""
    cells = "".join([cell for r in records if at < len(r.cells) and isinstance(cell := r.cells[at], str)])
    return not set(cells) <= set("0123456789.,+-() ")

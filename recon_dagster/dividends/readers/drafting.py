"""A first profile for an unknown layout, from its headings and the values under them. No model is asked."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from itertools import permutations

from recon_dagster.core.currencies import is_currency
from recon_dagster.dividends.readers.fields import FIELDS
from recon_dagster.dividends.readers.profiles import DividendProfile
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.columns import column_name
from recon_dagster.formats.tables.excerpts import top_of_table
from recon_dagster.formats.tables.grids import GridRow, is_blank
from recon_dagster.formats.tables.reading import match_header
from recon_dagster.formats.tables.styles import read_values

_ROUNDING = Decimal("0.02")


def draft_columns(file: InputFile) -> dict[str, str]:
    """By field. A column is proposed only where its heading or its values leave no other choice."""
    headings, rows = top_of_table(file)
    cells = {at: [row[at] if at < len(row) else "" for row in rows] for at in range(len(headings))}
    found = dict(match_header(GridRow(1, [*headings]), FIELDS).positions)
    common = DividendProfile()
    tests: dict[str, Callable[[str], bool]] = {
        "isin": lambda text: bool(re.fullmatch(r"[A-Z]{2}[A-Z0-9]{9}[0-9]", text)),
        "currency": is_currency,
        "type": lambda text: common.meaning("type", text) is not None,
        "status": lambda text: common.meaning("status", text) is not None,
        "payment_date": lambda text: (
            not text.isdigit() and any(parse_date(text, o) for o in ("day-first", "month-first"))
        ),
    }
    for field, test in tests.items():
        fitting = [at for at in cells if at not in found.values() and _mostly(cells[at], test)]
        if field not in found and len(fitting) == 1:
            found[field] = fitting[0]
    if "net" not in found:
        free = {
            at: own
            for at, own in cells.items()
            if at not in found.values() or at in (found.get("gross"), found.get("tax"))
        }
        found |= _amounts(file, free)
    return {field: column_name(headings, at) for field, at in found.items()}


def _mostly(cells: Sequence[str], test: Callable[[str], bool]) -> bool:
    filled = [cell for cell in cells if not is_blank(cell)]
    return 2 * sum(map(test, filled)) > len(filled)


def _amounts(file: InputFile, cells: Mapping[int, Sequence[str]]) -> dict[str, int]:
    """Three columns of which one less another is the third, or else the only one with decimals."""
    values = read_values({str(at): ("number", own) for at, own in cells.items()}, file.settings)
    numbers = {
        at: [value if isinstance(value := values[str(at)][cell], Decimal) else Decimal(0) for cell in own]
        for at, own in cells.items()
        if _mostly(own, lambda cell, at=at: isinstance(values[str(at)][cell], Decimal))  # type: ignore[misc]
    }
    for gross, tax, net in permutations(numbers, 3):
        rows = list(zip(numbers[gross], numbers[tax], numbers[net], strict=True))
        adds_up = all(abs(abs(g) - abs(t) - abs(n)) <= _ROUNDING for g, t, n in rows)
        if adds_up and 0 < sum(abs(t) for _, t, _ in rows) < sum(abs(n) for *_, n in rows):
            return {"gross": gross, "tax": tax, "net": net}
    with_decimals = [at for at in numbers if any(re.search(r"[.,]\d\d\b", cell) for cell in cells[at])]
    return {"net": with_decimals[0]} if len(with_decimals) == 1 else {}

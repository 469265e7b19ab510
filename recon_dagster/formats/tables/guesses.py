"""What a column seems to hold, by its cells. Only for proposals that a person then looks at."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.numbers import parse_number
from recon_dagster.formats.tables.grids import is_blank


def mostly(cells: Sequence[str], test: Callable[[str], bool]) -> bool:
    filled = [cell for cell in cells if not is_blank(cell)]
    return 2 * sum(map(test, filled)) > len(filled)


def columns_that(test: Callable[[str], bool], rows: Sequence[Sequence[str]]) -> list[int]:
    return [at for at, cells in enumerate(zip_longest(*rows, fillvalue="")) if mostly(cells, test)]


def is_day(text: str) -> bool:
    return not text.isdigit() and any(parse_date(text, order) for order in ("day-first", "month-first"))


def has_cents(text: str) -> bool:
    is_number = any(parse_number(text, mark) is not None for mark in (".", ","))
    return is_number and bool(re.search(r"[.,]\d\d\b", text))

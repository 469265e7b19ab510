"""Tax comes on top of the cost, so it is not compared. It must still follow from the cost."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal

from recon_dagster.core.money import CENT
from recon_dagster.core.text import folded
from recon_dagster.formats.numbers import parse_number
from recon_dagster.workers.readers.profiles import KNOWN

_RATES = [Decimal(rate) for rate in KNOWN["tax_percentages"].split()]
_TAX = re.compile(r"\b(?:ttc|incl(?:uding)?|tva|vat)\b")
_PERCENTAGE = re.compile(r"[\d.,]+ ?%")
_AMOUNT = re.compile(r"-?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|-?\d(?:[\d.,]*\d)?")


def is_tax(line: str) -> bool:
    """A line of tax, or a total with tax."""
    plain = folded(line)
    is_net = re.search(r"\b(?:hors|excl\w*|before|ht)\b", plain)
    is_labelled = re.fullmatch(r"\W*(?:total|montant|tva|vat)\b.*\d\D{0,6}", plain)
    return bool(_TAX.search(plain) and is_labelled and not is_net)


def without_tax(line: str) -> str:
    return re.sub(r"[\d%]+", " ", _TAX.sub(" ", folded(line))) if is_tax(line) else line


def line_follows(line: str, costs: Collection[Decimal], roundings: int, *, is_alone: bool) -> bool:
    """Whether its last amount is the tax on one of `costs`, or that cost with its tax.

    With no line of tax beside it, a total with tax that equals the cost says that the cost includes tax.
    """
    amounts = _AMOUNT.findall(_PERCENTAGE.sub(" ", line.replace("\xa0", " ")))
    is_gross = bool(re.search(r"\b(?:ttc|incl)", folded(line)))
    rates = [rate for rate in _RATES if rate or not (is_gross and is_alone)]
    return not amounts or any(
        abs(cost * (rate / 100 + is_gross) - amount) <= CENT * roundings
        for amount in _readings(amounts[-1])
        for cost in costs
        for rate in rates
    )


def column_follows(rows: Sequence[tuple[str, Decimal]], *, is_gross: bool) -> bool:
    """Whether one rate gives every cell from its row's cost. A column of tax may show the rate itself."""

    def follows(cell: str, cost: Decimal, rate: Decimal) -> bool:
        numbers = _readings(cell.rstrip("% "))
        is_rate = not is_gross and (rate in numbers or rate / 100 in numbers)
        return is_rate or any(abs(cost * (rate / 100 + is_gross) - number) <= CENT for number in numbers)

    return any(all(follows(cell, cost, rate) for cell, cost in rows) for rate in _RATES)


def _readings(text: str) -> list[Decimal]:
    return [number for mark in (".", ",") if (number := parse_number(text, mark)) is not None]

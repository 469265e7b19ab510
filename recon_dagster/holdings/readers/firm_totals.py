"""Keeps each household's sums apart, in a table that may hold several."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from recon_dagster.core.money import ZERO
from recon_dagster.holdings.models import Balance, BalanceKind, Line, match_key
from recon_dagster.holdings.readers.totals import Totals, is_total_label, stated_sum, subtotal_subject


class FirmTotals:
    def __init__(self) -> None:
        self._by_household: dict[str, Totals] = {}
        self._previous = ""
        self._firm_total: Decimal | None = None
        self.holdings: list[Line] = []

    def add(self, line: Line, first_cell: str, *, is_last: bool) -> bool:
        """Returns whether the row is a holding."""
        key = match_key(line.household)
        if key not in self._by_household and self._previous and _is_a_sum(line):
            subject = subtotal_subject(key) or ""
            is_households = subject in self._by_household and bool(subject)
            if is_last and not is_households and len(self._by_household) > 1 and self._is_the_firms(line):
                self._firm_total = line.market_value
                return False
            key, first_cell = (subject, "household total") if is_households else (self._previous, first_cell)
        totals = self._by_household.get(key) or self._by_household.setdefault(key, Totals())
        if is_holding := totals.add(line, first_cell, is_last=is_last):
            self.holdings.append(line)
            self._previous = key
        return is_holding

    def balances(self) -> Iterator[Balance]:
        if self._firm_total is not None:
            yield Balance(BalanceKind.TOTAL, None, "total", self._firm_total)
        for key, totals in self._by_household.items():
            yield from (replace(balance, household=key or None) for balance in totals.balances())

    def _is_the_firms(self, line: Line) -> bool:
        amount, own = line.market_value or ZERO, stated_sum(self._by_household[self._previous].holdings)
        return abs(amount - stated_sum(self.holdings)) < abs(amount - own)


def _is_a_sum(line: Line) -> bool:
    label = line.symbol or line.name or line.identifier
    return not label or is_total_label(label)

"""Tells total rows from holdings, and works out which accounts each one covers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from recon_dagster.core.money import CENT, ZERO
from recon_dagster.formats.tables.grids import GridRow, cell_text
from recon_dagster.holdings.models import Balance, BalanceKind, Line, match_key
from recon_dagster.holdings.models.reviews import total_value
from recon_dagster.holdings.readers.sheets.sections import is_figure
from recon_dagster.holdings.rules.asset_types import is_class_name

_SCOPE = "accounts?|all accounts|portfolio|household|holdings|positions?|assets|market|reported|statement"
_SUM = "totals?|sum|totaal|summe|gesamt|totale|total general"
_TOTAL = re.compile(
    rf"(?:(?:(?:grand|overall|{_SCOPE}) )?(?:{_SUM})(?: (?:{_SCOPE}|net worth))*(?: value| balance)?"
    r"|(?:reported|net account|net asset|net liquidation|account|portfolio|household) value|net worth)"
    r"(?: \([^)]*\)| (?:as of|per) .*)?\W*"
)
_GRAND = re.compile(r"\b(?:grand|overall|household|all accounts|net worth)\b")
_PARTIAL = re.compile(
    r"(?P<sure>sub\W?total|total (?:of|for|in)\b)\W*(?:of |for )?(.*)|total\W+(.+)|(.+?)\W+(?:sub\W?)?total"
)
_FUND_NAME = re.compile(r"\b(?:fund|etf|index|return|market|bond|stock)\b")
_WORKINGS = frozenset({"difference", "variance", "check"})


@lru_cache(maxsize=16_384)
def is_total_label(text: str) -> bool:
    return _TOTAL.fullmatch(match_key(text)) is not None


def total_in_words(row: GridRow, separator: str) -> tuple[str, str] | None:
    """`Reported value: $1,200` as a label and a figure, though the separator may have cut it up."""
    label, colon, start = cell_text(row.cells[0]).partition(":")
    if not (colon and start and is_total_label(label)):
        return None
    figure = separator.join([start.strip(), *(cell_text(cell) for cell in row.cells[1:] if cell != "")])
    return (label, figure) if is_figure(figure) else None


def subtotal_subject(text: str) -> str | None:
    """`Total Bonds` and `Bonds subtotal` are about bonds."""
    partial = _PARTIAL.fullmatch(match_key(text))
    return partial and (partial[2] or partial[3] or partial[4] or "").removeprefix("account ")


class Totals:
    """Takes one household's rows in order, and sorts them into holdings and total rows."""

    def __init__(self) -> None:
        self.holdings: list[Line] = []
        self._since_total = 0
        self._since_subtotal = 0
        self._parts: dict[str | None, Decimal] = {}
        self._whole: Decimal | None = None
        self._reported: Decimal | None = None
        self._currency: str | None = None

    def add(self, line: Line, first_cell: str, *, is_last: bool) -> bool:
        """Returns whether the row is a holding."""
        if is_holding := not self._takes(line, first_cell, is_last=is_last):
            self.holdings.append(line)
        elif line.market_value is not None and not line.fx_rate:
            self._currency = line.currency
        return is_holding

    def balances(self) -> Iterator[Balance]:
        whole = self._whole if self._reported is None else self._reported
        for account, amount in (self._parts | ({} if whole is None else {None: whole})).items():
            yield Balance(BalanceKind.TOTAL, account, "total", amount, currency=self._currency)

    def _takes(self, line: Line, first_cell: str, *, is_last: bool) -> bool:
        names = [text for text in (line.symbol, line.name, line.identifier) if text]
        label = match_key(names[0] if names else first_cell)
        if label == "account value" and line.account and not self._is_known(line.account):
            return False  # a held-away account, entered as one balance
        if label == "sum" and line.quantity is not None and line.symbol == "SUM":
            return False
        # Total is no ticker, but it is a company, and begins many funds' names.
        if (len(names) < 2 or (line.symbol and line.price is None)) and is_total_label(label):
            self._add_total(line, label)
            return True
        if len(names) > 1:
            return False
        if "total" in label:
            return self._takes_subtotal(line, label)
        if not names:
            return self._takes_unlabelled(line, is_last=is_last)
        return label in _WORKINGS and 0 < self._since_total == len(self.holdings)

    def _is_known(self, account: str) -> bool:
        return any(match_key(held.account) == match_key(account) for held in reversed(self.holdings))

    def _add_total(self, line: Line, label: str) -> None:
        if (amount := line.market_value) is None:
            return
        section = self.holdings[self._since_total :]
        accounts = {held.account for held in section}
        is_known = self._is_known(line.account)
        if not is_known and line.account and (is_total_label(line.account) or "portfolio" in label):
            label = "grand total"
        if re.search("reported|statement", label) and not line.account:
            self._reported = amount  # which a typed sum of the rows must not displace
        elif _GRAND.search(label) or (not is_known and _GRAND.search(match_key(line.account))):
            self._whole = amount
        elif line.account and (section or line.account not in self._parts):
            self._add_part(line.account, amount, section)
        elif not section or (len(accounts) == 1 and self._covers_other_accounts(amount, *accounts)):
            self._whole = amount
        else:
            self._add_part(accounts.pop() if len(accounts) == 1 else None, amount, section)
        self._since_total = self._since_subtotal = len(self.holdings)

    def _add_part(self, account: str | None, amount: Decimal, section: Sequence[Line]) -> None:
        """An account's second total is for the rows since the first, or is running: whichever is nearer."""
        earlier, own = self._parts.get(account, ZERO), total_value(section)
        is_running = abs(amount - own - earlier) < abs(amount - own)
        self._parts[account] = amount if is_running else earlier + amount

    def _covers_other_accounts(self, amount: Decimal, account: str) -> bool:
        own = total_value([held for held in self.holdings if held.account == account])
        return abs(amount - total_value(self.holdings)) < abs(amount - own)

    def _takes_subtotal(self, line: Line, label: str) -> bool:
        if not (partial := _PARTIAL.fullmatch(label)):
            return False
        subject, above = subtotal_subject(label), self.holdings[self._since_subtotal :]
        account = next(
            (h.account for h in reversed(self.holdings) if subject and match_key(h.account) == subject), None
        )
        if account and line.market_value is not None:
            self._parts[account] = line.market_value
            self._since_total = len(self.holdings)
        elif not partial["sure"] and (line.symbol or line.name or line.identifier):
            names_group = subject in {match_key(text) for held in above for text in _groups(held)}
            is_sum = _adds_up(above, line) or _adds_up(self.holdings[self._since_total :], line)
            if _FUND_NAME.search(label):
                is_subtotal = names_group and is_sum
            else:
                is_subtotal = names_group or (is_sum and (len(above) != 1 or is_class_name(subject or "")))
            if line.price is not None or line.acquired or not is_subtotal:
                return False
        self._since_subtotal = len(self.holdings)
        return True

    def _takes_unlabelled(self, line: Line, *, is_last: bool) -> bool:
        """A row with no name is a holding, unless it adds up the rows above or is a bare last figure."""
        above = self.holdings[self._since_subtotal :]
        if not above and not is_last:
            return False
        own = {line.account, *_groups(line)} - {"", None}
        if any(not own <= {held.account, *_groups(held)} for held in above):
            return False
        is_bare = line.quantity is None and line.price is None and not own
        if is_last and _adds_up(self.holdings, line):
            self._whole = line.market_value
        elif _adds_up(above, line) and line.price is None:
            self._since_subtotal = len(self.holdings)
        elif is_last and is_bare and line.market_value is not None:
            self._whole = line.market_value
        else:
            return False
        return True


def _groups(line: Line) -> tuple[str | None, ...]:
    return line.sleeve, line.asset_class, line.asset_type


def _adds_up(lines: Sequence[Line], total: Line) -> bool:
    return (
        bool(lines)
        and total.market_value is not None
        and abs(total_value(lines) - total.market_value) <= CENT
    )


class FirmTotals:
    """Keeps each household's sums apart, in a table that may hold several."""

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
        amount, own = line.market_value or ZERO, total_value(self._by_household[self._previous].holdings)
        return abs(amount - total_value(self.holdings)) < abs(amount - own)


def _is_a_sum(line: Line) -> bool:
    label = line.symbol or line.name or line.identifier
    return not label or is_total_label(label)

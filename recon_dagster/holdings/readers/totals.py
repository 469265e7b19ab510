"""Tells total rows from holdings, and works out which accounts each one covers."""

import re
from collections.abc import Iterator
from decimal import Decimal

from recon_dagster.core.money import CENT, ZERO
from recon_dagster.holdings.asset_types import class_of
from recon_dagster.holdings.models import AssetType, Balance, BalanceKind, Line, match_key

_TOTAL = re.compile(
    r"(?:(?P<grand>grand|household|portfolio) |accounts? |positions? |holdings )?(?:totals?|sum)"
    r"(?: (?:account|portfolio|household|holdings|positions|assets|market))?(?: value)?\W*"
    r"|(?:reported|net account|net asset) value\W*"
)
_PARTIAL = re.compile(
    r"(?P<sure>sub\W?total|total (?:of|for|in)\b)\W*(?:of |for )?(.*)|total\W+(.+)|(.+?)\W+(?:sub\W?)?total"
)


def is_total_label(text: str) -> bool:
    return _TOTAL.fullmatch(match_key(text)) is not None


class Totals:
    """Is shown a file's rows in order, and keeps the holdings apart from the sums of them."""

    def __init__(self) -> None:
        self.holdings: list[Line] = []
        self._since_total = 0
        self._since_subtotal = 0
        self._parts: dict[str | None, Decimal] = {}
        self._whole: Decimal | None = None

    def add(self, line: Line, first_cell: str, *, is_last: bool) -> None:
        names = [text for text in (line.symbol, line.name, line.identifier) if text]
        label = match_key(names[0] if names else first_cell)
        if not names and line.quantity is None and line.price is None and not self._describes(line, label):
            label = label if "total" in label else "total"
        # Total is also a company, and begins many funds' names.
        if (total := _TOTAL.fullmatch(label)) and len(names) < 2:
            self._add_total(line, is_grand=bool(total["grand"]))
        elif not names and is_last and self._sums(line, 0):
            self._add_total(line, is_grand=True)
        elif not (len(names) < 2 and "total" in label and self._add_partial(line, label)):
            self.holdings.append(line)

    def balances(self) -> Iterator[Balance]:
        stated = self._parts | ({} if self._whole is None else {None: self._whole})
        for account, amount in stated.items():
            yield Balance(BalanceKind.TOTAL, account, "total", amount)

    @staticmethod
    def _describes(line: Line, label: str) -> bool:
        """Whether a row without a symbol or a name still says something that a total would not."""
        return "total" not in label and bool(
            line.account or line.sleeve or line.asset_class or line.asset_type
        )

    def _add_total(self, line: Line, *, is_grand: bool) -> None:
        accounts = {held.account for held in self.holdings[self._since_total :]}
        if line.market_value is None:
            return
        if (
            line.account
            and not is_grand
            and not is_total_label(line.account)
            and (accounts or self._parts.get(line.account) is None)
        ):
            self._parts[line.account] = self._parts.get(line.account, ZERO) + line.market_value
        elif is_grand or not accounts:
            self._whole = line.market_value
        else:
            # Tables for stocks and for bonds may each end in a total, and the account's is their sum.
            account = accounts.pop() if len(accounts) == 1 else None
            self._parts[account] = self._parts.get(account, ZERO) + line.market_value
        self._since_total = self._since_subtotal = len(self.holdings)

    def _add_partial(self, line: Line, label: str) -> bool:
        if not (partial := _PARTIAL.fullmatch(label)):
            return False
        subject = (partial[2] or partial[3] or partial[4] or "").removeprefix("account ")
        above = self.holdings[self._since_subtotal :]
        account = next(
            (held.account for held in above if subject and match_key(held.account) == subject), None
        )
        if account and line.market_value is not None:
            self._parts[account] = line.market_value
            self._since_total = len(self.holdings)
        elif not partial["sure"]:
            groups = {
                match_key(text) for held in above for text in (held.sleeve, held.asset_class, held.asset_type)
            }
            names_group = subject in groups or class_of(subject) is not AssetType.UNKNOWN
            is_sum = self._sums(line, self._since_subtotal) and (len(above) > 1 or names_group)
            if line.price is not None or not (subject in groups or is_sum):
                return False
        self._since_subtotal = len(self.holdings)
        return True

    def _sums(self, line: Line, start: int) -> bool:
        above = [held.market_value or ZERO for held in self.holdings[start:]]
        return bool(above) and line.market_value is not None and abs(sum(above) - line.market_value) <= CENT

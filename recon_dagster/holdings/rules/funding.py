"""When money first went into a position."""

import re
from collections.abc import Iterable
from datetime import date

from recon_dagster.holdings.models import AssetType, Position, Transaction, match_key

_FUNDING = re.compile(
    r"buy|bought|purchase|contribut|call\b|draw ?down|subscri|deposit|\bfund(?:ing|ed)?$|invest|acqui|\bopen"
    r"|transfer|receive|\bpaid in|initial|vest"
)
_NOT_FUNDING = re.compile(r"\bout|sell|sale|sold|distribut|fee|income|interest|^(?!.*reinvest).*dividend")


class Fundings:
    def __init__(self, transactions: Iterable[Transaction]) -> None:
        self._first: dict[str, dict[str, date]] = {}
        for entry in filter(_is_funding, transactions):
            by_account = self._first.setdefault(match_key(entry.symbol), {})
            account = match_key(entry.account)
            by_account[account] = min(entry.traded_on, by_account.get(account, date.max))

    def first(self, position: Position) -> date | None:
        """A history may begin after a listed purchase. A private asset is acquired before it is funded."""
        if position.asset_type is AssetType.PRIVATE:
            return self._first_transaction(position) or position.acquired
        return position.acquired or self._first_transaction(position)

    def _first_transaction(self, position: Position) -> date | None:
        if not self._first:
            return None
        own = match_key(position.account)
        days = (
            day
            for key in position.keys
            for account, day in self._first.get(key, {}).items()
            if account == own or not (account and own)
        )
        return min(days, default=None)


def _is_funding(entry: Transaction) -> bool:
    kind = match_key(entry.type).replace("_", " ").replace("-", " ")
    return not kind or bool(_FUNDING.search(kind) and not _NOT_FUNDING.search(kind))

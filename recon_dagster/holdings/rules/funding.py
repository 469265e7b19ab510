"""When money first went into a position."""

from datetime import date

from recon_dagster.holdings.models import AssetType, Transaction, match_key
from recon_dagster.holdings.reviews import Household, Position


class Fundings:
    def __init__(self, household: Household) -> None:
        self._accounts = {match_key(position.account) for position in household.positions}
        self._first: dict[str, dict[str, date]] = {}
        for entry in filter(_is_funding, household.transactions):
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
        found = [entry for key in position.keys for entry in self._first.get(key, {}).items()]
        days = [day for account, day in found if account == own or not (account and own)]
        # A history may give the account's number where the positions give its name.
        return min(days or [day for account, day in found if account not in self._accounts], default=None)


def _is_funding(entry: Transaction) -> bool:
    """A reinvestment is none: it shows that the position was funded before it, and not when."""
    return entry.type in (None, "buy", "paid_in", "transfer")

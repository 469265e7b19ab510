"""How flags name positions, figures, and the downstream numbers that they spoil."""

from collections.abc import Sequence
from decimal import MAX_PREC, Decimal, localcontext

from recon_dagster.core.money import readable, to_cents
from recon_dagster.core.text import listed
from recon_dagster.holdings.models import match_key
from recon_dagster.holdings.models.reviews import Position

EVERY_WEIGHT = "the household total and every weight in the drift table"


def money(amount: Decimal) -> str:
    # A gain on a basis of next to nothing has more digits than the usual precision.
    with localcontext(prec=MAX_PREC):
        return readable(to_cents(amount), 2)


def percent(value: Decimal) -> str:
    return f"{money(value)}%"


def account_name(account: str) -> str:
    return f"account {account}" if account else "the unnamed account"


def scope_of(positions: Sequence[Position]) -> str:
    labels = listed(position.label for position in positions)
    accounts = {position.account for position in positions}
    return f"{labels} in {account_name(*accounts)}" if len(accounts) == 1 and all(accounts) else labels


def identity_of(position: Position) -> str:
    return f"{match_key(position.account)}/{match_key(position.label)}"


def drift_rows(positions: Sequence[Position]) -> str:
    sleeves = sorted({position.sleeve for position in positions if position.sleeve})
    if not sleeves:
        return f"the weight of {listed((position.label for position in positions), 3)} in the drift table"
    return f"the {listed(sleeves)} {'rows' if sleeves[1:] else 'row'} of the drift table"


def total_and_drift_rows(positions: Sequence[Position]) -> str:
    return f"the household total and {drift_rows(positions)}"


def gain_estimate(positions: Sequence[Position]) -> str:
    """For positions of one account."""
    account, labels = positions[0].account, (position.label for position in positions)
    return f"any realized-gain estimate for {account_name(account) if account else listed(labels)}"


def share_lacking(missing: int, positions: int, lacked: str) -> str:
    """What a check lacked, and for how many positions unless it was all of them."""
    if missing in (0, positions):
        return lacked if missing else ""
    return f"{lacked} for {missing:,} of {positions:,} positions"

"""The workflow's labels, and what files state (`Line`, `Contents`, `Document`)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache

from recon_dagster.core.text import folded
from recon_dagster.formats.tables.profiles import Profile

AVAILABLE_CASH = "Cash"  # the name of the row for a balance that may include sweep funds


class CheckName(StrEnum):
    TEMPORAL = "temporal"
    MAGNITUDE = "magnitude"
    AGGREGATION = "aggregation"
    RECONCILIATION = "reconciliation"
    COMPLETENESS = "completeness"
    STALENESS = "staleness"
    DUPLICATION = "duplication"


class Status(StrEnum):
    PASSED = "passed"
    FLAGGED = "flagged"
    NOT_CHECKED = "not_checked"


class Verdict(StrEnum):
    CLEAN = "CLEAN"
    FLAGS = "FLAGS"
    BLOCKING = "BLOCKING"


class AssetType(StrEnum):
    CASH = "cash"
    BOND = "bond"
    BOND_FUND = "bond_fund"
    EQUITY_FUND = "equity_fund"
    STOCK = "stock"
    PRIVATE = "private"
    DERIVATIVE = "derivative"
    CRYPTO = "crypto"
    UNKNOWN = "unknown"


class Role(StrEnum):
    POSITIONS = "positions"
    REPORTED_VALUE = "reported_value"
    SLEEVES = "sleeves"
    TRANSACTIONS = "transactions"
    RETURNS = "returns"
    CASH = "cash"  # each account's balance, beside its positions
    IGNORE = "ignore"


class BalanceKind(StrEnum):
    TOTAL = "total"
    ACCRUAL = "accrual"
    SWEEP = "sweep"  # a money market fund that its account's cash may include


class UnreadKind(StrEnum):
    COLUMN = "column"
    TEXT = "text"
    ROLE = "role"  # one of several things that the file could be
    HOUSEHOLD = "household"  # a name in the file that is not its folder's
    ACCOUNT = "account"  # one in a firm's file that has no household
    LAST_DAY = "last_day"  # a row's maturity or expiry, which is harmless unless it has passed


class Level(StrEnum):
    HOUSEHOLD = "household"
    SLEEVE = "sleeve"
    POSITION = "position"


@lru_cache(maxsize=16_384)
def match_key(text: str | None) -> str:
    """Symbols, accounts and sleeves match whatever their case, accents and spacing. Fidelity stars some."""
    return " ".join(folded(text).rstrip("*").split()) if text else ""


_CONNECTED = re.compile(
    r"|n|no|false|0|(?:connected|custod(?:ian|ial|y)|direct|feed|broker|managed|linked|live|api)\b.*"
)


def is_held_away(source: str | None) -> bool:
    return not _CONNECTED.fullmatch(match_key(source).replace("_", " "))


# These are made for every row, and frozen ones take four times as long to make.
@dataclass(slots=True, eq=False)
class Holding:
    """What a `Position` takes over from its `Line` unchanged."""

    row: int
    account: str = ""
    identifier: str | None = None
    name: str | None = None
    quantity: Decimal | None = None
    price: Decimal | None = None
    currency: str | None = None
    fx_rate: Decimal | None = None
    as_of: date | None = None
    acquired: date | None = None
    parent: str | None = None
    source: str | None = None
    lot: str | None = None


@dataclass(slots=True)
class Line(Holding):
    """A position as its file states it. With `fx_rate`, the amounts are local and `currency` is the base."""

    symbol: str | None = None
    multiplier: Decimal | None = None
    market_value: Decimal | None = None
    cost_basis: Decimal | None = None
    unit_cost: Decimal | None = None
    sleeve: str | None = None
    asset_class: str | None = None
    asset_type: str | None = None
    excerpt: str | None = None
    household: str | None = None
    status: str | None = None
    price_currency: str | None = None
    basis_currency: str | None = None
    unrealised: Decimal | None = None
    accrued: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Balance:
    """A stated figure that is not a position. Without an account, it covers all that its file does."""

    kind: str
    account: str | None
    label: str
    amount: Decimal
    as_of: date | None = None
    currency: str | None = None  # a sign or a code
    household: str | None = None


@dataclass(frozen=True, slots=True)
class SleeveTag:
    symbol: str
    sleeve: str
    household: str | None = None


@dataclass(frozen=True, slots=True)
class Transaction:
    traded_on: date
    account: str | None
    symbol: str | None
    type: str | None
    amount: Decimal | None
    row: int = 0
    household: str | None = None


@dataclass(frozen=True, slots=True)
class Return:
    row: int
    level: str
    name: str
    period: str
    percent: Decimal
    start_value: Decimal | None = None
    sleeve: str | None = None
    household: str | None = None


Entry = Line | Balance | SleeveTag | Transaction | Return


@dataclass(frozen=True, slots=True)
class Unread:
    """Something in a file that nothing lists as understood or harmless."""

    kind: str
    text: str
    row: int = 0
    bears_on_value: bool = False


@dataclass(frozen=True)
class Contents:
    lines: Sequence[Line] = ()
    balances: Sequence[Balance] = ()
    sleeves: Sequence[SleeveTag] = ()
    transactions: Sequence[Transaction] = ()
    returns: Sequence[Return] = ()
    unread: Sequence[Unread] = ()


@dataclass(frozen=True, eq=False)
class Document:
    """One of a household's files. Those that came between the same two reviews share a `round`."""

    name: str
    role: Role | None  # None until a person says which of several it is
    contents: Contents
    source: str = ""
    profile: Profile = field(default_factory=Profile)
    folder: str = ""
    sha256: str = ""
    household: str = ""
    delivery_id: int = 0
    position: int = 0
    received_at: datetime | None = None
    round: int = 0
    left_out_by: str = ""  # a later export of the whole firm that lacks this household

    def has_path_of(self, other: "Document") -> bool:
        return (self.folder, self.name) == (other.folder, other.name)

"""What files state (`Line`, `Contents`), what is judged (`Household`), and what is found (`Review`)."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache

from recon_dagster.casebook.models import Source
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import folded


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


class BalanceKind(StrEnum):
    TOTAL = "total"
    ACCRUAL = "accrual"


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


# This and `Position` are made for every row, and frozen ones take four times as long to make.
@dataclass(slots=True)
class Line:
    """A position as its file states it. With `fx_rate`, the amounts are local and `currency` is the base."""

    row: int
    account: str = ""
    symbol: str | None = None
    identifier: str | None = None
    name: str | None = None
    quantity: Decimal | None = None
    price: Decimal | None = None
    multiplier: Decimal | None = None
    market_value: Decimal | None = None
    cost_basis: Decimal | None = None
    unit_cost: Decimal | None = None
    currency: str | None = None
    fx_rate: Decimal | None = None
    sleeve: str | None = None
    asset_class: str | None = None
    asset_type: str | None = None
    as_of: date | None = None
    acquired: date | None = None
    parent: str | None = None
    source: str | None = None
    lot: str | None = None
    excerpt: str | None = None


@dataclass(frozen=True, slots=True)
class Balance:
    """A stated figure that is not a position. Without an account, it covers all that its file does."""

    kind: str
    account: str | None
    label: str
    amount: Decimal
    as_of: date | None = None
    currency: str | None = None  # a sign or a code


@dataclass(frozen=True, slots=True)
class SleeveTag:
    symbol: str
    sleeve: str


@dataclass(frozen=True, slots=True)
class Transaction:
    traded_on: date
    account: str | None
    symbol: str | None
    type: str | None
    amount: Decimal | None


@dataclass(frozen=True, slots=True)
class Return:
    row: int
    level: str
    name: str
    period: str
    percent: Decimal
    start_value: Decimal | None = None
    sleeve: str | None = None


@dataclass(frozen=True)
class Contents:
    lines: Sequence[Line] = ()
    balances: Sequence[Balance] = ()
    sleeves: Sequence[SleeveTag] = ()
    transactions: Sequence[Transaction] = ()
    returns: Sequence[Return] = ()


@dataclass(frozen=True, eq=False)
class Document:
    """One of a household's files. Those that came between the same two reviews share a `round`."""

    name: str
    role: Role
    contents: Contents
    delivery_id: int = 0
    modified_at: datetime | None = None
    round: int = 0


@dataclass(slots=True, eq=False)
class Position:
    """Value and basis are totals in the household's currency. Equal rows stay distinct."""

    account: str
    symbol: str | None
    identifier: str | None
    name: str | None
    quantity: Decimal | None
    price: Decimal | None
    market_value: Decimal | None
    cost_basis: Decimal | None
    sleeve: str | None
    asset_type: AssetType
    as_of: date | None
    acquired: date | None
    parent: str | None
    source: str | None
    currency: str | None
    fx_rate: Decimal | None
    lot: str | None
    origin: Source

    @property
    def label(self) -> str:
        return self.symbol or self.name or self.identifier or "an unnamed row"

    @property
    def keys(self) -> list[str]:
        """Everything that another file might call it."""
        return [match_key(text) for text in (self.symbol, self.identifier, self.name) if text]

    @property
    def is_cash(self) -> bool:
        return self.asset_type is AssetType.CASH


def total_value(positions: Iterable[Position]) -> Decimal:
    return sum((position.market_value or ZERO for position in positions), ZERO)


@dataclass(frozen=True)
class StatedTotal:
    accounts: tuple[str, ...]
    amount: Decimal


@dataclass(frozen=True)
class Household:
    """All that is current. `given_value` is the reported value from outside the position files."""

    positions: Sequence[Position]
    given_value: Decimal | None = None
    totals: Sequence[StatedTotal] = ()
    accruals: Sequence[Balance] = ()
    transactions: Sequence[Transaction] = ()
    returns: Sequence[Return] = ()
    currencies: Sequence[str] = ()
    value_is_outdated: bool = False
    refused_files: Sequence[str] = ()
    notes: Sequence[str] = ()  # which files, or parts of them, no longer count


@dataclass(frozen=True)
class Flag:
    """`identity` names the fault across deliveries. A decision on it lapses when `figures` change."""

    check: CheckName
    identity: str
    scope: str
    finding: str
    contaminates: str
    figures: Mapping[str, object]
    positions: Sequence[Position] = ()  # none, if it bears on them all
    cash: Decimal | None = None
    blocking: bool = False
    suspects: Sequence[Position] = ()  # rows that would explain it


@dataclass(frozen=True)
class CheckResult:
    """`lacked` is the missing input: for all of the check if it did not run, else for a part of it."""

    name: CheckName
    flags: Sequence[Flag] = ()
    ran: bool = True
    lacked: str = ""

    @property
    def status(self) -> Status:
        return Status.FLAGGED if self.flags else Status.PASSED if self.ran else Status.NOT_CHECKED


@dataclass(frozen=True)
class Reconciliation:
    """In cents, and percent to two places. There is no total where currencies differ."""

    holdings_total: Decimal | None
    reported_value: Decimal | None = None
    difference: Decimal | None = None
    difference_pct: Decimal | None = None


@dataclass(frozen=True)
class Review:
    household: Household
    reconciliation: Reconciliation
    checks: Sequence[CheckResult] = field(default_factory=list)

    @property
    def flags(self) -> list[Flag]:
        """The blocking ones first."""
        return sorted((flag for check in self.checks for flag in check.flags), key=lambda f: not f.blocking)

    @property
    def checks_run(self) -> int:
        return sum(check.status is not Status.NOT_CHECKED for check in self.checks)

    @property
    def verdict(self) -> Verdict:
        flags = self.flags
        return Verdict.CLEAN if not flags else Verdict.BLOCKING if flags[0].blocking else Verdict.FLAGS

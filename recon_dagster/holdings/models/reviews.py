"""What the checks take (`Household`, `Position`), and what they give (`Flag`, `Review`)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question, merged
from recon_dagster.core.money import sum_of
from recon_dagster.holdings.models import (
    AssetType,
    Balance,
    CheckName,
    Holding,
    Line,
    Return,
    Status,
    Transaction,
    Verdict,
    match_key,
)


@dataclass(slots=True, eq=False, kw_only=True)
class Position(Holding):
    """Value and basis are totals in the household's currency. Equal rows stay distinct."""

    symbol: str | None
    market_value: Decimal | None
    cost_basis: Decimal | None
    sleeve: str | None
    asset_type: AssetType
    origin: Source
    stated: Line
    is_typed: bool  # whether anything but a guess says what it is
    is_margined: bool  # a future or a CFD, which is not worth its notional
    has_foreign_basis: bool
    is_cash: bool  # no property, because nearly every rule asks it of every position
    caveats: list[str] = field(default_factory=list)  # filled in after the review

    @property
    def label(self) -> str:
        return self.symbol or self.name or self.identifier or "an unnamed row"

    @property
    def keys(self) -> list[str]:
        """Everything that another file might call it."""
        return [match_key(text) for text in (self.symbol, self.identifier, self.name) if text]


def total_value(held: Iterable[Position | Line]) -> Decimal:
    return sum_of(each.market_value for each in held)


@dataclass(frozen=True)
class StatedTotal:
    """A file's own total has its `delivery_id`, and says nothing of other files' rows."""

    accounts: tuple[str, ...]
    amount: Decimal
    delivery_id: int | None = None


@dataclass(frozen=True)
class Doubt:
    """An open question. It withholds the household if a value or a currency depends on the answer."""

    question: Question
    withholds: bool = False


@dataclass(frozen=True)
class Renewal:
    """Accounts before and after their latest delivery. `entries` are the transactions between the two."""

    before: Sequence[Position]
    after: Sequence[Position]
    entries: Sequence[Transaction] = ()


@dataclass(frozen=True)
class LeftOut:
    """An account that a later export no longer holds. `key` names it as its last file has it."""

    account: str
    by: str
    key: str
    positions: Sequence[Position]


@dataclass(frozen=True)
class Household:
    """All that is current. `given_value` is the reported value from outside the position files."""

    positions: Sequence[Position]
    given_value: Decimal | None = None
    totals: Sequence[StatedTotal] = ()
    accruals: Sequence[Balance] = ()
    transactions: Sequence[Transaction] = ()  # with the meaning of each as its type
    returns: Sequence[Return] = ()
    currencies: Sequence[str] = ()
    value_is_outdated: bool = False
    reported_on: date | None = None
    received_on: Mapping[int, date] = field(default_factory=dict)  # by delivery
    last_days: Mapping[tuple[int, int], date] = field(default_factory=dict)  # past ones, by delivery and row
    refused_files: Sequence[str] = ()
    notes: Sequence[str] = ()  # which files, or parts of them, no longer count
    renewal: Renewal | None = None
    left_out: Sequence[LeftOut] = ()
    never_delivered: Sequence[Balance] = ()  # earlier values of accounts that no file has positions for
    doubts: Sequence[Doubt] = ()

    @cached_property
    def delivered_accounts(self) -> set[tuple[str, int]]:
        """Each account that has a position, with the delivery that gave it."""
        return {(position.account, position.origin.delivery_id) for position in self.positions}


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
    may_be_closed: bool = False  # about an account that a person may declare closed

    def fields(self) -> dict[str, Any]:
        """As the JSON report names them."""
        return {
            name: getattr(self, name) for name in ("check", "scope", "finding", "contaminates", "blocking")
        }


@dataclass(frozen=True)
class CheckResult:
    """`lacked` is the missing input: for all of the check if it did not run, else for a part of it."""

    name: CheckName
    flags: Sequence[Flag] = ()
    ran: bool = True
    lacked: str = ""
    doubts: Sequence[Doubt] = ()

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

    @cached_property
    def flags(self) -> list[Flag]:
        """The blocking ones first."""
        return sorted((flag for check in self.checks for flag in check.flags), key=lambda f: not f.blocking)

    @property
    def flag_rows(self) -> list[dict[str, Any]]:
        """As `holdings_flags` holds them."""
        return [f.fields() | {"number": at, "check_name": f.check} for at, f in enumerate(self.flags, 1)]

    @cached_property
    def checks_run(self) -> int:
        return sum(check.status is not Status.NOT_CHECKED for check in self.checks)

    @cached_property
    def doubts(self) -> list[Doubt]:
        return [*self.household.doubts, *(doubt for check in self.checks for doubt in check.doubts)]

    @cached_property
    def questions(self) -> list[Question]:
        return merged(doubt.question for doubt in self.doubts)

    @cached_property
    def withheld(self) -> str:
        blocking = (flag.finding for flag in self.flags if flag.blocking)
        return " ".join(
            [*blocking, *(q.wording for q in merged(d.question for d in self.doubts if d.withholds))]
        )

    @cached_property
    def verdict(self) -> Verdict:
        if self.withheld:
            return Verdict.BLOCKING
        return Verdict.FLAGS if self.flags or self.doubts else Verdict.CLEAN

"""Legs, and what is found when two are compared. A difference is always custody less books."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from recon_dagster.casebook.models import Severity, Source
from recon_dagster.casebook.questions import Question

CRITICAL_NOTICE = "Upstream mapping flagged critical; downstream auto-fix should pause."
MAX_COMMENT_LENGTH = 240

COMPARED_DATES = ("ex_date", "record_date", "payment_date")
COMPARED_AMOUNTS = ("gross", "tax", "net", "net_settlement")
NAME = "dividends"

Figure = Decimal | date | str | None


class Side(StrEnum):
    BOOKS = "books"
    CUSTODY = "custody"


class MovementType(StrEnum):
    DIVIDEND = "dividend"
    TAX = "tax"
    FEE = "fee"
    REVERSAL = "reversal"
    RECLAIM = "reclaim"
    IN_LIEU = "in_lieu"
    IGNORE = "ignore"


class Status(StrEnum):
    PAID = "paid"
    UNPAID = "unpaid"
    CANCELLED = "cancelled"
    REVERSAL = "reversal"


# What a stated value can mean, by field. Where nothing points to one, the first is offered first.
MEANINGS: dict[str, dict[str, str]] = {
    "type": {
        "ignore": "It has nothing to do with dividends. Set such rows aside.",
        "dividend": "A dividend.",
        "tax": "Tax on a dividend, withheld or paid back.",
        "fee": "A fee on a dividend.",
        "reversal": "It takes a dividend back.",
        "reclaim": "Reclaimed tax.",
        "in_lieu": "A payment in lieu of a dividend.",
    },
    "status": {
        "unpaid": "The cash has not come yet.",
        "paid": "The cash has moved.",
        "cancelled": "The cash will not come.",
        "reversal": "The row takes an earlier one back.",
    },
    "direction": {"credit": "Into the account.", "debit": "Out of the account."},
}


class RowState(StrEnum):
    COUNTED = "counted"
    SET_ASIDE = "set_aside"  # by its type, or by an answer
    UNPAID = "unpaid"
    UNKNOWN = "unknown"  # a question is open about it, or it names no event
    UNPLACED = "unplaced"  # it fits several events
    SENT_AGAIN = "sent_again"
    REPLACED = "replaced"
    WITHDRAWN = "withdrawn"


class ReclaimState(StrEnum):
    OPEN = "open"
    OVERDUE = "overdue"
    PAID = "paid"
    DROPPED = "dropped"  # its decision was taken back, or the difference was accepted or cured


class BreakType(StrEnum):
    MISSING_RECORD = "missing_record"
    AMOUNT_MISMATCH = "amount_mismatch"
    CURRENCY_MISMATCH = "currency_mismatch"
    SECURITY_MISMATCH = "security_mismatch"
    DATE_MISMATCH = "date_mismatch"


class CauseName(StrEnum):
    QUANTITY = "quantity"
    SHARES_ON_LOAN = "shares_on_loan"
    DIVIDEND_RATE = "dividend_rate"
    TAX_RATE = "tax_rate"
    LOCAL_TAX = "local_tax"
    FEE = "fee"
    FX = "fx"
    REPEATED_ROW = "repeated_row"
    UNEXPLAINED = "unexplained"


class Category(StrEnum):
    TIMING = "timing"
    ROUNDING = "rounding"
    DATA_ENTRY = "data_entry"
    FX = "fx"
    MISSING_RECORD = "missing_record"
    MAPPING = "mapping"
    TAX = "tax"
    POSITION = "position"


class RecommendedAction(StrEnum):
    AUTO_FIX = "auto_fix"
    MANUAL_REVIEW = "manual_review"


class CorrectionState(StrEnum):
    PROPOSED = "proposed"
    APPROVED = "approved"
    EXPORTED = "exported"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True, eq=False)
class Delivered:
    """A file, as the ledger needs to know it."""

    delivery_id: int
    position: int
    name: str
    sha256: Callable[[], str]  # hashing a large file takes time, and few need it
    side: Side
    source: str
    profile: str
    mode: str | None
    critical: bool
    has_rows: bool
    first_day: date | None
    last_day: date | None
    fields: list[str]  # those that it gives
    event_fields: tuple[str, ...]
    is_other_sides_layout: bool
    questions: Sequence[Question]
    format_1_source: str | None = None  # for a file that was stored then
    overlaps: bool = False

    @property
    def folder(self) -> str:
        return self.source.rpartition(" (")[0] or self.side

    @property
    def layout(self) -> str:
        return self.source.rpartition(" (")[2].removesuffix(")")

    @property
    def is_of_format_1(self) -> bool:
        return self.format_1_source is not None

    def covers(self, day: date | None) -> bool:
        return not (day and self.first_day and self.last_day) or self.first_day <= day <= self.last_day


@dataclass(eq=False, slots=True)
class Movement:
    """One delivered row. Rows with the same `content` are equal."""

    file: Delivered
    row: int
    type: str | None
    day: date | None
    net: Decimal | None
    currency: str | None
    state: RowState
    gross: Decimal | None = None
    status: str | None = None
    stated_status: str | None = None
    reference: str | None = None
    content: int = 0
    is_resend: bool = False
    moved_by: Delivered | None = None  # a later file that has its reference and cash elsewhere

    @property
    def is_cash(self) -> bool:
        return self.type is not None and self.status in (Status.PAID, Status.REVERSAL)

    @property
    def source(self) -> Source:
        return Source(self.file.delivery_id, self.row)

    @property
    def cash(self) -> dict[str, Decimal]:
        return {self.currency or "": abs(self.net)} if self.net else {}


class Leg(NamedTuple):
    """One side's rows for an event and account, summed. None means that the side does not say."""

    sources: str  # "delivery:row delivery:row …"
    isin: str | None
    currency: str | None
    settlement_currency: str | None
    ex_date: date | None
    record_date: date | None
    payment_date: date | None
    gross: Decimal | None
    tax: Decimal | None  # local tax included
    local_tax: Decimal | None
    fee: Decimal | None  # None where tax is only known as gross less net, fees included
    net: Decimal | None
    net_settlement: Decimal | None
    quantity: Decimal | None  # shares on loan included
    loan_quantity: Decimal | None
    nominal: Decimal | None
    dividend_rate: Decimal | None
    tax_rate: Decimal | None
    reclaimable_tax: Decimal | None
    portfolio_fx_rate: Decimal | None
    fx_rate: Decimal | None
    repeated_net: Decimal | None  # the part of net that comes from copies of another row


class Pair(NamedTuple):
    event_key: str
    account: str | None  # None where the event is compared whole
    is_critical: bool
    unpaid: str | None  # the statuses of its rows that are not cash
    books: Leg | None
    custody: Leg | None


class Difference(NamedTuple):
    field: str
    books: Figure
    custody: Figure


class Cause(NamedTuple):
    cause: CauseName
    amount: Decimal
    evidence: str = ""


@dataclass(slots=True)
class Break:
    """Its values, cash and causes are those of one leg. `pairs` has every leg that shares them."""

    break_type: BreakType
    severity: Severity
    books_value: Figure
    custody_value: Figure
    currency: str | None
    cash: Decimal
    differences: list[Difference]
    causes: list[Cause]
    category: Category
    comment: str
    pairs: list[Pair]
    # After a merge, the accounts of each difference that only some of the legs have.
    partial: dict[Difference, list[str]] = field(default_factory=dict)

    @property
    def event_key(self) -> str:
        return self.pairs[0].event_key

    @property
    def accounts(self) -> list[str]:
        return [pair.account for pair in self.pairs if pair.account]

    @property
    def is_critical(self) -> bool:
        return self.pairs[0].is_critical

    @property
    def recommended_action(self) -> RecommendedAction:
        fixable = self.severity == Severity.MINOR and not self.is_critical
        return RecommendedAction.AUTO_FIX if fixable else RecommendedAction.MANUAL_REVIEW

    @property
    def weight(self) -> Decimal:
        """The cash of all its legs, in the portfolio's currency where the books give a rate."""
        books = self.pairs[0].books
        rate = books.portfolio_fx_rate if books and books.currency == self.currency else None
        return abs(self.cash) * len(self.pairs) * (rate or 1)


@dataclass(slots=True)
class Observation:
    coac_event_key: str
    kind: str
    nbim_value: Figure
    custody_value: Figure
    comment: str
    accounts: list[str]

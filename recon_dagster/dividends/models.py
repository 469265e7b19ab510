"""Files, their rows, legs and breaks. A difference is always custody less books."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from recon_dagster.casebook.models import Severity, Source
from recon_dagster.casebook.questions import Question

COMPARED_DATES = ("ex_date", "record_date", "payment_date")
# The most calendar days between two dates of one dividend.
EX_TO_RECORD_DAYS = 21  # a settlement cycle across a market's longest holiday
DUE_BILL_DAYS = 65  # from the record date to an ex-date that follows the payment
PAYMENT_DAYS = 270  # Japan and Korea pay months after the ex-date, but not a year
COMPARED_AMOUNTS = ("gross", "tax", "net", "net_settlement")
NAME = "dividends"

Figure = Decimal | date | str | None


class Side(StrEnum):
    BOOKS = "books"
    CUSTODY = "custody"


class Mode(StrEnum):
    RESTATE = "restate"
    INCREMENTAL = "incremental"
    SNAPSHOT = "snapshot"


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


@dataclass(eq=False)
class DeliveredFile:
    """A file that has been read. `validation_results` stores and describes most of its fields."""

    name: str
    sha256: Callable[[], str]  # hashing a large file takes time, and few need it
    side: Side
    source: str
    profile: str
    mode: Mode | None
    headings: list[str]
    faults: list[str]  # of whole columns; any one makes the file critical
    event_fields: list[str]
    is_other_sides_layout: bool
    total_rows: int
    questions: list[Question] = field(default_factory=list)
    mapped_columns: list[dict[str, Any]] = field(default_factory=list)
    unmapped_columns: list[str] = field(default_factory=list)
    unusable_columns: list[dict[str, Any]] = field(default_factory=list)
    rows_read: int = 0
    skipped_rows: int = 0
    skipped_cash: list[dict[str, Any]] = field(default_factory=list)
    net_checksum: Decimal = Decimal(0)
    first_day: date | None = None
    last_day: date | None = None
    delivery_id: int = 0
    position: int = 0  # in the order of arrival
    format_1_source: str | None = None  # set if the first release stored it; see `dividend_fixed_modes`
    overlaps: bool = False  # whether it repeats rows of earlier files

    @property
    def critical(self) -> bool:
        return bool(self.faults)

    @property
    def has_rows(self) -> bool:
        return self.rows_read > self.skipped_rows

    @property
    def fields(self) -> list[str]:
        return [entry["target"] for entry in self.mapped_columns]

    @property
    def folder(self) -> str:
        return self.source.rpartition(" (")[0] or self.side

    @property
    def layout(self) -> str:
        return self.source.rpartition(" (")[2].removesuffix(")")

    def covers(self, day: date | None) -> bool:
        return not (day and self.first_day and self.last_day) or self.first_day <= day <= self.last_day


@dataclass(eq=False, slots=True)
class Movement:
    """One delivered row. Rows with the same `content` are equal."""

    file: DeliveredFile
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
    moved_by: DeliveredFile | None = None  # a later file that has its reference and cash elsewhere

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
    category: Category
    differences: list[Difference]  # the first one names the break
    comment: str
    currency: str | None
    cash: Decimal
    pairs: list[Pair]
    causes: Sequence[Cause] = ()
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


@dataclass
class Observation:
    """A row of `dividend_observations`."""

    coac_event_key: str
    kind: str
    nbim_value: str | None
    custody_value: str | None
    comment: str
    accounts: list[str]

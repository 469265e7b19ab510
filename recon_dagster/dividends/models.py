"""Legs, and what is found when two are compared. A difference is always custody less books."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from recon_dagster.casebook.models import Severity

CRITICAL_NOTICE = "Upstream mapping flagged critical; downstream auto-fix should pause."
MAX_COMMENT_LENGTH = 240

Figure = Decimal | date | str | None


class Side(StrEnum):
    BOOKS = "books"
    CUSTODY = "custody"


class BreakType(StrEnum):
    MISSING_RECORD = "missing_record"
    AMOUNT_MISMATCH = "amount_mismatch"
    CURRENCY_MISMATCH = "currency_mismatch"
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
    repeated_net: Decimal | None  # the part of net that comes from copies of another row


class Pair(NamedTuple):
    event_key: str
    account: str | None  # None where the event is compared whole
    is_critical: bool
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

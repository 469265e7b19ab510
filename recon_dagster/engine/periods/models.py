"""How a month stands, as the command, the API and a close's record give it."""

from datetime import date
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from recon_dagster.casebook.periods.closes import Close
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import one_line
from recon_dagster.engine.bench import Money


class _Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class PeriodState(StrEnum):
    OPEN = "open"
    PARTLY_CLOSED = "partly_closed"
    AWAITING_SIGNATURE = "awaiting_signature"
    CLOSED = "closed"


class BlockerKind(StrEnum):
    NOT_ENDED = "month_not_ended"
    NOTHING_DELIVERED = "nothing_delivered"
    PENDING_WORK = "pending_work"
    OPEN_QUESTION = "open_question"
    REFUSED_DELIVERY = "refused_delivery"
    MISSING_DELIVERY = "missing_delivery"
    AWAITING_CONFIRMATION = "awaiting_confirmation"
    OPEN_CASE = "open_case"
    SHORT_FILES = "files_stop_short"
    OUT_OF_ORDER = "out_of_order"
    DOES_NOT_ADD_UP = "does_not_add_up"
    OUTDATED = "changed_before_signature"


class Blocker(_Model):
    kind: BlockerKind
    workflow: str
    """Empty if it is the whole month's."""
    text: str
    """What is in the way, and the cure."""
    count: int = 1
    cases: list[str] = []
    """The ids of up to 100 of its cases."""

    @property
    def line(self) -> str:
        return one_line(f"{self.workflow}: {self.text}" if self.workflow else self.text)


class Amount(_Model):
    cases: int = 0
    cash: Money = ZERO


class RollForward(_Model):
    """opening + raised + changed - cured - accepted - written_off - decided = closing"""

    currency: str
    """Empty for cases without cash."""
    opening: Amount = Amount()
    raised: Amount = Amount()
    changed: Amount = Amount()
    """Changes in the amount of open cases, with sign."""
    cured: Amount = Amount()
    accepted: Amount = Amount()
    """By people, or by standing rules."""
    written_off: Amount = Amount()
    decided: Amount = Amount()
    """Settled by one of the workflow's own actions."""
    closing: Amount = Amount()
    """Counted from the open cases, and not from the movements."""

    @property
    def adds_up(self) -> bool:
        ins = (self.opening, self.raised, self.changed)
        outs = (self.cured, self.accepted, self.written_off, self.decided, self.closing)
        return all(
            sum(getattr(one, name) for one in ins) == sum(getattr(one, name) for one in outs)
            for name in Amount.model_fields
        )


class Delivered(_Model):
    folder: str
    files: int
    """Those that the month's results rest on."""


class Expected(_Model):
    files: str
    """The folder and pattern of a rule in `expected`."""
    days_due: int
    days_delivered: int


class Decided(Amount):
    action: str
    standing_rule: str | None = None
    """The name of the rule that accepted them, if no person did."""
    currency: str


class Aged(Amount):
    currency: str
    age_days: str
    """From the business date to the month's last day."""
    carried: int


class Result(_Model):
    partition_key: str
    label: str
    day: date
    compared: int
    matched: int
    open_cases: int


class OpenCase(_Model):
    case_id: str
    day: date
    subject: str
    kind: str
    cash: Money | None
    currency: str | None
    revision: int
    carried_by: str | None
    carried_because: str | None
    put_off_until: date | None = None


class Reach(_Model):
    """How far an account's files reach."""

    id: str
    """What to name in order to carry it."""
    label: str
    ours: date | None
    theirs: date | None
    is_short: bool
    """A side stops before the month's end."""
    carried_by: str | None
    carried_because: str | None


class Summary(_Model):
    workflow: str
    title: str
    business_date: str
    """Which date puts a result in this month."""
    starts_from: str | None
    """The closed month whose open cases it starts with."""
    result_count: int
    compared: int
    matched: int
    expected: list[Expected]
    delivered: list[Delivered]
    decided: list[Decided]
    open: list[Aged]
    roll_forward: list[RollForward]
    results: list[Result]
    """Up to 100, those that differ first."""
    open_cases: list[OpenCase]
    """Up to 100: those not yet carried first, then by currency and cash."""
    reach: list[Reach] = []

    @property
    def short_accounts(self) -> list[Reach]:
        return [own for own in self.reach if own.is_short]

    @property
    def open_count(self) -> int:
        return sum(band.cases for band in self.open)

    @property
    def is_empty(self) -> bool:
        return not (self.result_count or self.roll_forward or self.decided or self.expected or self.reach)


class Part(Summary):
    """One workflow's month. Once it is closed, the figures are those that were frozen."""

    state: PeriodState
    changed_after_close: list[str] = []
    """The ids of the cases about figures that have changed since."""


class Status(_Model):
    period: str
    state: PeriodState
    blockers: list[Blocker]
    workflows: list[Part]
    not_closed: list[str]
    """In a closed month, the workflows that were left out and have no result in it."""
    closes: list[Close]
    """Every close of the month, oldest first."""


class ListedPeriod(_Model):
    period: str
    state: PeriodState
    workflows: list[str]
    compared: int
    """As the results stand now, also in a closed month."""
    matched: int


class Record(_Model):
    """What a close froze. Each hash names a file in the archive."""

    period: str
    summary: Summary
    audit_from: int
    """The first audit entry that bears on the month."""
    audit_position: int
    audit_head: str
    digest: str
    """Of the figures and the state of the cases, to tell whether they still stand at the signature."""
    tables: dict[str, str]
    """By name, as Parquet."""
    files: dict[str, str]
    """By their path in the pack."""

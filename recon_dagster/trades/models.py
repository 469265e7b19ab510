"""What is read from an e-mail, and what is left for a person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from pathlib import PurePath

from recon_dagster.casebook.questions import Question
from recon_dagster.core.canonical import slug
from recon_dagster.core.money import ZERO, readable
from recon_dagster.formats.trade_items import ExtractionResult

NAME = "trades"
Span = tuple[int, int]
ANY_SENDER = "trades"  # the source of an answer that holds for the whole inbox
LIVE, CANCELLED = "live", "cancelled"  # what a booking's status can mean
Plain = date | Decimal | int | str


class Fix(StrEnum):
    """The actions on a case about a reading, besides accepting it as it stands."""

    ENTER_VALUE = "enter_value"
    ENTER_TRADES = "enter_trades"
    DROP_TRADE = "drop_trade"
    ACCEPT_READING = "accept_reading"
    MARK_HARMLESS = "mark_harmless"
    CHOOSE_ENTITY = "choose_entity"


class Key(StrEnum):
    """The keys of an item that are read from the e-mail."""

    VALUEDATE = "valuedate"
    COUNTERPARTY = "counterparty"
    TRADE_ID = "trade_id"
    DISPLAY_CCY = "display_ccy"
    PV = "pv"
    BREAKCLAUSE = "breakclause"

    @property
    def label(self) -> str:
        labels = {"valuedate": "value date", "trade_id": "Murex id", "display_ccy": "currency", "pv": "PV"}
        return (labels | {"breakclause": "break clause"}).get(self.value, self.value)


class Term(StrEnum):
    """What is no key of an item, but is compared where the e-mail and the booking both state it."""

    NOTIONAL = "notional"
    MATURITY = "maturity"
    START_DATE = "start_date"
    TRADE_DATE = "trade_date"
    FIXED_RATE = "fixed_rate"
    INDEX = "index"
    LEG = "leg"

    @property
    def label(self) -> str:
        return self.value.replace("_", " ")


class Origin(StrEnum):
    RULES = "rules"
    DEFAULT = "default"
    MODEL = "model"
    PERSON = "person"


class DoubtKind(StrEnum):
    UNREADABLE_VALUE = "unreadable_value"
    UNREAD_TEXT = "unread_text"
    TOTAL_MISMATCH = "total_mismatch"
    POSSIBLY_WITHDRAWN = "possibly_withdrawn"  # no rule raises it, but stored decisions on it stand
    READ_BY_MODEL = "read_by_model"
    UNKNOWN_COUNTERPARTY = "unknown_counterparty"


class BreakKind(StrEnum):
    UNKNOWN_TRADE = "unknown_trade"
    COUNTERPARTY = "counterparty_mismatch"
    CURRENCY = "currency_mismatch"
    PV = "pv_mismatch"
    VALUEDATE = "valuedate_mismatch"
    BREAKCLAUSE = "breakclause_mismatch"
    BOOKED_TWICE = "booked_twice"
    NOTIONAL = "notional_mismatch"
    MATURITY = "maturity_mismatch"
    START_DATE = "start_date_mismatch"
    TRADE_DATE = "trade_date_mismatch"
    FIXED_RATE = "fixed_rate_mismatch"
    INDEX = "index_mismatch"
    LEG = "leg_mismatch"


@dataclass(frozen=True)
class Email:
    subject: str
    text: str
    attachments: Sequence[str] = ()  # their names; none is read
    red_offsets: Sequence[int] = ()  # ascending, and at least one within each figure that is shown in red
    sender: str | None = None


@dataclass(frozen=True, slots=True)
class Value:
    """Without a `value`, `problem` says why, and `options` are what it might be."""

    value: Plain | None
    span: Span | None = None
    problem: str = ""
    options: tuple[Plain, ...] = ()
    origin: Origin = Origin.RULES


@dataclass(frozen=True, slots=True)
class Stated:
    """One reading of a term. A trade has several where its text may mean several things."""

    term: Term
    value: str  # a number, a name, or an ISO date that may stop after its year or month
    currency: str | None = None
    rounding: Decimal = ZERO  # how far the true figure may lie from this one


@dataclass(frozen=True)
class Trade:
    trade_id: int
    values: Mapping[Key, Value]
    legal_entity: str | None = None
    terms: tuple[Stated, ...] = ()

    def __getitem__(self, key: Key) -> Plain | None:
        return self.values[key].value


@dataclass(frozen=True)
class Passage:
    """A sentence or cell that nothing accounts for."""

    text: str
    span: Span
    wording: str  # its plain form, under which it is remembered as harmless


@dataclass(frozen=True)
class Doubt:
    """Something in the reading that needs a person. Without `trade_ids` it concerns the whole e-mail."""

    kind: DoubtKind
    summary: str
    trade_ids: tuple[int, ...] = ()
    key: Key | None = None
    span: Span | None = None
    options: tuple[tuple[str, str], ...] = ()  # a value to type, and its label
    about: str = ""  # identifies it among doubts of its kind; a decision holds while this is the same
    passages: tuple[Passage, ...] = ()
    reading: str = ""  # what a model proposes to make of the passages, as a person would enter it
    is_guess: bool = False  # needs no person where a reference file checks the field


@dataclass(frozen=True)
class Extraction:
    trades: Sequence[Trade]
    doubts: Sequence[Doubt]
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Entity:
    legal_entity: str
    name: str
    former_names: tuple[str, ...] = ()  # and its legal name in other languages


@dataclass(frozen=True)
class Booking:
    trade_id: int
    row: int
    values: Mapping[Key, Plain | None]
    terms: tuple[Stated, ...] = ()
    status: str | None = LIVE  # None while it is in question

    def repeats(self, other: "Booking") -> bool:
        """Whether two rows of a trade are both live for one value date."""
        return (
            self.status == other.status == LIVE and self.values[Key.VALUEDATE] == other.values[Key.VALUEDATE]
        )


@dataclass(frozen=True)
class Booked:
    by_id: Mapping[int, Sequence[Booking]]
    questions: Mapping[int | None, Sequence[Question]]  # by the trade that they hold, or None for all
    cancelled: Mapping[int, Sequence[Booking]] = field(default_factory=dict)  # the cancelled rows, by trade


@dataclass(frozen=True)
class Break:
    trade: Trade
    booking: Booking | None
    kind: BreakKind
    email_value: str | None = None
    booked_value: str | None = None
    difference: Decimal | None = None
    currency: str | None = None
    is_cancelled: bool = False

    @property
    def trade_id(self) -> int:
        return self.trade.trade_id


def partition_key(file_name: str, sha256: str) -> str:
    """Mail programs name a file after its subject, which different e-mails share."""
    return f"{slug(PurePath(file_name).stem).partition('--')[0][:48].rstrip('-_.')}-{sha256[:10]}"


def extraction_result(trades: Sequence[Trade]) -> ExtractionResult:
    items = [
        {key.value: _in_json(trade[key]) for key in Key} | {"legal_entity": trade.legal_entity}
        for trade in trades
    ]
    return ExtractionResult.model_validate({"items": items})


def written(value: Plain | None) -> str:
    """As people read it, and as they may type it."""
    if isinstance(value, date):
        return f"{value:%d/%m/%Y}"
    return readable(value) if isinstance(value, Decimal) else "" if value is None else str(value)


def _in_json(value: Plain | None) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return written(value) if isinstance(value, date) else value

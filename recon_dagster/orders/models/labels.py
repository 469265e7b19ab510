"""The closed enums for a mismatch's route, an order's standing and status, and kinds of problem."""

from enum import StrEnum


class SubType(StrEnum):
    SKU = "SKU_MISMATCH"
    QUANTITY = "QTY_MISMATCH"
    UNIT = "UOM_MISMATCH"
    SHIP_TO = "SHIP_TO_MISMATCH"
    PRICE = "PRICE_MISMATCH"


class Intent(StrEnum):
    EDI_MISMATCH = "EDI_MISMATCH"
    CONTRACTUAL_CORRECTION = "CONTRACTUAL_CORRECTION"


class Verdict(StrEnum):
    GREEN = "GREEN"
    YELLOW = "YELLOW"
    RED = "RED"


class Recipe(StrEnum):
    EDI_MISMATCH = "EdiMismatchRecipe.py"
    PRICE_ADJUSTMENT = "PriceAdjustmentRecipe.py"


class Classification(StrEnum):
    HARD_REJECT = "HARD_REJECT"
    REVIEW = "REVIEW"
    ESCALATE = "ESCALATE"
    AUTO_ACCEPT = "AUTO_ACCEPT"


class RecommendedAction(StrEnum):
    BLOCK_AND_NOTIFY = "BLOCK_AND_NOTIFY"
    REQUEST_BUYER_CONFIRMATION = "REQUEST_BUYER_CONFIRMATION"
    ESCALATE = "ESCALATE"
    ACCEPT_BUYER_PRICE = "ACCEPT_BUYER_PRICE"


class Autonomy(StrEnum):
    L1 = "L1"  # a case, and no message
    L2 = "L2"  # a person approves the message
    L3 = "L3"  # acts, then informs


class Origin(StrEnum):
    X12 = "x12"
    EVENTS = "events"


class Purpose(StrEnum):
    """What BEG01 or BCH01 asks for."""

    ORIGINAL = "original"
    REPLACEMENT = "replacement"
    PARTIAL = "partial"  # a change that may list the changed lines alone
    CANCELLATION = "cancellation"
    HOLD = "hold"
    RESUMPTION = "resumption"  # after a hold or a cancellation
    INFORMATION = "information"


class Standing(StrEnum):
    """An order's place among its versions."""

    CURRENT = "current"
    TEST = "test"
    DUPLICATE = "duplicate"
    SUPERSEDED = "superseded"
    CANCELLATION = "cancellation"
    TRUNCATED = "truncated"
    INFORMATION = "information"  # a draft, a copy or a quote
    NOT_APPLIED = "not_applied"  # a change that finds no order

    @property
    def is_compared(self) -> bool:
        return self in (Standing.CURRENT, Standing.TEST)


class Status(StrEnum):
    RELEASED = "released"
    HELD = "held"
    BLOCKED = "blocked"


class ProblemKind(StrEnum):
    ENVELOPE = "envelope"
    WRONG_COUNT = "wrong_count"
    STRAY_BYTES = "stray_bytes"
    BAD_VALUE = "bad_value"
    NOT_READ = "not_read"
    NOT_COMPARED = "not_compared"
    TRUNCATED = "truncated_order"
    DUPLICATE = "duplicate_order"
    UNKNOWN_ORDER = "unknown_order"
    NOT_FIRM = "not_firm"
    NOT_SOLD = "not_sold"
    NOT_AGREED = "not_agreed"
    DATE = "date"
    UNCLEAR_CHANGE = "unclear_change"

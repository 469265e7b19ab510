"""What the stored workflow keeps from one day to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum

from recon_dagster.casebook.questions import Question
from recon_dagster.core.canonical import short_id
from recon_dagster.core.money import ZERO
from recon_dagster.formats.bank.models import Detail, Entry
from recon_dagster.ledgers.models import Side

KEYED = "keyed"  # the format of a file that is compared by key
PATTERN_ANSWER = "pattern"  # the kind of the remembered answers that learn or decline a rule
LEARNT, DECLINED = "learnt", "declined"
MATCH = "match"  # the action that a second person confirms
# The words of the statement for each side.
PER = {Side.OURS: "books", Side.THEIRS: "bank"}


class Verdict(StrEnum):
    AGREES = "agrees"
    EXPLAINED = "explained"  # nothing is open, but the books lack the differences in some matches
    IN_TRANSIT = "in_transit"  # items are open, and all are within their grace period
    DIFFERS = "differs"
    WAITING = "waiting"  # for one side's files
    HELD = "held"  # by a question


class ItemKind(StrEnum):
    ENTRY = "entry"
    BROUGHT_FORWARD = "brought_forward"  # open at the start, and so already in the opening balance
    BEFORE_OPENING = "before_opening"  # it only moves the balance, and is never matched
    GONE = "gone"  # among a run's changes only


class HandState(StrEnum):
    PROPOSED = "proposed"
    STANDING = "standing"
    LAPSED = "lapsed"
    BROKEN = "broken"


@dataclass(frozen=True)
class StoredAccount:
    partition_key: str
    reconciliation: str
    title: str
    senders: list[str]
    basis: str
    name: str = ""
    currency: str = ""
    mirrored: bool = False
    notes: Sequence[str] = ()
    questions: Sequence[Question] = ()
    is_keyed: bool = False

    @property
    def label(self) -> str:
        return ": ".join(
            filter(None, (self.title or self.reconciliation, f"{self.name} {self.currency}".strip()))
        )

    def signed(self, side: Side, amount: Decimal) -> Decimal:
        """Between a side's own sign and the statement's, in either direction."""
        return -amount if self.mirrored and side is Side.OURS else amount


@dataclass(frozen=True, slots=True)
class Booked:
    """An entry that counts, with the match that it is in."""

    item_id: str
    side: Side
    kind: ItemKind
    day: date
    amount: Decimal  # with their side's signs
    refs: tuple[str, ...]
    counterparty: str
    text: str
    bank_id: str
    batch: str
    details: tuple[Detail, ...]  # with its own file's signs
    iban: str
    format: str
    delivery_id: int
    row: int
    match_id: str | None = None
    rule: str | None = None
    cleared_on: date | None = None

    @property
    def is_open(self) -> bool:
        return self.match_id is None and self.kind is not ItemKind.BEFORE_OPENING

    @property
    def words(self) -> str:
        return " · ".join(filter(None, dict.fromkeys((self.counterparty, " ".join(self.refs), self.text))))

    def as_written(self, account: StoredAccount) -> Entry:
        return Entry(
            self.row,
            account.signed(self.side, self.amount),
            self.day,
            references=self.refs,
            bank_id=self.bank_id,
            counterparty=self.counterparty,
            text=self.text,
            batch=self.batch,
            details=self.details,
            iban=self.iban,
        )


@dataclass(frozen=True)
class DatedFault:
    """A fault of a side's statements. It casts doubt on every balance from `since` on."""

    side: str
    kind: str
    text: str
    amount: Decimal | None
    delivery_id: int
    row: int
    since: date
    until: date  # the last day of the statement that shows it

    @property
    def identity(self) -> str:
        return f"{self.kind}:{self.side}:{short_id(self.text)}"


@dataclass(frozen=True)
class SideState:
    """One side of an account, as far as its files have been counted. Balances have their side's signs."""

    side: Side
    last_delivery_id: int = 0
    files_digest: str = ""
    rules_digest: str = ""
    reach: date | None = None  # None until a statement or an export has come
    covers_until: date | None = None
    opening: Decimal | None = None
    closing: Decimal | None = None
    defined_on: date | None = None
    defined: Decimal | None = None
    set_aside: Mapping[str, tuple[int, Decimal]] = field(default_factory=dict)
    faults: Sequence[DatedFault] = ()
    questions: Sequence[Question] = ()

    def covers(self, day: date) -> bool:
        return self.covers_until is not None and day <= self.covers_until


@dataclass(frozen=True)
class HandMatch:
    match_id: str
    ours: Sequence[str]
    theirs: Sequence[str]
    difference: Decimal
    state: str
    reason: str
    made_by: str
    made_at: datetime
    confirmed_by: str | None = None


@dataclass(frozen=True)
class Entered:
    """A balance that a person gave."""

    side: str
    day: date
    amount: Decimal
    entered_by: str


@dataclass(frozen=True)
class Changes:
    """What one run changes in an account's items. No statement before `since` is touched."""

    items: Sequence[Booked]
    lapsed: Sequence[str]  # people's matches, by id
    restored: Sequence[str]
    since: date


def match_id_of(ours: Sequence[str], theirs: Sequence[str]) -> str:
    return short_id(sorted(ours), sorted(theirs))


def difference_of(items: Sequence[Booked]) -> Decimal:
    """Theirs less ours."""
    return sum((item.amount if item.side is Side.THEIRS else -item.amount for item in items), ZERO)


def request_place(key: str, match_id: str) -> str:
    """The casebook's partition for a match that awaits a second person."""
    return f"~{MATCH} {key} {match_id}"

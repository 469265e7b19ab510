"""What a workflow shows at its bench, where people match a partition's items by hand and sign its statement.

The desk's pages, the API and the command line all show these records. Money coming in is positive.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import PlainSerializer

from recon_dagster.core.money import plain

Money = Annotated[Decimal, PlainSerializer(plain, return_type=str)]


@dataclass(frozen=True)
class Search:
    """Each word must be in an item's id, date, amount, reference, name or text."""

    text: str = ""
    limit: int = 200
    skip: int = 0


@dataclass(frozen=True)
class BenchItem:
    """An entry of one side. Its id is made from what it says, so a changed entry has a new one."""

    id: str
    day: date
    amount: Money
    reference: str
    counterparty: str
    text: str
    delivery_id: int
    row: int


@dataclass(frozen=True)
class OpenItems:
    """One side's items that are in no match, oldest first. `count` and `total` are of all that were found."""

    items: Sequence[BenchItem]
    count: int
    total: Money


@dataclass(frozen=True)
class Group:
    """A match or a suggestion. `difference` is theirs less ours, and `why` the rule or the doubt."""

    id: str
    ours: Sequence[BenchItem]
    theirs: Sequence[BenchItem]
    difference: Money
    why: str
    reason: str = ""
    made_by: str | None = None
    confirmed_by: str | None = None
    awaits_case: str | None = None  # in which a second person has yet to confirm it


@dataclass(frozen=True)
class Groups:
    """One page of matches or suggestions. `count` is of all that were found."""

    groups: Sequence[Group]
    count: int


@dataclass(frozen=True)
class Offer:
    """A rule that people's matches suggest. Each group's `why` says what has become of its items."""

    id: str
    text: str
    state: Literal["offered", "learnt", "declined"]
    would_match: Sequence[Group] = ()
    answered_by: str | None = None


@dataclass(frozen=True)
class StatementLine:
    """The balance per bank and the sections add up to the first total. Bands and items detail a section."""

    kind: Literal["balance", "section", "band", "item", "total"]
    label: str
    amount: Money | None
    day: date | None = None
    age_days: int | None = None
    note: str = ""


@dataclass(frozen=True)
class Signature:
    """It holds for one day's statement, and lapses when a figure or an open item in that changes."""

    day: date
    signed_by: str
    signed_at: datetime
    bank: Money
    books: Money
    lapsed_at: datetime | None


@dataclass(frozen=True)
class Statement:
    """The reconciliation at the end of a day. It can be signed while `obstacles` is empty."""

    account: str
    currency: str
    day: date
    bank: Money | None
    books: Money | None
    unexplained: Money | None
    lines: Sequence[StatementLine]
    notes: Sequence[str]
    obstacles: Sequence[str]
    may_enter: Sequence[str]  # the sides whose files state no balance for this day
    fingerprint: str  # of the figures and open items
    signature: Signature | None  # the latest for this day
    signatures: Sequence[Signature]  # the latest for each day, newest first

    @property
    def is_signed(self) -> bool:
        return self.signature is not None and self.signature.lapsed_at is None

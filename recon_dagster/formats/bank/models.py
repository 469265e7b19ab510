"""A statement of one account in one currency, whatever its format. Credits are positive."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum
from functools import cached_property

from recon_dagster.core.money import ZERO, amount_text

AGAIN = "Download or copy it again."
# What banks write where there is no reference.
_NO_REFERENCE = frozenset({"", "NONREF", "NOTPROVIDED", "NOT PROVIDED", "NOREF", "NONE", "N/A", "-"})


class Status(StrEnum):
    BOOKED = "booked"  # no other status moves the balance
    PENDING = "pending"
    IGNORED = "ignored"  # void, or for information only
    UNKNOWN = "unknown"  # until a question is answered


@dataclass(frozen=True, slots=True)
class Balance:
    amount: Decimal
    day: date | None = None


@dataclass(frozen=True, slots=True)
class Detail:
    """One payment inside a batch. Its amount is already part of the entry's."""

    amount: Decimal | None
    references: tuple[str, ...] = ()
    counterparty: str = ""
    text: str = ""
    iban: str = ""


@dataclass(frozen=True, slots=True)
class Entry:
    row: int  # its line in the file, or its row in a table
    amount: Decimal
    booked_on: date | None
    value_on: date | None = None
    references: tuple[str, ...] = ()
    bank_id: str = ""  # the sender's own name for it, which not every sender keeps unique
    counterparty: str = ""
    text: str = ""
    batch: str = ""
    details: tuple[Detail, ...] = ()
    status: Status = Status.BOOKED
    unknown: tuple[str, str] | None = None  # "status" or "direction", and the code that no list has
    iban: str = ""  # the counterparty's

    @property
    def day(self) -> date | None:
        return self.booked_on or self.value_on


@dataclass(frozen=True)
class Statement:
    format: str
    row: int
    account: str  # as the file writes it; a table may name none
    currency: str  # a table may name none, or only a sign such as $
    entries: Sequence[Entry]
    opening: Balance | None = None  # booked balances, never available ones
    closing: Balance | None = None
    sequence: str = ""  # its number, and its page after a slash
    ends_on: date | None = None  # the last day that it lists, where the closing balance may be of a later one
    continues: bool = False  # on a further page
    is_continued: bool = False  # from an earlier page
    period_start: date | None = None  # the days that a table says it covers
    period_end: date | None = None
    says_in_or_out: bool = True  # a bare sign or a debit may be either, as the books and the bank differ
    is_correction: bool = False  # replaces what was sent for its day
    faults: tuple[str, ...] = ()  # totals and counts that it states and its entries do not bear out
    unknown_tags: tuple[str, ...] = ()  # filled, and no part of the format

    @cached_property
    def booked(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.status is Status.BOOKED]

    @cached_property
    def booked_days(self) -> frozenset[date]:
        return frozenset(filter(None, {entry.day for entry in self.booked}))

    @cached_property
    def entry_sum(self) -> Decimal:
        return sum((entry.amount for entry in self.booked), ZERO)

    @property
    def balances_add_up(self) -> bool | None:
        if self.opening is None or self.closing is None:
            return None
        return self.opening.amount + self.entry_sum == self.closing.amount


def references_among(texts: Iterable[str | None]) -> tuple[str, ...]:
    """Each once, without the words and zeros that stand for none."""
    stripped = map(str.strip, filter(None, texts))
    return tuple({text: None for text in stripped if text.upper().strip("0") not in _NO_REFERENCE})


def iban_in(text: str) -> str:
    """Without its spaces. Other account numbers have too many spellings to compare, and give nothing."""
    compact = "".join(text.split()).upper()
    return compact if re.fullmatch(r"[A-Z]{2}\d\d[A-Z\d]{11,30}", compact) else ""


def joined(texts: Iterable[str | None]) -> str:
    text = " ".join(dict.fromkeys(filter(None, texts)))
    tidy = " ".join(text.split())
    return text if tidy == text else tidy  # a tidy cell is shared, and not copied


def total_faults(
    noun: str, amounts: Sequence[Decimal], count: int | None, total: Decimal | None, currency: str
) -> list[str]:
    """Where a stated count or sum of these amounts is not theirs."""
    faults = []
    if count is not None and count != len(amounts):
        faults.append(f"it states {count:,} {noun}, and holds {len(amounts):,}")
    if total is not None and abs(total) != (actual := sum(map(abs, amounts), ZERO)):
        said, held = amount_text(abs(total), currency), amount_text(actual, currency)
        faults.append(f"it states {noun} of {said}, and holds {held}")
    return faults

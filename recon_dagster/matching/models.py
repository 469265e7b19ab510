"""What goes into matching and what comes out. These are tuples, because there may be millions."""

import datetime
from collections.abc import Callable, Mapping
from decimal import Decimal
from types import MappingProxyType
from typing import NamedTuple

# Gives each date the number of its business day. A day off has the number of the next business day.
Calendar = Callable[[datetime.date], int]


def weekdays(day: datetime.date) -> int:
    weeks, weekday = divmod(day.toordinal() - 1, 7)
    return weeks * 5 + min(weekday, 5)


class Detail(NamedTuple):
    """One payment inside an entry that the bank booked as a batch. It is signed like the entry."""

    amount: Decimal
    references: tuple[str, ...] = ()
    name: str = ""
    text: str = ""
    iban: str = ""

    def within(self, entry: "Item") -> "Item":
        """As if it had been booked alone."""
        return entry._replace(
            amount=self.amount,
            references=self.references,
            counterparty=self.name,
            text=self.text,
            details=(),
            iban=self.iban,
        )


class Item(NamedTuple):
    """One entry. Its id is unique on its side, and money coming in has the same sign on both sides."""

    id: str
    date: datetime.date
    amount: Decimal
    currency: str = ""
    references: tuple[str, ...] = ()
    counterparty: str = ""
    text: str = ""
    fields: Mapping[str, str] = MappingProxyType({})
    details: tuple[Detail, ...] = ()
    iban: str = ""  # the counterparty's

    def field(self, name: str) -> str:
        """A value that a rule names, without regard to letter case or spacing."""
        if name == "day":
            return self.date.isoformat()
        if (value := self.fields.get(name)) is None:
            own = {
                "counterparty": self.counterparty,
                "text": self.text,
                "reference": " ".join(self.references),
            }
            value = own.get(name, "")
        return " ".join(value.casefold().split())


class Pairing(NamedTuple):
    """Ids that a person put together or took apart. For a reversal, one side is empty."""

    ours: tuple[str, ...]
    theirs: tuple[str, ...]


class Match(NamedTuple):
    ours: tuple[str, ...]
    theirs: tuple[str, ...]
    rule: str
    difference: Decimal
    """The sum of theirs less the sum of ours."""


class Suggestion(NamedTuple):
    ours: tuple[str, ...]
    theirs: tuple[str, ...]
    reason: str
    difference: Decimal


class Outcome(NamedTuple):
    matches: list[Match]
    suggestions: list[Suggestion]
    """The likeliest first. They hold only unmatched items, and an item may be in several."""
    unmatched: Pairing
    lapsed: list[Pairing]
    """People's matches that were not kept, because an item is gone or is in another of them."""

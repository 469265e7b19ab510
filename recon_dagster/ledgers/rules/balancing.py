"""An account at the end of a day: each side's own balance, what lies between them, and what is unexplained.

One side's balance is never worked out from the other's.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property

from recon_dagster.core.canonical import short_id
from recon_dagster.core.money import ZERO, amount_text
from recon_dagster.core.text import counted
from recon_dagster.ledgers.models import Side
from recon_dagster.ledgers.models.stored import (
    PER,
    Booked,
    DatedFault,
    Entered,
    SideState,
    StoredAccount,
    difference_of,
)


@dataclass(frozen=True)
class Standing:
    """One side. `moved` gives the sum of its entries up to each day in `days_needed`."""

    state: SideState
    entered: Sequence[Entered]
    moved: Mapping[date, Decimal]
    currency: str

    def balance(self, day: date) -> tuple[Decimal | None, str]:
        """With where it comes from."""
        state, given = self.state, nearest_given(self.state, self.entered, day)
        if state.reach and state.opening is not None and state.closing is not None:
            is_superseded = given is not None and state.reach < given.day <= day and given.entered_by
            if not is_superseded:
                # Only statements after a gap state the true balance after it, and the same holds before.
                is_doubted = any(fault.since <= day for fault in state.faults)
                start = state.closing - self.moved[date.max] if is_doubted else state.opening
                return start + self.moved[day], "From its files" + f", which reach to {state.reach}" * (
                    day > state.reach
                )
        if given is None:
            return None, ""
        source = f"Entered by {given.entered_by}" if given.entered_by else "From the definition"
        note = source + f" for {given.day}, with its own entries between" * (given.day != day)
        return given.amount + self.moved[day] - self.moved[given.day], note

    def states_balance(self, day: date) -> bool:
        return self.state.closing is not None and self.state.reach is not None and day <= self.state.reach

    def has_come(self, day: date) -> bool:
        """A balance entered for that day also says that nothing more was booked."""
        is_confirmed = any(entered.day == day for entered in self.entered)
        return self.state.reach is not None and (self.state.covers(day) or is_confirmed)

    @property
    def opening_fault(self) -> tuple[str, Decimal] | None:
        state = self.state
        if state.defined is None or state.defined_on is None or state.opening is None:
            return None
        stated = state.opening + self.moved[state.defined_on]
        given, made = amount_text(state.defined, self.currency), amount_text(stated, self.currency)
        text = (
            f"The definition gives {given} as the balance per {PER[state.side]} on {state.defined_on}, "
            f"and the files make it {made}. One may be missing."
        )
        return (text, stated - state.defined) if stated != state.defined else None


def nearest_given(state: SideState, entered: Sequence[Entered], day: date) -> Entered | None:
    """The latest up to the day, so that a later one leaves this day as it is. Else the first after it."""
    given = {own.day: own for own in entered}
    if state.defined is not None and state.defined_on:
        given.setdefault(state.defined_on, Entered(state.side, state.defined_on, state.defined, ""))
    chosen = max((own for own in given if own <= day), default=min(given, default=None))
    return given[chosen] if chosen else None


def days_needed(state: SideState, entered: Sequence[Entered], day: date) -> set[date]:
    given = nearest_given(state, entered, day)
    return set(filter(None, (day, date.max, state.defined_on, given.day if given else None)))


@dataclass(frozen=True)
class Position:
    account: StoredAccount
    day: date
    sides: Mapping[Side, Standing]
    open_items: Sequence[Booked]  # as of that day: also those whose partner is of a later one
    differences: Decimal  # theirs less ours, in all the matches up to that day
    unequal: Sequence[tuple[Booked, Decimal]]  # of those, the month's: one item of each, and its difference

    @cached_property
    def bank(self) -> Decimal | None:
        return self.sides[Side.THEIRS].balance(self.day)[0]

    @cached_property
    def books(self) -> Decimal | None:
        return self.sides[Side.OURS].balance(self.day)[0]

    @cached_property
    def expected(self) -> Decimal | None:
        """What the books should show, by the bank and the items between them."""
        return None if self.bank is None else self.bank - difference_of(self.open_items) - self.differences

    @property
    def unexplained(self) -> Decimal | None:
        return None if self.books is None or self.expected is None else self.books - self.expected

    @cached_property
    def fingerprint(self) -> str:
        items = sorted((item.item_id, item.amount) for item in self.open_items)
        return short_id(self.account.partition_key, self.day, self.bank, self.books, self.differences, items)

    @property
    def have_both_come(self) -> bool:
        return all(side.has_come(self.day) for side in self.sides.values())

    @property
    def questions(self) -> int:
        raised = (*self.account.questions, *(q for side in self.sides.values() for q in side.state.questions))
        return len({question.identity for question in raised})

    def faults(self, accepted: Collection[str], day: date = date.max) -> list[DatedFault]:
        own = (fault for side in self.sides.values() for fault in side.state.faults)
        return [fault for fault in own if fault.since <= day and fault.identity not in accepted]

    def obstacles(self, accepted: Collection[str]) -> Iterator[str]:
        """What keeps it from being signed. `accepted` are the identities of the accepted cases."""
        for side, standing in self.sides.items():
            state = standing.state
            if state.reach is None:
                yield f"No file of the {PER[side]} has come."
            elif not standing.has_come(self.day):
                yield (
                    f"The files of the {PER[side]} reach only to {state.reach}. Deliver the rest or, "
                    "if nothing was booked since, enter the balance for this day."
                )
            elif standing.balance(self.day)[0] is None:
                yield f"The files of the {PER[side]} state no balance. Enter it."
            if fault := standing.opening_fault:
                yield fault[0]
        if (start := self.sides[Side.OURS].state.defined_on) and self.day < start:
            yield f"The account starts on {start}."
        yield from (fault.text for fault in self.faults(accepted, self.day))
        if self.questions:
            yield f"{counted(self.questions, 'question')} about its files must be answered."
        if self.unexplained and self.have_both_come:
            yield self.unexplained_text

    @property
    def unexplained_text(self) -> str:
        amount = self.unexplained or ZERO
        apart = f"{amount_text(abs(amount), self.account.currency)} {'more' if amount > 0 else 'less'}"
        text = f"The books show {apart} than the bank and the open items explain."
        ours, theirs = (self.sides[side].state.opening for side in Side)
        if ours is not None and theirs is not None and ours - theirs == amount:
            return f"{text} The two sides start that far apart, so deliver the items that were open then."
        return (
            f"{text} Check the balances, and whether a file or an item that was open at the start is missing."
        )

"""Counts one side of a stored account: all of its statements, or only the new ones on top of the last count.

Both ways use `counting.count`. For new statements, one made-up statement stands for all earlier ones. That is
trusted only where it finds nothing to report, so every fault and question comes from a count of the whole.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import count as numbers

from recon_dagster.core.canonical import short_id
from recon_dagster.core.money import ZERO
from recon_dagster.formats.bank.models import Balance, Statement
from recon_dagster.ledgers.models import Fault, Item, Sent, Side
from recon_dagster.ledgers.models.stored import Booked, DatedFault, ItemKind, SideState, StoredAccount
from recon_dagster.ledgers.rules.continuity import closing_of, days_of
from recon_dagster.ledgers.rules.counting import Counted, count, may_be_alike_by_chance
from recon_dagster.ledgers.rules.repeats import AGAIN
from recon_dagster.ledgers.rules.revisions import SENT_AGAIN, voids

_EARLIER = 0  # in place of a delivery's id, on the entries of the made-up statement


def span_of(statement: Statement) -> tuple[date, date] | tuple[None, None]:
    """From its first entry to the last day that it speaks for."""
    (first, last), closing = days_of(statement), closing_of(statement)
    last = max(filter(None, (last, closing.day if closing else None, statement.ends_on)))
    return (None, None) if last == date.min else (last if first == date.min else first, last)


def count_whole(
    account: StoredAccount, blank: SideState, statements: Sequence[Sent], openings: Sequence[Sent]
) -> tuple[SideState, list[Booked]]:
    """`openings` list the items that were open at the start."""
    counted, brought = count(statements), count(openings)
    state = replace(
        _with_balances(account, blank, counted, statements),
        opening=None if counted.opening is None else account.signed(blank.side, counted.opening),
        set_aside=_tally({}, [*counted.set_aside, *brought.set_aside]),
        faults=list(_dated([*counted.faults, *brought.faults], [*statements, *openings], blank.side)),
        questions=[*counted.questions, *brought.questions],
    )
    items = _booked(account, state, counted.items, statements, ())
    return state, [*items, *_booked(account, state, brought.items, openings, (), ItemKind.BROUGHT_FORWARD)]


def first_day_of(statements: Iterable[Sent]) -> date:
    return min(span_of(sent.statement)[0] or date.max for sent in statements)


def count_further(
    account: StoredAccount, state: SideState, last: Sent, recent: Sequence[Booked], statements: Sequence[Sent]
) -> tuple[SideState, list[Booked]] | None:
    """The new state and the new items, or None if the whole must be counted.

    `last` is the statement that reached furthest, and `recent` the items from the new ones' first day on.
    """
    settled_before = min(state.reach or date.min, first_day_of(statements))
    is_plain = (
        all(item.format == last.statement.format for item in recent)
        # A missing page may have come, or a statement that mends a faulty one.
        and all(fault.until < settled_before for fault in state.faults)
        # The next balance may tell whether a statement was sent again.
        and all(question.kind != SENT_AGAIN for question in state.questions)
        and all(_comes_after(account, state, sent.statement, recent) for sent in statements)
    )
    if not is_plain:
        return None
    counted = count([_standing_for(account, state, last, recent), *statements])
    repeated = {item.number for item, reason in counted.set_aside if reason == AGAIN}
    fresh = {item.number for item in counted.items}
    is_doubtful = (
        any(item.delivery_id == _EARLIER for item, _ in counted.set_aside)
        # One that brings nothing new may have lost its first day.
        or any(
            not fresh.intersection(own) and repeated.intersection(own)
            for own in ({item.number for item in sent.items} for sent in statements)
        )
        # Whether a few equal entries are an overlap depends on the file that they first came in.
        or any(may_be_alike_by_chance([i.entry for i in s.items if i.number in repeated]) for s in statements)
    )
    if counted.faults or counted.questions or counted.repeats or is_doubtful:
        return None
    state = _with_balances(account, state, counted, statements)
    state = replace(state, set_aside=_tally(state.set_aside, counted.set_aside))
    new = [item for item in counted.items if item.delivery_id != _EARLIER]
    return state, _booked(account, state, new, statements, {item.item_id for item in recent})


def _comes_after(account: StoredAccount, state: SideState, new: Statement, recent: Sequence[Booked]) -> bool:
    first, _ = span_of(new)
    if new.is_correction or state.reach is None or first is None or (recent and len(new.booked) == 1):
        return False
    # It may void or leave out an entry from before the recent ones.
    if any(map(voids, new.entries)) or (new.period_start or first) < min(first, state.reach + timedelta(1)):
        return False
    if state.closing is None:
        return new.opening is None and new.closing is None
    start = new.closing.amount - new.entry_sum if new.closing else None
    follows = start == account.signed(state.side, state.closing)
    known = {(item.day, account.signed(state.side, item.amount)) for item in recent}
    if follows and any((entry.day, entry.amount) in known for entry in new.booked):
        return False  # equal payments, or an overlap that cancels out
    is_of_last_day = follows and new.opening is not None and first == state.reach and new.entry_sum != 0
    # It may be the one that takes the balance back between two statements that were taken for one.
    return days_of(new)[1] > state.reach or (is_of_last_day and AGAIN not in state.set_aside)


def _standing_for(account: StoredAccount, state: SideState, last: Sent, recent: Sequence[Booked]) -> Sent:
    entries = [item.as_written(account) for item in recent]
    opening = closing = None
    if state.closing is not None:
        closing = Balance(account.signed(state.side, state.closing), state.reach)
        opening = Balance(closing.amount - sum(entry.amount for entry in entries), date.min)
    own = last.statement
    statement = Statement(
        own.format, own.row, own.account, own.currency, entries, opening, closing, own.sequence
    )
    items = [Item(at - len(entries), _EARLIER, at, entry) for at, entry in enumerate(entries)]
    return Sent(last.file, statement, items)


def _with_balances(
    account: StoredAccount, state: SideState, counted: Counted, statements: Sequence[Sent]
) -> SideState:
    days = (state.reach, *(span_of(sent.statement)[1] for sent in statements))
    closing = None if counted.closing is None else account.signed(state.side, counted.closing)
    return replace(state, closing=closing, reach=max(filter(None, days), default=None))


def _booked(
    account: StoredAccount,
    state: SideState,
    items: Sequence[Item],
    statements: Sequence[Sent],
    taken: Collection[str],
    kind: ItemKind = ItemKind.ENTRY,
) -> list[Booked]:
    """Equal entries are told apart by the order in which they came."""
    formats = {sent.file.origin.delivery_id: sent.statement.format for sent in statements}
    copies: dict[str, Iterator[int]] = {}
    booked = []
    for item in items:
        entry, day = item.entry, item.entry.day or date.min
        said = short_id(state.side, kind, day, entry.amount, entry.references, entry.counterparty, entry.text)
        ids = (f"{said}-{copy}" if copy > 1 else said for copy in copies.setdefault(said, numbers(1)))
        is_early = kind is ItemKind.ENTRY and state.defined_on is not None and day <= state.defined_on
        booked.append(
            Booked(
                next(one for one in ids if one not in taken),
                state.side,
                ItemKind.BEFORE_OPENING if is_early else kind,
                day,
                account.signed(state.side, entry.amount),
                entry.references,
                entry.counterparty,
                entry.text,
                entry.bank_id,
                entry.batch,
                entry.details,
                entry.iban,
                formats[item.delivery_id],
                item.delivery_id,
                entry.row,
            )
        )
    return booked


def _tally(
    before: Mapping[str, tuple[int, Decimal]], set_aside: Iterable[tuple[Item, str]]
) -> dict[str, tuple[int, Decimal]]:
    tally = dict(before)
    for item, reason in set_aside:
        entries, cash = tally.get(reason, (0, ZERO))
        tally[reason] = entries + 1, cash + item.entry.amount
    return dict(sorted(tally.items()))


def _dated(faults: Sequence[Fault], statements: Sequence[Sent], side: Side) -> Iterator[DatedFault]:
    """What is missing may be of any day after the statement before."""
    spans = {(s.file.origin.delivery_id, s.statement.row): span_of(s.statement) for s in statements}
    for fault in {fault.text: fault for fault in faults}.values():
        place = fault.delivery_id or 0, fault.row or 0
        first, last = spans.get(place, (None, None))
        earlier = [end + timedelta(1) for _, end in spans.values() if end and first and end < first]
        since = max(earlier, default=date.min)
        yield DatedFault(side, fault.kind.value, fault.text, fault.amount, *place, since, last or date.min)

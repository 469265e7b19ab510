"""A table's opening and closing balances, from its running balance and its balance rows, and its totals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import accumulate, product
from typing import NamedTuple

from recon_dagster.core.money import ZERO, amount_text
from recon_dagster.formats.tables.reading import Record


class Step(NamedTuple):
    """A row's effect on the balance, and the balance that it states."""

    row: int
    amount: Decimal
    balance: Decimal | None
    has_own_sign: bool = False  # the balance stands in the amounts' columns, and so is signed as they are


@dataclass
class Steps:
    rows: list[Step] = field(default_factory=list)
    openings: list[Step] = field(default_factory=list)
    closings: list[Step] = field(default_factory=list)
    summary: dict[str, Step] = field(default_factory=dict)  # the opening and the closing above the table
    unplaced: list[Step] = field(default_factory=list)  # above the table, and perhaps of the day of download
    closes_on: date | None = None  # the day that the closing balance is said to be of

    def between_ends(self, rows: Sequence[Step]) -> list[Step]:
        opening, closing = self.summary.get("opening"), self.summary.get("closing")
        if opening and not closing and self.unplaced:
            closing = self.unplaced[-1]
        return [*filter(None, [opening]), *rows, *filter(None, [closing])]


class Walk(NamedTuple):
    opening: Decimal | None
    closing: Decimal | None
    faults: list[str]
    sign: int = 1  # -1 where the stated balances run against the amounts

    def bears_out(self, balance: Decimal | None, moved: Decimal) -> bool:
        """Whether this is the balance at either end, given the sum of the entries."""
        start = self.opening if self.closing is None else self.closing - moved
        return start is not None and balance in (self.sign * start, self.sign * (start + moved))


def balances_of(steps: Steps, usual_sign: int, currency: str) -> Walk:
    """The balances, signed as the amounts are.

    Rows may run newest first or be sorted by something else, and the books count a debit as a rise in the
    balance. The reading that the figures bear out is taken, and among equals the usual one.
    """
    best = None
    for sign, rows in product((usual_sign, -usual_sign), _orders(steps)):
        walk = _walk(rows, sign, currency)
        if walk.faults and (chained := _chained(steps, sign)):
            walk = min(walk, _walk(chained, sign, currency), key=lambda one: len(one.faults))
        if not walk.faults:
            return walk
        best = walk if best is None or len(walk.faults) < len(best.faults) else best
    assert best is not None
    return best


def _orders(steps: Steps) -> list[list[Step]]:
    """A lone opening or closing row belongs at its end, wherever it stands. Several mark sections."""
    if len(steps.openings) > 1 or len(steps.closings) > 1:
        rows = sorted([*steps.rows, *steps.openings, *steps.closings])
        return [steps.between_ends(rows), steps.between_ends(rows[::-1])]
    orders = (steps.rows, steps.rows[::-1])
    return [steps.between_ends([*steps.openings, *rows, *steps.closings]) for rows in orders]


def _walk(rows: Sequence[Step], sign: int, currency: str) -> Walk:
    opening = start = None
    moved, faults = ZERO, []
    for row in rows:
        moved += row.amount
        if row.balance is None:
            continue
        own_sign = 1 if row.has_own_sign else sign
        implied = own_sign * row.balance - moved
        if start is not None and implied != start:
            stated, expected = (
                amount_text(row.balance, currency),
                amount_text(own_sign * (start + moved), currency),
            )
            faults.append(f"row {row.row} states a balance of {stated}, and the entries make it {expected}")
        opening, start = implied if opening is None else opening, implied
    if sum(row.balance is not None for row in rows) == 1:
        # One figure proves no sum, so the other end stays unknown.
        is_at_start = rows[0].balance is not None and not rows[0].amount
        return Walk(opening, None, []) if is_at_start else Walk(None, (start or ZERO) + moved, [])
    return Walk(opening, None if start is None else start + moved, faults, sign)


def _chained(steps: Steps, sign: int) -> list[Step] | None:
    """For rows in any order: each balance but the last is where another row starts."""
    after = Counter(sign * row.balance for row in steps.rows if row.balance is not None)
    before = Counter(sign * row.balance - row.amount for row in steps.rows if row.balance is not None)
    if after.total() != len(steps.rows) or (before - after).total() != 1:
        return None
    (opening,), (closing,), last = before - after, after - before, steps.rows[-1].row
    whole = [Step(last, ZERO, sign * opening), Step(last, closing - opening, sign * closing)]
    return steps.between_ends([*steps.openings[:1], *whole, *steps.closings[-1:]])


def wrong_totals(
    totals: Sequence[Record],
    amounts: Sequence[tuple[Record, Decimal]],
    others: Sequence[Record],
    currency: str,
) -> Iterator[str]:
    """A total sums the rows since the last total, or all above it, or all. It may count `others` or not,
    or only the credits or the debits.

    `others` are the rows that are no booked entries, such as the opening balance.
    """
    for name in ("amount", "debit", "credit") if totals else ():
        written = [(record.row, _figure(record, name)) for record, _ in amounts]
        with_others = sorted([*written, *((record.row, _figure(record, name)) for record in others)])
        signed = [(record.row, amount) for record, amount in amounts]
        one_way = ([(row, amount) for row, amount in signed if amount * sign > 0] for sign in (1, -1))
        ways = [_sums_at(totals, rows) for rows in (written, with_others, signed, *one_way)]
        for at, total in enumerate(totals):
            stated = total.number(name)
            fitting = {abs(s) for sums in ways for s in (sums[at + 1], sums[at + 1] - sums[at], sums[-1])}
            if stated is not None and abs(stated) not in fitting:
                actual = amount_text(ways[0][at + 1] - ways[0][at], currency)
                said = f"row {total.row} states a total {name} of {amount_text(stated, currency)}"
                yield f"{said}, and the rows make {actual}"


def _sums_at(totals: Sequence[Record], rows: Sequence[tuple[int, Decimal]]) -> list[Decimal]:
    """Zero, the sum above each total, and the sum of all."""
    parts, at = [ZERO] * (len(totals) + 1), 0
    for row, figure in rows:
        while at < len(totals) and totals[at].row < row:
            at += 1
        parts[at] += figure
    return list(accumulate(parts, initial=ZERO))


def _figure(record: Record, name: str) -> Decimal:
    return value if isinstance(value := record.values.get(name), Decimal) else ZERO

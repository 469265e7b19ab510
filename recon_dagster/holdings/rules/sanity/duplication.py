"""Finds money that is counted twice. Lots, cash and margin rows, and one ticker in two accounts are fine."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations

from recon_dagster.core.groups import grouped, sharing
from recon_dagster.core.text import counted, listed
from recon_dagster.holdings.models import CheckName, is_held_away, match_key
from recon_dagster.holdings.models.reviews import CheckResult, Flag, Household, Position, total_value
from recon_dagster.holdings.rules.likeness import (
    held_away_evidence,
    how_surely_held_away,
    nearly,
    one_file_evidence,
    two_files_evidence,
)
from recon_dagster.holdings.rules.phrases import (
    account_name,
    identity_of,
    money,
    scope_of,
    total_and_drift_rows,
)

_INTEREST = Decimal("0.001")
_NO_MARKS = str.maketrans("", "", ".-/ ")


def check_duplication(household: Household) -> CheckResult:
    positions = [position for position in household.positions if position.market_value]
    flags = [
        *_funds_beside_look_through(positions),
        *_accounts_twice(positions),
        *_accounts_as_rows(positions),
        *_cash_twice(positions),
        *_cash_outside_accounts(positions),
        *_cash_in_two_files(positions),
        *_repeated_rows(positions),
        *_two_days(positions),
    ]
    return CheckResult(CheckName.DUPLICATION, flags)


def _flag(identity: str, scope: str, finding: str, positions: Sequence[Position], twice: Decimal) -> Flag:
    contaminates = total_and_drift_rows(positions)
    return Flag(
        CheckName.DUPLICATION, identity, scope, finding, contaminates, {"twice": twice}, positions, twice
    )


def _funds_beside_look_through(positions: Sequence[Position]) -> Iterator[Flag]:
    look_through = (position for position in positions if position.parent)
    for (account, parent), rows in grouped(look_through, lambda p: (p.account, match_key(p.parent))).items():
        names = {parent, *re.split(r" ?[()] ?| [-–] ", parent)}  # as in "Example Fund (EXF)"
        funds = [p for p in positions if names.intersection(p.keys) and match_key(p.parent) != parent]
        if funds := [fund for fund in funds if fund.account == account] or funds:
            finding = (
                f"{funds[0].label} is counted at {money(total_value(funds))}, and again through its "
                f"look-through rows ({listed(row.label for row in rows)}) at {money(total_value(rows))}."
            )
            identity = f"look-through/{match_key(account)}/{parent}"
            yield _flag(identity, scope_of(funds), finding, [*funds, *rows], total_value(rows))


def _accounts_twice(positions: Sequence[Position]) -> Iterator[Flag]:
    accounts = grouped(positions, lambda p: (p.account, match_key(p.source), p.origin.delivery_id))
    for pair in combinations(accounts.values(), 2):
        copy, original = sorted(pair, key=lambda rows: -how_surely_held_away(rows[0].source))
        one, other = copy[0], original[0]
        names = account_name(one.account), account_name(other.account)
        if is_held_away(one.source) and match_key(one.source) != match_key(other.source):
            evidence = held_away_evidence(copy, original)
            finding = f"Held-away {names[0]} ({one.source}) seems to be connected too, as {names[1]}"
        elif one.origin.delivery_id != other.origin.delivery_id:
            evidence = two_files_evidence(copy, original)
            finding = f"Two files seem to hold one account, as {names[0]} and {names[1]}"
        elif match_key(one.account) == match_key(other.account) and one.source == other.source:
            continue  # its rows are found as repeats
        else:
            evidence = one_file_evidence(copy, original)
            finding = f"One account seems to be listed twice, as {names[0]} and {names[1]}"
        if evidence:
            identity = f"account/{match_key(one.account)}/{match_key(other.account)}"
            yield _flag(
                identity, listed(names), f"{finding}: {evidence}.", [*copy, *original], total_value(copy)
            )


def _accounts_as_rows(positions: Sequence[Position]) -> Iterator[Flag]:
    """A retirement plan lists its brokerage window as one row, though it is an account of its own too."""
    accounts = grouped(positions, lambda position: position.account)
    by_total = {total_value(rows): rows for rows in accounts.values() if len(rows) > 1}
    for row in positions:
        is_balance = not (row.symbol or row.is_cash or row.cost_basis) and row.price in (None, 1)
        rows = by_total.get(total_value([row])) if is_balance and not is_held_away(row.source) else None
        if rows and rows[0].account != row.account:
            finding = (
                f"{row.label} seems to stand for {account_name(rows[0].account)}, whose positions are "
                f"counted too: both are worth {money(total_value(rows))}."
            )
            yield _flag(
                f"window/{identity_of(row)}", scope_of([row]), finding, [row, *rows], total_value(rows)
            )


def _cash_twice(positions: Sequence[Position]) -> Iterator[Flag]:
    """A balance beside the sweep fund, or funds, that it is held in."""
    cash = (position for position in positions if position.is_cash and not position.parent)
    for rows in grouped(cash, lambda p: (p.account, match_key(p.source), p.origin.delivery_id)).values():
        equal = [group for group in _by_amount(rows) if len(group) > 1 and not _are_lots(group)]
        largest = max(rows, key=lambda position: total_value([position]))
        if len(rows) > 2 and 2 * total_value([largest]) == total_value(rows):
            equal = [[largest, *(row for row in rows if row is not largest)]]
        for first, *others in equal:
            finding = (
                f"Cash seems to be counted twice: {money(total_value([first]))} stands as {first.label}, "
                f"and again as {listed(other.label for other in others)}."
            )
            group = [first, *others]
            yield _flag(f"cash/{identity_of(first)}", scope_of(group), finding, group, total_value(others))


def _cash_outside_accounts(positions: Sequence[Position]) -> Iterator[Flag]:
    """The household's cash in a row of its own, beside the accounts that hold it."""
    inside = [position for position in positions if position.is_cash and position.account]
    for row in (position for position in positions if position.is_cash and not position.account):
        for rows in (inside, *([held] for held in inside)):
            if total_value(rows) == row.market_value:
                finding = (
                    f"Cash seems to be counted twice: {money(total_value(rows))} stands as {row.label} "
                    f"with no account, and again as {scope_of(rows)}."
                )
                yield _flag(f"cash/{identity_of(row)}", row.label, finding, [row, *rows], total_value(rows))
                break


def _cash_in_two_files(positions: Sequence[Position]) -> Iterator[Flag]:
    """A file of cash balances, beside positions that list the account's cash too."""
    cash = (position for position in positions if position.is_cash and position.account)
    for rows in grouped(cash, lambda p: (match_key(p.account), match_key(p.source))).values():
        first, *others = grouped(rows, lambda position: position.origin.delivery_id).values()
        if again := [row for own in others for row in own]:
            finding = (
                f"Two files give the cash of {account_name(rows[0].account)}, and both count: "
                f"{money(total_value(first))} and {money(total_value(again))}."
            )
            yield _flag(
                f"cash-files/{match_key(rows[0].account)}", scope_of(rows), finding, rows, total_value(again)
            )


def _by_amount(rows: Sequence[Position]) -> list[list[Position]]:
    """A sweep fund and its restated balance may differ by a few days' interest."""
    groups: list[list[Position]] = []
    for row in sorted(rows, key=lambda position: total_value([position])):
        if groups and nearly(total_value([row]), total_value(groups[-1][:1]), _INTEREST):
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def _are_lots(rows: Sequence[Position]) -> bool:
    labels, lots = {row.label for row in rows}, {(row.lot, row.acquired) for row in rows}
    return len(labels) == 1 and len(lots) == len(rows)


def _bare_label(position: Position) -> str:
    """BRK.B, BRK-B and BRK B are one ticker."""
    return match_key(position.label).translate(_NO_MARKS)


def _repeated_rows(positions: Sequence[Position]) -> Iterator[Flag]:
    """Lots differ in quantity, basis, date or sub-account. These rows differ in none."""

    def lot(p: Position) -> tuple[object, ...]:
        names = match_key(p.account), _bare_label(p), match_key(p.name)
        figures = p.quantity or p.market_value, p.cost_basis, p.as_of, p.acquired
        return *names, *figures, p.lot, p.parent, p.source, p.origin.delivery_id

    alike = sharing([p for p in positions if not p.is_cash], _bare_label)
    repeats = [rows for rows in grouped(alike, lot).values() if rows[1:]]
    extras = grouped((row for rows in repeats for row in rows[1:]), lambda position: position.account)
    for account, extra in extras.items():
        finding = (
            f"{counted(len(extra), 'row')} worth {money(total_value(extra))} "
            f"{'repeat others' if extra[1:] else 'repeats another'}, "
            "with the same quantity, basis and purchase date."
        )
        involved = [row for rows in repeats if rows[0].account == account for row in rows]
        yield _flag(f"rows/{match_key(account)}", scope_of(extra), finding, involved, total_value(extra))


def _two_days(positions: Sequence[Position]) -> Iterator[Flag]:
    """A table that gains each month's rows holds the same lot once for every month."""
    dated = [position for position in positions if position.as_of]
    if len({position.as_of for position in dated}) < 2:
        return
    lots = grouped(dated, lambda p: (p.account, p.label, p.acquired, p.lot, p.parent, p.source))
    older: list[Position] = []
    for rows in (rows for rows in lots.values() if rows[1:]):
        latest = max(row.as_of for row in rows if row.as_of)
        older += [row for row in rows if row.as_of != latest]
    for account, rows in grouped(older, lambda position: position.account).items():
        days = listed(sorted(str(row.as_of) for row in rows))
        finding = f"Counted as of {days} at {money(total_value(rows))}, and again as of a later day."
        yield _flag(f"days/{match_key(account)}", scope_of(rows), finding, rows, total_value(rows))

"""The holdings should add up to the reported value, and each account to its own."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import CENT, ZERO, to_cents
from recon_dagster.core.text import listed
from recon_dagster.holdings.models import Balance, CheckName, match_key
from recon_dagster.holdings.models.reviews import (
    CheckResult,
    Flag,
    Household,
    Position,
    Reconciliation,
    StatedTotal,
    total_value,
)
from recon_dagster.holdings.rules.phrases import EVERY_WEIGHT, account_name, money, percent
from recon_dagster.holdings.rules.sanity.pricing import contradictions, mispriced, quoted_in
from recon_dagster.holdings.settings import ReconciliationSettings

Part = tuple[str, int | None]  # an account in one delivery


def reported_value(household: Household) -> Decimal | None:
    """The given value, else the stated totals if they cover every account."""
    if household.given_value is not None or unreported_accounts(household):
        return household.given_value
    covered: set[Part] = set()
    value, parts = ZERO, _parts(household)
    for total in sorted(household.totals, key=lambda total: -len(_covered_by(total, parts))):
        if covered.isdisjoint(own := _covered_by(total, parts)):
            covered.update(own)
            value += total.amount
    return value


def unreported_accounts(household: Household) -> list[str]:
    parts = _parts(household)
    covered = {part for total in household.totals for part in _covered_by(total, parts)}
    return sorted({account for account, _ in parts - covered})


def _parts(household: Household) -> set[Part]:
    """With the accounts that have a total and no position."""
    held: set[Part] = {*household.delivered_accounts}
    stated = {account for total in household.totals for account in total.accounts}
    return held | {(account, None) for account in stated - {account for account, _ in held}}


def _covered_by(total: StatedTotal, parts: set[Part]) -> set[Part]:
    return {
        (account, at)
        for account, at in parts
        if account in total.accounts and (total.delivery_id in (None, at) or at is None)
    }


def lacking_value(household: Household) -> str:
    if household.value_is_outdated:
        return "a reported value as recent as the positions"
    if household.totals:
        return f"a reported value for {listed(map(account_name, unreported_accounts(household)))}"
    return "a reported value"


def reconcile(household: Household) -> Reconciliation:
    if len(household.currencies) > 1:
        return Reconciliation(None)
    total, reported = to_cents(total_value(household.positions)), reported_value(household)
    if reported is None:
        return Reconciliation(total)
    reported = to_cents(reported)
    difference = total - reported
    share = to_cents(difference / abs(reported) * 100) if reported else None if difference else ZERO
    return Reconciliation(total, reported, difference, share)


def check_reconciliation(household: Household, settings: ReconciliationSettings) -> CheckResult:
    if len(household.currencies) > 1:
        return CheckResult(CheckName.RECONCILIATION, [_no_total(household)])
    reported = reported_value(household)
    whole = total_value(household.positions) if reported is None else reported
    parts = _parts(household)
    totals = [
        total
        for total in dict.fromkeys(household.totals)
        if (_covered_by(total, parts), total.amount) != (parts, reported)
    ]
    if reported is not None:
        totals.insert(0, StatedTotal((), reported))
    flags = [flag for total in totals for flag in _gap(household, total, whole, settings)]
    positions = household.positions
    flags += [*mispriced(positions, settings), *contradictions(positions)]
    lacked = lacking_value(household) if reported is None else ""
    if not lacked and (codes := sorted(set(filter(None, map(quoted_in, positions))))):
        lacked = f"a rate for the prices in {listed(codes)}"
    return CheckResult(CheckName.RECONCILIATION, flags, ran=reported is not None, lacked=lacked)


def _gap(
    household: Household, stated: StatedTotal, whole: Decimal, settings: ReconciliationSettings
) -> Iterator[Flag]:
    """A total without accounts is the household's."""
    accounts = set(map(match_key, stated.accounts))
    positions = [p for p in household.positions if not accounts or match_key(p.account) in accounts]
    if stated.delivery_id is not None:
        positions = [p for p in positions if p.origin.delivery_id == stated.delivery_id]
    total, reported = to_cents(total_value(positions)), to_cents(stated.amount)
    gap = total - reported
    # A small account can be far out without moving a weight, so blocking is measured on the household.
    blocking = bool(gap) and abs(gap) * 100 >= settings.block_from_pct * abs(whole)
    if not blocking and abs(gap) * 100 <= settings.flag_above_pct * abs(reported):
        return
    scope = listed(map(account_name, stated.accounts)) if accounts else "household"
    share = f" ({percent(abs(gap / reported) * 100)})" if reported else ""
    accruals = [a for a in household.accruals if not accounts or match_key(a.account) in accounts]
    causes = {
        name: rows
        for name, amount, rows in _candidates(positions, accruals)
        if abs(abs(amount) - abs(gap)) <= CENT
    }
    yield Flag(
        CheckName.RECONCILIATION,
        f"gap/{','.join(sorted(accounts)) if accounts else '*'}",
        scope,
        f"The holdings add up to {money(total)}, which is {money(abs(gap))}{share} "
        f"{'more' if gap > 0 else 'less'} than the reported {money(reported)}."
        + (f" The gap equals {' or '.join(list(causes)[:3])}." if causes else ""),
        f"the value of {scope}, and so every weight in the drift table" if accounts else EVERY_WEIGHT,
        {"holdings_total": total, "reported_value": reported},
        positions if accounts else (),
        gap,
        blocking,
        [row for rows in causes.values() for row in rows],
    )


def _candidates(
    positions: Sequence[Position], accruals: Sequence[Balance]
) -> Iterator[tuple[str, Decimal, Sequence[Position]]]:
    """What one side may hold and the other not."""
    for accrual in accruals:
        yield f"the {accrual.label}", accrual.amount, ()
    if len(accruals) > 1:
        labels = listed((accrual.label for accrual in accruals), 3)
        yield f"the {labels} together", sum((accrual.amount for accrual in accruals), ZERO), ()
    for position in positions:
        if position.market_value:
            place = f" in {account_name(position.account)}" if position.account else ""
            yield f"the row for {position.label}{place}", position.market_value, [position]
    for account, rows in grouped(positions, lambda position: position.account).items():
        if 1 < len(rows) < len(positions):
            yield f"all of {account_name(account)}", total_value(rows), rows
    for parent, rows in grouped(positions, lambda position: position.parent).items():
        if parent and len(rows) > 1:
            yield f"the look-through rows of {parent}", total_value(rows), rows


def _no_total(household: Household) -> Flag:
    return Flag(
        CheckName.RECONCILIATION,
        "currencies",
        "household",
        f"The figures are in {listed(household.currencies)}, with no rate between them, so no total holds. "
        "Deliver them in one currency. A file that states none is in the currency set under [holdings].",
        EVERY_WEIGHT,
        {"currencies": list(household.currencies)},
        blocking=True,
    )

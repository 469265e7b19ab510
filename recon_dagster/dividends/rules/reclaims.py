"""Which shortfalls can be claimed back as tax, and what a filed reclaim does to its case."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, Finding
from recon_dagster.core.money import ZERO, cash_text
from recon_dagster.dividends.models import Break, BreakType, ReclaimState
from recon_dagster.warehouse.tables import Row


def can_be_reclaimed(breaks: Sequence[Break]) -> bool:
    """Whether each break is a shortfall that can be tax, and nothing else."""
    return len({found.currency for found in breaks}) == 1 and all(map(_is_excess_tax, breaks))


def _is_excess_tax(found: Break) -> bool:
    fields, pair = {difference.field for difference in found.differences}, found.pairs[0]
    is_short = found.break_type == BreakType.AMOUNT_MISMATCH and found.cash < 0 and "net" in fields
    states_tax = all(leg and leg.tax is not None for leg in (pair.books, pair.custody))
    return is_short and "gross" not in fields and ("tax" in fields or not states_tax)


def follow_reclaim(
    reclaim: Row, cash: Row, finding: Finding | None, today: date
) -> tuple[Row, list[Finding]]:
    """The reclaim as it stands now, and what takes the place of the event's finding about its amounts."""
    basis, expected_on = reclaim["basis"], reclaim["expected_on"]
    received = min(max(cash["refunded"] - Decimal(basis["event_cash"]["refunded"]), ZERO), reclaim["amount"])
    reclaim, owed = reclaim | {"received": received}, reclaim["amount"] - received
    if not owed or finding is None:
        state = ReclaimState.DROPPED if owed else ReclaimState.PAID
        return reclaim | {"state": state}, [finding] if finding else []
    claim = f"A reclaim of {cash_text(owed, reclaim['currency'])}"
    if today > expected_on:
        summary = f"{claim} was expected by {expected_on}, and is overdue. {finding.summary}"
        figures = {**finding.figures, "reclaim_overdue": expected_on}
        overdue = replace(finding, summary=summary, figures=figures, cause="reclaim_overdue")
        return reclaim | {"state": ReclaimState.OVERDUE}, [overdue]
    expected = replace(finding, summary=f"{claim} is expected by {expected_on}. {finding.summary}")
    rest = []
    # A decision lapses when its figures change. It expects refunds, so those must change none.
    if all(cash[name] == Decimal(basis["event_cash"][name]) for name in ("booked", "paid")):
        expected = replace(expected, figures=basis["figures"], cash=Decimal(basis["cash"]), messages=())
        if unclaimed := Decimal(basis["cash"]) - reclaim["amount"]:
            rest = [_not_reclaimed(expected, unclaimed)]
    wakes = replace(expected, identity="reclaim_due", opens_on=expected_on + timedelta(days=1))
    return reclaim | {"state": ReclaimState.OPEN}, [expected, wakes, *rest]


def _not_reclaimed(whole: Finding, cash: Decimal) -> Finding:
    """A reclaim of part of the shortfall settles only that part."""
    amounts = (cash_text(own or ZERO, whole.currency) for own in (cash, whole.cash))
    return replace(
        whole,
        identity="not_reclaimed",
        summary="{} of the shortfall of {} has not been reclaimed.".format(*amounts),
        figures={**whole.figures, "not_reclaimed": cash},
        cash=cash,
        cause="not_reclaimed",
        difference=None,
        actions={ACCEPT: {}},
    )

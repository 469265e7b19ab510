"""Tax that has been claimed back: a receivable that settles its case until it is overdue."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from recon_dagster.casebook.models import Case, Decision, Finding
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.money import ZERO, readable
from recon_dagster.dividends.models import Break, BreakType, ReclaimState
from recon_dagster.dividends.tables import RECLAIMS
from recon_dagster.engine.contract import Step
from recon_dagster.warehouse.tables import Connection, Row, select

RECLAIM_FILED = "reclaim_filed"
_TYPED = re.compile(r"(?:(\d+(?:\.\d+)?)\s*[\s;]\s*)?(\d{4}-\d\d-\d\d)")
_OUTSTANDING = (ReclaimState.OPEN.value, ReclaimState.OVERDUE.value)


def can_be_reclaimed(breaks: Sequence[Break]) -> bool:
    """Whether each break is a shortfall that can be tax, and nothing else."""

    def is_tax(found: Break) -> bool:
        fields = {difference.field for difference in found.differences}
        own = found.pairs[0].books, found.pairs[0].custody
        is_stated = all(leg and leg.tax is not None for leg in own)
        return (
            found.cash < 0
            and "net" in fields
            and "gross" not in fields
            and ("tax" in fields or not is_stated)
        )

    is_one_currency = len({found.currency for found in breaks}) == 1
    return is_one_currency and all(b.break_type == BreakType.AMOUNT_MISMATCH and is_tax(b) for b in breaks)


def claim(case: Case, typed: str) -> tuple[Decimal, date]:
    """The amount, which is the whole difference unless it is given, and the date expected."""
    whole = case.cash or ZERO
    try:
        if not (match := _TYPED.fullmatch(typed)):
            raise ValueError(typed)
        amount, expected_on = Decimal(match[1] or whole), date.fromisoformat(match[2])
    except ValueError as error:
        example = f"{whole.normalize():f} {clock.today() + timedelta(days=180)}"
        raise ReconError(f"{quoted(typed)} is not an amount and a date. Write them as {example}.") from error
    if not 0 < amount <= whole:
        raise ReconError(
            f"At most {readable(whole, 2)} {case.currency} can be reclaimed: that is the difference."
        )
    if expected_on < clock.today():
        raise ReconError(f"{expected_on} has passed. Give the date by which the refund is expected.")
    return amount, expected_on


def file(step: Step, case: Case, decision: Decision) -> None:
    match = _TYPED.fullmatch(decision.value)
    assert match is not None
    drop(step, case, decision)  # one that is overdue gives way to the new one
    event = case.detail["event_cash"]
    reclaim = {
        "decision_id": decision.decision_id,
        "case_id": case.case_id,
        "partition_key": case.partition_key,
        "coac_event_key": case.subject,
        **{name: event[name] for name in ("market", "custodian")},
        "currency": case.currency,
        "amount": Decimal(match[1] or case.cash or 0),
        "received": ZERO,
        "filed_on": clock.today(),
        "expected_on": date.fromisoformat(match[2]),
        "state": ReclaimState.OPEN,
        "basis": {"figures": case.figures, "cash": case.cash, "event_cash": event},
    }
    RECLAIMS.insert(step.db, [reclaim])


def drop(step: Step, case: Case, _: Decision) -> None:
    outstanding = RECLAIMS.rows(step.db, case_id=case.case_id, state=list(_OUTSTANDING))
    RECLAIMS.upsert(step.db, [row | {"state": ReclaimState.DROPPED} for row in outstanding])


def latest_reclaims(db: Connection, partition_keys: Sequence[str]) -> dict[str, Row]:
    latest = {row["partition_key"]: row for row in RECLAIMS.rows(db, partition_key=list(partition_keys))}
    return {key: row for key, row in latest.items() if row["state"] != ReclaimState.DROPPED}


def followed(
    reclaim: Row, event_cash: Row, findings: Sequence[Finding], today: date
) -> tuple[Row, list[Finding]]:
    """The reclaim as it stands now, and the event's findings with its case kept decided or reopened."""
    filed = reclaim["basis"]["event_cash"]
    received = min(max(event_cash["refunded"] - Decimal(filed["refunded"]), ZERO), reclaim["amount"])
    own = next((finding for finding in findings if finding.identity == BreakType.AMOUNT_MISMATCH), None)
    if received == reclaim["amount"] or own is None:
        state = ReclaimState.PAID if received == reclaim["amount"] else ReclaimState.DROPPED
        return reclaim | {"received": received, "state": state}, list(findings)
    owed = f"{readable(reclaim['amount'] - received, 2)} {reclaim['currency']}"
    others = [finding for finding in findings if finding is not own]
    if today > reclaim["expected_on"]:
        summary = (
            f"A reclaim of {owed} was expected by {reclaim['expected_on']}, and is overdue. {own.summary}"
        )
        overdue = replace(
            own, summary=summary, figures={**own.figures, "reclaim_overdue": reclaim["expected_on"]}
        )
        return reclaim | {"received": received, "state": ReclaimState.OVERDUE}, [*others, overdue]
    own = replace(own, summary=f"A reclaim of {owed} is expected by {reclaim['expected_on']}. {own.summary}")
    # The decision binds to the figures that it was made on. Refunds are what it expected, so they change
    # none.
    if all(event_cash[name] == Decimal(filed[name]) for name in ("booked", "paid")):
        own = replace(
            own, figures=reclaim["basis"]["figures"], cash=Decimal(reclaim["basis"]["cash"]), messages=()
        )
    wakes = replace(own, identity="reclaim_due", opens_on=reclaim["expected_on"] + timedelta(days=1))
    return reclaim | {"received": received, "state": ReclaimState.OPEN}, [*others, own, wakes]


def open_reclaims(db: Connection) -> list[Row]:
    return select(
        db,
        """
        SELECT market, custodian, coac_event_key, case_id, currency, amount, received,
            amount - received AS outstanding,
               filed_on, $2 - filed_on AS age_days, expected_on, if(expected_on < $2, 'overdue',
                   'open') AS state
        FROM dividend_reclaims WHERE list_contains($1, state) ORDER BY market, custodian, expected_on,
            coac_event_key
        """,
        [list(_OUTSTANDING), clock.today()],
    )

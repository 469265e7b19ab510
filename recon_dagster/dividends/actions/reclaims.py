"""Filing, dropping and listing reclaims: tax that has been claimed back, and is still owed."""

import re
from datetime import date, timedelta
from decimal import Decimal

from recon_dagster.casebook.models import Case, Decision
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.money import ZERO, cash_text
from recon_dagster.dividends.models import ReclaimState
from recon_dagster.dividends.tables import RECLAIMS
from recon_dagster.engine.contract import Step
from recon_dagster.warehouse.tables import Connection, Row, select

_TYPED = re.compile(r"(?:(\d+(?:\.\d+)?)\s*[\s;]\s*)?(\d{4}-\d\d-\d\d)")
_OUTSTANDING = [ReclaimState.OPEN.value, ReclaimState.OVERDUE.value]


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
            f"At most {cash_text(whole, case.currency)} can be reclaimed: that is the difference."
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
    outstanding = RECLAIMS.rows(step.db, case_id=case.case_id, state=_OUTSTANDING)
    RECLAIMS.upsert(step.db, [row | {"state": ReclaimState.DROPPED} for row in outstanding])


def open_reclaims(db: Connection) -> list[Row]:
    query = """
        SELECT market, custodian, coac_event_key, case_id, currency, amount, received,
               amount - received AS outstanding, filed_on, $2 - filed_on AS age_days, expected_on,
               if(expected_on < $2, 'overdue', 'open') AS state
        FROM dividend_reclaims WHERE list_contains($1, state)
        ORDER BY market, custodian, expected_on, coac_event_key
    """
    return select(db, query, [_OUTSTANDING, clock.today()])

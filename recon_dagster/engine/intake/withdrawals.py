"""Withdrawing a delivery. Its cases close with it, so much cash behind them needs a second person."""

from collections import defaultdict
from decimal import Decimal

from recon_dagster.casebook import decisions
from recon_dagster.casebook.cases import case_id_for, get_case
from recon_dagster.casebook.models import Case, CaseState, Decision, Finding, Severity
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import CASES
from recon_dagster.core.errors import ReconError
from recon_dagster.core.money import cash_text
from recon_dagster.core.text import printable
from recon_dagster.engine.cases.answering import delivery_place
from recon_dagster.engine.contract import Action, Step, Workspace
from recon_dagster.engine.intake.deliveries import get_delivery
from recon_dagster.engine.intake.delivery_cases import file_findings, sync_delivery_cases
from recon_dagster.engine.intake.recording import recording
from recon_dagster.warehouse.tables import select
from recon_dagster.workspace.tables import Delivery, DeliveryState

_KIND = "withdrawal"


def withdraw(workspace: Workspace, delivery_id: int, reason: str, actor: str) -> str:
    """The delivery stops counting, and its rows and archived file stay. Returns what happened, in words.

    Above the threshold it opens a case. A second person confirms that, or asks for the same withdrawal.
    """
    if not (reason := printable(reason).strip()):
        raise ReconError("Withdrawing a delivery needs a reason.")
    with workspace.warehouse.transaction() as db:
        step = Step(workspace, db, actor)
        delivery = _withdrawable(step, delivery_id)
        name, place = f"{delivery.folder}/{delivery.file_name}", f"~{_KIND} {delivery_id}"
        case_id = case_id_for(delivery.workflow, place, _KIND)
        if CASES.rows(db, case_id=case_id, state=CaseState.AWAITING_CONFIRMATION.value):
            case = get_case(db, case_id)
            decision = decisions.enact(db, case, decisions.confirm(db, case, reason, actor), settles=False)
            _carry_out(step, case, decision)
        elif decisions.is_above_threshold(
            cash := _cash_resting_on(step, delivery), workspace.settings(CasebookSettings)
        ):
            amounts = ", ".join(cash_text(amount, code) for code, amount in cash.items())
            summary = f"This delivery is to be withdrawn. Cases over {amounts} rest on it."
            figures = {"delivery_id": delivery_id, "cash": cash}
            finding = Finding(
                _KIND, _KIND, name, Severity.MAJOR, summary, figures, actions={WITHDRAW.name: {}}
            )
            file_findings(step, delivery.workflow, place, [finding])
            decisions.propose(db, get_case(db, case_id), WITHDRAW.name, "", reason, actor)
            return f"{name} still counts: a second person must confirm case {case_id} to withdraw it."
        else:
            _stop_counting(step, delivery, reason)
    return f"Withdrew {delivery.file_name}."


def close_request(step: Step, case: Case) -> None:
    file_findings(step, case.workflow, case.partition_key, [])


def _withdrawable(step: Step, delivery_id: int) -> Delivery:
    delivery = get_delivery(step.db, delivery_id)
    counts = delivery.state in (DeliveryState.LOADED, DeliveryState.REFUSED)
    if not counts or delivery.workflow not in step.workspace.workflows:
        raise ReconError(f"Delivery {delivery_id} is {delivery.state}, so no result depends on it.")
    return delivery


def _cash_resting_on(step: Step, delivery: Delivery) -> dict[str, Decimal]:
    """Of the cases in its partitions, decided ones too, and of the questions that it raises."""
    affected = step.workspace.workflows[delivery.workflow].intake.affected
    places = [*delivery.partition_keys, *(affected(step.db, delivery) if affected else ())]
    values = [delivery.workflow, [*places, delivery_place(delivery.delivery_id)]]
    here = "IN (SELECT unnest(?::VARCHAR[]))"
    cash: defaultdict[str, Decimal] = defaultdict(Decimal)
    for currency, amount in step.db.execute(
        f"SELECT currency, sum(cash) FROM cases WHERE workflow = ? AND partition_key {here} "
        "AND state != 'closed' AND cash IS NOT NULL GROUP BY currency",
        values,
    ).fetchall():
        cash[currency or ""] += amount
    for row in select(
        step.db, f"SELECT question FROM raised_questions WHERE workflow = ? AND place {here}", values
    ):
        for currency, amount in row["question"]["cash"].items():
            cash[currency] += Decimal(amount)
    return dict(sorted(cash.items()))


def _carry_out(step: Step, case: Case, decision: Decision) -> None:
    _stop_counting(step, _withdrawable(step, case.figures["delivery_id"]), decision.reason)
    close_request(step, case)


def _stop_counting(step: Step, delivery: Delivery, reason: str) -> None:
    workflow = step.workspace.workflows[delivery.workflow]
    with recording(step, workflow, [delivery]) as recorder:
        recorder.set_state(delivery, DeliveryState.WITHDRAWN, reason)
    sync_delivery_cases(step, workflow.name)


WITHDRAW = Action(
    "withdraw",
    "Withdraw",
    "The delivery stops counting.",
    settles=False,
    effect=_carry_out,
    turned_down=close_request,
)

"""Looking deliveries up, and changing one outside intake."""

from recon_dagster.core.errors import ReconError
from recon_dagster.intake.models import DELIVERIES, Delivery, DeliveryState
from recon_dagster.pipeline.contract import Parsed, Step, Workflow
from recon_dagster.pipeline.delivery_cases import DELIVERY_CASES, delivery_findings, file_findings
from recon_dagster.pipeline.register import registering
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Connection


def load(step: Step, workflow: Workflow, delivery: Delivery, parsed: Parsed) -> Delivery:
    """For a workflow that has come to read one of its files differently."""
    with registering(step, workflow, [delivery]) as register:
        return register.load(delivery, parsed)


def withdraw(workspace: Workspace, delivery_id: int, reason: str, actor: str) -> Delivery:
    """The delivery stops counting. Its rows and its archived file stay."""
    if not reason.strip():
        raise ReconError("Withdrawing a delivery needs a reason.")
    with workspace.warehouse.transaction() as db:
        delivery = get_delivery(db, delivery_id)
        can_withdraw = delivery.state in (DeliveryState.LOADED, DeliveryState.REFUSED)
        if not can_withdraw or delivery.workflow not in workspace.workflows:
            raise ReconError(f"Delivery {delivery_id} is {delivery.state}, so no result depends on it.")
        step, workflow = Step(workspace, db, actor), workspace.workflows[delivery.workflow]
        with registering(step, workflow, [delivery]) as register:
            withdrawn = register.set_state(delivery, DeliveryState.WITHDRAWN, reason.strip())
        file_findings(step, workflow.name, DELIVERY_CASES, delivery_findings(workspace, db, workflow.name))
    return withdrawn


def get_delivery(db: Connection, delivery_id: int) -> Delivery:
    if rows := DELIVERIES.rows(db, delivery_id=delivery_id):
        return Delivery(**rows[0])
    raise ReconError(f"There is no delivery {delivery_id}. `recon deliveries` lists them.")


def loaded_deliveries(db: Connection, workflow: str) -> list[Delivery]:
    """Those that count, in the order in which they apply."""
    rows = DELIVERIES.rows(db, workflow=workflow, state=DeliveryState.LOADED.value)
    return sorted((Delivery(**row) for row in rows), key=lambda delivery: delivery.position)

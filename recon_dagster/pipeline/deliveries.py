"""Looking deliveries up, and changing one outside intake."""

from recon_dagster.core.errors import ReconError
from recon_dagster.intake.models import DELIVERIES, Delivery, DeliveryState
from recon_dagster.pipeline.contract import Parsed, Step, Workflow
from recon_dagster.pipeline.register import registering
from recon_dagster.warehouse.tables import Connection


def load(step: Step, workflow: Workflow, delivery: Delivery, parsed: Parsed) -> Delivery:
    """For a workflow that has come to read one of its files differently."""
    with registering(step, workflow, [delivery]) as register:
        return register.load(delivery, parsed)


def get_delivery(db: Connection, delivery_id: int) -> Delivery:
    if rows := DELIVERIES.rows(db, delivery_id=delivery_id):
        return Delivery(**rows[0])
    raise ReconError(f"There is no delivery {delivery_id}. `recon deliveries` lists them.")


def loaded_deliveries(db: Connection, workflow: str) -> list[Delivery]:
    """Those that count, in the order in which they apply."""
    rows = DELIVERIES.rows(db, workflow=workflow, state=DeliveryState.LOADED.value)
    return sorted((Delivery(**row) for row in rows), key=lambda delivery: delivery.position)

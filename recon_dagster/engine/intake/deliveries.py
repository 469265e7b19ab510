"""Looking deliveries up, and changing one outside intake."""

from recon_dagster.core.errors import ReconError
from recon_dagster.engine.contract import Parsed, Step, Workflow
from recon_dagster.engine.intake.recording import recording
from recon_dagster.warehouse.tables import Connection
from recon_dagster.workspace.tables import DELIVERIES, Delivery, DeliveryState


def load(step: Step, workflow: Workflow, delivery: Delivery, parsed: Parsed) -> Delivery:
    """For a workflow that has come to read one of its files differently."""
    with recording(step, workflow, [delivery]) as recorder:
        return recorder.load(delivery, parsed)


def get_delivery(db: Connection, delivery_id: int) -> Delivery:
    if rows := DELIVERIES.rows(db, delivery_id=delivery_id):
        return Delivery(**rows[0])
    raise ReconError(f"There is no delivery {delivery_id}. `recon deliveries` lists them.")


def loaded_deliveries(db: Connection, workflow: str) -> list[Delivery]:
    """Those that count, in the order in which they apply."""
    rows = DELIVERIES.rows(db, workflow=workflow, state=DeliveryState.LOADED.value)
    return sorted((Delivery(**row) for row in rows), key=lambda delivery: delivery.position)

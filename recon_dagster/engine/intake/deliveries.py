"""Looking deliveries up."""

from recon_dagster.core.errors import ReconError
from recon_dagster.warehouse.tables import Connection
from recon_dagster.workspace.tables import DELIVERIES, Delivery, DeliveryState


def get_delivery(db: Connection, delivery_id: int) -> Delivery:
    if rows := DELIVERIES.rows(db, delivery_id=delivery_id):
        return Delivery(**rows[0])
    raise ReconError(f"There is no delivery {delivery_id}. `recon deliveries` lists them.")


def loaded_deliveries(db: Connection, workflow: str) -> list[Delivery]:
    """Those that count, in the order in which they apply."""
    rows = DELIVERIES.rows(db, workflow=workflow, state=DeliveryState.LOADED.value)
    return sorted((Delivery(**row) for row in rows), key=lambda delivery: delivery.position)

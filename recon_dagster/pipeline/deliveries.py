"""Recording what became of a delivery, with its rows, pending partitions and audit entry."""

from dataclasses import replace

from recon_dagster.casebook import audit
from recon_dagster.core.errors import ReconError
from recon_dagster.intake.models import DELIVERIES, Delivery, DeliveryState
from recon_dagster.intake.pending import add_partitions, mark_pending, request_fetches
from recon_dagster.pipeline.contract import Parsed, Step, Workflow
from recon_dagster.pipeline.delivery_cases import DELIVERY_CASES, delivery_findings, file_findings
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Connection, select


def load(step: Step, workflow: Workflow, delivery: Delivery, parsed: Parsed) -> Delivery:
    """Stores a file's rows, in place of any from an earlier reading of it."""
    db = step.db
    was_loaded = delivery.state == DeliveryState.LOADED
    delivery = replace(delivery, scope=f"{delivery.folder}:{parsed.period}")
    if not was_loaded and (original := _original(db, delivery, parsed.adds_up)):
        note = f"The same bytes as delivery {original.delivery_id} ({original.file_name})."
        return set_state(step, workflow, delivery, DeliveryState.DUPLICATE, note)
    for table in workflow.sources:
        if was_loaded or delivery.partition_keys:
            table.delete(db, "delivery_id", [delivery.delivery_id])
        if rows := parsed.rows.get(table):
            table.insert(db, rows, delivery_id=delivery.delivery_id)
    if parsed.store:
        parsed.store(db, delivery.delivery_id)
    add_partitions(db, workflow.name, parsed.partitions)
    request_fetches(db, workflow.name, parsed.fetches)
    delivery = replace(delivery, partition_keys=list(parsed.partitions))
    return set_state(step, workflow, delivery, DeliveryState.LOADED, parsed.warning)


def set_state(
    step: Step, workflow: Workflow, delivery: Delivery, state: DeliveryState, note: str
) -> Delivery:
    changed = replace(delivery, state=state, note=note)
    DELIVERIES.upsert(step.db, [changed])
    if delivery.state == DeliveryState.LOADED != state:
        mark_pending(step.db, workflow.name, delivery.partition_keys)
    if workflow.affected and DeliveryState.LOADED in (delivery.state, state):
        mark_pending(step.db, workflow.name, workflow.affected(step.db, changed))
    if (delivery.state, delivery.note) != (state, note):
        detail = {"delivery_id": delivery.delivery_id, "sha256": delivery.sha256, "note": note}
        subject = f"{delivery.folder}/{delivery.file_name}"
        audit.record(step.db, [audit.Entry(f"delivery_{state}", workflow.name, subject, detail, step.actor)])
    return changed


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
        withdrawn = set_state(step, workflow, delivery, DeliveryState.WITHDRAWN, reason.strip())
        file_findings(step, workflow.name, DELIVERY_CASES, delivery_findings(workspace, db, workflow.name))
    return withdrawn


def get_delivery(db: Connection, delivery_id: int) -> Delivery:
    if rows := DELIVERIES.rows(db, delivery_id=delivery_id):
        return Delivery(**rows[0])
    raise ReconError(f"There is no delivery {delivery_id}. `recon deliveries` lists them.")


def loaded_deliveries(db: Connection, workflow: str) -> list[Delivery]:
    """Those that count, in the order in which they apply."""
    rows = DELIVERIES.rows(db, workflow=workflow, state=DeliveryState.LOADED.value)
    return sorted((Delivery(**row) for row in rows), key=lambda delivery: delivery.order)


def _original(db: Connection, delivery: Delivery, adds_up: bool) -> Delivery | None:
    rows = select(
        db,
        """
        FROM deliveries WHERE workflow = $1 AND scope = $2 AND state = 'loaded'
        QUALIFY sha256 = $3
            AND ($4 OR row_number() OVER (ORDER BY modified_at DESC, file_name DESC, delivery_id DESC) = 1)
        """,
        [delivery.workflow, delivery.scope, delivery.sha256, adds_up],
    )
    return Delivery(**rows[0]) if rows else None

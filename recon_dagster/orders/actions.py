"""The ways to decide an order's case."""

from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, Case, Decision
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.money import ZERO
from recon_dagster.engine.contract import Action, Step
from recon_dagster.orders.models.labels import SubType
from recon_dagster.orders.readers.stored import load_order, related_partitions
from recon_dagster.orders.rules.disposition import CHANGE, REJECT, REPLACE, parse_change
from recon_dagster.orders.tables import NAME
from recon_dagster.warehouse.tables import Connection
from recon_dagster.workspace.pending import mark_pending


def _validate_change(case: Case, value: str) -> None:
    amount, unit = parse_change(value)
    if case.kind == SubType.UNIT:
        units = list(case.figures["units"])
        if not amount or unit not in units:
            sold_in = " or ".join(units)
            raise ReconError(f'Give a quantity in {sold_in}, such as "12 {units[0]}"; not {quoted(value)}.')
    elif case.kind == SubType.QUANTITY:
        if not amount or unit not in ("", case.figures["uom"]):
            raise ReconError(f"Give a quantity above 0 in the line's unit, such as 24; not {quoted(value)}.")
    elif not amount or unit:
        raise ReconError(f"Give the price of one unit, above 0, such as 9.25; not {quoted(value)}.")


def _value_moved(db: Connection, case: Case, value: str) -> dict[str, Decimal]:
    """What a new quantity or price changes, or else the worth of the line or order that is decided on."""
    order = load_order(db, case.partition_key, case.detail["order_position"])
    if order is None:
        return {}
    position, (amount, _) = case.detail.get("line_position"), parse_change(value)
    moved = ZERO
    for line in order.lines[position - 1 : position] if position else order.lines:
        quantity, price = line.quantity or ZERO, line.unit_price or ZERO
        if amount is not None and case.kind == SubType.PRICE:
            price -= amount
        elif amount is not None and case.kind == SubType.QUANTITY:
            quantity -= amount
        moved += abs(quantity * price)
    return {case.currency or order.currency or "": moved}


def _revisit_other_versions(step: Step, case: Case, _: Decision) -> None:
    mark_pending(step.db, NAME, related_partitions(step.db, case.partition_key))


ACTIONS = (
    Action(
        ACCEPT,
        "Accept",
        "Let it stand as ordered. A line with a wrong item stays rejected, and a repeated order unfilled.",
    ),
    Action(
        REJECT,
        "Reject",
        "Reject the line, or every line if the case is about the whole order.",
        cash=lambda db, case, _: _value_moved(db, case, ""),
    ),
    Action(
        CHANGE,
        "Change",
        "Accept the line with another quantity, unit or price.",
        value_label="New quantity, quantity and unit, or price",
        cash=_value_moved,
        validate=_validate_change,
    ),
    Action(
        REPLACE,
        "Treat as replacement",
        "Supersede the earlier order with this one, and classify this one.",
        cash=lambda db, case, _: _value_moved(db, case, ""),
        effect=_revisit_other_versions,
        undo=_revisit_other_versions,
    ),
)

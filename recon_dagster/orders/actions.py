"""The ways to decide an order's case."""

from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, Case, Decision
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.intake.pending import mark_pending
from recon_dagster.orders.labels import SubType
from recon_dagster.orders.models import parse_amount
from recon_dagster.orders.storage import related_partitions
from recon_dagster.orders.tables import NAME
from recon_dagster.pipeline.contract import Action, Step

REJECT = "reject"
CHANGE = "change"
REPLACE = "replace"


def parse_change(value: str) -> tuple[Decimal | None, str]:
    """An amount, and the unit after it if there is one."""
    amount, _, unit = value.strip().partition(" ")
    return parse_amount(amount), unit.strip().upper()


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
    elif amount is None or unit:
        raise ReconError(f"Give the price of one unit, such as 9.25; not {quoted(value)}.")


def _revisit_other_versions(step: Step, case: Case, _: Decision) -> None:
    mark_pending(step.db, NAME, related_partitions(step.db, case.partition_key))


ACTIONS = (
    Action(
        ACCEPT,
        "Accept",
        "Let it stand as ordered. A line with a wrong item stays rejected, and a duplicate stays unfilled.",
    ),
    Action(REJECT, "Reject", "Reject the line, or every line if the case is about the whole order."),
    Action(
        CHANGE,
        "Change",
        "Accept the line with another quantity, unit or price.",
        value_label="New quantity, quantity and unit, or price",
        validate=_validate_change,
    ),
    Action(
        REPLACE,
        "Treat as replacement",
        "Supersede the earlier order with this one, and classify this one.",
        effect=_revisit_other_versions,
        undo=_revisit_other_versions,
    ),
)

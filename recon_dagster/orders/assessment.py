"""All that the rules say about one order, before any person has. `recon check` and the pipeline share it."""

from collections.abc import Sequence
from dataclasses import dataclass

from recon_dagster.orders.history import Place, differs
from recon_dagster.orders.identify import Catalogue
from recon_dagster.orders.labels import Origin, ProblemKind, Standing
from recon_dagster.orders.models import Order, Problem
from recon_dagster.orders.routing import route
from recon_dagster.orders.routing.models import Policy, Routed
from recon_dagster.orders.rules import Detection, detect
from recon_dagster.orders.settings import OrdersSettings


@dataclass(frozen=True)
class Basis:
    """What the master and the settings made of an order. Its 855 fixes this for good."""

    detection: Detection
    policy: Policy


@dataclass(frozen=True)
class Assessment:
    order: Order
    place: Place
    basis: Basis | None  # None if the order is not current, or there is no master to compare it with
    routed: Sequence[Routed]
    problems: Sequence[Problem]  # those that a person must decide on, other than being a repeat

    @property
    def lacks_master(self) -> bool:
        return self.basis is None and self.place.standing is Standing.CURRENT


def assess(
    order: Order,
    place: Place,
    catalogue: Catalogue | None,
    settings: OrdersSettings,
    fixed: Basis | None = None,
) -> Assessment:
    """With `fixed`, next month's price list does not hold an order that was answered this month."""
    if place.standing is not Standing.CURRENT:
        return Assessment(order, place, None, (), _problems_when_not_current(order, place))
    basis = fixed or _basis(order, catalogue, settings)
    if basis is None:
        return Assessment(order, place, None, (), order.problems)
    routed = [route(mismatch, basis.policy) for mismatch in basis.detection.mismatches]
    return Assessment(order, place, basis, routed, [*order.problems, *basis.detection.problems])


def repeat_problem(repeat: Order, earlier: Order) -> Problem:
    if earlier.cancels and not repeat.cancels:
        message = "This order was cancelled earlier, and has now come again."
    elif differs(repeat, earlier):
        message = "This order has come before, with other content."
    else:
        message = "This order has come before, with the same content."
    return Problem(ProblemKind.DUPLICATE, message)


def _basis(order: Order, catalogue: Catalogue | None, settings: OrdersSettings) -> Basis | None:
    policy = Policy(settings.max_discount_pct)
    if order.origin is Origin.EVENTS:
        return Basis(Detection([event.mismatch for event in order.events]), policy)
    return Basis(detect(order, catalogue, settings.currency), policy) if catalogue else None


def _problems_when_not_current(order: Order, place: Place) -> list[Problem]:
    if place.successor or place.standing is Standing.DUPLICATE:
        return []
    unknown = Problem(ProblemKind.UNKNOWN_ORDER, "This cancels an order that has not been delivered here.")
    return [*order.problems, *[unknown] * place.cancels_nothing]

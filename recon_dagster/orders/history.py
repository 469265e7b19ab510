"""Which of the orders with one sender and PO number counts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from recon_dagster.orders.labels import Origin, Standing
from recon_dagster.orders.models import Order

Address = tuple[str, int]  # an order's source and position
ChosenReplacement = Callable[[Order, Order], bool]


@dataclass
class Place:
    standing: Standing
    repeats: Order | None = None  # stays set when a person makes the repeat a replacement
    successor: Order | None = None  # what superseded it, or came whole after it came truncated
    cancels_nothing: bool = False


def place_orders(
    orders: Iterable[Order], is_chosen: ChosenReplacement = lambda repeat, earlier: False
) -> dict[Address, Place]:
    """`orders` come in order of arrival. `is_chosen` says whether a person made a repeat a replacement."""
    places = {}
    versions = defaultdict(list)
    for order in orders:
        if order.origin is Origin.X12 and order.po_number:
            versions[order.key].append(order)
        else:
            places[order.address] = Place(_own_standing(order))
    for related in versions.values():
        places.update(_place_versions(related, is_chosen))
    return places


def differs(repeat: Order, earlier: Order) -> bool:
    if repeat.cancels or earlier.cancels:
        return repeat.cancels != earlier.cancels
    return repeat.content_digest != earlier.content_digest


def _place_versions(orders: Sequence[Order], is_chosen: ChosenReplacement) -> Iterator[tuple[Address, Place]]:
    places = [Place(_own_standing(order)) for order in orders]
    current: tuple[Order, Place] | None = None
    truncated: list[Place] = []
    seen: set[str] = set()
    for order, place in zip(orders, places, strict=True):
        if not order.whole:
            truncated.append(place)
            continue
        while truncated:
            truncated.pop().successor = order
        if current is None:
            place.cancels_nothing = order.cancels
        else:
            earlier, earlier_place = current
            # An old replacement that is sent again must not undo a newer one.
            is_news = order.version not in seen
            if not (is_news and (order.replaces or (order.cancels and not earlier.cancels))):
                place.repeats = earlier
                if not is_chosen(order, earlier):
                    place.standing = Standing.DUPLICATE
                    continue
            earlier_place.standing, earlier_place.successor = Standing.SUPERSEDED, order
        seen.add(order.version)
        current = order, place
    return zip((order.address for order in orders), places, strict=True)


def _own_standing(order: Order) -> Standing:
    if not order.whole:
        return Standing.TRUNCATED
    return Standing.CANCELLATION if order.cancels else Standing.CURRENT

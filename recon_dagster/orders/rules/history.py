"""Which of an order's versions counts. Versions share a sender, a PO number and a release number."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from recon_dagster.core.groups import grouped
from recon_dagster.orders.models.codes import TYPES
from recon_dagster.orders.models.labels import Origin, ProblemKind, Purpose, Standing
from recon_dagster.orders.models.orders import Order, Problem

Address = tuple[str, int]  # an order's source and position
ChosenReplacement = Callable[[Order, Order], bool]


@dataclass
class Place:
    standing: Standing
    repeats: Order | None = None  # stays set when a person makes the repeat a replacement
    successor: Order | None = None  # what superseded it, or came whole after it came truncated
    changes: Order | None = None  # for an 860: the version that it applies to
    beside: Order | None = None  # one that it may repeat, with another release number or other leading zeros
    blanket: Order | None = None  # for a release: the order of its PO number that has no release number
    earlier_releases: Sequence[Order] = ()
    first_release: Order | None = None
    has_events: bool = False
    cancels_nothing: bool = False


def place_orders(
    orders: Iterable[Order], is_chosen: ChosenReplacement = lambda repeat, earlier: False
) -> dict[Address, Place]:
    """`orders` come in order of arrival. `is_chosen` says whether a person made a repeat a replacement."""
    orders = list(orders)
    places = {order.address: Place(_own_standing(order)) for order in orders}
    reported = {(o.sender.upper(), o.po_number.upper()) for o in orders if o.origin is Origin.EVENTS}
    numbered = [order for order in orders if order.origin is Origin.X12 and order.po_number]
    for order in numbered:
        names = {(sender, order.po_number.upper()) for sender in (order.sender.upper(), "")}
        places[order.address].has_events = bool(names & reported)
    for related in grouped(numbered, lambda order: order.key).values():
        versions = _Versions(places, is_chosen)
        for order in related:
            versions.add(order)
        versions.link_releases()
    _link_respelt(numbered, places)
    return places


def _link_respelt(orders: Iterable[Order], places: dict[Address, Place]) -> None:
    """A gateway may pad the PO number of an order that it sends again."""
    first: dict[object, Order] = {}
    for order in (order for order in orders if places[order.address].standing is Standing.CURRENT):
        name = order.sender.upper(), order.po_number.upper().lstrip("0"), order.release_key
        if (earlier := first.setdefault(name, order)) is not order:
            places[order.address].beside = earlier


def differs(repeat: Order, earlier: Order) -> bool:
    if repeat.cancels or earlier.cancels:
        return repeat.cancels != earlier.cancels
    return repeat.content_digest != earlier.content_digest


def check_history(order: Order, place: Place) -> Iterator[Problem]:
    """The reasons to hold a current order that come from its purpose and its other versions."""
    kind = TYPES.get(order.order_type)
    if order.asks_for is Purpose.HOLD:
        yield Problem(
            ProblemKind.NOT_FIRM, f"The buyer has put this order on hold (purpose {order.purpose})."
        )
    if (order.asks_for is Purpose.PARTIAL or kind == "partial") and not (place.repeats or place.changes):
        yield Problem(
            ProblemKind.NOT_FIRM, "This is marked as a change, and may list the changed lines alone."
        )
    if kind == "estimate":
        message = (
            f"This blanket order ({order.order_type}) commits the buyer to no quantity. Only its releases do."
        )
        yield Problem(ProblemKind.NOT_FIRM, message)
    if place.beside:
        message = f"This may be a revision of {place.beside.title}. If it is accepted, both are filled."
        yield Problem(ProblemKind.DUPLICATE, message)
    if place.has_events:
        yield Problem(
            ProblemKind.NOT_AGREED, "Mismatch events were delivered for this order. See their cases."
        )


class _Versions:
    """The orders with one sender and PO number, added in order of arrival."""

    def __init__(self, places: dict[Address, Place], is_chosen: ChosenReplacement) -> None:
        self._places, self._is_chosen = places, is_chosen
        self._current: dict[str, Order] = {}  # by release
        self._truncated: dict[object, list[Order]] = defaultdict(list)
        self._early_changes: dict[str, list[Order]] = defaultdict(list)
        self._seen: set[object] = set()

    def add(self, order: Order) -> None:
        place, release = self._places[order.address], order.release_key
        copy_of = release, order.set_type, order.asks_for is Purpose.INFORMATION
        if not order.whole:
            self._truncated[copy_of].append(order)
            return
        for cut in self._truncated.pop(copy_of, ()):
            self._places[cut.address].successor = order
        if place.standing is Standing.INFORMATION:
            return
        # The first release did not look at release numbers.
        earlier = (
            next(iter(self._current.values()), None)
            if order.keeps_first_reading
            else self._current.get(release)
        )
        if order.is_change and (earlier is None or earlier.cancels):
            self._early_changes[release] += [order] * (earlier is None)
        elif earlier is None:
            place.cancels_nothing, place.beside = order.cancels, self._rival(order)
            self._count(order)
            for change in self._early_changes.pop(release, ()):
                self.add(change)
        else:
            self._follow(order, place, earlier)

    def link_releases(self) -> None:
        blanket = self._current.get("")
        releases = [order for release, order in self._current.items() if release and not order.cancels]
        for at, release in enumerate(releases):
            place = self._places[release.address]
            place.blanket, place.earlier_releases = blanket, releases[:at]
        if blanket:
            self._places[blanket.address].first_release = next(iter(releases), None)

    def _follow(self, order: Order, place: Place, earlier: Order) -> None:
        if not self._supersedes(order, earlier):
            place.repeats = earlier
            if not self._is_chosen(order, earlier):
                place.standing = Standing.DUPLICATE
                return
        before = self._places[earlier.address]
        before.standing, before.successor = Standing.SUPERSEDED, order
        if order.is_change:
            place.standing, place.changes, place.beside = _counting(order), earlier, before.beside
        del self._current[earlier.release_key]
        self._count(order)

    def _supersedes(self, order: Order, earlier: Order) -> bool:
        # An old replacement that is sent again must not undo a newer one.
        if _sameness(order) in self._seen:
            return False
        if order.cancels:
            return not earlier.cancels
        is_stale = order.was_sent_before(earlier) and not order.keeps_first_reading
        if is_stale and not order.is_change and order.asks_for is not Purpose.HOLD:
            return False
        is_held = earlier.asks_for is Purpose.HOLD
        if order.asks_for is Purpose.RESUMPTION and (is_held or earlier.cancels):
            return True
        if order.asks_for is Purpose.HOLD:
            return not earlier.cancels
        return order.is_change or order.asks_for is Purpose.REPLACEMENT or is_held

    def _count(self, order: Order) -> None:
        self._seen.add(_sameness(order))
        self._current[order.release_key] = order

    def _rival(self, order: Order) -> Order | None:
        """Some buyers put a revision's number in BEG04, so a release must say that it is one."""
        others = [other for other in self._current.values() if not other.cancels]
        kinds = {TYPES.get(own.order_type) for own in (order, *others)}
        is_release = kinds & {"blanket", "estimate", "release"} and order.asks_for is not Purpose.REPLACEMENT
        return others[-1] if others and not is_release else None


def _sameness(order: Order) -> object:
    """An order that is resumed may have the very content that it had before."""
    return order.version, order.asks_for is Purpose.RESUMPTION


def _own_standing(order: Order) -> Standing:
    if not order.whole:
        return Standing.TRUNCATED
    if order.asks_for is Purpose.INFORMATION:
        return Standing.INFORMATION
    if order.cancels:
        return Standing.CANCELLATION
    return Standing.NOT_APPLIED if order.is_change else _counting(order)


def _counting(order: Order) -> Standing:
    return Standing.TEST if order.is_test else Standing.CURRENT

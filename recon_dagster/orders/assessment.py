"""All that the rules say about one order, before any person has. `recon check` and the pipeline share it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from recon_dagster.casebook.questions import Question
from recon_dagster.orders.codes import TYPES
from recon_dagster.orders.labels import Origin, ProblemKind, Standing
from recon_dagster.orders.master import Master, customer_in
from recon_dagster.orders.models import Line, Mismatch, Order, Problem
from recon_dagster.orders.questions import Asker
from recon_dagster.orders.routing import route
from recon_dagster.orders.routing.models import Policy, Routed
from recon_dagster.orders.rules.changes import apply_change
from recon_dagster.orders.rules.clauses import check_clauses
from recon_dagster.orders.rules.dates import check_dates
from recon_dagster.orders.rules.doubts import Noticed, Unsettled
from recon_dagster.orders.rules.history import Address, Place, check_history, differs
from recon_dagster.orders.rules.identify import Catalogue
from recon_dagster.orders.rules.lines import check_lines
from recon_dagster.orders.rules.parties import Receivers, check_parties
from recon_dagster.orders.rules.payment import check_payment
from recon_dagster.orders.rules.prices import check_prices
from recon_dagster.orders.rules.releases import check_release
from recon_dagster.orders.settings import OrdersSettings


@dataclass(frozen=True)
class Detection:
    mismatches: Sequence[Mismatch] = ()
    problems: Sequence[Problem] = ()  # what else must not pass for agreement


@dataclass(frozen=True)
class Basis:
    """What the master, the settings and the answers made of an order. Its 855 fixes this for good."""

    detection: Detection
    policy: Policy


@dataclass(frozen=True)
class Assessment:
    order: Order  # for an 860 that applies, the whole order after it
    place: Place
    basis: Basis | None  # None if the order does not count, or there is no master to compare it with
    routed: Sequence[Routed]
    problems: Sequence[Problem]  # those that a person must decide on, other than being a repeat
    questions: Sequence[Question] = ()

    @property
    def lacks_master(self) -> bool:
        return self.basis is None and self.place.standing.is_compared

    @property
    def filled_by(self) -> Order | None:
        """A firm blanket order's first release. To fill both would ship the goods twice."""
        is_blanket = self.order.is_firm_blanket and not self.order.keeps_first_reading
        return self.place.first_release if is_blanket else None


class Assessor:
    """`answered_on` gives the basis of an order's first 855, so that a later price list does not hold it."""

    def __init__(
        self,
        master: Master | None,
        settings: OrdersSettings,
        places: Mapping[Address, Place],
        asker: Asker,
        receivers: Receivers,
        answered_on: Callable[[Order], Basis | None] = lambda order: None,
    ) -> None:
        self._catalogue = Catalogue(master) if master else None
        self._currency, self._policy = settings.currency, Policy(settings.max_discount_pct)
        self._places, self._asker, self._answered_on = places, asker, answered_on
        self._receivers = receivers

    def assess(self, delivered: Order) -> Assessment:
        order, place = self._as_changed(delivered), self._places[delivered.address]
        if not place.standing.is_compared:
            return Assessment(order, place, None, (), _problems_when_not_compared(order, place))
        basis = self._answered_on(order)
        questions: list[Question] = []
        if basis is None and order.origin is Origin.EVENTS:
            basis = Basis(Detection([event.mismatch for event in order.events]), self._policy)
        if basis is None and self._catalogue:
            basis, questions = self._compare(order, place, self._catalogue)
        if basis is None:
            return Assessment(order, place, None, (), order.problems)
        routed = [route(mismatch, basis.policy) for mismatch in basis.detection.mismatches]
        return Assessment(
            order, place, basis, routed, [*order.problems, *basis.detection.problems], questions
        )

    def _as_changed(self, delivered: Order) -> Order:
        versions = [delivered]
        while earlier := self._places[versions[-1].address].changes:
            versions.append(earlier)
        order = versions.pop()
        if order.first_prices and not versions:
            return replace(order, lines=list(map(_at_unit_price, order.lines, order.first_prices)))
        for change in reversed(versions):
            order = apply_change(order, change, self._asker.convention(change.sender))
        return order

    def _compare(self, order: Order, place: Place, catalogue: Catalogue) -> tuple[Basis, list[Question]]:
        master = catalogue.master
        blanket = place.blanket and self._as_changed(place.blanket)
        kinds = {TYPES.get(own.order_type) for own in (order, blanket) if own}
        is_release = bool(order.release_key and kinds & {"blanket", "estimate", "release"})
        earlier = list(map(self._as_changed, place.earlier_releases))
        noticed: list[Noticed] = [
            *check_history(order, place),
            *check_lines(order, catalogue, self._currency, is_release=is_release),
            *(check_release(order, blanket, earlier, catalogue) if is_release else ()),
            *self._receivers.check(order),
            *check_parties(order, master),
            *(problem for line in order.lines if line.clauses for problem in check_prices(line)),
            *check_payment(order, customer_in(master.customers, order.sender).terms),
            *check_dates(order),
            *check_clauses(order),
        ]
        doubts = (found for found in noticed if isinstance(found, Unsettled))
        for_review, questions = self._asker.settle(order, master, doubts)
        mismatches = sorted((m for m in noticed if isinstance(m, Mismatch)), key=lambda m: m.position)
        problems = [*(found for found in noticed if isinstance(found, Problem)), *for_review]
        return Basis(Detection(mismatches, list(dict.fromkeys(problems))), self._policy), questions


def repeat_problem(repeat: Order, earlier: Order) -> Problem:
    if earlier.cancels and not repeat.cancels:
        message = "This order was cancelled earlier, and has now come again."
    elif repeat.is_change:
        message = "This change has come before."
    elif differs(repeat, earlier) and repeat.was_sent_before(earlier):
        message = "This version was sent before the one that counts, and has other content."
    elif differs(repeat, earlier):
        message = "This order has come before, with other content."
    else:
        message = "This order has come before, with the same content."
    return Problem(ProblemKind.DUPLICATE, message)


def _at_unit_price(line: Line, price: Decimal | None) -> Line:
    return line if line.unit_price == price else replace(line, price=price, price_basis="")


def _problems_when_not_compared(order: Order, place: Place) -> list[Problem]:
    if place.successor or place.standing in (Standing.DUPLICATE, Standing.INFORMATION):
        return []
    if place.standing is Standing.NOT_APPLIED:
        message = "This changes an order that has not been delivered here, or has been cancelled."
        return [*order.problems, Problem(ProblemKind.UNKNOWN_ORDER, message)]
    unknown = Problem(ProblemKind.UNKNOWN_ORDER, "This cancels an order that has not been delivered here.")
    return [*order.problems, *[unknown] * place.cancels_nothing]

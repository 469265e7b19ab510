"""Runs every rule on one order, before any decision. `recon check` and the pipeline share it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from recon_dagster.casebook.questions import Question
from recon_dagster.orders.models.codes import TYPES
from recon_dagster.orders.models.doubts import Noticed, Unsettled
from recon_dagster.orders.models.labels import Origin, ProblemKind, Standing
from recon_dagster.orders.models.master import Master, customer_in
from recon_dagster.orders.models.orders import Line, Mismatch, Order, Problem
from recon_dagster.orders.rules.changes import apply_change
from recon_dagster.orders.rules.clauses import check_clauses
from recon_dagster.orders.rules.dates import check_dates
from recon_dagster.orders.rules.history import Address, Place, check_history, differs
from recon_dagster.orders.rules.identify import Catalogue
from recon_dagster.orders.rules.lines import check_lines
from recon_dagster.orders.rules.parties import Receivers, check_parties
from recon_dagster.orders.rules.payment import check_payment
from recon_dagster.orders.rules.prices import check_prices
from recon_dagster.orders.rules.questions import Asker
from recon_dagster.orders.rules.releases import check_release
from recon_dagster.orders.rules.routing import route
from recon_dagster.orders.rules.routing.models import Policy, Routed
from recon_dagster.orders.settings import OrdersSettings


@dataclass(frozen=True)
class Detection:
    mismatches: Sequence[Mismatch] = ()
    problems: Sequence[Problem] = ()  # what else must not pass for agreement


@dataclass(frozen=True)
class Basis:
    """What the master, the settings and the answers made of an order. Once it has an 855, this is kept."""

    detection: Detection
    policy: Policy


@dataclass(frozen=True)
class Assessment:
    """Of the other orders that it names, it has the headers alone."""

    order: Order  # for an 860 that applies, the whole order after it
    standing: Standing
    repeats: Order | None
    successor: Order | None
    filled_by: Order | None  # a firm blanket order's first release: to fill both would ship the goods twice
    basis: Basis | None  # None if the order does not count, or there is no master to compare it with
    problems: Sequence[Problem]  # those that a person must decide on, other than being a repeat
    questions: Sequence[Question]
    routed: Sequence[Routed] = ()  # the mismatches, once the recipes have run

    @property
    def mismatches(self) -> Sequence[Mismatch]:
        return self.basis.detection.mismatches if self.basis else ()

    @property
    def lacks_master(self) -> bool:
        return self.basis is None and self.standing.is_compared

    def with_routes(self) -> "Assessment":
        return replace(self, routed=[route(m, self.basis.policy) for m in self.mismatches if self.basis])


@dataclass
class Assessor:
    """`answered_on` gives the basis of an order's first 855, so that a later price list does not hold it."""

    master: Master | None
    settings: OrdersSettings
    places: Mapping[Address, Place]
    asker: Asker
    receivers: Receivers
    answered_on: Callable[[Order], Basis | None] = lambda order: None

    def __post_init__(self) -> None:
        self._catalogue = self.master and Catalogue(self.master)
        self._policy = Policy(self.settings.max_discount_pct)

    def assess(self, delivered: Order) -> Assessment:
        order, place = self._as_changed(delivered), self.places[delivered.address]
        basis, questions = self._basis(order, place) if place.standing.is_compared else (None, [])
        is_blanket = order.is_firm_blanket and not order.keeps_first_reading
        return Assessment(
            order,
            place.standing,
            repeats=_header(place.repeats),
            successor=_header(place.successor),
            filled_by=_header(place.first_release) if is_blanket else None,
            basis=basis,
            problems=[*_own_problems(order, place), *(basis.detection.problems if basis else ())],
            questions=questions,
        )

    def _basis(self, order: Order, place: Place) -> tuple[Basis | None, list[Question]]:
        if answered := self.answered_on(order):
            return self._within_blanket(order, place, answered), []
        if order.origin is Origin.EVENTS:
            return Basis(Detection([event.mismatch for event in order.events]), self._policy), []
        return self._compare(order, place, self._catalogue) if self._catalogue else (None, [])

    def _within_blanket(self, order: Order, place: Place, answered: Basis) -> Basis:
        """A blanket order may come, or be cut, after its releases were answered."""
        if not (place.blanket and order.release_key and self._catalogue) or order.keeps_first_reading:
            return answered
        blanket, earlier = (
            self._as_changed(place.blanket),
            list(map(self._as_changed, place.earlier_releases)),
        )
        problems = answered.detection.problems
        known = {(problem.kind, problem.position) for problem in problems}
        over = [
            problem
            for problem in check_release(order, blanket, earlier, self._catalogue, by_master=False)
            if problem.kind is ProblemKind.NOT_AGREED and (problem.kind, problem.position) not in known
        ]
        return replace(answered, detection=replace(answered.detection, problems=[*problems, *over]))

    def _as_changed(self, delivered: Order) -> Order:
        versions = [delivered]
        while earlier := self.places[versions[-1].address].changes:
            versions.append(earlier)
        order = versions.pop()
        if order.first_prices and not versions:
            return replace(order, lines=list(map(_at_unit_price, order.lines, order.first_prices)))
        for change in reversed(versions):
            order = apply_change(order, change, self.asker.convention(change.sender))
        return order

    def _compare(self, order: Order, place: Place, catalogue: Catalogue) -> tuple[Basis, list[Question]]:
        master = catalogue.master
        blanket = place.blanket and self._as_changed(place.blanket)
        kinds = {TYPES.get(own.order_type) for own in (order, blanket) if own}
        is_release = bool(order.release_key and kinds & {"blanket", "estimate", "release"})
        earlier = list(map(self._as_changed, place.earlier_releases))
        noticed: list[Noticed] = [
            *check_history(order, place),
            *check_lines(order, catalogue, self.settings.currency, is_release=is_release),
            *(check_release(order, blanket, earlier, catalogue) if is_release else ()),
            *self.receivers.check(order),
            *check_parties(order, master),
            *(problem for line in order.lines if line.clauses for problem in check_prices(line)),
            *check_payment(order, customer_in(master.customers, order.sender).terms),
            *check_dates(order),
            *check_clauses(order),
        ]
        doubts = (found for found in noticed if isinstance(found, Unsettled))
        for_review, questions = self.asker.settle(order, master, doubts)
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


def _header(order: Order | None) -> Order | None:
    return order and replace(order, lines=[], clauses=(), problems=[])


def _own_problems(order: Order, place: Place) -> list[Problem]:
    """Those that need no master. An order that another has taken the place of has none."""
    if place.standing.is_compared:
        return order.problems
    if place.successor or place.standing in (Standing.DUPLICATE, Standing.INFORMATION):
        return []
    if place.standing is Standing.NOT_APPLIED:
        message = "This changes an order that has not been delivered here, or has been cancelled."
        return [*order.problems, Problem(ProblemKind.UNKNOWN_ORDER, message)]
    unknown = Problem(ProblemKind.UNKNOWN_ORDER, "This cancels an order that has not been delivered here.")
    return [*order.problems, *[unknown] * place.cancels_nothing]

"""Whether an order's dates can be kept. Today plays no part, so the same input gives the same result."""

from collections.abc import Iterator, Sequence
from datetime import date

from recon_dagster.core.errors import quoted
from recon_dagster.formats.x12.values import parse_day
from recon_dagster.orders.models.codes import DATES
from recon_dagster.orders.models.labels import ProblemKind
from recon_dagster.orders.models.orders import Clause, Order, Problem

_QUALIFIERS_AT = {"DTM": (1,), "SCH": (5, 8)}
_NAMES = {"earliest": "first day", "latest": "last day", "wanted": "requested day"}
_Dated = tuple[str, date | None, Clause]  # what the day means, the day, and where it stands


def check_dates(order: Order) -> Iterator[Problem]:
    ordered_on = order.day
    if ordered_on is None:
        yield Problem(ProblemKind.DATE, f"The order's date, {quoted(order.ordered_on)}, is not a date.")
    of_order = list(_dates(order.clauses))
    for line, clauses in order.clauses_by_line():
        own = list(_dates(clauses))
        # A line's own dates take the place of the header's of that meaning.
        inherited = [dated for dated in of_order if dated[0] not in {meaning for meaning, _, _ in own}]
        for message in _faults(own, inherited, ordered_on, order.sent_on) if own else ():
            yield Problem(ProblemKind.DATE, message, line.position if line else 0)


def _dates(clauses: Sequence[Clause]) -> Iterator[_Dated]:
    for clause in clauses:
        for at in _QUALIFIERS_AT.get(clause.id, ()):
            if (meaning := DATES.get(clause.code(at), "")) in _NAMES:
                # A DTM may give its day in DTM06 instead, with the format in DTM05.
                text = clause.value(at + 1) or (clause.value(6) if clause.id == "DTM" else "")
                first, *last = text.split("-") if clause.code(5) == "RD8" else [text]
                yield meaning, parse_day(last[0] if last and meaning != "earliest" else first), clause


def _faults(
    own: Sequence[_Dated], inherited: Sequence[_Dated], ordered_on: date | None, sent_on: date | None
) -> Iterator[str]:
    for meaning, day, clause in own:
        if day is None:
            yield f"{clause.text} has no date that can be read."
        elif meaning != "earliest" and ordered_on and day < ordered_on:
            yield f"The {_NAMES[meaning]}, {day} ({clause.text}), is before the order's date, {ordered_on}."
        elif meaning == "latest" and sent_on and day < sent_on:
            yield f"The last day, {day} ({clause.text}), had passed when this was sent on {sent_on}."
    days = [(meaning, day) for meaning, day, _ in (*own, *inherited) if day]
    # Shipping and delivery each have a window, so only the widest reading is held against the order.
    first = min((day for meaning, day in days if meaning == "earliest"), default=date.min)
    last = max((day for meaning, day in days if meaning == "latest"), default=date.max)
    if first > last:
        yield f"The first day, {first}, is after the last day, {last}."

"""Whether an order's dates can be kept. Today plays no part, so the same input gives the same result."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from recon_dagster.core.errors import quoted
from recon_dagster.formats.x12.values import parse_day
from recon_dagster.orders.models.codes import DATE_STAGES, DATES, TYPES
from recon_dagster.orders.models.labels import ProblemKind
from recon_dagster.orders.models.orders import Clause, Order, Problem

_QUALIFIERS_AT = {"DTM": (1,), "SCH": (5, 8)}
_NAMES = {"earliest": "first day", "latest": "last day", "wanted": "requested day"}
# "Cancel after" often ends the shipping window, and the goods then still have to travel.
_TRANSIT_DAYS = 14
# A day further ahead is likelier a mistyped year. A blanket order may run for longer.
_YEARS_AHEAD, _BLANKET_YEARS_AHEAD = 3, 15


class _Dated(NamedTuple):
    meaning: str
    stage: str | None  # shipping or delivery, if its code says which
    start: date  # differs from `day` only in a range
    day: date
    clause: Clause

    def __str__(self) -> str:
        return f"{_NAMES[self.meaning]}, {self.day} ({self.clause.text})"


def check_dates(order: Order) -> Iterator[Problem]:
    if order.day is None:
        yield Problem(ProblemKind.DATE, f"The order's date, {quoted(order.ordered_on)}, is not a date.")
    of_order, _ = _dates(order.clauses)
    for line, clauses in order.clauses_by_line():
        own, faults = _dates(clauses)
        if own:
            # A line's own dates take the place of the header's of that meaning.
            meanings = {dated.meaning for dated in own}
            inherited = [dated for dated in of_order if dated.meaning not in meanings]
            faults += _out_of_reach(own, order)
            if len(own) > 1 or (line and of_order):
                faults = faults or [*_contradictions(own, inherited), *_shipped_late(own, of_order)]
        for message in faults:
            yield Problem(ProblemKind.DATE, message, line.position if line else 0)


def _dates(clauses: Sequence[Clause]) -> tuple[list[_Dated], list[str]]:
    """The dates that can be read, and a message for each of the others."""
    dates, unreadable = [], []
    for clause in clauses:
        for at in _QUALIFIERS_AT.get(clause.id, ()):
            if (meaning := DATES.get(code := clause.code(at), "")) in _NAMES:
                # A DTM may give its day in DTM06 instead, with the format in DTM05.
                text = clause.value(at + 1) or (clause.value(6) if clause.id == "DTM" else "")
                first, *last = text.split("-") if clause.code(5) == "RD8" else [text]
                start = parse_day(first)
                end = parse_day(last[0]) if last else start
                if start and end and start > end:
                    unreadable.append(f"{clause.text} ends before it starts.")
                elif day := start if meaning == "earliest" else end:
                    dates.append(_Dated(meaning, DATE_STAGES.get(code), start or day, day, clause))
                else:
                    unreadable.append(f"{clause.text} has no date that can be read.")
    return dates, unreadable


def _out_of_reach(own: Sequence[_Dated], order: Order) -> Iterator[str]:
    ordered_on, sent_on = order.day, order.sent_on
    for dated in own:
        if dated.meaning != "earliest" and ordered_on and dated.day < ordered_on:
            yield f"The {dated}, is before the order's date, {ordered_on}."
        elif dated.meaning == "latest" and sent_on and dated.day < sent_on:
            yield f"The {dated}, had passed when this was sent on {sent_on}."
        # A far last day only says that there is no limit.
        elif dated.meaning != "latest" and ordered_on:
            is_blanket = TYPES.get(order.order_type) in ("blanket", "estimate")
            years = _BLANKET_YEARS_AHEAD if is_blanket else _YEARS_AHEAD
            if (dated.start - ordered_on).days > years * 366:
                yield f"The {dated}, is over {years} years after the order's date, {ordered_on}."


def _contradictions(own: Sequence[_Dated], inherited: Sequence[_Dated]) -> Iterator[str]:
    # Only a schedule can give several days of one kind, since it says how much is due on each.
    stated: dict[str, _Dated] = {}
    for dated in own:
        if dated.clause.id == "DTM":
            other = stated.setdefault(dated.clause.code(1), dated)
            if (other.start, other.day) != (dated.start, dated.day):
                yield f"The {other}, is also given as {dated.day} ({dated.clause.text})."
    firsts, lasts = [], []
    for dated in (*own, *inherited):
        if dated.meaning == "earliest":
            firsts.append(dated)
        elif dated.meaning == "latest":
            lasts.append(dated)
    # Shipping and delivery each have a window, so only the widest reading is held against the order.
    if firsts and lasts and (first := min(d.day for d in firsts)) > (last := max(d.day for d in lasts)):
        yield f"The first day, {first}, is after the last day, {last}."
        return
    # The header's requested day does not bind a line that has a window of its own.
    wanted = [dated for dated in own if dated.meaning == "wanted"]
    for dated in wanted:
        for limit in firsts:
            if dated.day < limit.day and (dated.stage, limit.stage) != ("shipping", "delivery"):
                yield f"The {dated}, is before the {limit}."
        for limit in lasts:
            if dated.start > limit.day and _is_too_late(dated, limit, lasts):
                yield f"The {dated}, is after the {limit}."


def _shipped_late(own: Sequence[_Dated], of_order: Sequence[_Dated]) -> Iterator[str]:
    requested = [dated for dated in own if dated.meaning == "wanted"]
    if len(requested) == len(own):
        # A line without a window keeps the header's request for the stage that it leaves open.
        stages = {dated.stage for dated in own}
        requested += [dated for dated in of_order if dated.meaning == "wanted" and dated.stage not in stages]
    # Two days in one SCH belong together. Of the others, only the widest reading is held against the order.
    pairs = [pair for pair in pairwise(requested) if pair[0].clause is pair[1].clause]
    for wanted in (*pairs, requested):
        shipped = min((dated.start for dated in wanted if dated.stage == "shipping"), default=date.min)
        delivered = max((dated.day for dated in wanted if dated.stage == "delivery"), default=date.max)
        if shipped > delivered:
            yield f"Shipping is requested for {shipped}, after delivery on {delivered}."
            return


def _is_too_late(wanted: _Dated, limit: _Dated, lasts: Sequence[_Dated]) -> bool:
    """For a day after the limit. Only a delivery may follow one, if the limit can be that of shipping."""
    if wanted.stage == "shipping" or limit.stage == "delivery":
        return True
    if limit.stage == "shipping" or any(other.stage == "delivery" for other in lasts):
        return False
    return (wanted.start - limit.day).days > _TRANSIT_DAYS

"""The days that a title, a subject or a cell says a statement covers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from recon_dagster.core.money import ZERO
from recon_dagster.core.text import folded, one_line
from recon_dagster.formats.months import bounds, without_month
from recon_dagster.workers.models import Statement, Week
from recon_dagster.workers.readers.prose import Text
from recon_dagster.workers.readers.ranges import DATE, DAY, SPELT, Span, spans_in

# Without such a word, the 2 of "Lot 2 octobre" is no day.
_MADE_ON = re.compile(rf"{DATE}|\b(?:le|on|date|[a-z]+ed)\W+(?:{SPELT}|[a-z]{{3,9}}\.? {DAY}\b)")
_SATURDAY = 5


def names_month(text: str, period: str) -> bool:
    """A date that stands alone is when the statement was made, so it names none."""
    undated = _MADE_ON.sub(" ", folded(text))
    return bool(spans_in(text, period)) or without_month(undated, period) != undated


def part_of_month(texts: Iterable[str], period: str) -> Span | None:
    """From the first to the last day of their ranges, unless that leaves out no working day."""
    if not (days := [day for text in texts for span in spans_in(text, period) for day in span]):
        return None
    (start, end), first, last = bounds(period), min(days), max(days)
    month = (start + timedelta(n) for n in range(end.day))
    return (first, last) if any(d.weekday() < _SATURDAY and not first <= d <= last for d in month) else None


def with_stated_period(statements: Sequence[Statement], texts: Sequence[Text]) -> list[Statement]:
    """Days stated for part of a month are compared with that part, as a week's are."""
    return [_within(statement, texts) for statement in statements]


def _within(statement: Statement, texts: Sequence[Text]) -> Statement:
    # Unread text is never applied: its dates may be those of somebody's leave.
    unread = set(statement.doubts)
    read = (text[0] for text in texts if text and text[1] and one_line(text[0]) not in unread)
    if not (span := part_of_month(read, statement.period)):
        return statement
    first, last = span
    claims = [replace(c, weeks=c.weeks or [Week(first, last, c.days or ZERO)]) for c in statement.claims]
    outside = [w.first for c in claims for w in c.weeks if w.days and (w.last < first or w.first > last)]
    doubts = [f"The statement covers {first} to {last}, and a row is dated {day}." for day in outside[:1]]
    return replace(statement, claims=claims, doubts=[*statement.doubts, *doubts])

"""Signs that tables with equal cells are not of the same thing: their titles, and their units."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import product

from recon_dagster.casebook.questions import Question
from recon_dagster.core.currencies import SIGNS, can_mean, mark_in
from recon_dagster.core.errors import quoted
from recon_dagster.formats.tables.grids import cell_text
from recon_dagster.formats.tables.reading import HEADER_SEARCH_ROWS
from recon_dagster.formats.tables.titles import line_of
from recon_dagster.ledgers.models import Side
from recon_dagster.ledgers.readers.days import days_in
from recon_dagster.ledgers.readers.keyed.layout import Layout
from recon_dagster.ledgers.readers.lines import account_named
from recon_dagster.ledgers.readers.vocabulary import currency_in_heading
from recon_dagster.ledgers.settings.definition import account_key

NOT_ALIKE = "not_alike"
# What follows says when the file was made, and not what it is of.
_MADE_ON = re.compile(
    r"(?i)\b(?:created|downloaded|exported|generated|prepared|printed|produced|run|erstellt|exportiert)\b"
    r".*?(?=\bas (?:of|at)\b|$)"
)


def not_alike(layouts: Sequence[Layout], columns: Sequence[str]) -> Iterator[Question | None]:
    sides = ([layout for layout in layouts if layout.origin.side is side] for side in Side)
    for ours, theirs in product(*sides):
        for noun, one, other in _differences(ours, theirs, columns):
            said = f"The files give different {noun}: {quoted(one)} and {quoted(other)}."
            yield _question(ours, f"{one} / {other}", said)


def percent_question(layout: Layout, column: str) -> Question | None:
    return _question(layout, f"{column} %", f"Only one side has percentages under {quoted(column)}.")


def _question(layout: Layout, thing: str, said: str) -> Question | None:
    choices = {"compare": "Both mean the same."}
    question = Question(layout.origin.source, NOT_ALIKE, thing, f"{said} Can they be compared?", choices)
    return None if question.is_answered(layout.origin.answers) else question


def _differences(ours: Layout, theirs: Layout, columns: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    days = _days(ours), _days(theirs)
    if all(days) and days[0].isdisjoint(days[1]):
        yield "dates", str(max(days[0])), str(max(days[1]))
    one, other = (next(filter(None, map(account_named, _titles(own))), "") for own in (ours, theirs))
    short, long = sorted((account_key(one).lstrip("0"), account_key(other).lstrip("0")), key=len)
    if not long.endswith(short):  # an IBAN ends with the account's number
        yield "accounts", one, other
    for name in columns:
        one, other = (cell_text(own.header.cells[own.position(name)]) for own in (ours, theirs))
        first, second = (SIGNS.get(mark, mark) for mark in (_mark(one), _mark(other)))
        if first and second and first != second and not (can_mean(first, second) or can_mean(second, first)):
            yield "currencies", one, other


def _mark(heading: str) -> str:
    return currency_in_heading(heading) or mark_in(re.sub(r"\w", "", heading))


def _titles(layout: Layout) -> list[str]:
    return [
        line_of(row) for row in layout.grid.rows[:HEADER_SEARCH_ROWS] if row.number < layout.header.number
    ]


def _days(layout: Layout) -> set[date]:
    """The readings of the last day that each title speaks of."""
    found = (days_in(_MADE_ON.sub("", line), layout.file.settings.date_order) for line in _titles(layout))
    return {day for days in found if days for day in max(days, key=min)}

"""Signs that tables with equal cells are not of the same thing: their titles, and their units."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import product

from recon_dagster.casebook.questions import Question
from recon_dagster.core.currencies import SIGNS, can_mean, mark_in
from recon_dagster.core.errors import quoted
from recon_dagster.core.text import listed, toml_text
from recon_dagster.formats.months import periods_in
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.grids import cell_text
from recon_dagster.formats.tables.profiles import meaning_in
from recon_dagster.ledgers.models import Origin, Side
from recon_dagster.ledgers.readers import vocabulary
from recon_dagster.ledgers.readers.days import days_in
from recon_dagster.ledgers.readers.keyed.dating import DATE_LABELS
from recon_dagster.ledgers.readers.keyed.headlines import contradictions
from recon_dagster.ledgers.readers.keyed.layout import Layout

NOT_ALIKE = "not_alike"
_MOST_FOR_A_COLUMN = 5
Marks = Mapping[str, Set[str]]  # by the name of each column of figures, the currencies in its cells


def not_alike(files: Sequence[tuple[Layout, Marks]], columns: Sequence[str]) -> Iterator[Question | None]:
    stated = [(layout, marks, _stated_currencies(layout, marks, columns)) for layout, marks in files]
    sides = ([own for own in stated if own[0].origin.side is side] for side in Side)
    for (ours, our_cells, our_own), (theirs, their_cells, their_own) in product(*sides):
        for noun, one, other in contradictions(ours, theirs):
            yield _different(ours.origin, noun, one, other)
        # Where only cells name a currency, they are compared row by row.
        for name in (name for name in columns if our_own[name] or their_own[name]):
            first, second = our_own[name] or our_cells.get(name), their_own[name] or their_cells.get(name)
            if first and second and not (_are_among(first, second) and _are_among(second, first)):
                one, other = (f"{name} in {listed(sorted(marks))}" for marks in (first, second))
                yield _different(ours.origin, "currencies", one, other)


def percent_question(layout: Layout, column: str) -> Question | None:
    return _question(layout.origin, f"{column} %", f"Only one side has percentages under {quoted(column)}.")


def with_qualifiers(layouts: Sequence[Layout], named: Set[str]) -> tuple[list[Layout], list[str]]:
    """The columns that say what the figures mean, under one name in every file.

    `named` has the heading keys of the columns that are compared anyway.
    """
    roles = [
        {
            _role(layout, name): key
            for key, (name, _) in reversed(list(layout.columns.items()))
            if key not in named
        }
        for layout in layouts
    ]
    shared = {role: key for role, key in roles[0].items() if role and all(role in own for own in roles)}
    renamed = []
    for layout, own in zip(layouts, roles, strict=True):
        columns = dict(layout.columns)
        for role, key in shared.items():
            if key not in columns or _role(layout, columns[key][0]) != role:
                columns[key] = layouts[0].columns[key][0], columns.pop(own[role])[1]
        renamed.append(replace(layout, columns=columns))
    return renamed, [layouts[0].columns[key][0] for key in shared.values()]


def _role(layout: Layout, heading: str) -> str:
    """A figure means something else in another currency, in the other direction, or as of another day."""
    key = heading_key(heading)
    # Rows' own dates may well differ, and one date throughout is the table's.
    is_one_date = key == "date" and len(cells := layout.cells(heading)) > 1 == len(set(cells))
    if is_one_date or key in map(heading_key, DATE_LABELS):
        return "as of"
    if key in ("period", "month", "quarter", "year"):
        return key
    return next((role for role in ("currency", "direction") if vocabulary.is_heading(heading, role)), "")


def qualifier_questions(origin: Origin, column: str, cells: Iterable[tuple[str, str]]) -> list[Question]:
    """`cells` are ours and theirs, where they differ in such a column that is not compared."""
    line = f"[{origin.side}]\nignore_columns = [{toml_text(column)}]"
    questions = (
        _different(origin, f"values under {quoted(column)}", one, other, line)
        for one, other in sorted(set(cells))
        if one and other and not _mean_the_same(one, other)
    )
    return list(filter(None, questions))[:_MOST_FOR_A_COLUMN]


def _mean_the_same(one: str, other: str) -> bool:
    first, second = (meaning_in(vocabulary.phrases("direction"), own) for own in (one, other))
    if (months := periods_in(one)) and months == periods_in(other) and not days_in(f"{one}; {other}", None):
        return True
    return bool(first and first == second) or _are_among({one.upper()}, {other.upper()})


def _different(origin: Origin, noun: str, one: str, other: str, profile_line: str = "") -> Question | None:
    said = f"The files give different {noun}: {quoted(one)} and {quoted(other)}."
    return _question(origin, f"{one} / {other}", said, profile_line)


def _question(origin: Origin, thing: str, said: str, profile_line: str = "") -> Question | None:
    text, choices = f"{said} Can they be compared?", {"compare": "Both mean the same."}
    question = Question(origin.source, NOT_ALIKE, thing, text, choices, profile_line=profile_line)
    return None if question.is_answered(origin.answers) else question


def _stated_currencies(layout: Layout, figures: Marks, columns: Sequence[str]) -> dict[str, set[str]]:
    """For each column, the currencies of its heading and of a workbook's number formats."""
    rows = range(layout.header.number + 1, layout.grid.rows[-1].number + 1)
    found = {}
    for name in columns:
        heading = cell_text(layout.header.cells[at := layout.position(name)])
        mark = vocabulary.currency_in_heading(heading) or mark_in(re.sub(r"\w", "", heading))
        found[name] = {SIGNS.get(mark, mark)} - {""}
        if name in figures:
            found[name].update(layout.appearance.currencies(rows, [at]))
    return found


def _are_among(marks: Set[str], others: Set[str]) -> bool:
    return all(any(may_be_one_currency(mark, other) for other in others) for mark in marks)


def may_be_one_currency(one: str, other: str) -> bool:
    return one == other or can_mean(one, SIGNS.get(other, other)) or can_mean(other, SIGNS.get(one, one))

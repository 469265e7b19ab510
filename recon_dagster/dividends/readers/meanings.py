"""What each row's type, status and direction mean. A value that nothing lists is a question."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.models import MovementType, Side, Status
from recon_dagster.dividends.readers.fields import MEANINGS
from recon_dagster.dividends.readers.layout import Layout
from recon_dagster.engine.cases.table_questions import answered_meaning, value_question
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.bulk import Loaded
from recon_dagster.warehouse.tables import Connection, literal

_MOST_UNKNOWN = 200
_UNSTATED = {"type": MovementType.DIVIDEND.value, "status": Status.PAID.value, "direction": None}
_IS_KEPT = "type IS DISTINCT FROM 'ignore'"


@dataclass(frozen=True)
class Meanings:
    view: str  # adds `type`, `status`, `direction`, each also as `stated_…`, and a row's question as `doubt`
    words: str  # the same for each combination of a file's recurring words, less those that are set aside
    questions: list[Question]
    has_movements: bool  # whether any row is other than a dividend that was paid

    @property
    def kept(self) -> str:
        """The rows that are not set aside."""
        return f"(FROM {self.view} WHERE {_IS_KEPT})"


def read_meanings(
    db: Connection, file: InputFile, loaded: Loaded, layout: Layout, side: Side, source: str, answers: Answers
) -> Meanings:
    selections, has_movements = ["*, NULL::VARCHAR AS doubt"], False

    def meant_in(relation: str) -> str:
        return reduce(lambda rows, columns: f"(SELECT {columns} FROM {rows})", selections, relation)

    questions: dict[str, Question] = {}
    for field, unstated in _UNSTATED.items():
        stated, values = _stated_values(db, meant_in(loaded.words), layout, field)
        meant = {
            value: layout.profile.meaning(field, value)
            or answered_meaning(answers, source, field, masked(value))
            for value in values
        } or {"": unstated}
        if field == "status" and side == Side.BOOKS:
            # The books say what is expected, so a dividend that they have not seen paid counts all the same.
            meant |= {value: unstated for value in meant if meant[value] == Status.UNPAID}
        # Without a direction, the amount's own sign stands.
        unknown = [value for value in values if meant[value] is None and (value or field != "direction")]
        asked = {value: _question(source, field, masked(value)) for value in unknown}
        questions |= {question.identity: question for question in asked.values()}
        if len(questions) > _MOST_UNKNOWN:
            example = quoted(next(iter(asked)))
            problem = f"over {_MOST_UNKNOWN} values of {field} are unknown, such as {example}"
            raise file.error(
                problem, cure=f"Name its {field} column in a profile, or list them there with *."
            )
        has_movements |= set(meant.values()) != {unstated}
        meaning = _looked_up(stated, meant)
        if field == "type":
            meaning = _aside_without_security(layout, stated, meant, meaning)
        selections.append(f"*, {meaning} AS {field}, {stated} AS stated_{field}")
        if asked:
            doubt = _looked_up(
                stated, {value: asked[value].identity if value in asked else None for value in values}
            )
            selections.append(f"* REPLACE (coalesce(doubt, if({_IS_KEPT}, {doubt}, NULL)) AS doubt)")
    db.execute(f"CREATE VIEW {loaded.view}_meant AS {meant_in(loaded.view)}")
    words = f"(FROM {meant_in(loaded.words)} WHERE {_IS_KEPT})"
    return Meanings(f"{loaded.view}_meant", words, list(questions.values()), has_movements)


def _stated_values(db: Connection, rows: str, layout: Layout, field: str) -> tuple[str, list[str]]:
    """SQL for the field as written, and its values. A column that is all blank says nothing."""
    if constant := layout.columns.constants.get(field):
        return literal(constant), [constant]
    if field in layout.formulas:
        (cell,) = layout.cells(field)
        kept = "true" if field == "type" else _IS_KEPT
        listed = db.execute(f"SELECT DISTINCT {cell} FROM {rows} WHERE {kept} ORDER BY 1").fetchall()
        if any(value for (value,) in listed):
            return cell, [value or "" for (value,) in listed]
    return "NULL::VARCHAR", []


def _aside_without_security(
    layout: Layout, stated: str, meant: Mapping[str, str | None], meaning: str
) -> str:
    """Some types, such as a plain fee, concern a dividend only if the row names an event or a security."""
    fields = [field for field in ("coac_event_key", "isin", "security") if field in layout.formulas]
    names = [cell for field in fields for cell in layout.cells(field)]
    aside = [value for value in meant if layout.profile.needs_security(value)]
    if not (names and aside):
        return meaning
    is_aside = f"coalesce({', '.join(names)}) IS NULL AND {stated} IN ({', '.join(map(literal, aside))})"
    return f"if({is_aside}, 'ignore', {meaning})"


def masked(value: str) -> str:
    """Free text such as `Buy 3 @ 13.50` is one value, whatever its figures."""
    return re.sub(r"(?<!\S)\d[\d.,]*(?!\S)", "*", value) if " " in value else value


def _question(source: str, field: str, value: str) -> Question:
    """The cautious answer comes first, unless part of the value points to another."""
    meanings = MEANINGS[field]
    hints = {"tax": "tax", "div": "dividend"} if field == "type" else {}
    likeliest = next((meaning for hint, meaning in hints.items() if hint in value.casefold()), None)
    return value_question(source, field, value, {likeliest: "", **meanings} if likeliest else meanings)


def _looked_up(stated: str, results: Mapping[str, str | None]) -> str:
    """SQL for the result that belongs to a row's stated value. The one with the most values needs no list."""
    *listed, (usual, _) = sorted(
        grouped(results, results.__getitem__).items(), key=lambda group: len(group[1])
    )

    def written(result: str | None) -> str:
        return "NULL::VARCHAR" if result is None else literal(result)

    cases = "".join(
        f"WHEN coalesce({stated}, '') IN ({', '.join(map(literal, values))}) THEN {written(result)} "
        for result, values in listed
    )
    return f"CASE {cases}ELSE {written(usual)} END" if cases else written(usual)

"""The questions that a table raises about its lines of text and its values."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal

from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import PARTS, Question
from recon_dagster.core.text import one_line, toml_text
from recon_dagster.engine.cases.table_questions import UNUSED_COLUMNS, value_kind, value_question
from recon_dagster.formats.tables.grids import GridRow
from recon_dagster.formats.tables.profiles import is_listed, value_key
from recon_dagster.formats.tables.titles import line_of
from recon_dagster.ledgers.models import Origin

UNREAD_LINES = "unread_lines"
UNKNOWN_TYPES = "unknown_types"
WORKBOOK_MARKS = "workbook_marks"
BALANCE_OWED = "balance_owed"
UNDATED_BALANCE = "undated_balance"
# The kinds of question whose answers change how a file is read.
READS_WITH = (
    UNUSED_COLUMNS,
    UNREAD_LINES,
    UNKNOWN_TYPES,
    WORKBOOK_MARKS,
    BALANCE_OWED,
    UNDATED_BALANCE,
    value_kind("status"),
    value_kind("direction"),
)
MEANINGS = {
    "status": {
        "booked": "The entry is booked, and counts.",
        "pending": "It is not booked yet, and does not count.",
        "ignore": "It is void, or no entry at all.",
    },
    "direction": {"debit": "It is a debit.", "credit": "It is a credit."},
}


def lines_question(origin: Origin, rows: Iterable[GridRow], ignored: Iterable[str]) -> Question | None:
    """About the text around a table that is more than a title. An answer holds whatever its figures."""
    harmless = [*ignored, *origin.answers.parts(origin.source, UNREAD_LINES)]
    unknown = {row.number: _pattern(row) for row in rows if not is_listed(line_of(row), harmless)}
    if not unknown:
        return None
    return Question(
        origin.source,
        UNREAD_LINES,
        "",
        f"Nothing is read from the text {PARTS}. Is all of it harmless?",
        {"harmless": "None of it changes what the rows mean."},
        profile_line=f"[{origin.side}]\nignore_lines = [{PARTS}]",
        parts=list(dict.fromkeys(unknown.values())),
        rows=[Source(origin.delivery_id, row) for row in unknown],
    )


def undated_questions(origin: Origin, rows: Iterable[GridRow], ignored: Collection[str]) -> list[Question]:
    return [
        Question(
            origin.source,
            UNDATED_BALANCE,
            "",
            "A balance above the table has no date, and the rows do not bear it out. Which balance is it?",
            {
                "other": "That of another day, such as the download's. It is passed over.",
                "closing": "The one after the last entry.",
                "opening": "The one before the first entry.",
            },
            profile_line=f"[{origin.side}]\nignore_lines = [{toml_text(_pattern(row))}]",
            rows=[Source(origin.delivery_id, row.number)],
        )
        for row in rows
        if not is_listed(line_of(row), ignored)
    ]


def _pattern(row: GridRow) -> str:
    return re.sub(r"\d+(?:[.,:/-]\d+)*", "*", one_line(line_of(row)))


def marks_question(origin: Origin, marks: Iterable[str]) -> Question | None:
    """About what a person would see in a workbook, and its cells' values do not show."""
    answered = origin.answers.parts(origin.source, WORKBOOK_MARKS)
    if not (unknown := [mark for mark in marks if mark not in answered]):
        return None
    text = f"The workbook has {PARTS}, and only the values of its table were read. Is that right?"
    return Question(
        origin.source,
        WORKBOOK_MARKS,
        "",
        text,
        {"harmless": "Every row of the table counts as it stands."},
        parts=unknown,
    )


def owed_question(origin: Origin) -> Question | None:
    text = "The balance rises when money goes out, and falls when it comes in. Does it show what is owed?"
    question = Question(origin.source, BALANCE_OWED, "", text, {"owed": "It does, as on a card or a loan."})
    return None if question.is_answered(origin.answers) else question


def types_question(origin: Origin, first_rows: Mapping[str, int]) -> Question | None:
    answered = set(map(value_key, origin.answers.parts(origin.source, UNKNOWN_TYPES)))
    if not (unknown := {kind: row for kind, row in first_rows.items() if value_key(kind) not in answered}):
        return None
    return Question(
        origin.source,
        UNKNOWN_TYPES,
        "",
        f"Do entries of the type {PARTS} count as they are written? If not, list the type in the definition.",
        {"booked": "They are booked, with the sign that they have."},
        profile_line=f"[{origin.side}.values.type]\nbooked = [{PARTS}]",
        parts=list(unknown),
        rows=[Source(origin.delivery_id, row) for row in unknown.values()],
    )


def meaning_question(
    origin: Origin, field: str, value: str, row: int, amount: Decimal, currency: str
) -> Question:
    question = value_question(origin.source, field, value, MEANINGS[field])
    return replace(
        question,
        profile_line=question.profile_line.replace("[", f"[{origin.side}.", 1),
        rows=[Source(origin.delivery_id, row)],
        cash={currency: abs(amount)},
    )


def under_side(origin: Origin, question: Question | None) -> Question | None:
    """A shared question, with its profile line under the side's heading in the definition."""
    return question and replace(question, profile_line=f"[{origin.side}]\n{question.profile_line}")

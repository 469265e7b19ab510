"""What is still unknown about a statement and a project, once the remembered answers are applied."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import ZERO, readable
from recon_dagster.core.text import counted, toml_text
from recon_dagster.engine.cases.table_questions import UNUSED_COLUMNS, unused_columns_question, value_question
from recon_dagster.formats.months import next_period, without_month
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.profiles import value_key
from recon_dagster.workers.models import AMOUNTS, MEANINGS, SUBJECT, Statement, Unknown

UNREAD_TEXT, UNUSED_AMOUNTS = "unread_text", "unused_amounts"
HARMLESS, EACH_TIME = "harmless", "each_time"
_MOST_ASKED_ALONE = 3  # more columns of figures than this are one question


def line_key(line: str, period: str) -> str:
    """The same for a line that recurs each month."""
    line = without_month(line, next_period(period)) if line.startswith(SUBJECT) else line
    return value_key(without_month(line, period))


def with_answers(statement: Statement, answers: Answers) -> Statement:
    """Leaves what no answer has set aside."""
    source, doubts, unknowns = statement.source, list(statement.doubts), []
    harmless = set(map(heading_key, answers.parts(source, UNUSED_COLUMNS)))
    for unknown in statement.unknowns:
        answer = answers.to(source, UNUSED_AMOUNTS, heading_key(unknown.name))
        if unknown.kind in MEANINGS or not (answer or heading_key(unknown.name) in harmless):
            unknowns.append(unknown)
        elif answer == EACH_TIME:
            doubts.append(_holding(unknown))
    unread = [
        line for line in doubts if not answers.to(source, UNREAD_TEXT, line_key(line, statement.period))
    ]
    return replace(statement, doubts=unread, unknowns=unknowns)


def statement_questions(statement: Statement, currency: str) -> Iterator[Question]:
    """For a statement that `with_answers` gave."""
    source = statement.source

    def about(question: Question, unknowns: Sequence[Unknown]) -> Question:
        cash = sum((unknown.cash for unknown in unknowns), ZERO)
        return replace(
            question,
            rows=[Source(statement.delivery_id, *row) for unknown in unknowns for row in unknown.rows],
            row_count=max(unknown.row_count for unknown in unknowns),
            cash={currency: cash} if cash else {},
        )

    columns = [unknown for unknown in statement.unknowns if unknown.kind not in MEANINGS]
    amounts = [column for column in columns if column.kind == AMOUNTS]
    alone = amounts if len(amounts) <= _MOST_ASKED_ALONE else []
    together = [column for column in columns if column not in alone]
    for value in (unknown for unknown in statement.unknowns if unknown.kind in MEANINGS):
        yield about(value_question(source, value.kind, value.name, MEANINGS[value.kind]), [value])
    for column in alone:
        yield about(_amounts_question(source, column), [column])
    if asked := unused_columns_question(source, [column.name for column in together], Answers()):
        yield about(replace(asked, text=f"{asked.text} {_holding(together[0])}"), together)


def _amounts_question(source: str, column: Unknown) -> Question:
    return Question(
        source,
        UNUSED_AMOUNTS,
        heading_key(column.name),
        f"{_holding(column)} Nothing is read from that column, and it is not invoiced. Is that right?",
        {
            EACH_TIME: "It can matter. Show it to a person whenever it holds an amount.",
            HARMLESS: "It never changes what is owed.",
        },
        profile_line=f"remark_columns = [{toml_text(column.name)}]",
    )


def _holding(column: Unknown) -> str:
    if column.kind == AMOUNTS:
        return (
            f"{quoted(column.name)} holds {readable(column.cash, 2)} in {counted(column.row_count, 'row')}."
        )
    return f"{quoted(column.name)} holds {quoted(column.example, 200)}."

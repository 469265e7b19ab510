"""The questions that any table can raise, worded once for every workflow."""

from collections.abc import Iterable, Mapping

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import PARTS, Question
from recon_dagster.core.errors import quoted
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.profiles import Profile, value_key, values_line

UNUSED_COLUMNS = "unused_columns"


def unused_columns_question(source: str, columns: Iterable[str], answers: Answers) -> Question | None:
    """One question for all of a source's unused columns that no answer has set aside."""
    harmless = set(map(heading_key, answers.parts(source, UNUSED_COLUMNS)))
    if not (unknown := [column for column in columns if heading_key(column) not in harmless]):
        return None
    return Question(
        source,
        UNUSED_COLUMNS,
        "",
        f"Nothing is read from {PARTS}. Is all of that harmless? If not, map it in the source's profile.",
        {"harmless": "None of it changes what is owed, to whom or when."},
        profile_line=f"ignore_columns = [{PARTS}]",
        parts=unknown,
    )


def value_kind(field: str) -> str:
    return f"unknown_{field}"


def value_question(source: str, field: str, value: str, meanings: Mapping[str, str]) -> Question:
    """About a type, status or code that nothing lists. `meanings` has the likeliest first."""
    return Question(
        source,
        value_kind(field),
        value_key(value),
        f"What does the {field} {quoted(value)} mean?" if value else f"What does a blank {field} mean?",
        meanings,
        profile_line=values_line(field, next(iter(meanings)), value),
    )


def answered_meaning(answers: Answers, source: str, field: str, value: str) -> str | None:
    return answers.to(source, value_kind(field), value_key(value))


def given_meaning(profile: Profile, answers: Answers, source: str, field: str, value: str) -> str | None:
    """What the source's profile says that a value means, or else a person's answer."""
    return profile.meaning(field, value) or answered_meaning(answers, source, field, value)

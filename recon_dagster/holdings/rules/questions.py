"""The questions about files, accounts and values, and the look-up of what a source's value means."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import PARTS, Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.engine.cases.table_questions import given_meaning, unused_columns_question, value_question
from recon_dagster.formats.tables.profiles import value_key
from recon_dagster.holdings.models import Document, Role, Unread, UnreadKind, match_key
from recon_dagster.holdings.models.known import MEANINGS, usual_meaning
from recon_dagster.holdings.models.reviews import Doubt
from recon_dagster.holdings.rules.prose import is_title

EVERY_SOURCE = "holdings"  # the source of answers that apply to every file
UNREAD_TEXT = "unread_text"
FILE_CONTENT = "file_content"
OTHER_HOUSEHOLD = "other_household"
UNKNOWN_ACCOUNT = "unknown_account"
SAME_ACCOUNT = "same_account"
STOCK_OR_FUND = "stock_or_fund"
CLOSED_ACCOUNT = "closed_account"
_ROLES = {
    Role.POSITIONS: "Positions.",
    Role.CASH: "Cash, which counts beside the accounts' positions.",
    Role.REPORTED_VALUE: "The reported value, to compare the positions with.",
    Role.SLEEVES: "The sleeve of each security.",
    Role.TRANSACTIONS: "Transactions.",
    Role.IGNORE: "Nothing that the checks need. It is set aside.",
}


def meaning_of(document: Document, field: str, value: str, answers: Answers) -> str | None:
    given = given_meaning(document.profile, answers, document.source, field, value)
    return given or usual_meaning(field, value)


def about_value(
    document: Document, field: str, value: str, row: Source, cash: dict[str, Decimal]
) -> Question:
    return replace(value_question(document.source, field, value, MEANINGS[field]), rows=[row], cash=cash)


def about_file(document: Document, answers: Answers) -> Iterator[Doubt]:
    by_kind = grouped(document.contents.unread, lambda unread: unread.kind)
    columns = by_kind.get(UnreadKind.COLUMN, [])
    if question := unused_columns_question(document.source, [c.text for c in columns], answers):
        yield _doubt(question, document, [column for column in columns if column.text in question.parts])
    harmless = set(map(value_key, answers.parts(document.source, UNREAD_TEXT)))
    lines = [
        line
        for line in by_kind.get(UnreadKind.TEXT, [])
        if value_key(line.text) not in harmless
        and not document.profile.ignores_line(line.text)
        and (line.bears_on_value or not (document.household and is_title(line.text, document.household)))
    ]
    if lines:
        yield _doubt(_about_text(document.source, lines), document, lines)
    if roles := by_kind.get(UnreadKind.ROLE):
        yield Doubt(_about_content(document, [Role(role.text) for role in roles]), withholds=True)
    for named in by_kind.get(UnreadKind.HOUSEHOLD, []):
        yield _doubt(about_household(document.household, named.text), document, [named])


def about_household(folder: str, name: str) -> Question:
    return Question(
        f"holdings/{match_key(folder)}",
        OTHER_HOUSEHOLD,
        match_key(name),
        f"A file in the folder {quoted(folder)} is for the household {quoted(name)}. Is that the same one?",
        {
            "same": "It is the folder's household.",
            "other": "It is another household, and the file goes to it.",
        },
    )


def about_account(account: str) -> Question:
    whose = f"the account {quoted(account)}" if account else "the rows without an account"
    return Question(
        EVERY_SOURCE,
        UNKNOWN_ACCOUNT,
        match_key(account),
        f"No household is given for {whose}, which counts nowhere. Type the household's name, or list the "
        "account in reference/holdings/households.csv.",
        {Role.IGNORE.value: "It belongs to no household."},
        takes_text=True,
    )


def about_strays(document: Document) -> list[Question]:
    return [about_account(each.text) for each in document.contents.unread if each.kind == UnreadKind.ACCOUNT]


def _doubt(question: Question, document: Document, unread: Sequence[Unread]) -> Doubt:
    rows = [Source(document.delivery_id, row) for row in sorted({each.row for each in unread}) if row]
    return Doubt(replace(question, rows=rows), any(each.bears_on_value for each in unread))


def _about_text(source: str, lines: Sequence[Unread]) -> Question:
    return Question(
        source,
        UNREAD_TEXT,
        "",
        f"Nothing is read from the text {PARTS}. Is all of it harmless? If not, deliver a corrected file.",
        {"harmless": "None of it changes what is held or what it is worth."},
        profile_line=f"ignore_lines = [{PARTS}]",
        parts=list(dict.fromkeys(line.text for line in lines)),
    )


def _about_content(document: Document, roles: Sequence[Role]) -> Question:
    return Question(
        document.source,
        FILE_CONTENT,
        document.sha256,
        f"{quoted(document.name)} could be more than one thing, so none of it counts yet. What does it hold?",
        {role.value: _ROLES[role] for role in (*roles, Role.IGNORE)},
        lasting=True,
        profile_line=f'content = "{roles[0]}"',
    )

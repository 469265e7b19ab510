"""Questions about input that no reader, profile or answer lists, such as an unknown status or column.

Each is one case, however many places (partitions, deliveries or a whole workflow) raise it. The case adds up
their rows and cash, and closes when no place raises it any more.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.cases import case_id_for, sync_cases
from recon_dagster.casebook.models import Case, Finding, Severity, Source
from recon_dagster.casebook.settings import CasebookSettings, MailSettings
from recon_dagster.casebook.tables import RAISED_QUESTIONS
from recon_dagster.core.canonical import to_json
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.groups import grouped
from recon_dagster.core.text import listed, one_line, toml_text
from recon_dagster.warehouse.tables import Connection, Row, scalar, select

# The partition key of every question's case. No workflow's key starts with a tilde.
QUESTION_CASES = "~questions"
ANSWER = "answer"
FROM_NOW_ON = "always_"  # before a choice: it answers every question of this kind from the source
PARTS = "{parts}"
_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Question:
    """`source`, `kind` and `thing` name it. Only `parts`, `rows`, `row_count` and `cash` may differ by place.

    A question can list several things at once, such as a source's unused columns. Those are its `parts`, and
    `{parts}` in `text` or `profile_line` stands for them. An answer covers the parts that were listed.
    """

    source: str
    kind: str
    thing: str
    text: str
    choices: Mapping[str, str]  # each answer with its meaning, the likeliest first
    takes_text: bool = False  # whether a person may type an answer that is no choice
    lasting: bool = False  # whether each choice is also offered for the source from now on
    profile_line: str = ""  # the TOML that gives the likeliest answer in advance
    parts: Sequence[str] = ()
    rows: Sequence[Source] = ()
    row_count: int = 0
    cash: Mapping[str, Decimal] = field(default_factory=dict)  # by currency, without sign

    @property
    def identity(self) -> str:
        return to_json([self.source, self.kind, self.thing])

    @property
    def wording(self) -> str:
        return self.text.replace(PARTS, listed(map(quoted, self.parts), 40)) if self.parts else self.text

    @property
    def setting(self) -> str:
        return self.profile_line.replace(PARTS, ", ".join(map(toml_text, self.parts)))

    def case_id(self, workflow: str) -> str:
        return case_id_for(workflow, QUESTION_CASES, self.identity)

    def is_answered(self, answers: Answers) -> bool:
        if self.parts:
            return answers.parts(self.source, self.kind, self.thing) >= set(self.parts)
        return answers.to(self.source, self.kind, self.thing) is not None


class AskedInCase(Question):
    """For `recon check`: one that a finding's case asks. `source` is its partition, `thing` its identity."""

    def case_id(self, workflow: str) -> str:
        return case_id_for(workflow, self.source, self.thing)


def merged(questions: Iterable[Question]) -> list[Question]:
    """Each question once, with the parts, rows and cash of every place that raises it."""
    return [_sum(shares) for shares in grouped(questions, lambda question: question.identity).values()]


def raise_questions(
    db: Connection,
    workflow: str,
    by_place: Mapping[str, Sequence[Question]],
    settings: CasebookSettings,
    mail: MailSettings,
) -> None:
    """Replaces what these places raise. A place is a partition's key, or another name after a tilde."""
    removed = db.execute(
        "DELETE FROM raised_questions WHERE workflow = ? AND place IN (SELECT unnest(?::VARCHAR[]))",
        [workflow, list(by_place)],
    ).fetchall()
    rows = [
        {"place": place, "case_id": q.case_id(workflow), "question": replace(q, rows=q.rows[:_ROWS_SHOWN])}
        for place, questions in by_place.items()
        for q in merged(questions)
    ]
    RAISED_QUESTIONS.insert(db, rows, workflow=workflow)
    still_open = "SELECT 1 FROM cases WHERE workflow = ? AND partition_key = ? AND closed_at IS NULL LIMIT 1"
    if rows or removed[0][0] or scalar(db, still_open, [workflow, QUESTION_CASES]):
        _sync_questions(db, workflow, settings, mail)


def _sync_questions(db: Connection, workflow: str, settings: CasebookSettings, mail: MailSettings) -> None:
    """Keeps one open case for each unanswered question. An answered case stays decided."""
    answers = Answers.load(db, workflow)
    stored = select(db, "SELECT question FROM raised_questions WHERE workflow = ? ORDER BY place", [workflow])
    raised = (restored(row["question"]) for row in stored)
    findings = [_finding(q) for q in merged(q for q in raised if not q.is_answered(answers))]
    answered = db.execute("SELECT case_id FROM answers WHERE workflow = ?", [workflow]).fetchall()
    staying = {case_id for (case_id,) in answered}
    sync_cases(db, workflow, {QUESTION_CASES: findings}, settings, mail, staying=staying)


def places_of(db: Connection, case_id: str) -> list[str]:
    return [row["place"] for row in RAISED_QUESTIONS.rows(db, case_id=case_id)]


def checked_answer(case: Case, typed: str) -> str:
    """The choice that a person means, in any letter case, or their own text where the question takes it."""
    choices = case.actions[ANSWER]
    fitting = [choice for choice in choices if choice.casefold() == typed.casefold()]
    if not fitting and not case.detail["takes_text"]:
        raise ReconError(f"{quoted(typed)} is not an answer to this question. Choose {', '.join(choices)}.")
    return fitting[0] if len(fitting) == 1 else one_line(typed)


def _sum(shares: Sequence[Question]) -> Question:
    cash: Counter[str] = Counter()
    for share in shares:
        cash.update(share.cash)
    return replace(
        shares[0],
        parts=list(dict.fromkeys(part for share in shares for part in share.parts)),
        rows=list(dict.fromkeys(row for share in shares for row in share.rows)),
        row_count=sum(share.row_count or len(share.rows) for share in shares),
        cash={currency: Decimal(cash[currency]) for currency in sorted(cash)},
    )


def restored(stored: Row) -> Question:
    """A question from its stored JSON."""
    cash = {currency: Decimal(amount) for currency, amount in stored["cash"].items()}
    return replace(Question(**stored), rows=[Source(**row) for row in stored["rows"]], cash=cash)


def _finding(question: Question) -> Finding:
    choices = dict(question.choices)
    if question.lasting:
        lasting = "From now on, for this source: "
        choices |= {f"{FROM_NOW_ON}{value}": f"{lasting}{label}" for value, label in question.choices.items()}
    currency = max(question.cash, key=question.cash.__getitem__, default=None)
    return Finding(
        identity=question.identity,
        kind=question.kind,
        subject=one_line(question.source, 80),
        severity=Severity.MODERATE,
        summary=question.wording,
        figures={
            "source": question.source,
            "thing": question.thing,
            "parts": question.parts,
            "rows": question.row_count,
            "cash": question.cash,
        },
        cash=None if currency is None else question.cash[currency],
        currency=currency or None,
        sources=question.rows[:_ROWS_SHOWN],
        detail={
            "takes_text": question.takes_text,
            "lasting": question.lasting,
            "profile_line": question.setting,
        },
        actions={ANSWER: choices},
        source=question.source,
    )

"""Answering a question and forgetting an answer, with the work that each leaves pending."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from textwrap import indent

from recon_dagster.casebook import answers, decisions, questions
from recon_dagster.casebook.answers import EVERY_THING, RememberedAnswer
from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.models import Case, CaseState, Decision
from recon_dagster.casebook.questions import ANSWER, FROM_NOW_ON, Question
from recon_dagster.casebook.settings import CasebookSettings, MailSettings
from recon_dagster.core.money import cash_text
from recon_dagster.core.text import counted, one_line
from recon_dagster.engine.cases.panels import Block, Facts, Listing, Note, Shown
from recon_dagster.engine.configuration import read_again
from recon_dagster.engine.contract import Action, Report, Step
from recon_dagster.warehouse.tables import Connection
from recon_dagster.workspace.pending import mark_pending

_HELD_SHOWN = 20


def ask(step: Step, workflow: str, by_place: Mapping[str, Sequence[Question]]) -> None:
    settings, mail = step.workspace.settings(CasebookSettings), step.workspace.settings(MailSettings)
    questions.raise_questions(step.db, workflow, by_place, settings, mail)


def delivery_place(delivery_id: int) -> str:
    return f"~delivery {delivery_id}"


def remember(step: Step, answer: RememberedAnswer) -> None:
    """Also for a workflow's own actions that give a lasting answer."""
    held = questions.places_of(step.db, answer.case_id) if answer.case_id else []
    is_one_question = held and answer.thing != EVERY_THING
    _follow(step, answers.remember(step.db, answer), held if is_one_question else None)
    ask(step, answer.workflow, {})  # it may settle other open questions too


def forget(step: Step, answer_id: str) -> RememberedAnswer:
    """The question is asked again, and the case in which it was answered reopens."""
    answer = answers.get_answer(step.db, answer_id)
    case = get_case(step.db, answer.case_id) if answer.case_id else None
    if case and case.state == CaseState.DECIDED:
        settings = step.workspace.settings(CasebookSettings)
        decisions.reopen(step.db, case, "Its answer was forgotten.", step.actor, settings)
    _forget(step, answer)
    return answer


def take_back(step: Step, case: Case, _: Decision) -> None:
    """An action's `undo`: forgets what was answered in this case."""
    for answer in answers.given_in(step.db, case.case_id):
        _forget(step, answer)


def question_panel(db: Connection, case: Case) -> list[Block]:
    choices = case.actions[ANSWER]
    facts: list[tuple[str, Shown]] = [("Source", case.figures["source"])]
    facts += [("Rows", case.figures["rows"])] if case.figures["rows"] else []
    cash = case.figures["cash"].items()
    facts += [("Cash behind them", cash_text(Decimal(amount), code)) for code, amount in cash]
    blocks: list[Block] = [Facts("Question", facts)]
    if choices:
        blocks.append(Listing("Answers, the likeliest first", ("Answer", "Means"), list(choices.items())))
    if line := case.detail["profile_line"]:
        blocks.append(Note("To answer in advance, put this in the source's profile", line))
    held = db.execute(
        "SELECT label, count(*) OVER () FROM raised_questions JOIN partitions USING (workflow) "
        "WHERE case_id = ? AND place = partition_key ORDER BY label LIMIT ?",
        [case.case_id, _HELD_SHOWN],
    ).fetchall()
    if held:
        title = f"Held until it is answered: {held[0][1]:,}"
        blocks.append(Listing(title, ("Result",), [[label] for label, _ in held]))
    return blocks


def with_questions(workflow: str, report: Report) -> Report:
    """A check's report as `recon check` gives it, with the open questions at its end."""
    asked = questions.merged(report.questions)
    assert isinstance(report.document, dict)
    listed = [{"id": q.case_id(workflow), "kind": q.kind, "text": q.wording} for q in asked]

    def text() -> str:
        lines = [f"\n{counted(len(asked), 'question')}"] if asked else []
        for question in asked:
            lines.append(f"  {question.case_id(workflow)}  {one_line(question.wording)}")
            if question.setting:
                lines.append(f"    In a profile:\n{indent(question.setting, ' ' * 6)}")
        return "\n".join([report.text(), *lines])

    return Report(report.document | {"questions": listed}, text, report.agrees and not asked, asked)


def _answer(step: Step, case: Case, decision: Decision) -> None:
    value, thing = questions.checked_answer(case, decision.value), case.figures["thing"]
    if case.detail["lasting"] and value.startswith(FROM_NOW_ON):
        value, thing = value.removeprefix(FROM_NOW_ON), EVERY_THING
    answer = RememberedAnswer(
        workflow=case.workflow,
        source=case.figures["source"],
        kind=case.kind,
        thing=thing,
        answer=value,
        text=case.summary,
        answered_by=decision.decided_by,
        parts=case.figures["parts"],
        case_id=case.case_id,
    )
    remember(step, answer)


def _forget(step: Step, answer: RememberedAnswer) -> None:
    answers.forget(step.db, answer, step.actor)
    # Nothing records which results have used an answer.
    _follow(step, answer, None)


def _follow(step: Step, answer: RememberedAnswer, held: Sequence[str] | None) -> None:
    """`held` are the partitions that the answer bears on, or None for all."""
    workflow = step.workspace.workflows[answer.workflow]
    if answer.kind in workflow.intake.answer_kinds:
        read_again(step.db, workflow.name)
    mark_pending(step.db, workflow.name, held)
    if workflow.writes.after_answer:
        workflow.writes.after_answer(step, answer)


ANSWER_ACTION = Action(
    ANSWER,
    "Answer",
    "The answer is remembered for this source, until someone forgets it.",
    value_label="Answer",
    needs_reason=False,
    validate=questions.checked_answer,
    effect=_answer,
    undo=take_back,
)

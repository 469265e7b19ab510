"""Questions about whole files and sources: where they were dropped, and what their reading left open."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.ledger.scripts import script
from recon_dagster.dividends.models import Delivered, RowState
from recon_dagster.dividends.readers.movements import UNSIGNED_CHARGES
from recon_dagster.dividends.rules import questions
from recon_dagster.dividends.settings import Mode
from recon_dagster.engine.cases.table_questions import UNUSED_COLUMNS, unused_columns_question
from recon_dagster.warehouse.tables import Connection, Row, scalar, select

_STANDING = "state NOT IN ('replaced', 'withdrawn', 'set_aside')"


def bar_files(
    files: Sequence[Delivered], answers: Answers, *, in_workspace: bool
) -> tuple[list[Question], dict[int, RowState]]:
    """The questions about files that may be in the wrong folder, and the files whose rows do not count."""
    asked, barred = [], {}
    layouts: dict[str, set[str]] = {"books": set(), "custody": set()}
    added = set()
    for file in files:
        own, other = (
            layouts[file.side],
            set().union(*(seen for side, seen in layouts.items() if side != file.side)),
        )
        # Two sides may share one layout, so a side's first file is in doubt only if its layout is a shipped
        # one.
        looks_misfiled = file.layout not in own and (
            file.is_other_sides_layout or (bool(own) and file.layout in other)
        )
        given = [
            answers.to(file.source, kind, "")
            for kind in (questions.OTHER_SIDES_FILE, questions.UNRECOGNISED_FILE)
        ]
        if questions.SET_ASIDE in given:
            barred[file.delivery_id] = RowState.SET_ASIDE
        elif looks_misfiled and in_workspace and not given[0] and not file.is_of_format_1:
            asked.append(questions.other_sides_file(file))
            barred[file.delivery_id] = RowState.UNKNOWN
        elif file.mode == Mode.INCREMENTAL and (file.source, file.sha256()) in added:
            barred[file.delivery_id] = RowState.SENT_AGAIN
        else:
            own.update([file.layout] * (not file.critical))
            added.add((file.source, file.sha256() if file.mode == Mode.INCREMENTAL else ""))
    return asked, barred


def define_read_rows(db: Connection, barred: Mapping[int, RowState]) -> None:
    """Each row with the event, account and state that its own file gives it."""
    cases = "".join(
        f"WHEN delivery_id IN {ids} THEN '{state}' "
        for state, ids in grouped(barred, barred.__getitem__).items()
    )
    db.execute(script("read_rows").format(barred=cases, barred_ids=[*barred, -1]))


def unrecognised(
    db: Connection, files: Sequence[Delivered], answers: Answers, known: Collection[str]
) -> list[Question]:
    """A source is new until one of its rows meets the other side's. It cannot while that has sent nothing."""
    seen = {row["source"]: row for row in select(db, script("recognised_sources"))}
    first_rows = {file.side: file.position for file in reversed(files) if file.source in seen}
    asked = []
    for source, (first, *_) in grouped(files, lambda file: file.source).items():
        is_later = any(
            side != first.side and position < first.position for side, position in first_rows.items()
        )
        is_in_doubt = source not in seen or (is_later and not seen[source]["meets_other_side"])
        question = questions.unrecognised_file(first, has_rows=source in seen)
        is_settled = question.is_answered(answers) or answers.to(source, questions.OTHER_SIDES_FILE, "")
        if is_in_doubt and not (source in known or is_settled or first.is_of_format_1 or first.critical):
            asked.append(question)
    return asked


def hold_files(
    db: Connection,
    files: Sequence[Delivered],
    about_sources: Sequence[Question],
    answers: Answers,
    barred: Collection[int],
) -> list[Question]:
    """Gives the questions about files their rows and cash, and holds the events that they touch."""
    by_source = grouped(about_sources, lambda question: question.source)
    raised = [
        (file, question)
        for file in files
        for question in (
            *by_source[file.source],
            *(_still_open(file, answers) if file.delivery_id not in barred else ()),
        )
    ]
    if not raised:
        return []
    db.execute(
        "CREATE OR REPLACE TEMP TABLE raised (question VARCHAR, delivery_id BIGINT, is_about_rows BOOLEAN)"
    )
    with db.appender("raised") as appender:
        appender.append_rows((q.identity, file.delivery_id, _is_about_rows(q)) for file, q in raised)
    db.execute(script("hold_files").format(standing=_STANDING))
    behind = grouped(
        select(db, "FROM behind ORDER BY ALL"), lambda row: (row["question"], row["delivery_id"])
    )
    superseded = scalar(db, "SELECT list(delivery_id) FROM superseded") or []
    return [
        _with_rows(question, file, behind[question.identity, file.delivery_id])
        for file, question in raised
        if behind[question.identity, file.delivery_id]
        or not (_is_about_rows(question) or file.delivery_id in superseded)
    ]


def _still_open(file: Delivered, answers: Answers) -> Iterator[Question]:
    for question in file.questions:
        if question.kind == UNUSED_COLUMNS:
            if left := unused_columns_question(question.source, question.parts, answers):
                yield replace(question, parts=left.parts)
        elif not question.is_answered(answers):
            yield question


def _is_about_rows(question: Question) -> bool:
    """If so, the rows name it as their `doubt`. Else it is about the whole file."""
    return question.kind in ("unknown_type", "unknown_status", "unknown_direction", UNSIGNED_CHARGES)


def _with_rows(question: Question, file: Delivered, behind: Sequence[Row]) -> Question:
    shown = question.rows or [Source(0, row) for own in behind for row in own["first_rows"]]
    return replace(
        question,
        rows=[replace(row, delivery_id=file.delivery_id) for row in shown],
        row_count=sum(own["row_count"] for own in behind),
        cash=question.cash or {own["currency"] or "": own["cash"] for own in behind},
    )

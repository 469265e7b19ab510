"""Questions about whole files and sources: where they were dropped, and what their reading left open."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.ingest.queries import append, script
from recon_dagster.dividends.models import DeliveredFile, Mode, RowState, Side
from recon_dagster.dividends.readers.signs import UNSIGNED_CHARGES
from recon_dagster.dividends.rules import questions
from recon_dagster.engine.cases.table_questions import UNUSED_COLUMNS, unused_columns_question
from recon_dagster.warehouse.tables import Connection, Row, scalar, select


def bar_files(
    files: Sequence[DeliveredFile], answers: Answers, *, in_inbox: bool
) -> tuple[list[Question], dict[int, RowState]]:
    """The questions about files that may be in the wrong folder, and the files whose rows do not count."""
    asked, barred = [], {}
    layouts: dict[Side, set[str]] = {side: set() for side in Side}
    added = set()
    for file in files:
        own, other = layouts[file.side], layouts[Side.CUSTODY if file.side == Side.BOOKS else Side.BOOKS]
        # Two sides may share a layout, so a side's first file is in doubt only if that is a shipped one.
        looks_misfiled = file.layout not in own and (
            file.is_other_sides_layout or (own and file.layout in other)
        )
        kinds = (questions.OTHER_SIDES_FILE, questions.UNRECOGNISED_FILE)
        given = [answers.to(file.source, kind, "") for kind in kinds]
        if questions.SET_ASIDE in given:
            barred[file.delivery_id] = RowState.SET_ASIDE
        elif looks_misfiled and in_inbox and not given[0] and not file.format_1_source:
            asked.append(questions.other_sides_file(file))
            barred[file.delivery_id] = RowState.UNKNOWN
        elif file.mode == Mode.INCREMENTAL and (file.source, file.sha256()) in added:
            barred[file.delivery_id] = RowState.SENT_AGAIN
        else:
            own.update([file.layout] * (not file.critical))
            added.add((file.source, file.sha256() if file.mode == Mode.INCREMENTAL else ""))
    return asked, barred


def define_read_rows(db: Connection, files: Sequence[DeliveredFile], barred: Mapping[int, RowState]) -> None:
    """Fills `delivered`, and gives each row the event, account and state that its own file gives it."""
    columns = [name for name, *_ in db.execute("FROM delivered").description]
    append(
        db,
        "delivered",
        ([getattr(f, name) for name in columns] for f in files if f.delivery_id not in barred),
    )
    by_state = grouped(barred, barred.__getitem__)
    cases = "".join(f"WHEN delivery_id IN {ids} THEN '{state}' " for state, ids in by_state.items())
    db.execute(script("sources/read_rows", barred=cases, barred_ids=[*barred, -1]))


def unrecognised(
    db: Connection, files: Sequence[DeliveredFile], answers: Answers, known: Collection[str]
) -> list[Question]:
    """About each source without dividends, or with none on an event that the other side had sent before."""
    seen = {row["source"]: row for row in select(db, script("sources/recognised_sources"))}
    first_rows = {file.side: file.position for file in reversed(files) if file.source in seen}
    asked = []
    for source, (first, *_) in grouped(files, lambda file: file.source).items():
        is_later = any(
            side != first.side and position < first.position for side, position in first_rows.items()
        )
        is_in_doubt = source not in seen or (is_later and not seen[source]["meets_other_side"])
        question = questions.unrecognised_file(first, has_rows=source in seen)
        is_settled = question.is_answered(answers) or answers.to(source, questions.OTHER_SIDES_FILE, "")
        if is_in_doubt and not (source in known or is_settled or first.format_1_source or first.critical):
            asked.append(question)
    return asked


def hold_files(
    db: Connection,
    files: Sequence[DeliveredFile],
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
    append(db, "raised", ((q.identity, file.delivery_id, _is_about_rows(q)) for file, q in raised))
    db.execute(script("sources/hold_files"))
    behind = grouped(select(db, "FROM behind ORDER BY ALL"), itemgetter("question", "delivery_id"))
    superseded = scalar(db, "SELECT list(delivery_id) FROM superseded") or []
    return [
        _with_rows(question, file, behind[question.identity, file.delivery_id])
        for file, question in raised
        if behind[question.identity, file.delivery_id]
        or not (_is_about_rows(question) or file.delivery_id in superseded)
    ]


def _still_open(file: DeliveredFile, answers: Answers) -> Iterator[Question]:
    for question in file.questions:
        if question.kind == UNUSED_COLUMNS:
            if left := unused_columns_question(question.source, question.parts, answers):
                yield replace(question, parts=left.parts)
        elif not question.is_answered(answers):
            yield question


def _is_about_rows(question: Question) -> bool:
    """If so, the rows name it as their `doubt`. Else it is about the whole file."""
    return question.kind in ("unknown_type", "unknown_status", "unknown_direction", UNSIGNED_CHARGES)


def _with_rows(question: Question, file: DeliveredFile, behind: Sequence[Row]) -> Question:
    shown = question.rows or [Source(0, row) for own in behind for row in own["first_rows"]]
    return replace(
        question,
        rows=[replace(row, delivery_id=file.delivery_id) for row in shown],
        row_count=sum(own["row_count"] for own in behind),
        cash=question.cash or {own["currency"] or "": own["cash"] for own in behind},
    )

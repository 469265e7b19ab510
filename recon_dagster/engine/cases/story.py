"""Everything known about one case, down to the rows of the delivered files."""

from collections.abc import Sequence
from dataclasses import dataclass

from recon_dagster.casebook.cases import get_case, how_decided
from recon_dagster.casebook.models import Case
from recon_dagster.casebook.periods.closes import CHANGED_AFTER_CLOSE
from recon_dagster.casebook.questions import ANSWER, QUESTION_CASES
from recon_dagster.casebook.tables import ATTACHMENTS, COMMENTS, DECISIONS, MESSAGES, WRITE_OFF_LINES
from recon_dagster.core.errors import InputError
from recon_dagster.core.groups import grouped
from recon_dagster.engine.cases.answering import question_panel
from recon_dagster.engine.cases.decide import available_actions
from recon_dagster.engine.cases.panels import Block
from recon_dagster.engine.contract import Action, Workspace
from recon_dagster.engine.periods.changes import change_panel
from recon_dagster.formats.tables.excerpts import excerpt
from recon_dagster.warehouse.archive import DamagedArchiveError
from recon_dagster.warehouse.tables import Row, select
from recon_dagster.workspace.tables import Delivery


@dataclass(frozen=True)
class SourceRows:
    delivery: Delivery
    headings: Sequence[str]  # empty where the file is not a table
    rows: Sequence[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Story:
    case: Case
    decided: Row
    actions: Sequence[Action]
    panel: Sequence[Block]
    sources: Sequence[SourceRows]
    history: Sequence[Row]  # audit entries about the case and its partition's results
    decisions: Sequence[Row]
    comments: Sequence[Row]
    messages: Sequence[Row]
    attachments: Sequence[Row]
    write_offs: Sequence[Row]


def tell_story(workspace: Workspace, case_id: str) -> Story:
    with workspace.warehouse.read() as db:
        case = get_case(db, case_id)
        workflow = workspace.workflows.get(case.workflow)
        is_own = not case.partition_key.startswith("~")
        panel = workflow.panel(workspace, db, case) if workflow and workflow.panel and is_own else []
        panel = question_panel(db, case) if case.partition_key == QUESTION_CASES else panel
        panel = change_panel(case) if case.kind == CHANGED_AFTER_CLOSE else panel
        history = select(
            db,
            "FROM audit_log WHERE subject IN ($1, $2) AND workflow = $3 ORDER BY position",
            [case.case_id, case.partition_key, case.workflow],
        )
        decided = how_decided(db, case)
        tables = (DECISIONS, COMMENTS, MESSAGES, ATTACHMENTS, WRITE_OFF_LINES)
        records = [table.rows(db, case_id=case.case_id) for table in tables]
        sources = sorted(case.sources, key=lambda source: (source["delivery_id"], source["row"]))
        cited = grouped(sources, lambda source: source["delivery_id"])
        files = select(
            db,
            # A delivery may list tens of thousands of partitions, which the story does not need.
            "SELECT * REPLACE ([] AS partition_keys) FROM deliveries "
            "WHERE delivery_id IN (SELECT unnest(?::BIGINT[])) ORDER BY delivery_id",
            [list(cited)],
        )
    rows = [_source_rows(workspace, Delivery(**file), cited[file["delivery_id"]]) for file in files]
    return Story(case, decided, available_actions(workspace, case), panel, rows, history, *records)


def _source_rows(workspace: Workspace, delivery: Delivery, sources: Sequence[Row]) -> SourceRows:
    if all(source["text"] is not None for source in sources):
        return SourceRows(delivery, [], [(source["row"], [source["text"]]) for source in sources])
    numbers = {source["row"] for source in sources}
    try:
        headings, rows = excerpt(workspace.delivered_file(delivery), numbers)
    except DamagedArchiveError as error:
        return SourceRows(delivery, [], [(min(numbers), [f"({error})"])])
    except InputError as error:
        return SourceRows(delivery, [], [(number, [f"({error.problem})"]) for number in sorted(numbers)])
    return SourceRows(delivery, headings, rows)


def event_line(entry: Row) -> str:
    """An audit entry in words."""
    detail = entry["detail"]
    parts = [str(detail[name]).replace("_", " ") for name in ("verdict", "kind") if detail.get(name)]
    told = (
        "action",
        "value",
        "reason_code",
        "reason",
        "summary",
        "text",
        "owner",
        "recipient",
        "subject",
        "note",
    )
    parts += [str(detail[name]) for name in told if detail.get(name)]
    if detail.get("lapsed_decision"):
        parts.append("The decision has lapsed.")
    if detail.get("identity") == "unverified":
        parts.append("unverified name")
    return " · ".join([entry["event"].replace("_", " "), *parts])


def story_document(story: Story) -> dict[str, object]:
    return {
        "id": story.case.case_id,
        **vars(story.case),
        **story.decided,
        "age_days": story.case.age_days,
        "actions": [action.name for action in story.actions],
        "choices": story.case.actions.get(ANSWER, {}),
        "sources": [
            {
                "file": s.delivery.file_name,
                "sha256": s.delivery.sha256,
                "row": row,
                "headings": s.headings,
                "cells": cells,
            }
            for s in story.sources
            for row, cells in s.rows
        ],
        **{
            name: getattr(story, name)
            for name in ("history", "decisions", "comments", "messages", "attachments", "write_offs")
        },
    }

"""A file always agrees with itself, and dropping it on both sides is the easiest mistake to make.

It is a question and no fault, because two systems can write the very same table.
"""

import filecmp
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.text import markdown_text
from recon_dagster.engine.contract import Outcome, Report, Workflow, Workspace
from recon_dagster.warehouse.tables import Connection, select

SAME_FILE = "same_file_on_both_sides"
_TWINS = """
    WITH loaded AS (FROM deliveries WHERE workflow = ? AND state = 'loaded')
    SELECT sha256, [one.delivery_id, other.delivery_id] AS ids, [one.folder, other.folder] AS folders,
           [one.file_name, other.file_name] AS names,
           list_intersect(one.partition_keys, other.partition_keys) AS keys
    FROM loaded AS one JOIN loaded AS other USING (sha256)
    WHERE one.folder < other.folder ORDER BY ids
"""


def with_same_file_notes(report: Report, ours: Path, theirs: Sequence[Path]) -> Report:
    """For `recon check`, which has no delivery to withdraw."""
    notes = [
        f"{ours.name} and {path.name} have the same bytes. If one is a copy, their agreeing proves nothing."
        for path in theirs
        if filecmp.cmp(ours, path, shallow=False)
    ]
    assert isinstance(report.document, dict)
    document = report.document | {"notes": [*notes, *report.document.get("notes", ())]}
    return replace(report, document=document, text=lambda: "\n\n".join([report.text(), *notes]))


def held_for_same_file(
    workspace: Workspace, workflow: Workflow, outcomes: Mapping[str, Outcome]
) -> dict[str, Outcome]:
    """The outcomes, with those held that rest on the same bytes on two sides."""
    result, sides = dict(outcomes), list(workflow.intake.within or workflow.intake.folders)
    if len(sides) > 1:
        with workspace.warehouse.read() as db:
            for question, keys in _questions(db, workflow.name, sides):
                result |= {key: _held(result[key], question) for key in keys if key in result}
    return result


def _questions(db: Connection, workflow: str, sides: list[str]) -> Iterator[tuple[Question, list[str]]]:
    twins = select(db, _TWINS, [workflow])
    answers = Answers.load(db, workflow) if twins else Answers()
    for twin in twins:
        one, other = ([fnmatchcase(f.lower(), f"{side}*") for side in sides] for f in twin["folders"])
        paths = " and ".join(map("/".join, zip(twin["folders"], twin["names"], strict=True)))
        question = Question(
            " and ".join(twin["folders"]),
            SAME_FILE,
            twin["sha256"],
            f"{paths} have the same bytes. Did each side make its own? If one is a copy, withdraw it.",
            {"two_exports": "Each side made its own file, and the two are alike."},
            lasting=True,
            rows=[Source(delivery_id, 1) for delivery_id in twin["ids"]],
        )
        if one != other and not question.is_answered(answers):
            yield question, twin["keys"]


def _held(outcome: Outcome, question: Question) -> Outcome:
    files = outcome.compared_files
    if files is not None and any(row.delivery_id not in files for row in question.rows):
        return outcome
    return replace(
        outcome,
        verdict="held",
        matched=0,
        withheld=outcome.withheld or question.text,
        report=outcome.report and f"**Held.** {markdown_text(question.text)}\n\n{outcome.report}",
        questions=[*outcome.questions, question],
        closes_cases=False,
    )

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, File, Form, Path, Response, UploadFile
from fastapi.responses import FileResponse

from recon_dagster.casebook.models import WRITE_OFF, Case, CaseState
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core.errors import ReconError
from recon_dagster.desk.serving.visit import Field, Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work.cures import cure_for, known_subfolders
from recon_dagster.desk.work.queue import Filters, find_cases
from recon_dagster.desk.work.results import NotFoundError, find_partitions, has_bench, require_case
from recon_dagster.desk.work.sources import links_from
from recon_dagster.engine.cases import standing_rules, write_offs
from recon_dagster.engine.cases.attachments import Attachment, attached_file, read_attachment
from recon_dagster.engine.cases.decide import NOT_DECISIONS, Request, decide, outcome_text
from recon_dagster.engine.cases.story import Story, tell_story
from recon_dagster.engine.intake.deliveries import get_delivery
from recon_dagster.engine.intake.delivery_cases import DELIVERY_CASES
from recon_dagster.workspace.accounts import Accounts

router = APIRouter()
AttachmentId = Annotated[int, Path(ge=1, lt=2**63)]
_RELATED_SHOWN = 8


@router.get("/cases/{case_id}")
def case(visit: Visiting, case_id: str) -> Response:
    return _page(visit, case_id)


@router.post("/cases/{case_id}")
def decide_one(
    visit: Submitting,
    case_id: str,
    action: Field,
    revision: Annotated[int, Form()],
    files: Annotated[list[UploadFile], File(default_factory=list)],
    reason: Field = "",
    reason_code: Field = "",
    value: Field = "",
    suggestion: Field = "",
) -> Response:
    request = Request(case_id, action, reason, value.strip() or suggestion, revision, reason_code=reason_code)
    actor = visit.actor
    try:
        decided = decide(visit.workspace, replace(request, attachments=read_attachments(visit, files)), actor)
    except ReconError as error:
        again = " Choose the files again." * any(file.filename for file in files)
        return _page(visit, case_id, status_of(error), error=f"{error}{again}", typed=vars(request))
    notices = {"comment": "Your comment is added.", "assign": f"Assigned to {decided.owner or 'nobody'}."}
    if action not in notices:
        visit.resume()
    outcome = f"Recorded. The case is {outcome_text(decided, action)}."
    return visit.redirect(f"/cases/{decided.case_id}", notices.get(action, outcome))


@router.get("/attachments/{attachment_id}")
def attachment(visit: Visiting, attachment_id: AttachmentId) -> Response:
    """Always as a download of no known type, so that an attached page or picture is never rendered."""
    if not (found := attached_file(visit.workspace, attachment_id)):
        raise NotFoundError(f"There is no attachment {attachment_id}.")
    name, path = found
    return FileResponse(path, filename=name, media_type="application/octet-stream")


def read_attachments(visit: Visit, files: Sequence[UploadFile]) -> list[Attachment]:
    """A form sends its file field even when no file was chosen."""
    return [read_attachment(visit.workspace, file.filename, file.file) for file in files if file.filename]


def _page(visit: Visit, case_id: str, status: int = 200, **context: object) -> Response:
    with visit.workspace.warehouse.read() as db:
        found = require_case(db, case_id)
        partitions = find_partitions(db, found.workflow, keys=[found.partition_key])
        beside = Filters(workflow=found.workflow, partition=found.partition_key)
        related = [other for other in find_cases(db, beside).cases if other["id"] != found.case_id]
        is_at_bench = has_bench(db, visit.workspace.workflows.get(found.workflow), found.partition_key)
        workflow = visit.workspace.workflows.get(found.workflow)
        documents = (
            workflow.documents(db, found.partition_key, found) if workflow and workflow.documents else []
        )
        delivery = get_delivery(db, found.detail["delivery_id"]) if _is_about_a_file(found) else None
        may_take_rule = standing_rules.can_take_rule(found)
        rule = standing_rules.live_rule(db, found) if may_take_rule else None
        subfolders = known_subfolders(db, workflow) if workflow and delivery else []
    story = tell_story(visit.workspace, case_id)
    shown = {
        "story": story,
        "likely_action": _likely_action(story),
        "partition": next(iter(partitions), None),
        "has_bench": is_at_bench,
        "related": related[:_RELATED_SHOWN],
        "people": [account.name for account in Accounts(visit.workspace)],
        "documents": documents,
        "cure": delivery and cure_for(visit.workspace, delivery),
        "subfolders": subfolders,
        "setting_up": links_from(workflow, story) if workflow else {},
        "casebook": visit.workspace.settings(CasebookSettings),
        "not_decisions": NOT_DECISIONS,
        "may_take_rule": may_take_rule,
        "rule": rule,
        "journal_line": write_offs.preview(visit.workspace, found) if WRITE_OFF in found.actions else "",
        "typed": {},
    }
    return visit.page("cases/case.html", status, **(shown | context))


def _is_about_a_file(case: Case) -> bool:
    return (
        case.partition_key == DELIVERY_CASES and case.state == CaseState.OPEN and "delivery_id" in case.detail
    )


def _likely_action(story: Story) -> str | None:
    """The form to show open. An action that comes with suggestions is the one that the case asks for."""
    names = [action.name for action in story.actions if action.name not in ("reopen", "put_off")]
    return max(names, key=lambda name: bool(story.case.actions.get(name)), default=None)

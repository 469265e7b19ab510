from typing import Annotated

from fastapi import APIRouter, Form, Response

from recon_dagster.casebook.models import Case, CaseState
from recon_dagster.core.errors import ReconError
from recon_dagster.desk.serving.visit import Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work.cures import cure_for, known_subfolders
from recon_dagster.desk.work.queue import Filters, find_cases
from recon_dagster.desk.work.results import find_partitions, has_bench, require_case
from recon_dagster.desk.work.sources import links_from
from recon_dagster.engine.cases.decide import Request, decide
from recon_dagster.engine.cases.story import Story, tell_story
from recon_dagster.engine.intake.deliveries import get_delivery
from recon_dagster.engine.intake.delivery_cases import DELIVERY_CASES
from recon_dagster.workspace.accounts import Accounts

router = APIRouter()
Field = Annotated[str, Form()]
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
    reason: Field = "",
    value: Field = "",
    suggestion: Field = "",
) -> Response:
    request = Request(case_id, action, reason, value.strip() or suggestion, revision)
    try:
        decided = decide(visit.workspace, request, visit.actor)
    except ReconError as error:
        return _page(visit, case_id, status_of(error), error=str(error), typed=vars(request))
    notices = {"comment": "Your comment is added.", "assign": f"Assigned to {decided.owner or 'nobody'}."}
    if action not in notices:
        visit.resume()
    outcome = f"Recorded. The case is {decided.state.replace('_', ' ')}."
    return visit.redirect(f"/cases/{decided.case_id}", notices.get(action, outcome))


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
        "typed": {},
    }
    return visit.page("cases/case.html", status, **(shown | context))


def _is_about_a_file(case: Case) -> bool:
    return (
        case.partition_key == DELIVERY_CASES and case.state == CaseState.OPEN and "delivery_id" in case.detail
    )


def _likely_action(story: Story) -> str | None:
    """The form to show open. An action that comes with suggestions is the one that the case asks for."""
    names = [action.name for action in story.actions if action.name != "reopen"]
    return max(names, key=lambda name: bool(story.case.actions.get(name)), default=None)

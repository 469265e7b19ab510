from typing import Annotated

from fastapi import APIRouter, Form, Response

from recon_dagster.core.errors import ReconError
from recon_dagster.desk.accounts import Accounts
from recon_dagster.desk.results import find_partitions, require_case
from recon_dagster.desk.visit import Submitting, Visit, Visiting, status_of
from recon_dagster.pipeline.decide import Request, decide
from recon_dagster.pipeline.story import tell_story

router = APIRouter()
Field = Annotated[str, Form()]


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
    shown = {
        "story": tell_story(visit.workspace, case_id),
        "partition": next(iter(partitions), None),
        "people": [account.name for account in Accounts(visit.workspace)],
        "typed": {},
    }
    return visit.page("case.html", status, **(shown | context))

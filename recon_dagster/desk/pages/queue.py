from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Response

from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.models import WRITE_OFF, Case
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, cash_text
from recon_dagster.core.text import counted, listed, one_line
from recon_dagster.desk.pages.downloads import download
from recon_dagster.desk.reports.contents import write_cases
from recon_dagster.desk.serving.rendering import words
from recon_dagster.desk.serving.visit import Field, Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work.queue import Filters, base_currency, choices, find_cases
from recon_dagster.desk.work.results import require_workflow
from recon_dagster.engine.cases.decide import NOT_DECISIONS, Request, decide_in
from recon_dagster.engine.contract import Step
from recon_dagster.workspace.accounts import Accounts

router = APIRouter()
_CASES_NAMED = 8


async def _filters(visit: Visiting, filters: Annotated[Filters, Query()]) -> Filters:
    require_workflow(visit.workspace, filters.workflow)
    return filters


Filtered = Annotated[Filters, Depends(_filters)]


@router.get("/cases")
def queue(visit: Visiting, filters: Filtered) -> Response:
    return _page(visit, filters)


@router.get("/cases.csv")
def queue_as_csv(visit: Visiting, filters: Filtered) -> Response:
    return download(f"cases-{clock.today()}.csv", lambda to: write_cases(visit.workspace, filters, to))


@router.post("/cases")
def decide_several(
    visit: Submitting,
    filters: Filtered,
    action: Field,
    selected: Annotated[list[str], Form(default_factory=list)],
    reason: Field = "",
    value: Field = "",
    reason_code: Field = "",
    until: Field = "",
) -> Response:
    """All of them or none, so that nobody has to work out which went through."""
    actor = visit.actor
    try:
        # The bar sends all of its fields, whichever action is chosen.
        taken = {"assign": value, "put_off": until}.get(action, "")
        code = "" if action in NOT_DECISIONS else reason_code
        requests = [_request(entry, action, reason, taken, code) for entry in selected]
        if not requests:
            raise ReconError("Select at least one case.")
        with visit.workspace.acting(actor) as step:
            cases = _decide_all(step, requests)
    except ReconError as error:
        typed = {"selected": selected, "action": action, "reason": reason, "value": value}
        typed |= {"reason_code": reason_code, "until": until}
        return _page(visit, filters, status_of(error), error=f"Nothing was changed. {error}", typed=typed)
    if action not in ("assign", "comment"):
        visit.resume()
    return visit.redirect(f"/cases{filters.query}", _confirmation(action, cases))


def _confirmation(action: str, cases: Sequence[Case]) -> str:
    with_cash = grouped((case for case in cases if case.cash), lambda case: case.currency or "")
    sums = (
        cash_text(sum((c.cash or ZERO for c in own), ZERO), code) for code, own in sorted(with_cash.items())
    )
    notice = f"{words(action)}: done for {counted(len(cases), 'case')}"
    notice += f" with {listed(sums)} at stake." if with_cash else "."
    if waiting := sum(case.state == "awaiting_confirmation" for case in cases):
        notice += f" A second person must confirm {waiting:,} of them."
    for case in cases[:_CASES_NAMED]:
        cash = f", {cash_text(case.cash, case.currency)}" if case.cash else ""
        notice += f"\n{one_line(case.subject, 60)}: {words(case.kind)}{cash}"
    return notice + f"\nand {len(cases) - _CASES_NAMED:,} more" * (len(cases) > _CASES_NAMED)


def _decide_all(step: Step, requests: Sequence[Request]) -> list[Case]:
    """Deciding a whole, such as a project, also decides its parts, which may be selected too."""
    before = {request.case_id: get_case(step.db, request.case_id) for request in requests}
    cases = []
    for request in requests:
        earlier, case = before[request.case_id], get_case(step.db, request.case_id)
        went_along = earlier.revision == request.revision and case.state != earlier.state
        cases.append(case if went_along else decide_in(step, request))
    return cases


def _request(entry: str, action: str, reason: str, value: str, code: str) -> Request:
    """A checkbox holds the case's id and the revision that was on the page."""
    case_id, _, revision = entry.partition(":")
    if not revision.isdecimal():
        raise ReconError("The selection cannot be read. Reload the page.")
    return Request(case_id, action, reason, value, int(revision), reason_code=code)


def _page(visit: Visit, filters: Filters, status: int = 200, **context: object) -> Response:
    base = base_currency(visit.workspace)
    with visit.workspace.warehouse.read() as db:
        found = find_cases(db, filters, base)
        if found.total and not found.cases:  # the last page has just been cleared
            filters = filters.but(page=(found.total - 1) // filters.size + 1)
            found = find_cases(db, filters, base)
        offered = choices(db, filters.workflow)
    workflows = {case["workflow"] for case in found.cases}
    own_actions = {
        action.name: action.label
        for workflow in visit.workspace.workflows.values()
        for action in workflow.actions
        if workflow.name in workflows and not action.value_label
    }
    casebook = visit.workspace.settings(CasebookSettings)
    if any(accounts.workflow in workflows for accounts in casebook.write_off_accounts):
        own_actions[WRITE_OFF] = "Write off"
    people = sorted({*offered["owner"], *(account.name for account in Accounts(visit.workspace))})
    shown = {"filters": filters, "found": found, "offered": offered, "people": people, "typed": {}}
    return visit.page(
        "cases/queue.html", status, own_actions=own_actions, base=base, casebook=casebook, **(shown | context)
    )

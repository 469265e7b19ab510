"""Standing rules, and the sources and causes that may call for one."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Path, Query, Response
from pydantic import BaseModel

from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core.errors import ReconError
from recon_dagster.core.money import plain
from recon_dagster.desk.serving.visit import Field, Submitting, Visit, Visiting, status_of
from recon_dagster.desk.work.queue import Filters, find_cases
from recon_dagster.desk.work.results import NotFoundError, require_case
from recon_dagster.engine.cases import causes, rule_figures, standing_rules
from recon_dagster.engine.cases.standing_rules import Rule, scope_of
from recon_dagster.warehouse.tables import Connection

router = APIRouter()
RuleId = Annotated[int, Path(ge=1, lt=2**63)]
Days = Annotated[int, Query(ge=1, le=36_500, description="Besides open cases, those of these last days.")]
_TALLIES_SHOWN = 200


class _RuleForm(BaseModel):
    name: str = ""
    up_to: str = ""
    monthly_cap: str = ""
    until: str = ""
    reason: str = ""
    reason_code: str = ""
    make: bool = False


def require_rule(db: Connection, rule_id: int) -> Rule:
    if rules := standing_rules.rules_where(db, rule_id=rule_id):
        return rules[0]
    raise NotFoundError(f"There is no standing rule {rule_id}.")


@router.get("/causes")
def sources_and_causes(visit: Visiting, by: causes.By = "cause", days: Days = causes.DAYS) -> Response:
    with visit.workspace.warehouse.read() as db:
        found = causes.tallies(db, by, days)
    leading = causes.leading(found, _TALLIES_SHOWN)
    return visit.page("routine/causes.html", by=by, days=days, leading=leading, total=len(found))


@router.get("/rules")
def rules(visit: Visiting) -> Response:
    with visit.workspace.warehouse.read() as db:
        listed, proposals = rule_figures.list_rules(db, True), rule_figures.proposals(db)
    return visit.page("routine/rules.html", rules=listed, proposals=proposals)


@router.get("/rules/{rule_id}")
def rule(visit: Visiting, rule_id: RuleId) -> Response:
    return _rule_page(visit, rule_id)


@router.post("/rules/{rule_id}")
def confirm_or_end(
    visit: Submitting,
    rule_id: RuleId,
    action: Annotated[Literal["confirm", "end"], Form()],
    reason: Field = "",
) -> Response:
    try:
        with visit.acting() as step:
            if action == "confirm":
                changed = standing_rules.confirm_rule(step, rule_id)
            else:
                changed = standing_rules.end_rule(step, rule_id, reason)
    except ReconError as error:
        return _rule_page(visit, rule_id, status_of(error), str(error))
    visit.resume()
    return visit.redirect(f"/rules/{rule_id}", changed.outcome)


@router.get("/cases/{case_id}/rule")
def new_rule(visit: Visiting, case_id: str) -> Response:
    return _form_page(visit, case_id, _RuleForm())


@router.post("/cases/{case_id}/rule")
def make_rule(visit: Submitting, case_id: str, typed: Annotated[_RuleForm, Form()]) -> Response:
    """Without `make`, it only shows what these terms would have accepted."""
    if not typed.make:
        return _form_page(visit, case_id, typed)
    try:
        with visit.acting() as step:
            case = require_case(step.db, case_id)
            terms = standing_rules.typed_terms(case, typed.up_to, typed.monthly_cap, typed.until)
            made = standing_rules.make_rule(step, case, terms, typed.name, typed.reason, typed.reason_code)
    except ReconError as error:
        return _form_page(visit, case_id, typed, error)
    visit.resume()
    return visit.redirect(f"/rules/{made.rule_id}", made.outcome)


def _form_page(visit: Visit, case_id: str, typed: _RuleForm, error: ReconError | None = None) -> Response:
    preview = None
    with visit.workspace.warehouse.read() as db:
        case = require_case(db, case_id)
        standing_rules.require_plain_difference(case)
        other = standing_rules.live_rule(db, case)
        try:
            terms = rule_figures.completed_terms(db, case, typed.up_to, typed.monthly_cap, typed.until)
        except ReconError as fault:
            error = error or fault
        else:
            preview = rule_figures.preview(db, scope_of(case), terms)
            typed.up_to = typed.up_to or plain(terms.up_to)
            typed.monthly_cap = typed.monthly_cap or plain(terms.monthly_cap)
            typed.until = terms.until.isoformat()
    return visit.page(
        "routine/new_rule.html",
        status_of(error) if error else 200,
        error=str(error or ""),
        case=case,
        typed=typed,
        preview=preview,
        other=other,
        casebook=visit.workspace.settings(CasebookSettings),
    )


def _rule_page(visit: Visit, rule_id: int, status: int = 200, error: str = "") -> Response:
    with visit.workspace.warehouse.read() as db:
        found = require_rule(db, rule_id)
        (listed,) = rule_figures.with_figures(db, [found])
        preview = (
            rule_figures.preview(db, scope_of(found), found.terms) if found.status == "proposed" else None
        )
        accepted = find_cases(db, Filters(state="all", rule=rule_id, sort="age", reverse=True))
    return visit.page(
        "routine/rule.html", status, error=error, rule=listed, preview=preview, accepted=accepted
    )

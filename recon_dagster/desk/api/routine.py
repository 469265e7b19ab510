"""Standing rules, write-offs, attachments, and the sources and causes of cases in the API."""

from datetime import date, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, File, Query, Response, UploadFile
from fastapi.responses import FileResponse
from pydantic import ConfigDict

from recon_dagster.casebook.models import LineState
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.desk.api.models import Model
from recon_dagster.desk.pages import case as case_pages
from recon_dagster.desk.pages import write_offs as write_off_pages
from recon_dagster.desk.pages.rules import Days, RuleId, require_rule
from recon_dagster.desk.serving.visit import Visiting
from recon_dagster.desk.work.results import require_case
from recon_dagster.engine.bench import Money
from recon_dagster.engine.cases import attachments, causes, rule_figures, standing_rules, write_off_batches
from recon_dagster.engine.cases.write_offs import lines_where
from recon_dagster.warehouse.tables import Connection

router = APIRouter()
Suggested = Annotated[str, Query(description="Suggested, if left out.")]


class _Scope(Model):
    workflow: str
    source: str
    cause: str
    currency: str
    direction: int | None
    """1 where their figure is higher than ours, -1 where it is lower, and null for both."""
    case_id: str
    """The case that the rule is made from."""
    text: str
    """All of it in words."""


class StandingRule(_Scope):
    rule_id: int
    name: str
    state: Literal["proposed", "standing", "ended", "expired"]
    up_to: Money
    monthly_cap: Money
    until: date
    reason: str
    reason_code: str | None
    made_by: str
    confirmed_by: str | None
    ended_by: str | None
    accepted: int
    """How many cases it has accepted. `GET /api/cases?state=all&rule=ID` lists them."""
    cash_this_month: Money
    """What counts against the cap."""


class ProposedRule(_Scope):
    cases: int
    """How many such cases people have accepted lately."""
    largest: Money


class StandingRules(Model):
    rules: list[StandingRule]
    proposals: list[ProposedRule]


class NewRule(Model):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str
    up_to: str
    """The most cash in one case."""
    monthly_cap: str
    until: str
    """The last day on which it accepts."""
    reason: str
    reason_code: str = ""


class RuleEnding(Model):
    reason: str


class PreviewedCase(Model):
    id: str
    subject: str
    state: str
    cash: Money
    outcome: Literal["accepted", "too_large", "over_the_cap", "left_to_people"]


class RulePreview(Model):
    up_to: Money
    monthly_cap: Money
    until: date
    currency: str
    accepted: int
    """How many cases it would have accepted so far."""
    cash: Money
    still_open: int
    too_large: int
    over_the_cap: int
    left_to_people: int
    """Those that a person reopened, or dealt with in another way."""
    cases: list[PreviewedCase]
    """The newest."""


class JournalLine(Model):
    line_id: str
    workflow: str
    case_id: str
    day: date
    debit_account: str
    credit_account: str
    amount: Money
    currency: str
    text: str
    reason_code: str | None
    made_by: str
    confirmed_by: str | None
    reverses: str | None
    state: LineState
    batch: int | None


class WriteOffExport(Model):
    batch: int | None
    """Null if nothing was due."""
    lines: list[JournalLine]
    waiting: int
    """Lines that stay due, because their results are being compared."""


class Attached(Model):
    attachment_id: int
    case_id: str
    decision_id: int | None
    file_name: str
    sha256: str
    size_bytes: int
    attached_by: str
    attached_at: datetime


class Tally(Model):
    workflow: str
    name: str
    """The source or the cause."""
    cases: int
    open: int
    cured: int
    """Closed by corrected data."""
    days_to_cure: float | None
    """The median."""
    days_to_decide: float | None
    cash: dict[str, Money]
    """By currency."""


@router.get("/reason-codes")
def list_reason_codes(visit: Visiting) -> dict[str, str]:
    """The codes that a decision may take, each with its meaning."""
    return visit.workspace.settings(CasebookSettings).reason_codes


@router.post("/cases/{case_id}/attachments", status_code=201)
def attach_files(
    visit: Visiting, case_id: str, files: Annotated[list[UploadFile], File(description="One or more files.")]
) -> list[Attached]:
    """Attaches files to a case, and to its decision if it has one."""
    actor, read = visit.actor, case_pages.read_attachments(visit, files)
    with visit.workspace.acting(actor) as step:
        case = require_case(step.db, case_id)
        rows = attachments.attach(step, case, read, case.decision_id)
    return [Attached(**row) for row in rows]


@router.get("/attachments/{attachment_id}", response_class=FileResponse)
def download_attachment(visit: Visiting, attachment_id: case_pages.AttachmentId) -> Response:
    """The file as it was attached."""
    return case_pages.attachment(visit, attachment_id)


@router.get("/rules")
def list_standing_rules(visit: Visiting) -> StandingRules:
    """Every standing rule, and those that people's decisions call for."""
    with visit.workspace.warehouse.read() as db:
        found = {"rules": rule_figures.list_rules(db, True), "proposals": rule_figures.proposals(db)}
    return StandingRules.model_validate(found)


@router.get("/cases/{case_id}/rule")
def preview_standing_rule(
    visit: Visiting, case_id: str, up_to: Suggested = "", monthly_cap: Suggested = "", until: Suggested = ""
) -> RulePreview:
    """What a standing rule made from this case would have accepted so far."""
    with visit.workspace.warehouse.read() as db:
        case = require_case(db, case_id)
        terms = rule_figures.completed_terms(db, case, up_to, monthly_cap, until)
        return RulePreview(
            **vars(terms), **vars(rule_figures.preview(db, standing_rules.scope_of(case), terms))
        )


@router.post("/cases/{case_id}/rule", status_code=201)
def make_standing_rule(visit: Visiting, case_id: str, rule: NewRule) -> StandingRule:
    """Makes a rule for this case's source, cause and currency. With accounts, it awaits a second person."""
    with visit.acting() as step:
        case = require_case(step.db, case_id)
        terms = standing_rules.typed_terms(case, rule.up_to, rule.monthly_cap, rule.until)
        made = standing_rules.make_rule(step, case, terms, rule.name, rule.reason, rule.reason_code)
        shown = _shown(step.db, made)
    visit.resume()
    return shown


@router.post("/rules/{rule_id}/confirmation")
def confirm_standing_rule(visit: Visiting, rule_id: RuleId) -> StandingRule:
    """As a second person, lets a rule take effect."""
    with visit.acting() as step:
        require_rule(step.db, rule_id)
        confirmed = _shown(step.db, standing_rules.confirm_rule(step, rule_id))
    visit.resume()
    return confirmed


@router.post("/rules/{rule_id}/ending")
def end_standing_rule(visit: Visiting, rule_id: RuleId, ending: RuleEnding) -> StandingRule:
    """Ends a rule, or turns one down. What it has accepted stays accepted."""
    with visit.acting() as step:
        require_rule(step.db, rule_id)
        return _shown(step.db, standing_rules.end_rule(step, rule_id, ending.reason))


@router.get("/write-offs")
def list_write_offs(visit: Visiting, state: LineState | None = None) -> list[JournalLine]:
    """The journal lines. To write a case off, send it the decision `write_off`."""
    with visit.workspace.warehouse.read() as db:
        lines = lines_where(db, state=state.value) if state else lines_where(db)
    return list(map(JournalLine.model_validate, lines))


@router.post("/write-offs/batches")
def export_write_offs(visit: Visiting) -> WriteOffExport:
    """Puts the lines that are due into a new batch. No line is ever in two."""
    return WriteOffExport.model_validate(write_off_batches.export(visit.workspace, visit.actor))


@router.get("/write-offs/batches/{batch}", response_class=FileResponse)
def download_write_offs(visit: Visiting, batch: write_off_pages.Batch) -> Response:
    """A batch as CSV, the same each time."""
    return write_off_pages.batch_file(visit, batch)


@router.get("/causes")
def list_causes(visit: Visiting, by: causes.By = "cause", days: Days = causes.DAYS) -> list[Tally]:
    """Cases and cash by cause or by source, with the most cases first."""
    with visit.workspace.warehouse.read() as db:
        return list(map(Tally.model_validate, causes.tallies(db, by, days)))


def _shown(db: Connection, rule: standing_rules.Rule) -> StandingRule:
    return StandingRule(**rule_figures.with_figures(db, [rule])[0])

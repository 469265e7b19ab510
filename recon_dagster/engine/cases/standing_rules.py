"""Standing rules: making, confirming and ending one, and letting it accept the cases that it covers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal

from recon_dagster.casebook import audit, decisions
from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.casebook.models import ACCEPT, Case, RuleState
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import CASES, STANDING_RULES
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.money import ZERO, cash_text
from recon_dagster.core.text import folded, one_line, printable
from recon_dagster.engine.cases.typed import typed_amount, typed_date
from recon_dagster.engine.contract import Step
from recon_dagster.warehouse.tables import Connection, scalar, select
from recon_dagster.workspace.accounts import Accounts
from recon_dagster.workspace.pending import mark_pending

SCOPE = ("workflow", "source", "cause", "currency", "direction")
_SAME_CAUSE = " AND ".join(f"{name} = ${name}" for name in SCOPE[:-1])
IN_SCOPE = f"{_SAME_CAUSE} AND (sign(difference) = $direction) IS NOT false"  # a condition on `cases`
_OVERLAPS = f"{_SAME_CAUSE} AND (direction = $direction) IS NOT false"  # on `standing_rules`
_DIRECTIONS = {1: ", where theirs is higher", -1: ", where theirs is lower", None: ""}
# A person has taken a decision on these back, or has dealt with them in another way than by accepting.
LEFT_TO_PEOPLE = f"SELECT case_id FROM decisions WHERE state = 'revoked' OR action != '{ACCEPT}'"
# By scope and not by rule, so that replacing a rule does not start the month afresh.
_ACCEPTED_IN_MONTH = f"""
    SELECT decisions.case_id, max(cash_at_stake) FROM decisions JOIN standing_rules USING (rule_id)
    WHERE {_OVERLAPS} AND date_trunc('month', decided_at) = date_trunc('month', $now) GROUP BY ALL
"""
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Terms:
    up_to: Decimal
    monthly_cap: Decimal
    until: date

    def words(self, scope: "Case | Rule") -> str:
        each, month = (cash_text(amount, scope.currency) for amount in (self.up_to, self.monthly_cap))
        what = f"{scope.cause.replace('_', ' ').lower()} from {scope.source}{_DIRECTIONS[scope.direction]}"
        return f"Accepts {what}: up to {each} each and {month} a month, until {self.until}."


@dataclass(frozen=True)
class Rule:
    rule_id: int
    name: str
    workflow: str
    source: str
    cause: str
    currency: str
    up_to: Decimal
    monthly_cap: Decimal
    until: date
    reason: str
    reason_code: str | None
    case_id: str
    state: str
    made_by: str
    made_at: datetime
    confirmed_by: str | None = None
    ended_by: str | None = None
    direction: int | None = None

    @property
    def status(self) -> str:
        return "expired" if self.state != RuleState.ENDED and self.until < clock.today() else self.state

    @property
    def is_live(self) -> bool:
        return self.status in (RuleState.PROPOSED, RuleState.STANDING)

    @property
    def terms(self) -> Terms:
        return Terms(self.up_to, self.monthly_cap, self.until)

    @property
    def words(self) -> str:
        return self.terms.words(self)

    @property
    def outcome(self) -> str:
        told = {RuleState.PROPOSED.value: "awaits a second person", RuleState.STANDING.value: "is in force"}
        return f"Rule {self.rule_id}, {self.name}, {told.get(self.status, f'has {self.status}')}."


def scope_of(thing: Case | Rule) -> dict[str, object]:
    return {name: getattr(thing, name) for name in SCOPE}


def can_take_rule(case: Case) -> bool:
    """A case has a difference only where its cash is all that is wrong, so no question has one."""
    return bool(case.difference and case.source and case.currency and ACCEPT in case.actions)


def rules_where(db: Connection, **filters: object) -> list[Rule]:
    return [Rule(**row) for row in STANDING_RULES.rows(db, **filters)]


def get_rule(db: Connection, rule_id: int) -> Rule:
    if rules := rules_where(db, rule_id=rule_id):
        return rules[0]
    raise ReconError(f"There is no standing rule {rule_id}. `recon rules --all` lists them.")


def live_rule(db: Connection, case: Case) -> Rule | None:
    """There is at most one for a scope, so that no second one adds to its cap."""
    rules = (Rule(**row) for row in select(db, f"FROM standing_rules WHERE {_OVERLAPS}", scope_of(case)))
    return next((rule for rule in rules if rule.is_live), None)


def accepted_this_month(db: Connection, rule: Rule) -> dict[str, Decimal]:
    """What counts against the cap: each case once, at its highest, even if it was cured or reopened since."""
    return dict(db.execute(_ACCEPTED_IN_MONTH, scope_of(rule) | {"now": clock.now()}).fetchall())


def make_rule(step: Step, case: Case, terms: Terms, name: str, reason: str, reason_code: str = "") -> Rule:
    settings = step.workspace.settings(CasebookSettings)
    name, reason = one_line(name), printable(reason).strip()
    require_plain_difference(case)
    if not name or len(name) > _LONGEST_NAME or not reason:
        raise ReconError(f"A standing rule needs a name of up to {_LONGEST_NAME} characters, and a reason.")
    if other := live_rule(step.db, case):
        raise ConflictError(
            f"Rule {other.rule_id}, {other.name}, covers this source and cause. End it first."
        )
    awaits = (
        isinstance(step.actor, audit.Verified)
        or Accounts(step.workspace).sign_in_is_on
        or decisions.is_above_threshold({case.currency or "": terms.monthly_cap}, settings)
    )
    rule = Rule(
        rule_id=scalar(step.db, "SELECT coalesce(max(rule_id), 0) + 1 FROM standing_rules"),
        name=name,
        **{field: getattr(case, field) for field in SCOPE},
        **vars(terms),
        reason=reason,
        reason_code=decisions.checked_reason_code(reason_code, settings, "A standing rule"),
        case_id=case.case_id,
        state=RuleState.PROPOSED if awaits else RuleState.STANDING,
        made_by=step.actor,
        made_at=clock.now(),
    )
    return _store(step, "rule_made", rule, reason)


def require_plain_difference(case: Case) -> None:
    if not can_take_rule(case):
        raise ReconError(
            f"No standing rule can be made from case {case.case_id}. That takes a plain difference in cash, "
            "from a known source, in a result that no question holds."
        )


def typed_terms(case: Case, up_to: str, monthly_cap: str, until: str) -> Terms:
    currency = case.currency or ""
    terms = Terms(typed_amount(up_to, currency), typed_amount(monthly_cap, currency), typed_date(until))
    if not 0 < terms.up_to <= terms.monthly_cap:
        raise ReconError("The amount must be above 0, and the monthly cap at least as much.")
    if terms.until < clock.today():
        raise ReconError(f"{terms.until} has passed. Give the last day on which the rule is to accept.")
    return terms


def confirm_rule(step: Step, rule_id: int) -> Rule:
    rule = get_rule(step.db, rule_id)
    if rule.status != RuleState.PROPOSED:
        raise ConflictError(f"Rule {rule_id} is {rule.status}, so there is nothing to confirm.")
    query = """
        SELECT detail ->> 'identity' FROM (FROM audit_log WHERE event = 'rule_made' AND subject = ?)
        ORDER BY position DESC
    """
    if isinstance(step.actor, audit.Verified) and scalar(step.db, query, [_subject(rule)]) != "verified":
        # Whoever confirms may also have typed it before sign-in began, so it becomes theirs.
        return _store(step, "rule_made", replace(rule, made_by=step.actor), "Taken over by an analyst.")
    if folded(step.actor).split() == folded(rule.made_by).split():
        raise ReconError(f"{rule.made_by} made this rule, so a different person must confirm it.")
    return _store(
        step, "rule_confirmed", replace(rule, state=RuleState.STANDING, confirmed_by=step.actor), ""
    )


def end_rule(step: Step, rule_id: int, reason: str) -> Rule:
    """Also turns down one that awaits confirming. What it has accepted stays accepted."""
    rule = get_rule(step.db, rule_id)
    if not rule.is_live:
        raise ConflictError(f"Rule {rule_id} has {rule.status} already.")
    if not (reason := printable(reason).strip()):
        raise ReconError("Ending a rule needs a reason.")
    return _store(step, "rule_ended", replace(rule, state=RuleState.ENDED, ended_by=step.actor), reason)


def apply_rules(step: Step, cases: Sequence[Case]) -> None:
    """Give it the cases whose figures are new. One that a cap has left to people is not offered again."""
    if cases := list(filter(can_take_rule, cases)):
        for rule in rules_where(step.db, workflow=cases[0].workflow, state=RuleState.STANDING.value):
            scope = {name: value for name, value in scope_of(rule).items() if value is not None}.items()
            _apply(step, rule, [case.case_id for case in cases if scope <= scope_of(case).items()])


def _store(step: Step, event: str, rule: Rule, reason: str) -> Rule:
    STANDING_RULES.upsert(step.db, [rule])
    detail = {"value": rule.name, "reason": reason, "summary": rule.words, "rule": vars(rule)}
    audit.record(step.db, [audit.Entry(event, rule.workflow, _subject(rule), detail, step.actor)])
    if rule.state == RuleState.STANDING:
        query = f"SELECT case_id FROM cases WHERE state = 'open' AND {IN_SCOPE}"
        _apply(step, rule, [row["case_id"] for row in select(step.db, query, scope_of(rule))])
    return rule


def _subject(rule: Rule) -> str:
    return f"rule {rule.rule_id}"


def _apply(step: Step, rule: Rule, case_ids: list[str]) -> None:
    if not case_ids or rule.status != RuleState.STANDING:
        return
    db, step, chosen = step.db, replace(step, actor=audit.SYSTEM), []
    own = next((a for a in step.workspace.workflows[rule.workflow].actions if a.name == ACCEPT), None)
    settings, counted = step.workspace.settings(CasebookSettings), accepted_this_month(db, rule)
    room = rule.monthly_cap - sum(counted.values())
    left_to_people = {case_id for (case_id,) in db.execute(LEFT_TO_PEOPLE).fetchall()}
    cases = filter(can_take_rule, (Case(**row) for row in CASES.rows(db, case_id=case_ids, state="open")))
    fitting = [
        (case.opened_at, max(case.cash - counted.get(case.case_id, ZERO), ZERO), case)
        for case in cases
        if case.cash and case.cash <= rule.up_to and case.case_id not in left_to_people
    ]
    for _, more, case in sorted(fitting, key=lambda entry: entry[:2]):
        # The threshold may have come down since one person made the rule.
        in_month = {rule.currency: rule.monthly_cap - room + more}
        lacks_second_person = not rule.confirmed_by and decisions.is_above_threshold(in_month, settings)
        moves_other_cash = own and own.cash and own.cash(db, case, "")
        if more <= room and not lacks_second_person and not moves_other_cash:
            chosen.append(case)
            room -= more
    reason = f"Standing rule {rule.name}: {rule.reason}"
    made = decisions.accept_by_rule(db, chosen, rule.rule_id, reason, rule.reason_code)
    for case, decision in zip(chosen, made, strict=True):
        if own and own.effect:
            own.effect(step, case, decision)
    mark_pending(db, rule.workflow, {case.partition_key for case in chosen})

"""Deciding, confirming, reopening, assigning and commenting on cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook import audit
from recon_dagster.casebook.cases import due_date
from recon_dagster.casebook.mail import outbox
from recon_dagster.casebook.models import ACCEPT, ACCEPTING, Case, CaseState, Decision, DecisionState, Finding
from recon_dagster.casebook.questions import QUESTION_CASES
from recon_dagster.casebook.search import index_cases
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.casebook.tables import CASES, COMMENTS, DECISIONS
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import folded
from recon_dagster.warehouse.tables import Connection, Row, scalar, select


class ConflictError(ReconError):
    """The case is no longer as the person saw it."""


@dataclass(frozen=True)
class Standing:
    """The decisions in force, for a rule whose result depends on them."""

    by_case: dict[tuple[str, str], Decision]

    def on(self, partition_key: str, finding: Finding) -> Decision | None:
        """None once the figures differ from those that were decided on."""
        decision = self.by_case.get((partition_key, finding.identity))
        return decision if decision and decision.figures_digest == finding.figures_digest else None


def standing_decisions(db: Connection, workflow: str, partition_keys: Sequence[str]) -> Standing:
    rows = select(
        db,
        """
        SELECT cases.partition_key, cases.identity, decisions.*
        FROM cases JOIN decisions USING (decision_id)
        WHERE workflow = ? AND partition_key IN (SELECT unnest(?::VARCHAR[])) AND decisions.state = ?
        """,
        [workflow, list(partition_keys), DecisionState.STANDING.value],
    )
    keys = [(row.pop("partition_key"), row.pop("identity")) for row in rows]
    return Standing({key: Decision(**row) for key, row in zip(keys, rows, strict=True)})


def current_decision(db: Connection, case: Case) -> Decision | None:
    return (
        None if case.decision_id is None else Decision(**DECISIONS.rows(db, decision_id=case.decision_id)[0])
    )


def needs_second_person(case: Case, settings: CasebookSettings) -> bool:
    if case.partition_key == QUESTION_CASES:
        # A question's rows may be in several currencies, and the case shows only one.
        cash = {currency: Decimal(amount) for currency, amount in case.figures["cash"].items()}
        return is_above_threshold(cash, settings)
    return is_above_threshold({case.currency or "": case.cash or ZERO}, settings)


def is_above_threshold(cash: Mapping[str, Decimal], settings: CasebookSettings) -> bool:
    """Whether this cash, by currency, needs a second person. Any in a currency without a rate does."""
    rule = settings.second_person
    if rule is None:
        return False
    rates = rule.all_rates
    at_stake = {currency: abs(amount) for currency, amount in cash.items() if amount}
    if at_stake.keys() - rates.keys():
        return True
    return sum(amount * rates[currency] for currency, amount in at_stake.items()) > rule.above


def checked_reason_code(typed: str, settings: CasebookSettings, needed_by: str = "") -> str | None:
    """The code as the settings spell it. `needed_by` names what must have one, where codes are required."""
    codes, typed = settings.reason_codes, typed.strip()
    known = (
        f"They are {', '.join(codes)}."
        if codes
        else "List them as reason_codes under [casebook] in recon.toml."
    )
    if not typed:
        if needed_by and settings.require_reason_code:
            raise ReconError(f"{needed_by} needs a reason code. {known}")
        return None
    code = typed if typed in codes else next((own for own in codes if folded(own) == folded(typed)), None)
    if code is None:
        raise ReconError(f"{quoted(typed)} is not a reason code. {known}")
    return code


def require_open(db: Connection, case: Case) -> None:
    if case.state == CaseState.OPEN:
        return
    decision = current_decision(db, case)
    if decision is None:
        raise ConflictError(f"Case {case.case_id} is already closed: its finding is gone.")
    waiting = ", and it awaits a second person" if case.state == CaseState.AWAITING_CONFIRMATION else ""
    raise ConflictError(
        f"{decision.decided_by} has already decided case {case.case_id}: "
        f"{decision.action.replace('_', ' ')}{waiting}."
    )


def propose(
    db: Connection,
    case: Case,
    action: str,
    value: str,
    reason: str,
    actor: str,
    *,
    awaits: bool = True,
    unsigned: bool = False,
    reason_code: str | None = None,
) -> Decision:
    """Records a decision that has no effect until `enact` is called on it.

    `awaits` says that a second person must confirm it first.
    `unsigned` says that sign-in is on and the author gave no token, so the name is not relied on.
    """
    require_open(db, case)
    decision = _proposal(_next_id(db), case, action, value, reason, actor, reason_code)
    DECISIONS.insert(db, [decision])
    _store(db, case, state=CaseState.AWAITING_CONFIRMATION, decision_id=decision.decision_id)
    audit.record(db, [_decided(case, decision, awaits=awaits, unsigned=unsigned)])
    return decision


def accept_by_rule(
    db: Connection, cases: Sequence[Case], rule_id: int, reason: str, reason_code: str | None
) -> list[Decision]:
    """As `propose` and `enact` do for one open case, since a run may bring a rule thousands."""
    now = clock.now()
    proposals = (
        _proposal(number, case, ACCEPT, "", reason, audit.SYSTEM, reason_code)
        for number, case in enumerate(cases, _next_id(db))
    )
    made = [replace(own, state=DecisionState.STANDING, decided_at=now, rule_id=rule_id) for own in proposals]
    pairs = list(zip(cases, made, strict=True))
    DECISIONS.insert(db, made)
    accepted = {"state": CaseState.ACCEPTED, "closed_at": now}
    CASES.upsert(db, [_revised(case, decision_id=own.decision_id, **accepted) for case, own in pairs])
    audit.record(db, [_decided(case, own, awaits=False, unsigned=False) for case, own in pairs])
    outbox.withdraw_unsent(db, cases)
    return made


def _proposal(
    decision_id: int, case: Case, action: str, value: str, reason: str, actor: str, reason_code: str | None
) -> Decision:
    return Decision(
        decision_id=decision_id,
        case_id=case.case_id,
        action=action,
        value=value,
        reason=reason,
        decided_by=actor,
        decided_at=clock.now(),
        confirmed_by=None,
        figures_digest=case.figures_digest,
        state=DecisionState.PROPOSED,
        reason_code=reason_code,
        cash_at_stake=case.cash,
    )


def _next_id(db: Connection) -> int:
    return int(scalar(db, "SELECT coalesce(max(decision_id), 0) + 1 FROM decisions"))


def _decided(case: Case, decision: Decision, *, awaits: bool, unsigned: bool) -> audit.Entry:
    detail = {name: getattr(decision, name) for name in ("action", "value", "reason")}
    detail |= {"figures": case.figures, "awaits": awaits, "unsigned": unsigned, "cash_at_stake": case.cash}
    detail |= {"reason_code": decision.reason_code} if decision.reason_code else {}
    detail |= {"rule": decision.rule_id} if decision.rule_id else {}
    return audit.Entry("decided", case.workflow, case.case_id, detail, decision.decided_by)


def confirm(db: Connection, case: Case, reason: str, actor: str) -> Decision:
    decision = current_decision(db, case)
    if decision is None or decision.state != DecisionState.PROPOSED:
        raise ConflictError(f"Case {case.case_id} is {case.state}, so there is nothing to confirm.")
    audited = _audited_detail(db, case)
    if not audited.get("unsigned") and folded(actor).split() == folded(decision.decided_by).split():
        raise ReconError(f"{decision.decided_by} made this decision, so a different person must confirm it.")
    detail = {"action": decision.action, "reason": reason}
    audit.record(db, [audit.Entry("confirmed", case.workflow, case.case_id, detail, actor)])
    author = (
        audit.Verified(decision.decided_by) if audited.get("identity") == "verified" else decision.decided_by
    )
    return replace(decision, decided_by=author, confirmed_by=actor)


def is_unsigned(db: Connection, case: Case, confirmer: str) -> bool:
    """Whether the pending decision's author was not signed in, though sign-in is on now."""
    audited = _audited_detail(db, case)
    is_from_before_sign_in = isinstance(confirmer, audit.Verified) and audited.get("identity") == "unverified"
    return bool(audited.get("unsigned")) or is_from_before_sign_in


def _audited_detail(db: Connection, case: Case) -> Row:
    query = (
        "SELECT detail FROM audit_log WHERE event = 'decided' AND subject = ? ORDER BY position DESC LIMIT 1"
    )
    return next((row["detail"] for row in select(db, query, [case.case_id])), {})


def enact(db: Connection, case: Case, decision: Decision, *, settles: bool) -> Decision:
    decision = replace(decision, state=DecisionState.STANDING if settles else DecisionState.DONE)
    DECISIONS.upsert(db, [decision])
    if settles:
        state = CaseState.ACCEPTED if decision.action in ACCEPTING else CaseState.DECIDED
        _store(db, case, state=state, decision_id=decision.decision_id, closed_at=clock.now())
        outbox.withdraw_unsent(db, [case])
    else:
        _store(db, case, state=CaseState.OPEN, decision_id=None)
    return decision


def reopen(db: Connection, case: Case, reason: str, actor: str, settings: CasebookSettings) -> Decision:
    """Revokes a decision, or turns down one that awaits confirming. Returns it as it was."""
    decision = current_decision(db, case)
    if decision is None:
        raise ConflictError(f"Case {case.case_id} is {case.state}, so there is no decision to take back.")
    DECISIONS.upsert(db, [replace(decision, state=DecisionState.REVOKED)])
    due_on = due_date(clock.today(), case.severity, settings) if case.closed_at else case.due_on
    _store(db, case, state=CaseState.OPEN, decision_id=None, closed_at=None, due_on=due_on)
    detail = {"action": decision.action, "reason": reason}
    audit.record(db, [audit.Entry("decision_revoked", case.workflow, case.case_id, detail, actor)])
    return decision


def assign(db: Connection, case: Case, owner: str | None, actor: str) -> None:
    assigned = replace(case, owner=owner)
    CASES.upsert(db, [assigned])
    index_cases(db, [(case, assigned)])
    audit.record(db, [audit.Entry("assigned", case.workflow, case.case_id, {"owner": owner}, actor)])


def put_off(db: Connection, case: Case, until: date | None, reason: str, actor: str) -> None:
    """None brings it back."""
    CASES.upsert(db, [replace(case, put_off_until=until)])
    event = "put_off" if until else "brought_back"
    audit.record(
        db, [audit.Entry(event, case.workflow, case.case_id, {"value": until, "reason": reason}, actor)]
    )


def comment(db: Connection, case: Case, text: str, author: str, reply_sha256: str | None = None) -> None:
    row = {"case_id": case.case_id, "author": author, "text": text, "reply_sha256": reply_sha256}
    COMMENTS.insert(db, [row], written_at=clock.now())
    event, detail = ("replied", {"sha256": reply_sha256}) if reply_sha256 else ("commented", {})
    audit.record(db, [audit.Entry(event, case.workflow, case.case_id, {"text": text, **detail}, author)])


def _store(db: Connection, case: Case, **changes: object) -> None:
    CASES.upsert(db, [_revised(case, **changes)])


def _revised(case: Case, **changes: object) -> Row:
    return {**vars(case), **changes, "revision": case.revision + 1, "put_off_until": None}

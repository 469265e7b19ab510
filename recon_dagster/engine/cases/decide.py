"""The one way to act on a case, for the command line, Dagster and the desk alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from recon_dagster.casebook import decisions
from recon_dagster.casebook.audit import Verified
from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.casebook.models import ACCEPT, WRITE_OFF, Case, CaseState, Decision, DecisionState
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import one_line, printable
from recon_dagster.engine.cases import write_offs
from recon_dagster.engine.cases.answering import ANSWER_ACTION
from recon_dagster.engine.cases.attachments import Attachment, attach
from recon_dagster.engine.cases.typed import typed_date
from recon_dagster.engine.contract import Action, Step, Workspace
from recon_dagster.engine.intake.withdrawals import WITHDRAW
from recon_dagster.engine.sources.changes import SAVE
from recon_dagster.workspace.pending import mark_pending

_ACCEPT = Action(ACCEPT, "Accept", "The difference is understood, and may stand.")
_CONFIRM = Action("confirm", "Confirm", "As the second person, let the decision stand.", needs_reason=False)
_REOPEN = Action("reopen", "Reopen", "Take the decision back.")
_COMMENT = Action("comment", "Comment", "Add the reason as a comment.", settles=False)
_ASSIGN = Action(
    "assign", "Assign", "Give it an owner.", value_label="Owner", needs_reason=False, settles=False
)
_PUT_OFF = Action(
    "put_off",
    "Put off",
    "It leaves the queue until that day, or until its figures change. It still counts as open.",
    value_label="Until",
    settles=False,
)
_BRING_BACK = Action(
    "bring_back", "Bring back", "Return it to the queue now.", needs_reason=False, settles=False
)
# These are not recorded as decisions of their own, so they take no reason code.
NOT_DECISIONS = [action.name for action in (_COMMENT, _ASSIGN, _CONFIRM, _REOPEN, _PUT_OFF, _BRING_BACK)]
_LONGEST_PUT_OFF_DAYS = 366


@dataclass(frozen=True)
class Request:
    """`revision` is the case's as the person saw it. If given, a case that has changed since is refused."""

    case_id: str
    action: str
    reason: str = ""
    value: str = ""
    revision: int | None = None
    unsigned: bool = False  # it comes without proof of its name although accounts exist, so only proposes
    reason_code: str = ""
    attachments: Sequence[Attachment] = ()


def available_actions(workspace: Workspace, case: Case) -> list[Action]:
    offered = [action for name, action in _deciding(workspace, case).items() if name in case.actions]
    if write_offs.WRITE_OFF_ACTION in offered and not write_offs.can_write_off(workspace, case):
        offered.remove(write_offs.WRITE_OFF_ACTION)
    by_state: dict[str, list[Action]] = {
        CaseState.OPEN: [*offered, _BRING_BACK if case.is_put_off else _PUT_OFF],
        CaseState.AWAITING_CONFIRMATION: [_CONFIRM, _REOPEN],
        CaseState.CLOSED: [],
    }
    return [*by_state.get(case.state, [_REOPEN]), _COMMENT, _ASSIGN]


def outcome_text(case: Case, action: str) -> str:
    """Where the case stands after this action, to follow "The case is"."""
    if case.is_put_off:
        return f"put off until {case.put_off_until}"
    return (
        "written off"
        if (action, case.state) == (WRITE_OFF, CaseState.ACCEPTED)
        else case.state.replace("_", " ")
    )


def decide(workspace: Workspace, request: Request, actor: str) -> Case:
    with workspace.acting(actor) as step:
        return decide_in(step, request)


def decide_in(step: Step, request: Request) -> Case:
    """For several decisions in one transaction. Returns the case as it then stands."""
    db, actor = step.db, step.actor if isinstance(step.actor, Verified) else one_line(step.actor)
    reason, value = printable(request.reason).strip(), printable(request.value).strip()
    case = get_case(db, request.case_id)
    action = _checked_action(step, case, request.action.strip().lower(), reason, value)
    settings = step.workspace.settings(CasebookSettings)
    if request.unsigned and action.name in NOT_DECISIONS:
        raise ReconError(f"Sign-in is on, so {action.name} needs an analyst: on the desk, or with a token.")
    if request.reason_code.strip() and action.name in NOT_DECISIONS:
        raise ReconError(f"{action.label} takes no reason code.")
    decision_id = case.decision_id
    if action is _COMMENT:
        decisions.comment(db, case, reason, actor)
    elif action is _ASSIGN:
        decisions.assign(db, case, one_line(value) or None, actor)
    elif request.revision not in (None, case.revision):
        raise ConflictError(f"Case {case.case_id} has changed since you opened it. Look at it again.")
    elif action in (_PUT_OFF, _BRING_BACK):
        decisions.put_off(db, case, _day_back(value) if action is _PUT_OFF else None, reason, actor)
    elif action is _CONFIRM:
        _confirm(step, case, reason, actor)
    elif action is _REOPEN:
        revoked = decisions.reopen(db, case, reason, actor, settings)
        taken_back = _deciding(step.workspace, case)[revoked.action]
        if taken_back.undo and revoked.state == DecisionState.STANDING:
            taken_back.undo(step, case, revoked)
        if taken_back.turned_down:
            taken_back.turned_down(step, case)
        mark_pending(db, case.workflow, [case.partition_key])
    else:
        unsigned = request.unsigned
        awaits = unsigned or _needs_second_person(step, case, action, value)
        code = decisions.checked_reason_code(
            request.reason_code, settings, action.label * action.needs_reason
        )
        decision = decisions.propose(
            db, case, action.name, value, reason, actor, awaits=awaits, unsigned=unsigned, reason_code=code
        )
        decision_id = decision.decision_id
        if not awaits:
            _carry_out(step, case, decision)
    attach(step, case, request.attachments, decision_id)
    return get_case(db, case.case_id)


def _day_back(typed: str) -> date:
    day = typed_date(typed)
    if not 0 < (day - clock.today()).days <= _LONGEST_PUT_OFF_DAYS:
        raise ReconError(
            f"A case can be put off until tomorrow at the earliest, and for a year at most; not {day}."
        )
    return day


def _confirm(step: Step, case: Case, reason: str, actor: str) -> None:
    db, proposal = step.db, decisions.current_decision(step.db, case)
    assert proposal is not None
    action = _deciding(step.workspace, case)[proposal.action]
    if not (
        decisions.is_unsigned(db, case, actor) and _needs_second_person(step, case, action, proposal.value)
    ):
        _carry_out(step, case, decisions.confirm(db, case, reason, actor))
        return
    # Whoever confirms may also have typed the proposal, so it becomes theirs and still needs a second person.
    decisions.reopen(db, case, "Taken over by an analyst.", actor, step.workspace.settings(CasebookSettings))
    reopened, code = get_case(db, case.case_id), proposal.reason_code
    decisions.propose(db, reopened, action.name, proposal.value, proposal.reason, actor, reason_code=code)


def _needs_second_person(step: Step, case: Case, action: Action, value: str) -> bool:
    settings = step.workspace.settings(CasebookSettings)
    return action.needs_second_person and (
        decisions.needs_second_person(case, settings)
        or decisions.is_above_threshold(action.cash(step.db, case, value) if action.cash else {}, settings)
    )


def _checked_action(step: Step, case: Case, name: str, reason: str, value: str) -> Action:
    if not step.actor.strip():
        raise ReconError("A decision needs the name of the person who makes it.")
    if name in _deciding(step.workspace, case):
        decisions.require_open(step.db, case)
    offered = {action.name: action for action in available_actions(step.workspace, case)}
    if name == WRITE_OFF and name in case.actions.keys() - offered.keys():
        raise ReconError(write_offs.preview(step.workspace, case))
    if name not in offered:
        error = ConflictError if name in (_CONFIRM.name, _REOPEN.name) else ReconError
        state = case.state.replace("_", " ")
        raise error(f"Case {case.case_id} is {state}, and offers {', '.join(offered)}; not {quoted(name)}.")
    action = offered[name]
    if action.needs_reason and not reason:
        raise ReconError(f"{action.label} needs a reason.")
    if action.value_label and not value and action is not _ASSIGN:
        raise ReconError(f"{action.label} needs a value: {action.value_label}.")
    if action.validate:
        action.validate(case, value)
    return action


def _carry_out(step: Step, case: Case, decision: Decision) -> None:
    action = _deciding(step.workspace, case)[decision.action]
    decision = decisions.enact(step.db, case, decision, settles=action.settles)
    if action.effect:
        action.effect(step, case, decision)
    mark_pending(step.db, case.workflow, [case.partition_key])


def _deciding(workspace: Workspace, case: Case) -> dict[str, Action]:
    """A workflow may define its own `accept`, to give it an effect."""
    workflow = workspace.workflows.get(case.workflow)
    shared = (_ACCEPT, *write_offs.ACTIONS, ANSWER_ACTION, WITHDRAW, SAVE)
    return {action.name: action for action in (*shared, *(workflow.actions if workflow else ()))}

"""Carrying cases forward, closing, signing and reopening, for the command line and the desk alike.

Each takes a month as it was typed, and one workflow's name or None for all that are in use.
"""

from collections.abc import Mapping, Sequence

from recon_dagster.casebook import audit
from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.casebook.periods import closes
from recon_dagster.casebook.periods.closes import Close
from recon_dagster.casebook.periods.tables import CloseState
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.text import printable
from recon_dagster.engine.contract import Step
from recon_dagster.engine.periods import changes
from recon_dagster.engine.periods.blockers import shared_blockers, workflow_blockers
from recon_dagster.engine.periods.figures import keep_snapshots
from recon_dagster.engine.periods.freezing import freeze
from recon_dagster.engine.periods.models import Blocker
from recon_dagster.engine.periods.month import SHORT_FILES_CARRIED, Month, checked_period
from recon_dagster.engine.periods.status import (
    chosen_workflows,
    current_closes,
    empty_month,
    signing_blockers,
)
from recon_dagster.workspace.accounts import Accounts

_CAN_BE_CARRIED = """
    SELECT case_id, figures_digest, revision, carried_by FROM month_cases
    WHERE state = 'open' AND day IS NOT NULL ORDER BY case_id
"""


def carry(
    step: Step, period: str, name: str | None, reason: str, revisions: Mapping[str, int | None] | None
) -> int:
    """Carries the named cases and accounts whose files stop short, or else all of them. Returns how many.

    A case's revision, where given, is the one that the person saw.
    """
    db, period, reason = step.db, checked_period(period), _required(reason, "Carrying a case forward")
    named = {case_id.strip().upper(): revision for case_id, revision in (revisions or {}).items()}
    closed, entries = current_closes(db, period), []
    for workflow in chosen_workflows(step.workspace, db, name):
        if workflow.name in closed and closed[workflow.name].state == CloseState.CLOSED:
            continue
        month = Month(step.workspace, db, workflow, period)
        for own in month.reach():
            if own.is_short and (own.id in named if revisions is not None else not own.carried_by):
                named.pop(own.id, None)
                detail = {"period": period, "value": own.label, "reason": reason}
                entries.append(audit.Entry(SHORT_FILES_CARRIED, workflow.name, own.id, detail, step.actor))
        for row in month.select(_CAN_BE_CARRIED):
            if row["case_id"] in named if revisions is not None else not row["carried_by"]:
                if named.pop(row["case_id"], None) not in (None, row["revision"]):
                    raise ConflictError(f"Case {row['case_id']} has changed since you saw it. Look again.")
                detail = {"period": period, "value": period, "reason": reason}
                detail["figures_digest"] = row["figures_digest"]
                entries.append(audit.Entry(closes.CARRIED, workflow.name, row["case_id"], detail, step.actor))
    if named:
        case = get_case(db, next(iter(named)))
        raise ConflictError(
            f"Case {case.case_id} cannot be carried forward from {period}. That takes an open case about a "
            "result of this month or an earlier one, in a month that is not closed."
        )
    audit.record(db, entries)
    return len(entries)


def close(
    step: Step, period: str, name: str | None, reason: str, *, nothing_due: bool = False
) -> list[Close]:
    """A close that still awaits its signature gives way to the new one."""
    workspace, db, period = step.workspace, step.db, checked_period(period)
    reason = _required(reason, "Closing a month in which nothing was due") if nothing_due else _text(reason)
    current, workflows = current_closes(db, period), chosen_workflows(workspace, db, name)
    closed = {name for name, own in current.items() if own.state == CloseState.CLOSED}
    if workflows and all(workflow.name in closed for workflow in workflows):
        raise ConflictError(f"{period} is closed already. To close it again, reopen it first.")
    workflows = [workflow for workflow in workflows if workflow.name not in closed]
    blockers, summaries = list(shared_blockers(workspace, db, period)), []
    for workflow in workflows:
        month = Month(workspace, db, workflow, period)
        summaries.append(month.summary())
        blockers += workflow_blockers(month, summaries[-1])
    is_excused = (nothing_due and workflows) or (closed and not name)
    _refuse(period, "closed", [*(() if is_excused else empty_month(period, summaries)), *blockers])

    # Only now, so that a refusal leaves nothing in the archive. The last month is still on the connection.
    records = {month.workflow.name: freeze(month, summaries[-1])}
    for workflow, summary in zip(workflows[:-1], summaries, strict=False):
        records[workflow.name] = freeze(Month(workspace, db, workflow, period), summary)
    awaits = Accounts(workspace).sign_in_is_on or isinstance(step.actor, audit.Verified)
    state = CloseState.AWAITING_SIGNATURE if awaits else CloseState.CLOSED
    number, position, now, made = closes.next_close_id(db), audit.head(db)[0], clock.now(), []
    for workflow in workflows:
        if unsigned := current.get(workflow.name):
            closes.reopen(db, unsigned, f"Close {number} took its place.", step.actor)
        facts = (state, records[workflow.name], position, reason, step.actor, now)
        made.append(
            closes.add(db, Close(number, workflow.name, period, *facts, None, None if awaits else now))
        )
        keep_snapshots(db, workflow)
        changes.mark_reviewed(db, workflow.name)
    return made


def sign(step: Step, period: str, name: str | None, close_ids: Sequence[int] = ()) -> list[Close]:
    """`close_ids`, if given, are the closes that the person looked at."""
    workspace, db, period = step.workspace, step.db, checked_period(period)
    current = _current(step, period, name)
    if not (awaiting := [own for own in current if own.state == CloseState.AWAITING_SIGNATURE]):
        raise ConflictError(f"{period} is closed, and awaits no signature.")
    if close_ids and not {own.close_id for own in awaiting} <= set(close_ids):
        raise ConflictError(f"{period} has been closed again since you looked at it. Look again.")
    for own in awaiting:
        closes.require_other_person(own, step.actor)
    blockers = [blocker for own in awaiting for blocker in signing_blockers(workspace, db, own)]
    _refuse(period, "signed", [*shared_blockers(workspace, db, period), *blockers])
    for own in awaiting:
        changes.mark_reviewed(db, own.workflow)
    return [closes.sign(db, own, step.actor) for own in awaiting]


def reopen(step: Step, period: str, name: str | None, reason: str) -> list[Close]:
    period, reason = checked_period(period), _required(reason, "Reopening a month")
    ended = [closes.reopen(step.db, own, reason, step.actor) for own in _current(step, period, name)]
    for own in ended:
        changes.drop_cases(step.workspace, step.db, own)
    return ended


def _current(step: Step, period: str, name: str | None) -> list[Close]:
    closed = current_closes(step.db, period)
    names = (
        [workflow.name for workflow in chosen_workflows(step.workspace, step.db, name)] if name else closed
    )
    if not (found := [closed[own] for own in names if own in closed]):
        raise ConflictError(f"{period} is not closed{f' for {name}' if name else ''}.")
    return found


def _refuse(period: str, verb: str, blockers: Sequence[Blocker]) -> None:
    if blockers:
        raise ConflictError("\n".join([f"{period} was not {verb}.", *(f"- {own.line}" for own in blockers)]))


def _text(typed: str) -> str:
    return printable(typed).strip()


def _required(reason: str, doing: str) -> str:
    if not _text(reason):
        raise ReconError(f"{doing} needs a reason.")
    return _text(reason)

"""Saves a change that has been tried.

It waits for a second person if it closes cases or sets cash aside above the threshold, or checks less.
"""

from recon_dagster.casebook import decisions
from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.models import CaseState, Finding, Severity
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core.errors import ReconError
from recon_dagster.core.money import readable
from recon_dagster.core.text import counted, listed, printable
from recon_dagster.engine.cases.decide import Request, decide_in
from recon_dagster.engine.contract import Step, Workspace
from recon_dagster.engine.intake.delivery_cases import file_findings
from recon_dagster.engine.sources.changes import (
    KIND,
    SAVE,
    TRIED,
    Change,
    incoming_from,
    place_of,
    stored_change,
    try_change,
    unsaved,
    write_change,
)
from recon_dagster.warehouse.tables import scalar


def save_change(workspace: Workspace, change: Change, reason: str, actor: str) -> Change:
    """Saves it, or asks for a second person. If it would now do something else, returns a new trial."""
    with workspace.warehouse.read() as db:
        unsaved(workspace, db, change.id)
    if change.state == "tried" and (again := _tried_again(workspace, change, actor)).effect != change.effect:
        return again
    with workspace.warehouse.transaction() as db:
        step, reason = Step(workspace, db, actor), printable(reason).strip()
        change = unsaved(workspace, db, change.id)
        if change.state == CaseState.AWAITING_CONFIRMATION:
            decide_in(step, Request(change.case_id, "confirm", reason))
        elif decisions.is_above_threshold(change.at_stake, workspace.settings(CasebookSettings)):
            _ask_second_person(step, change, reason)
        else:
            write_change(step, change, {"reason": reason})
        return stored_change(db, change.id)


def _tried_again(workspace: Workspace, change: Change, actor: str) -> Change:
    """The change itself, unless something has happened in its workflow since its trial."""
    with workspace.warehouse.read() as db:
        news = "SELECT count(*) FROM audit_log WHERE position > ? AND workflow = ? AND event != ?"
        if not scalar(db, news, [change.position, change.workflow, TRIED]):
            return change
    arrivals = incoming_from(workspace, change.workflow, change.arrivals, change.tried_at)
    workflow = workspace.workflows[change.workflow]
    new_id = try_change(workspace, workflow, change.title, change.after, actor, arrivals)
    with workspace.warehouse.read() as db:
        return stored_change(db, new_id)


def _ask_second_person(step: Step, change: Change, reason: str) -> None:
    if not reason:
        raise ReconError("This change needs a reason, for the second person who must confirm it.")
    amounts = listed(f"{readable(amount, 2)} {code}".strip() for code, amount in change.cash.items())
    closes = counted(change.effect.counts["closes"], "case")
    summary = f"{change.title}. It closes {closes}."
    summary += f" It takes {amounts} off cases or sets it aside." if amounts else ""
    summary += f" It checks less: {listed(change.effect.loosened)}." if change.effect.loosened else ""
    figures = {"change_id": change.id, "files": change.after, "cash": change.cash}
    subject = listed(f"reference/{name}" for name in change.after)
    finding = Finding(KIND, KIND, subject, Severity.MAJOR, summary, figures, actions={SAVE.name: {}})
    file_findings(step, change.workflow, place_of(change.id), [finding])
    decisions.propose(step.db, get_case(step.db, change.case_id), SAVE.name, "", reason, step.actor)

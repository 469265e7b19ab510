"""What a person can do about a case: accept, update or cancel, and answer a question about a name."""

import re
from decimal import Decimal
from functools import partial

from recon_dagster.casebook.answers import RememberedAnswer
from recon_dagster.casebook.decisions import current_decision, enact
from recon_dagster.casebook.mail.outbox import is_address
from recon_dagster.casebook.models import ACCEPT, Case, CaseState, Decision
from recon_dagster.casebook.tables import CASES, RAISED_QUESTIONS
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.money import ZERO
from recon_dagster.engine.cases import answering
from recon_dagster.engine.cases.decide import Request, decide_in
from recon_dagster.engine.contract import Action, Step
from recon_dagster.warehouse.tables import Connection, Row
from recon_dagster.workers.findings import cases as findings
from recon_dagster.workers.ingest.memory import remember
from recon_dagster.workers.ingest.snapshots import ask_again, current_snapshots
from recon_dagster.workers.models import NAME, SAME_PROJECT, BillingEvent, LinkKind
from recon_dagster.workers.models.names import project_key
from recon_dagster.workers.rules.invoice import ACCEPT_CLIENT, LEAVE_OUT
from recon_dagster.workers.rules.questions import HARMLESS, UNREAD_TEXT, line_key
from recon_dagster.workers.tables import CORRECTIONS, HISTORY, LINKS, PROJECTS, STATEMENTS
from recon_dagster.workspace.pending import request_fetches

_FIGURES = re.compile(
    r"(\d{1,3}(?:[.,]\d{1,2})?)\s*(?:j|d|jours?|days?)?(?:\s*[;/]\s*|,?\s+)(\d{1,12}(?:[.,]\d{1,2})?)"
)


def _project(step: Step, case: Case) -> Row:
    return PROJECTS.rows(step.db, partition_key=case.partition_key)[0]


def _parts(step: Step, case: Case) -> list[Case]:
    """For a project's own case, the cases that accepting it also accepts."""
    if case.identity != findings.PROJECT:
        return []
    rows = CASES.rows(step.db, workflow=NAME, partition_key=case.partition_key)
    others = [Case(**row) for row in rows if row["case_id"] != case.case_id]
    return [other for other in others if other.kind not in ("missing_address", SAME_PROJECT)]


def _invoice(db: Connection, case: Case, _: str) -> dict[str, Decimal]:
    """The project's month, at the higher of the two sides' totals."""
    return {
        row["currency"]: max(abs(row[side] or ZERO) for side in ("client_cost", "boondmanager_cost"))
        for row in PROJECTS.rows(db, partition_key=case.partition_key)
    }


def _invoice_released(db: Connection, case: Case, value: str) -> dict[str, Decimal]:
    """These cases have no cash of their own, but accepting one hands the whole invoice over."""
    releases = case.kind.startswith(("changed_after_", SAME_PROJECT)) or "reservations" in case.figures
    return _invoice(db, case, value) if releases else {}


def _accept_parts(step: Step, case: Case, decision: Decision) -> None:
    """Each is decided on its own figures, so a large one still needs its second person."""
    parts = _parts(step, case)
    for part in (part for part in parts if part.state == CaseState.OPEN):
        if ACCEPT not in part.actions:
            raise ReconError(f"Case {part.case_id} has no amount on either side. Update or correct it first.")
        if part.actions.get(findings.LINK_WORKER):
            raise ReconError(
                f"Case {part.case_id} may be about someone whom BoondManager has under another name, and who "
                "would be invoiced twice. Decide it first."
            )
        decide_in(
            step, Request(part.case_id, ACCEPT, decision.reason, reason_code=decision.reason_code or "")
        )
    is_waiting = any(part.state == CaseState.AWAITING_CONFIRMATION for part in _parts(step, case))
    is_asked = case.identity == findings.PROJECT and RAISED_QUESTIONS.rows(
        step.db, workflow=NAME, place=case.partition_key
    )
    if is_waiting or is_asked:
        enact(step.db, case, decision, settles=False)  # the project is still held, so its case stays open


def _reopen_parts(step: Step, case: Case, decision: Decision) -> None:
    for part in _parts(step, case):
        own = current_decision(step.db, part)
        if own and own.decision_id > decision.decision_id and own.reason == decision.reason:
            decide_in(
                step, Request(part.case_id, "reopen", f"The project's case {case.case_id} was reopened.")
            )


def _update(step: Step, case: Case, _: Decision) -> None:
    fetch = ask_again(step.db, _project(step, case), case.detail.get("resource_id") or "")
    request_fetches(step.db, NAME, [fetch])


def _revive(step: Step, case: Case, _: Decision) -> None:
    rows = HISTORY.rows(step.db, partition_key=case.partition_key, event=BillingEvent.CANCELLED.value)
    HISTORY.delete(step.db, "position", [row["position"] for row in rows])


def _figures(value: str) -> tuple[Decimal, Decimal]:
    if not (match := _FIGURES.fullmatch(value)):
        raise ReconError(f"{quoted(value)} is not days and a cost. Write them as 20.5 13325.00.")
    return Decimal(match[1].replace(",", ".")), Decimal(match[2].replace(",", "."))


def _correct(step: Step, case: Case, decision: Decision) -> None:
    days, cost = _figures(decision.value)
    about = {"worker_key": case.identity, "claims_digest": case.detail["claims_digest"]}
    row = about | {"days": days, "cost": cost, "decision_id": decision.decision_id}
    CORRECTIONS.upsert(step.db, [row], partition_key=case.partition_key)


def _require_id(_: Case, value: str) -> None:
    if not re.fullmatch(r"[0-9]{1,12}", value):
        raise ReconError(f"{quoted(value)} is not a BoondManager id, which is a number.")


def _link_worker(step: Step, case: Case, decision: Decision) -> None:
    (snapshot,) = current_snapshots(step.workspace.archive, step.db, [case.partition_key]).values()
    roster = {consultant.resource_id: consultant.label for consultant in snapshot.consultants}
    if decision.value not in roster:
        raise ReconError(
            f"Resource {decision.value} has neither days nor a delivery on this project that month."
        )
    label = f"{case.detail['name']} is {roster[decision.value]}"
    remember(step, LinkKind.WORKER, _project(step, case)["project_id"], case.identity, decision.value, label)


def _link_project(step: Step, case: Case, decision: Decision) -> None:
    name = STATEMENTS.rows(step.db, partition_key=case.partition_key)[-1]["project"]
    label = (
        f"{name} is {case.actions[findings.LINK_PROJECT].get(decision.value, f'project {decision.value}')}"
    )
    remember(step, LinkKind.PROJECT, "", project_key(name), decision.value, label)


def _unlink_project(step: Step, case: Case, _: Decision) -> None:
    name = STATEMENTS.rows(step.db, partition_key=case.partition_key)[-1]["project"]
    for link in LINKS.rows(step.db, kind=LinkKind.PROJECT.value, key=project_key(name)):
        answering.forget(step, link["link_id"])


def _chosen_lines(case: Case, value: str) -> list[str]:
    lines: list[str] = case.figures["sentences"]
    if value.lower() not in case.actions[HARMLESS]:
        raise ReconError(f"Give a line's number, from 1 to {len(lines)}, or {findings.EVERY_LINE}.")
    return [lines[int(value) - 1]] if value.isdigit() else lines


def _mark_harmless(step: Step, case: Case, decision: Decision) -> None:
    for line in _chosen_lines(case, decision.value):
        key, text = line_key(line, case.detail["period"]), f"{quoted(line, 200)} is harmless"
        answer = RememberedAnswer(
            NAME, case.detail["source"], UNREAD_TEXT, key, HARMLESS, text, decision.decided_by
        )
        answering.remember(step, answer)


def _require_address(_: Case, value: str) -> None:
    if not is_address(value):
        raise ReconError(f"{quoted(value)} is not one e-mail address.")


def _set_address(step: Step, case: Case, decision: Decision) -> None:
    project_id = _project(step, case)["project_id"]
    remember(step, LinkKind.ADDRESS, project_id, case.figures["addressee"], decision.value, case.subject)


# These mend what is known, and leave it to the next run to close the case.
_mending = partial(Action, needs_reason=False, settles=False)

ACTIONS = (
    Action(
        ACCEPT,
        "Accept",
        "Invoice BoondManager's figures, or the client's where it has no cost. On a project, this accepts "
        "all of its open cases.",
        cash=_invoice_released,
        effect=_accept_parts,
        undo=_reopen_parts,
    ),
    Action(
        ACCEPT_CLIENT,
        "Accept the client's figures",
        "Invoice the days and cost that the client states.",
    ),
    Action(
        LEAVE_OUT, "Leave this worker out", "Invoice nothing for someone whom BoondManager does not know."
    ),
    _mending(
        HARMLESS,
        "Mark as harmless",
        "Never ask again about this line from this sender.",
        value_label="The line's number, or all",
        validate=_chosen_lines,
        effect=_mark_harmless,
    ),
    _mending(
        findings.UPDATE,
        "Update and re-run",
        "The data has been mended: read BoondManager again, for this worker or project.",
        needs_second_person=False,
        effect=_update,
    ),
    Action(
        findings.CORRECT,
        "Correct the client's figures",
        "The client has agreed to other figures: put them in place of the statement's, and re-run.",
        value_label="Days and cost, such as 20.5 13325.00",
        settles=False,
        validate=lambda _, value: _figures(value),
        effect=_correct,
    ),
    Action(
        findings.CANCEL,
        "Cancel the invoice",
        "Nothing is invoiced for this project's month.",
        cash=_invoice,
        undo=_revive,
    ),
    _mending(
        findings.LINK_WORKER,
        "Say who this is",
        "Pair this name with a worker in BoondManager, now and in later months.",
        value_label="BoondManager's id of the worker",
        needs_second_person=False,
        validate=_require_id,
        effect=_link_worker,
    ),
    _mending(
        findings.LINK_PROJECT,
        "Say which project this is",
        "Pair this name with a project in BoondManager, now and in later months.",
        value_label="BoondManager's id of the project",
        validate=_require_id,
        effect=_link_project,
    ),
    _mending(
        findings.UNLINK_PROJECT,
        "Undo the link",
        "This is not that project. Forget the link, and ask again which project it is.",
        effect=_unlink_project,
    ),
    _mending(
        findings.SET_ADDRESS,
        "Give the address",
        "Send this project's messages there, now and in later months.",
        value_label="E-mail address",
        validate=_require_address,
        effect=_set_address,
    ),
)

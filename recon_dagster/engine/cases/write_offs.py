"""Writing a difference off, and keeping its journal line in step with the decision.

A line that is still due goes when its decision does. One that has been exported is never changed: reopening
the case adds a reversal, and a lapse asks a person, because the write-off itself may be what cured the case.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal

from recon_dagster.casebook import audit
from recon_dagster.casebook.cases import case_id_for, get_case, sync_cases
from recon_dagster.casebook.models import ACCEPT, WRITE_OFF, Case, Decision, Finding, LineState, Severity
from recon_dagster.casebook.settings import CasebookSettings, MailSettings
from recon_dagster.casebook.tables import WRITE_OFF_LINES
from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.money import ZERO, cash_text, in_currency
from recon_dagster.core.text import one_line
from recon_dagster.engine.contract import Action, Step, Workspace
from recon_dagster.warehouse.tables import Connection, select

LAPSED = "write_off_lapsed"
_PLACE = "~write-off "  # and the line's id: the partition of the case that asks about it
_UNREVERSED = """
    reverses IS NULL AND line_id NOT IN (SELECT reverses FROM write_off_lines WHERE reverses IS NOT NULL)
"""
_WITHOUT_DECISION = f"""
    FROM write_off_lines ANTI JOIN (FROM decisions WHERE state = 'standing') USING (decision_id)
    WHERE workflow = ? AND state != '{LineState.KEPT}' AND {_UNREVERSED} ORDER BY line_id
"""


@dataclass(frozen=True)
class Line:
    """One amount, debited to one account and credited to another, so it cannot fail to balance."""

    line_id: str
    workflow: str
    case_id: str
    decision_id: int | None
    figures_digest: str
    day: date
    debit_account: str
    credit_account: str
    amount: Decimal
    currency: str
    text: str
    reason_code: str | None
    made_by: str
    confirmed_by: str | None
    reverses: str | None = None
    state: str = LineState.DUE
    batch: int | None = None
    exported_at: datetime | None = None

    @property
    def posting(self) -> tuple[str, str, Decimal]:
        return self.debit_account, self.credit_account, self.amount

    @property
    def words(self) -> str:
        return _words(*self.posting, self.currency)


def lines_where(db: Connection, **filters: object) -> list[Line]:
    return [Line(**row) for row in WRITE_OFF_LINES.rows(db, **filters)]


def preview(workspace: Workspace, case: Case) -> str:
    """What writing this case off would book, or why it cannot be."""
    try:
        return _words(*_posting(workspace, case), case.currency or "")
    except ReconError as error:
        return str(error)


def can_write_off(workspace: Workspace, case: Case) -> bool:
    accounts = workspace.settings(CasebookSettings).accounts_for(case.workflow, case.source, case.currency)
    return bool(accounts and case.difference)


def follow_decisions(step: Step, workflow: str) -> None:
    """Call it after cases have changed. It settles each line whose decision no longer stands, or asks."""
    db, step = step.db, replace(step, actor=audit.SYSTEM)
    orphans = [Line(**row) for row in select(db, _WITHOUT_DECISION, [workflow])]
    _cancel(step, [line for line in orphans if line.state == LineState.DUE])
    exported = [line for line in orphans if line.state == LineState.EXPORTED]
    find_booked = exported and step.workspace.workflows[workflow].booked_write_offs
    booked = find_booked(db, [line.line_id for line in exported]) if find_booked else ()
    kept = [replace(line, state=LineState.KEPT) for line in exported if line.line_id in booked]
    store(step, "write_off_kept", kept)
    if asked := {_PLACE + line.line_id: [_lapsed(line)] for line in exported}:
        _sync(step, workflow, asked | {_PLACE + line.line_id: [] for line in kept})


def store(step: Step, event: str, lines: Sequence[Line]) -> None:
    WRITE_OFF_LINES.upsert(step.db, lines)
    _record(step, event, lines)


def _posting(workspace: Workspace, case: Case) -> tuple[str, str, Decimal]:
    """The account to debit, the account to credit, and the amount."""
    accounts = workspace.settings(CasebookSettings).accounts_for(case.workflow, case.source, case.currency)
    if not case.difference or not case.currency:
        raise ReconError(f"Case {case.case_id} cannot be written off while its amount is in doubt.")
    if not accounts:
        raise ReconError(
            f"To write this off, give its accounts as write_off_accounts under [casebook] in recon.toml, "
            f'for the workflow "{case.workflow}".'
        )
    minor_unit = Decimal(1).scaleb(-in_currency(ZERO, case.currency).places)
    if not (amount := abs(case.difference).quantize(minor_unit, ROUND_HALF_UP)):
        raise ReconError(f"{cash_text(case.difference, case.currency)} is too small to book. Accept it.")
    is_gain = (case.difference > 0) != accounts.is_liability
    return (accounts.account, accounts.gain, amount) if is_gain else (accounts.loss, accounts.account, amount)


def _words(debit: str, credit: str, amount: Decimal, currency: str) -> str:
    return f"Debit {debit} and credit {credit} with {cash_text(amount, currency)}."


def _write_off(step: Step, case: Case, decision: Decision) -> None:
    for action in step.workspace.workflows[case.workflow].actions:
        if action.name == ACCEPT and action.effect:
            action.effect(step, case, decision)  # a write-off gives the difference up, as accepting does
    lines = lines_where(step.db, case_id=case.case_id)
    reversals = {line.reverses: line for line in lines if line.reverses}
    originals = [line for line in lines if not line.reverses]
    posting = _posting(step.workspace, case)

    def serves_again(line: Line) -> bool:
        reversal = reversals.get(line.line_id)
        # A reversal that is due goes ahead if the accounts have been mended since.
        is_booked = not reversal or (not reversal.batch and line.posting == posting)
        return is_booked and line.figures_digest == case.figures_digest

    if same := next(filter(serves_again, originals), None):
        # These very figures have been exported, so that line serves again.
        _cancel(step, [reversals[same.line_id]] if same.line_id in reversals else [])
        store(
            step,
            "write_off_upheld",
            [replace(same, decision_id=decision.decision_id, state=LineState.EXPORTED)],
        )
        _sync(step, case.workflow, {_PLACE + same.line_id: []})
        return
    # A difference that is delivered in other words comes back as another case, with the same amount.
    for line in (Line(**row) for row in select(step.db, _WITHOUT_DECISION, [case.workflow])):
        is_alike = (
            line.amount == posting[2] and get_case(step.db, line.case_id).partition_key == case.partition_key
        )
        if line.state == LineState.EXPORTED and (is_alike or line.case_id == case.case_id):
            asking = case_id_for(case.workflow, _PLACE + line.line_id, LAPSED)
            raise ReconError(f"An earlier write-off of this has been exported. Decide case {asking} first.")
    line = Line(
        # The same after a restore, so that the booking system can refuse an id that it has had.
        f"WO-{case.case_id}-{len(originals) + 1}",
        case.workflow,
        case.case_id,
        decision.decision_id,
        case.figures_digest,
        clock.today(),
        *posting,
        case.currency or "",
        one_line(f"{case.subject}: {decision.reason}", 250),
        decision.reason_code,
        decision.decided_by,
        decision.confirmed_by,
    )
    store(step, "write_off_made", [line])


def _take_back(step: Step, case: Case, decision: Decision) -> None:
    for line in lines_where(step.db, decision_id=decision.decision_id):
        if line.state == LineState.DUE:
            _cancel(step, [line])
        else:
            _add_reversal(step, line, made_by=step.actor, confirmed_by=None)


def _add_reversal(step: Step, line: Line, *, made_by: str, confirmed_by: str | None) -> None:
    reversal = replace(
        line,
        line_id=f"{line.line_id}-R",
        decision_id=None,
        day=clock.today(),
        debit_account=line.credit_account,
        credit_account=line.debit_account,
        text=one_line(f"Reverses {line.line_id}. {line.text}", 250),
        made_by=made_by,
        confirmed_by=confirmed_by,
        reverses=line.line_id,
        state=LineState.DUE,
        batch=None,
        exported_at=None,
    )
    store(step, "write_off_reversed", [reversal])


def _lapsed(line: Line) -> Finding:
    return Finding(
        identity=LAPSED,
        kind=LAPSED,
        subject=f"Write-off {line.line_id}",
        severity=Severity.MAJOR,
        summary=f"This write-off was exported, and its decision on case {line.case_id} no longer stands. "
        "If the difference was paid or corrected in another way, it must be reversed.",
        figures={"line": line.line_id, "batch": line.batch, "booked": line.words, "text": line.text},
        cash=line.amount,
        currency=line.currency,
        detail={"case_id": line.case_id},
        actions={_REVERSE.name: {}, _KEEP.name: {}},
    )


def _asked_about(step: Step, case: Case) -> Line:
    (line,) = lines_where(step.db, line_id=case.figures["line"])
    return line


def _reverse(step: Step, case: Case, decision: Decision) -> None:
    line = _asked_about(step, case)
    _add_reversal(step, line, made_by=decision.decided_by, confirmed_by=decision.confirmed_by)


def _undo_reversal(step: Step, case: Case, _: Decision) -> None:
    (reversal,) = lines_where(step.db, reverses=case.figures["line"])
    if reversal.batch:
        raise ReconError(f"The reversal went out in batch {reversal.batch}, so it cannot be taken back.")
    _cancel(step, [reversal])


def _keep(step: Step, case: Case, _: Decision) -> None:
    store(step, "write_off_kept", [replace(_asked_about(step, case), state=LineState.KEPT)])


def _undo_keeping(step: Step, case: Case, _: Decision) -> None:
    store(step, "write_off_in_doubt", [replace(_asked_about(step, case), state=LineState.EXPORTED)])


def _cancel(step: Step, lines: Sequence[Line]) -> None:
    WRITE_OFF_LINES.delete(step.db, "line_id", [line.line_id for line in lines])
    _record(step, "write_off_cancelled", lines)


def _record(step: Step, event: str, lines: Sequence[Line]) -> None:
    details = ((line, {"summary": f"{line.line_id}: {line.words}", "line": vars(line)}) for line in lines)
    audit.record(
        step.db, [audit.Entry(event, own.workflow, own.case_id, told, step.actor) for own, told in details]
    )


def _sync(step: Step, workflow: str, findings: dict[str, list[Finding]]) -> None:
    settings, mail = step.workspace.settings(CasebookSettings), step.workspace.settings(MailSettings)
    sync_cases(step.db, workflow, findings, settings, mail)


WRITE_OFF_ACTION = Action(
    WRITE_OFF,
    "Write off",
    "Give the difference up, with a journal line for the booking system.",
    effect=_write_off,
    undo=_take_back,
)
_REVERSE = Action(
    "reverse_write_off",
    "Reverse it",
    "The next export has a line that takes the write-off out of the books.",
    effect=_reverse,
    undo=_undo_reversal,
)
_KEEP = Action(
    "keep_write_off",
    "Keep it",
    "The write-off is still right, as when booking it is what changed the figures.",
    effect=_keep,
    undo=_undo_keeping,
)
ACTIONS = (WRITE_OFF_ACTION, _REVERSE, _KEEP)

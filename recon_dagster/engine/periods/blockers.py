"""What stands in the way of closing or signing a month."""

from collections.abc import Iterator

from recon_dagster.casebook.cases import is_in_step
from recon_dagster.core import clock
from recon_dagster.core.text import counted, listed
from recon_dagster.engine.configuration import Configuration, stored_fingerprint
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.intake.delivery_cases import DELIVERY_CASES, delivery_findings
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.periods.changes import unreviewed
from recon_dagster.engine.periods.models import Blocker, BlockerKind, Summary
from recon_dagster.engine.periods.month import LISTED, Month
from recon_dagster.engine.periods.order import order_faults
from recon_dagster.formats.months import bounds
from recon_dagster.warehouse.tables import Connection, scalar
from recon_dagster.workspace.inbox import list_inbox

# Only a case about a result can be carried.
_OPEN_CASES = f"""
    SELECT CASE WHEN state = 'awaiting_confirmation' THEN '{BlockerKind.AWAITING_CONFIRMATION}'
                WHEN partition_key = '~questions' THEN '{BlockerKind.OPEN_QUESTION}'
                WHEN kind = 'late_delivery' THEN '{BlockerKind.MISSING_DELIVERY}'
                WHEN partition_key IN ('~deliveries', '~reference') THEN '{BlockerKind.REFUSED_DELIVERY}'
                ELSE '{BlockerKind.OPEN_CASE}' END AS blocker,
           count(*) AS count, min(case_id, {LISTED}) AS cases,
           min(if(partition_key = '~deliveries', subject, case_id), 3) AS names
    FROM {{}} WHERE is_open AND (carried_by IS NULL OR state != 'open') GROUP BY ALL ORDER BY ALL
"""
_STRAY_CASES = f"""(
    SELECT *, closed_at IS NULL AS is_open, NULL AS carried_by
    FROM cases WHERE workflow = '{STRAY_FILES.name}'
)"""
_WORDS = {
    BlockerKind.AWAITING_CONFIRMATION: ("decision", "awaiting a second person", "Confirm or reopen"),
    BlockerKind.OPEN_QUESTION: ("question", "open", "Answer"),
    BlockerKind.MISSING_DELIVERY: ("expected file", "missing", "Deliver, or accept the case of,"),
    BlockerKind.REFUSED_DELIVERY: ("file", "refused or faulty", "Mend, withdraw or accept"),
    BlockerKind.OPEN_CASE: ("case", "open and not carried forward", "Decide or carry"),
}
# Within its grace period, a result that lacks one side has no case to block the month yet.
_WAITING = """
    SELECT DISTINCT label FROM stated_figures JOIN chosen_partitions USING (partition_key)
    WHERE is_waiting AND day BETWEEN $first AND $last ORDER BY label
"""
_PENDING = "SELECT count(*) FROM chosen_partitions WHERE version > done_version OR wake_on <= ?"


def workflow_blockers(month: Month, summary: Summary) -> Iterator[Blocker]:
    name = month.workflow.name
    if pending := list(_pending(month)):
        text = f"Not in these figures yet: {listed(pending)}. Run `recon run`."
        yield Blocker(kind=BlockerKind.PENDING_WORK, workflow=name, text=text)
    yield from _case_blockers(month.db, name, "month_cases")
    if waiting := [row["label"] for row in month.select(_WAITING)]:
        text = f"One side has yet to deliver for {listed(waiting, 3)}. Deliver it, or wait for its case."
        yield Blocker(kind=BlockerKind.MISSING_DELIVERY, workflow=name, text=text, count=len(waiting))
    if short := [own for own in summary.short_accounts if not own.carried_by]:
        accounts = listed((f"{own.label} ({own.id})" for own in short), 3)
        text = (
            f"The files stop before {month.last} for {accounts}. Deliver the rest or, if nothing was booked "
            "since, enter that day's balances or carry the account with a reason."
        )
        yield Blocker(kind=BlockerKind.SHORT_FILES, workflow=name, text=text, count=len(short))
    for text in order_faults(month):
        yield Blocker(kind=BlockerKind.OUT_OF_ORDER, workflow=name, text=text)
    if uneven := [own.currency or "cases without cash" for own in summary.roll_forward if not own.adds_up]:
        text = f"The roll-forward does not add up for {listed(uneven)}. Run `recon audit verify`."
        yield Blocker(kind=BlockerKind.DOES_NOT_ADD_UP, workflow=name, text=text)


def shared_blockers(workspace: Workspace, db: Connection, period: str) -> Iterator[Blocker]:
    """A file in no workflow's folder may have been meant for any of them."""
    if bounds(period)[1] > clock.today():
        yield Blocker(kind=BlockerKind.NOT_ENDED, workflow="", text=f"{period} has not ended.")
    if strays := [a for a in list_inbox(workspace.inbox) if not any(map(a.is_under, workspace.workflows))]:
        text = f"Not read yet: {listed((arrival.name for arrival in strays), 3)}. Run `recon run`."
        yield Blocker(kind=BlockerKind.PENDING_WORK, workflow="", text=text, count=len(strays))
    yield from _case_blockers(db, "", _STRAY_CASES)


def _case_blockers(db: Connection, workflow: str, cases: str) -> Iterator[Blocker]:
    for kind, count, ids, names in db.execute(_OPEN_CASES.format(cases)).fetchall():
        noun, state, cure = _WORDS[kind]
        examples = f"{', such as' if count > len(names) else ':'} {listed(names)}"
        verb, them = ("is", "it") if count == 1 else ("are", "each")
        text = f"{counted(count, noun)} {verb} {state}{examples}. {cure} {them}."
        yield Blocker(kind=kind, workflow=workflow, text=text, count=count, cases=ids)


def _pending(month: Month) -> Iterator[str]:
    workspace, db, name = month.workspace, month.db, month.workflow.name
    if files := sum(arrival.is_under(name) for arrival in list_inbox(workspace.inbox)):
        yield f"{counted(files, 'file')} in the inbox"
    has_data = scalar(db, "SELECT 1 FROM deliveries WHERE workflow = ? LIMIT 1", [name])
    if has_data and stored_fingerprint(db, name) != Configuration(workspace, month.workflow).fingerprint:
        yield "a change of settings, answers or reference files"
    if not is_in_step(db, name, DELIVERY_CASES, delivery_findings(workspace, db, name)):
        yield "a delivery that is late or has come"
    if partitions := scalar(db, _PENDING, [clock.today()]):
        yield f"{counted(partitions, 'result')} to compare"
    elif unreviewed(db, name):
        yield "changes to closed months"

"""Exporting write-offs in numbered batches. Each line is in exactly one, also after a kill or a restore.

A batch's file is staged and its lines are journalled in the transaction that records them. The file is
renamed into reports/ after the commit, so one that is still staged has not left.
"""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from recon_dagster.casebook import audit, decisions
from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.journal import GAP
from recon_dagster.casebook.models import LineState
from recon_dagster.casebook.settings import CasebookSettings
from recon_dagster.core import clock
from recon_dagster.core.canonical import rebuilt
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import write_whole
from recon_dagster.core.money import in_currency
from recon_dagster.core.text import counted, spreadsheet_text
from recon_dagster.engine.cases.write_offs import Line, follow_decisions, lines_where, store
from recon_dagster.engine.contract import Step, Workspace
from recon_dagster.warehouse.tables import Connection, Row, scalar, select
from recon_dagster.workspace.pending import mark_pending

EXPORTED = "write_off_exported"
_HEADER = "line_id,date,account,debit,credit,currency,text,reason_code,case_id,reverses,made_by,confirmed_by"
_IN_DOUBT = """
    SELECT case_id FROM cases JOIN partitions USING (workflow, partition_key)
    JOIN (FROM write_off_lines WHERE batch IS NULL) USING (case_id)
    WHERE version > done_version OR (difference IS NULL AND reverses IS NULL)
"""
_DECIDED_WITHOUT_LINE = """
    SELECT case_id FROM decisions WHERE action = 'write_off' AND state = 'standing' AND decision_id NOT IN (
        SELECT decision_id FROM write_off_lines WHERE decision_id IS NOT NULL
        AND line_id NOT IN (SELECT reverses FROM write_off_lines WHERE reverses IS NOT NULL)
    )
"""


@dataclass(frozen=True)
class Export:
    batch: int | None
    lines: list[Line]
    files: list[str]  # its own, after any that an interrupted export left unwritten
    waiting: int  # lines that stay due, because their results are being compared or are held

    @property
    def words(self) -> str:
        said = [f"Batch {self.batch} has {counted(len(self.lines), 'line')}."] if self.batch else []
        if len(self.files) > len(said):
            said.append("An export that was cut short has now been finished.")
        if self.waiting:
            said.append(f"Left for later, as their results await a run or an answer: {self.waiting:,}.")
        return " ".join(said) or "No write-off is due."


def export(workspace: Workspace, actor: str) -> Export:
    with workspace.lock("write-offs"):
        with workspace.acting(actor) as step:
            if workspace.journal.open_gap():
                raise ReconError(
                    "No write-off is exported yet: some may have gone out before the restore. Look for the "
                    "due ones' ids in the booking system. Then `recon outbox caught-up` lets them go."
                )
            recover_exports(step)
            pending = {case_id for (case_id,) in step.db.execute(_IN_DOUBT).fetchall()}
            due = lines_where(step.db, state=LineState.DUE.value)
            # Numbers are skipped for the batches that a gap in the journal may hide.
            skipped = sum(line["detail"]["jump"] for line in workspace.journal.lines(GAP))
            batch = max(scalar(step.db, "SELECT coalesce(max(batch), 0) FROM write_off_lines"), skipped) + 1
            lines = [
                replace(line, state=LineState.EXPORTED, batch=batch, exported_at=clock.now())
                for line in due
                if line.case_id not in pending
            ]
            store(step, EXPORTED, lines)
            if lines:
                write_whole(_staging(workspace) / file_name(batch), batch_csv(lines))
            recorded = {file_name(row["batch"]) for row in batches(step.db)}
        files = _publish(workspace, recorded)
    return Export(batch if lines else None, lines, files, len(due) - len(lines))


def write_again(workspace: Workspace, batch: int) -> Export:
    with workspace.warehouse.read() as db:
        lines = lines_where(db, batch=batch)
    if not lines:
        raise ReconError(f"There is no batch {batch}. `recon write-offs --all` lists each line's.")
    write_whole(target := workspace.reports / file_name(batch), batch_csv(lines))
    return Export(batch, lines, [str(target)], 0)


def recover_exports(step: Step) -> None:
    """Records the lines that only the journal knows to have left."""
    db, step = step.db, replace(step, actor=audit.SYSTEM)
    left = [rebuilt(Line, entry["detail"]["line"]) for entry in step.workspace.journal.lines(EXPORTED)]
    stored = {line.line_id: line for line in lines_where(db)}
    recovered = []
    for line in left:
        own = stored.get(line.line_id)
        if not own or not own.batch:
            # After a restore, the number of a lost decision goes to another one.
            is_same = own and own.figures_digest == line.figures_digest
            recovered.append(replace(line, decision_id=own.decision_id if own and is_same else None))
    if not recovered:
        return
    store(step, "write_off_recovered", recovered)
    for (case_id,) in db.execute(_DECIDED_WITHOUT_LINE).fetchall():
        case, reason = get_case(db, case_id), "A later export has reversed or replaced its write-off."
        decisions.reopen(db, case, reason, step.actor, step.workspace.settings(CasebookSettings))
        mark_pending(db, case.workflow, [case.partition_key])
    for workflow in sorted({line.workflow for line in recovered}):
        follow_decisions(step, workflow)


def batches(db: Connection) -> list[Row]:
    query = """
        SELECT batch, min(exported_at) AS exported_at, count(*) AS lines FROM write_off_lines
        WHERE batch IS NOT NULL GROUP BY batch ORDER BY batch DESC
    """
    return select(db, query)


def file_name(batch: int) -> str:
    return f"write-offs-{batch:04}.csv"


def batch_csv(lines: Sequence[Line]) -> bytes:
    """Two rows for each line: its debit and its credit."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADER.split(","))
    for line in lines:
        amount = f"{line.amount:.{in_currency(line.amount, line.currency).places}f}"
        about = (line.text, line.reason_code, line.case_id, line.reverses, line.made_by, line.confirmed_by)
        for account, *sides in ((line.debit_account, amount, ""), (line.credit_account, "", amount)):
            cells = (line.line_id, line.day.isoformat(), account, *sides, line.currency, *about)
            writer.writerow(spreadsheet_text(cell or "") for cell in cells)
    return text.getvalue().encode()


def _publish(workspace: Workspace, recorded: set[str]) -> list[str]:
    published = []
    for staged in sorted(_staging(workspace).glob("*.csv")):
        if staged.name in recorded:
            published.append(str(staged.replace(workspace.reports / staged.name)))
        else:
            staged.unlink()
    return published


def _staging(workspace: Workspace) -> Path:
    return workspace.reports / ".write-offs-staged"

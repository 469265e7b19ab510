"""Proposed changes to the booking system: proposing, approving and exporting them."""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from recon_dagster.casebook import audit
from recon_dagster.casebook.cases import case_id_for
from recon_dagster.casebook.journal import DOUBT, GAP
from recon_dagster.casebook.models import Case, Decision
from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import write_whole
from recon_dagster.core.text import spreadsheet_text
from recon_dagster.dividends.models import NAME, BreakType, CorrectionState, RecommendedAction
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.tables import CORRECTIONS
from recon_dagster.engine.contract import Step
from recon_dagster.warehouse.tables import Connection, Row, scalar, select
from recon_dagster.workspace.pending import pending_versions

_HEADER = "correction_id,coac_event_key,account,field,old_value,new_value,reason,reversal,approved_by"
_UNEXPORTED = [CorrectionState.PROPOSED.value, CorrectionState.APPROVED.value]


def follow_breaks(step: Step, partition_keys: list[str], held: Collection[str]) -> None:
    """Proposes a correction for each field of an `auto_fix` break, and withdraws the outdated ones.

    An event that is `held` by a question gets none.
    """
    breaks = select(
        step.db,
        "SELECT breaks_found.* FROM breaks_found JOIN dividend_assessments USING (partition_key, break_id) "
        "WHERE recommended_action = ? AND partition_key IN (SELECT unnest(?))",
        [RecommendedAction.AUTO_FIX.value, partition_keys],
    )
    # To accept a difference is to say that it may stand.
    accepted = step.db.execute(
        "SELECT partition_key FROM cases WHERE workflow = ? AND kind = ? AND state = 'accepted'",
        [NAME, BreakType.DATE_MISMATCH.value],
    )
    left_out = {*held, *(key for (key,) in accepted.fetchall())}
    wanted = {
        c["correction_id"]: c for b in breaks if b["partition_key"] not in left_out for c in _proposals(b)
    }
    stored = {row["correction_id"]: row for row in CORRECTIONS.rows(step.db, partition_key=partition_keys)}
    gone = [row for key, row in stored.items() if key not in wanted and row["state"] in _UNEXPORTED]
    _change(step, gone, CorrectionState.WITHDRAWN)
    standing = {key for key, row in stored.items() if row["state"] != CorrectionState.WITHDRAWN}
    new = [row for key, row in wanted.items() if key not in standing]
    _change(step, new, CorrectionState.PROPOSED, approved_by=None, batch=None)
    if step.workspace.settings(DividendSettings).auto_approve_corrections:
        approve(step, proposed(step.db, partition_key=partition_keys))


def proposed(db: Connection, **filters: object) -> list[Row]:
    return CORRECTIONS.rows(db, state=CorrectionState.PROPOSED.value, **filters)


def approve(step: Step, corrections: Sequence[Row]) -> list[Row]:
    return _change(step, corrections, CorrectionState.APPROVED, approved_by=step.actor)


def cash_corrected(db: Connection, partition_key: str) -> dict[str, Decimal]:
    """The net of the legs whose corrections await approval, by currency."""
    legs = db.execute(
        """
        SELECT coalesce(currency, ''), coalesce(sum(abs(net)), 0) FROM aligned_custody AS leg
        SEMI JOIN dividend_corrections AS own ON own.partition_key = leg.partition_key
            AND own.state = 'proposed'
            AND upper(own.account) IS NOT DISTINCT FROM upper(leg.account)
        WHERE partition_key = ? GROUP BY ALL
        """,
        [partition_key],
    )
    return dict(legs.fetchall())


def approve_for_case(step: Step, case: Case, decision: Decision) -> None:
    if not approve(step, proposed(step.db, partition_key=case.partition_key)):
        raise ReconError(f"Case {case.case_id} has no correction that awaits approval.")


def assign_batch(step: Step) -> tuple[int | None, list[Row]]:
    """Puts the approved corrections into a new batch. Refuses while one of their events is pending.

    Also returns those that the journal shows to have gone out already, before a restore.
    """
    journal = step.workspace.journal
    if journal.open_gap():
        raise ReconError(f"No correction is exported yet. {DOUBT}")
    pending = pending_versions(step.db, NAME)
    approved = CORRECTIONS.rows(step.db, state=CorrectionState.APPROVED.value)
    if stale := [row["coac_event_key"] for row in approved if row["partition_key"] in pending]:
        raise ReconError(f"Event {stale[0]} has changed since it was compared. Run `recon run`, then export.")
    lines = (line["detail"] for line in journal.lines("correction_exported"))
    left = {line["correction_id"]: line["batch"] for line in lines}
    earlier = [c | {"batch": left[c["correction_id"]]} for c in approved if c["correction_id"] in left]
    _change(step, earlier, CorrectionState.EXPORTED)
    stored = scalar(step.db, f"SELECT coalesce(max(batch), 0) FROM {CORRECTIONS.name}")
    # Numbers are skipped for the batches that a gap in the journal may hide.
    gaps = sum(line["detail"]["jump"] for line in journal.lines(GAP))
    batch = max(stored, gaps, *left.values()) + 1
    new = [row for row in approved if row["correction_id"] not in left]
    return batch if _change(step, new, CorrectionState.EXPORTED, batch=batch) else None, earlier


def write_batch(corrections: Sequence[Row], target: Path) -> None:
    text, names = io.StringIO(), _HEADER.split(",")
    rows = ([spreadsheet_text(row[name] or "") for name in names] for row in corrections)
    csv.writer(text).writerows([names, *rows])
    write_whole(target, text.getvalue().encode())


def _proposals(found: Row) -> Iterator[Row]:
    for difference in found["fields"]:
        for account in difference.get("accounts") or found["accounts"] or [None]:
            field, old, new = difference["field"], difference["nbim_value"], difference["custody_value"]
            yield {
                "correction_id": digest(found["coac_event_key"], account, field, old, new)[:12],
                "partition_key": found["partition_key"],
                "coac_event_key": found["coac_event_key"],
                "account": account,
                "field": field,
                "old_value": old,
                "new_value": new,
                "reason": found["comment"],
                "reversal": f"Set {field} back to {old}.",
            }


def _change(step: Step, corrections: Sequence[Row], state: CorrectionState, **values: object) -> list[Row]:
    rows = [{**correction, **values, "state": state} for correction in corrections]
    CORRECTIONS.upsert(step.db, rows)
    entries = [
        audit.Entry(
            f"correction_{state}",
            NAME,
            case_id_for(NAME, row["partition_key"], BreakType.DATE_MISMATCH),
            {name: row[name] for name in ("correction_id", "account", "batch")}
            | {"summary": f"{row['field']} from {row['old_value']} to {row['new_value']}"},
            step.actor,
        )
        for row in rows
    ]
    audit.record(step.db, entries)
    return rows

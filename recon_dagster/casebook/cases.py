"""Opens, updates, closes and reopens cases, so that they match the current findings."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

from recon_dagster.casebook import audit
from recon_dagster.casebook.mail import outbox
from recon_dagster.casebook.models import OPEN_STATES, Case, CaseState, DecisionState, Draft, Finding
from recon_dagster.casebook.search import index_cases
from recon_dagster.casebook.settings import CasebookSettings, MailSettings
from recon_dagster.casebook.tables import CASES
from recon_dagster.core import clock
from recon_dagster.core.canonical import short_id, to_json
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.warehouse.tables import Connection, Row, select

# A condition on `cases`, given `$today`.
IS_PUT_OFF = "coalesce(put_off_until > $today, false)"
# Each decision's action, and the name of the standing rule that made it.
HOW_DECIDED = (
    "(SELECT decision_id, action, name AS rule FROM decisions LEFT JOIN standing_rules USING (rule_id))"
)
# A closed case matters only if its finding is back, or if a message of it may still have to be withdrawn.
_IN_PLAY = """
    FROM cases WHERE workflow = ? AND partition_key IN (SELECT unnest(?::VARCHAR[])) AND (
        state != 'closed' OR case_id IN (SELECT unnest(?::VARCHAR[]))
        OR case_id IN (SELECT case_id FROM messages WHERE state IN ('held', 'queued', 'failed'))
    )
    ORDER BY case_id
"""


def case_id_for(workflow: str, partition_key: str, identity: str) -> str:
    return short_id(workflow, partition_key, identity)


def get_case(db: Connection, case_id: str) -> Case:
    rows = CASES.rows(db, case_id=case_id.strip().upper())
    if not rows:
        raise ReconError(f"There is no case {quoted(case_id)}. `recon cases --all` lists them.")
    return Case(**rows[0])


def how_decided(db: Connection, case: Case) -> Row:
    """What a list of cases says beside the state."""
    rows = select(db, f"SELECT action, rule FROM {HOW_DECIDED} WHERE decision_id = ?", [case.decision_id])
    until = case.put_off_until if case.is_put_off else None
    return {"put_off_until": until, **(rows[0] if rows else {"action": None, "rule": None})}


def list_cases(db: Connection, *, include_settled: bool = False, workflow: str | None = None) -> list[Row]:
    """Most urgent first, without the bulky columns."""
    return select(
        db,
        f"""
        SELECT case_id AS id, workflow, subject, kind, severity, state, summary, cash, currency, owner,
               date_sub('day', opened_at, coalesce(closed_at, $now)) AS age_days, due_on, source, cause,
               if({IS_PUT_OFF}, put_off_until, NULL) AS put_off_until, action, rule
        FROM cases LEFT JOIN {HOW_DECIDED} USING (decision_id)
        WHERE ($settled OR closed_at IS NULL) AND workflow = coalesce($workflow, workflow)
        ORDER BY closed_at IS NOT NULL, due_on, workflow, subject, kind, case_id
        """,
        {"now": clock.now(), "today": clock.today(), "settled": include_settled, "workflow": workflow},
    )


def open_case_figures(db: Connection) -> dict[str, float]:
    """Counts, ages and cash per currency, for plotting. Cash is never summed across currencies."""
    still_open = "FROM cases WHERE closed_at IS NULL"
    (figures,) = select(
        db,
        f"""
        SELECT count(*) AS open_cases,
               count(*) FILTER (due_on < $today AND NOT {IS_PUT_OFF}) AS overdue_cases,
               coalesce(round(max(epoch($now - opened_at)) / 86400, 2), 0) AS oldest_age_days,
               coalesce(round(avg(epoch($now - opened_at)) / 86400, 2), 0) AS mean_age_days
        {still_open}
        """,
        {"now": clock.now(), "today": clock.today()},
    )
    cash = db.execute(
        "SELECT currency, coalesce(sum(cash) FILTER (closed_at IS NULL), 0) FROM cases "
        "WHERE currency IS NOT NULL GROUP BY currency ORDER BY currency"
    )
    return figures | {f"cash_at_stake_{currency}": float(amount) for currency, amount in cash.fetchall()}


def is_in_step(db: Connection, workflow: str, partition_key: str, findings: Sequence[Finding]) -> bool:
    stored = db.execute(
        "SELECT identity, figures_digest FROM cases WHERE workflow = ? AND partition_key = ? AND state != ?",
        [workflow, partition_key, CaseState.CLOSED.value],
    )
    return set(stored.fetchall()) == {(finding.identity, finding.figures_digest) for finding in findings}


def sync_cases(
    db: Connection,
    workflow: str,
    findings_by_partition: Mapping[str, Sequence[Finding]],
    settings: CasebookSettings,
    mail: MailSettings,
    *,
    staying: Collection[str] = (),
    held: Collection[str] = (),
) -> list[Case]:
    """Call it in the transaction that stores the results, with all the findings of each partition given.

    A decided case in `staying` does not close when its finding is gone,
    nor does any case of a `held` partition. Returns the open cases whose figures or difference are new.
    """
    found = {
        case_id_for(workflow, key, finding.identity): (key, finding)
        for key, findings in findings_by_partition.items()
        for finding in findings
    }
    if len(found) < sum(map(len, findings_by_partition.values())):
        raise ValueError("two findings in one partition have the same identity")
    rows = select(db, _IN_PLAY, [workflow, list(findings_by_partition), list(found)])
    before = {row["case_id"]: Case(**row) for row in rows}
    after: dict[str, Case] = {}
    drafts: list[tuple[Case, Draft]] = []
    for case_id, (key, finding) in found.items():
        known = before.get(case_id)
        # A grace period delays a case. It does not close one whose fault is still there.
        is_live = known is not None and known.state != CaseState.CLOSED
        if is_live or (finding.opens_on or date.min) <= clock.today():
            case = after[case_id] = _carried_over(_opened(case_id, workflow, key, finding, settings), known)
            drafts += [(case, draft) for draft in finding.messages if case.state != CaseState.ACCEPTED]
    for case_id, case in before.items():
        if case_id in after:
            continue
        if case.state == CaseState.CLOSED or (case.state == CaseState.DECIDED and case_id in staying):
            after[case_id] = case
        else:
            # Nothing confirms a held case's amount, so no rule or write-off may rest on it.
            after[case_id] = replace(case, difference=None) if case.partition_key in held else _closed(case)

    changed = [(before.get(case_id), case) for case_id, case in after.items() if case != before.get(case_id)]
    CASES.insert(db, [case for old, case in changed if old is None])
    CASES.upsert(db, [case for old, case in changed if old is not None])
    index_cases(db, [(old, case) for old, case in changed if case.state != CaseState.CLOSED])
    if lapsed := [old.decision_id for old, case in changed if old and old.decision_id != case.decision_id]:
        db.execute(
            "UPDATE decisions SET state = ? WHERE decision_id IN (SELECT unnest(?::BIGINT[]))",
            [DecisionState.LAPSED.value, lapsed],
        )
    audit.record(db, [_entry(old, case) for old, case in changed if not old or old.revision != case.revision])
    outbox.sync_messages(db, workflow, list(after), drafts, mail)
    return [
        case
        for old, case in changed
        if case.state == CaseState.OPEN
        and (not old or old.revision != case.revision or old.difference is None)
    ]


def due_date(opened_on: date, severity: str, settings: CasebookSettings) -> date:
    return opened_on + timedelta(days=getattr(settings.due_days, severity))


def _opened(case_id: str, workflow: str, key: str, finding: Finding, settings: CasebookSettings) -> Case:
    copied = ("identity", "kind", "subject", "severity", "summary", "currency", "figures_digest", "source")
    nested = {name: getattr(finding, name) for name in ("figures", "detail", "actions")}
    is_all_cash = finding.cash and abs(finding.difference or 0) == abs(finding.cash)
    return Case(
        **{name: getattr(finding, name) for name in copied},
        # Through JSON, so that it compares equal to what the warehouse gives back.
        **json.loads(to_json(nested | {"sources": list(finding.sources)})),
        case_id=case_id,
        workflow=workflow,
        partition_key=key,
        state=CaseState.OPEN,
        cash=None if finding.cash is None else abs(finding.cash),
        owner=settings.owners.get(workflow),
        opened_at=clock.now(),
        due_on=due_date(clock.today(), finding.severity, settings),
        closed_at=None,
        revision=1,
        decision_id=None,
        cause=finding.cause or finding.kind,
        difference=finding.difference if is_all_cash else None,
        put_off_until=None,
    )


def _carried_over(fresh: Case, known: Case | None) -> Case:
    if known is None:
        return fresh
    case = replace(fresh, owner=known.owner or fresh.owner, revision=known.revision + 1)
    same_figures = known.state != CaseState.CLOSED and known.figures_digest == fresh.figures_digest
    if same_figures or known.state in OPEN_STATES:
        due_on = known.due_on if known.severity == fresh.severity else min(known.due_on, fresh.due_on)
        case = replace(case, opened_at=known.opened_at, due_on=due_on)
    if same_figures:
        kept = ("state", "decision_id", "closed_at", "revision", "put_off_until")
        case = replace(case, **{name: getattr(known, name) for name in kept})
    return case


def _closed(case: Case) -> Case:
    closed_at = case.closed_at or clock.now()
    return replace(
        case,
        state=CaseState.CLOSED,
        closed_at=closed_at,
        decision_id=None,
        put_off_until=None,
        revision=case.revision + 1,
    )


def _entry(old: Case | None, case: Case) -> audit.Entry:
    detail: dict[str, object] = {"summary": case.summary, "figures": case.figures}
    detail |= {"cash": case.cash, "currency": case.currency}
    if case.state == CaseState.CLOSED:
        event, detail = "case_closed", {"summary": "The finding is gone."}
    elif old is None:
        event = "case_opened"
    else:
        event = "case_changed" if old.state in OPEN_STATES else "case_reopened"
    if old and old.decision_id:
        detail["lapsed_decision"] = old.decision_id
    return audit.Entry(event, case.workflow, case.case_id, detail)

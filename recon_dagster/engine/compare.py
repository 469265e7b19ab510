"""Compare: runs a workflow's stages in memory, then commits results, cases, messages and audit together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from recon_dagster.casebook import audit
from recon_dagster.casebook.cases import sync_cases
from recon_dagster.casebook.models import Finding
from recon_dagster.casebook.settings import CasebookSettings, MailSettings
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import ReconError
from recon_dagster.core.memory import without_collection
from recon_dagster.engine.cases.answering import ask
from recon_dagster.engine.cases.standing_rules import apply_rules
from recon_dagster.engine.cases.write_offs import follow_decisions
from recon_dagster.engine.checks import Faults, all_checks
from recon_dagster.engine.configuration import Configuration, stored_fingerprint
from recon_dagster.engine.contract import Outcome, Run, Step, Workflow, Workspace
from recon_dagster.engine.intake.both_sides import held_for_same_file
from recon_dagster.engine.intake.delivery_cases import REFERENCE_CASES, reporting_reference_faults
from recon_dagster.engine.periods.figures import keep_snapshots
from recon_dagster.engine.publish import publish_staged, write_reports
from recon_dagster.warehouse.tables import Connection, Row, Table, select
from recon_dagster.workspace.pending import request_fetches
from recon_dagster.workspace.tables import FAILED_CHECKS, PARTITIONS

# An account gets a file every day, so an entry lists the new ones and the last ten, and hashes the rest.
_INPUTS = """
    WITH chosen AS (
        SELECT unnest($2::VARCHAR[]) AS partition_key, unnest($3::TIMESTAMP[]) AS last_compared
    ),
    delivered AS (
        SELECT unnest(partition_keys) AS partition_key, delivery_id, received_at, sha256 FROM deliveries
        WHERE workflow = $1 AND state = 'loaded'
    ),
    inputs AS (
        SELECT partition_key, sha256, (received_at <= last_compared) IS NOT true
               OR row_number() OVER (PARTITION BY partition_key ORDER BY delivery_id DESC) <= 10 AS is_listed
        FROM delivered JOIN chosen USING (partition_key)
        UNION
        SELECT partition_key, sha256, true FROM fetches JOIN chosen USING (partition_key)
        WHERE workflow = $1 AND sha256 IS NOT NULL
    )
    SELECT partition_key, list(sha256 ORDER BY sha256) FILTER (is_listed) AS listed,
           count_if(NOT is_listed)::BIGINT AS count,
           sha256(string_agg(sha256, '' ORDER BY sha256) FILTER (NOT is_listed)) AS sha256
    FROM inputs GROUP BY partition_key
"""


class BlockedError(ReconError):
    """A blocking check failed, so nothing was stored."""

    def __init__(self, faults: Faults) -> None:
        failed = "; ".join(f"{check.name}: {found[0]}" for check, found in faults)
        super().__init__(f"Nothing was stored, because a check failed. {failed}")
        self.faults = faults


@without_collection()
def compare_partitions(workspace: Workspace, workflow: Workflow, keys: Sequence[str]) -> dict[str, Outcome]:
    """Returns the outcomes that it stored."""
    fingerprint = Configuration(workspace, workflow).fingerprint
    with workspace.warehouse.read() as db:
        versions = {row["partition_key"]: row["version"] for row in _ready(db, workflow, keys, fingerprint)}
    if not versions:
        return {}
    with workspace.warehouse.drafts() as drafts:
        run = Run(workspace, list(versions), drafts)
        with reporting_reference_faults(workspace, workflow.name):
            outcomes = held_for_same_file(workspace, workflow, run_stages(run, workflow))
        try:
            stored = _commit(run, workflow, versions, outcomes, fingerprint)
        except BlockedError as error:
            _note_failed_checks(run, workflow, error.faults)
            raise
    publish_staged(workspace, workflow)
    return stored


def run_stages(run: Run, workflow: Workflow) -> dict[str, Outcome]:
    outcomes = dict.fromkeys(run.keys, Outcome())
    for stage in workflow.stages:
        for key, outcome in stage.compute(run).items():
            outcomes[key] = _combined(outcomes[key], outcome)
        for table in stage.stored:
            run.drafts.add(table, {key: outcome.rows.get(table, ()) for key, outcome in outcomes.items()})
    return outcomes


def _combined(earlier: Outcome, later: Outcome) -> Outcome:
    judged = later if later.verdict else earlier
    findings = [
        replace(finding, detail={**finding.detail, **added})
        if (added := later.added_detail.get(finding.identity))
        else finding
        for finding in earlier.findings
    ]
    return Outcome(
        judged.verdict,
        judged.compared,
        judged.matched,
        {**earlier.rows, **later.rows},
        [*findings, *later.findings],
        [*earlier.fetches, *later.fetches],
        earlier.withheld or later.withheld,
        later.report or earlier.report,
        [*earlier.questions, *later.questions],
        earlier.closes_cases and later.closes_cases,
        judged.compared_files,
    )


def result_digests(db: Connection, workflow: Workflow, keys: Sequence[str]) -> dict[str, str]:
    """A hash of each partition's verdict and of every row that is stored for it."""
    parts = [f"SELECT partition_key, '{t.name}' || t::VARCHAR FROM {t.name} AS t" for t in _stored(workflow)]
    rows = db.execute(
        f"""
        WITH stored(partition_key, row) AS (
            SELECT partition_key, (verdict, compared, matched)::VARCHAR FROM partitions WHERE workflow = $1
            UNION ALL {" UNION ALL ".join(parts)}
        )
        -- A sum, so that the order of the rows does not count and a repeated row does.
        SELECT partition_key, sum((md5_number(row) >> 32)::HUGEINT)::VARCHAR FROM stored
        WHERE partition_key IN (SELECT unnest($2)) GROUP BY partition_key
        """,
        [workflow.name, list(keys)],
    )
    return {key: digest(total) for key, total in rows.fetchall()}


def _stored(workflow: Workflow) -> list[Table]:
    return [table for stage in workflow.stages for table in stage.stored]


def _commit(
    run: Run,
    workflow: Workflow,
    versions: Mapping[str, int],
    outcomes: Mapping[str, Outcome],
    fingerprint: str,
) -> dict[str, Outcome]:
    workspace = run.workspace
    with workspace.warehouse.transaction() as db:
        # A partition that changed while it was being judged stays pending, and this result is dropped.
        ready = _ready(db, workflow, run.keys, fingerprint)
        partitions = [row for row in ready if row["version"] == versions[row["partition_key"]]]
        stored = {row["partition_key"]: outcomes[row["partition_key"]] for row in partitions}
        if not stored:
            return {}
        for table in _stored(workflow):
            run.drafts.store(db, table, list(stored))
        _store(Step(workspace, db, audit.SYSTEM), workflow, partitions, stored, fingerprint)
        blocking = [check for check in all_checks(workflow) if check.blocking]
        if faults := [(c, found) for c in blocking if (found := c.faults(workspace, db, list(stored)))]:
            raise BlockedError(faults)
        _forget_failed_checks(db, workflow, list(stored))
        write_reports(workspace, workflow, stored)
    return stored


def _note_failed_checks(run: Run, workflow: Workflow, faults: Faults) -> None:
    """So that the checks stay red when other partitions pass them."""
    rows = [{"table_name": c.table.name, "check_name": c.name, "fault": found[0]} for c, found in faults]
    with run.workspace.warehouse.transaction() as db:
        _forget_failed_checks(db, workflow, run.keys)
        for key in run.keys:
            FAILED_CHECKS.insert(db, rows, workflow=workflow.name, partition_key=key)


def _forget_failed_checks(db: Connection, workflow: Workflow, keys: Sequence[str]) -> None:
    query = "DELETE FROM failed_checks WHERE workflow = ? AND partition_key IN (SELECT unnest(?))"
    db.execute(query, [workflow.name, list(keys)])


def _ready(db: Connection, workflow: Workflow, keys: Sequence[str], fingerprint: str) -> list[Row]:
    """Not those that wait for an answer, and none while intake has yet to follow a change of settings."""
    if stored_fingerprint(db, workflow.name) != fingerprint:
        return []
    waiting = db.execute(
        "SELECT partition_key FROM fetches WHERE workflow = ? AND sha256 IS NULL", [workflow.name]
    )
    ready = set(keys) - {key for (key,) in waiting.fetchall()}
    return PARTITIONS.rows(db, workflow=workflow.name, partition_key=list(ready))


def _store(
    step: Step,
    workflow: Workflow,
    partitions: Sequence[Row],
    outcomes: Mapping[str, Outcome],
    fingerprint: str,
) -> None:
    db = step.db
    updated = [_after(partition, outcomes[partition["partition_key"]]) for partition in partitions]
    PARTITIONS.upsert(db, updated)
    digests = result_digests(db, workflow, list(outcomes))
    changed = [
        row | {"result_digest": digests[row["partition_key"]]}
        for row in updated
        if row["result_digest"] != digests[row["partition_key"]]
    ]
    PARTITIONS.upsert(db, changed)
    last_compared = {row["partition_key"]: row["compared_at"] for row in partitions}
    _audit_results(db, workflow, changed, last_compared, fingerprint)
    findings = {REFERENCE_CASES: (), **{key: _findings(outcome) for key, outcome in outcomes.items()}}
    settings, mail = step.workspace.settings(CasebookSettings), step.workspace.settings(MailSettings)
    held = {key for key, outcome in outcomes.items() if not outcome.closes_cases}
    fresh = sync_cases(db, workflow.name, findings, settings, mail, held=held)
    ask(step, workflow.name, {key: outcome.questions for key, outcome in outcomes.items()})
    request_fetches(db, workflow.name, [fetch for outcome in outcomes.values() for fetch in outcome.fetches])
    if workflow.writes.after_results:
        workflow.writes.after_results(step, outcomes)
    follow_decisions(step, workflow.name)
    apply_rules(step, fresh)
    keep_snapshots(db, workflow, list(outcomes))


def _findings(outcome: Outcome) -> Sequence[Finding]:
    """An answer may change an amount or its sign, so standing rules and write-offs wait for it."""
    return (
        [replace(own, difference=None) for own in outcome.findings] if outcome.questions else outcome.findings
    )


def _after(partition: Row, outcome: Outcome) -> Row:
    opening_days = [f.opens_on for f in outcome.findings if f.opens_on and f.opens_on > clock.today()]
    return partition | {
        "done_version": partition["version"],
        "wake_on": min(opening_days, default=None),
        "verdict": str(outcome.verdict),
        "compared": outcome.compared,
        "matched": outcome.matched,
        "compared_at": clock.now(),
    }


def _audit_results(
    db: Connection,
    workflow: Workflow,
    partitions: Sequence[Row],
    last_compared: Mapping[str, datetime | None],
    fingerprint: str,
) -> None:
    keys = [partition["partition_key"] for partition in partitions]
    rows = select(db, _INPUTS, [workflow.name, keys, [last_compared[key] for key in keys]])
    inputs = {row["partition_key"]: row for row in rows}
    entries = []
    for key, partition in zip(keys, partitions, strict=True):
        own = inputs.get(key, {})
        detail = {name: partition[name] for name in ("verdict", "compared", "matched", "result_digest")}
        detail |= {"inputs": own.get("listed", []), "configuration": fingerprint}
        if own.get("count"):
            detail["earlier_inputs"] = {"count": own["count"], "sha256": own["sha256"]}
        entries.append(audit.Entry("result_changed", workflow.name, key, detail))
    audit.record(db, entries)

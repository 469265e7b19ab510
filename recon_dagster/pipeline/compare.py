"""Compare: runs a workflow's rules in memory, then commits results, cases, messages and audit together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from recon_dagster.casebook import audit
from recon_dagster.casebook.cases import sync_cases
from recon_dagster.casebook.settings import CasebookSettings, MailSettings
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import ReconError
from recon_dagster.intake.models import PARTITIONS
from recon_dagster.intake.pending import request_fetches
from recon_dagster.pipeline.answering import ask
from recon_dagster.pipeline.configuration import Configuration, stored_fingerprint
from recon_dagster.pipeline.contract import Check, Outcome, Step, Workflow
from recon_dagster.pipeline.delivery_cases import REFERENCE_CASES, reporting_reference_faults
from recon_dagster.pipeline.publish import publish_staged, write_reports
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Connection, Row, Table

Faults = list[tuple[Check, Sequence[str]]]


@dataclass(frozen=True)
class Comparison:
    outcomes: Mapping[str, Outcome]  # only those that were stored
    faults: Faults


class BlockedError(ReconError):
    """A blocking check failed, so nothing was stored."""

    def __init__(self, faults: Faults) -> None:
        failed = [f"{check.name}: {found[0]}" for check, found in faults if found and check.blocking]
        super().__init__(f"Nothing was stored, because a check failed. {'; '.join(failed)}")
        self.faults = faults


def all_checks(workflow: Workflow) -> list[Check]:
    guarded = [table for table in workflow.assets if table is not workflow.handover]
    return [*(check for table in guarded for check in _shape_checks(table)), *workflow.checks]


def compare_partitions(workspace: Workspace, workflow: Workflow, keys: Sequence[str]) -> Comparison:
    fingerprint = Configuration(workspace, workflow).fingerprint
    with workspace.warehouse.read() as db:
        versions = {row["partition_key"]: row["version"] for row in _ready(db, workflow, keys, fingerprint)}
    with reporting_reference_faults(workspace, workflow.name):
        outcomes = workflow.compare(workspace, list(versions)) if versions else {}
    with workspace.warehouse.transaction() as db:
        # A partition that changed while it was being judged stays pending, and this result is dropped.
        ready = _ready(db, workflow, list(versions), fingerprint)
        partitions = [row for row in ready if row["version"] == versions[row["partition_key"]]]
        stored = {row["partition_key"]: outcomes[row["partition_key"]] for row in partitions}
        if not stored:
            return Comparison({}, [])
        step = Step(workspace, db, audit.SYSTEM)
        _store(step, workflow, partitions, stored, fingerprint)
        faults = [(check, check.faults(db, list(stored))) for check in all_checks(workflow)]
        if any(found for check, found in faults if check.blocking):
            raise BlockedError(faults)
        write_reports(workspace, workflow, stored)
    publish_staged(workspace, workflow)
    return Comparison(stored, faults)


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
    for table in workflow.results:
        table.delete(db, "partition_key", list(outcomes))
        table.insert_groups(db, "partition_key", {key: o.rows.get(table, ()) for key, o in outcomes.items()})
    updated = [_after(partition, outcomes[partition["partition_key"]]) for partition in partitions]
    PARTITIONS.upsert(db, updated)
    changed = [
        new
        for old, new in zip(partitions, updated, strict=True)
        if old["result_digest"] != new["result_digest"]
    ]
    _audit_results(db, workflow, changed, fingerprint)
    findings = {REFERENCE_CASES: (), **{key: outcome.findings for key, outcome in outcomes.items()}}
    settings, mail = step.workspace.settings(CasebookSettings), step.workspace.settings(MailSettings)
    held = {key for key, outcome in outcomes.items() if not outcome.closes_cases}
    sync_cases(db, workflow.name, findings, settings, mail, held=held)
    ask(step, workflow.name, {key: outcome.questions for key, outcome in outcomes.items()})
    request_fetches(db, workflow.name, [fetch for outcome in outcomes.values() for fetch in outcome.fetches])
    if workflow.save:
        workflow.save(step, outcomes)


def _after(partition: Row, outcome: Outcome) -> Row:
    opening_days = [f.opens_on for f in outcome.findings if f.opens_on and f.opens_on > clock.today()]
    rows = {table.name: list(rows) for table, rows in outcome.rows.items() if rows}
    return partition | {
        "done_version": partition["version"],
        "wake_on": min(opening_days, default=None),
        "verdict": str(outcome.verdict),
        "compared": outcome.compared,
        "matched": outcome.matched,
        "result_digest": digest(outcome.verdict, outcome.compared, outcome.matched, rows),
        "compared_at": clock.now(),
    }


def _audit_results(db: Connection, workflow: Workflow, partitions: Sequence[Row], fingerprint: str) -> None:
    inputs = db.execute(
        """
        WITH inputs AS (
            SELECT unnest(partition_keys) AS partition_key, sha256 FROM deliveries
            WHERE workflow = $1 AND state = 'loaded'
            UNION
            SELECT partition_key, sha256 FROM fetches WHERE workflow = $1 AND sha256 IS NOT NULL
        )
        SELECT partition_key, list(sha256 ORDER BY sha256) FROM inputs
        WHERE partition_key IN (SELECT unnest($2::VARCHAR[])) GROUP BY partition_key
        """,
        [workflow.name, [partition["partition_key"] for partition in partitions]],
    )
    hashes = dict(inputs.fetchall())
    entries = []
    for partition in partitions:
        key = partition["partition_key"]
        detail = {name: partition[name] for name in ("verdict", "compared", "matched", "result_digest")}
        detail |= {"inputs": hashes.get(key, []), "configuration": fingerprint}
        entries.append(audit.Entry("result_changed", workflow.name, key, detail))
    audit.record(db, entries)


def _shape_checks(table: Table) -> list[Check]:
    checks = [Check("schema", table, "The columns are as defined.", lambda db, _: table.schema_faults(db))]
    if any(column.values for column in table.columns):
        checks.append(Check("enums", table, "Every label is one of its allowed values.", table.enum_faults))
    return checks

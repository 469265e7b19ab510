"""Compares events from the warehouse: reads their legs, calls the rules, and hands back the outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from recon_dagster.casebook.models import Finding
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, plain
from recon_dagster.dividends import corrections, matching
from recon_dagster.dividends.findings import event_findings
from recon_dagster.dividends.loading import define_inputs
from recon_dagster.dividends.models import Break, BreakType, Category, CauseName, Observation
from recon_dagster.dividends.report import break_record, classified_record, observation_record
from recon_dagster.dividends.rules import judge
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.tables import (
    ALIGNED_CUSTODY,
    BREAKS_FOUND,
    CLASSIFIED_BREAKS,
    LEG_FIELDS,
    OBSERVATIONS,
)
from recon_dagster.intake.pending import Fetch
from recon_dagster.llm.explain import EXPLAIN, facts_document, labelled
from recon_dagster.llm.tasks import MODEL
from recon_dagster.pipeline.contract import Outcome, Step
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.tables import Connection, Row, literal

_LEG_COUNTS = """
SELECT partition_key, event_key,
       count(DISTINCT (if(event_key IN (FROM whole_events), '', coalesce(upper(account), ''))))
           FILTER (side IS NOT NULL)
FROM events LEFT JOIN current_rows USING (event_key) GROUP BY ALL
"""


def compare(workspace: Workspace, partition_keys: Sequence[str]) -> Mapping[str, Outcome]:
    settings = workspace.settings(DividendSettings)
    with workspace.warehouse.read() as db:
        define_inputs(db, partition_keys)
        events = db.execute(_LEG_COUNTS).fetchall()
        faulty_rows = grouped(matching.faulty_rows(db), lambda row: row["event_key"])
        pairs = list(matching.unequal_pairs(db))
    all_breaks, all_observations = judge(pairs, settings)
    breaks = grouped(all_breaks, lambda found: found.event_key)
    observations = grouped(all_observations, lambda seen: seen.coac_event_key)
    outcomes = {}
    for partition_key, key, legs in events:
        findings = list(event_findings(key, breaks[key], faulty_rows[key], settings, clock.today()))
        outcome = _outcome(legs, breaks[key], observations[key], faulty_rows[key], findings)
        outcomes[partition_key] = _with_explanation(workspace, partition_key, outcome, breaks[key])
    return outcomes


def save(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    db = step.db
    define_inputs(db, list(outcomes))
    db.execute("CREATE OR REPLACE TEMP VIEW custody_rows AS FROM current_rows WHERE side = 'custody'")
    db.execute(
        f"""
        INSERT INTO {ALIGNED_CUSTODY.name} BY NAME
        SELECT partition_key, event_key AS coac_event_key, account, {", ".join(LEG_FIELDS)}, row_count
        FROM legs_of('custody_rows') JOIN events USING (event_key) ORDER BY event_key, account
        """
    )
    db.execute(matching.script("rank_breaks"))
    _define_tolerance(db, step.workspace.settings(DividendSettings))
    corrections.follow_breaks(step, list(outcomes))


def _outcome(
    legs: int,
    breaks: Sequence[Break],
    observations: Sequence[Observation],
    faulty_rows: Sequence[Row],
    findings: Sequence[Finding],
) -> Outcome:
    ids = [digest(b.event_key, b.break_type, b.currency, b.books_value, b.custody_value)[:16] for b in breaks]
    broken = {(pair.account or "").upper() for found in breaks for pair in found.pairs}
    broken |= {(row["account"] or "").upper() for row in faulty_rows}
    is_critical = any(found.is_critical for found in breaks) or any(row["is_critical"] for row in faulty_rows)
    return Outcome(
        verdict="critical" if is_critical else "breaks" if broken else "agrees" if legs else "withdrawn",
        compared=legs,
        matched=max(legs - len(broken), 0),
        rows={
            BREAKS_FOUND: [
                break_record(found) | {"break_id": break_id, "net_difference": _net_difference(found)}
                for break_id, found in zip(ids, breaks, strict=True)
            ],
            # `save` ranks them, because a rank depends on the other events too.
            CLASSIFIED_BREAKS: [
                classified_record(found, 0) | {"break_id": break_id, "weight": round(found.weight, 2)}
                for break_id, found in zip(ids, breaks, strict=True)
            ],
            OBSERVATIONS: [observation_record(observation) for observation in observations],
        },
        findings=findings,
    )


def _net_difference(found: Break) -> object:
    is_net = (
        found.break_type in (BreakType.AMOUNT_MISMATCH, BreakType.MISSING_RECORD)
        and found.differences[0].field == "net"
    )
    return found.cash * len(found.pairs) if is_net else ZERO


def _with_explanation(
    workspace: Workspace, partition_key: str, outcome: Outcome, breaks: Sequence[Break]
) -> Outcome:
    """The model's view of the event's largest difference that the arithmetic does not explain."""
    puzzling = [
        found
        for found in breaks
        if found.break_type == BreakType.AMOUNT_MISMATCH
        and found.category != Category.ROUNDING
        and any(cause.cause == CauseName.UNEXPLAINED for cause in found.causes)
    ]
    if not puzzling or not workspace.model.is_on:
        return outcome
    found = max(puzzling, key=lambda candidate: candidate.weight)
    sides = {"books": found.pairs[0].books, "custody": found.pairs[0].custody}
    facts = {
        side: {name: getattr(leg, name) for name in LEG_FIELDS if name != "isin"}
        for side, leg in sides.items()
    }
    question = workspace.model.question(
        EXPLAIN, facts_document(f"A dividend differs. {found.comment}", facts)
    )
    words = labelled(workspace.model.recall(EXPLAIN, question))
    findings = [
        replace(finding, detail={**finding.detail, "explanation": words})
        if finding.kind == found.break_type
        else finding
        for finding in outcome.findings
    ]
    return replace(outcome, findings=findings, fetches=[Fetch(partition_key, MODEL, question)])


def _define_tolerance(db: Connection, settings: DividendSettings) -> None:
    """For the check that accounts for all cash."""
    own = "".join(f" WHEN {literal(code)} THEN {plain(limit)}" for code, limit in settings.tolerances.items())
    usual = plain(settings.tolerance)
    tolerance = f"CASE code{own} ELSE {usual} END" if own else usual
    db.execute(f"CREATE OR REPLACE TEMP MACRO tolerance_for(code) AS {tolerance}")

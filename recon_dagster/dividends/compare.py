"""Compares events from the warehouse: reads their legs, calls the rules, and hands back the outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from recon_dagster.casebook.questions import Question
from recon_dagster.core import clock
from recon_dagster.core.canonical import digest
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, plain
from recon_dagster.dividends import corrections, reclaims
from recon_dagster.dividends.findings import Event, event_findings
from recon_dagster.dividends.ingest import holding_questions
from recon_dagster.dividends.ledger import pairs
from recon_dagster.dividends.ledger.scripts import script
from recon_dagster.dividends.models import NAME, Break, BreakType, Category, CauseName, Observation
from recon_dagster.dividends.rules.breaks import judge
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.tables import (
    ALIGNED_CUSTODY,
    ASSESSMENTS,
    BREAKS_FOUND,
    FIGURES,
    OBSERVATIONS,
    RECLAIMS,
)
from recon_dagster.dividends.views import movements
from recon_dagster.dividends.views.report import (
    break_record,
    event_markdown,
    observation_record,
)
from recon_dagster.engine.contract import Outcome, Run, Step, Workspace
from recon_dagster.llm.explain import EXPLAIN, facts_document, labelled
from recon_dagster.llm.tasks import MODEL
from recon_dagster.warehouse.tables import Connection, Row, literal, select
from recon_dagster.workspace.pending import Fetch
from recon_dagster.workspace.tables import PARTITIONS

_NO_CASH = dict.fromkeys(("booked", "paid", "refunded"), ZERO)
_LEG_COUNTS = """
WITH legs AS (
    SELECT event_key, if(event_key IN (FROM whole_events), '', coalesce(upper(account), '')) AS leg
    FROM current_rows
    UNION
    FROM hidden_legs
)
SELECT partition_key, event_key, count(leg) FROM events LEFT JOIN legs USING (event_key) GROUP BY ALL
"""
# What a reclaim is measured against. Refunds are apart from what was paid, since they are what it waits for.
_EVENT_CASH = """
SELECT event_key, coalesce(sum(net) FILTER (side = 'books'), 0) AS booked,
       coalesce(sum(net) FILTER (side = 'custody' AND type IN ('tax', 'reclaim') AND net > 0), 0) AS refunded,
       coalesce(sum(net) FILTER (side = 'custody'), 0) - refunded AS paid,
       coalesce(regexp_extract(min(isin), '^([A-Z]{2})\\w{10}$', 1), '') AS market,
       coalesce(min(folder) FILTER (side = 'custody'), '') AS custodian
FROM current_rows JOIN delivered USING (delivery_id, side) GROUP BY event_key
"""
# Custody's files that no books have followed yet, with the day on which each came.
_AHEAD_OF_THE_BOOKS = """
SELECT delivery_id, came_on FROM delivered
QUALIFY came_on > max(came_on) FILTER (side = 'books') OVER () IS NOT FALSE
"""
_ALIGNED = """
SELECT partition_key, legs.* EXCLUDE (is_taxed_apart)
FROM legs_of('marked_rows', 'custody') AS legs JOIN events ON event_key = coac_event_key
ORDER BY coac_event_key, account
"""
_LARGEST_UNEXPLAINED = """
SELECT DISTINCT ON (partition_key) partition_key, comment, unexplained_legs
FROM breaks_found JOIN dividend_assessments USING (partition_key, break_id)
WHERE unexplained_legs IS NOT NULL ORDER BY partition_key, weight DESC, accounts
"""


def align_custody(run: Run) -> dict[str, Outcome]:
    """Sums custody's rows into legs. There may be millions, so they never leave DuckDB."""
    with run.read() as db:
        _define_inputs(db, run.keys)
        db.execute("CREATE TEMP VIEW marked_rows AS FROM marked('current_rows')")
        run.drafts.fill(db, ALIGNED_CUSTODY, _ALIGNED)
    return {}


def find_breaks(run: Run) -> dict[str, Outcome]:
    """Sets the books' legs against `aligned_custody`, and gives each event its verdict and findings."""
    settings, today = run.workspace.settings(DividendSettings), clock.today()
    with run.read() as db:
        _define_inputs(db, run.keys)
        events = db.execute(_LEG_COUNTS).fetchall()
        faulty_rows = grouped(pairs.faulty_rows(db), lambda row: row["event_key"])
        unequal = list(pairs.unequal_pairs(db, ALIGNED_CUSTODY.name))
        questions = holding_questions(db)
        event_cash = {row.pop("event_key"): row for row in select(db, _EVENT_CASH)}
        early_files = dict(db.execute(_AHEAD_OF_THE_BOOKS).fetchall())
        filed = reclaims.latest_reclaims(db, run.keys)
        told = {pair.event_key for pair in unequal} | set(questions)
        moved = grouped(movements.of_stored_events(db, sorted(told)), lambda row: row["coac_event_key"])
    all_breaks, all_observations = judge(unequal, settings)
    breaks = grouped(all_breaks, lambda found: found.event_key)
    observations = grouped(all_observations, lambda seen: seen.coac_event_key)
    outcomes = {}
    for partition_key, key, legs in events:
        event = Event(key, breaks[key], faulty_rows[key], event_cash.get(key, {}))
        findings = list(event_findings(event, settings, early_files, today))
        outcome = _outcome(event, legs, observations[key], questions.get(key, []))
        if partition_key in filed and outcome.closes_cases:
            reclaim, findings = reclaims.followed(
                filed[partition_key], event.cash or _NO_CASH, findings, today
            )
            outcome = replace(outcome, rows={**outcome.rows, RECLAIMS: [reclaim]})
        elif partition_key in filed:
            # Until the event's figures can be trusted again, the reclaim's case stays as it is.
            findings = [finding for finding in findings if finding.identity != BreakType.AMOUNT_MISMATCH]
        report = event_markdown(key, breaks[key], moved[key]) if breaks[key] or outcome.questions else ""
        outcomes[partition_key] = replace(outcome, findings=findings, report=report)
    return outcomes


def explain_breaks(run: Run) -> dict[str, Outcome]:
    """Adds the model's view of each event's largest unexplained break. The ranking is a view."""
    with run.read() as db:
        unexplained = select(db, _LARGEST_UNEXPLAINED)
    model, outcomes = run.workspace.model, {}
    for found in unexplained if model.is_on else ():
        facts = facts_document(f"A dividend differs. {found['comment']}", found["unexplained_legs"])
        key, question = found["partition_key"], model.question(EXPLAIN, facts)
        detail = {"explanation": labelled(model.recall(EXPLAIN, question))}
        outcomes[key] = Outcome(
            fetches=[Fetch(key, MODEL, question)], added_detail={BreakType.AMOUNT_MISMATCH: detail}
        )
    return outcomes


def _define_inputs(db: Connection, partition_keys: Sequence[str]) -> None:
    """Gives `pairs` the stored ledger of these events."""
    db.execute(
        "CREATE OR REPLACE TEMP TABLE events AS SELECT partition_key, label AS event_key FROM partitions "
        "WHERE workflow = ? AND partition_key IN (SELECT unnest(?::VARCHAR[]))",
        [NAME, list(partition_keys)],
    )
    db.execute(script("stored_events"))
    pairs.define_current_rows(db)


def save(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    held = {key for key, outcome in outcomes.items() if outcome.questions}
    corrections.follow_breaks(step, list(outcomes), held)
    RECLAIMS.upsert(step.db, [row for outcome in outcomes.values() for row in outcome.rows.get(RECLAIMS, ())])


def _outcome(
    event: Event, legs: int, observations: Sequence[Observation], questions: Sequence[Question]
) -> Outcome:
    breaks, faulty_rows = event.breaks, event.faulty_rows
    ids = [digest(b.event_key, b.break_type, b.currency, b.books_value, b.custody_value)[:16] for b in breaks]
    broken = {(pair.account or "").upper() for found in breaks for pair in found.pairs}
    broken |= {(row["account"] or "").upper() for row in faulty_rows}
    is_critical = any(found.is_critical for found in breaks) or any(row["is_critical"] for row in faulty_rows)
    verdicts = {
        "critical": is_critical,
        "breaks": broken,
        "questions": questions,
        "agrees": legs,
        "withdrawn": True,
    }
    return Outcome(
        verdict=next(verdict for verdict, holds in verdicts.items() if holds),
        compared=legs,
        matched=0 if questions else max(legs - len(broken), 0),
        rows={
            BREAKS_FOUND: [
                break_record(found) | {"break_id": break_id, "net_difference": _net_difference(found)}
                for break_id, found in zip(ids, breaks, strict=True)
            ],
            ASSESSMENTS: [
                _assessment(found) | {"break_id": break_id}
                for break_id, found in zip(ids, breaks, strict=True)
            ],
            OBSERVATIONS: [observation_record(observation) for observation in observations],
        },
        questions=questions,
        closes_cases=not (questions or is_critical),
    )


def _net_difference(found: Break) -> object:
    is_net = (
        found.break_type in (BreakType.AMOUNT_MISMATCH, BreakType.MISSING_RECORD)
        and found.differences[0].field == "net"
    )
    return found.cash * len(found.pairs) if is_net else ZERO


def _assessment(found: Break) -> Row:
    is_unexplained = (
        found.break_type == BreakType.AMOUNT_MISMATCH
        and found.category != Category.ROUNDING
        and any(cause.cause == CauseName.UNEXPLAINED for cause in found.causes)
    )
    sides = {"books": found.pairs[0].books, "custody": found.pairs[0].custody} if is_unexplained else {}
    legs = {side: {name: getattr(leg, name) for name in FIGURES} for side, leg in sides.items()}
    return {
        "category": found.category,
        "weight": round(found.weight, 2),
        "recommended_action": found.recommended_action,
        "unexplained_legs": legs or None,
    }


def prepare_accounting(workspace: Workspace, db: Connection, partition_keys: Sequence[str]) -> None:
    """For the check that accounts for all cash. A pending event has other rows than its results came from."""
    partitions = PARTITIONS.rows(db, workflow=NAME, partition_key=list(partition_keys))
    _define_inputs(db, [row["partition_key"] for row in partitions if row["version"] == row["done_version"]])
    settings = workspace.settings(DividendSettings)
    own = "".join(f" WHEN {literal(code)} THEN {plain(limit)}" for code, limit in settings.tolerances.items())
    usual = plain(settings.tolerance)
    tolerance = f"CASE code{own} ELSE {usual} END" if own else usual
    db.execute(f"CREATE OR REPLACE TEMP MACRO tolerance_for(code) AS {tolerance}")

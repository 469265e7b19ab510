"""The three partitioned assets. Each reads its upstream's table, calls the rules, and returns its rows."""

from collections.abc import Sequence
from dataclasses import replace

from recon_dagster.casebook.questions import Question, restored
from recon_dagster.core import clock
from recon_dagster.core.groups import grouped
from recon_dagster.dividends.compare import pairs
from recon_dagster.dividends.compare.pairs import script
from recon_dagster.dividends.findings import Event, event_outcome
from recon_dagster.dividends.ingest.storing import ALL_EVENTS
from recon_dagster.dividends.models import NAME, BreakType
from recon_dagster.dividends.rules.breaks import judge
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.tables import ALIGNED_CUSTODY, RECLAIMS
from recon_dagster.dividends.views import movements
from recon_dagster.dividends.views.report import event_markdown
from recon_dagster.engine.contract import Outcome, Run
from recon_dagster.llm.explain import EXPLAIN, facts_document, labelled
from recon_dagster.llm.tasks import MODEL
from recon_dagster.warehouse.tables import Connection, select
from recon_dagster.workspace.pending import Fetch

_ALIGNED = """
SELECT partition_key, legs.* EXCLUDE (side, is_taxed_apart)
FROM legs_of('marked_rows') AS legs JOIN events ON event_key = coac_event_key
ORDER BY coac_event_key, account
"""
# Custody's files that no books have followed yet, with the day on which each came.
_AHEAD_OF_THE_BOOKS = """
SELECT delivery_id, came_on FROM delivered
QUALIFY came_on > max(came_on) FILTER (side = 'books') OVER () IS NOT FALSE
"""
_SECURITIES = """
SELECT event_key, list_sort(list_distinct(list(security) || list(isin))) FROM current_rows
WHERE event_key IN (SELECT unnest(?::VARCHAR[])) GROUP BY event_key
"""
_LARGEST_UNEXPLAINED = """
SELECT DISTINCT ON (partition_key) partition_key, comment, unexplained_legs
FROM breaks_found JOIN dividend_assessments USING (partition_key, break_id)
WHERE unexplained_legs IS NOT NULL ORDER BY partition_key, weight DESC, accounts
"""


def align_custody(run: Run) -> dict[str, Outcome]:
    """Sums custody's rows into legs. There may be millions, so they never leave DuckDB."""
    with run.read() as db:
        define_events(db, run.keys)
        db.execute("CREATE TEMP VIEW marked_rows AS FROM marked('current_rows') WHERE side = 'custody'")
        run.drafts.fill(db, ALIGNED_CUSTODY, _ALIGNED)
    return {}


def find_breaks(run: Run) -> dict[str, Outcome]:
    """Sets the books' legs against `aligned_custody`, and gives each event its verdict and findings."""
    settings = run.workspace.settings(DividendSettings)
    with run.read() as db:
        define_events(db, run.keys)
        events = select(db, script("event_figures"))
        unequal = pairs.unequal_pairs(db, ALIGNED_CUSTODY.name)
        faulty_rows = grouped(pairs.faulty_rows(db), lambda row: row["event_key"])
        questions = _holding_questions(db)
        early_files = dict(db.execute(_AHEAD_OF_THE_BOOKS).fetchall())
        custodians = dict(db.execute("SELECT delivery_id, folder FROM delivered").fetchall())
        reclaims = {row["partition_key"]: row for row in RECLAIMS.rows(db, partition_key=list(run.keys))}
        reported = sorted({pair.event_key for pair in unequal} | set(questions))
        critical = {key for (key,) in db.execute("FROM critical_events").fetchall()}
        securities = dict(db.execute(_SECURITIES, [reported]).fetchall())
        moved = grouped(movements.of_stored_events(db, reported), lambda row: row["coac_event_key"])
    all_breaks, all_observations = judge(unequal, settings)
    breaks = grouped(all_breaks, lambda found: found.event_key)
    observations = grouped(all_observations, lambda seen: seen.coac_event_key)
    outcomes = {}
    for cash in events:
        partition_key, key, legs = map(cash.pop, ("partition_key", "event_key", "legs"))
        asked, reclaim = questions.get(key, []), reclaims.get(partition_key)
        event = Event(
            key,
            legs,
            breaks[key],
            observations[key],
            faulty_rows[key],
            asked,
            cash,
            reclaim,
            key in critical,
            securities.get(key, ()),
            custodians,
        )
        outcome = event_outcome(event, settings, early_files, clock.today())
        report = event_markdown(key, event.breaks, moved[key]) if event.breaks or asked else ""
        outcomes[partition_key] = replace(outcome, report=report)
    return outcomes


def explain_breaks(run: Run) -> dict[str, Outcome]:
    """Adds the model's view of each event's largest unexplained break to its case. A view ranks them."""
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


def define_events(db: Connection, partition_keys: Sequence[str]) -> None:
    """Leaves the table `events`, and their stored rows as `current_rows`."""
    db.execute(
        "CREATE OR REPLACE TEMP TABLE events AS SELECT partition_key, label AS event_key FROM partitions "
        "WHERE workflow = ? AND partition_key IN (SELECT unnest(?::VARCHAR[]))",
        [NAME, list(partition_keys)],
    )
    db.execute(script("stored_events"))
    pairs.define_current_rows(db)


def _holding_questions(db: Connection) -> dict[str, list[Question]]:
    """By event. They come without their rows and cash, which the case would otherwise count twice."""
    query = "SELECT question FROM raised_questions WHERE workflow = ? AND place = ?"
    raised = (restored(row["question"]) for row in select(db, query, [NAME, ALL_EVENTS]))
    bare = {question.identity: replace(question, rows=(), row_count=0, cash={}) for question in raised}
    held = db.execute("SELECT event_key, list(DISTINCT question ORDER BY question) FROM holds GROUP BY ALL")
    return {key: [bare[name] for name in names if name in bare] for key, names in held.fetchall()}

"""The two stages: review each household, then clear the positions of those that are not blocked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from recon_dagster.casebook.answers import Answers
from recon_dagster.engine.contract import Outcome, Run, Step
from recon_dagster.holdings import tables
from recon_dagster.holdings.findings import findings
from recon_dagster.holdings.ingest import Reader
from recon_dagster.holdings.models import CheckName, Status, Verdict
from recon_dagster.holdings.models.reviews import Position, Review
from recon_dagster.holdings.readers import stored
from recon_dagster.holdings.rules.household import assemble
from recon_dagster.holdings.rules.sanity import review
from recon_dagster.holdings.settings import HoldingsSettings
from recon_dagster.holdings.views.report import markdown
from recon_dagster.warehouse.tables import Table
from recon_dagster.workspace.tables import PARTITIONS

_NO_POSITIONS = Outcome(
    "NO_POSITIONS",
    rows={
        tables.CHECKS: [
            {"check_name": name, "status": Status.NOT_CHECKED, "lacked": "positions"} for name in CheckName
        ]
    },
    withheld="No positions have been delivered.",
)


def review_households(run: Run) -> dict[str, Outcome]:
    """Puts each household together from its current files, and runs the seven checks on it."""
    workspace, keys = run.workspace, run.keys
    settings = workspace.settings(HoldingsSettings)
    with run.read() as db:
        partitions = PARTITIONS.rows(db, workflow="holdings", partition_key=list(keys))
        labels = {partition["partition_key"]: partition["label"] for partition in partitions}
        documents = stored.documents(db, labels, Reader(workspace).profiles)
        refused, answers = stored.refused_files(db), Answers.load(db, "holdings")
    outcomes = dict.fromkeys(keys, _NO_POSITIONS)
    for key, label in labels.items():
        household = assemble(documents.pop(key, []), settings, answers)
        if household.positions:
            household = replace(household, refused_files=refused.get(key, []))
            outcomes[key] = _outcome(label, review(household, settings))
        else:
            outcomes[key] = replace(_NO_POSITIONS, questions=[doubt.question for doubt in household.doubts])
    return outcomes


def clear_positions(run: Run) -> dict[str, Outcome]:
    """Hands over the positions of each household that is not blocked."""
    query = """
        SELECT positions.*, verdict
        FROM holdings_reviewed_positions AS positions JOIN holdings_verdicts USING (partition_key)
        WHERE verdict != ? ORDER BY positions.rowid
    """
    with run.read() as db:
        run.drafts.fill(db, tables.CLEARED, query, [Verdict.BLOCKING.value])
    return {}


def note_rounds(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    """Notes each new file's round. Files that are first reviewed in one run count as having come together."""
    step.db.execute(
        """
        INSERT OR IGNORE INTO holdings_arrivals
        SELECT delivery_id, partition_key, done_version
        FROM (SELECT *, unnest(partition_keys) AS partition_key FROM deliveries)
        JOIN partitions USING (workflow, partition_key)
        WHERE workflow = 'holdings' AND state = 'loaded' AND partition_key IN (SELECT unnest(?))
        """,
        [list(outcomes)],
    )


def _outcome(name: str, result: Review) -> Outcome:
    flags, positions, verdict = result.flags, result.household.positions, result.verdict
    report = markdown(name, result)
    summary = {"household": name, "verdict": verdict, "checks_run": result.checks_run, "report": report}
    is_all_in_doubt = verdict is Verdict.BLOCKING or result.doubts or not all(f.positions for f in flags)
    rows: dict[Table, Sequence[object]] = {
        tables.FLAGS: result.flag_rows,
        tables.CHECKS: [
            {"check_name": c.name, "status": c.status, "lacked": c.lacked} for c in result.checks
        ],
        tables.VERDICTS: [summary | vars(result.reconciliation)],
        tables.REVIEWED: _with_caveats(result),
    }
    return Outcome(
        verdict,
        compared=len(positions),
        matched=0 if is_all_in_doubt else len(positions) - len({p for flag in flags for p in flag.positions}),
        rows=rows,
        findings=list(findings(name, result)),
        withheld=result.withheld,
        report=report,
        questions=result.questions,
    )


def _with_caveats(result: Review) -> Sequence[Position]:
    positions = result.household.positions
    asked = [f"question: {question.wording}" for question in result.questions]
    for position in positions:
        position.caveats = [*asked]
    for flag in result.flags:
        caveat = f"{flag.check}: {flag.finding} Contaminates {flag.contaminates}."
        for position in flag.positions or positions:
            position.caveats.append(caveat)
    return positions

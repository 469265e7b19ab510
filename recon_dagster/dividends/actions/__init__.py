"""The ways in which a person decides a dividend case, and the records that they leave."""

from collections.abc import Mapping

from recon_dagster.casebook.models import ACCEPT
from recon_dagster.dividends.actions import corrections, reclaims
from recon_dagster.dividends.findings import APPROVE, RECLAIM_FILED
from recon_dagster.dividends.tables import RECLAIMS
from recon_dagster.engine.contract import Action, Outcome, Step

ACTIONS = (
    Action(
        ACCEPT,
        "Accept",
        "The difference is understood, and may stand. A reclaim for it is given up.",
        effect=reclaims.drop,
    ),
    Action(
        APPROVE,
        "Approve corrections",
        "Approve the proposed corrections. The case closes once the books show them.",
        needs_reason=False,
        settles=False,
        cash=lambda db, case, _: corrections.cash_corrected(db, case.partition_key),
        effect=corrections.approve_for_case,
    ),
    Action(
        RECLAIM_FILED,
        "Reclaim filed",
        "The tax has been claimed back. Refunds pay it down, and the case reopens if they are late.",
        value_label="Amount and date expected, such as 200.00 2027-06-30",
        needs_reason=False,
        validate=reclaims.claim,
        effect=reclaims.file,
        undo=reclaims.drop,
    ),
)


def follow_results(step: Step, outcomes: Mapping[str, Outcome]) -> None:
    """Brings corrections and reclaims in step with the results that were just stored."""
    held = {key for key, outcome in outcomes.items() if outcome.questions}
    corrections.follow_breaks(step, list(outcomes), held)
    RECLAIMS.upsert(step.db, [row for outcome in outcomes.values() for row in outcome.rows.get(RECLAIMS, ())])

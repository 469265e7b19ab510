"""How a person settles a dividend case."""

from recon_dagster.casebook.models import ACCEPT
from recon_dagster.dividends import corrections, reclaims
from recon_dagster.dividends.findings import APPROVE
from recon_dagster.engine.contract import Action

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
        reclaims.RECLAIM_FILED,
        "Reclaim filed",
        "The tax has been claimed back. Refunds pay it down, and the case reopens if they are late.",
        value_label="Amount and date expected, such as 200.00 2027-06-30",
        needs_reason=False,
        validate=reclaims.claim,
        effect=reclaims.file,
        undo=reclaims.drop,
    ),
)

"""What a person can decide on a holdings case, beyond accepting it."""

from recon_dagster.casebook.answers import RememberedAnswer
from recon_dagster.casebook.models import Case, Decision
from recon_dagster.engine.cases import answering
from recon_dagster.engine.contract import Action, Step
from recon_dagster.holdings.findings import CLOSE_ACCOUNT
from recon_dagster.holdings.rules.questions import CLOSED_ACCOUNT, EVERY_SOURCE


def _close_account(step: Step, case: Case, decision: Decision) -> None:
    answer = RememberedAnswer(
        workflow=case.workflow,
        source=EVERY_SOURCE,
        kind=CLOSED_ACCOUNT,
        thing=case.figures["last_seen"],
        answer="closed",
        text=f"{case.subject} is closed.",
        answered_by=decision.decided_by,
        case_id=case.case_id,
    )
    answering.remember(step, answer)


ACTIONS = (
    Action(
        CLOSE_ACCOUNT,
        "Close account",
        "The account's last positions stop counting. A later file that holds it opens it again.",
        effect=_close_account,
        undo=answering.take_back,
    ),
)

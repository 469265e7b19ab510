"""The effects of the recipes' results: for each order, one block notice and one request for confirmation."""

from collections.abc import Sequence

from recon_dagster.casebook.models import Draft
from recon_dagster.core.canonical import digest
from recon_dagster.core.text import one_line
from recon_dagster.orders.assessment import Assessment
from recon_dagster.orders.disposition import Decisions, mismatch_identity, undecided
from recon_dagster.orders.labels import Autonomy, RecommendedAction
from recon_dagster.orders.models import Order
from recon_dagster.orders.routing.models import Routed

_WORDING = {
    RecommendedAction.BLOCK_AND_NOTIFY: (
        "is blocked: we cannot identify an item",
        "We have blocked your purchase order {}, because these lines do not match our catalogue:",
        "Please send a replacement order, or reply with the items that you meant.",
    ),
    RecommendedAction.REQUEST_BUYER_CONFIRMATION: (
        "needs your confirmation",
        "These lines of your purchase order {} differ from our records:",
        "Please reply to confirm or correct them. We are holding the order until then.",
    ),
}


def drafts(assessment: Assessment, decisions: Decisions, recipient: str) -> dict[str, Draft]:
    """Each message covers all the open lines of its kind, and is filed under the first one's identity."""
    if assessment.order.is_test:
        return {}
    order, waiting = assessment.order, undecided(assessment, decisions)
    return {
        mismatch_identity(order, lines[0]): _draft(order, lines, recipient)
        for action in _WORDING
        if (lines := [routed for routed in waiting if routed.result.recommended_action is action])
    }


def _draft(order: Order, lines: Sequence[Routed], recipient: str) -> Draft:
    result = lines[0].result
    headline, opening, request = _WORDING[result.recommended_action]
    listed = "\n".join(
        one_line(f"- Line {r.mismatch.line or '(not given)'}: {r.mismatch.reason}") for r in lines
    )
    return Draft(
        recipient=recipient,
        subject=f"PO {order.po_number} {headline}",
        body=f"{opening.format(one_line(order.po_number))}\n\n{listed}\n\n{request}\n",
        once_per=digest(order.key, order.version, result.recommended_action),
        needs_approval=result.autonomy_level is Autonomy.L2,
    )

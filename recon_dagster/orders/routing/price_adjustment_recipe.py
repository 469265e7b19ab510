"""The one place that knows what a difference in price means."""

from __future__ import annotations

from typing import TYPE_CHECKING

from recon_dagster.orders.figures import parse_amount
from recon_dagster.orders.labels import Autonomy, Classification, Recipe, RecommendedAction, SubType, Verdict
from recon_dagster.orders.models import Mismatch
from recon_dagster.orders.routing.models import Policy, RecipeResult, RoutingInvariantError

if TYPE_CHECKING:
    from recon_dagster.orders.routing.shadow import Ruling

_RECIPE = Recipe.PRICE_ADJUSTMENT
_RESULTS = {
    Verdict.GREEN: RecipeResult(
        _RECIPE, Classification.AUTO_ACCEPT, RecommendedAction.ACCEPT_BUYER_PRICE, Autonomy.L3
    ),
    Verdict.YELLOW: RecipeResult(
        _RECIPE, Classification.REVIEW, RecommendedAction.REQUEST_BUYER_CONFIRMATION, Autonomy.L2
    ),
}


def is_allowed_discount(mismatch: Mismatch, policy: Policy) -> bool:
    """The shadow asks this. A price above the list is no gift: the buyer would dispute the invoice."""
    listed, offered = parse_amount(mismatch.expected_value), parse_amount(mismatch.received_value)
    if listed is None or offered is None:
        return False
    return 0 < (listed - offered) * 100 <= listed * policy.max_discount_pct


def run(ruling: Ruling) -> RecipeResult:
    sub_type = ruling.classified.sub_type
    if sub_type is SubType.PRICE and (result := _RESULTS.get(ruling.verdict)):
        return result
    raise RoutingInvariantError(f"{sub_type} with the verdict {ruling.verdict} must not reach {_RECIPE}")

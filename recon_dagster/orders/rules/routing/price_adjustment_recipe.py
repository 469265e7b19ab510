"""The recipe for a price that differs from the master's."""

from recon_dagster.orders.models.labels import (
    Autonomy,
    Classification,
    Recipe,
    RecommendedAction,
    SubType,
    Verdict,
)
from recon_dagster.orders.rules.routing.models import RecipeResult, RoutingInvariantError
from recon_dagster.orders.rules.routing.shadow import Ruling

_RECIPE = Recipe.PRICE_ADJUSTMENT
_RESULTS = {
    Verdict.GREEN: RecipeResult(
        _RECIPE, Classification.AUTO_ACCEPT, RecommendedAction.ACCEPT_BUYER_PRICE, Autonomy.L3
    ),
    Verdict.YELLOW: RecipeResult(
        _RECIPE, Classification.REVIEW, RecommendedAction.REQUEST_BUYER_CONFIRMATION, Autonomy.L2
    ),
}


def run(ruling: Ruling) -> RecipeResult:
    sub_type = ruling.classified.sub_type
    if sub_type is SubType.PRICE and (result := _RESULTS.get(ruling.verdict)):
        return result
    raise RoutingInvariantError(f"{sub_type} with the verdict {ruling.verdict} must not reach {_RECIPE}")

"""The recipe for a wrong item, quantity, unit or ship-to. It knows nothing of prices."""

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

_RECIPE = Recipe.EDI_MISMATCH
_REJECT = RecipeResult(_RECIPE, Classification.HARD_REJECT, RecommendedAction.BLOCK_AND_NOTIFY, Autonomy.L3)
_ASK = RecipeResult(_RECIPE, Classification.REVIEW, RecommendedAction.REQUEST_BUYER_CONFIRMATION, Autonomy.L2)
_ESCALATE = RecipeResult(_RECIPE, Classification.ESCALATE, RecommendedAction.ESCALATE, Autonomy.L1)
_RESULTS = {
    (SubType.SKU, Verdict.RED): _REJECT,
    (SubType.QUANTITY, Verdict.YELLOW): _ASK,
    (SubType.UNIT, Verdict.YELLOW): _ASK,
    (SubType.SHIP_TO, Verdict.YELLOW): _ESCALATE,
}


def run(ruling: Ruling) -> RecipeResult:
    sub_type = ruling.classified.sub_type
    if result := _RESULTS.get((sub_type, ruling.verdict)):
        return result
    raise RoutingInvariantError(f"{sub_type} with the verdict {ruling.verdict} must not reach {_RECIPE}")

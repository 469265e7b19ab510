"""The recipe for a wrong item, quantity, unit or ship-to. It knows nothing of prices."""

from recon_dagster.orders.models.labels import Classification, Recipe, SubType, Verdict
from recon_dagster.orders.rules.routing.models import RecipeResult, RoutingInvariantError
from recon_dagster.orders.rules.routing.shadow import Ruling

_RECIPE = Recipe.EDI_MISMATCH
_RESULTS = {
    (SubType.SKU, Verdict.RED): Classification.HARD_REJECT,
    (SubType.QUANTITY, Verdict.YELLOW): Classification.REVIEW,
    (SubType.UNIT, Verdict.YELLOW): Classification.REVIEW,
    (SubType.SHIP_TO, Verdict.YELLOW): Classification.ESCALATE,
}


def run(ruling: Ruling) -> RecipeResult:
    sub_type = ruling.classified.sub_type
    if classification := _RESULTS.get((sub_type, ruling.verdict)):
        return RecipeResult.of(_RECIPE, classification)
    raise RoutingInvariantError(f"{sub_type} with the verdict {ruling.verdict} must not reach {_RECIPE}")

"""The recipe for a price that differs from the master's."""

from recon_dagster.orders.models.labels import Classification, Recipe, SubType, Verdict
from recon_dagster.orders.rules.routing.models import RecipeResult, RoutingInvariantError
from recon_dagster.orders.rules.routing.shadow import Ruling

_RECIPE = Recipe.PRICE_ADJUSTMENT
_RESULTS = {Verdict.GREEN: Classification.AUTO_ACCEPT, Verdict.YELLOW: Classification.REVIEW}


def run(ruling: Ruling) -> RecipeResult:
    sub_type = ruling.classified.sub_type
    if sub_type is SubType.PRICE and (classification := _RESULTS.get(ruling.verdict)):
        return RecipeResult.of(_RECIPE, classification)
    raise RoutingInvariantError(f"{sub_type} with the verdict {ruling.verdict} must not reach {_RECIPE}")

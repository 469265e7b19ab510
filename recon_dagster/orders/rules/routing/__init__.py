"""Classify the intent, get the shadow's verdict, run the recipe. The caller applies the effects afterwards.

Each step takes the type that the step before it returns, so they cannot be called in another order.
"""

from collections.abc import Callable

from recon_dagster.orders.models.labels import Intent, SubType
from recon_dagster.orders.models.orders import Mismatch
from recon_dagster.orders.rules.routing import edi_mismatch_recipe, price_adjustment_recipe
from recon_dagster.orders.rules.routing.models import Classified, Policy, RecipeResult, Routed
from recon_dagster.orders.rules.routing.shadow import Ruling

_RECIPES: dict[Intent, Callable[[Ruling], RecipeResult]] = {
    Intent.EDI_MISMATCH: edi_mismatch_recipe.run,
    Intent.CONTRACTUAL_CORRECTION: price_adjustment_recipe.run,
}


def route(mismatch: Mismatch, policy: Policy) -> Routed:
    classified = classify(mismatch)
    if classified is None:
        return Routed(mismatch)
    ruling = Ruling(classified, policy)
    result = _RECIPES[classified.intent](ruling)
    return Routed(mismatch, classified.intent, ruling.verdict, result)


def classify(mismatch: Mismatch) -> Classified | None:
    """The first step: what a mismatch asks for."""
    if not (sub_type := mismatch.sub_type):
        return None
    intent = Intent.CONTRACTUAL_CORRECTION if sub_type is SubType.PRICE else Intent.EDI_MISMATCH
    return Classified(mismatch, sub_type, intent)

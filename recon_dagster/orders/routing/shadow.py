"""The second step: the compliance shadow says how far a recipe may go."""

from dataclasses import InitVar, dataclass, field
from typing import assert_never, final

from recon_dagster.orders.labels import SubType, Verdict
from recon_dagster.orders.routing.models import Classified, Policy
from recon_dagster.orders.routing.price_adjustment_recipe import is_allowed_discount


@final
@dataclass(frozen=True, slots=True)
class Ruling:
    """All that a recipe takes. Making one asks the shadow, so no caller can omit or choose the verdict."""

    classified: Classified
    policy: InitVar[Policy]
    verdict: Verdict = field(init=False)

    def __post_init__(self, policy: Policy) -> None:
        object.__setattr__(self, "verdict", _verdict(self.classified, policy))


def _verdict(classified: Classified, policy: Policy) -> Verdict:
    match classified.sub_type:
        case SubType.SKU:
            return Verdict.RED
        case SubType.QUANTITY | SubType.UNIT | SubType.SHIP_TO:
            return Verdict.YELLOW
        case SubType.PRICE:
            return Verdict.GREEN if is_allowed_discount(classified.mismatch, policy) else Verdict.YELLOW
        case unknown:
            assert_never(unknown)

"""The second step: the compliance shadow says how far a recipe may go."""

from dataclasses import InitVar, dataclass, field
from typing import assert_never, final

from recon_dagster.formats.x12.values import parse_amount
from recon_dagster.orders.models.labels import SubType, Verdict
from recon_dagster.orders.models.orders import Mismatch
from recon_dagster.orders.rules.routing.models import Classified, Policy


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
            return Verdict.GREEN if _is_allowed_discount(classified.mismatch, policy) else Verdict.YELLOW
        case unknown:
            assert_never(unknown)


def _is_allowed_discount(mismatch: Mismatch, policy: Policy) -> bool:
    """A price above the list is not accepted either, because the buyer would dispute the invoice."""
    listed, offered = parse_amount(mismatch.expected_value), parse_amount(mismatch.received_value)
    if listed is None or offered is None:
        return False
    return 0 < (listed - offered) * 100 <= listed * policy.max_discount_pct

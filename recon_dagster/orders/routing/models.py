from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.core.errors import quoted
from recon_dagster.orders.labels import (
    Autonomy,
    Classification,
    Intent,
    Recipe,
    RecommendedAction,
    SubType,
    Verdict,
)
from recon_dagster.orders.models import Mismatch


class RoutingInvariantError(Exception):
    """A mismatch reached a recipe that must never see it. This is a bug, and no input can cause it."""


@dataclass(frozen=True)
class Policy:
    max_discount_pct: Decimal


@dataclass(frozen=True, slots=True)
class Classified:
    mismatch: Mismatch
    sub_type: SubType
    intent: Intent


@dataclass(frozen=True)
class RecipeResult:
    recipe: Recipe | None
    classification: Classification
    recommended_action: RecommendedAction
    autonomy_level: Autonomy


@dataclass(frozen=True, slots=True)
class Routed:
    """A mismatch with its labels. One without a known sub-type has no intent, verdict or recipe."""

    mismatch: Mismatch
    sub_type: SubType | None
    intent: Intent | None
    shadow_verdict: Verdict | None
    result: RecipeResult

    @property
    def needs_person(self) -> bool:
        return self.shadow_verdict is not Verdict.GREEN

    @property
    def blocks(self) -> bool:
        return self.result.recommended_action is RecommendedAction.BLOCK_AND_NOTIFY

    @property
    def reason(self) -> str:
        if self.sub_type:
            return self.mismatch.reason
        stated = self.mismatch.stated_type
        lack = f"The sub-type {quoted(stated)} is unknown." if stated else "The event has no sub-type."
        return f"{lack} {self.mismatch.reason}"

    def fields(self) -> dict[str, object]:
        """As the JSON report and the result tables name them."""
        return {
            "line": self.mismatch.line,
            "sku": self.mismatch.sku,
            "sub_type": self.sub_type,
            "intent": self.intent,
            "shadow_verdict": self.shadow_verdict,
            **vars(self.result),
            "expected_value": self.mismatch.expected_value,
            "received_value": self.mismatch.received_value,
            "reason": self.reason,
        }

"""What goes into a route, and what comes out of it."""

from dataclasses import dataclass
from decimal import Decimal

from recon_dagster.orders.models.labels import (
    Autonomy,
    Classification,
    Intent,
    Recipe,
    RecommendedAction,
    SubType,
    Verdict,
)
from recon_dagster.orders.models.orders import Mismatch

_CONSEQUENCES = {
    Classification.HARD_REJECT: (RecommendedAction.BLOCK_AND_NOTIFY, Autonomy.L3),
    Classification.REVIEW: (RecommendedAction.REQUEST_BUYER_CONFIRMATION, Autonomy.L2),
    Classification.ESCALATE: (RecommendedAction.ESCALATE, Autonomy.L1),
    Classification.AUTO_ACCEPT: (RecommendedAction.ACCEPT_BUYER_PRICE, Autonomy.L3),
}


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

    @classmethod
    def of(cls, recipe: Recipe | None, classification: Classification) -> "RecipeResult":
        return cls(recipe, classification, *_CONSEQUENCES[classification])


_BY_NO_RECIPE = RecipeResult.of(None, Classification.ESCALATE)


@dataclass(frozen=True, slots=True)
class Routed:
    """A mismatch with its labels. One without a known sub-type goes to a person, by no recipe."""

    mismatch: Mismatch
    intent: Intent | None = None
    shadow_verdict: Verdict | None = None
    result: RecipeResult = _BY_NO_RECIPE

    @property
    def sub_type(self) -> SubType | None:
        return self.mismatch.sub_type

    @property
    def needs_person(self) -> bool:
        return self.shadow_verdict is not Verdict.GREEN

    @property
    def blocks(self) -> bool:
        return self.result.recommended_action is RecommendedAction.BLOCK_AND_NOTIFY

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
            "reason": self.mismatch.explanation,
        }

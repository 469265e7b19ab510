from decimal import Decimal

import pytest

from recon_dagster.core.errors import InputError
from recon_dagster.orders.models.labels import Verdict
from recon_dagster.orders.models.orders import Mismatch
from recon_dagster.orders.readers.events import read_events
from recon_dagster.orders.rules.routing import classify, edi_mismatch_recipe, price_adjustment_recipe, route
from recon_dagster.orders.rules.routing.models import Policy, RoutingInvariantError
from recon_dagster.orders.rules.routing.shadow import Ruling
from recon_dagster_tests.orders.edi import event

STRICT = Policy(Decimal(0))
MISMATCH = ("EDI_MISMATCH", "EdiMismatchRecipe.py")
PRICE = ("CONTRACTUAL_CORRECTION", "PriceAdjustmentRecipe.py")


def mismatch(sub_type, expected="10", received="9"):
    return Mismatch(1, "1", sub_type, expected, received, "")


def labels(found, policy=STRICT):
    fields = route(found, policy).fields()
    names = ("intent", "recipe", "shadow_verdict", "classification", "recommended_action", "autonomy_level")
    return tuple(fields[name] for name in names)


@pytest.mark.parametrize(
    ("sub_type", "expected"),
    [
        ("SKU_MISMATCH", (*MISMATCH, "RED", "HARD_REJECT", "BLOCK_AND_NOTIFY", "L3")),
        ("QTY_MISMATCH", (*MISMATCH, "YELLOW", "REVIEW", "REQUEST_BUYER_CONFIRMATION", "L2")),
        ("UOM_MISMATCH", (*MISMATCH, "YELLOW", "REVIEW", "REQUEST_BUYER_CONFIRMATION", "L2")),
        ("SHIP_TO_MISMATCH", (*MISMATCH, "YELLOW", "ESCALATE", "ESCALATE", "L1")),
        ("PRICE_MISMATCH", (*PRICE, "YELLOW", "REVIEW", "REQUEST_BUYER_CONFIRMATION", "L2")),
        *((unknown, (None, None, None, "ESCALATE", "ESCALATE", "L1")) for unknown in (None, "SKU", "qty")),
    ],
)
def test_every_route(sub_type, expected):
    assert labels(mismatch(sub_type)) == expected


@pytest.mark.parametrize(
    ("received", "accepted"),
    [("9.99", True), ("9.8", True), ("9.7999", False), ("10", False), ("10.01", False), ("cheap", False)],
)
def test_only_a_discount_within_the_setting_is_green(received, accepted):
    green = (*PRICE, "GREEN", "AUTO_ACCEPT", "ACCEPT_BUYER_PRICE", "L3")
    assert (labels(mismatch("PRICE_MISMATCH", "10", received), Policy(Decimal(2))) == green) == accepted


@pytest.mark.parametrize(
    ("recipe", "sub_type"),
    [(edi_mismatch_recipe, "PRICE_MISMATCH"), (price_adjustment_recipe, "QTY_MISMATCH")],
)
def test_a_recipe_refuses_what_belongs_to_the_other(recipe, sub_type):
    with pytest.raises(RoutingInvariantError):
        recipe.run(Ruling(classify(mismatch(sub_type)), STRICT))


def test_a_caller_cannot_choose_the_verdict():
    classified = classify(mismatch("SKU_MISMATCH"))
    with pytest.raises(TypeError):
        Ruling(classified, STRICT, verdict=Verdict.GREEN)
    with pytest.raises(AttributeError):
        Ruling(classified, STRICT).verdict = Verdict.GREEN


@pytest.mark.parametrize(
    "layout", ["{0}\n\n{1}\n", "[{0}, {1}]", '{{"events": [{0}, {1}]}}', "{0}\n{1}\n{0}"]
)
def test_events_in_any_layout(layout):
    text = layout.format(event("PRICE_MISMATCH", 10, 9.1), event(None, line="2"))
    (order,) = read_events(text, "events.json").orders
    found = [(e.mismatch.line, e.mismatch.stated_type, e.mismatch.received_value) for e in order.events]
    assert found == [("1", "PRICE_MISMATCH", "9.1"), ("2", None, "B")]


def test_an_unusable_event_is_a_problem_and_its_neighbours_are_read():
    lines = [event("SKU_MISMATCH"), "7", event("X", event_type="OTHER"), event("X", order_id=None)]
    content = read_events("\n".join(lines), "events.jsonl")
    assert len(content.orders) == 1
    assert [problem.message for problem in content.problems] == [
        "Event 2 is not a JSON object.",
        "Event 3 has the event_type 'OTHER'.",
        "Event 4 has no order_id.",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{event('X')}\n{event('X')[:40]}", "line 2"),
        ("[]", "no events"),
        ('{"name": "x"}', "no event_type"),
        pytest.param("[" * 50 + "]" * 50, "nested", id="deep"),
        pytest.param("[" * 100_000, "nested", id="deeper"),
    ],
)
def test_unusable_json_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_events(text, "events.json")

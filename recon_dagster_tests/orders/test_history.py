import pytest

from recon_dagster.orders.rules.history import place_orders
from recon_dagster_tests.orders.edi import GOOD, WRONG_PRICE, WRONG_SKU, change, order, read, x12

ORIGINAL = order(GOOD)
REPLACEMENT = order(WRONG_SKU, purpose="05")
LATER_REPLACEMENT = order(WRONG_PRICE, purpose="05")
CANCELLATION = order(purpose="01")


@pytest.mark.parametrize(
    ("sets", "standings"),
    [
        ([ORIGINAL, ORIGINAL], "current duplicate"),
        ([ORIGINAL, order(GOOD, po="P2")], "current current"),
        ([ORIGINAL, order(WRONG_SKU, purpose="04")], "current duplicate"),
        ([ORIGINAL, REPLACEMENT], "superseded current"),
        ([REPLACEMENT, ORIGINAL], "current duplicate"),
        ([ORIGINAL, REPLACEMENT, LATER_REPLACEMENT, REPLACEMENT], "superseded superseded current duplicate"),
        ([ORIGINAL, CANCELLATION, CANCELLATION], "superseded cancellation duplicate"),
        ([ORIGINAL, CANCELLATION, ORIGINAL], "superseded cancellation duplicate"),
        ([ORIGINAL, CANCELLATION, REPLACEMENT], "superseded superseded current"),
        ([ORIGINAL, order(GOOD, purpose="17")], "superseded cancellation"),
        ([ORIGINAL, order(purpose="17"), order(GOOD, purpose="18")], "superseded superseded current"),
        ([ORIGINAL, order(GOOD, purpose="18")], "current duplicate"),
        ([ORIGINAL, order(GOOD, purpose="21"), ORIGINAL], "superseded current duplicate"),
        ([order(GOOD, purpose="21"), ORIGINAL], "superseded current"),
        ([ORIGINAL, CANCELLATION, order(GOOD, purpose="21")], "superseded cancellation duplicate"),
        ([order(GOOD, kind="BQ"), ORIGINAL, order(GOOD, purpose="22")], "information current information"),
        ([order(GOOD, kind="RL", release=n) for n in ("1", "2", "002")], "current current duplicate"),
        ([ORIGINAL, change(), change()], "superseded current duplicate"),
        ([change(), ORIGINAL], "current superseded"),
        ([ORIGINAL, change(purpose="01"), change()], "superseded cancellation not_applied"),
    ],
)
def test_which_version_counts(sets, standings):
    places = place_orders(read(x12(*sets)).orders)
    assert [place.standing for place in places.values()] == standings.split()


def test_two_senders_may_use_one_number():
    places = place_orders(read(x12(ORIGINAL) + x12(ORIGINAL, sender="OTHER")).orders)
    assert [place.standing for place in places.values()] == ["current", "current"]

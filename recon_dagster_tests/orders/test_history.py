import pytest

from recon_dagster.orders.history import place_orders
from recon_dagster_tests.orders.edi import GOOD, WRONG_PRICE, WRONG_SKU, order, read, x12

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
    ],
)
def test_which_version_counts(sets, standings):
    places = place_orders(read(x12(*sets)).orders)
    assert [places[address].standing for address in sorted(places)] == standings.split()


def test_two_senders_may_use_one_number():
    places = place_orders(read(x12(ORIGINAL) + x12(ORIGINAL, sender="OTHER")).orders)
    assert [place.standing for place in places.values()] == ["current", "current"]

import pytest

from recon_dagster_tests.orders.edi import GOOD, change, check, order, raised, x12

ORIGINAL = order("DTM*001*20250401", "PO1*1*60*EA*4**VN*MUG", "AMT*1*240", "PO1*2*3*EA*10**VN*TRAY")


def after(tmp_path, *sets):
    """The quantities of the version that counts, and what holds it."""
    report = check(tmp_path, x12(*sets))
    (current,) = (found for found in report.document["orders"] if found["standing"] == "current")
    held_by = [mismatch["sub_type"] for mismatch in report.document["mismatches"]] + raised(report)
    assert (current["status"] == "released") == (not held_by)
    return " ".join(line["quantity"] for line in current["lines"]), held_by


@pytest.mark.parametrize(
    ("body", "quantities", "held_by"),
    [
        ("POC*1*QD*36*36*EA*4**VN*MUG", "36 3", []),
        ("POC*1*QD*36*24*EA", "36 3", []),
        ("POC*1*QI*60*12*EA", "72 3", []),
        ("POC*1*QD*60*30*EA", "30 3", []),
        ("POC*1*RZ*5*5*EA*10**VN*TRAY", "60 5", []),
        ("POC*2*DI*3*0*EA", "60", []),
        ("POC*3*AI*2*2*EA*3**VN*LID", "60 3 2", []),
        ("DTM*001*20250501", "60 3", []),
        ("POC*1*CA*24**EA***UP*036000291452", "24 3", []),
        ("POC*1*PC*60*60*EA", "60 3", ["unclear_change"]),
        ("POC*1*CA*60*0*EA", "60 3", ["POC04"]),
        ("POC*1*QD*60*24*EA", "60 3", ["POC04"]),
        ("POC*1*PC***EA*3.5", "60 3", ["PRICE_MISMATCH"]),
        ("POC*1*CA*61**EA", "61 3", ["QTY_MISMATCH"]),
        ("POC*3*AI*2*2*EA*3**VN*NOPE", "60 3 2", ["SKU_MISMATCH"]),
        ("N1*ST**92*9", "60 3", ["SHIP_TO_MISMATCH"]),
        ("DTM*001*20250101", "60 3", ["date"]),
        ("SAC*A*C310***500", "60 3", ["not_agreed"]),
        ("POC*1*QD*72**EA", "60 3", ["unclear_change"]),
        ("POC*9*DI", "60 3", ["unclear_change"]),
        ("POC*1*DI*6**EA", "60 3", ["unclear_change"]),
        ("POC*1*CA*6**EA***VN*LID", "60 3", ["unclear_change"]),
        ("POC*1*CA*5**CA", "60 3", ["unclear_change"]),
        ("POC*2*AI*2*2*EA*3**VN*LID", "60 3", ["unclear_change"]),
        ("POC*1*TI*6**EA", "60 3", ["unclear_change"]),
    ],
)
def test_a_change_is_applied_where_it_is_clear(tmp_path, body, quantities, held_by):
    assert after(tmp_path, ORIGINAL, change(*body.split("|"))) == (quantities, held_by)


@pytest.mark.parametrize(("convention", "quantities"), [("difference", "36 3"), ("new_quantity", "24 3")])
def test_a_customers_profile_says_what_its_second_quantity_is(tmp_path, convention, quantities):
    (profiles := tmp_path / "reference" / "orders").mkdir(parents=True)
    (profiles / "BUYER.toml").write_text(f'changed_quantity = "{convention}"')
    assert after(tmp_path, ORIGINAL, change("POC*1*QD*60*24*EA")) == (quantities, [])


def test_changes_add_up_and_must_come_in_turn(tmp_path):
    first, second = change("POC*1*CA*6", number="1"), change("POC*2*CA*4", number="2")
    assert after(tmp_path, first, ORIGINAL, second) == ("6 4", [])
    assert after(tmp_path, ORIGINAL, second) == ("60 4", ["unclear_change"])


def test_a_change_settles_nothing_that_it_does_not_mention(tmp_path):
    doubtful = order("MSG*Wait for our call", "PO1*1*3*EA*1**VN*TRAY", purpose="21")
    assert after(tmp_path, doubtful, change("POC*1*CA*4")) == (
        "4",
        ["PRICE_MISMATCH", "not_firm", "wait for our call"],
    )
    split = order(GOOD, "SDQ*EA*92*42*12")
    assert after(tmp_path, split, change("POC*1*CA*6")) == ("12", ["unclear_change"])


def test_a_change_without_its_order_is_reported(tmp_path):
    assert raised(check(tmp_path, x12(change("POC*1*DI")))) == ["unknown_order"]

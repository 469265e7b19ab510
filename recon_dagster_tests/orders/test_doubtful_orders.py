"""Orders whose lines agree with the master, and that a careful person would still stop. Each has its twin."""

import pytest

from recon_dagster_tests.orders.edi import GOOD, change, check, order, raised, x12

TWO_PLACES = {"ship_tos": "customer,code,name\nBUYER,1,North\nBUYER,2,South\n"}
PROMOTION = {"prices": "sku,price,valid_to\nTRAY,8,2024-12-31\n"}
NO_CUSTOMERS = {"customers": "customer\n", "ship_tos": "code\n1\n"}
TRAYS = "PO1*1*10*EA*10**VN*TRAY"


def prices_for(*customers):
    return {"prices": "customer,sku,price\n" + "".join(f"{name},TRAY,10\n" for name in customers)}


def trays(quantity, release="", kind="RL", **header):
    return order(f"PO1*1*{quantity}*EA*10**VN*TRAY", kind=kind, release=release, **header)


def sent(day, *sets, control=1):
    return x12(*sets, control=control).replace("*20250303*0900*", f"*{day}*0900*")


def statuses(report):
    return [found["status"] for found in report.document["orders"]]


@pytest.mark.parametrize(
    ("body", "master", "expected"),
    [
        (f"TD5*****Next day air|{GOOD}", {}, ["next day air"]),
        (f"TD5**2*UPSN*AE|{GOOD}", {}, ["TD504=AE"]),
        (f"{GOOD}|PKG*F****Do not ship", {}, ["do not ship"]),
        (f"TD5**2*UPSN*M*UPS Ground, see Acme routing guide|N1*BT*Acme|{GOOD}", {}, []),
        (GOOD, TWO_PLACES, ["no ship-to"]),
        (f"N1*ST|{GOOD}", TWO_PLACES, ["no ship-to"]),
        (f"{GOOD}|SDQ*EA*92*1*12|{TRAYS}", TWO_PLACES, ["no ship-to"]),
        (f"{GOOD}|SDQ*EA*92*1*12|{TRAYS}|N1*ST*South", TWO_PLACES, []),
        (f"N1*ST*South*92*1|{GOOD}", TWO_PLACES, ["SHIP_TO_MISMATCH"]),
        (f"N1*ST*Our north store*92*1|{GOOD}", TWO_PLACES, []),
        (TRAYS, prices_for("BUYR", "BUYER"), ["unlisted_customer"]),
        (TRAYS, prices_for("Acme Stores"), ["unlisted_customer"]),
        (TRAYS, prices_for("Buyer Inc") | NO_CUSTOMERS, ["unlisted_customer"]),
        (TRAYS, prices_for("Acme Stores") | NO_CUSTOMERS, []),
        (TRAYS, prices_for("Acme Stores", "BUYER"), []),
        (GOOD, prices_for("BUYR"), []),
        (GOOD, {"customers": "customer,status\nBuyer Inc,credit hold\n"}, ["sender"]),
        (GOOD, {"expected_lines": "po,sku,qty\nP1,MUGG,24\n"}, ["not_compared"]),
        (GOOD, {"items": "sku,uom\nMUG,EA\n"}, ["any price"]),
        ("PO1*1*12*EA***VN*MUG", {"items": "sku,price\nMUG,\nTRAY,10\n"}, ["not_compared"]),
        ("PO1*1*2*CA*3**VN*LID", {}, ["PO103=CA"]),
        ("PO1*1*12*PC*4**VN*MUG", {}, []),
        (f"{GOOD}*SK*TRAY", {}, ["not_compared"]),
        (f"{GOOD}*SK*4711", {}, []),
        ("PO1*1*12*EA***UK*10036000291459", {}, ["not_compared"]),
        ("PO1*1*12*CA***UP*036000291452", {}, []),
        (f"{GOOD}|CTP**RES*6***DIS*.5", {}, ["not_agreed"]),
        (f"{GOOD}|CTP**RES*8***DIS*.5", {}, []),
        (f"{GOOD}|SDQ*EA*92*42*12|{TRAYS}|SDQ*EA*92*42*5.5*HUB*4.5", {}, ["bad_value"]),
        ("PO1*1*600*EA*4**VN*MUG|PO1*2*6*EA*4**VN*MUG", {}, ["not_agreed"]),
        ("PO1*1*600*EA*4**VN*MUG|PO1*2*6*EA*4**VN*MUG|DTM*002*20250601", {}, []),
    ],
)
def test_one_order(tmp_path, body, master, expected):
    report = check(tmp_path, x12(order(*body.split("|"))), **master)
    assert [mismatch["sub_type"] for mismatch in report.document["mismatches"]] + raised(report) == expected
    assert statuses(report) == ["held" if expected else "released"]


@pytest.mark.parametrize(
    ("body", "sent_on", "expected"),
    [
        (["DTM*001*20241225", GOOD], "20241226", ["date"]),
        (["DTM*001*20241225", GOOD], "20241225", []),
        (["PO1*1*1*EA*8**VN*TRAY"], "20250601", ["date"]),
        (["PO1*1*1*EA*8**VN*TRAY"], "20250105", []),
    ],
)
def test_an_order_that_was_sent_late(tmp_path, body, sent_on, expected):
    assert raised(check(tmp_path, sent(sent_on, order(*body, day="20241220")), **PROMOTION)) == expected


def test_a_version_that_was_overtaken_on_the_way_does_not_undo_a_newer_one(tmp_path):
    newer, older = trays(20, kind="SA", purpose="05"), trays(15, kind="SA", purpose="05")
    report = check(tmp_path, sent("20250310", newer) + sent("20250305", older))
    assert statuses(report) == ["released", "held"]
    changes = sent("20250310", change("POC*1*CA*20")) + sent("20250305", change("POC*1*CA*15"))
    assert raised(check(tmp_path, x12(order(TRAYS)) + changes)) == ["unclear_change"]


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        ([trays(10, kind="BK"), trays(6, "1"), trays(4, "2")], "blocked released released"),
        ([trays(10, kind="BK"), trays(6, "1"), trays(5, "2")], "blocked released held"),
        ([trays(10, kind="BK"), order(GOOD, kind="RL", release="1")], "blocked held"),
        ([trays(10, kind="BK"), change("POC*1*CA*11"), trays(11, "1")], "blocked blocked released"),
        ([trays(10, kind="BK"), change(purpose="01"), trays(1, "1")], "blocked blocked held"),
        ([trays(10, kind="BE"), trays(11, "1")], "held released"),
        ([trays(20, "1", po="P30"), trays(11, "2", po="P30")], "released held"),
    ],
)
def test_releases_stay_within_their_blanket(tmp_path, sets, expected):
    report = check(tmp_path, x12(*sets), expected_lines="po,sku,qty\nP30,TRAY,30\n")
    assert statuses(report) == expected.split()


def test_the_receiver_is_held_against_the_setting(tmp_path):
    (tmp_path / "recon.toml").write_text('[orders]\nreceiver_ids = ["us", "0042"]\n')
    assert raised(check(tmp_path, x12(order(GOOD)))) == ["ISA08=SUPPLIER"]
    assert raised(check(tmp_path, x12(order(GOOD)).replace("SUPPLIER", "42"))) == []


def test_orders_are_held_against_those_in_earlier_files(supplier):
    supplier.drop("orders/1.edi", x12(trays(10, kind="BK"), trays(6, "1", po="P2"), order(GOOD, po="77")))
    supplier.settle()
    supplier.drop("orders/2.edi", x12(trays(6, "1"), trays(9, po="P2", kind="BK"), control=2))
    supplier.settle()
    supplier.drop("orders/3.edi", x12(trays(5, "2"), order(GOOD, po="0077"), control=3))
    supplier.drop("orders/4.edi", x12(order(GOOD, po="P9"), control=4).replace("SUPPLIER", "STRANGER"))
    supplier.drop("orders/5.edi", x12(trays(3, "2", po="P2"), control=5))
    supplier.settle()
    found = supplier.column(
        "SELECT po_number || ' ' || status FROM order_statuses ORDER BY partition_key, order_position"
    )
    assert ", ".join(found) == (
        "P1 blocked, P2 released, 77 released, P1 released, P2 blocked, "
        "P1 held, 0077 held, P9 held, P2 released"
    )
    kinds = sorted(case["kind"] for case in supplier.cases())
    assert kinds == ["called_off_after_release", "line_problem", "order_problem", "unknown_receiver"]

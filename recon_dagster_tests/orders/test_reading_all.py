"""An order is released only if every segment and code in it is understood or harmless."""

import pytest

from recon_dagster.core.errors import InputError
from recon_dagster_tests.orders.edi import GOOD, check, event, order, raised, x12

TERMS = "customer,terms\nBUYER,2/10 Net 30\n"
PLACES = "customer,code,street,zip\nBUYER,42,12 North Mill Road,02134\n"
PRICES = """\
customer,sku,uom,price,min_qty,valid_from,valid_to
,TRAY,,9.50,100,,
,TRAY,,9.75,,2025-06-01,2025-06-30
BUYER,MUG,EA,3.80,,,
BUYER,MUG,EA,3.60,120,,
BUYER,MUG,EA,3.90,,2025-07-01,
,MUG,EA,3.00,60,,
OTHER,TRAY,,1.00,,,
"""


@pytest.fixture
def found(tmp_path):
    def run(*body, master=None, **header):
        report = check(tmp_path, x12(order(*body, **header)), **(master or {}))
        kinds = [mismatch["sub_type"] for mismatch in report.document["mismatches"]] + raised(report)
        assert (report.document["orders"][0]["status"] == "released") == (not kinds)
        return kinds

    return run


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (
            "REF*DP*038*Housewares|PER*BD*Ada|TD5*A*92*P3|PKG*F*68***PALLETIZE|FOB*CC|N1*BT*Us|N3*Box 1",
            [],
        ),
        ("DTM*037*20250310|DTM*001*250320|DTM*002****D8*20250315", []),
        ("DTM*038*20250302", ["date"]),
        ("DTM*001*20250231", ["date"]),
        ("DTM*064*20250401|DTM*063*20250320", ["date"]),
        ("DTM*002*20250310|DTM*010*20250320", ["date"]),
        ("DTM*010*20250310|DTM*002*20250310", []),
        ("DTM*001*20250320|DTM*010*20250321", ["date"]),
        ("DTM*001*20250320|DTM*002*20250403", []),
        ("DTM*001*20250320|DTM*002*20250404", ["date"]),
        ("DTM*001*20250320|DTM*063*20250430|DTM*002*20250420", []),
        ("DTM*038*20250320|DTM*002*20250501", []),
        ("DTM*063*20250320|DTM*002*20250321", ["date"]),
        ("DTM*063*20250320|DTM*002****RD8*20250315-20250325", []),
        ("DTM*037*20250320|DTM*002*20250315", ["date"]),
        ("DTM*064*20250320|DTM*010*20250315", []),
        ("DTM*002****RD8*20250324-20250310", ["date"]),
        ("DTM*064****RD8*20250324-20250310", ["date"]),
        ("DTM*002*20250312|DTM*002*20250512", ["date"]),
        ("DTM*001*20250312|DTM*001*20250512", ["date"]),
        ("DTM*002*20250312|DTM*002*20250312", []),
        ("DTM*002*20520312", ["date"]),
        ("DTM*037*20350312", ["date"]),
        ("DTM*002*20270312|DTM*036*20991231", []),
        ("DTM*ZZZ*20250401", ["DTM01=ZZZ"]),
        ("FOB*PP*DE", ["FOB01=PP", "FOB02=DE"]),
        ("TD5*A*2*XXXX*********ND", ["TD512=ND"]),
        ("CUR*BY*USD|CUR*BY*EUR", ["bad_value"]),
        ("PID*F****Samples only", ["samples only"]),
        ("SAC*A*C310****3*2|SAC*A*C310****3*2", ["not_agreed", "SAC01=A SAC02=C310 SAC06=3 SAC07=2"]),
        ("CSH*SC", ["CSH01=SC"]),
        ("N1*CN*Somebody Else", ["N101=CN"]),
        ("CUR*BY*USD*0.5", ["CUR03=0.5"]),
        ("REF*ZZ*4711", ["REF01=ZZ"]),
        ("REF*ZZ*Do not ship", ["do not ship"]),
        (
            "N9*L1*4711|MSG*Ship only|MSG*when we call|REF*DP*1|NTE*GEN*Rush",
            ["ship only when we call", "rush"],
        ),
        ("MTX**Hold it", ["hold it"]),
        ("SAC*A*C310***500", ["not_agreed"]),
        ("SAC*A*C310***96*3*2", ["SAC01=A SAC02=C310 SAC06=3 SAC07=2"]),
        ("SAC*A*C310***960*3*2", ["not_agreed"]),
        ("CTP**NET****DIS*.9", ["CTP02=NET CTP06=DIS CTP07=.9"]),
        ("ITD*01*3*2**10**30*****2% 10 NET 30", []),
        ("ITD************2/10, n/30", []),
        ("ITD*14", []),
        ("ITD*01*3*2**10**60", ["2% within 10 days, net 60"]),
        ("ITD*02*3*2**10**30", ["ITD01=02 ITD02=3 ITD03=2 ITD05=10 ITD07=30"]),
        ("ITD*01*3*2**10**30*****NET 90", ["ITD01=01 ITD02=3 ITD03=2 ITD05=10 ITD07=30 ITD12=NET 90"]),
        ("AMT*TT*48.00", []),
        ("AMT*TT*43.20", ["wrong_count"]),
        ("N1*ST**92*42|N3*12 N. Mill Rd*Dock 4|N4*Town*MA*02134-1000", []),
        ("N1*ST**92*42|N3*120 North Mill Road", ["SHIP_TO_MISMATCH"]),
        ("N1*ST**92*42|N4*Town*MA*02135", ["SHIP_TO_MISMATCH"]),
        ("N1*ST**92*42|N1*ST**92*0042", ["bad_value"]),
        ("N1*BS**92*43", ["SHIP_TO_MISMATCH"]),
        ("N1*ST|N3*1 Elsewhere", ["any ship-to"]),
    ],
)
def test_the_header(found, header, expected):
    assert found(*header.split("|"), GOOD, master={"customers": TERMS, "ship_tos": PLACES}) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("PO1*1*12*EA*48*PD*VN*MUG", []),
        ("PO1*1*12*EA*400000*HT*VN*MUG", []),
        ("PO1*1*2*DZ*3*PD*VN*LID", ["PO103=DZ"]),
        ("PO1*1*2*FT*300*HF*VN*LID", ["PO103=FT"]),
        ("PO1*1*12*EA*4*PD*VN*MUG", ["PRICE_MISMATCH"]),
        ("PO1*1*12*EA*4*PP*VN*MUG", ["not_compared"]),
        ("PO1*1*1*CA*540*PD*VN*MUG", ["not_compared"]),
        ("PO1*1*12*EA**NC*VN*MUG", ["not_compared"]),
        ("PO1*1**EA*4**VN*MUG", ["bad_value"]),
        ("PO1*1*0*EA*10**VN*TRAY", ["bad_value"]),
        ("PO1*1*12*EA***VN*MUG|CTP**WHL*4|CTP**NET*3", ["PRICE_MISMATCH"]),
        ("PO1*1*12*EA***VN*MUG|CTP**NET*4|CTP**UCP*3", ["not_agreed"]),
        ("PO1*1*12*EA***VN*MUG|CTP**NET*4*1*CA", ["not_compared"]),
        ("PO1*1*12*EA***VN*MUG|CTP**NET*free", ["bad_value"]),
        (f"{GOOD}|CTP**RES*9|CTP**LPR*5|CTP**NET*400******HP|PID*F****Mug|PO4*6|AMT*1*48", []),
        (f"{GOOD}|CTP**NET*3", ["not_agreed"]),
        (f"{GOOD}|CTP******DIS*0", ["not_agreed"]),
        (f"{GOOD}|SCH*6*EA***002*20250401|SCH*6*EA***002*20250501", []),
        (f"DTM*001*20250320|{GOOD}|SCH*6*EA***002*20250315|SCH*6*EA***002*20250420", ["date"]),
        (f"DTM*001*20250320|{GOOD}|DTM*010*20250420", ["date"]),
        (f"DTM*001*20250320|{GOOD}|DTM*010*20250420|DTM*001*20250430", []),
        (f"DTM*002*20250320|{GOOD}|DTM*037*20250420", []),
        (f"{GOOD}|SCH*6*EA***010*20250401**002*20250405|SCH*6*EA***010*20250501**002*20250505", []),
        (f"{GOOD}|SCH*6*EA***010*20250320**002*20250310|SCH*6*EA***010*20250420**002*20250425", ["date"]),
        (f"{GOOD}|SCH*6*EA***010*20250310**002*20250315|SCH*6*EA***010*20250420**002*20250415", ["date"]),
        (f"DTM*002*20250312|{GOOD}|DTM*010*20250420", ["date"]),
        (f"DTM*010*20250420|{GOOD}|DTM*002*20250312", ["date"]),
        (f"DTM*002*20250312|{GOOD}|DTM*010*20250420|DTM*002*20250425", []),
        (f"DTM*002*20250312|{GOOD}|DTM*010*20250420|DTM*063*20250425", []),
        (f"{GOOD}|SCH*120*EA***002*20250401", ["wrong_count"]),
        (f"{GOOD}|SLN*1**A*2*EA", ["SLN03=A SLN04=2 SLN05=EA"]),
        (f"{GOOD}|{GOOD}", ["duplicate_order"]),
        (f"{GOOD}|SDQ*CA*92*42*12", ["not_compared"]),
        (f"{GOOD}|SDQ*EA*92*42*12**500", ["not_compared"]),
        (f"{GOOD}|SCH*12*CA***002*20250401", ["not_compared"]),
        (f"{GOOD}|CTP**NET*4*100*EA", ["CTP04"]),
        (f"{GOOD}|DTM*002****RD8*20250301-20250410", []),
        (f"{GOOD}*SECONDS ONLY", ["item id"]),
        ("PO1*1*1.5*EA*10**VN*TRAY", ["bad_value"]),
        ("PO1*1*3**1000*HF*VN*TRAY", ["not_compared"]),
        (f"{GOOD}*LT*7", ["item id LT"]),
    ],
)
def test_a_line(found, line, expected):
    assert found(*line.split("|")) == expected


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ({"kind": "BK"}, []),
        ({"purpose": "07", "kind": "DS"}, []),
        ({"purpose": "04"}, ["not_firm"]),
        ({"purpose": "21"}, ["not_firm"]),
        ({"kind": "BE"}, ["not_firm"]),
        ({"purpose": "06", "kind": "CN"}, ["BEG01=06", "BEG02=CN"]),
        ({"day": "20251301"}, ["date"]),
    ],
)
def test_the_purpose_type_and_date(found, header, expected):
    assert found(GOOD, **header) == expected


@pytest.mark.parametrize(
    ("sku", "quantity", "day", "price"),
    [
        ("TRAY", 6, "20250303", "10"),
        ("TRAY", 100, "20250303", "9.5"),
        ("TRAY", 6, "20250630", "9.75"),
        ("TRAY", 6, "20250701", "10"),
        ("MUG", 60, "20250303", "3.8"),
        ("MUG", 120, "20250303", "3.6"),
        ("MUG", 6, "20250701", "3.9"),
    ],
)
def test_the_most_specific_price_wins(tmp_path, sku, quantity, day, price):
    report = check(tmp_path, x12(order(f"PO1*1*{quantity}*EA*0.01**VN*{sku}", day=day)), prices=PRICES)
    assert [mismatch["expected_value"] for mismatch in report.document["mismatches"]] == [price]


@pytest.mark.parametrize(
    ("master", "expected"),
    [
        ({"items": "sku,description,price,status,case pack\nMUG,Blue,4,ACTIVE,6\n"}, []),
        ({"items": "sku,price,status\nMUG,4,Discontinued\n"}, ["not_sold"]),
        ({"items": "sku,price,status\nMUG,4,Seasonal\n"}, ["seasonal"]),
        (
            {"items": "sku,price\nMUG,4\nTotal Care,1\n", "expected_lines": "po,sku,qty\nP1,Total Care,1\n"},
            ["not_agreed"],
        ),
        ({"items": "sku,price\nMUG,\n"}, ["any price"]),
        ({"items": "sku,price,pack\nMUG,4,12\n"}, ["not_agreed"]),
        ({"items": "sku,price\nMUG,N/A\nTRAY,10\n"}, ["not_compared"]),
        ({"items": "sku\nMUG\n", "prices": "sku,price,valid_to\nMUG,4,2024-12-31\n"}, ["not_compared"]),
        ({"items": "sku,price,recalled\nMUG,4,yes\n"}, ["unused_columns"]),
        ({"prices": "customer,sku,uom,price\nBUYER,MUGG,EA,5\n"}, ["unused_prices"]),
        ({"prices": "customer,sku,uom,price\nOTHER,MUGG,EA,5\n"}, []),
        ({"customers": "customer,status\nBUYER,Credit hold\n"}, ["not_sold"]),
        ({"customers": "customer,email\nOTHER,\n", "ship_tos": "code\n1\n"}, ["sender"]),
        ({"expected_lines": "po,sku,qty\nP1,TRAY,5\n"}, ["not_agreed"]),
    ],
)
def test_the_master(found, master, expected):
    assert found(GOOD, "PO4*6", master=master) == expected


@pytest.mark.parametrize(
    ("master", "cause"),
    [
        ({"items": "sku,price\nMUG,4\nTRAY,#N/A\n"}, "row 3: '#N/A' is a formula error"),
        ({"items": "sku,uom\nMUG,#NV\n"}, "formula error"),
        ({"customers": "customer,terms\nBUYER,#REF!\n"}, "formula error"),
        ({"prices": "sku,price\nTRAY,9\ntray,8\n"}, "row 2 gives 'tray' another price"),
        ({"prices": "sku,price\nMUG,9\n"}, "several units"),
        ({"prices": "sku,price\nTRAY,\n"}, "needs both"),
        ({"prices": "sku,price\nTRAY,€9\n"}, "the price is in"),
        ({"prices": "sku,price,from,to\nTRAY,9,2025-02-01,2025-01-01\n"}, "is after"),
    ],
)
def test_an_unsound_master_is_refused(found, master, cause):
    with pytest.raises(InputError, match=cause):
        found(GOOD, master=master)


def test_the_lines_that_questions_show_answer_them_in_advance(tmp_path):
    text = x12(order("ITD*01*3*****45", 'MSG*Use "dock" 4', GOOD), ["875", "G50*N"])
    items = "sku,price,status,aisle\nMUG,4,Seasonal,7\n"
    (profiles := tmp_path / "reference" / "orders").mkdir(parents=True)
    lines = {q.kind: q.setting for q in check(tmp_path, text, items=items).questions}
    assert set(lines) == {"payment_terms", "note", "unknown_set", "unknown_status", "unused_columns"}
    accepted = lines["payment_terms"].replace("]", ', "ST01=*"]')
    (profiles / "buyer.toml").write_text(f"{accepted}\n{lines['note']}")
    (profiles / "items.toml").write_text(f"{lines['unused_columns']}\n{lines['unknown_status']}")
    assert raised(check(tmp_path, text, items=items)) == ["not_sold"]


def test_another_release_number_on_a_stand_alone_order_may_be_a_revision(tmp_path):
    assert raised(check(tmp_path, x12(order(GOOD), order(GOOD, release="1")))) == ["duplicate_order"]
    assert raised(check(tmp_path, x12(order(GOOD, kind="BK"), order(GOOD, release="1")))) == []


def test_an_order_for_which_events_report_a_mismatch_is_held(supplier):
    supplier.drop("orders/events.json", event("QTY_MISMATCH", order_id="p1"))
    supplier.drop("orders/po.edi", x12(order(GOOD)))
    supplier.settle()
    assert supplier.column("SELECT status FROM order_statuses") == ["held", "held"]


def test_a_blanket_order_may_run_for_years(found):
    assert found("DTM*002*20320312", GOOD, kind="BK") == []
    assert found("DTM*002*20520312", GOOD, kind="BK") == ["date"]

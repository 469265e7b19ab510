import pytest
import xlsxwriter

from recon_dagster.core.errors import InputError
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.orders.models.profiles import Profiles
from recon_dagster.orders.readers.master import read_master
from recon_dagster.orders.readers.sheets import FILE_PATTERNS, MasterTables
from recon_dagster_tests.orders.edi import GOOD, ITEMS, check, order, raised, write_master, x12


def master_in(folder, currency="USD"):
    return read_master(MasterTables(folder, ReadingSettings(), Profiles({})), currency)


@pytest.fixture
def compare(tmp_path):
    def run(*body, **files):
        report = check(tmp_path, x12(order(*body)), **files)
        names = ("line", "sub_type", "expected_value", "received_value")
        return [tuple(map(found.get, names)) for found in report.document["mismatches"]] + raised(report)

    return run


@pytest.mark.parametrize(
    "line",
    [
        GOOD,
        "PO1*1*12*ea*4.000**vn*mug",
        "PO1*1*12*EA*4**UP*036000291452",
        "PO1*1*12*EA*4**EN*0036000291452",
        "PO1*1*12*EA*4**UK*00036000291452",
        "PO1*1*12*EA*4**UI*03600029145",
        "PO1*1*12*EA*4**BP*B-1*PR*RO*UP*036000291452*VN*MUG",
        "PO1*1*12*EA*4**SK*MUG",
        "PO1*1*12*EA*4**MG*MUG",
        "PO1*1*12*Each*4**VN*MUG",
        "PO1*1*12*EA*4**SK*THEIRS*VN*MUG",
        "PO1*1*1*CA*45**VN*MUG",
        "PO1*1*12*EA*400*HP*VN*MUG",
        # A value absent on either side.
        "PO1*1*12*EA***VN*MUG",
        "PO1*1*12**4**VN*MUG",
        "PO1*1*7**45**VN*MUG",
        "PO1*1*7****VN*MUG",
        "PO1*1*1*EA*10**VN*TRAY*UP*999999999993",
        "PO1*1*7*EA*3**VN*LID",
    ],
)
def test_a_line_that_agrees(compare, line):
    assert compare(line) == []


@pytest.mark.parametrize(
    ("line", "sub_type", "expected", "received"),
    [
        ("PO1*1*7*DZ*1**VN*NOPE", "SKU", None, "NOPE"),
        ("PO1*1*12*EA*4**UP*036000291452*VN*MUGG", "SKU", "MUG", "MUGG"),
        ("PO1*1*12*EA*4**UP*999999999993*VN*MUG", "SKU", "036000291452", "999999999993"),
        ("PO1*1*12*EA*4**BP*B-2*VN*MUG", "SKU", "B-1", "B-2"),
        ("PO1*1*7*DZ*1**VN*MUG", "UOM", "EA, CA", "DZ"),
        ("PO1*1*0*EA*4**VN*MUG", "QTY", "6", "0"),
        ("PO1*1*606*EA*4**VN*MUG", "QTY", "600", "606"),
        ("PO1*1*7*EA*4**VN*MUG", "QTY", "12", "7"),
        ("PO1*1*12*EA*4.001**VN*MUG", "PRICE", "4", "4.001"),
        ("PO1*1*12*EA*0**VN*MUG", "PRICE", "4", "0"),
        ("PO1*1*12*CA*4**VN*MUG", "PRICE", "45", "4"),
        ("PO1*1*3**9**VN*TRAY", "PRICE", "10", "9"),
    ],
)
def test_a_line_with_one_mismatch(compare, line, sub_type, expected, received):
    assert compare(line) == [("1", f"{sub_type}_MISMATCH", expected, received)]


def test_a_quantity_and_a_price_are_two_findings(compare):
    assert [found[1] for found in compare("PO1*1*7*EA*3**VN*MUG")] == ["QTY_MISMATCH", "PRICE_MISMATCH"]


def test_an_expected_quantity_is_for_all_of_an_items_lines(compare):
    expected = {"expected_lines": "po_number,sku,quantity\nP1,MUG,24\nP9,MUG,6\nP9,GONE,1\n"}
    assert compare(GOOD, **expected) == [("1", "QTY_MISMATCH", "24", "12")]
    again = GOOD.replace("PO1*1", "PO1*2")
    assert compare(GOOD, again, **expected) == []
    assert len(compare(GOOD, again, "PO1*3*6*EA*4**VN*MUG", **expected)) == 3
    assert [found[1] for found in compare(GOOD, "PO1*2*1*DZ*48**VN*MUG", **expected)] == ["UOM_MISMATCH"]


@pytest.mark.parametrize("party", ["Any Name*92*0042", "*92*42", "*92*hub", "NORTH DEPOT.", ""])
def test_a_known_ship_to(compare, party):
    assert compare(f"N1*ST*{party}", GOOD) == []


def test_an_unknown_ship_to_in_the_header_a_line_or_a_split(compare):
    body = ("N1*ST*North Depot*92*77", GOOD, "N1*ST*Nowhere", "PO1*2*2*EA***VN*LID", "SDQ*EA*92*42*1*9*1")
    assert compare(*body) == [
        (None, "SHIP_TO_MISMATCH", "0042, HUB", "77"),
        ("1", "SHIP_TO_MISMATCH", "0042, HUB", "Nowhere"),
        ("2", "SHIP_TO_MISMATCH", "0042, HUB", "9"),
    ]
    assert compare(*body, ship_tos="customer,code\nOTHER,1\n") == ["any ship-to"]
    assert compare(*body, ship_tos="customer,code\n") == ["any ship-to"]


def test_what_cannot_be_compared_is_a_problem(compare):
    assert compare("PO1*1*1*EA*1") == ["not_compared"]
    assert compare("PO1*1*1*EA*1**UP*036000291452", items="sku\nMUG\n") == ["not_compared"]
    assert compare("PO1*1*1*EA*1**UP*1", items="sku,upc\nA,1\nB,1\n") == ["not_compared"]
    assert compare("PO1*1*12**1**VN*MUG") == ["not_compared"]
    assert compare("PO1*1*12*EA*4**MG*THEIRS") == ["not_compared"]
    assert compare("CUR*BY*EUR", "PO1*1*12*EA*3**VN*MUG") == ["not_compared"]
    pieces_and_cases = (GOOD, "PO1*2*12*CA*45**VN*MUG")
    assert compare(*pieces_and_cases, expected_lines="po,sku,qty\nP1,MUG,24\n") == ["not_compared"]


def test_a_buyer_may_use_our_numbers_where_the_master_has_none_of_theirs(compare):
    assert compare("PO1*1*1*EA***IN*MUG", items="sku\nMUG\n") == []


def test_leading_zeros_count_only_where_they_tell_items_apart(compare):
    items = "sku,buyer_item,price\n123,2006,1\n07,,2\n007,,3\n"
    assert compare("PO1*1*1*EA*1**VN*000123*IN*02006", "PO1*2*1*EA*3**VN*007", items=items) == []
    assert compare("PO1*1*1*EA*2**VN*7", items=items) == [("1", "SKU_MISMATCH", None, "7")]
    agreed = "po_number,sku,quantity\nP1,0123,2\n"
    assert compare("PO1*1*1*EA*1**VN*123", items=items, expected_lines=agreed)[0][1] == "QTY_MISMATCH"


@pytest.mark.parametrize("name", ["Ship-Tos.CSV", "shiptos.txt", "ship_to.csv"])
def test_a_master_file_is_found_and_watched_however_its_name_is_spelt(tmp_path, name):
    path = (write_master(tmp_path) / "ship_tos.csv").rename(tmp_path / name)
    assert master_in(tmp_path).ship_tos("BUYER").places
    assert any(path in tmp_path.glob(pattern) for pattern in FILE_PATTERNS)


def test_another_price_column_is_passed_over_beside_the_real_one(compare):
    assert compare(GOOD, items="sku,retail price,price\nMUG,9,4\n") == []


@pytest.mark.parametrize("number", ["36000291452.0", "36,000,291,452", "36.000.291.452", "36 000 291 452"])
def test_ids_that_a_spreadsheet_took_for_numbers(compare, number):
    master = {"items": f"sku;upc;uom\n{number};{number};ea.\n", "ship_tos": f"code;name\n{number};Depot\n"}
    assert compare("N1*ST**92*36000291452", "PO1*1*1*EA***VN*36000291452*UP*036000291452", **master) == []


def test_a_master_as_a_spreadsheet_saves_it(compare):
    items = "Price list\n\nSKU;UPC;Unit;Unit Price;Max Qty\nMUG;36000291452;Each;4,00;0\n"
    assert compare("PO1*1*12*EA*4**UP*036000291452", items=items) == []


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"items": ITEMS + "TRAY,,,EA,11.00,,,\n"}, "row 6: 'TRAY' has another price"),
        ({"items": "sku,upc\nMUG,3.6E+10\n"}, "a spreadsheet has rounded"),
        ({"items": "sku,price\nMUG,-1\n"}, "negative"),
        ({"items": "sku,price\nMUG,ask\n"}, "not a number"),
        ({"items": "sku,min_qty,max_qty\nMUG,5,4\n"}, "min_qty is above"),
        ({"items": "uom,price\nEA,1\n"}, "no sku"),
        ({"items": "sku,Price (USD)\nMUG,1\n"}, "no price column"),
        ({"items": "sku,Min Order Qty\nMUG,1\n"}, "no min_qty column"),
        ({"ship_tos": "Trading Partner,code\nOTHER,1\n"}, "no customer column"),
        ({"items": "sku,price\n"}, "no items"),
        ({"expected_lines": "po_number,sku\nP1,MUG\n"}, "no column for quantity"),
    ],
)
def test_an_unsound_master_is_refused(compare, files, cause):
    with pytest.raises(InputError, match=cause):
        compare(GOOD, **files)


@pytest.mark.parametrize("rows", ["A,nobody\n", "A,a@a.example\na,b@a.example\n"])
def test_an_unsound_address_is_refused(tmp_path, rows):
    with pytest.raises(InputError, match="address"):
        master_in(write_master(tmp_path, customers=f"customer,email\n{rows}"))


@pytest.mark.parametrize(
    ("items", "problem"),
    [
        ("sku,wholesale\nA,4.25\n", "no price column, but .wholesale"),
        ("sku,price,currency\nA,4.25,gbp\n", "the price is in .GBP"),
        ("sku,price\nA,€4.25\n", "the price is in .€"),
        ("sku,price\nA,#DIV/0!\n", "formula error"),
    ],
)
def test_prices_that_would_be_skipped_or_taken_in_the_wrong_currency_are_refused(tmp_path, items, problem):
    (tmp_path / "items.csv").write_text(items, "utf-8")
    with pytest.raises(InputError, match=problem):
        master_in(tmp_path)


def test_a_struck_out_item_refuses_the_master(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "items.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["sku", "price"])
        sheet.write_row(1, 0, ["A", 4.25], book.add_format({"font_color": "red"}))
        sheet.write_row(2, 0, ["B", 5], book.add_format({"font_strikeout": True}))
    with pytest.raises(InputError, match="row 3: it is struck out"):
        master_in(tmp_path)


def test_the_master_says_what_it_cannot_compare_and_what_it_does_not_use(tmp_path):
    (tmp_path / "items.csv").write_text("sku,uom,price,currency,min,max,lead time\nA,EA,$4.25,CAD,1,9,3\n")
    skipped, _, unused = master_in(tmp_path, "CAD").unread.remarks
    assert skipped.endswith(": order_multiple.") and unused.endswith(": lead time.")

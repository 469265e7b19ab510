"""Files that are wrong, empty or in the wrong place."""

import re

import pytest

from recon_dagster.desk.work.cures import cure_for
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workspace.tables import Delivery
from recon_dagster_tests.desk.visitor import HEADER, Page, Visitor
from recon_dagster_tests.support import ROOT, Office

SAMPLES = ROOT / "data/samples/inbox"
POSITIONS = (SAMPLES / "holdings/alder/positions.csv").read_bytes()
ORDERS = (SAMPLES / "orders/1-example-mart.edi").read_bytes()
DIVIDENDS = "Event key,Account,Currency,PaymentDate,Gross,Tax,Net\n"
BOOKS = DIVIDENDS + "E1,A,USD,2025-04-14,1000,150,850\nE2,A,CHF,2025-04-14,2000,700,1300\n"
FILES = {
    "dividends.csv": (BOOKS.encode(), "a list of dividends", ["dividends"]),
    "positions.csv": (POSITIONS, "a list of positions", ["holdings"]),
    "orders.txt": (ORDERS, "orders in X12", ["orders"]),
    "days.csv": (b"Worker;Days;Cost\nAda Alder;20;10000\n", "a statement of days worked", ["workers"]),
    "mail.eml": (b"Subject: Lunch\n\nAt noon?\n", "an e-mail", ["trades", "workers"]),
    "bank.sta": (
        (ROOT / "examples/ledgers/bank/statement.sta").read_bytes(),
        "a bank statement",
        ["ledgers"],
    ),
    "ledger.csv": ((ROOT / "examples/ledgers/bank/ledger.csv").read_bytes(), "a ledger", ["ledgers"]),
    "scan.csv": (b"%PDF-1.4\n\0", "a PDF document", []),
    "menu.csv": (b"Dish,Price\nSoup,4\n", "a table with the columns 'Dish' and 'Price'", []),
    "noise.bin": (bytes(range(256)), "", []),
}


def upload(office, desk, folder, name, content, **fields):
    address = desk.submit("/uploads", files={folder: (name, content)}, **fields).response.url.path
    office.settle(send=False)
    return desk.open(address)


def press(desk, page, label, **typed):
    address, fields = page.form(f"//form[button='{label}']")
    return Page(desk.post(address, data=fields | typed))


@pytest.fixture(scope="module")
def astray(tmp_path_factory):
    """Each file, in no workflow's folder and in every workflow's."""
    office = Office(tmp_path_factory.mktemp("astray"), WORKFLOWS)
    for folder in (".", "dividends/custody", "holdings/alder", "orders", "workers/2025-10"):
        for name, (content, *_) in FILES.items():
            if folder.partition("/")[0] not in FILES[name][2]:
                office.drop(f"{folder}/{name}", content)
    office.settle(send=False)
    return office


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_told_by_its_content(astray, name):
    (row,) = astray.sql("FROM deliveries WHERE workflow = 'casebook' AND file_name = ?", name)
    cure = cure_for(astray.workspace, Delivery(**row))
    assert (cure.seems, sorted(workflow.name for workflow in cure.belongs_in)) == FILES[name][1:]


def test_no_refusal_speaks_of_an_internal_name(astray):
    for note in astray.column("SELECT DISTINCT note FROM deliveries"):
        assert not re.search(r"\b[a-z]+_[a-z_]+\b(?! =)", note), note  # but for a line to put in a profile


def test_a_stray_files_case_closes_with_one_click(astray):
    desk = Visitor(astray)
    (case_id,) = astray.column("SELECT case_id FROM cases WHERE subject = 'menu.csv'")
    page = press(desk, desk.open(f"/cases/{case_id}"), "Close: replaced or not needed", action="accept")
    assert "The case is accepted" in page.text


def test_a_file_in_the_wrong_place_is_moved_with_one_click(office):
    desk = Visitor(office)
    page = upload(office, desk, "trades", "po.txt", ORDERS)
    assert page.texts("//h1 | //article//*[contains(@class, 'tag')]") == ["Nothing was compared", "In doubt"]
    assert "It seems to be orders in X12 , which belongs under Orders." in page.text
    press(desk, page, "Move it to Orders")
    office.settle(send=False)
    assert office.column("SELECT workflow || ' ' || state FROM deliveries ORDER BY delivery_id") == [
        "trades withdrawn",
        "orders loaded",
    ]
    assert {case["workflow"] for case in office.cases()} == {"orders"}
    assert press(desk, page, "Move it to Orders").status == 409


def test_a_file_with_only_headings_says_so(toy):
    page = upload(toy, Visitor(toy), "toy", "a.csv", f"Accounts of March\n{HEADER},,\n".encode())
    assert page.texts("//h1") == ["Nothing was compared"]
    assert "It has headings and no rows." in page.text
    assert "Loaded" not in page.text


def test_holdings_without_a_household_are_asked_for_one(office):
    desk = Visitor(office)
    office.drop("holdings/firm.csv", "Household,Symbol,Quantity,Market value\nLarch,EXA,1,10\n")
    page = upload(office, desk, "holdings", "positions.csv", POSITIONS)
    assert page.tree.xpath("//datalist/option/@value") == ["Larch"]
    press(desk, page, "Read it with this household", subfolder="Alder")
    office.settle(send=False)
    assert office.column("SELECT label FROM partitions ORDER BY 1") == ["Alder", "Larch"]
    assert "unreadable_file" not in {case["kind"] for case in office.cases()}


@pytest.mark.parametrize("cured_by", ["its name", "its upload's page", "its case's page"])
def test_the_case_of_a_refused_file_closes_once_it_is_cured(toy, cured_by):
    desk = Visitor(toy)
    upload(toy, desk, "toy", "a.csv", b"x,y\n1,2\n")
    (case,) = toy.cases()
    page = upload(
        toy, desk, "toy", "a.csv" if cured_by == "its name" else "b.csv", f"{HEADER}cash,1,1".encode()
    )
    if cured_by == "its upload's page":
        press(desk, page, "This upload replaces it")
    if cured_by == "its case's page":
        press(desk, desk.open(f"/cases/{case['id']}"), "Withdraw it: replaced or not needed")
    assert toy.cases() == []


def test_the_case_of_a_refused_file_closes_when_its_bytes_are_read_in_another_folder(office):
    for folder in ("holdings", "holdings/alder"):
        office.drop(f"{folder}/positions.csv", POSITIONS)
        office.settle(send=False)
    assert office.column("SELECT state FROM cases WHERE kind = 'unreadable_file'") == ["closed"]


@pytest.mark.parametrize(
    ("side", "settings", "headings", "figures"),
    [
        ("custody", "", "Gross,Tax,Net", "x,y,z"),
        ("custody", 'custody_mode = "snapshot"', "Gross,Tax,Net", ",,"),
        ("custody", 'custody_mode = "snapshot"', "Alpha,Beta,Gamma", "2000,700,1300"),
        ("books", 'books_mode = "snapshot"', "Gross,Tax,Net", "x,y,z"),
    ],
)
def test_dividends_whose_amounts_cannot_be_mapped_close_nothing(dividends, side, settings, headings, figures):
    dividends.configure(f"[dividends]\n{settings}")
    dividends.drop("dividends/books/books.csv", BOOKS)
    dividends.drop("dividends/custody/custody.csv", DIVIDENDS + "E1,A,USD,2025-04-14,1000,300,700\n")
    dividends.settle(send=False)
    before = {case["id"] for case in dividends.cases()}
    rows = f"E1,A,USD,2025-04-14,{figures}\nE2,A,CHF,2025-04-14,{figures}\n"
    content = DIVIDENDS.replace("Gross,Tax,Net", headings) + rows
    page = upload(dividends, Visitor(dividends), f"dividends/{side}", "later.csv", content.encode())
    assert len(before) == 2
    assert before < {case["id"] for case in dividends.cases()}
    assert dividends.column("SELECT DISTINCT matched FROM partitions") == [0]
    assert "Agrees" not in page.text
    assert "Faulty" in page.text

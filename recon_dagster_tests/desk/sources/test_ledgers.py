import pytest

from recon_dagster.ledgers.readers.definitions import read_definition
from recon_dagster.ledgers.settings import leeway
from recon_dagster_tests.desk.sources.forms import (
    choose,
    chosen,
    effect,
    mapping_of,
    reference_files,
    review,
    save,
)
from recon_dagster_tests.desk.visitor import Visitor
from recon_dagster_tests.support import Office, only

OURS = """\
Kirjattu;Tunniste;Määrä;Raha
03.03.2025;INV-10471;1200,50;EUR
04.03.2025;INV-10482;-310,25;EUR
25.03.2025;INV-10493;77,10;EUR
"""
THEIRS = """\
Date,Reference,Amount,Currency
2025-03-04,INV-10471,1200.50,EUR
2025-03-05,INV-10482,-310.25,EUR
"""


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "home", only("ledgers"))


def begin(desk, name, kind, ours, theirs):
    files = [("files", ("ours.csv", ours.encode())), ("files", ("theirs.csv", theirs.encode()))]
    return desk.submit("/sources/new/ledgers", files=files, name=name, kind=kind)


def matches(page):
    return page.texts("//section[@aria-label='Matches']//tbody/tr")


def test_a_cash_reconciliation_is_made_from_two_files(office):
    desk = Visitor(office)
    page = begin(desk, "../Main Bank", "cash", OURS, THEIRS)
    assert list(chosen(page).values())[:4] == ["date", "", "amount", "currency"]
    page = choose(desk, page, {"Column Tunniste": "reference"})
    assert matches(page) == [
        "reference 2 2 80",
        "Left open 1 0 20",
    ]
    change = review(desk, page)
    assert (office.sql("FROM deliveries"), reference_files(office)) == ([], {})
    save(desk, change)
    office.settle()

    assert list(reference_files(office)) == ["ledgers/main-bank.toml"]
    assert office.column("SELECT count(*) FROM ledgers_open_items") == [1]
    assert matches(mapping_of(desk, office, "theirs.csv")) == matches(page)
    assert "main-bank/ours" in desk.open("/sources?workflow=ledgers").text
    assert "already" in begin(desk, "main bank", "cash", OURS, THEIRS).text


def test_two_tables_are_compared_by_key_under_other_headings(office):
    desk = Visitor(office)
    ours = "Fund,ISIN,Quantity,Note\nA,X1,10,p\nA,X2,20,q\nB,X1,30,r\n"
    theirs = "Depot,Code,Qty\nA,X1,10\nA,X2,25\nC,X1,30\n"
    page = begin(desk, "positions", "keyed", ours, theirs)
    assert "there is no column 'Fund'" in page.text
    columns = {"Column Depot": "Fund", "Column Code": "ISIN", "Column Qty": "Quantity"}
    page = choose(desk, page, {**columns, "These are compared": ["Quantity"]})
    assert matches(page) == [
        "Same key, and equal 1 1 33",
        "Same key, with a difference 1 1 33",
        "On one side only 1 1 33",
    ]
    by_quantity = choose(desk, page, {"These name a row": ["Fund", "ISIN", "Quantity"]})
    assert matches(by_quantity)[-1] == "On one side only 2 2 66"
    save(desk, review(desk, page))
    office.settle()
    assert office.sql("SELECT matched FROM partitions") == [{"matched": 1}]


def test_one_person_cannot_raise_a_tolerance_though_no_case_closes_today(office):
    office.configure('[casebook]\nsecond_person = { above = 100, currency = "EUR" }')
    office.drop("ledgers/bank/ours/ours.csv", THEIRS)
    office.drop("ledgers/bank/theirs/theirs.csv", THEIRS.replace("INV", "inv"))
    office.settle()
    desk = Visitor(office)
    page = mapping_of(desk, office, "theirs.csv")
    assert "Save and run" in choose(desk, page, text='title = "Bank"', save="true").text
    change = choose(desk, page, text="tolerance = 50", save="true")
    assert "Checks less from now on tolerance" in effect(change)
    assert "Awaiting a second person" in save(desk, change, reason="Fees.").text
    assert reference_files(office) == {}
    office.decide(office.cases()[0]["id"], "confirm", by="bo")
    assert list(reference_files(office)) == ["ledgers/bank.toml"]


KEYED = 'key = "ISIN"\ncompare = ["Quantity", "Value:0.5"]\n'
EVERY_COLUMN = 'key = "ISIN"\n'


@pytest.mark.parametrize(
    ("before", "after", "loosened"),
    [
        ("", 'title = "Bank"\nsigns = "same"\n[ours.columns]\ntext = "Note"', []),
        ("tolerance = 5\npercent = 1", "tolerance = 4\ngrace_days = 2", []),
        ("", "percent = 1\ngrace_days = 400", ["grace_days", "percent"]),
        ("", 'ignore_accounts = "1200"', ["ignore_accounts"]),
        ("", '[[rules]]\nname = "any"\nreference = true\ntolerance = 900', ["rules"]),
        ("", KEYED, ["the way of comparing"]),
        (KEYED, 'key = "isin"\ncompare = ["Value:0.1", "quantity", "Price:1"]', []),
        (KEYED, KEYED.replace('"Quantity", ', ""), ["Quantity"]),
        (KEYED, KEYED.replace("0.5", "0.5%"), ["Value"]),
        (KEYED, KEYED + 'theirs.columns.Value = "Your value"', ["Value"]),
        (KEYED, KEYED + 'theirs.ignore_columns = ["Note"]', []),
        (EVERY_COLUMN, KEYED, ["compare"]),
        (EVERY_COLUMN, EVERY_COLUMN + 'theirs.ignore_columns = ["Value"]', ["theirs.ignore_columns"]),
    ],
)
def test_only_what_is_known_to_check_no_less_needs_no_second_person(tmp_path, before, after, loosened):
    def read(text):
        (tmp_path / "a.toml").write_text(text)
        return read_definition(tmp_path / "a.toml")

    assert leeway.loosened(read(before), read(after)) == loosened

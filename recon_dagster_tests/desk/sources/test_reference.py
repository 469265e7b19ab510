import io

import pytest
import xlsxwriter

from recon_dagster.desk.work.sources import get_change
from recon_dagster.engine.sources.changes import try_change
from recon_dagster.engine.sources.saving import save_change
from recon_dagster_tests.desk.sources.forms import (
    BOOKS,
    chosen,
    effect,
    reference_files,
    review,
    save,
)
from recon_dagster_tests.desk.visitor import Visitor, bearer
from recon_dagster_tests.support import ROOT

SAMPLES = ROOT / "data/samples"
ITEMS = (SAMPLES / "reference/items.csv").read_bytes()


def upload(desk, name, content, file_name="upload.csv"):
    return desk.submit(f"/sources/reference/{name}", files={"file": (file_name, content)})


def workbook(rows):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "good", "bad", "fault"),
    [
        ("prices", b"sku,price\nA,1.50\n", b"sku,price\nA,tbc\n", "row 2"),
        ("accounts", b"account,portfolio\n1,A\n", b"account,portfolio\n1,A\n1,B\n", "row 3"),
        ("securities", b"isin,ticker\nUS0378331005,AAPL\n", b"ticker\nAAPL\n", "no column for isin"),
        ("households", b"account,household\n1,Oak\n", b"account,household\n", "no rows"),
        ("counterparties", b"lei,name\nX1,Example Ltd\n", b"lei,name\nX1,\n", "row 2"),
        ("booked_trades", (SAMPLES / "reference/booked_trades.csv").read_bytes(), b"a,b\n1,2\n", "no header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_real_reader_checks_a_file_before_it_replaces_anything(office, name, good, bad, fault):
    desk = Visitor(office)
    tried = desk.post(f"/api/reference/{name}", files={"file": ("../../new.csv", good)}).json()
    assert reference_files(office) == {}
    assert desk.post(f"/api/changes/{tried['id']}").json()["state"] == "saved"
    refusal = desk.post(f"/api/reference/{name}", files={"file": ("new.csv", bad)})
    assert (refusal.status_code, fault in refusal.text) == (400, True)
    assert list(reference_files(office).values()) == [good] == [desk.get(f"/api/reference/{name}").content]


def test_earlier_versions_are_kept_and_a_workbook_takes_the_place_of_a_csv(office):
    (office.home / "reference/Items.csv").write_bytes(ITEMS)
    desk = Visitor(office)
    assert "Nothing was replaced" in upload(desk, "items", b"%PDF", "items.pdf").text
    book = workbook([["sku", "uom", "price"], ["<b>NEW-1", "EA", 2.5], ["NEW-2", "EA", 3]])
    change = upload(desk, "items", book, "export.xlsx")
    assert "<b>NEW-1 | EA | 2.5" in change.texts("//ins")
    rival = upload(desk, "items", ITEMS.replace(b"4.25", b"4.50"))
    save(desk, change)
    assert reference_files(office) == {"items.xlsx": book}
    assert "has changed since this was tried" in save(desk, rival).text

    page = desk.open("/sources/reference/items?q=new-1")
    assert page.texts("//table[@class='grid']/tbody/tr") == ["<b>NEW-1 EA 2.5"]
    versions = page.tree.xpath("//table[@aria-label='Versions']//a/@href")
    assert [desk.get(address).content for address in versions] == [book, ITEMS]
    for query in ("path=../recon.toml", f"sha256={'0' * 64}"):
        assert desk.get(f"/sources/files/orders/download?{query}").status_code == 404

    save(desk, desk.submit("/sources/files/orders/removal", path="items.xlsx"))
    assert reference_files(office) == {}
    assert office.audit_fault() is None


def test_master_data_is_mapped_and_its_trial_sends_nothing(office):
    office.drop("orders/order.edi", (SAMPLES / "inbox/orders/1-example-mart.edi").read_bytes())
    office.settle()
    desk, sent = Visitor(office), sorted((office.home / "outbox").rglob("*"))
    headings, *rows = ITEMS.decode().splitlines()
    foreign = ",".join(
        f"Sarake {letter}" for letter, _ in zip("ABCDEFGHIJK", headings.split(","), strict=False)
    )
    page = upload(desk, "items", "\n".join([foreign, *rows, ""]).encode())
    assert "Would be refused" in page.text
    change = review(desk, page, dict(zip(chosen(page), headings.split(","), strict=True)))
    assert "Closes 0" not in effect(change)
    assert sorted((office.home / "outbox").rglob("*")) == sent
    assert office.sql("FROM order_acknowledgements") == []
    save(desk, change)
    office.settle()
    assert set(reference_files(office)) == {"items.csv", "orders/items.toml"}
    assert office.sql("FROM order_acknowledgements") != []


def test_a_cross_reference_that_closes_large_cases_needs_a_second_person_in_the_api(dividends):
    dividends.configure('[casebook]\nsecond_person = { above = 100, currency = "USD" }')
    dividends.drop("dividends/books/books.csv", BOOKS)
    dividends.drop("dividends/custody/custody.csv", BOOKS.replace(",A,", ",77-1,"))
    dividends.settle()
    ada, bo, viewer = bearer(dividends, "ada"), bearer(dividends, "bo"), bearer(dividends, "vi", "viewer")
    desk, files = Visitor(dividends), {"file": ("a.csv", b"account,portfolio\n77-1,A\n")}
    assert desk.post("/api/reference/accounts", files=files, headers=viewer).status_code == 403
    tried = desk.post("/api/reference/accounts", files=files, headers=ada).json()
    assert (tried["closes"], tried["opens"]) == (len(dividends.cases()), 0)

    dividends.decide(dividends.cases()[0]["id"], "answer", value="A", by="cy")
    again = desk.post(f"/api/changes/{tried['id']}", json={"reason": "Ours."}, headers=ada).json()
    assert (again["state"], again["id"] != tried["id"]) == ("tried", True)

    address = f"/api/changes/{again['id']}"
    assert (
        desk.post(address, json={"reason": "Ours."}, headers=ada).json()["state"] == "awaiting_confirmation"
    )
    assert desk.post(address, headers=ada).status_code == 400
    assert reference_files(dividends) == {}
    assert desk.post(address, headers=bo).json()["state"] == "saved"
    assert list(reference_files(dividends)) == ["dividends/accounts.csv"]


def test_a_change_proposed_before_sign_in_is_not_confirmed_by_the_first_account_alone(dividends):
    dividends.configure('[casebook]\nsecond_person = { above = 100, currency = "USD" }')
    dividends.drop("dividends/books/books.csv", BOOKS)
    dividends.drop("dividends/custody/custody.csv", BOOKS.replace(",A,", ",77-1,"))
    dividends.settle()
    files = {"dividends/accounts.csv": dividends.workspace.archive.put(b"account,portfolio\n77-1,A\n")}
    workspace = dividends.workspace
    change_id = try_change(workspace, workspace.workflows["dividends"], "Accounts", files, "A. Nonymous")
    save_change(workspace, get_change(workspace, change_id), "Ours.", "A. Nonymous")

    ada, bo, desk = bearer(dividends, "ada"), bearer(dividends, "bo"), Visitor(dividends)
    assert desk.post(f"/api/changes/{change_id}", headers=ada).json()["state"] == "awaiting_confirmation"
    assert reference_files(dividends) == {}
    assert desk.post(f"/api/changes/{change_id}", headers=bo).json()["state"] == "saved"


def test_an_answer_is_listed_with_its_source_and_forgotten_there(dividends):
    dividends.drop("dividends/books/books.csv", BOOKS)
    dividends.drop(
        "dividends/custody/custody.csv", BOOKS.replace("\n", ",x\n").replace("Amount,x", "Amount,Odd")
    )
    dividends.settle()
    (question,) = dividends.cases()
    desk = Visitor(dividends)
    (mapping,) = desk.open(f"/cases/{question['id']}").tree.xpath("//a[.='Open the mapping']/@href")
    assert desk.open(mapping).texts("//*[@class='entry asked']//strong") == ["Odd"]
    dividends.decide(question["id"], "answer", value="harmless")
    address, fields = desk.open("/sources").form("//section[contains(., 'custody.csv')]//form")
    desk.post(address, data=fields)
    dividends.settle()
    assert [case["id"] for case in dividends.cases()] == [question["id"]]

"""The matching pages and their API, on the shipped ledgers samples."""

import io
import shutil

import pytest
from python_calamine import CalamineWorkbook

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.desk.visitor import Page, Visitor, bearer
from recon_dagster_tests.faults.state import sample_office
from recon_dagster_tests.support import Office

HERE = "/results/ledgers/bank-operating-EUR"
API = f"/api{HERE}"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    office = sample_office(tmp_path_factory.mktemp("bench"), ["ledgers"], alone=True)
    office.settle()
    return office.home


@pytest.fixture
def bank(samples, tmp_path):
    shutil.copytree(samples, tmp_path / "home")
    return Office(tmp_path / "home", {"ledgers": WORKFLOWS["ledgers"]}, laid_out=True)


def listed(page, side):
    return page.texts(f"//section[@aria-label='{side}']//label//*[@class='what']")


def test_suggestions_are_accepted_in_one_step_and_then_offered_as_a_rule(bank):
    desk = Visitor(bank)
    for _ in range(2):
        address, fields = desk.open(f"{HERE}/match").form("(//article[contains(., 'Juniper')]//form)[1]")
        page = Page(desk.post(address, data=fields))
        assert "Matched 2 items." in page.text
    assert listed(page, "Ours") == ["Gorse Signwriting", "Ivy Imports Inc", "Larch Cleaning"]
    assert Page(desk.post(address, data=fields)).status == 409
    address, fields = desk.open(f"{HERE}/rules").form("//main//form")
    assert "Learnt by" in Page(desk.post(address, data=fields | {"learn": "true"})).text
    assert desk.runner.wakes == 3


def test_ticks_outlast_a_search_and_a_refusal(bank):
    desk = Visitor(bank)
    page = desk.open(f"{HERE}/match?find_ours=7,350&find_theirs=IVY+charges")
    assert (listed(page, "Ours"), listed(page, "Theirs")) == (["Ivy Imports Inc"], ["IVY IMPORTS"])
    ours, theirs = page.tree.xpath("//input[@data-amount]/@value")
    page = desk.submit(f"{HERE}/match", ours=ours, theirs=theirs, find_ours="larch")
    assert (page.status, listed(page, "Ours")) == (400, ["Ivy Imports Inc", "Larch Cleaning"])
    assert page.tree.xpath("//input[@checked]/@value") == [ours, theirs]


def test_the_api_matches_breaks_and_signs_and_a_viewer_cannot(bank):
    ada, viewer = bearer(bank, "ada"), bearer(bank, "vic", "viewer")
    desk = Visitor(bank)
    desk.headers.update(ada)
    assert "bank-operating-EUR" in [own["partition_key"] for own in desk.get("/api/results/ledgers").json()]
    (group,) = desk.get(f"{API}/suggestions?q=ivy").json()["groups"]
    body = {side: [item["id"] for item in group[side]] for side in ("ours", "theirs")} | {
        "reason": "Charges."
    }
    assert desk.post(f"{API}/matches", json=body, headers=viewer).status_code == 403
    made = desk.post(f"{API}/matches", json=body).json()
    assert (made["id"], made["difference"], made["made_by"]) == (group["id"], "-18", "ada")
    assert desk.get(f"{API}/open?side=theirs").json()["total"] == "-231.4"
    bank.settle()

    seen = desk.get(f"{API}/statement").json()
    assert (seen["unexplained"], seen["obstacles"]) == ("0", [])
    signature = {name: seen[name] for name in ("day", "fingerprint")}
    assert desk.post(f"{API}/signatures", json=signature, headers=viewer).status_code == 403
    assert desk.post(f"{API}/signatures", json=signature).status_code == 201
    bank.settle()
    for address, sheet in (
        (f"{HERE}/statement.xlsx", "Summary"),
        ("/reports/ledgers.xlsx", "Ledgers reconciliation"),
    ):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(desk.get(address).content))
        cells = str(workbook.get_sheet_by_name(sheet).to_python())
        assert "Signed by" in cells and "ada" in cells and "33774.7" in cells

    assert desk.delete(f"{API}/matches/{made['id']}").status_code == 200
    assert "The signature has lapsed." in desk.open(f"{HERE}/statement").text
    assert bank.column("SELECT DISTINCT detail ->> 'identity' FROM audit_log WHERE actor = 'ada'") == [
        "verified"
    ]
    assert desk.get("/api/results/ledgers/positions/statement").status_code == 404


def test_an_upload_goes_to_its_side_of_the_named_reconciliation(bank):
    desk, file = Visitor(bank), {"files": ("<b>.csv", "Date,Amount,Name\n2025-03-03,5,<b>Alder</b>\n")}
    assert desk.post("/api/uploads", data={"folder": "ledgers/*/ours"}, files=file).status_code == 400
    upload = desk.post("/api/uploads", data={"folder": "ledgers/till/ours"}, files=file).json()
    bank.settle()
    (result,) = desk.get(f"/api/uploads/{upload['id']}").json()["results"]
    assert (result["partition_key"], result["verdict"]) == ("till", "waiting")
    assert listed(desk.open("/results/ledgers/till/match"), "Ours") == ["<b>Alder</b>"]

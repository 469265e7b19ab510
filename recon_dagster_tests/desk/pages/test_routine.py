"""Standing rules, write-offs, attachments and putting off, on the pages and through the API."""

from datetime import timedelta

import pytest

from recon_dagster.core import clock
from recon_dagster_tests.desk.visitor import HEADER, Page, Visitor, bearer
from recon_dagster_tests.foundation.routine.clerk import ACCOUNTS

LATER = str(clock.today() + timedelta(days=30))


@pytest.fixture(autouse=True)
def settings(books):
    books.configure(f'[casebook]\n{ACCOUNTS}reason_codes = {{ FEE = "<b>A fee</b>" }}')


def make_all_surpluses(books):
    books.drop("toy/more.csv", HEADER + "Société,2,3\n")
    books.settle(send=False)


def test_the_overview_proposes_a_rule_which_then_names_what_it_accepts(books, desk):
    make_all_surpluses(books)
    selected = books.column("SELECT case_id || ':' || revision FROM cases")
    desk.submit("/cases", action="accept", reason="Known.", reason_code="FEE", selected=selected)
    overview = desk.open("/")
    assert overview.texts("//*[@id='by-source']//tbody/tr")[0].startswith("bank Toy 3 1,003.50 EUR")
    (address,) = overview.tree.xpath("//*[@id='proposals']//a/@href")
    _, fields = desk.open(address).form(f"//form[@action='{address}']")
    assert (fields["up_to"], fields["monthly_cap"]) == ("1000", "1004")
    fields |= {"up_to": "3", "name": "<i>Small</i>", "reason": "Agreed."}
    assert "accepted 2 cases with 3.50 EUR" in Page(desk.post(address, data=fields)).text
    assert books.sql("FROM standing_rules") == []
    assert "is in force" in Page(desk.post(address, data=fields | {"make": "true"})).text

    books.drop("toy/b.csv", HEADER + "post,1,3\n")
    books.settle(send=False)
    accepted = desk.open("/cases?state=all&rule=1")
    assert accepted.subjects == ["post"] and "By rule: <i>Small</i>" in accepted.text
    assert "By rule: <i>Small</i>" in desk.open("/results/toy/post").text
    assert not desk.open("/").tree.xpath("//*[@id='proposals']")
    assert "has ended" in desk.submit("/rules/1", action="end", reason="Done.").text
    assert "Ended" in desk.open("/rules").text


def test_a_write_off_shows_its_line_takes_a_file_and_is_exported(books, desk, ids):
    page = desk.open(f"/cases/{ids['fees']}")
    assert "Debit 1200 and credit 4850 with 2.50 EUR." in page.text and "FEE: <b>A fee</b>" in page.text
    address, fields = page.form("//form[input[@value='write_off']]")
    files = {"files": ("..\\..\\page.html", b"<script>alert(1)</script>", "text/html")}
    done = Page(desk.post(address, data=fields | {"reason": "Small.", "reason_code": "FEE"}, files=files))
    assert "The case is written off" in done.text
    download = desk.get(*done.tree.xpath("//*[@id='attachments']//a/@href"))
    assert (download.content, download.headers["content-type"]) == (
        files["files"][1],
        "application/octet-stream",
    )
    assert download.headers["content-disposition"] == 'attachment; filename="page.html"'

    books.settle(send=False)
    assert desk.open("/write-offs").subjects == [f"WO-{ids['fees']}-1"]
    exported = desk.submit("/write-offs")
    assert "2.50,,EUR,fees: Small.,FEE" in desk.get(*exported.tree.xpath("//*[@id='batches']//a/@href")).text
    assert "No write-off is due" in desk.submit("/write-offs").text


def test_a_case_that_is_put_off_leaves_the_queue_and_still_holds_its_result(desk, ids):
    desk.submit("/cases", action="put_off", until=LATER, reason="Promised.", selected=[f"{ids['rent']}:1"])
    assert "rent" not in desk.open("/cases").subjects
    assert desk.open("/cases?state=put_off").subjects == ["rent"]
    assert f"Put off until {LATER}" in desk.open("/cases?workflow=toy&partition=rent").text
    assert "Open cases, 1 of them put off 3" in desk.open("/").text
    desk.decide(ids["rent"], "bring_back")
    assert "rent" in desk.open("/cases").subjects


def test_the_api_does_all_of_it_with_a_second_person_and_no_viewer(books, ids):
    make_all_surpluses(books)
    ada, bo, viewer = bearer(books, "ada"), bearer(books, "bo"), bearer(books, "vi", "viewer")
    client, fees, rent = Visitor(books), f"/cases/{ids['fees']}", f"/cases/{ids['rent']}"

    def get(address):
        return client.get(f"/api{address}", headers=viewer)

    def post(address, who=ada, **sent):
        assert client.post(f"/api{address}", headers=viewer, **sent).status_code == 403
        return client.post(f"/api{address}", headers=who, **sent).json()

    assert get(f"{fees}/rule?up_to=3&monthly_cap=3").json()["over_the_cap"] == 1
    terms = {"name": "Fees", "up_to": "3", "monthly_cap": 10, "until": LATER, "reason": "Agreed."}
    assert post(f"{fees}/rule", json=terms)["state"] == "proposed"
    assert "a different person" in post("/rules/1/confirmation")["detail"]
    assert post("/rules/1/confirmation", bo)["cash_this_month"] == "3.5"
    assert get(fees).json()["rule"] == "Fees"
    assert post("/rules/1/ending", json={"reason": "Done."})["ended_by"] == "ada"
    assert get("/rules").json()["rules"][0]["accepted"] == 2

    decision = {"action": "write_off", "reason": "Ours to keep.", "reason_code": "FEE"}
    assert post(f"{rent}/decisions", json=decision)["action"] == "write_off"
    assert post(f"{rent}/attachments", files={"files": ("a.txt", b"Proof.")})[0]["decision_id"] == 3
    assert get("/attachments/1").content == b"Proof."
    books.settle(send=False)
    assert get("/write-offs?state=due").json()[0]["amount"] == "1000"
    assert post("/write-offs/batches")["batch"] == 1
    assert get("/write-offs/batches/1").text.count("1000.00") == 2
    assert get("/causes").json()[0]["cash"] == {"EUR": "1003.5"}
    assert {get(missing).status_code for missing in ("/attachments/2", "/write-offs/batches/2")} == {404}
    assert books.audit_fault() is None

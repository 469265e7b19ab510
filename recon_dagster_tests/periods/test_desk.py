from recon_dagster_tests.desk.visitor import Page, Visitor, bearer
from recon_dagster_tests.periods.conftest import APRIL

PAGE, API = f"/periods/{APRIL}", f"/api/periods/{APRIL}"


def send(desk, action, **fields):
    address, sent = desk.open(PAGE).form(f"//form[@action='{PAGE}/{action}']")
    return Page(desk.post(address, data=sent | fields))


def test_a_month_is_carried_closed_packed_and_reopened_on_the_desk(books):
    desk = Visitor(books)
    assert desk.open("/periods").subjects == ["2025-05", APRIL]
    page = desk.open(PAGE)
    assert "not carried forward" in page.text and "Close the month" not in page.text
    assert desk.submit(f"{PAGE}/close").status == 409
    (box,) = page.tree.xpath("//input[@name='cases']/@value")
    assert "has changed since you saw it" in send(desk, "carry", reason="x", cases=f"{box}0").text
    assert "Carried 1 case forward" in send(desk, "carry", reason="<i>Asked.</i>", cases=box).text
    page = send(desk, "close")
    assert "is closed for dividends" in page.text and "<i>Asked.</i>" in page.text
    download = desk.get(f"{PAGE}/pack")
    assert download.content == books.pack()
    assert download.headers["X-Pack-Fingerprint"] in desk.open(PAGE).text
    assert "Pack of close 1" in send(desk, "reopen", reason="Restated.").text


def test_the_api_does_the_same_for_two_analysts_and_nothing_for_a_viewer(books):
    ada, bob, eve = bearer(books, "ada"), bearer(books, "bob"), bearer(books, "eve", "viewer")
    api = Visitor(books)

    def post(action, who, **body):
        return api.post(f"{API}/{action}", json=body, headers=who)

    assert api.get(API, headers=eve).json() == books.status()
    assert api.get("/api/periods/April", headers=eve).status_code == 400
    assert post("close", ada).status_code == 409
    assert post("carry", eve, reason="Asked.", cases=None).status_code == 403
    assert post("carry", ada, reason="Asked.", cases=[]).json()["blockers"] != []
    assert post("carry", ada, reason="Asked.", cases=None).json()["blockers"] == []
    assert post("close", ada).json()["state"] == "awaiting_signature"
    assert post("sign", ada).status_code == 400
    assert post("sign", bob, close_ids=[7]).status_code == 409
    assert post("sign", bob, close_ids=[1]).json()["state"] == "closed"
    assert api.get(f"{API}/pack", headers=eve).content == books.pack()
    assert [month["state"] for month in api.get("/api/periods", headers=eve).json()] == ["open", "closed"]
    assert post("reopen", bob, reason="Restated.").json()["state"] == "open"

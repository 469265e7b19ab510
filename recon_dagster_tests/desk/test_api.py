from recon_dagster_tests.desk.visitor import HEADER, Visitor, add_account

EMAIL = "Swap with Alder Water plc for value 5 December 2025.\n\nMurex 41200032, PV EUR (27,500.50)\n"


def test_cases_are_listed_read_and_decided(desk, ids):
    listed = desk.get("/api/cases", params={"sort": "cash", "size": 2}).json()
    assert listed["total"] == 3
    assert [(case["subject"], case["cash"]) for case in listed["cases"]] == [
        ("rent", "1000"),
        ("fees", "2.5"),
    ]
    story = desk.get(f"/api/cases/{ids['fees']}").json()
    assert story["figures"] == {"ours": "5", "theirs": "7.5"}
    assert story["sources"][0]["cells"] == ["fees", "5", "7.5"]
    address = f"/api/cases/{ids['fees']}/decisions"
    assert desk.post(address, json={"action": "accept"}).json() == {"detail": "Accept needs a reason."}
    assert desk.post(address, json={"action": "accept", "reason": "x", "revision": 9}).status_code == 409
    assert desk.post(address, json={"action": "accept", "reason": "x", "by": "someone"}).status_code == 422
    decided = desk.post(address, json={"action": "accept", "reason": "Fee.", "revision": story["revision"]})
    assert decided.json()["state"] == "accepted"


def test_a_misspelt_filter_or_id_is_an_error(desk):
    assert desk.get("/api/cases?severty=minor").status_code == 422
    assert desk.get("/api/cases?workflow=leger").status_code == 404
    assert desk.get("/api/cases/NOPE").status_code == desk.get("/api/uploads/nope").status_code == 404


def test_an_upload_is_polled_until_done(books, desk):
    files = [("files", ("b.csv", HEADER + "tax,1,2\n")), ("files", ("c.csv", ""))]
    started = desk.post("/api/uploads", data={"folder": "toy"}, files=files)
    assert (started.status_code, started.json()["state"]) == (202, "reading")
    books.settle()
    upload = desk.get(f"/api/uploads/{started.json()['id']}").json()
    assert upload["state"] == "done"
    assert [file["state"] for file in upload["files"]] == ["loaded", "refused"]
    assert [(result["label"], result["open_cases"]) for result in upload["results"]] == [("tax", 1)]


def test_a_browser_s_session_reads_the_api_but_does_not_write(books, desk, ids):
    add_account(books, "ada")
    desk.sign_in("ada")
    assert desk.get("/api/cases").status_code == 200
    assert desk.post(f"/api/cases/{ids['fees']}/decisions", json={"action": "accept"}).status_code == 401


def test_the_reference_names_every_route_and_loads_nothing_from_outside(desk):
    routes = desk.get("/openapi.json").json()["paths"]
    page = desk.open("/docs")
    assert page.texts("//h2/code") == [path for path, methods in routes.items() for _ in methods]
    assert "/api/extract" in routes
    assert all(link.startswith(("/", "#")) for link in page.tree.xpath("//@src | //@href"))


def test_an_e_mail_is_extracted_from_a_form_or_a_body_and_nothing_is_stored(office):
    (office.home / "reference" / "counterparties.csv").write_text(
        "legal_entity,name\nALDER,Alder Water plc\n"
    )
    desk = Visitor(office)
    as_form = desk.post("/api/extract", files={"file": ("../mail.txt", EMAIL)})
    (item,) = as_form.json()["items"]
    assert (item["trade_id"], item["pv"], item["legal_entity"]) == (41200032, -27500.5, "ALDER")
    assert as_form.headers["recon-findings"] == ""
    text = {"content-type": "text/plain; charset=utf-8"}
    assert desk.post("/api/extract", content=EMAIL, headers=text).json() == as_form.json()
    stranger = desk.post("/api/extract", content=EMAIL.replace("Alder", "Birch"), headers=text)
    assert stranger.headers["recon-findings"] == "unknown_counterparty"
    assert desk.post("/api/extract", json={"email": EMAIL}).status_code == 415
    assert "empty" in desk.post("/api/extract", headers=text).json()["detail"]
    assert not office.workspace.warehouse.path.exists()

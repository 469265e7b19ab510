import pytest

from recon_dagster.desk.work.uploads import safe_name
from recon_dagster_tests.desk.visitor import HEADER, Visitor

FEES_AGREE = (HEADER + "fees,5,5\n").encode()


def inbox_files(office):
    return sorted(path.relative_to(office.home).as_posix() for path in office.home.glob("inbox/**/*.*"))


def test_an_upload_is_followed_to_its_result(books, desk):
    page = desk.submit("/uploads", files={"toy": ("fix.csv", FEES_AGREE)})
    assert page.texts("//h1") == ["Reading…"]
    assert desk.runner.wakes == 1
    books.settle()
    page = desk.open(page.response.url.path)
    assert page.texts("//h1") == ["Compared: no open case"]
    assert page.texts("//table[contains(@class, 'cases')]//td[last()]") == ["Closed"]
    assert not page.tree.xpath("//meta[@http-equiv]")
    assert books.audit_fault() is None


def test_a_refused_upload_lands_on_its_reason(books, desk):
    address = desk.submit("/uploads", files={"toy": ("wrong.csv", b"")}).response.url.path
    books.settle()
    page = desk.open(address)
    assert page.texts("//h1") == ["Refused"]
    assert "wrong.csv: the file is empty" in page.text


def test_a_repeated_upload_leads_to_the_results_that_it_repeats(books, desk):
    for _ in range(2):
        address = desk.submit("/uploads", files={"toy": ("fix.csv", FEES_AGREE)}).response.url.path
        books.settle()
    page = desk.open(address)
    assert "The same bytes as delivery 2" in page.text
    assert page.subjects == ["fees"]


def test_files_apply_in_the_order_in_which_they_were_sent(books, desk):
    files = [("toy", ("z.csv", (HEADER + "fees,5,9\n").encode())), ("toy", ("a.csv", FEES_AGREE))]
    desk.submit("/uploads", files=files)
    books.settle()
    assert books.column("SELECT gap FROM toy_gaps WHERE partition_key = 'fees'") == [0]


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("Relevé 2026-03 (2).xlsx", "Relevé 2026-03 (2).xlsx"),
        ("../../recon.toml", "recon.toml"),
        ("C:\\Users\\ada\\a.csv", "a.csv"),
        ("..", "unnamed"),
        (".hidden.csv", "hidden.csv"),
        ("a\0b:c\n.csv", "a_b_c_.csv"),
        ("NUL.csv", "_NUL.csv"),
        ("é" * 300 + ".csv", "é" * 98 + ".csv"),
    ],
)
def test_a_name_is_never_a_path(given, stored):
    assert safe_name(given) == stored


def test_an_upload_stays_inside_its_folder(books, desk):
    desk.submit("/uploads", files={"toy": ("../../a.csv", FEES_AGREE)}, subfolder="../..")
    assert inbox_files(books) == ["inbox/toy/-/a.csv"]
    assert "There is no folder" in desk.submit("/uploads", files={"../reference": ("a.csv", b"x")}).text


def test_an_upload_that_would_lose_a_file_is_refused_whole(books, desk):
    desk.submit("/uploads", files={"toy": ("a.csv", FEES_AGREE)})
    for names, fault in [
        ("b.csv a.csv", "still waiting"),
        ("b.csv B.csv", "Rename one"),
        ("b.part", "temporary"),
    ]:
        assert fault in desk.submit("/uploads", files=[("toy", (name, b"x")) for name in names.split()]).text
    assert "Choose at least one file" in desk.submit("/uploads").text
    assert inbox_files(books) == ["inbox/toy/a.csv"]


def test_an_upload_past_the_limit_is_refused_even_if_it_does_not_state_its_size(toy):
    toy.configure("[desk]\nmax_upload_mb = 1")
    desk = Visitor(toy)
    stated = desk.build_request("POST", "/api/uploads", data={"folder": "toy"}, files={"files": b"x" * 2**20})
    refusal = desk.send(stated)
    assert refusal.status_code == 413
    assert "max_upload_mb" in refusal.json()["detail"]
    kind = {"Content-Type": stated.headers["Content-Type"]}
    assert desk.post("/api/uploads", content=iter([stated.read()]), headers=kind).status_code == 413
    assert not [path for path in toy.workspace.inbox.rglob("*") if path.is_file()]


def test_a_delivery_is_withdrawn_from_the_page(books, desk):
    assert "Withdrew a.csv" in desk.submit("/deliveries/1/withdrawal", reason="Last month's file.").text
    books.settle()
    assert books.cases() == []

import pytest

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.desk.visitor import HEADER, Page, Visitor, add_account

MISTAKES = "//*[@id='mistakes']//li"


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("[casebook]\nsecond_persn = 1", "recon.toml: casebook.second_persn: there is no such setting"),
        ("[mail", "recon.toml is not valid TOML"),
    ],
)
def test_a_mistake_in_the_settings_is_named_on_every_page_until_it_is_mended(books, desk, ids, toml, named):
    books.configure(toml)
    for address in ("/", "/cases", f"/cases/{ids['fees']}", "/outbox", "/uploads"):
        page = desk.open(address)
        assert page.status == 200
        assert named in page.texts(MISTAKES)[0]
    # With the default settings, no second person would be asked for.
    refused = desk.decide(ids["fees"], "accept", reason="Known.")
    assert (refused.status, refused.texts("//details[@open]//textarea")) == (400, ["Known."])
    books.configure("")
    assert desk.open("/").texts(MISTAKES) == []
    assert len(books.cases()) == 3


def test_a_mistake_in_any_workflows_profile_is_named(office):
    for name in WORKFLOWS:
        (office.workspace.reference / name).mkdir(parents=True, exist_ok=True)
        (office.workspace.reference / name / f"{name}-bank.toml").write_text("colums = 1")
    said = Visitor(office).open("/").texts(MISTAKES)
    for name, line in zip(WORKFLOWS, said, strict=True):
        assert f"{name}-bank.toml" in line
        assert "colums" in line


def test_a_failure_shows_only_while_its_work_is_undone(books, desk):
    books.drop("toy/b.csv", HEADER + "fees,5,5\n")
    desk.runner.failure = "The disk is full."
    assert "The disk is full." in desk.open("/cases").text
    books.settle()  # as Dagster's daemon or `recon run` would
    assert "failed" not in desk.open("/cases").text


def test_run_now_returns_to_the_page_that_it_was_pressed_on(desk):
    address, fields = desk.open("/").form("//form[button='Run now']")
    for referer, page in (("/cases?q=fees", "/cases?q=fees"), ("//example.com/", "/")):
        headers = {"Referer": f"http://127.0.0.1:8000{referer}"}
        assert (
            desk.post(address, data=fields, headers=headers, follow_redirects=False).headers["location"]
            == page
        )
    assert desk.runner.wakes == 2


def test_a_form_sent_without_a_sign_in_leads_back_to_its_page(books, ids):
    add_account(books, "ada")
    own = f"/cases/{ids['fees']}"
    page = Page(Visitor(books).post(own, headers={"Referer": f"http://127.0.0.1:8000{own}"}))
    assert "Your sign-in had ended, so nothing was recorded." in page.text
    assert page.tree.xpath("//*[@name='then']/@value") == [own]


def test_refusals_use_the_words_on_the_page(desk, ids):
    assert "Book needs a reason." in desk.decide(ids["fees"], "book", value="CC-7").text
    assert "Sort: Input should be" in desk.open("/cases?sort=1").text

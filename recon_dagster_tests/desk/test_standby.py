import pytest

from recon_dagster.desk.serving import standby


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(standby, "_PATIENCE_SECONDS", 0.05)


def test_pages_answer_with_the_last_commit_while_a_run_is_writing(books, desk, ids):
    for accepted, left in (("fees", ["rent", "Société"]), ("rent", ["Société"])):
        books.decide(ids[accepted])
        with books.workspace.warehouse.transaction() as db:
            db.execute("UPDATE cases SET subject = subject || ' (half written)'")
            page = desk.open("/cases?sort=cash")
            assert page.subjects == left
            assert "as last saved" in page.text
            for address in ("/", f"/cases/{ids['fees']}", "/outbox", "/api/cases", "/reports/toy.xlsx"):
                assert desk.get(address).status_code == 200
            db.execute("UPDATE cases SET subject = replace(subject, ' (half written)', '')")
    assert "as last saved" not in desk.open("/cases").text


def test_a_decision_never_goes_to_the_copy(books, desk, ids):
    books.configure("[warehouse]\nlock_timeout_seconds = 0.05")
    with books.workspace.warehouse.transaction():
        page = desk.decide(ids["fees"], "accept", reason="Bank fee.")
    assert page.status == 503
    assert page.texts("//details[@open]//textarea") == ["Bank fee."]
    assert len(books.cases()) == 3

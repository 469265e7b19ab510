from dataclasses import replace

import pytest

from recon_dagster_tests.desk.visitor import HEADER, Page, Visitor
from recon_dagster_tests.support.toy import workflow


@pytest.fixture
def write_to(monkeypatch):
    made = workflow.finding

    def set_recipient(address):
        def finding(*given):
            found = made(*given)
            return replace(found, messages=[replace(found.messages[0], recipient=address)])

        monkeypatch.setattr(workflow, "finding", finding)

    return set_recipient


def test_a_message_without_a_recipient_asks_for_one_and_goes_once(toy, write_to):
    write_to("")
    toy.drop("toy/a.csv", HEADER + "fees,5,7\n")
    toy.settle()
    desk = Visitor(toy)
    address, fields = desk.open("/outbox").form("//form[input[@name='address'][@required]]")
    for typed in ("", "the bank"):
        refused = Page(desk.post(address, data=fields | {"action": "resend", "address": typed}))
        assert "'Gap on fees' needs an e-mail address" in refused.text
    desk.post(address, data=fields | {"action": "resend", "address": "bank@example.com"})
    toy.settle()
    write_to("Bank@example.com")  # as if the address had been added to a reference file
    toy.drop("toy/b.csv", HEADER + "fees,5,7\ncash,1,1\n")
    toy.settle()
    assert toy.column("SELECT state FROM messages") == ["written"]
    (written,) = toy.workspace.outbox.glob("*.eml")
    assert "To: bank@example.com" in written.read_text()
    assert toy.audit_fault() is None


def test_an_approval_starts_a_run_even_where_dagster_is_named(books):
    books.configure('[desk]\ndagster_url = "http://127.0.0.1:3000"')
    books.execute("UPDATE messages SET state = 'held'")
    desk = Visitor(books)
    desk.submit(
        "/outbox", action="approve", selected=desk.open("/outbox").tree.xpath("//*[@data-tick]/@value")
    )
    assert desk.runner.wakes == 1

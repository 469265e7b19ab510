"""What is signed for in a ledger account's month."""

import pytest

from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.periods.conftest import APRIL, Books, copy_of

LEDGERS = {"ledgers": WORKFLOWS["ledgers"]}
ALDER = ("2025-04-02", "INV-1001", "Alder Joinery", 500)
CEDAR = ("2025-04-30", "INV-1003", "Cedar Ltd", 75)
ELM = ("2025-04-30", "INV-7001", "Elm Foods", 10)


def deliver(books, ours, theirs, opening=1000):
    for (number,) in map(dict.values, books.sql("SELECT delivery_id FROM deliveries WHERE state = 'loaded'")):
        assert books.recon("deliveries", "withdraw", number, "--reason", "Restated.").returncode == 0
    for side, name, rows in (("ours", "Name", ours), ("theirs", "Counterparty", theirs)):
        text, balance = f"Date,Reference,{name},Amount,Currency,Balance\n", opening
        for day, reference, party, amount in rows:
            balance += amount
            text += f"{day},{reference},{party},{amount}.00,USD,{balance}.00\n"
        books.drop(f"ledgers/bank/{side}/{side}.csv", text)
    books.settle(send=False)


@pytest.fixture(scope="module")
def closed_account(tmp_path_factory):
    books = Books(tmp_path_factory.mktemp("account") / "home", LEDGERS)
    deliver(books, [ALDER, CEDAR, ELM], [ALDER, CEDAR])
    books.close()
    return books.home


@pytest.fixture
def account(closed_account, tmp_path):
    return copy_of(closed_account, tmp_path, LEDGERS)


@pytest.mark.parametrize(
    ("first", "last", "opening", "cash"),
    [
        (ALDER, [ELM], 71000, 70000),
        ((*ALDER[:2], "Somebody Else", 500), [ELM], 1000, None),
        (ALDER, [], 1000, 10),
    ],
    ids=["opening balance", "counterparty", "carried entry"],
)
def test_files_that_are_replaced_with_other_content_are_a_change(account, first, last, opening, cash):
    deliver(account, [first, CEDAR, *last], [first, CEDAR], opening)
    assert [case["cash"] for case in account.changes()] == [cash]


def test_files_that_stop_short_block_until_the_account_is_carried(account):
    (part,) = account.status()["workflows"]
    assert [(own["theirs"], own["is_short"]) for own in part["reach"]] == [("2025-04-30", False)]
    assert "files_stop_short" in account.blockers("2025-05")
    (reach,) = account.status("2025-05")["workflows"][0]["reach"]
    account.period("carry", "2025-05", reach["id"], "--reason", "Dormant.", "--by", "ada")
    assert "files_stop_short" not in account.blockers("2025-05")
    assert "ada: Dormant." in account.period("status", "2025-05")
    assert "files_stop_short" in account.blockers("2025-06")
    assert "stop before" not in account.period("status", APRIL)
    assert account.audit_fault() is None

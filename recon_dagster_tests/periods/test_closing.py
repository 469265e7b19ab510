import csv
import io
import zipfile
from datetime import timedelta

import pytest

from recon_dagster.core import clock
from recon_dagster.workspace.accounts import Accounts
from recon_dagster_tests.periods.conftest import (
    APPLE,
    APRIL,
    HEADER,
    NESTLE,
    NESTLE_SHORT,
    SHELL,
    TOYOTA,
    TOYOTA_SHORT,
)


def carry(books):
    books.period("carry", APRIL, "--all", "--reason", "Asked.")


def tokens(books, *names):
    accounts = Accounts(books.workspace)
    for name in names:
        accounts.add(name, "analyst", None, "admin")
    return [{"RECON_TOKEN": accounts.issue_token(name, "test", "admin")} for name in names]


def test_a_month_holds_the_results_and_cases_of_its_business_dates(books):
    status = books.status()
    (part,), (blocker,) = status["workflows"], status["blockers"]
    assert (status["period"], status["state"], part["compared"], part["matched"]) == (APRIL, "open", 2, 1)
    assert [result["label"] for result in part["results"]] == ["NESTLE", "APPLE"]
    assert part["open"] == [{"cases": 1, "cash": "400", "currency": "CHF", "age_days": "0-30", "carried": 0}]
    assert (blocker["kind"], blocker["cases"]) == ("open_case", [books.case("NESTLE")["id"]])
    assert "not carried forward" in books.period("close", APRIL, code=2)
    assert books.sql("FROM period_closes") == []


def test_a_case_is_carried_with_a_reason_for_one_month_and_on_its_figures(books):
    case_id = books.case("NESTLE")["id"]
    assert "needs a reason" in books.period("carry", APRIL, case_id, code=2)
    assert "cannot be carried" in books.period(
        "carry", APRIL, books.case("TOYOTA")["id"], "--reason", "x", code=2
    )
    books.period("carry", APRIL, case_id.lower(), "--reason", "Asked.")
    assert books.blockers() == []
    assert books.status("2025-05")["blockers"][0]["count"] == 2
    books.deliver("custody", APPLE, NESTLE_SHORT.replace("700,1300", "800,1200"), TOYOTA_SHORT, SHELL)
    books.settle(send=False)
    assert books.blockers() == ["open_case"]


@pytest.mark.parametrize(
    ("name", "content", "blocker"),
    [
        ("dividends/custody/broken.csv", "not,a\ntable,ofours\n", "refused_delivery"),
        ("lost.csv", HEADER + APPLE, "refused_delivery"),
        ("dividends/custody/more.csv", HEADER + APPLE, "open_question"),
    ],
)
def test_a_file_blocks_until_it_is_read_and_then_if_it_is_in_doubt(books, name, content, blocker):
    carry(books)
    books.drop(name, content)
    assert books.blockers() == ["pending_work"]
    books.settle(send=False)
    assert books.blockers() == [blocker]
    carry(books)
    books.period("close", APRIL, code=2)


def test_a_question_about_a_later_month_does_not_block(books):
    carry(books)
    books.drop("dividends/custody/more.csv", HEADER + SHELL)
    books.settle(send=False)
    assert books.blockers() == []
    assert "open_question" in books.blockers("2025-05")


def test_a_missing_delivery_blocks_and_so_does_a_change_of_settings(books):
    carry(books)
    rule = '{ folder = "dividends/custody", by = "00:00", pattern = "mt566*", days = ["mon"] }'
    books.configure(f"[casebook]\nexpected = [{rule}]")
    assert books.blockers() == ["pending_work"]
    books.settle(send=False)
    status = books.status()
    assert [blocker["kind"] for blocker in status["blockers"]] == ["missing_delivery"]
    assert status["workflows"][0]["expected"] == [
        {"files": "dividends/custody/mt566*", "days_due": 4, "days_delivered": 0}
    ]
    books.configure(f"[casebook]\nexpected = [{rule}]\n[dividends]\ntolerance = 1")
    assert books.blockers() == ["pending_work", "missing_delivery"]


def test_a_payment_within_its_grace_period_blocks_although_it_has_no_case(books, travel):
    travel("2025-05-01T10:00")
    books.configure("[dividends]\ngrace_business_days = 3")
    books.deliver("books", APPLE, NESTLE, TOYOTA, SHELL, "LATE,A1,USD,2025-04-30,10,0,10\n")
    books.settle(send=False)
    carry(books)
    assert books.blockers() == ["missing_delivery"]
    assert "month_not_ended" in books.blockers("2025-05")


def test_a_decision_blocks_until_it_is_confirmed_and_compared(books):
    books.configure('[casebook]\nsecond_person = { above = 1, currency = "CHF" }')
    carry(books)
    case_id = books.case("NESTLE")["id"]
    books.decide(case_id)
    assert books.blockers() == ["awaiting_confirmation"]
    books.decide(case_id, "confirm", by="bob")
    assert books.blockers() == ["pending_work"]
    books.settle(send=False)
    books.period("close", APRIL)
    (part,) = books.status()["workflows"]
    assert [(own["action"], own["cash"], own["currency"]) for own in part["decided"]] == [
        ("accept", "400", "CHF")
    ]


def test_a_month_with_nothing_delivered_is_closed_only_on_someones_word(books):
    assert books.blockers("2025-01") == ["nothing_delivered"]
    assert "Nothing was delivered" in books.period("status", "2025-01")
    books.period("close", "2025-01", "--reason", "Quiet.", code=2)
    assert "needs a reason" in books.period("close", "2025-01", "--nothing-due", code=2)
    books.period("close", "2025-01", "--nothing-due", "--reason", "No holding paid.")
    assert books.status("2025-01")["state"] == "closed"


def test_months_are_closed_so_that_each_movement_counts_once(closed):
    assert "First close 2025-05" in closed.period("close", "2025-06", code=2)
    closed.decide(closed.case("NESTLE")["id"])
    closed.settle(send=False)
    closed.close("2025-05")
    assert "out_of_order" not in closed.blockers("2025-07") + closed.blockers("2025-01")
    closed.period("reopen", APRIL, "--reason", "Another look.")
    assert "First reopen 2025-05" in closed.period("close", APRIL, code=2)


def test_mistakes_are_named(books):
    assert "is not a month" in books.period("status", "2025-13", code=2)
    assert "no workflow" in books.period("status", APRIL, "--workflow", "divi", code=2)
    for command in (["sign"], ["reopen", "--reason", "x"], ["pack"]):
        assert "is not closed" in books.period(*command, APRIL, code=2)


def test_with_accounts_it_takes_effect_when_another_person_signs(books):
    carry(books)
    ada, bob = tokens(books, "ada", "bob")
    assert "needs an analyst's token" in books.period("close", APRIL, code=2)
    books.period("close", APRIL, **ada)
    assert books.status()["state"] == "awaiting_signature"
    assert "awaits" in books.period("pack", APRIL, code=2)
    assert "a different person" in books.period("sign", APRIL, code=2, **ada)
    books.period("sign", APRIL, **bob)
    (close,) = books.status()["closes"]
    assert (close["state"], close["closed_by"], close["signed_by"]) == ("closed", "ada", "bob")
    assert "closed already" in books.period("close", APRIL, code=2, **ada)
    assert books.audit_fault() is None


def test_a_signature_is_refused_once_the_figures_have_changed(books):
    carry(books)
    ada, bob = tokens(books, "ada", "bob")
    books.period("close", APRIL, **ada)
    restated = APPLE.replace("1000,150,850", "2000,300,1700")
    books.deliver("books", restated, NESTLE, TOYOTA, SHELL)
    books.deliver("custody", restated, NESTLE_SHORT, TOYOTA_SHORT, SHELL)
    assert "in the inbox" in books.period("sign", APRIL, code=2, **bob)
    books.settle(send=False)
    assert "have changed since ada closed" in books.period("sign", APRIL, code=2, **bob)
    assert books.blockers() == ["changed_before_signature"]
    books.period("close", APRIL, **ada)
    books.period("sign", APRIL, **bob)
    assert [close["state"] for close in books.status()["closes"]] == ["withdrawn", "closed"]
    assert books.changes() == []


def test_closes_survive_a_restore_and_a_changed_one_is_noticed(closed, tmp_path):
    pack, status = closed.pack(), closed.status()
    assert closed.recon("backup", "--whole", "--to", tmp_path / "backup").returncode == 0
    elsewhere = type(closed)(tmp_path / "elsewhere", closed.workflows, laid_out=True)
    assert elsewhere.recon("restore", tmp_path / "backup").returncode == 0
    assert (elsewhere.pack(), elsewhere.status()) == (pack, status)

    elsewhere.execute("UPDATE period_closes SET closed_by = 'eve'")
    assert "Close 1 of dividends is not as the trail has it" in elsewhere.recon("audit", "verify").stdout
    closed.workspace.archive.path(status["closes"][0]["record"]).unlink()
    assert "lost close 1 (dividends, 2025-04)" in closed.audit_fault()


def test_a_case_that_is_put_off_must_be_carried_and_the_pack_says_until_when(books, travel):
    case_id, until = books.case("NESTLE")["id"], clock.today() + timedelta(30)
    books.decide(case_id, "put_off", value=str(until))
    assert books.blockers() == ["open_case"]
    books.close()
    signed = books.status()["workflows"][0]
    assert signed["roll_forward"][0]["closing"] == {"cases": 1, "cash": "400"}
    assert books.case("NESTLE")["put_off_until"] == until
    with zipfile.ZipFile(io.BytesIO(books.pack())) as pack:
        (frozen,) = csv.DictReader(pack.read("dividends/tables/cases.csv").decode("utf-8-sig").splitlines())
        assert frozen["put_off_until"] == str(until)
        assert f"put off until {until}" in pack.read("summary.html").decode()
    assert case_id in books.status("2025-05")["blockers"][0]["cases"]
    travel(f"{until} 12:00")
    books.settle(send=False)
    assert (books.status()["workflows"][0], books.changes(), books.audit_fault()) == (signed, [], None)

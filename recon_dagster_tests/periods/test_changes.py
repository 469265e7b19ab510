import json
from datetime import timedelta

import pytest

from recon_dagster.core import clock
from recon_dagster.engine.plan import plan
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

RESTATED = APPLE.replace("1000,150,850", "2000,300,1700")


def restate(books, apple):
    books.deliver("books", apple, NESTLE, TOYOTA, SHELL)
    books.deliver("custody", apple, NESTLE_SHORT, TOYOTA_SHORT, SHELL)
    books.settle(send=False)


def custody_sends(books, nestle):
    books.deliver("custody", APPLE, nestle, TOYOTA_SHORT, SHELL)
    books.settle(send=False)


def test_a_correction_leaves_the_pack_as_it_was_and_opens_one_case(closed):
    pack, signed, before = closed.pack(), closed.status()["workflows"][0], closed.cases()
    restate(closed, RESTATED)
    (case,) = [case for case in closed.cases() if case not in before]
    assert (case["kind"], case["subject"], case["cash"]) == ("changed_after_close", "APPLE", 850)
    assert (
        case["summary"] == "Since 2025-04 was closed, our amount of A1 went from 850.00 USD to 1,700.00 USD."
    )
    assert "The close of 2025-04" in closed.recon("cases", case["id"]).stdout
    assert closed.pack() == pack
    assert closed.status()["workflows"][0] == signed | {"changed_after_close": [case["id"]]}
    assert case["id"] in closed.status("2025-05")["blockers"][0]["cases"]
    restate(closed, APPLE)
    assert closed.changes() == []


def test_a_late_event_is_a_change_until_the_month_is_reopened(closed):
    first = closed.pack()
    late = "LATE,A1,USD,2025-04-02,10,0,10\n"
    closed.deliver("books", late)
    closed.deliver("custody", late)
    closed.settle(send=False)
    assert [case["subject"] for case in closed.changes()] == ["LATE"]
    assert "needs a reason" in closed.period("reopen", APRIL, code=2)
    closed.period("reopen", APRIL, "--reason", "A late event.")
    assert (closed.changes(), closed.status()["state"]) == ([], "open")
    assert "Name one of its closes: 1" in closed.period("pack", APRIL, code=2)
    closed.close()
    assert [close["state"] for close in closed.status()["closes"]] == ["reopened", "closed"]
    assert closed.pack("--close", "1") == first != closed.pack()
    assert closed.audit_fault() is None


def test_a_carried_item_may_clear_but_not_change_again(closed):
    custody_sends(closed, NESTLE)
    assert (closed.changes(), closed.case("NESTLE")["state"]) == ([], "closed")
    francs = closed.status("2025-05")["workflows"][0]["roll_forward"][0]
    assert [francs[name]["cash"] for name in ("opening", "cured", "closing")] == ["400", "400", "0"]
    custody_sends(closed, NESTLE_SHORT.replace("700,1300", "400,1600"))
    assert [case["subject"] for case in closed.changes()] == ["NESTLE"]


def test_a_carried_item_that_grows_is_a_change(closed):
    custody_sends(closed, NESTLE_SHORT.replace("700,1300", "800,1200"))
    assert [(case["subject"], case["cash"]) for case in closed.changes()] == [("NESTLE", 100)]


def test_a_carried_item_that_is_restated_beyond_its_difference_is_a_change(closed):
    restated = NESTLE.replace("2000,300,1700", "9000,300,8700")
    closed.deliver("books", APPLE, restated, TOYOTA, SHELL)
    custody_sends(closed, restated)
    assert [(case["subject"], case["cash"]) for case in closed.changes()] == [("NESTLE", 7400)]


@pytest.mark.parametrize("figures", [("2000,300,1700", "9000,7400,1600"), ("04-28", "04-29")])
def test_a_carried_item_whose_net_clears_as_other_figures_are_restated_is_a_change(closed, figures):
    restated = NESTLE.replace(*figures)
    closed.deliver("books", APPLE, restated, TOYOTA, SHELL)
    custody_sends(closed, restated)
    assert [case["subject"] for case in closed.changes()] == ["NESTLE"]


def test_a_carried_item_may_shrink_and_a_missing_payment_come_late(books):
    due = "DUE,A1,USD,2025-04-02,100,15,85\n"
    books.deliver("books", due)
    books.settle(send=False)
    books.close()
    custody_sends(books, NESTLE.replace("300,1700", "500,1500") + due.replace("04-02", "05-06"))
    assert (books.case("NESTLE")["cash"], books.case("DUE", "missing_record")["state"]) == (200, "closed")
    assert books.changes() == []


def test_a_carried_item_that_both_sides_withdraw_is_a_change(closed):
    for number in (1, 2):
        assert closed.recon("deliveries", "withdraw", number, "--reason", "In error.").returncode == 0
    closed.settle(send=False)
    assert sorted(case["subject"] for case in closed.changes()) == ["APPLE", "NESTLE"]


def test_what_a_reclaim_leaves_out_stays_open(books):
    value = f"1.00 {clock.today() + timedelta(90)}"
    books.decide(books.case("NESTLE")["id"], "reclaim_filed", value=value)
    books.settle(send=False)
    assert books.blockers() == ["open_case"]
    assert [case["cash"] for case in books.status()["workflows"][0]["open_cases"]] == ["399"]

    def moved(period):
        (part,) = books.status(period)["workflows"]
        francs = {name: own["cash"] for name, own in part["roll_forward"][0].items() if name != "currency"}
        return {name: cash for name, cash in francs.items() if cash != "0"}

    assert moved(APRIL) == {"raised": "400", "decided": "1", "closing": "399"}
    assert [own["cash"] for own in books.status()["workflows"][0]["decided"]] == ["1"]
    books.close()
    refund = "NESTLE,A1,CHF,2025-06-02,,,1,reclaim\n"
    books.drop("dividends/custody/june.csv", HEADER.replace("\n", ",Type\n") + refund)
    books.settle(send=False)
    assert moved("2025-05") == {"opening": "399", "closing": "399"}


def test_an_accepted_difference_that_is_corrected_is_a_change(books):
    books.decide(books.case("NESTLE")["id"])
    books.settle(send=False)
    books.close()
    custody_sends(books, NESTLE)
    assert [case["subject"] for case in books.changes()] == ["NESTLE"]


def test_an_expected_reclaim_that_arrives_in_parts_is_no_change(books):
    books.decide(books.case("NESTLE")["id"], "reclaim_filed", value=str(clock.today() + timedelta(90)))
    books.settle(send=False)
    books.close()
    for day, amount in (("2025-06-02", 100), ("2025-07-01", 300)):
        refund = f"NESTLE,A1,CHF,{day},,,{amount},reclaim\n"
        books.drop(f"dividends/custody/{day}.csv", HEADER.replace("\n", ",Type\n") + refund)
        books.settle(send=False)
        assert books.changes() == []
    assert books.sql("SELECT state, received FROM dividend_reclaims") == [{"state": "paid", "received": 400}]


def test_decisions_settings_and_later_months_change_nothing(closed):
    assert plan(closed.workspace) == []
    closed.decide(closed.case("NESTLE")["id"])
    closed.configure("[dividends]\ntolerance = 2")
    closed.deliver("custody", SHELL, TOYOTA, NESTLE_SHORT, APPLE)
    closed.settle(send=False)
    assert [
        case for case in closed.cases(include_settled=True) if case["kind"] == "changed_after_close"
    ] == []


@pytest.mark.pipeline
def test_dagster_finds_changes_and_checks_a_months_blockers(closed):
    import dagster as dg

    closed.deliver("custody", RESTATED, NESTLE_SHORT, TOYOTA_SHORT, SHELL)
    succeeded, said = closed.run()
    assert succeeded and "casebook_review" in said
    assert len(closed.changes()) == 1

    definitions = closed.definitions()
    graph = definitions.resolve_asset_graph()
    closes, changes = (graph.get(dg.AssetKey(name)) for name in ("period_closes", "changes_after_close"))
    assert dg.AssetKey("breaks_found") in closes.parent_keys & changes.parent_keys
    assert (closes.child_keys, changes.child_keys) == ({changes.key}, set())
    job = definitions.resolve_job_def("casebook_month_end")
    checks = [
        job.execute_in_process(partition_key=key).get_asset_check_evaluations() for key in (APRIL, "2025-05")
    ]
    assert [check.passed for (check,) in checks] == [True, False]
    sensor = definitions.resolve_sensor_def("casebook_month_end_sensor")
    tick = sensor(dg.build_sensor_context())
    assert [request.partition_key for request in tick.run_requests] == [APRIL]
    assert sensor(dg.build_sensor_context(cursor=tick.cursor)).run_requests == []
    assert json.loads(closed.period("--json"))[-1]["state"] == "closed"

"""From a delivered statement to hand-over, through the warehouse."""

import json

import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.engine.intake.withdrawals import withdraw
from recon_dagster.workers import commands
from recon_dagster.workers.standin.faults import Fault
from recon_dagster.workers.standin.server import Response
from recon_dagster_tests.released.workspace import stored_rows, unpack
from recon_dagster_tests.workers.support import (
    AGREED,
    DAYS,
    PERIOD,
    QUICK,
    billed,
    case,
    decide,
    deliver,
    kinds,
    refresh,
    statement,
    status,
)

PROJECT = "awaiting_clarification"
ONE_MORE_DAY = {"ORME Zoé": (11, 4400)}


def test_a_project_that_agrees_is_handed_over_with_its_ids_and_its_evidence(office):
    deliver(office)
    assert (status(office), kinds(office), office.sql("FROM messages")) == ("passed", [], [])
    (row,) = office.sql("FROM billing_handover WHERE name = 'Zoé Orme'")
    ids = ("project_id", "company_id", "contact_id", "resource_id", "delivery_ids", "timesheet_ids")
    assert [row[name] for name in ids] == ["1", "1", "1", "3", ["3"], ["3"]]
    assert (row["billable_days"], row["billable_cost"], row["timesheet_states"]) == (10, 4000, ["validated"])
    archive = office.workspace.archive
    answer = json.loads(archive.path(office.column("SELECT sha256 FROM fetches")[0]).read_bytes())
    responses = [archive.path(call["sha256"]).read_bytes() for call in answer["responses"]]
    assert len(responses) == 8
    assert any(b"regular_1" in response for response in responses)
    assert not any(b"stand-in" in path.read_bytes() for path in archive.root.rglob("*") if path.is_file())


def test_a_correction_in_words_holds_the_invoice_until_a_person_has_read_it(office):
    lines = "".join(f"{name}  {days}j  {cost}\n" for name, (days, cost) in AGREED.items())
    office.drop(f"workers/{PERIOD}/statement.txt", f"- Atlas\n{lines}\nCorrection: Zoé did 9 days.\n")
    office.settle()
    assert (kinds(office), billed(office)) == ([PROJECT, "unread_text"], {})
    decide(office, "unread_text", reason="That was about September.")
    assert (kinds(office), billed(office)["Zoé Orme"]) == ([], 4000)


def test_accepting_the_project_accepts_its_cases_and_reopening_takes_that_back(office, boond):
    boond.tenant.timesheet(boond.tenant.resources[0], PERIOD).state = "savedAndNoValidation"
    deliver(office, ONE_MORE_DAY)
    assert (kinds(office), billed(office)) == ([PROJECT, "draft_timesheet", "full_mismatch"], {})
    decide(office, PROJECT, reason="Agreed by phone.")
    assert (status(office), kinds(office), billed(office)["Zoé Orme"]) == ("accepted", [], 4000)
    assert office.column("SELECT count(*) FROM billing_handover WHERE reason = 'Agreed by phone.'") == [2]
    decide(office, PROJECT, "reopen")
    assert (len(kinds(office)), billed(office)) == (3, {})
    assert not office.audit_fault()


def test_hand_over_waits_for_every_case_and_bills_the_side_that_was_chosen(office, start_from):
    start_from(ONE_MORE_DAY | {"NOUVEAU Noé": (1, 300)})
    decide(office, "full_mismatch", "accept_client")
    assert (status(office), billed(office)) == (PROJECT, {})
    decide(office, "unmatched", "leave_out")
    assert kinds(office) == []
    assert billed(office).items() >= {"Zoé Orme": 4400, "NOUVEAU Noé": 0}.items()


def test_each_decision_says_beforehand_what_it_invoices(office, start_from):
    start_from(ONE_MORE_DAY | {"NOUVEAU Noé": (1, 300)})
    said = {row["kind"]: row["detail"]["effects"] for row in office.sql("FROM cases")}
    assert said["full_mismatch"] == {
        "accept": "This invoices BoondManager's 10 days for 4,000.00 EUR.",
        "accept_client": "This invoices the client's 11 days for 4,400.00 EUR.",
    }
    assert said["unmatched"]["accept"] == "This invoices the client's 1 day for 300.00 EUR."
    assert said["unmatched"]["leave_out"] == "This invoices nothing."
    assert said[PROJECT] == {"accept": "This invoices 21,500.00 EUR."}
    decide(office, PROJECT)
    assert (billed(office)["NOUVEAU Noé"], sum(billed(office).values())) == (300, 21500)


def test_accepting_a_project_never_invoices_a_misspelt_worker_twice(office, start_from):
    start_from({"ORME Zoé": None, "ORME Zoey": (10, 4000)})
    with pytest.raises(ReconError, match="would be invoiced twice"):
        decide(office, PROJECT)


def test_a_projects_case_is_open_again_once_the_project_is_held(office, start_from, boond):
    start_from(ONE_MORE_DAY)
    decide(office, PROJECT)
    boond.tenant.timesheet(boond.tenant.resources[0], PERIOD).state = "rejected"
    refresh(office)
    assert (kinds(office), billed(office)) == ([PROJECT, "rejected_timesheet"], {})


def test_a_timesheet_that_awaits_validation_holds_the_project_until_a_person_accepts_it(office, boond):
    boond.tenant.timesheet(boond.tenant.resources[0], PERIOD).state = "waitingForValidation"
    deliver(office)
    (held,) = office.cases()
    assert ("Anaïs Le Saule: Timesheet 1 is not validated" in held["summary"], billed(office)) == (True, {})
    decide(office, PROJECT)
    assert (status(office), len(billed(office))) == ("accepted", 3)


def test_a_wrong_link_disturbs_no_other_project_and_can_be_undone(office, boond):
    other = boond.tenant.add_project("Borée")
    boond.tenant.enter(boond.tenant.assign(boond.tenant.resources[2], other, 400), DAYS[10:12])
    deliver(office)
    office.drop(f"workers/{PERIOD}/other.csv", "project,worker,days,cost\nVent du nord,ORME Zoé,2,800\n")
    office.settle()
    decide(office, "unknown_project", "link_project", value="1")
    assert (kinds(office), office.sql("FROM messages")) == (["same_project"], [])
    decide(office, "same_project", "unlink_project")
    decide(office, "unknown_project", "link_project", value="2")
    history = office.column("SELECT (project_id, event) FROM worker_billing_history ORDER BY position")
    assert (kinds(office), history) == ([], [("1", "handed_over"), ("2", "handed_over")])


def test_what_was_done_under_a_wrong_link_is_not_held_against_that_project(office):
    office.drop(f"workers/{PERIOD}/other.csv", "project,worker,days,cost\nVent du nord,ORME Zoé,2,800\n")
    office.settle()
    decide(office, "unknown_project", "link_project", value="1")
    assert office.column("SELECT state FROM messages") == ["held"]
    decide(office, PROJECT, "cancel")
    deliver(office)
    assert (kinds(office), sum(billed(office).values())) == (["same_project"], 21200)


def test_a_link_that_is_confirmed_lets_the_later_statement_count(office, start_from):
    start_from(ONE_MORE_DAY)
    deliver(office, project="Atlass")
    decide(office, "unknown_project", "link_project", value="1")
    decide(office, "same_project")
    assert (kinds(office), sum(billed(office).values())) == ([], 21200)


def test_accepting_a_project_does_not_get_round_the_second_person(office, start_from):
    start_from(ONE_MORE_DAY)
    office.configure(QUICK + '[casebook]\nsecond_person = { above = 100, currency = "EUR" }')
    assert office.decide(case(office, PROJECT)).state == "open"
    office.settle()
    assert billed(office) == {}
    decide(office, "full_mismatch", "confirm", by="bo")
    assert office.column("SELECT confirmed_by FROM billing_handover WHERE name = 'Zoé Orme'") == ["bo"]


@pytest.mark.parametrize(("above", "then"), [(21_000, "awaiting_clarification"), (22_000, "cancelled")])
def test_cancelling_an_invoice_needs_a_second_person_for_its_whole_amount(office, start_from, above, then):
    start_from(ONE_MORE_DAY)
    office.configure(QUICK + f'[casebook]\nsecond_person = {{ above = {above}, currency = "EUR" }}')
    decide(office, PROJECT, "cancel")
    assert status(office) == then


def test_handing_an_invoice_over_again_needs_a_second_person(office, start_from):
    start_from(ONE_MORE_DAY)
    office.configure(QUICK + '[casebook]\nsecond_person = { above = 21000, currency = "EUR" }')
    decide(office, PROJECT, "cancel")
    decide(office, PROJECT, "confirm", by="bo")
    deliver(office)
    decide(office, "changed_after_cancellation")
    assert billed(office) == {}
    decide(office, "changed_after_cancellation", "confirm", by="bo")
    assert len(billed(office)) == 3


def test_updating_one_worker_reads_that_timesheet_alone(office, start_from, boond):
    start_from(ONE_MORE_DAY)
    boond.tenant.enter(boond.tenant.deliveries[2], DAYS[10:11])
    boond.calls.clear()
    decide(office, "full_mismatch", "update")
    assert (status(office), kinds(office), billed(office)["Zoé Orme"]) == ("passed", [], 4400)
    assert [call.path for call in boond.calls if call.path.startswith("/times")] == ["/times-reports/3"]


def test_a_correction_holds_until_the_client_states_something_else(office, start_from):
    start_from(ONE_MORE_DAY)
    with pytest.raises(ReconError, match="is not days and a cost"):
        decide(office, "full_mismatch", "correct", value="10 4,000")
    decide(office, "full_mismatch", "correct", value="10 4000,00", reason="Their typo.")
    assert office.column("SELECT reason FROM billing_handover WHERE name = 'Zoé Orme'") == ["Their typo."]
    deliver(office, {"ORME Zoé": (12, 4800)})
    assert kinds(office) == [PROJECT, "changed_after_handover", "full_mismatch"]


def test_a_cancelled_invoice_comes_back_only_by_a_persons_choice(office, start_from, boond):
    start_from(ONE_MORE_DAY)
    decide(office, PROJECT, "cancel")
    boond.calls.clear()
    refresh(office)
    assert (status(office), kinds(office), billed(office), boond.calls) == ("cancelled", [], {}, [])
    decide(office, PROJECT, "reopen")
    assert kinds(office) == [PROJECT, "full_mismatch"]
    decide(office, PROJECT, "cancel")
    deliver(office)
    assert (kinds(office), billed(office)) == ([PROJECT, "changed_after_cancellation"], {})
    decide(office, "changed_after_cancellation")
    assert len(billed(office)) == 3


def test_a_change_after_hand_over_withdraws_it_even_if_both_sides_agree(office, start_from, boond):
    start_from()
    boond.tenant.enter(boond.tenant.deliveries[2], DAYS[10:11])
    deliver(office, ONE_MORE_DAY)
    assert (kinds(office), billed(office)) == ([PROJECT, "changed_after_handover"], {})
    assert office.column("SELECT recommendation FROM project_reconciliation") != ["auto_approve"]
    decide(office, "changed_after_handover")
    history = office.sql("SELECT event, billable_cost FROM worker_billing_history ORDER BY position")
    assert [tuple(row.values()) for row in history] == [
        ("handed_over", 21200),
        ("withdrawn", 21200),
        ("handed_over", 21600),
    ]


def test_a_hand_over_is_watched_for_a_while_and_an_outage_leaves_it_standing(office, boond, travel):
    travel("2025-11-03")
    deliver(office, {"ORME Zoé": None, "M0003": (10, 4000)})
    boond.faults = {Fault.DOWN}
    refresh(office)
    boond.faults, boond.overrides = set(), {"/resources": Response(500, b"")}  # it has the references
    refresh(office)
    assert office.column("SELECT event FROM worker_billing_history") == ["handed_over"]
    boond.overrides, boond.tenant.deliveries[0].price = {}, 601
    travel("2025-11-30")
    refresh(office)
    assert status(office) == "passed"
    travel("2025-11-10")
    refresh(office)
    assert (kinds(office), billed(office)) == ([PROJECT, "changed_after_handover", "cost_mismatch"], {})


def test_withdrawing_the_statement_withdraws_the_hand_over(office, start_from):
    start_from()
    withdraw(office.workspace, 1, "Sent in error.", "ada")
    office.settle()
    assert (kinds(office), billed(office)) == (["changed_after_handover"], {})


def test_a_later_statement_replaces_the_month_and_shows_whom_it_drops(office, start_from):
    start_from(ONE_MORE_DAY | {"NOUVEAU Noé": (1, 300)})
    deliver(office, project="ATLAS")
    assert (status(office), kinds(office)) == ("passed", [])
    assert office.column("SELECT dropped_workers FROM project_reconciliation") == [["NOUVEAU Noé"]]


def test_answers_about_names_are_remembered_next_month_and_can_be_forgotten(office, boond):
    misspelt = {"ORME Zoé": None, "ORME Zoey": (10, 4000)}
    deliver(office, misspelt, project="Atlass")
    office.decide(case(office, "unknown_project"), "link_project", value="1")
    refresh(office)  # it comes before the answer has been acted on, and must not undo it
    (asked,) = office.column("SELECT case_id FROM cases WHERE subject LIKE 'ORME Zoey%'")
    with pytest.raises(ReconError, match="neither days nor a delivery"):
        office.decide(asked, "link_worker", value="99")
    office.decide(asked, "link_worker", value="3")
    for delivery, days in zip(boond.tenant.deliveries, (12, 20, 10), strict=True):
        boond.tenant.enter(delivery, [day.replace(month=12) for day in DAYS[:days]])
    deliver(office, misspelt, project="Atlass", period="2025-12")
    assert office.column("SELECT status FROM project_reconciliation") == ["passed", "passed"]
    (link,) = [link for link in commands.links(office.workspace).document if link["kind"] == "project"]
    commands.forget(office.workspace, link["link_id"], "ada")
    refresh(office)
    assert (kinds(office).count("unknown_project"), billed(office)) == (2, {})


def test_a_check_asks_about_an_unknown_name_under_its_cases_id_until_it_is_linked(office, start_from):
    start_from({"ORME Zoé": None, "ORME Zoey": (10, 4000)})
    file = office.home / "statement.csv"
    file.write_text(statement({"ORME Zoé": None, "ORME Zoey": (10, 4000)}))
    (asked,) = commands.check(office.workspace, file, PERIOD).questions
    office.decide(asked.case_id("workers"), "link_worker", value="3")
    assert commands.check(office.workspace, file, PERIOD).agrees
    (link,) = office.sql("FROM worker_links JOIN answers ON link_id = answer_id")
    assert (link["project_id"], link["value"], link["label"]) == ("1", "3", "ORME Zoey is Zoé Orme")


def test_a_link_of_the_first_release_keeps_its_id(tmp_path):
    office = unpack(tmp_path)
    (before,) = stored_rows(tmp_path / "warehouse.duckdb", "FROM worker_links")
    assert {tuple(link.values()) for link in commands.links(office.workspace).document} == before
    assert office.column("SELECT answer_id FROM answers WHERE workflow = 'workers'") == [min(before)[0]]


def test_what_was_settled_under_the_first_releases_rules_stands(tmp_path, office):
    earlier = unpack(tmp_path / "earlier")
    settled = earlier.column("SELECT partition_key FROM worker_settled_months ORDER BY ALL")
    assert settled == earlier.column("SELECT DISTINCT partition_key FROM billing_handover ORDER BY ALL") != []
    office.drop(f"workers/{PERIOD}/a.csv", statement({"NOUVEAU Noé": (1, 300)}) + "Sous réserve de tout\n")
    office.settle()
    office.execute("INSERT INTO worker_settled_months SELECT partition_key, 1, [] FROM worker_statements")
    office.execute("INSERT INTO worker_acceptances_at_zero VALUES (1)")
    decide(office, "unmatched")
    assert (kinds(office), billed(office)["NOUVEAU Noé"]) == ([], 0)
    assert "Sous réserve de tout" in str(office.column("SELECT issues FROM project_reconciliation"))


def test_a_project_under_two_names_is_handed_over_once(office, start_from):
    start_from()
    deliver(office, project="PRJ1")
    assert office.column("SELECT status FROM project_reconciliation ORDER BY partition_key") == [
        "superseded",
        "passed",
    ]
    assert office.column("SELECT count(*) FROM billing_handover") == [3]
    office.drop("workers/2025-10/both.csv", statement() + "PRJ1,ORME Zoé,1,400\n")
    office.settle()
    assert "repeated_project" in kinds(office)
    assert billed(office) == {}


def test_an_outage_halts_and_keeps_earlier_figures_and_decisions(office, boond):
    boond.faults = {Fault.DOWN}
    deliver(office, ONE_MORE_DAY | {"NOUVEAU Noé": (1, 300)})
    assert (kinds(office), office.sql("FROM messages")) == (["halted"], [])
    assert set(office.column("SELECT status FROM worker_reconciliations")) == {"failed"}
    with pytest.raises(ReconError, match="not 'accept'"):
        decide(office, "halted")
    boond.faults = set()
    decide(office, "halted", "update")
    decide(office, "unmatched")
    boond.faults = {Fault.DOWN}
    refresh(office)
    assert kinds(office) == ["full_mismatch", "halted"]
    boond.faults = set()
    refresh(office)
    assert kinds(office) == [PROJECT, "full_mismatch"]
    assert len(office.sql("FROM messages")) == 1


def test_too_many_failed_workers_halt_the_project_and_silence_it(office, boond):
    boond.faults, boond.overrides["/times-reports/1"] = {Fault.NO_BULK_TIMES}, Response(500, b"")
    deliver(office, ONE_MORE_DAY)
    assert (kinds(office), office.sql("FROM messages")) == (["failed", "full_mismatch", "halted"], [])
    assert (
        "HTTP 500" in office.column("SELECT summary FROM cases WHERE case_id = ?", case(office, "failed"))[0]
    )
    decide(office, "failed")
    decide(office, "full_mismatch")
    assert (status(office), billed(office)) == ("halted", {})


def test_missing_credentials_are_a_case_and_rerun_reads_again(office, boond, monkeypatch):
    monkeypatch.delenv("BOOND_CLIENT_KEY")
    deliver(office)
    assert "set BOOND_CLIENT_KEY" in office.cases()[0]["summary"]
    monkeypatch.setenv("BOOND_CLIENT_KEY", boond.environment["BOOND_CLIENT_KEY"])
    commands.rerun(office.workspace, "atlas", PERIOD)
    office.settle()
    assert status(office) == "passed"
    with pytest.raises(ReconError, match="fits 0 workers"):
        commands.rerun(office.workspace, "atlas", PERIOD, "Nobody")

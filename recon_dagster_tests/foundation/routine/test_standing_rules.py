from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from recon_dagster.casebook.audit import Verified
from recon_dagster.casebook.cases import get_case
from recon_dagster.core.errors import ReconError
from recon_dagster.engine.cases import rule_figures
from recon_dagster.engine.cases.standing_rules import Terms, confirm_rule, end_rule, make_rule, scope_of
from recon_dagster_tests.foundation.routine.clerk import SECOND_PERSON, case_id
from recon_dagster_tests.support.toy import workflow as toy_workflow


def test_it_accepts_its_own_source_up_to_its_amount_and_none_of_that_agrees(clerk):
    office = clerk.office
    clerk.deliver({"a": 5, "large": "10.01", "post:a": 1})
    clerk.rule("a", 10, 100)
    clerk.deliver({"b": 10})
    office.settle()
    assert clerk.open() == {"large", "post:a"}
    assert {c["subject"]: c["rule"] for c in office.cases(True) if c["rule"]} == dict.fromkeys(
        "ab", "Small fees"
    )
    assert office.sql("SELECT DISTINCT verdict, matched FROM partitions") == [
        {"verdict": "gap", "matched": 0}
    ]
    assert office.column("SELECT partition_key FROM toy_cleared ORDER BY 1") == ["a", "b"]
    assert office.column("SELECT state FROM messages WHERE case_id = ?", case_id("b")) == ["withdrawn"]
    assert office.audit_fault() is None
    office.execute("UPDATE standing_rules SET monthly_cap = 1000; UPDATE decisions SET cash_at_stake = 0")
    assert "Standing rule 1 is not as" in office.audit_fault()
    assert "decision 1 is not as" in office.audit_fault()


def test_a_rule_for_shortfalls_accepts_no_surplus(clerk):
    clerk.deliver({"a": -5, "b": -5, "surplus": 5})
    assert "where theirs is lower" in clerk.rule("a", 10, 100).words
    clerk.deliver({"b": 5, "c": -5})
    assert clerk.open() == {"b", "surplus"}
    clerk.rule("b", 5, 5)
    assert len(clerk.open()) == 1


def test_a_stored_rule_without_a_direction_goes_on_accepting_both(clerk):
    clerk.deliver({"a": -5})
    clerk.rule("a", 10, 15)
    clerk.office.execute("UPDATE standing_rules SET direction = NULL")
    clerk.deliver({"b": 5, "c": -5})
    clerk.deliver({"d": 5})
    assert clerk.open() == {"d"}
    with pytest.raises(ReconError, match="End it first"):
        clerk.rule("d", 10, 100)


def test_it_leaves_what_is_not_plainly_its_own(clerk, monkeypatch):
    changes = {
        "dollars": {"currency": "USD"},
        "no-currency": {"currency": None},
        "no-cash": {"cash": None},
        "more-at-stake": {"cash": 9},
        "not-plain": {"difference": None},
        "tax": {"cause": "tax"},
    }
    finding = toy_workflow.finding
    monkeypatch.setattr(
        toy_workflow,
        "finding",
        lambda row, gap: replace(finding(row, gap), **changes.get(row["account"], {})),
    )
    clerk.deliver({"a": 5})
    clerk.rule("a", 10, 100)
    clerk.deliver(dict.fromkeys([*changes, "plain"], 5))
    assert clerk.open() == set(changes)


def test_it_answers_no_question_and_waits_while_one_holds_the_result(clerk, monkeypatch):
    clerk.deliver({"a": 5})
    clerk.rule("a", 1000, 1000)
    outcome = toy_workflow.Outcome

    def with_finding(*given, questions=(), **more):
        entry = {"account": "b?", "ours": 100, "theirs": 105, "delivery_id": 2, "row": 2}
        found = {"findings": [toy_workflow.finding(entry, Decimal(5))]} if questions else {}
        return outcome(*given, questions=questions, **more, **found)

    monkeypatch.setattr(toy_workflow, "Outcome", with_finding)
    clerk.deliver({"b?": 5})
    assert clerk.open() == {"toy", "b?"}
    (question,) = clerk.office.column("SELECT case_id FROM cases WHERE kind = 'doubtful_account'")
    terms = Terms(Decimal(1), Decimal(1), date.max)
    with pytest.raises(ReconError, match="No standing rule can be made"):
        clerk.act(lambda step: make_rule(step, get_case(step.db, question), terms, "All", "Why not."))
    clerk.office.decide(question, "answer", value="ours")
    clerk.compare()
    assert clerk.open() == set()


def test_what_a_person_reopened_stays_open_whatever_its_figures_or_the_rule(clerk):
    clerk.deliver({"a": 5})
    rule = clerk.rule("a", 10, 100)
    clerk.decide("a", "reopen")
    for gap in (4, 0, 5):
        clerk.deliver({"a": gap})
    clerk.act(end_rule, rule.rule_id, "Replaced.")
    clerk.rule("a", 20, 100)
    assert clerk.open() == {"a"}


def test_the_cap_holds_across_runs_changed_figures_cures_and_rules(clerk, travel):
    clerk.deliver({"a": 8})
    rule = clerk.rule("a", 10, 20)
    clerk.deliver({"b": 8})
    clerk.deliver({"a": 10, "c": 3})  # a takes 2 more, which leaves 2
    assert clerk.open() == {"c"}
    clerk.deliver({"a": 1, "b": 0, "d": 3})  # neither gives any room back
    assert clerk.open() == {"c", "d"}
    with pytest.raises(ReconError, match="End it first"):
        clerk.rule("c", 10, 20)
    clerk.act(end_rule, rule.rule_id, "Replaced.")
    clerk.rule("c", 10, 20)
    clerk.deliver({"e": 2, "a": 10})
    assert clerk.open() == {"c", "d"}
    travel("2025-05-01 12:00")
    clerk.deliver({"c": 3, "f": 10, "a": 11})
    assert clerk.open() == {"c", "d", "a"}
    assert clerk.office.audit_fault() is None


def test_it_stops_after_its_last_day_or_when_ended(clerk, travel):
    clerk.deliver({"a": 1})
    clerk.rule("a", 10, 100, until="2025-04-11")
    travel("2025-04-11 12:00")
    clerk.deliver({"b": 1})
    travel("2025-04-12 12:00")
    clerk.deliver({"c": 1})
    assert clerk.open() == {"c"}
    clerk.act(end_rule, clerk.rule("c", 10, 100).rule_id, "The fee is gone.")
    clerk.deliver({"d": 1})
    assert clerk.open() == {"d"}


def test_with_accounts_it_waits_for_another_person(clerk):
    clerk.deliver({"a": 5})
    rule = clerk.rule("a", 10, 100, by=Verified("ada"))
    clerk.deliver({"b": 5})
    with pytest.raises(ReconError, match="a different person"):
        clerk.act(confirm_rule, rule.rule_id, by=Verified("Ada"))
    assert clerk.open() == {"a", "b"}
    clerk.act(confirm_rule, rule.rule_id, by=Verified("bo"))
    assert clerk.open() == set()


def test_it_is_no_way_round_the_threshold(clerk):
    clerk.deliver({"a": 5})
    unconfirmed = clerk.rule("a", 500, 5000)
    clerk.configure(SECOND_PERSON)
    clerk.deliver({"b": 101, "c": 95})
    clerk.deliver({"d": 1})  # the month's sum would pass it
    assert clerk.open() == {"b", "d"}
    clerk.act(end_rule, unconfirmed.rule_id, "Replaced.")
    many_small = clerk.rule("d", 1, 5000)
    assert many_small.state == "proposed"
    clerk.act(end_rule, many_small.rule_id, "Replaced.")
    rule = clerk.rule("b", 500, 5000, by="anyone")
    # Made before sign-in began, so the analyst who confirms it may be its author.
    assert clerk.act(confirm_rule, rule.rule_id, by=Verified("bo")).state == "proposed"
    clerk.act(confirm_rule, rule.rule_id, by=Verified("cy"))
    assert clerk.open() == set()
    assert clerk.office.audit_fault() is None


def test_repeated_accepting_brings_a_proposal_and_its_preview_goes_month_by_month(clerk, travel):
    def proposed():
        return clerk.act(lambda step: [(p["source"], p["cases"]) for p in rule_figures.proposals(step.db)])

    clerk.deliver({"a": 4, "b": 5, "c": 6, "huge": 50, "post:a": 1})
    for account in ("a", "b", "post:a"):
        clerk.decide(account)
    assert proposed() == []
    clerk.decide("c")
    assert proposed() == [("bank", 3)]
    travel("2025-05-10 12:00")
    clerk.deliver({"d": 6})
    case, terms = clerk.case("d"), Terms(Decimal(6), Decimal(10), date.max)
    seen = clerk.act(lambda step: rule_figures.preview(step.db, scope_of(case), terms))
    assert (seen.accepted, seen.cash, seen.still_open, seen.too_large, seen.over_the_cap) == (3, 15, 1, 1, 1)
    assert clerk.act(lambda step: rule_figures.completed_terms(step.db, case, "", "", "")) == Terms(
        6, 15, date(2026, 5, 10)
    )
    clerk.act(end_rule, clerk.rule("d", 6, 10).rule_id, "Not wanted.")
    assert proposed() == []

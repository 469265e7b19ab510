import threading
from datetime import date
from decimal import Decimal

import pytest

from recon_dagster.casebook.decisions import ConflictError
from recon_dagster.cli.story import story_text
from recon_dagster.core.errors import ReconError
from recon_dagster.engine.cases.story import tell_story


def deliver(office, ours, theirs, name="a.csv"):
    office.drop(f"toy/{name}", f"account,ours,theirs\nfees,{ours},{theirs}\n")
    office.settle()
    return office.cases(include_settled=True)[0]


def test_a_case_has_an_owner_an_age_a_due_date_and_cash(toy, travel):
    toy.configure('[casebook]\nowners = {toy = "treasury"}')
    travel("2025-03-03T12:00")
    deliver(toy, 10, 7.5)
    travel("2025-03-06T13:00")
    (case,) = toy.cases()
    assert (case["owner"], case["age_days"], case["due_on"]) == ("treasury", 3, date(2025, 3, 4))
    assert (case["cash"], case["currency"], case["kind"]) == (Decimal("2.5"), "EUR", "gap")


def test_a_case_closes_and_reopens_under_the_same_id(toy):
    history = [deliver(toy, 5, theirs) for theirs in (7, 5, 7)]
    assert [case["state"] for case in history] == ["open", "closed", "open"]
    assert len({case["id"] for case in history}) == 1


def test_a_decision_survives_the_same_figures_and_lapses_with_new_ones(toy):
    toy.decide(deliver(toy, 5, 7)["id"])
    assert deliver(toy, "5.00", "7.0", "again.csv")["state"] == "accepted"
    assert toy.column("SELECT ours FROM toy_cleared") == [5]
    assert deliver(toy, 5, 8)["state"] == "open"
    assert toy.column("SELECT state FROM decisions") == ["lapsed"]
    assert toy.sql("FROM toy_cleared") == []


@pytest.mark.parametrize(
    ("action", "reason", "message"),
    [
        ("accept", "  ", "needs a reason"),
        ("book", "Small.", "needs a value"),
        ("burn", "x", "offers accept"),
    ],
)
def test_an_incomplete_decision_is_refused(toy, action, reason, message):
    with pytest.raises(ReconError, match=message):
        toy.decide(deliver(toy, 5, 7)["id"], action, reason)
    assert toy.sql("FROM decisions") == []


@pytest.mark.parametrize(
    ("rule", "state"),
    [
        ('above = 2, currency = "EUR"', "accepted"),
        ('above = 1.99, currency = "EUR"', "awaiting_confirmation"),
        ('above = 3, currency = "USD", rates = {EUR = 1.1}', "accepted"),
        ('above = 2, currency = "USD", rates = {EUR = 1.1}', "awaiting_confirmation"),
        ('above = 1000, currency = "USD"', "awaiting_confirmation"),
    ],
)
def test_the_cash_threshold(toy, rule, state):
    toy.configure(f"[casebook]\nsecond_person = {{{rule}}}")
    assert toy.decide(deliver(toy, 5, 7)["id"]).state == state


def test_only_a_different_person_confirms_and_nothing_passes_before(toy):
    toy.configure('[casebook]\nsecond_person = {above = 1, currency = "EUR"}')
    case_id = deliver(toy, 5, 7)["id"]
    toy.decide(case_id, by="Ada")
    toy.settle()
    assert toy.sql("FROM toy_cleared") == []
    with pytest.raises(ReconError, match="a different person"):
        toy.decide(case_id, "confirm", by=" ada ")
    assert toy.decide(case_id, "confirm", by="bo").state == "accepted"
    toy.settle()
    assert len(toy.sql("FROM toy_cleared")) == 1


def test_of_two_people_deciding_at_once_one_wins_and_the_other_is_told(toy):
    case_id = deliver(toy, 5, 7)["id"]
    start, told = threading.Barrier(2), []

    def decide(name):
        start.wait()
        try:
            toy.decide(case_id, by=name)
        except ConflictError as error:
            told.append(str(error))

    people = [threading.Thread(target=decide, args=(name,)) for name in ("ada", "bo")]
    [person.start() for person in people]
    [person.join() for person in people]
    (winner,) = toy.column("SELECT decided_by FROM decisions")
    assert told == [f"{winner} has already decided case {case_id}: accept."]


def test_a_decision_on_figures_that_have_since_changed_is_refused(toy):
    case_id = deliver(toy, 5, 7)["id"]
    deliver(toy, 5, 700)
    with pytest.raises(ConflictError, match="has changed"):
        toy.decide(case_id, revision=1)


def test_the_story_goes_down_to_the_source_row(toy):
    case_id = deliver(toy, 5, 7)["id"]
    toy.decide(case_id, "comment", "Asked the bank.")
    toy.decide(case_id, "assign", "", value="bo")
    toy.decide(case_id.lower(), "book", "Too small.", value="4711")
    assert toy.decide(case_id, "reopen", "Wrong centre.").state == "open"
    text = story_text(tell_story(toy.workspace, case_id))
    for told in ("row 2: fees | 5 | 7", "Asked the bank.", "owner bo", "book · 4711", "Wrong centre."):
        assert told in text


def test_a_delivery_that_has_not_come_by_its_hour_opens_a_case_until_it_does(toy, travel):
    toy.configure('[[casebook.expected]]\nfolder = "toy"\nby = "09:00"\ntimezone = "Europe/Oslo"')
    travel("2025-03-07T07:00")  # a Friday
    toy.drop("toy/friday.csv", "account,ours,theirs\ncash,1,1\n")
    toy.settle()
    travel("2025-03-10T07:59")
    assert toy.settle() == []
    travel("2025-03-10T08:00")
    toy.settle()
    assert [case["kind"] for case in toy.cases()] == ["late_delivery"]
    toy.drop("toy/monday.csv", "account,ours,theirs\ncash,2,2\n")
    toy.settle()
    assert toy.cases() == []

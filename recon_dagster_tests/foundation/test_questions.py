import pytest

from recon_dagster.casebook.answers import list_answers
from recon_dagster.core.errors import ReconError
from recon_dagster.engine.cases import answering
from recon_dagster.engine.contract import Step
from recon_dagster.engine.intake.withdrawals import withdraw
from recon_dagster.engine.plan import JobKind
from recon_dagster_tests.desk.visitor import Visitor

HEADER = "account,ours,theirs\n"
DOUBTFUL = f"{HEADER}fees/march?,5,5\nfees/april?,7,7\nrent/may?,9,9\ncash,1,1\n"


def deliver(office, content, name="a.csv"):
    office.drop(f"ledger/{name}", content)
    office.settle()
    return sorted(office.cases(), key=lambda case: -(case["cash"] or 0))


def answer(office, case, value, **options):
    office.decide(case["id"], "answer", "", value, **options)
    return [key for work in office.settle() if work.kind == JobKind.COMPARE for key in work.keys]


def remembered(office):
    with office.workspace.warehouse.read() as db:
        return list_answers(db)


def forget(office, answer_id):
    with office.workspace.warehouse.transaction() as db:
        answering.forget(Step(office.workspace, db, "bo"), answer_id)
    office.settle()


def test_one_case_sums_every_place_and_holds_only_those(ledger):
    fees, rent = deliver(ledger, DOUBTFUL)
    assert (fees["cash"], rent["cash"]) == (12, 9)
    assert ledger.column("SELECT partition_key FROM ledger_cleared") == ["cash"]
    assert deliver(ledger, f"{HEADER}fees/june?,1,1\n", "b.csv")[0] == fees | {"cash": 13}
    assert len(answer(ledger, fees, "OURS")) == 3
    assert len(ledger.sql("FROM ledger_cleared")) == 4
    assert deliver(ledger, f"{HEADER}fees/july?,1,1\n", "c.csv") == [rent]
    assert ledger.column("SELECT state FROM cases WHERE case_id = ?", fees["id"]) == ["decided"]
    assert [(a["source"], a["answer"]) for a in remembered(ledger)] == [("ledger", "ours")]


@pytest.mark.parametrize("how", ["forget", "reopen"])
def test_an_answer_taken_back_is_asked_again(ledger, how):
    fees, rent = deliver(ledger, DOUBTFUL)
    answer(ledger, fees, "ours")
    if how == "forget":
        forget(ledger, remembered(ledger)[0]["id"].lower())
    else:
        ledger.decide(fees["id"], "reopen")
        ledger.settle()
    assert {case["id"] for case in ledger.cases()} == {fees["id"], rent["id"]}
    assert (remembered(ledger), len(ledger.sql("FROM ledger_cleared"))) == ([], 1)
    events = ledger.column("SELECT event FROM audit_log WHERE event LIKE 'answer%' ORDER BY position")
    assert (events, ledger.audit_fault()) == (["answer_remembered", "answer_forgotten"], None)


def test_an_answer_from_now_on_settles_the_others_of_its_kind(ledger):
    answer(ledger, deliver(ledger, DOUBTFUL)[0], "always_ours")
    assert deliver(ledger, f"{HEADER}tax/may?,1,1\n", "b.csv") == []
    assert len(ledger.sql("FROM ledger_cleared")) == 5


def test_a_question_cannot_be_accepted_or_given_an_answer_that_it_does_not_offer(ledger):
    fees, _ = deliver(ledger, DOUBTFUL)
    with pytest.raises(ReconError, match="offers answer"):
        ledger.decide(fees["id"])
    with pytest.raises(ReconError, match="Choose ours, theirs"):
        answer(ledger, fees, "maybe")


def test_much_cash_behind_a_question_needs_a_second_person(ledger):
    ledger.configure('[casebook]\nsecond_person = { above = 10, currency = "EUR" }')
    fees, rent = deliver(ledger, DOUBTFUL)
    answer(ledger, fees, "ours")
    answer(ledger, rent, "ours")
    assert [a["thing"] for a in remembered(ledger)] == ["rent"]
    ledger.decide(fees["id"], "confirm", by="bo")
    assert [(a["thing"], a["answered_by"]) for a in remembered(ledger)] == [("fees", "ada"), ("rent", "ada")]


def test_unused_columns_are_one_question_and_an_answer_covers_only_those_listed(ledger):
    deliver(ledger, "account,ours,theirs,Desk\ncash,1,1,x\n")
    (asked,) = deliver(ledger, "account,ours,theirs,Flag\ncash,1,1,x\n", "b.csv")
    assert "'Desk' and 'Flag'" in asked["summary"]
    answer(ledger, asked, "harmless")
    assert deliver(ledger, "account,ours,theirs,FLAG\ncash,2,2,x\n", "c.csv") == []
    (again,) = deliver(ledger, "account,ours,theirs,Desk,Hold\ncash,1,1,x,y\n", "d.csv")
    assert (again["id"], "Desk" in again["summary"], "Hold" in again["summary"]) == (asked["id"], False, True)
    withdraw(ledger.workspace, 4, "Sent in error.", "ada")
    assert ledger.cases() == []


def test_a_question_is_answered_on_its_page_and_through_the_api(ledger):
    fees, rent = deliver(ledger, DOUBTFUL)
    desk = Visitor(ledger)
    page = desk.open(f"/cases/{fees['id']}")
    assert page.tree.xpath("//input[@name='suggestion']/@value")[:2] == ["ours", "theirs"]
    assert "fees/march?" in page.texts("//td")
    assert next(iter(desk.get(f"/api/cases/{rent['id']}").json()["choices"])) == "ours"
    sent = desk.post(f"/api/cases/{rent['id']}/decisions", json={"action": "answer", "value": "theirs"})
    assert sent.json()["state"] == "decided"
    (listed,) = desk.get("/api/answers").json()
    assert (listed["thing"], listed["answer"]) == ("rent", "theirs")
    held = desk.get(
        "/api/cases", params={"partition": ledger.column("SELECT min(place) FROM raised_questions")}
    )
    assert [case["id"] for case in held.json()["cases"]] == [fees["id"]]

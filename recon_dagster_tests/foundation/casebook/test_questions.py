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
    office.drop(f"toy/{name}", content)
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


def test_one_case_sums_every_place_and_holds_only_those(toy):
    fees, rent = deliver(toy, DOUBTFUL)
    assert (fees["cash"], rent["cash"]) == (12, 9)
    assert toy.column("SELECT partition_key FROM toy_cleared") == ["cash"]
    assert deliver(toy, f"{HEADER}fees/june?,1,1\n", "b.csv")[0] == fees | {"cash": 13}
    assert len(answer(toy, fees, "OURS")) == 3
    assert len(toy.sql("FROM toy_cleared")) == 4
    assert deliver(toy, f"{HEADER}fees/july?,1,1\n", "c.csv") == [rent]
    assert toy.column("SELECT state FROM cases WHERE case_id = ?", fees["id"]) == ["decided"]
    assert [(a["source"], a["answer"]) for a in remembered(toy)] == [("toy", "ours")]


@pytest.mark.parametrize("how", ["forget", "reopen"])
def test_an_answer_taken_back_is_asked_again(toy, how):
    fees, rent = deliver(toy, DOUBTFUL)
    answer(toy, fees, "ours")
    if how == "forget":
        forget(toy, remembered(toy)[0]["id"].lower())
    else:
        toy.decide(fees["id"], "reopen")
        toy.settle()
    assert {case["id"] for case in toy.cases()} == {fees["id"], rent["id"]}
    assert (remembered(toy), len(toy.sql("FROM toy_cleared"))) == ([], 1)
    events = toy.column("SELECT event FROM audit_log WHERE event LIKE 'answer%' ORDER BY position")
    assert (events, toy.audit_fault()) == (["answer_remembered", "answer_forgotten"], None)


def test_an_answer_from_now_on_settles_the_others_of_its_kind(toy):
    answer(toy, deliver(toy, DOUBTFUL)[0], "always_ours")
    assert deliver(toy, f"{HEADER}tax/may?,1,1\n", "b.csv") == []
    assert len(toy.sql("FROM toy_cleared")) == 5


def test_a_question_cannot_be_accepted_or_given_an_answer_that_it_does_not_offer(toy):
    fees, _ = deliver(toy, DOUBTFUL)
    with pytest.raises(ReconError, match="offers answer"):
        toy.decide(fees["id"])
    with pytest.raises(ReconError, match="Choose ours, theirs"):
        answer(toy, fees, "maybe")


def test_much_cash_behind_a_question_needs_a_second_person(toy):
    toy.configure('[casebook]\nsecond_person = { above = 10, currency = "EUR" }')
    fees, rent = deliver(toy, DOUBTFUL)
    answer(toy, fees, "ours")
    answer(toy, rent, "ours")
    assert [a["thing"] for a in remembered(toy)] == ["rent"]
    toy.decide(fees["id"], "confirm", by="bo")
    assert [(a["thing"], a["answered_by"]) for a in remembered(toy)] == [("fees", "ada"), ("rent", "ada")]


def test_unused_columns_are_one_question_and_an_answer_covers_only_those_listed(toy):
    deliver(toy, "account,ours,theirs,Desk\ncash,1,1,x\n")
    (asked,) = deliver(toy, "account,ours,theirs,Flag\ncash,1,1,x\n", "b.csv")
    assert "'Desk' and 'Flag'" in asked["summary"]
    answer(toy, asked, "harmless")
    assert deliver(toy, "account,ours,theirs,FLAG\ncash,2,2,x\n", "c.csv") == []
    (again,) = deliver(toy, "account,ours,theirs,Desk,Hold\ncash,1,1,x,y\n", "d.csv")
    assert (again["id"], "Desk" in again["summary"], "Hold" in again["summary"]) == (asked["id"], False, True)
    withdraw(toy.workspace, 4, "Sent in error.", "ada")
    assert toy.cases() == []


def test_a_question_is_answered_on_its_page_and_through_the_api(toy):
    fees, rent = deliver(toy, DOUBTFUL)
    desk = Visitor(toy)
    page = desk.open(f"/cases/{fees['id']}")
    assert page.tree.xpath("//input[@name='suggestion']/@value")[:2] == ["ours", "theirs"]
    assert "fees/march?" in page.texts("//td")
    assert next(iter(desk.get(f"/api/cases/{rent['id']}").json()["choices"])) == "ours"
    sent = desk.post(f"/api/cases/{rent['id']}/decisions", json={"action": "answer", "value": "theirs"})
    assert sent.json()["state"] == "decided"
    (listed,) = desk.get("/api/answers").json()
    assert (listed["thing"], listed["answer"]) == ("rent", "theirs")
    held = desk.get("/api/cases", params={"partition": toy.column("SELECT min(place) FROM raised_questions")})
    assert [case["id"] for case in held.json()["cases"]] == [fees["id"]]

import json

import dagster as dg
import pytest

from recon_dagster_tests.desk.visitor import HEADER, Visitor, add_account

THRESHOLD = '[casebook]\nsecond_person = { above = 100, currency = "EUR" }'


@pytest.fixture
def books(toy):
    """The first delivery has a gap below the threshold, and the second one above."""
    toy.configure(THRESHOLD)
    toy.drop("toy/a.csv", HEADER + "fees,5,7\n")
    toy.drop("toy/b.csv", HEADER + "rent,100,1100\n")
    toy.settle(send=False)
    return toy


def token(office, name, role="analyst"):
    assert office.recon("user", "add", name, "--no-password", "--role", role).returncode == 0
    return {"RECON_TOKEN": office.recon("token", "add", name).stdout.strip()}


def case(office, subject):
    (found,) = office.sql("FROM cases WHERE subject = ?", subject)
    return found


def decide(office, subject, action, *more, **environment):
    case_id = case(office, subject)["case_id"]
    return office.recon("decide", case_id, action, "--reason", "Known.", *more, **environment)


def names(office, *events):
    query = "SELECT (actor, detail ->> 'identity') FROM audit_log WHERE event IN ? ORDER BY position"
    return office.column(query, list(events))


def test_without_accounts_a_name_is_taken_on_trust_and_marked(books):
    assert decide(books, "rent", "accept", "--by", "Recon").returncode == 2
    decide(books, "rent", "accept", "--by", "ada")
    decide(books, "rent", "confirm", RECON_USER="bo")
    assert names(books, "decided", "confirmed") == [("ada", "unverified"), ("bo", "unverified")]
    assert "unverified name" in books.recon("cases", case(books, "rent")["case_id"]).stdout


def test_with_accounts_a_decision_carries_the_name_of_an_analysts_token(books):
    ada, bo, viewer = token(books, "ada"), token(books, "bo"), token(books, "vi", "viewer")
    assert decide(books, "rent", "accept", "--by", "mallory", **ada).returncode == 0
    for environment, refusal in [
        ({"RECON_USER": "bo"}, "needs an analyst's token"),
        ({"RECON_TOKEN": "recon_guessed"}, "not a token of this workspace"),
        (viewer, "who is a viewer"),
        (ada, "a different person must confirm"),
    ]:
        result = decide(books, "rent", "confirm", "--by", "bo", **environment)
        assert (result.returncode, refusal in result.stderr) == (2, True), result.stderr
    decide(books, "rent", "confirm", **bo)
    assert case(books, "rent")["state"] == "accepted"
    assert names(books, "decided", "confirmed") == [("ada", "verified"), ("bo", "verified")]


@pytest.mark.parametrize(
    "words",
    [
        "answers forget X",
        "outbox approve X",
        "outbox resend X",
        "deliveries withdraw 1 --reason Wrong.",
        "dividends approve --all",
        "dividends export",
    ],
)
def test_with_accounts_no_command_acts_on_a_bare_name(office, words):
    add_account(office, "ada", password=None)
    result = office.recon(*words.split(), "--by", "ada")
    assert (result.returncode, "RECON_TOKEN" in result.stderr) == (2, True)


def test_the_desk_marks_a_signed_in_name_as_verified(books):
    add_account(books, "ada")
    desk = Visitor(books)
    desk.sign_in("ada")
    desk.decide(case(books, "fees")["case_id"], "accept", reason="Known.")
    assert names(books, "decided") == [("ada", "verified")]


@pytest.mark.pipeline
def test_with_accounts_dagster_only_proposes(books):
    ada, bo = token(books, "ada"), token(books, "bo")
    job = books.definitions().resolve_job_def("decide_case")

    def launch(subject, action):
        form = {
            "case_id": case(books, subject)["case_id"],
            "action": action,
            "decided_by": "bo",
            "reason": "x",
        }
        config = {"ops": {"record_decision": {"config": form}}}
        return job.execute_in_process(config, instance=instance, raise_on_error=False).success

    with dg.DagsterInstance.ephemeral() as instance:
        assert [launch("fees", "accept"), launch("rent", "accept"), launch("fees", "confirm")] == [1, 1, 0]
    assert {found["state"] for found in books.cases()} == {"awaiting_confirmation"}
    for subject in ("fees", "rent"):
        decide(books, subject, "confirm", **ada)
    # Ada may have typed Bo's name herself, so above the threshold she is only the first person.
    assert [case(books, name)["state"] for name in ("fees", "rent")] == ["accepted", "awaiting_confirmation"]
    assert decide(books, "rent", "confirm", **ada).returncode == 2
    decide(books, "rent", "confirm", **bo)
    standing = (
        "SELECT (decided_by, confirmed_by) FROM decisions WHERE state = 'standing' ORDER BY decision_id"
    )
    assert books.column(standing) == [("bo", "ada"), ("ada", "bo")]


@pytest.mark.parametrize("how", ["confirm", "again", "reopen"])
def test_withdrawing_a_delivery_with_much_cash_on_it_needs_a_second_person(books, how):
    def withdraw(number, by):
        return books.recon("deliveries", "withdraw", number, "--reason", "Wrong day.", "--by", by)

    assert "Withdrew" in withdraw(1, "ada").stdout
    assert "second person" in withdraw(2, "ada").stdout
    assert withdraw(2, "Ada").returncode == 2
    books.settle()
    assert sorted(found["subject"] for found in books.cases()) == ["rent", "toy/b.csv"]
    assert "1,000.00 EUR" in Visitor(books).open(f"/cases/{case(books, 'toy/b.csv')['case_id']}").text
    result = withdraw(2, "bo") if how == "again" else decide(books, "toy/b.csv", how, "--by", "bo")
    books.settle()
    assert (result.returncode, books.audit_fault()) == (0, None)
    states = [delivery["state"] for delivery in json.loads(books.recon("deliveries", "--json").stdout)]
    left = (["withdrawn", "loaded"], ["rent"]) if how == "reopen" else (["withdrawn"] * 2, [])
    assert (states, [found["subject"] for found in books.cases()]) == left


def test_only_its_own_command_turns_sign_in_off(books):
    token(books, "ada")
    assert "Remove every account first" in books.recon("user", "sign-in-off").stderr
    books.recon("user", "remove", "ada")
    assert Visitor(books).get("/api/cases").status_code == 401
    assert decide(books, "fees", "accept", "--by", "ada").returncode == 2
    books.recon("user", "sign-in-off", "--by", "bo")
    assert Visitor(books).get("/api/cases").status_code == 200
    assert names(books, "sign_in_turned_off") == [("bo", "unverified")]


def test_a_decision_from_before_sign_in_needs_two_verified_analysts(books):
    decide(books, "rent", "accept", "--by", "bo")
    ada, bo = token(books, "ada"), token(books, "bo")
    decide(books, "rent", "confirm", **ada)
    assert case(books, "rent")["state"] == "awaiting_confirmation"
    decide(books, "rent", "confirm", **bo)
    assert case(books, "rent")["state"] == "accepted"

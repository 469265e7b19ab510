import hashlib
import shutil

import pytest

from recon_dagster.casebook import audit, cases
from recon_dagster.core.errors import ReconError
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY

FILE = "account,ours,theirs\nfees,5,7\n"


@pytest.fixture(scope="module")
def worked_home(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("worked"), {"toy": TOY})
    office.drop("toy/a.csv", FILE, modified=1)
    office.settle()
    office.decide(office.cases()[0]["id"])
    return office.home


@pytest.fixture
def worked(toy, worked_home):
    shutil.copytree(worked_home, toy.home, dirs_exist_ok=True)
    return toy


def test_a_result_lists_each_input_when_it_is_new_and_sums_up_the_old_ones(toy):
    for days in (range(12), [12]):
        for day in days:
            toy.drop(f"toy/{day}.csv", FILE.replace("7", str(day + 7)))
        toy.settle(send=False)
    first, second = toy.column(
        "SELECT detail FROM audit_log WHERE event = 'result_changed' ORDER BY position"
    )
    hashes = toy.column("SELECT sha256 FROM deliveries ORDER BY delivery_id")
    assert (first["inputs"], second["inputs"]) == (sorted(hashes[:12]), sorted(hashes[3:]))
    summed = hashlib.sha256("".join(sorted(hashes[:3])).encode()).hexdigest()
    assert (second["earlier_inputs"], toy.audit_fault()) == ({"count": 3, "sha256": summed}, None)


def test_a_closed_case_is_read_only_when_its_finding_is_back(worked, monkeypatch):
    worked.drop("toy/a.csv", FILE.replace("7", "5"))
    worked.settle()
    with monkeypatch.context() as patched:
        patched.setattr(cases, "Case", None)
        worked.drop("toy/a.csv", FILE.replace("5,7", "6,6"))
        worked.settle()
    worked.drop("toy/a.csv", FILE)
    worked.settle()
    assert worked.sql("SELECT event FROM audit_log WHERE event = 'case_reopened'")


def test_every_step_is_an_entry_with_its_actor_inputs_and_settings(worked):
    entries = {entry["event"]: entry for entry in worked.sql("FROM audit_log")}
    steps = {"configured", "delivery_loaded", "result_changed", "case_opened", "message_written", "decided"}
    assert steps <= set(entries)
    (inputs,) = worked.column("SELECT detail->>'$.inputs[0]' FROM audit_log WHERE event = 'result_changed'")
    assert [inputs] == worked.column("SELECT sha256 FROM deliveries")
    assert entries["configured"]["subject"] in str(entries["result_changed"]["detail"])
    assert (entries["decided"]["actor"], worked.audit_fault()) == ("ada", None)


@pytest.mark.parametrize(
    ("tampering", "fault"),
    [
        ("UPDATE audit_log SET actor = 'eve' WHERE position = 2", "Entry 2 was edited"),
        ("UPDATE audit_log SET detail = '{}' WHERE position = 2", "Entry 2 was edited"),
        ("UPDATE audit_log SET recorded_at = '2020-01-01' WHERE position = 1", "Entry 1 was edited"),
        ("DELETE FROM audit_log WHERE position = 3", "Entry 3 was removed"),
        ("DELETE FROM audit_log WHERE event = 'decided'", "The trail ends at entry"),
        ("DELETE FROM audit_log", "The trail ends at entry 0"),
    ],
)
def test_an_edit_or_a_removal_is_found(worked, tampering, fault):
    worked.execute(tampering)
    assert worked.audit_fault().startswith(fault)


def test_only_an_anchor_shows_a_trail_that_was_rewritten_whole(worked):
    with worked.workspace.warehouse.transaction() as db:
        anchor = audit.verify(db).head
        audit.record(db, [audit.Entry("commented", "toy", "x")])
        assert audit.verify(db, anchor).fault is None
        db.execute("DELETE FROM audit_log; DELETE FROM audit_head")
        audit.record(db, [audit.Entry("commented", "toy", "x")])
        assert audit.verify(db).fault is None
        assert audit.verify(db, anchor).fault == "No entry has the anchor's hash."


@pytest.mark.parametrize(
    ("tampering", "fault"),
    [
        ("UPDATE cases SET state = 'closed'", "it is stored as closed, and the trail leaves it accepted"),
        ("UPDATE cases SET cash = 0", "another value for its cash"),
        ("UPDATE cases SET figures = '{}'", "another value for its figures"),
        ("DELETE FROM cases", "it was removed"),
        ("INSERT INTO cases SELECT * REPLACE ('X' AS case_id) FROM cases", "Case X: it is not in the trail"),
        ("DELETE FROM decisions", "a decision was removed"),
        ("UPDATE decisions SET decided_by = 'eve'", "decision 1 is not as the trail has it"),
        ("UPDATE decisions SET confirmed_by = 'eve'", "decision 1 is not as the trail has it"),
        ("UPDATE decisions SET reason = 'Other.'", "decision 1 is not as the trail has it"),
        ("UPDATE deliveries SET sha256 = NULL", "Delivery 1 is not as the trail has it"),
    ],
)
def test_a_table_that_differs_from_the_trail_is_found(worked, tampering, fault):
    worked.execute(tampering)
    result = worked.recon("audit", "verify")
    assert (result.returncode, fault in result.stdout) == (1, True), result.stdout


def test_a_decision_that_skips_its_second_person_is_found(toy):
    toy.configure('[casebook]\nsecond_person = { above = 1, currency = "EUR" }')
    toy.drop("toy/a.csv", FILE)
    toy.settle()
    toy.decide(toy.cases()[0]["id"])
    toy.execute(
        "UPDATE decisions SET state = 'standing'; UPDATE cases SET state = 'accepted', closed_at = now()"
    )
    assert toy.recon("audit", "verify").returncode == 1


@pytest.mark.parametrize("cure", ["mend", "drop"])
@pytest.mark.parametrize("harm", ["an altered copy of a.csv", "lost a.csv"])
def test_a_damaged_archive_is_never_read_and_can_be_mended(worked, tmp_path, harm, cure):
    (archived,) = (worked.home / "archive").glob("??/*")
    archived.unlink() if "lost" in harm else archived.write_text(FILE.replace("7", "5"))
    for words in ("audit verify", "backup", f"deliveries save 1 {tmp_path}"):
        result = worked.recon(*words.split())
        assert (bool(result.returncode), harm in result.stdout + result.stderr) == (True, True), words
    worked.configure("[toy]\ntolerance = 1")
    with pytest.raises(ReconError, match=harm):
        worked.settle()
    assert harm in worked.recon("cases", worked.cases(include_settled=True)[0]["id"]).stdout
    if cure == "drop":
        worked.drop("toy/a.csv", FILE)
    else:
        (tmp_path / "original.csv").write_text(FILE)
        assert worked.recon("audit", "mend", tmp_path / "original.csv").returncode == 0
    worked.settle()
    assert (worked.column("SELECT state FROM cases"), worked.audit_fault()) == (["accepted"], None)

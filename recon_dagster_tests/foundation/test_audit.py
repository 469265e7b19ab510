import duckdb
import pytest

from recon_dagster.casebook import audit
from recon_dagster.core.errors import ReconError
from recon_dagster.pipeline.backup import back_up, restore


@pytest.fixture
def worked(ledger):
    ledger.drop("ledger/a.csv", "account,ours,theirs\nfees,5,7\n")
    ledger.settle()
    ledger.decide(ledger.cases()[0]["id"])
    return ledger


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
        audit.record(db, [audit.Entry("commented", "ledger", "x")])
        assert audit.verify(db, anchor).fault is None
        db.execute("DELETE FROM audit_log; DELETE FROM audit_head")
        audit.record(db, [audit.Entry("commented", "ledger", "x")])
        assert audit.verify(db).fault is None
        assert audit.verify(db, anchor).fault == "No entry has the anchor's hash."


def test_a_snapshot_is_restored_whole_while_a_bi_tool_has_it_open(worked):
    snapshot = back_up(worked.workspace)
    with duckdb.connect(worked.home / "backups/latest.duckdb", read_only=True) as tool:
        worked.drop("ledger/a.csv", "account,ours,theirs\nfees,5,8\n")
        worked.settle()
        assert tool.execute("SELECT state FROM cases").fetchall() == [("accepted",)]
        restore(worked.workspace, snapshot, "ada")
    worked.settle()
    assert [case["state"] for case in worked.cases(include_settled=True)] == ["accepted"]
    assert worked.column("SELECT actor FROM audit_log WHERE event = 'restored'") == ["ada"]
    assert worked.audit_fault() is None


def test_a_message_that_may_have_gone_since_the_snapshot_is_not_sent_again(ledger):
    ledger.drop("ledger/a.csv", "account,ours,theirs\nfees,5,7\n")
    ledger.settle(send=False)
    snapshot = back_up(ledger.workspace)
    ledger.settle()
    restore(ledger.workspace, snapshot, "ada")
    assert ledger.column("SELECT state FROM messages") == ["uncertain"]


def test_a_damaged_snapshot_is_not_restored(worked, tmp_path):
    snapshot = back_up(worked.workspace)
    with duckdb.connect(snapshot) as db:
        db.execute("DELETE FROM audit_log WHERE position = 1")
    (tmp_path / "other.duckdb").write_text("not a database")
    for path, message in ((snapshot, "audit trail is broken"), (tmp_path / "other.duckdb", "not a valid")):
        with pytest.raises(ReconError, match=message):
            restore(worked.workspace, path, "ada")
    assert worked.audit_fault() is None


def test_only_the_latest_snapshots_are_kept(worked, travel):
    worked.configure("[casebook]\nkeep_backups = 2")
    for day in (1, 2, 3):
        travel(f"2025-03-0{day}T12:00")
        back_up(worked.workspace)
    names = sorted(path.stem[:18] for path in (worked.home / "backups").iterdir())
    assert names == ["latest", "warehouse-20250302", "warehouse-20250303"]

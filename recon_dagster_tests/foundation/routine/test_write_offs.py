import random
from dataclasses import replace
from decimal import Decimal
from functools import partial

import duckdb
import pytest

from recon_dagster.casebook.journal import Journal
from recon_dagster.core.errors import ReconError
from recon_dagster.engine.backups.backup import back_up, back_up_whole
from recon_dagster.engine.backups.restore import restore
from recon_dagster.engine.cases import write_off_batches
from recon_dagster_tests.foundation.routine.clerk import ACCOUNTS, SECOND_PERSON, Clerk, case_id, rows_of
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.toy import workflow as toy_workflow

LOSS = {"6850": 5, "1200": -5}


@pytest.fixture
def exported(clerk):
    """A shortfall of 5 on the account `a` has been written off and exported."""
    clerk.deliver({"a": -5})
    clerk.decide("a", "write_off")
    clerk.export()
    return clerk


def asking(clerk):
    return [case["id"] for case in clerk.office.cases() if case["kind"] == "write_off_lapsed"]


def test_a_shortfall_is_a_loss_a_surplus_a_gain_and_each_leaves_once(clerk):
    clerk.deliver({"=a": -5, "b": "2.345"})
    clerk.decide("=a", "write_off", reason='Too "small",\nreally.', by="@ada")
    clerk.decide("b", "write_off")
    assert write_off_batches.export(clerk.office.workspace, "ada").waiting == 2
    (file,) = clerk.export().files
    assert clerk.books() == {"6850": 5, "4850": Decimal("-2.35"), "1200": Decimal("-2.65")}
    debit, credit = (row for row in rows_of(file) if row["case_id"] == case_id("=a"))
    assert (debit["debit"], credit["credit"], debit["date"]) == ("5.00", "5.00", "2025-04-10")
    assert (debit["text"], debit["made_by"]) == ('\'=a: Too "small", really.', "'@ada")
    assert clerk.export().files == []
    assert clerk.office.column("SELECT DISTINCT state FROM messages") == ["withdrawn"]
    assert clerk.office.audit_fault() is None
    clerk.office.execute("UPDATE write_off_lines SET amount = 50")
    assert "is not as the trail has it" in clerk.office.audit_fault()


def test_accounts_come_from_the_first_entry_that_fits(clerk):
    clerk.deliver({"supplier:a": 5, "b": 5, "supplier:tiny": "0.004"})
    clerk.office.configure(
        "[casebook]\nwrite_off_accounts = ["
        '{ workflow = "toy", currency = "USD", account = "1", loss = "2", gain = "3" }, { workflow = "toy", '
        'source = "supplier", account = "AP", loss = "L", gain = "G", is_liability = true }]'
    )
    with pytest.raises(ReconError, match="write_off_accounts"):
        clerk.decide("b", "write_off")
    with pytest.raises(ReconError, match="too small to book"):
        clerk.decide("supplier:tiny", "write_off")
    clerk.decide("supplier:a", "write_off")
    clerk.office.settle(send=False)
    clerk.export()
    assert clerk.books() == {"L": 5, "AP": -5}


def test_above_the_threshold_there_is_no_line_until_a_second_person_confirms(clerk):
    clerk.configure(SECOND_PERSON)
    clerk.deliver({"a": -101})
    clerk.decide("a", "write_off")
    assert clerk.export().lines == []
    clerk.decide("a", "confirm", by="bo")
    assert [(line.made_by, line.confirmed_by) for line in clerk.export().lines] == [("ada", "bo")]


def test_a_line_that_is_still_due_goes_with_its_decision(clerk):
    clerk.deliver({"a": -5, "b": -5, "c": -5})
    for account in "abc":
        clerk.decide(account, "write_off")
    clerk.decide("a", "reopen")
    clerk.deliver({"b": -6, "c": 0})
    assert (clerk.export().lines, clerk.open()) == ([], {"a", "b"})


def test_reopening_after_the_export_reverses_it_unless_it_is_written_off_again_first(exported):
    exported.decide("a", "reopen")
    exported.decide("a", "write_off")
    assert exported.export().lines == []
    exported.decide("a", "reopen")
    assert [line.reverses for line in exported.export().lines] == [f"WO-{case_id('a')}-1"]
    assert exported.books() == {}
    exported.decide("a", "write_off")
    exported.export()
    assert exported.books() == LOSS
    assert exported.office.audit_fault() is None


def test_a_line_with_the_wrong_sign_does_not_serve_again_once_the_accounts_are_mended(exported):
    exported.decide("a", "reopen")
    exported.office.configure("[casebook]\n" + ACCOUNTS.replace(" }", ", is_liability = true }"))
    exported.decide("a", "write_off")
    exported.office.settle(send=False)
    exported.export()
    assert exported.books() == {"1200": 5, "4850": -5}


def test_a_difference_that_comes_back_as_another_case_is_not_booked_twice(exported, monkeypatch):
    finding = toy_workflow.finding
    monkeypatch.setattr(toy_workflow, "finding", lambda *given: replace(finding(*given), identity="reworded"))
    exported.deliver({"a": -5, "b": 0})
    (again,) = [case["id"] for case in exported.office.cases() if case["subject"] == "a"]
    with pytest.raises(ReconError, match=f"Decide case {asking(exported)[0]} first"):
        exported.office.decide(again, "write_off")


def test_nothing_is_written_off_or_exported_while_its_result_cannot_be_trusted(clerk, monkeypatch):
    clerk.deliver({"a": -5, "b": -5})
    clerk.decide("a", "write_off")
    with monkeypatch.context() as patched:
        patched.setattr(toy_workflow, "Outcome", partial(toy_workflow.Outcome, closes_cases=False))
        clerk.deliver({"a": 0, "b": 0})
        with pytest.raises(ReconError, match="in doubt"):
            clerk.decide("b", "write_off")
        assert clerk.export().waiting == 1
    clerk.deliver({"a": -5, "b": -5})
    clerk.export()
    assert clerk.books() == LOSS


def test_a_lapse_after_the_export_asks_and_nothing_more_is_booked_until_then(exported):
    exported.deliver({"a": -7})
    (question,) = asking(exported)
    with pytest.raises(ReconError, match=f"Decide case {question} first"):
        exported.decide("a", "write_off")
    for action in ("keep_write_off", "reopen", "reverse_write_off", "reopen", "reverse_write_off"):
        exported.office.decide(question, action)
    exported.decide("a", "write_off")
    exported.export()
    assert (exported.books(), exported.open()) == ({"6850": 7, "1200": -7}, set())
    with pytest.raises(ReconError, match="went out in batch 2"):
        exported.office.decide(question, "reopen")
    assert exported.office.audit_fault() is None


@pytest.mark.parametrize("is_kept", [False, True])
def test_the_same_difference_coming_back_is_not_booked_again(exported, is_kept):
    exported.deliver({"a": 0})
    if is_kept:
        exported.office.decide(*asking(exported), "keep_write_off")
    exported.deliver({"a": -5})
    exported.decide("a", "write_off")
    assert (exported.export().lines, exported.open()) == ([], set())
    exported.deliver({"a": 0})
    assert len(asking(exported)) == 1


@pytest.mark.parametrize("moment", ["before the journal", "before the commit", "before the rename"])
def test_a_killed_export_is_finished_by_the_next(clerk, monkeypatch, moment):
    clerk.deliver({"a": -2, "b": -3})
    clerk.decide("a", "write_off")
    clerk.compare()
    append = Journal.append

    def die(*given):
        if moment == "before the commit":
            append(*given)
        raise duckdb.InterruptException

    with monkeypatch.context() as patched, pytest.raises(duckdb.InterruptException):
        patched.setattr(
            *((write_off_batches, "_publish") if "rename" in moment else (Journal, "append")), die
        )
        write_off_batches.export(clerk.office.workspace, "ada")
    assert clerk.books() == {}
    clerk.decide("b", "write_off")
    clerk.export()
    assert (clerk.books(), clerk.export().files, clerk.office.audit_fault()) == (LOSS, [], None)


@pytest.mark.parametrize("snapshot_after", ["delivery", "write_off", "export"])
def test_a_restore_knows_what_was_exported_and_reversed_since(clerk, snapshot_after):
    steps = {
        "delivery": lambda: clerk.deliver({"a": -5, "undone": -9}),
        "write_off": lambda: [clerk.decide(account, "write_off") for account in ("a", "undone")],
        "export": clerk.export,
    }
    for name, step in steps.items():
        step()
        if name == snapshot_after:
            snapshot = back_up(clerk.office.workspace)
    clerk.decide("undone", "reopen")
    clerk.export()
    restore(clerk.office.workspace, snapshot, "ada")
    if snapshot_after == "delivery":
        assert len(asking(clerk)) == 1
        clerk.decide("a", "write_off")
    assert (clerk.export().files, clerk.books(), clerk.open()) == ([], LOSS, {"undone"})
    clerk.decide("undone", "write_off")
    assert clerk.export().batch == 3
    assert clerk.office.audit_fault() is None


def test_after_a_restore_elsewhere_nothing_leaves_until_someone_has_checked(clerk, tmp_path):
    clerk.deliver({"a": -5})
    clerk.decide("a", "write_off")
    clerk.office.settle()
    back_up_whole(clerk.office.workspace, tmp_path / "backup")
    (line,) = clerk.export().lines
    other = Office(tmp_path / "other", clerk.office.workflows, laid_out=True)
    restore(other.workspace, tmp_path / "backup", "ada")
    with pytest.raises(ReconError, match="may have gone out before the restore"):
        Clerk(other).export()
    assert other.column("SELECT line_id FROM write_off_lines") == [line.line_id]


def test_the_books_hold_just_the_write_offs_that_stand_after_any_history(clerk):
    chance = random.Random(3)
    clerk.deliver(dict.fromkeys("abc", -5))
    for _ in range(30):
        account = chance.choice("abc")
        state = clerk.case(account).state
        if state == "closed" or chance.random() < 0.25:
            clerk.deliver({account: chance.choice([-5, -5, 7, 0])})
            for question in asking(clerk):
                clerk.office.decide(question, "reverse_write_off")
        else:
            clerk.decide(account, "write_off" if state == "open" else "reopen")
        if chance.random() < 0.4:
            clerk.export()
    clerk.export()
    standing = clerk.office.column("SELECT difference FROM cases WHERE state = 'accepted'")
    assert standing
    assert clerk.books().get("1200", 0) == sum(standing)
    assert clerk.office.audit_fault() is None

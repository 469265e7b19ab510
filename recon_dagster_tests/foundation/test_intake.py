import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.engine.intake.withdrawals import withdraw

HEADER = "account,ours,theirs\n"


def states(office):
    return office.column("SELECT state FROM deliveries ORDER BY delivery_id")


def gap(office):
    return office.column("SELECT gap FROM ledger_gaps")


def test_a_file_leaves_the_inbox_for_the_archive(ledger):
    path = ledger.drop("ledger/a.csv", HEADER + "cash,1,1\n")
    ledger.settle()
    (sha256,) = ledger.column("SELECT sha256 FROM deliveries")
    assert not path.exists()
    assert ledger.workspace.archive.path(sha256).read_text() == HEADER + "cash,1,1\n"


def test_a_refused_file_is_set_aside_with_a_case_while_its_neighbour_goes_on(ledger):
    ledger.drop("ledger/a.csv", HEADER + "cash,one,1\n")
    ledger.drop("ledger/b.csv", HEADER + "fees,1,1\n")
    ledger.settle()
    assert (states(ledger), gap(ledger)) == (["refused", "loaded"], [0])
    assert (ledger.home / "refused/1-a.csv").read_text() == HEADER + "cash,one,1\n"
    assert "row 2, ours: 'one' is not a number" in (ledger.home / "refused/1-a.csv.reason.txt").read_text()
    assert [case["kind"] for case in ledger.cases()] == ["unreadable_file"]
    ledger.drop("ledger/a.csv", HEADER + "cash,1,1\n")
    ledger.settle()
    assert ledger.cases() == []


def test_a_refused_file_is_tried_again_when_the_settings_change(ledger):
    ledger.drop("ledger/a.csv", "account;ours;theirs\ncash;1,500;1,500\n")
    ledger.settle()
    assert states(ledger) == ["refused"]
    ledger.configure("", reading='decimal_mark = ","')
    ledger.settle()
    assert (states(ledger), ledger.cases()) == (["loaded"], [])
    assert ledger.column("SELECT ours FROM ledger_cleared") == [1.5]


def test_the_current_bytes_again_change_nothing_but_earlier_ones_do(ledger):
    for theirs in (2, 2, 3, 2):
        ledger.drop("ledger/a.csv", HEADER + f"cash,1,{theirs}\n")
        ledger.settle()
    assert (states(ledger), gap(ledger)) == (["loaded", "duplicate", "loaded", "loaded"], [1])


def test_deliveries_apply_by_arrival_and_those_found_together_by_time_then_name(ledger):
    ledger.drop("ledger/b.csv", HEADER + "cash,1,4\n", modified=1_800_000_000)
    ledger.settle()
    ledger.drop("ledger/z.csv", HEADER + "cash,1,2\n", modified=1_600_000_000)
    ledger.drop("ledger/c.csv", HEADER + "cash,1,6\n", modified=1_700_000_000)
    ledger.drop("ledger/a.csv", HEADER + "cash,1,3\n", modified=1_700_000_000)
    ledger.settle()
    assert gap(ledger) == [5]


def test_a_withdrawn_delivery_stops_counting_and_stays_queryable(ledger):
    for theirs in (1, 9):
        ledger.drop("ledger/a.csv", HEADER + f"cash,1,{theirs}\n")
        ledger.settle()
    with pytest.raises(ReconError, match="needs a reason"):
        withdraw(ledger.workspace, 2, " ", "ada")
    withdraw(ledger.workspace, 2, "Wrong day.", "ada")
    ledger.settle()
    assert (gap(ledger), ledger.cases()) == ([0], [])
    assert ledger.column("SELECT theirs FROM ledger_entries ORDER BY delivery_id") == [1, 9]


def test_files_still_being_written_and_clutter_are_left_alone(ledger):
    paths = [ledger.drop(f"ledger/{name}", HEADER) for name in ("a.csv.part", "~$a.xlsx", ".DS_Store")]
    ledger.settle()
    (ledger.home / "recon.toml").write_text("[reading]\nsettle_seconds = 3600")
    paths.append(ledger.drop("ledger/a.csv", HEADER))
    ledger.settle()
    assert all(path.exists() for path in paths)
    assert states(ledger) == []


def test_a_file_in_no_workflows_folder_opens_a_case_that_says_where_it_belongs(ledger):
    ledger.drop("a.csv", HEADER + "cash,1,1\n")
    ledger.settle()
    (case,) = ledger.cases()
    assert "Drop it in inbox/ledger/" in case["summary"]


def test_a_changed_setting_compares_again(ledger):
    ledger.drop("ledger/a.csv", HEADER + "cash,1,2\n")
    ledger.settle()
    ledger.configure("[ledger]\ntolerance = 1")
    ledger.settle()
    assert [case["state"] for case in ledger.cases(include_settled=True)] == ["closed"]

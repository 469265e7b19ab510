import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.engine.intake.withdrawals import withdraw

HEADER = "account,ours,theirs\n"


def states(office):
    return office.column("SELECT state FROM deliveries ORDER BY delivery_id")


def gap(office):
    return office.column("SELECT gap FROM toy_gaps")


def test_a_file_leaves_the_inbox_for_the_archive(toy):
    path = toy.drop("toy/a.csv", HEADER + "cash,1,1\n")
    toy.settle()
    (sha256,) = toy.column("SELECT sha256 FROM deliveries")
    assert not path.exists()
    assert toy.workspace.archive.path(sha256).read_text() == HEADER + "cash,1,1\n"


def test_a_refused_file_is_set_aside_with_a_case_while_its_neighbour_goes_on(toy):
    toy.drop("toy/a.csv", HEADER + "cash,one,1\n")
    toy.drop("toy/b.csv", HEADER + "fees,1,1\n")
    toy.settle()
    assert (states(toy), gap(toy)) == (["refused", "loaded"], [0])
    assert (toy.home / "refused/1-a.csv").read_text() == HEADER + "cash,one,1\n"
    assert "row 2, ours: 'one' is not a number" in (toy.home / "refused/1-a.csv.reason.txt").read_text()
    assert [case["kind"] for case in toy.cases()] == ["unreadable_file"]
    toy.drop("toy/a.csv", HEADER + "cash,1,1\n")
    toy.settle()
    assert toy.cases() == []


def test_a_refused_file_is_tried_again_when_the_settings_change(toy):
    toy.drop("toy/a.csv", "account;ours;theirs\ncash;1,500;1,500\n")
    toy.settle()
    assert states(toy) == ["refused"]
    toy.configure("", reading='decimal_mark = ","')
    toy.settle()
    assert (states(toy), toy.cases()) == (["loaded"], [])
    assert toy.column("SELECT ours FROM toy_cleared") == [1.5]


def test_the_current_bytes_again_change_nothing_but_earlier_ones_do(toy):
    for theirs in (2, 2, 3, 2):
        toy.drop("toy/a.csv", HEADER + f"cash,1,{theirs}\n")
        toy.settle()
    assert (states(toy), gap(toy)) == (["loaded", "duplicate", "loaded", "loaded"], [1])


def test_deliveries_apply_by_arrival_and_those_found_together_by_time_then_name(toy):
    toy.drop("toy/b.csv", HEADER + "cash,1,4\n", modified=1_800_000_000)
    toy.settle()
    toy.drop("toy/z.csv", HEADER + "cash,1,2\n", modified=1_600_000_000)
    toy.drop("toy/c.csv", HEADER + "cash,1,6\n", modified=1_700_000_000)
    toy.drop("toy/a.csv", HEADER + "cash,1,3\n", modified=1_700_000_000)
    toy.settle()
    assert gap(toy) == [5]


def test_a_withdrawn_delivery_stops_counting_and_stays_queryable(toy):
    for theirs in (1, 9):
        toy.drop("toy/a.csv", HEADER + f"cash,1,{theirs}\n")
        toy.settle()
    with pytest.raises(ReconError, match="needs a reason"):
        withdraw(toy.workspace, 2, " ", "ada")
    withdraw(toy.workspace, 2, "Wrong day.", "ada")
    toy.settle()
    assert (gap(toy), toy.cases()) == ([0], [])
    assert toy.column("SELECT theirs FROM toy_entries ORDER BY delivery_id") == [1, 9]


def test_files_still_being_written_and_clutter_are_left_alone(toy):
    paths = [toy.drop(f"toy/{name}", HEADER) for name in ("a.csv.part", "~$a.xlsx", ".DS_Store")]
    toy.settle()
    (toy.home / "recon.toml").write_text("[reading]\nsettle_seconds = 3600")
    paths.append(toy.drop("toy/a.csv", HEADER))
    toy.settle()
    assert all(path.exists() for path in paths)
    assert states(toy) == []


def test_a_file_in_no_workflows_folder_opens_a_case_that_says_where_it_belongs(toy):
    toy.drop("a.csv", HEADER + "cash,1,1\n")
    toy.settle()
    (case,) = toy.cases()
    assert "Drop it in inbox/toy/" in case["summary"]


def test_a_changed_setting_compares_again(toy):
    toy.drop("toy/a.csv", HEADER + "cash,1,2\n")
    toy.settle()
    toy.configure("[toy]\ntolerance = 1")
    toy.settle()
    assert [case["state"] for case in toy.cases(include_settled=True)] == ["closed"]

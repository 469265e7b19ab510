"""Households through the inbox: which files are current, what is cleared, and the cases."""

import shutil

import pytest

from recon_dagster.engine.cases.story import tell_story
from recon_dagster.engine.intake.withdrawals import withdraw
from recon_dagster.holdings.models import CheckName
from recon_dagster_tests.support import ROOT, recon, recon_json

SAMPLES = ROOT / "data" / "samples" / "inbox" / "holdings"


def positions(value, account="A1", as_of="", basis=90, symbol="X"):
    header = "account,symbol,quantity,market_value,cost_basis,sleeve,as_of"
    return f"{header}\n{account},{symbol},1,{value},{basis},Equities,{as_of}\n"


def deliver(office, **files):
    """Drops maple's files in this order, runs, and returns its total and reported value."""
    for name, content in files.items():
        office.drop(f"holdings/maple/{name}.csv", content)
    office.settle()
    (row,) = office.sql("SELECT holdings_total, reported_value FROM holdings_verdicts")
    return tuple(row.values())


def drop_samples(office):
    shutil.copytree(
        SAMPLES, office.home / "inbox" / "holdings", dirs_exist_ok=True, copy_function=shutil.copyfile
    )


def test_the_samples_have_a_household_for_each_verdict(office):
    drop_samples(office)
    office.settle()
    verdicts = office.column("SELECT verdict FROM holdings_verdicts ORDER BY household")
    assert verdicts == ["CLEAN", "FLAGS", "BLOCKING"]
    caveats = office.column("SELECT len(caveats) FROM cleared_holdings WHERE partition_key = 'birch'")
    assert caveats == [0, 0, 1, 3]
    assert len(office.cases()) == len(office.sql("FROM holdings_flags")) == 6
    assert (office.home / "reports/holdings/cedar.md").read_text("utf-8").startswith("# Data sanity — cedar")
    story = tell_story(office.workspace, next(c["id"] for c in office.cases() if c["kind"] == "magnitude"))
    assert story.panel[1].marked == {1}
    assert "EXPE3" in story.sources[0].rows[0][1]
    assert sum(case["cash"] or 0 for case in office.cases()) == 290_000 + 12_500
    gap = tell_story(office.workspace, next(c["id"] for c in office.cases() if c["kind"] == "reconciliation"))
    assert "EXMXX" in gap.sources[0].rows[0][1]
    assert office.audit_fault() is None


def test_a_newer_file_replaces_only_the_accounts_it_holds(office):
    both = positions(100) + "A2,Y,1,50,40,Bonds,\nTotal,,,150,,,\n"
    assert deliver(office, january=both) == (150, 150)
    assert deliver(office, february=positions(120, "a1", symbol="Z")) == (170, None)
    withdraw(office.workspace, 2, "Wrong household.", "ada")
    assert deliver(office) == (150, 150)


def test_an_older_export_that_comes_late_replaces_nothing(office):
    deliver(office, june=positions(100, as_of="2025-06-30"))
    assert deliver(office, may=positions(80, as_of="2025-05-30")) == (100, None)
    assert "may.csv is not used for A1" in office.column("SELECT report FROM holdings_verdicts")[0]


def test_files_that_name_no_account_replace_each_other_only_if_they_hold_the_same(office):
    assert deliver(office, one=positions(100, ""), other=positions(5, "", symbol="Y")) == (105, None)
    assert deliver(office, again=positions(110, "")) == (115, None)


@pytest.mark.parametrize("order", [1, -1])
def test_an_undated_value_holds_for_the_positions_that_it_came_with(office, order):
    def both(value):
        return dict([("positions", positions(value)), ("reported_value", f"{value}\n")][::order])

    assert deliver(office, **both(100)) == (100, 100)
    assert deliver(office, **both(110)) == (110, 110)
    assert deliver(office, positions=positions(120)) == (120, None)
    office.configure("[holdings.staleness]\nprivate_days = 9")
    assert deliver(office) == (120, None)
    assert deliver(office, reported_value="110\n") == (120, 110)


def test_an_undated_value_outlasts_a_correction_and_a_further_account(office):
    deliver(office, positions=positions(60, as_of="2025-06-30"), reported="Reported value: $1,000.00\n")
    assert deliver(office, positions=positions(600, as_of="2025-06-30")) == (600, 1000)
    assert deliver(office, other=positions(400, "A2")) == (1000, 1000)
    assert deliver(office, positions=positions(700, as_of="2025-07-31")) == (1100, None)


def test_an_undated_value_between_two_deliveries_in_one_run_is_old(office):
    assert deliver(office, may=positions(100), reported="100", june=positions(120)) == (120, None)


def test_a_dated_value_is_not_compared_with_later_positions(office):
    reported = "account,value,as_of\nA1,100,2025-06-27\n"
    assert deliver(office, positions=positions(100, as_of="2025-06-28"), reported=reported) == (100, 100)
    assert deliver(office, positions=positions(120, as_of="2025-06-30"), reported=reported) == (120, None)
    assert office.column("SELECT lacked FROM holdings_checks WHERE check_name = 'reconciliation'") == [
        "a reported value as recent as the positions"
    ]


def test_an_accepted_omission_outlasts_new_prices_and_closes_when_mended(office):
    deliver(office, positions=positions(100, basis="") + "Total,,,100,,,\n")
    (case,) = office.cases()
    office.decide(case["id"])
    deliver(office, positions=positions(101, basis="") + "Total,,,101,,,\n")
    assert [c["state"] for c in office.cases(include_settled=True)] == ["accepted"]
    deliver(office, positions=positions(101) + "Total,,,101,,,\n")
    assert [c["state"] for c in office.cases(include_settled=True)] == ["closed"]


def test_accepting_a_blocking_flag_does_not_clear_the_household(office):
    deliver(office, positions=positions(100), reported="200")
    office.decide(office.cases()[0]["id"])
    office.settle()
    assert office.sql("FROM cleared_holdings") == []
    assert office.column("SELECT market_value FROM holdings_reviewed_positions") == [100]


def test_unreadable_and_misplaced_files_open_cases_and_their_neighbours_go_on(office):
    office.drop("holdings/loose.csv", positions(1))
    office.drop("holdings/oak/sleeves.csv", "symbol,sleeve\nX,Core\n")
    assert deliver(office, broken="symbol,value\nX,abc\n", positions=positions(100), reported="100") == (
        100,
        100,
    )
    subjects = sorted(case["subject"] for case in office.cases())
    assert subjects == ["holdings/loose.csv", "holdings/maple/broken.csv", "maple"]
    (cleared,) = office.sql("SELECT partition_key, caveats FROM cleared_holdings")
    assert cleared["partition_key"] == "maple"
    assert "broken.csv could not be read" in cleared["caveats"][0]
    deliver(office, broken=positions("0.01", "A2", symbol="Y"))
    assert office.column("SELECT verdict FROM holdings_verdicts") == ["CLEAN"]
    deliver(office, later="symbol,value\nX,abc\n")
    assert office.column("SELECT verdict FROM holdings_verdicts") == ["FLAGS"]
    assert office.column("SELECT matched FROM partitions WHERE label = 'maple'") == [0]


@pytest.mark.pipeline
def test_dagster_withholds_one_household_of_many_and_fails_each_check_without_blocking(office):
    import dagster as dg

    drop_samples(office)
    office.drop("holdings/birch/returns.csv", "level,name,return\nsleeve,Bonds,9%\nposition,EXBD,2%\n")
    assert office.run()[0]
    office.drop(
        "holdings/alder/reported_value.csv", "reported_value,as_of\n900000,2025-09-30\n", 4_000_000_000
    )
    instance = office.dagster()
    for name in CheckName:
        key = dg.AssetCheckKey(dg.AssetKey("holdings_flags"), name.value)
        evaluation = instance.get_latest_asset_check_evaluation_record(key).evaluation
        assert (evaluation.passed, evaluation.severity) == (False, dg.AssetCheckSeverity.WARN)
        assert "not checked" not in evaluation.metadata["first_faults"].value.splitlines()[0]
    assert instance.get_materialized_partitions(dg.AssetKey("cleared_holdings")) == {"alder", "birch"}
    of_cedar = dg.AssetRecordsFilter(dg.AssetKey("holdings_flags"), asset_partitions=["cedar"])
    flags = instance.fetch_materializations(of_cedar, limit=1).records[0].asset_materialization
    assert flags.metadata["report"].value.startswith("# Data sanity — cedar")

    assert office.run()[0]
    assert office.column("SELECT DISTINCT partition_key FROM cleared_holdings") == ["birch"]
    observed = instance.fetch_observations(dg.AssetKey("cleared_holdings"), limit=1).records[0]
    assert observed.asset_observation.partition == "alder"


@pytest.mark.pipeline
def test_the_command_exits_by_verdict_and_stores_nothing(tmp_path):
    home, alder = tmp_path / "unused", SAMPLES / "alder" / "positions.csv"
    clean = recon(home, "check", "holdings", alder, "--reported-value", "500,000", "--household", "Alder")
    assert (clean.returncode, clean.stdout.splitlines()[0]) == (0, "# Data sanity — Alder")
    assert recon_json(home, "check", "holdings", alder)["verdict"] == "FLAGS"
    assert recon(home, "check", "holdings", tmp_path / "absent.csv").returncode == 2
    assert not home.exists()

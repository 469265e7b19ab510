"""What Dagster is told about a run is what the run did."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import dagster as dg
import pytest

from recon_dagster.engine.contract import Service
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.registry import WORKFLOWS
from recon_dagster.warehouse.store import WarehouseUnavailableError
from recon_dagster_tests.desk.visitor import Visitor
from recon_dagster_tests.support import Office

pytestmark = pytest.mark.pipeline
HEADER = "account,ours,theirs\n"
GAPS, CLEARED = dg.AssetKey("ledger_gaps"), dg.AssetKey("ledger_cleared")
SANE = dg.AssetCheckKey(GAPS, "sane")


@pytest.fixture
def instance(ledger):
    with ledger.dagster() as instance:
        yield instance


def launch(office, instance, first=None, last=None, tags=(), **selection):
    """As the UI's buttons do."""
    job = office.definitions().resolve_job_def("ledger_compare")
    tags = dict(tags)
    if first:
        tags["dagster/asset_partition_range_start"] = first
        tags["dagster/asset_partition_range_end"] = last or first
    job = job.get_subset(**selection) if selection else job
    return job.execute_in_process(instance=instance, tags=tags, raise_on_error=False)


def metadata_of(instance, asset, partition):
    chosen = dg.AssetRecordsFilter(asset, asset_partitions=[partition])
    (record,) = instance.fetch_materializations(chosen, limit=1).records
    return {name: entry.value for name, entry in record.asset_materialization.metadata.items()}


def versions_seen(instance, asset):
    return len(instance.fetch_observations(dg.AssetKey(asset), limit=20).records)


def test_a_partition_has_its_own_figures_and_links_and_its_run_is_an_ordinary_one(ledger, instance):
    ledger.drop("ledger/a.csv", HEADER + "cash,1,1\nfees,5,7.5\n")
    assert ledger.run()[0]
    cash, fees = (metadata_of(instance, GAPS, key) for key in ("cash", "fees"))
    assert [(m["verdict"], m["compared"], m["matched"]) for m in (cash, fees)] == [
        ("agrees", 1, 1),
        ("gap", 1, 0),
    ]
    assert "2.5" in fees["preview"]
    assert "2.5" not in cash["preview"]
    desk = Visitor(ledger)
    assert "fees differs" in desk.get(fees["result"]).text
    assert "fees differs" in desk.get(fees["cases"]).text
    assert "fees differs" not in desk.get(cash["cases"]).text
    # The job pages list runs by this tag.
    listed = instance.get_runs(dg.RunsFilter(tags={".dagster/repository": "__repository__@recon"}))
    assert {run.job_name for run in listed} == {"ledger_intake", "ledger_compare", "casebook_send"}
    # Nothing was asked of the outside system, and that is no reason for a warning.
    assert instance.get_latest_materialization_event(dg.AssetKey("ledger_answers"))


def test_the_desk_links_back_to_the_partition(ledger):
    ledger.configure('[desk]\ndagster_url = "http://127.0.0.1:3000"')
    ledger.drop("ledger/a.csv", HEADER + "cash,1,1\n")
    ledger.settle()
    page = Visitor(ledger).get("/results/ledger/cash").text
    assert "http://127.0.0.1:3000/assets/ledger_gaps?view=partitions&amp;partition=cash" in page


def test_an_upstream_is_observed_when_it_changes_and_only_then(ledger, instance):
    ledger.drop("ledger/a.csv", HEADER + "fees,5,7\n")
    ledger.run()
    before = [versions_seen(instance, name) for name in ("ledger_deliveries", "ledger_decisions")]
    ledger.decide(ledger.cases()[0]["id"])
    ledger.run()
    after = [versions_seen(instance, name) for name in ("ledger_deliveries", "ledger_decisions")]
    assert after == [before[0], before[1] + 1]


def test_selecting_one_asset_tells_dagster_of_all_that_was_written(ledger, instance):
    ledger.drop("ledger/a.csv", HEADER + "cash,1,1\n")
    take_in(ledger.workspace, ledger.workflows["ledger"])
    instance.add_dynamic_partitions("ledger", ["cash"])
    assert launch(ledger, instance, "cash", asset_selection={GAPS}).success
    assert ledger.column("SELECT partition_key FROM ledger_cleared") == ["cash"]
    assert [instance.get_materialized_partitions(asset) for asset in (GAPS, CLEARED)] == [{"cash"}] * 2


def test_a_check_runs_alone_and_a_clean_partition_does_not_turn_it_green(ledger, instance):
    def passes(result):
        (evaluation,) = [e for e in result.get_asset_check_evaluations() if e.asset_check_key == SANE]
        return evaluation.passed

    def alone():
        result = launch(ledger, instance, asset_selection=set(), asset_check_selection={SANE})
        assert result.get_asset_materialization_events() == []
        return passes(result)

    ledger.drop("ledger/a.csv", HEADER + "cash,1,1\nfees,1,1\n")
    ledger.run()
    assert alone()
    ledger.execute("UPDATE ledger_gaps SET gap = 1e12 WHERE partition_key = 'fees'")
    assert not alone()
    assert not passes(launch(ledger, instance, "cash"))
    assert passes(launch(ledger, instance, "fees"))


def test_a_backfill_finishes_and_says_what_was_withheld(ledger, instance):
    ledger.drop("ledger/a.csv", HEADER + "cash,1,1\nfees,5,7\n")
    ledger.settle()
    instance.add_dynamic_partitions("ledger", ["cash", "fees"])
    assert launch(ledger, instance, "cash", "fees", {"dagster/backfill": "everything"}).success
    # A backfill fails if it lacks a partition that it asked for.
    assert instance.get_materialized_partitions(CLEARED) == {"cash", "fees"}
    fees = metadata_of(instance, CLEARED, "fees")
    assert (fees["withheld"], fees["dagster/partition_row_count"]) == ("The figures differ.", 0)


def test_a_mistyped_partition_fails_by_name(ledger, instance):
    ledger.drop("ledger/a.csv", HEADER + "cash,1,1\n")
    ledger.settle()
    instance.add_dynamic_partitions("ledger", ["cahs"])
    (failure,) = launch(ledger, instance, "cahs").get_step_failure_events()
    assert "ledger has no result 'cahs'" in failure.step_failure_data.user_failure_data.description
    assert instance.get_materialized_partitions(GAPS) == set()


def test_scattered_partitions_take_one_run_which_leaves_the_others_alone(ledger, instance):
    ledger.drop("ledger/a.csv", HEADER + "a,1,1\nb,1,1\nc,1,1\n")
    ledger.settle()
    instance.add_dynamic_partitions("ledger", ["a", "b", "c"])
    ledger.drop("ledger/b.csv", HEADER + "a,2,2\nc,2,2\n")
    succeeded, said = ledger.run()
    assert succeeded, said
    assert len(instance.get_runs(dg.RunsFilter(job_name="ledger_compare"))) == 1
    assert instance.get_materialized_partitions(GAPS) == {"a", "c"}
    assert instance.get_latest_asset_check_evaluation_record(SANE).status.value == "SUCCEEDED"
    assert ledger.column("SELECT ours FROM ledger_cleared ORDER BY partition_key") == [2, 1, 2]


def test_a_workflow_that_waits_for_an_outside_system_holds_up_no_other(ledger):
    from recon_dagster.cli.launch import run_pending

    workflow, orders_done = ledger.workflows["ledger"], threading.Event()

    def slowly(workspace, requests):
        assert orders_done.wait(120)
        return workflow.services[0].fetch(workspace, requests)

    slow = replace(workflow, services=(Service("title", slowly),))
    office = Office(ledger.home, {"ledger": slow, "orders": WORKFLOWS["orders"]})
    office.configure("[ledger]\nask = true")
    office.drop("ledger/a.csv", HEADER + "cash,1,1\n")
    office.drop("orders/empty.edi", "")
    office.ready_dagster()
    assert run_pending(office.workspace, lambda line: line.startswith("orders_") and orders_done.set())
    assert office.column("SELECT title FROM ledger_gaps") == ["CASH"]


def test_a_reader_waits_for_a_writer_and_for_no_other_reader(ledger):
    ledger.configure("[warehouse]\nlock_timeout_seconds = 0.1")
    with ThreadPoolExecutor() as others:
        with ledger.workspace.warehouse.read() as db:
            assert others.submit(ledger.cases).result() == []
            assert db.execute("SELECT count(*) FROM cases").fetchall() == [(0,)]
            with pytest.raises(WarehouseUnavailableError):
                others.submit(ledger.execute, "DELETE FROM cases").result()
        with ledger.workspace.warehouse.transaction(), pytest.raises(WarehouseUnavailableError):
            others.submit(ledger.cases).result()

"""What Dagster is told about a run is what the run did."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock, patch

import dagster as dg
import pytest
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import InstigatorState, InstigatorStatus, InstigatorType

from recon_dagster.cli.watch import Watcher
from recon_dagster.core import clock
from recon_dagster.engine.contract import Service
from recon_dagster.engine.defs.runs import prune_history
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.registry import WORKFLOWS
from recon_dagster.warehouse.store import WarehouseUnavailableError
from recon_dagster_tests.desk.visitor import Visitor
from recon_dagster_tests.support import Office

pytestmark = pytest.mark.pipeline
HEADER = "account,ours,theirs\n"
GAPS, CLEARED = dg.AssetKey("toy_gaps"), dg.AssetKey("toy_cleared")
SANE = dg.AssetCheckKey(GAPS, "sane")


@pytest.fixture
def instance(toy):
    with toy.dagster() as instance:
        yield instance


def launch(office, instance, first=None, last=None, tags=(), **selection):
    """As the UI's buttons do."""
    job = office.definitions().resolve_job_def("toy_compare")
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


def test_a_partition_has_its_own_figures_and_links_and_its_run_is_an_ordinary_one(toy, instance):
    toy.drop("toy/a.csv", HEADER + "cash,1,1\nfees,5,7.5\n")
    assert toy.run()[0]
    cash, fees = (metadata_of(instance, GAPS, key) for key in ("cash", "fees"))
    assert [(m["verdict"], m["compared"], m["matched"]) for m in (cash, fees)] == [
        ("agrees", 1, 1),
        ("gap", 1, 0),
    ]
    assert "2.5" in fees["preview"]
    assert "2.5" not in cash["preview"]
    desk = Visitor(toy)
    assert "fees differs" in desk.get(fees["result"]).text
    assert "fees differs" in desk.get(fees["cases"]).text
    assert "fees differs" not in desk.get(cash["cases"]).text
    # The job pages list runs by this tag.
    listed = instance.get_runs(dg.RunsFilter(tags={".dagster/repository": "__repository__@recon"}))
    assert {run.job_name for run in listed} == {"toy_intake", "toy_compare", "casebook_send"}
    # Nothing was asked of the outside system, and that is no reason for a warning.
    assert instance.get_latest_materialization_event(dg.AssetKey("toy_answers"))


def test_the_desk_links_back_to_the_partition(toy):
    toy.configure('[desk]\ndagster_url = "http://127.0.0.1:3000"')
    toy.drop("toy/a.csv", HEADER + "cash,1,1\n")
    toy.settle()
    page = Visitor(toy).get("/results/toy/cash").text
    assert "http://127.0.0.1:3000/assets/toy_gaps?view=partitions&amp;partition=cash" in page


def test_an_upstream_is_observed_when_it_changes_and_only_then(toy, instance):
    toy.drop("toy/a.csv", HEADER + "fees,5,7\n")
    toy.run()
    before = [versions_seen(instance, name) for name in ("toy_deliveries", "toy_decisions")]
    toy.decide(toy.cases()[0]["id"])
    toy.run()
    after = [versions_seen(instance, name) for name in ("toy_deliveries", "toy_decisions")]
    assert after == [before[0], before[1] + 1]


def test_selecting_one_asset_tells_dagster_of_all_that_was_written(toy, instance):
    toy.drop("toy/a.csv", HEADER + "cash,1,1\n")
    take_in(toy.workspace, toy.workflows["toy"])
    instance.add_dynamic_partitions("toy", ["cash"])
    assert launch(toy, instance, "cash", asset_selection={GAPS}).success
    assert toy.column("SELECT partition_key FROM toy_cleared") == ["cash"]
    assert [instance.get_materialized_partitions(asset) for asset in (GAPS, CLEARED)] == [{"cash"}] * 2


def test_a_check_runs_alone_and_a_clean_partition_does_not_turn_it_green(toy, instance):
    def passes(result):
        (evaluation,) = [e for e in result.get_asset_check_evaluations() if e.asset_check_key == SANE]
        return evaluation.passed

    def alone():
        result = launch(toy, instance, asset_selection=set(), asset_check_selection={SANE})
        assert result.get_asset_materialization_events() == []
        return passes(result)

    toy.drop("toy/a.csv", HEADER + "cash,1,1\nfees,1,1\n")
    toy.run()
    assert alone()
    toy.execute("UPDATE toy_gaps SET gap = 1e12 WHERE partition_key = 'fees'")
    assert not alone()
    assert not passes(launch(toy, instance, "cash"))
    assert passes(launch(toy, instance, "fees"))


def test_a_backfill_finishes_and_says_what_was_withheld(toy, instance):
    toy.drop("toy/a.csv", HEADER + "cash,1,1\nfees,5,7\n")
    toy.settle()
    instance.add_dynamic_partitions("toy", ["cash", "fees"])
    assert launch(toy, instance, "cash", "fees", {"dagster/backfill": "everything"}).success
    # A backfill fails if it lacks a partition that it asked for.
    assert instance.get_materialized_partitions(CLEARED) == {"cash", "fees"}
    fees = metadata_of(instance, CLEARED, "fees")
    assert (fees["withheld"], fees["dagster/partition_row_count"]) == ("The figures differ.", 0)


def test_a_mistyped_partition_fails_by_name(toy, instance):
    toy.drop("toy/a.csv", HEADER + "cash,1,1\n")
    toy.settle()
    instance.add_dynamic_partitions("toy", ["cahs"])
    (failure,) = launch(toy, instance, "cahs").get_step_failure_events()
    assert "toy has no result 'cahs'" in failure.step_failure_data.user_failure_data.description
    assert instance.get_materialized_partitions(GAPS) == set()


def test_scattered_partitions_take_one_run_which_leaves_the_others_alone(toy, instance):
    toy.drop("toy/a.csv", HEADER + "a,1,1\nb,1,1\nc,1,1\n")
    toy.settle()
    instance.add_dynamic_partitions("toy", ["a", "b", "c"])
    toy.drop("toy/b.csv", HEADER + "a,2,2\nc,2,2\n")
    succeeded, said = toy.run()
    assert succeeded, said
    assert len(instance.get_runs(dg.RunsFilter(job_name="toy_compare"))) == 1
    assert instance.get_materialized_partitions(GAPS) == {"a", "c"}
    assert instance.get_latest_asset_check_evaluation_record(SANE).status.value == "SUCCEEDED"
    assert toy.column("SELECT ours FROM toy_cleared ORDER BY partition_key") == [2, 1, 2]


def test_a_workflow_that_waits_for_an_outside_system_holds_up_no_other(toy):
    from recon_dagster.cli.launch import run_pending

    workflow, orders_done = toy.workflows["toy"], threading.Event()

    def slowly(workspace, requests):
        assert orders_done.wait(120)
        return workflow.services[0].fetch(workspace, requests)

    slow = replace(workflow, services=(Service("title", slowly),))
    office = Office(toy.home, {"toy": slow, "orders": WORKFLOWS["orders"]})
    office.configure("[toy]\nask = true")
    office.drop("toy/a.csv", HEADER + "cash,1,1\n")
    office.drop("orders/empty.edi", "")
    office.ready_dagster()
    assert run_pending(office.workspace, lambda line: line.startswith("orders_") and orders_done.set())
    assert office.column("SELECT title FROM toy_gaps") == ["CASH"]


def test_the_watcher_sees_each_piece_of_work_once(toy):
    watcher = Watcher(toy.workspace)
    assert not watcher.sees_new_work()
    toy.drop("toy/a.csv", HEADER + "fees,5,7\n")
    assert [watcher.sees_new_work(), watcher.sees_new_work()] == [True, False]
    toy.settle()
    assert not watcher.sees_new_work()
    toy.decide(toy.cases()[0]["id"])
    assert watcher.sees_new_work()


def test_the_desks_watcher_sees_a_message_fall_due_and_leaves_the_inbox_alone(toy, travel):
    toy.drop("toy/a.csv", HEADER + "fees,5,7\n")
    watcher = Watcher(toy.workspace, [STRAY_FILES])
    assert not watcher.sees_new_work()
    toy.settle(send=False)
    toy.execute(f"UPDATE messages SET next_attempt_at = '{clock.today().year + 1}-01-02'")
    assert not watcher.sees_new_work()
    travel(f"{clock.today().year + 1}-01-03")
    assert [watcher.sees_new_work(), watcher.sees_new_work()] == [True, False]


def test_the_desks_run_leaves_a_stopped_sensors_work_and_the_desk_says_so(toy, instance):
    origin = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("recon"), "__repository__")
    sensor = origin.get_instigator_origin("casebook_mail_sensor")
    instance.add_instigator_state(InstigatorState(sensor, InstigatorType.SENSOR, InstigatorStatus.STOPPED))
    toy.drop("toy/a.csv", HEADER + "fees,5,7\n")
    said = toy.recon("run", "--for-sensors")
    assert said.returncode == 0
    # The desk's own process would not know the toy workflow, so it is handed that run's output.
    desk, ended = Visitor(toy), Mock(returncode=0, communicate=lambda: (said.stdout, None))
    with patch.object(desk.runner, "_start_next", side_effect=[ended, None]):
        desk.runner._work()
    page = desk.open("/").text
    assert "casebook_mail_sensor is stopped in Dagster" in page and "failed" not in page
    assert toy.column("SELECT state FROM messages") == ["queued"]


def test_old_runs_are_deleted_with_their_files_and_the_warehouse_keeps_everything(toy, instance, travel):
    toy.drop("toy/a.csv", HEADER + "cash,1,1\n")
    toy.run()
    runs, trail = instance.get_runs(), toy.sql("FROM audit_log")
    assert prune_history(instance, toy.workspace) == 0
    travel(f"{clock.today().year + 3}-01-01")
    assert prune_history(instance, toy.workspace) == len(runs) == 2
    assert instance.get_runs() == []
    assert [path.name for path in (toy.home / "dagster/history/runs").glob("*.db")] == ["index.db"]
    assert toy.sql("FROM audit_log") == trail


def test_a_reader_waits_for_a_writer_and_for_no_other_reader(toy):
    toy.configure("[warehouse]\nlock_timeout_seconds = 0.1")
    with ThreadPoolExecutor() as others:
        with toy.workspace.warehouse.read() as db:
            assert others.submit(toy.cases).result() == []
            assert db.execute("SELECT count(*) FROM cases").fetchall() == [(0,)]
            with pytest.raises(WarehouseUnavailableError):
                others.submit(toy.execute, "DELETE FROM cases").result()
        with toy.workspace.warehouse.transaction(), pytest.raises(WarehouseUnavailableError):
            others.submit(toy.cases).result()

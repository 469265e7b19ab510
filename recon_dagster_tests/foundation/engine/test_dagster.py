import dagster as dg
import pytest

from recon_dagster.engine.defs import runs
from recon_dagster.engine.defs.resource import run_lock_name

pytestmark = pytest.mark.pipeline
HEADER = "account,ours,theirs\n"


def tick(office, instance, name):
    definitions = office.definitions()
    context = dg.build_sensor_context(instance=instance, definitions=definitions)
    return definitions.resolve_sensor_def(name).evaluate_tick(context)


def test_a_run_materialises_what_passed_and_observes_what_was_withheld(toy):
    toy.configure("[toy]\nask = true")
    toy.drop("toy/a.csv", HEADER + "cash,1,1\nfees,5,7.5\n")
    succeeded, said = toy.run()
    assert succeeded, said
    assert toy.column("SELECT title FROM toy_gaps ORDER BY 1") == ["CASH", "FEES"]
    assert len(list((toy.home / "outbox").glob("*.eml"))) == 1
    with toy.dagster() as instance:
        assert instance.get_materialized_partitions(dg.AssetKey("toy_gaps")) == {"cash", "fees"}
        assert instance.get_materialized_partitions(dg.AssetKey("toy_cleared")) == {"cash"}
        (observed,) = instance.fetch_observations(dg.AssetKey("toy_cleared"), 5).records
        assert observed.partition_key == "fees"
        plotted = instance.get_latest_materialization_event(dg.AssetKey("open_cases")).asset_materialization
        assert plotted.metadata["open_cases"].value == 1
        assert plotted.metadata["cash_at_stake_EUR"].value == 2.5
        assert isinstance(plotted.metadata["oldest_age_days"], dg.FloatMetadataValue)
    assert toy.run() == (True, "")


def test_a_failed_blocking_check_stores_nothing_and_the_sensor_backs_off(toy):
    toy.drop("toy/a.csv", HEADER + "cash,1,99999999999\n")
    succeeded, said = toy.run()
    assert not succeeded
    assert "Nothing was stored, because a check failed. sane" in said
    assert toy.sql("FROM toy_gaps") == toy.cases() == []
    with toy.dagster() as instance:
        assert "failed 1 times" in tick(toy, instance, "toy_changes_sensor").skip_message
        context = dg.build_schedule_context(
            instance=instance, repository_def=toy.definitions().get_repository_def()
        )
        sweep = toy.definitions().resolve_schedule_def("toy_daily_sweep")
        assert len(sweep.evaluate_tick(context).run_requests) == 1


def test_the_decision_form_decides_and_the_sensor_resumes_that_partition_alone(toy):
    toy.drop("toy/a.csv", HEADER + "cash,1,1\nfees,5,7\n")
    toy.settle()
    form = {
        "case_id": toy.cases()[0]["id"],
        "action": "accept",
        "reason": "Bank fee.",
        "decided_by": "ada",
    }
    with toy.dagster() as instance:
        assert tick(toy, instance, "toy_changes_sensor").skip_message == "Nothing is pending."
        job = toy.definitions().resolve_job_def("decide_case")
        job.execute_in_process({"ops": {"record_decision": {"config": form}}}, instance=instance)
        (request,) = tick(toy, instance, "toy_changes_sensor").run_requests
    assert request.tags["dagster/asset_partition_range_start"] == "fees"
    assert request.tags["dagster/asset_partition_range_end"] == "fees"


def test_work_in_flight_is_skipped_until_its_process_is_found_dead(toy):
    toy.drop("toy/a.csv", HEADER + "cash,1,1\n")
    with toy.dagster() as instance:
        job = toy.definitions().resolve_job_def("toy_intake")
        run = instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED)
        with toy.workspace.lock(run_lock_name(run.run_id)) as lock:
            assert "waiting for a run" in tick(toy, instance, "toy_inbox_sensor").skip_message
        open(lock.lock_file, "a").close()  # noqa: PTH123
        (request,) = tick(toy, instance, "toy_inbox_sensor").run_requests
        assert request.job_name == "toy_intake"
        assert runs.WORK_TAG in request.tags
        assert instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.FAILURE

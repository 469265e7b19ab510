"""The demo's samples, the asset checks, and the three decisions through Dagster."""

import shutil

import pytest

from recon_dagster.pipeline.panels import Listing, SideBySide
from recon_dagster.pipeline.story import tell_story
from recon_dagster.workers.checks import CHECKS
from recon_dagster.workers.models import Status
from recon_dagster.workers.standin.demo import demo_tenant
from recon_dagster.workers.standin.faults import Fault
from recon_dagster_tests.support import ROOT
from recon_dagster_tests.workers.support import DAYS, billed, case, decide, deliver, status


def test_the_demo_shows_every_outcome_and_can_be_handed_over(office, boond):
    boond.tenant = demo_tenant()
    shutil.copytree(ROOT / "data/samples/inbox/workers", office.home / "inbox/workers", dirs_exist_ok=True)
    office.settle()
    (project,) = office.sql("FROM project_reconciliation WHERE workers = 50")
    assert all(project[outcome] for outcome in Status)
    assert len({pattern["kind"] for pattern in project["patterns"]}) == 3
    report = (office.home / "reports" / "workers" / f"{project['partition_key']}.md").read_text("utf-8")
    assert "Status: awaiting_clarification" in report
    assert "| Cost (EUR) | 624,153.50 | 600,298.50 |" in report
    assert all(recipient in report for recipient in office.column("SELECT recipient FROM messages"))
    for listed in office.cases():
        assert any(
            isinstance(block, SideBySide) for block in tell_story(office.workspace, listed["id"]).panel
        )
    workers = tell_story(office.workspace, case(office, "awaiting_clarification")).panel[-1]
    assert (type(workers), len(workers.rows), len(workers.marked)) == (Listing, 50, 16)
    decide(office, "unknown_project", "link_project", value="2")
    decide(office, "awaiting_clarification")
    assert office.cases() == []
    assert office.column("SELECT count(*) FROM billing_handover") == [54]


def test_each_check_can_fail(office):
    table, once = "worker_reconciliations", ["every_worker_exactly_once"]
    damages = {
        "SELECT 'nothing'": [],
        f"INSERT INTO {table} FROM {table} LIMIT 1": once,
        f"DELETE FROM {table} WHERE resource_id = '1'": once,
        f"UPDATE {table} SET resource_id = '1'": once,
        f"UPDATE {table} SET status = 'failed'": ["halted_when_too_many_fail", "failure_rate"],
    }
    deliver(office)
    with office.workspace.warehouse.transaction() as db:
        for damage, failing in damages.items():
            db.execute(damage)
            assert [check.name for check in CHECKS if check.faults(db, ["2025-10_atlas"])] == failing
            db.rollback()
            db.begin()


def follow_sensors(office, instance):
    """Runs what the workflow's sensors request until they rest, as the daemon would."""
    import dagster as dg

    definitions, results = office.definitions(), []
    sensors = [definitions.resolve_sensor_def(f"workers_{name}_sensor") for name in ("inbox", "changes")]
    while requests := [
        request
        for sensor in sensors
        for request in sensor.evaluate_tick(
            dg.build_sensor_context(instance=instance, definitions=definitions)
        ).run_requests
    ]:
        job = definitions.resolve_job_def(requests[0].job_name)
        results.append(
            job.execute_in_process(requests[0].run_config, instance=instance, tags=requests[0].tags)
        )
    return results


@pytest.mark.pipeline
@pytest.mark.parametrize(
    ("action", "outcome"), [("accept", "accepted"), ("update", "passed"), ("cancel", "cancelled")]
)
def test_each_decision_works_through_dagster_and_the_sensor_resumes(office, boond, action, outcome):
    import dagster as dg

    deliver(office, {"ORME Zoé": (11, 4400)})
    boond.tenant.enter(boond.tenant.deliveries[2], DAYS[10:11])
    form = {
        "case_id": case(office, "awaiting_clarification"),
        "action": action,
        "reason": "Seen.",
        "decided_by": "ada",
    }
    with office.dagster() as instance:
        job = office.definitions().resolve_job_def("decide_case")
        job.execute_in_process({"ops": {"record_decision": {"config": form}}}, instance=instance)
        follow_sensors(office, instance)
        handed_over = instance.get_materialized_partitions(dg.AssetKey("billing_handover"))
    assert status(office) == outcome
    assert handed_over == (set() if action == "cancel" else {"2025-10_atlas"})


@pytest.mark.pipeline
def test_the_daily_schedule_reads_open_projects_again_and_a_halt_fails_no_run(office, boond):
    import dagster as dg

    deliver(office, {"ORME Zoé": (11, 4400)})
    boond.faults = {Fault.DOWN}
    definitions = office.definitions()
    with office.dagster() as instance:
        context = dg.build_schedule_context(
            instance=instance, repository_def=definitions.get_repository_def()
        )
        (request,) = (
            definitions.resolve_schedule_def("workers_daily_refresh").evaluate_tick(context).run_requests
        )
        definitions.resolve_job_def("workers_intake").execute_in_process(
            request.run_config, instance=instance
        )
        assert all(result.success for result in follow_sensors(office, instance))
    assert (status(office), billed(office)) == ("halted", {})

"""The demo's samples, the asset checks, and the three decisions through Dagster."""

import shutil

import pytest

from recon_dagster.engine.cases.panels import Listing, SideBySide
from recon_dagster.engine.cases.story import tell_story
from recon_dagster.workers.checks import CHECKS
from recon_dagster.workers.models import Status
from recon_dagster.workers.standin.demo import demo_tenant
from recon_dagster.workers.standin.server import Response
from recon_dagster_tests.support import ROOT
from recon_dagster_tests.workers.support import DAYS, QUICK, case, decide, deliver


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
    assert "leaves out 2 workers whose cost is unknown on one side: 22,525.00" in report
    for listed in {listed["kind"]: listed for listed in office.cases()}.values():
        assert any(
            isinstance(block, SideBySide) for block in tell_story(office.workspace, listed["id"]).panel
        )
    workers = tell_story(office.workspace, case(office, "awaiting_clarification")).panel[-1]
    assert (type(workers), len(workers.rows), len(workers.marked)) == (Listing, 50, 16)
    key, lines = project["partition_key"], "SELECT count(*) FROM {} WHERE partition_key = ?"
    held = [office.column(lines.format(table), key) for table in ("worker_invoice_lines", "billing_handover")]
    assert held == [[50], [0]]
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
            assert [check.name for check in CHECKS if check.faults(None, db, ["2025-10_atlas"])] == failing
            db.rollback()
            db.begin()


def follow_sensors(definitions, instance):
    """Runs what the workflow's sensors request until they rest, as the daemon would."""
    import dagster as dg

    results = []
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
def test_each_decision_and_the_daily_refresh_work_through_dagster(office, boond):
    import dagster as dg

    tenant, names = boond.tenant, ("accept", "cancel", "fail", "refresh", "update")
    deliveries = {n: tenant.assign(tenant.hire("Zoé", n), tenant.add_project(n), 400) for n in names}
    for delivery in deliveries.values():
        tenant.enter(delivery, DAYS[:10])
    rows = "".join(f"{name},Zoé {name},11,4400\n" for name in names)
    office.drop("workers/2025-10/all.csv", f"project,worker,days,cost\n{rows}")
    office.settle()
    for delivery in deliveries.values():
        tenant.enter(delivery, DAYS[10:11])
    boond.overrides[f"/projects/{deliveries['fail'].project.id}/information"] = Response(500, b"")

    def statuses():
        return office.column("SELECT status FROM project_reconciliation ORDER BY project")

    definitions, waiting = office.definitions(), "awaiting_clarification"
    with office.dagster() as instance:
        for action in ("accept", "cancel", "update"):
            (id_,) = office.column("SELECT case_id FROM cases WHERE subject = ?", f"{action}, 2025-10")
            form = {"case_id": id_, "action": action, "reason": "Seen.", "decided_by": "ada"}
            config = {"ops": {"record_decision": {"config": form}}}
            definitions.resolve_job_def("decide_case").execute_in_process(config, instance=instance)
        follow_sensors(definitions, instance)
        assert statuses() == ["accepted", "cancelled", waiting, waiting, "passed"]
        handed_over = instance.get_materialized_partitions(dg.AssetKey("billing_handover"))
        assert handed_over == {"2025-10_accept", "2025-10_update"}

        office.configure(QUICK + "watch_days = 0")
        context = dg.build_schedule_context(
            instance=instance, repository_def=definitions.get_repository_def()
        )
        schedule = definitions.resolve_schedule_def("workers_daily_refresh")
        (request,) = schedule.evaluate_tick(context).run_requests
        definitions.resolve_job_def("workers_intake").execute_in_process(
            request.run_config, instance=instance
        )
        assert all(result.success for result in follow_sensors(definitions, instance))
    assert statuses() == ["accepted", "cancelled", "halted", "passed", "passed"]

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from recon_dagster.casebook.audit import Verified
from recon_dagster.engine.defs.runs import run_request
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.engine.plan import plan
from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.desk.visitor import Visitor, bearer
from recon_dagster_tests.faults import processes
from recon_dagster_tests.faults.state import faults_of, sample_office, samples_of, state_of
from recon_dagster_tests.support import Office

pytestmark = pytest.mark.pipeline
ROUNDS = 4


def execute(home, request, together):
    """One run in a process of its own, as the daemon launches them."""
    from recon_dagster.engine.defs import build_definitions

    job = build_definitions(home, WORKFLOWS).resolve_job_def(request.job_name)
    with dagster_at(home) as instance:
        together.wait()
        job.execute_in_process(instance=instance, tags=request.tags)


def dagster_at(home):
    import dagster as dg

    return dg.DagsterInstance.from_config(str(home / "dagster"))


def at_the_desk(office, token, case_id):
    """Returns whether its acceptance was the one that counted."""
    desk, address = Visitor(office), f"/api/cases/{case_id}/decisions"
    for number in range(ROUNDS):
        assert desk.post(
            address, json={"action": "comment", "reason": f"Desk {number}"}, headers=token
        ).is_success
    return desk.post(address, json={"action": "accept", "reason": "Known."}, headers=token).is_success


def at_the_command_line(office, case_id):
    def decide(action, reason):
        return processes.recon(office.home, "decide", case_id, action, "--reason", reason).code == 0

    assert all(decide("comment", f"Shell {number}") for number in range(ROUNDS))
    return decide("accept", "Known.")


def test_eight_runs_the_desk_and_the_command_line_write_at_once(tmp_path, monkeypatch):
    office = sample_office(tmp_path / "at-once", ["holdings"])
    office.settle()
    case_id, token = office.cases()[0]["id"], bearer(office, "ada")
    monkeypatch.setenv("RECON_TOKEN", token["Authorization"].removeprefix("Bearer "))
    for workflow in ("orders", "trades", "dividends"):
        for name, content in samples_of(workflow).items():
            office.drop(name, content)
    for workflow in ("orders", "trades"):
        take_in(office.workspace, WORKFLOWS[workflow])
    in_turn = Office(tmp_path / "in-turn", WORKFLOWS)
    shutil.copytree(office.home, in_turn.home, dirs_exist_ok=True)

    # An intake and two comparisons, each by two or three runs that all try to do the same work.
    with office.dagster() as instance:
        requests = [run_request(instance, work) for work in plan(office.workspace)]
    assert len(requests) == 3
    together = processes.FORKS.Barrier(9, timeout=600)
    runs = [processes.start(execute, office.home, request, together) for request in (requests * 3)[:8]]
    with ThreadPoolExecutor() as people:
        together.wait()
        accepted = [
            people.submit(at_the_desk, office, token, case_id),
            people.submit(at_the_command_line, office, case_id),
        ]
    assert [processes.finish(run) for run in runs] == [0] * 8
    assert sorted(person.result() for person in accepted) == [False, True]
    office.settle()

    ada = Verified("ada")
    for number in range(ROUNDS):
        in_turn.decide(case_id, "comment", f"Desk {number}", by=ada)
        in_turn.decide(case_id, "comment", f"Shell {number}", by=ada)
    in_turn.decide(case_id, by=ada)
    in_turn.settle()
    assert faults_of(office, state_of(office), state_of(in_turn)) == []


@pytest.mark.parametrize("read_only", [True, False])
def test_a_program_that_holds_the_warehouse_is_named_and_the_work_waits(tmp_path, read_only):
    office, unheld = (sample_office(tmp_path / name, ["holdings"]) for name in ("held", "unheld"))
    unheld.settle()
    assert office.cases() == []
    with duckdb.connect(office.workspace.warehouse.path, read_only=read_only):
        ended = processes.recon(office.home, "run")
    assert ended.code != 0
    assert f"(PID {os.getpid()}). Close it there" in ended.output
    assert "Traceback" not in ended.output
    office.settle()
    assert faults_of(office, state_of(office), state_of(unheld)) == []

"""`recon up`, as real processes."""

import os
import signal
import socket
import subprocess
import sys
import time

import dagster as dg
import httpx2
import pytest
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    ScheduleInstigatorData,
)

from recon_dagster_tests.support import ROOT, recon_process
from recon_dagster_tests.support.ports import free_port

pytestmark = pytest.mark.pipeline
ASSET_LINKS = "{ assetNodes { metadataEntries { ... on UrlMetadataEntry { url } } } }"
RE_EXECUTE = """mutation { launchRunReexecution(reexecutionParams: {parentRunId: "%s", strategy: ALL_STEPS})
    { ... on LaunchRunSuccess { run { id } } } }"""


def test_a_busy_port_is_named_with_its_option(office):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = recon_process(office.home, "up", "--port", free_port(), "--desk-port", port)
    assert result.returncode == 2
    assert f"Port {port} on 127.0.0.1 cannot be used" in result.stderr
    assert "--desk-port" in result.stderr


@pytest.mark.skipif(os.name != "posix", reason="it looks for leftovers in a process group")
def test_sensors_and_a_schedule_fire_each_side_links_to_the_other_and_nothing_outlives_it(office):
    port, desk_port = free_port(), free_port()
    dagster, desk = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{desk_port}"
    office.drop("dividends/books/empty.csv", "")
    assert office.run()[0]
    start_yesterday(office, "casebook_daily_backup", "0 7 * * *")
    command = [sys.executable, "-m", "recon_dagster.cli", "up", f"--port={port}", f"--desk-port={desk_port}"]
    with (
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, start_new_session=True) as up,
        httpx2.Client(trust_env=False, timeout=60) as client,
    ):
        try:
            assert any(dagster in line for line in up.stdout)
            assert f'href="{dagster}"' in client.get(desk).text
            links = client.post(f"{dagster}/graphql", json={"query": ASSET_LINKS}).text
            assert f"{desk}/cases?workflow=dividends" in links
            office.drop("dividends/custody/empty.csv", "")
            assert wait_for(lambda: client.get(f"{desk}/api/cases").json()["total"] == 2)
            with office.dagster() as instance:
                (by_hand,) = instance.get_runs(dg.RunsFilter(job_name="dividends_intake"), limit=1)
                again = client.post(f"{dagster}/graphql", json={"query": RE_EXECUTE % by_hand.run_id}).json()
                run_id = again["data"]["launchRunReexecution"]["run"]["id"]
                assert wait_for(lambda: instance.get_run_by_id(run_id).is_finished)
                assert instance.get_run_by_id(run_id).is_success
            assert wait_for((office.home / "backups" / "latest.duckdb").exists)
        finally:
            up.terminate()
        assert up.wait() == 0
    assert wait_for(lambda: is_gone(up.pid))
    with office.dagster() as instance:
        (scheduled,) = instance.get_runs(
            dg.RunsFilter(tags={"dagster/schedule_name": "casebook_daily_backup"})
        )
    assert "T07:00:00" in scheduled.tags[".dagster/scheduled_execution_time"]


@pytest.mark.skipif(os.name != "posix", reason="it looks for leftovers in a process group")
def test_nothing_outlives_it_when_the_reader_of_its_output_has_gone(office):
    ports = (f"--port={free_port()}", f"--desk-port={free_port()}")
    command = [sys.executable, "-m", "recon_dagster.cli", "up", *ports]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, start_new_session=True) as up:
        assert any(line.startswith("Desk:") for line in up.stdout)
        up.stdout.close()
        up.terminate()
    has_gone = is_gone(up.pid)
    if not has_gone:
        os.killpg(up.pid, signal.SIGKILL)
    assert has_gone


def start_yesterday(office, schedule, cron):
    """The daemon makes up for a schedule's last missed tick. No public call backdates a schedule."""
    origin = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("recon"), "__repository__")
    state = InstigatorState(
        origin.get_instigator_origin(schedule),
        InstigatorType.SCHEDULE,
        InstigatorStatus.RUNNING,
        ScheduleInstigatorData(cron, start_timestamp=time.time() - 86_400),
    )
    with office.dagster() as instance:
        instance.add_instigator_state(state)


def wait_for(condition):
    return any(condition() or time.sleep(1) for _ in range(180))


def is_gone(group):
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return True
    return False

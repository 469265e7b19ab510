"""The desk over HTTP, on dividend cases that the pipeline itself opened."""

import os
import random
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import httpx2

from benchmarks.harness import RECON, Figure
from recon_dagster.engine.compare import compare_partitions
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workspace.layout import lay_out
from recon_dagster_tests.support.ports import free_port

CASES = 100_000
REQUESTS = 60
EVENTS_PER_RUN = 10_000


def measure(scratch: Path) -> Iterator[Figure]:
    small, large = (percentiles(scratch / str(cases), cases) for cases in (CASES // 10, CASES))
    for page, at_most in (("queue", 300), ("case page", 300), ("overview", None)):
        yield Figure(f"{page}, {CASES:,} cases, 95th percentile", large[page], "ms", at_most)
        yield Figure(f"{page}, ten times the cases", large[page] / small[page], "×", at_most=12)


def percentiles(home: Path, cases: int) -> dict[str, float]:
    ids = open_cases(home, cases)
    assert len(ids) == cases
    chance = random.Random(8)
    queues = [
        "",
        "workflow=dividends&severity=major",
        "sort=cash",
        "sort=subject&reverse=true&state=all",
        "q=E00123+net",
        "q=A15+1,275.00",
        "q=chf&sort=cash",
        "owner=-&currency=USD&sort=age",
        f"page={cases // 100}",
        f"page={cases // 50}",
    ]
    with desk(home) as client:
        assert client.get("/api/cases").json()["total"] == cases
        return {
            "queue": p95(client, [f"/cases?{queues[n % len(queues)]}" for n in range(REQUESTS)], "data-row"),
            "case page": p95(client, [f"/cases/{i}" for i in chance.sample(ids, REQUESTS)], "Source rows"),
            "overview": p95(client, ["/"] * 20, f"{cases:,}"),
        }


def p95(client: httpx2.Client, addresses: Sequence[str], expected: str) -> float:
    milliseconds = []
    for address in addresses:
        started = time.perf_counter()
        response = client.get(address)
        milliseconds.append(1000 * (time.perf_counter() - started))
        assert response.status_code == 200 and expected in response.text, address
    return statistics.quantiles(milliseconds, n=20, method="inclusive")[-1]


def open_cases(home: Path, cases: int) -> list[str]:
    """Each event has an amount break and a date break."""
    workspace, workflow = Workspace(home, WORKFLOWS), WORKFLOWS["dividends"]
    home.mkdir()
    workspace.settings_file.write_text("[reading]\nsettle_seconds = 0\n")
    lay_out(workspace)
    events = [f"E{number:06}" for number in range(cases // 2)]
    for side, paid_on, tax_percent in (("books", "2025-04-14", 15), ("custody", "2025-04-17", 20)):
        lines = ["coac_event_key,Account,Currency,PaymentDate,GrossAmount,WithholdingTax,NetAmount"]
        for units, event in enumerate(events, 10):
            currency = ("USD", "EUR", "CHF")[units % 3]
            gross, tax = 100 * units, tax_percent * units
            lines.append(f"{event},A{units % 40},{currency},{paid_on},{gross},{tax},{gross - tax}")
        (workspace.inbox / "dividends" / side / f"{side}.csv").write_text("\n".join(lines) + "\n")
    take_in(workspace, workflow)
    for start in range(0, len(events), EVENTS_PER_RUN):
        compare_partitions(workspace, workflow, events[start : start + EVENTS_PER_RUN])
    with workspace.warehouse.read() as db:
        return [case_id for (case_id,) in db.execute("SELECT case_id FROM cases ORDER BY 1").fetchall()]


@contextmanager
def desk(home: Path) -> Iterator[httpx2.Client]:
    port = free_port()
    command, environment = [*RECON, "desk", "--port", str(port)], {**os.environ, "RECON_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()  # it prints its address once it listens
            with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.terminate()

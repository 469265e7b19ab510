"""`recon check workers` on 50 and on 500 workers, against the stand-in at 200 ms a call."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import RECON, Figure, Run, median_run
from recon_dagster.workers.standin.server import StandIn
from recon_dagster.workers.standin.tenant import Tenant, weekdays

PERIOD = "2025-10"
LATENCY_SECONDS = 0.2
RUNS = 3
# By the number of workers: the most calls, and the most seconds.
TARGETS = {50: (12, 4), 500: (45, 8)}
# The client counts a day of leave as worked for one worker in ten.
FAULT_EVERY = 10


def measure(scratch: Path) -> Iterator[Figure]:
    runs = []
    for workers, (most_calls, most_seconds) in TARGETS.items():
        run, calls = _check(scratch, workers)
        runs.append(run)
        yield Figure(f"calls for {workers} workers", calls, "calls", at_most=most_calls)
        yield Figure(f"reconcile {workers} workers", run.seconds, "s", at_most=most_seconds)
    small, large = runs
    yield Figure("CPU time for 500", large.cpu_seconds, "s")
    yield Figure("peak memory for 500", large.peak_mb, "MB", at_most=400)
    yield Figure("time for ten times the workers", large.seconds / small.seconds, "×", at_most=12)


def _check(scratch: Path, workers: int) -> tuple[Run, float]:
    file, output = scratch / f"{workers}.csv", scratch / "workers.json"
    tenant, statement = _project(workers)
    file.write_text(statement, "utf-8")
    with StandIn(tenant, latency=LATENCY_SECONDS) as server:
        command = (*RECON, "check", "workers", file, "--period", PERIOD, "--json")
        run = median_run(command, output, {"RECON_HOME": str(scratch / "home"), **server.environment}, RUNS)
    (project,) = json.loads(output.read_bytes())["projects"]
    found = Counter((worker["status"], len(worker["issues"])) for worker in project["workers"])
    faults = workers // FAULT_EVERY
    assert found == {("matched", 0): workers - faults, ("full_mismatch", 1): faults}, found
    return run, len(server.calls) / RUNS


def _project(workers: int) -> tuple[Tenant, str]:
    tenant, days = Tenant(), weekdays(PERIOD)
    project = tenant.add_project("Benchmark")
    rows = ["project,worker,days,cost\n"]
    for number in range(workers):
        person, price = tenant.hire("Fictif", f"Numéro{number}"), 400 + number
        delivery, worked = tenant.assign(person, project, price), len(days) - (number % FAULT_EVERY == 0)
        tenant.enter(delivery, [*weekdays("2025-09"), *days[:worked]])
        tenant.enter(person, days[worked:], activity="absence")
        rows.append(f"Benchmark,NUMERO{number} Fictif,{len(days)},{len(days) * price}\n")
    return tenant, "".join(rows)

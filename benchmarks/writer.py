"""Where the warehouse's one writer becomes the limit: for small commits, and for whole deliveries."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.synchronize import Barrier
from pathlib import Path
from unittest.mock import patch

from benchmarks.dividend_files import write_files
from benchmarks.harness import Figure
from recon_dagster.engine.cases.decide import Request, decide
from recon_dagster.engine.contract import Workspace
from recon_dagster.registry import WORKFLOWS
from recon_dagster.warehouse.store import Warehouse
from recon_dagster_tests.support import Office

EVENTS = 100
COMMITS = 80


def measure(scratch: Path) -> Iterator[Figure]:
    for accounts in (10, 5000):
        office = Office(scratch / f"home-{accounts}", WORKFLOWS)
        seconds, held = _deliver(office, scratch / f"files-{accounts}", accounts)
        delivery = f"{EVENTS} events, {EVENTS * accounts:,} legs a side"
        yield Figure(f"{delivery}: the warehouse is held for", held, "s")
        yield Figure(f"{delivery}: deliveries at once that would keep it always held", seconds / held, "")
    case_id = office.cases()[0]["id"]
    for writers in (1, 2, 8):
        rate = _commit_rate(office, case_id, writers)
        yield Figure(f"Comments committed, by {writers} at once", rate, "a second")


def _deliver(office: Office, folder: Path, accounts: int) -> tuple[float, float]:
    """How long one delivery takes through Dagster, and for how much of that it holds the warehouse."""
    write_files(folder, EVENTS, accounts)
    office.run()  # creates the warehouse and Dagster's storage
    for side in ("books", "custody"):
        office.drop(f"dividends/{side}/{side}.csv", (folder / f"{side}.csv").read_bytes())
    holds: list[float] = []
    locked = Warehouse._locked

    @contextmanager
    def timed(warehouse: Warehouse, shared: bool = False) -> Iterator[None]:
        with locked(warehouse, shared=shared):
            taken = time.perf_counter()
            yield
            holds.append(time.perf_counter() - taken)

    started = time.perf_counter()
    with patch.object(Warehouse, "_locked", timed):
        succeeded, said = office.run()
    if not succeeded:
        raise RuntimeError(said)
    return time.perf_counter() - started, sum(holds)


def _commit_rate(office: Office, case_id: str, writers: int) -> float:
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(writers, context) as pool:
        together = manager.Barrier(writers + 1)
        jobs = [
            pool.submit(_comment, office.home, case_id, COMMITS // writers, together) for _ in range(writers)
        ]
        together.wait(600)
        started = time.perf_counter()
        for job in jobs:
            job.result()
        return COMMITS / (time.perf_counter() - started)


def _comment(home: Path, case_id: str, times: int, together: Barrier) -> None:
    workspace = Workspace(home, WORKFLOWS)
    with workspace.warehouse.read():
        pass  # start-up is not part of the figure
    together.wait()
    for number in range(times):
        decide(workspace, Request(case_id, "comment", f"Note {number}"), "ada")

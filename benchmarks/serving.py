"""`recon up` on the demo's workspace: what it costs while idle, and how soon a dropped file has its case."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

import httpx2

from benchmarks.harness import RECON, Figure
from recon_dagster_tests.support.ports import free_port

IDLE_SECONDS = 300  # one tick of every sensor


def measure(scratch: Path) -> Iterator[Figure]:
    desk_port = free_port()
    command = [*RECON, "--home", scratch, "up", "--demo", f"--port={free_port()}", f"--desk-port={desk_port}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as up:
        try:
            assert up.stdout and any(line.startswith("Dagster:") for line in up.stdout)
            time.sleep(20)  # every sensor ticks once at the start
            before = _cpu_seconds(up.pid)
            time.sleep(IDLE_SECONDS)
            share = 100 * (_cpu_seconds(up.pid) - before) / IDLE_SECONDS
            yield Figure("`recon up` with nothing to do", share, "% of a core", at_most=5)
            waits = [_drop(scratch / "demo", f"http://127.0.0.1:{desk_port}", n) for n in range(3)]
            yield Figure("from dropping a small file to its case", median(waits), "s", at_most=15)
        finally:
            up.terminate()


def _cpu_seconds(session: int) -> float:
    """Of every process in the session, with the children that have ended."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15])) if int(fields[3]) == session else 0
    return ticks / os.sysconf("SC_CLK_TCK")


def _drop(home: Path, desk: str, number: int) -> float:
    """A household whose one position is not worth its quantity times its price."""
    folder = home / "inbox" / "holdings" / f"dropped-{number}"
    folder.mkdir()
    started = time.perf_counter()
    (folder / "positions.csv").write_text(
        "Account,Symbol,Quantity,Price,Market Value\nA1,EXM,10,5.00,950.00\n"
    )
    with httpx2.Client(trust_env=False) as client:
        while folder.name not in client.get(f"{desk}/api/cases", params={"partition": folder.name}).text:
            assert time.perf_counter() - started < 120
            time.sleep(0.5)
    waited = time.perf_counter() - started
    time.sleep(5)  # for the run to end
    return waited

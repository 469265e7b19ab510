"""`recon check dividends --json` on a million legs a side beside datacompy, and on ten million."""

import json
import subprocess
import sys
import venv
from collections.abc import Iterator
from pathlib import Path

from benchmarks.dividend_files import write_files
from benchmarks.harness import RECON, Figure, Run, median_run

EVENTS, ACCOUNTS = 2_000, 500
HERE = Path(__file__).parent


def measure(scratch: Path) -> Iterator[Figure]:
    planted = write_files(scratch, EVENTS, ACCOUNTS, for_peer=True)
    ours, peer = _check(scratch, planted, times=5), _peer(scratch, planted)
    yield Figure("1,000,000 legs a side: time", ours.seconds, "s")
    yield Figure("1,000,000 legs a side: memory", ours.peak_mb, "MB")
    yield Figure("datacompy on Polars: time", peer.seconds, "s")
    yield Figure("datacompy on Polars: memory", peer.peak_mb, "MB")
    yield Figure("time against datacompy", ours.seconds / peer.seconds, "×", at_most=1)
    yield Figure("memory against datacompy", ours.peak_mb / peer.peak_mb, "×", at_most=1)
    large = _check(scratch, write_files(scratch, 10 * EVENTS, ACCOUNTS), times=1)
    yield Figure("ten times the legs: time", large.seconds / ours.seconds, "×", at_most=12)
    yield Figure("ten times the legs: memory, with DuckDB's limit at 4 GB", large.peak_mb, "MB")


def _check(scratch: Path, planted: set[tuple[str, str]], times: int) -> Run:
    command = [*RECON, "check", "dividends", scratch / "books.csv", scratch / "custody.csv", "--json"]
    run = median_run(command, scratch / "ours.json", {"RECON_HOME": str(scratch / "home")}, times)
    breaks = json.loads((scratch / "ours.json").read_bytes())["breaks_found"]
    assert {(b["coac_event_key"], account) for b in breaks for account in b["accounts"]} == planted
    return run


def _peer(scratch: Path, planted: set[tuple[str, str]]) -> Run:
    home = Path(sys.prefix) / "peer"
    python = home / "bin" / "python"
    if not python.exists():
        venv.create(home, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-qqq", "-r", HERE / "peer-requirements.txt"], check=True)
    files = (scratch / "peer_books.csv", scratch / "peer_custody.csv")
    run = median_run([python, "-P", HERE / "datacompy_peer.py", *files], scratch / "peer.json", times=5)
    assert set(map(tuple, json.loads((scratch / "peer.json").read_bytes()))) == planted
    return run

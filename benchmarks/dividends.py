"""`recon check dividends --json` on a million legs a side beside datacompy, and on ten million."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.dividend_files import PEER_COLUMNS, write_files
from benchmarks.harness import RECON, Figure, Run, install_peer, median_of, run

EVENTS, ACCOUNTS = 2_000, 500
RUNS = 5


def measure(scratch: Path) -> Iterator[Figure]:
    tiny, small, large = scratch / "tiny", scratch / "small", scratch / "large"
    planted_tiny = write_files(tiny, 10, 10)
    planted = write_files(small, EVENTS, ACCOUNTS)
    planted_large = write_files(large, 10 * EVENTS, ACCOUNTS)
    peer_command = install_peer()
    # By turns, so that a machine whose speed drifts favours none of them.
    turns = [
        (
            _check(small, planted),
            _peer(peer_command, small, planted),
            _floor(small, planted),
            _check(tiny, planted_tiny),
        )
        for _ in range(RUNS)
    ]
    ours, peer, floor, start_up = map(median_of, zip(*turns, strict=True))
    before, tenfold, after = _check(small, planted), _check(large, planted_large), _check(small, planted)
    neighbours = (before.seconds + after.seconds) / 2
    yield Figure("1,000,000 legs a side: time", ours.seconds, "s")
    yield Figure("1,000,000 legs a side: memory", ours.peak_mb, "MB")
    yield Figure("datacompy on Polars: time", peer.seconds, "s")
    yield Figure("datacompy on Polars: memory", peer.peak_mb, "MB")
    yield Figure("CPU time against datacompy", ours.cpu_seconds / peer.cpu_seconds, "×")
    yield Figure("time against datacompy", ours.seconds / peer.seconds, "×", at_most=1)
    yield Figure("a bare scan and join, against datacompy", floor.seconds / peer.seconds, "×")
    yield Figure("a check of 100 legs, against datacompy", start_up.seconds / peer.seconds, "×")
    yield Figure("memory against datacompy", ours.peak_mb / peer.peak_mb, "×", at_most=0.65)
    yield Figure("ten times the legs: time", tenfold.seconds / neighbours, "×", at_most=12)
    yield Figure(
        "ten times the legs: memory, with a limit of 4 GB", tenfold.peak_mb, "MB", at_most=4e9 / 2**20
    )


def _check(folder: Path, planted: set[tuple[str, str]]) -> Run:
    command = [*RECON, "check", "dividends", folder / "books.csv", folder / "custody.csv", "--json"]
    measured = run(command, folder / "ours.json", {"RECON_HOME": str(folder / "home")})
    breaks = json.loads((folder / "ours.json").read_bytes())["breaks_found"]
    assert {(b["coac_event_key"], account) for b in breaks for account in b["accounts"]} == planted
    return measured


def _peer(command: Sequence[object], folder: Path, planted: set[tuple[str, str]]) -> Run:
    files = (folder / "books.csv", folder / "custody.csv")
    measured = run([*command, *files, json.dumps(PEER_COLUMNS)], folder / "peer.json")
    assert set(map(tuple, json.loads((folder / "peer.json").read_bytes()))) == planted
    return measured


def _floor(folder: Path, planted: set[tuple[str, str]]) -> Run:
    command = [
        sys.executable,
        "-m",
        "benchmarks.dividend_floor",
        folder / "books.csv",
        folder / "custody.csv",
    ]
    measured = run(command, folder / "floor.json")
    assert set(map(tuple, json.loads((folder / "floor.json").read_bytes()))) == planted
    return measured

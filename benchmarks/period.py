"""Closing and packing a month of dividend cases that the pipeline itself opened."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.desk import CASES, open_cases
from benchmarks.harness import RECON, Figure, run

MONTH = "2025-04"


def measure(scratch: Path) -> Iterator[Figure]:
    home, printed, pack = scratch / "home", scratch / "printed", scratch / "pack.zip"
    assert len(open_cases(home, CASES)) == CASES
    commands = {
        "carry": ["period", "carry", MONTH, "--all", "--reason", "Raised with the custodian."],
        "status": ["period", "status", MONTH],
        "close": ["period", "close", MONTH],
        "pack": ["period", "pack", MONTH, "--output", pack],
        "verify": ["audit", "verify", "--pack", pack],
    }
    runs = {name: run([*RECON, "--home", home, *words], printed) for name, words in commands.items()}
    assert "intact" in printed.read_text()
    run([*RECON, "--home", home, "period", "status", MONTH, "--json"], printed)
    (part,) = json.loads(printed.read_text())["workflows"]
    assert (
        part["state"] == "closed" and sum(line["closing"]["cases"] for line in part["roll_forward"]) == CASES
    )

    both = runs["close"].cpu_seconds + runs["pack"].cpu_seconds
    yield Figure(f"close and pack, {CASES:,} cases", both, "CPU s", at_most=60)
    yield from (Figure(name, own.cpu_seconds, "CPU s") for name, own in runs.items())
    yield Figure("peak memory", max(own.peak_mb for own in runs.values()), "MB")
    yield Figure("the pack's size", pack.stat().st_size / 2**20, "MB")

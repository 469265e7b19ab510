"""Times whole processes, and states each figure beside its target."""

import json
import os
import subprocess
import sys
import venv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

RECON = (sys.executable, "-m", "recon_dagster.cli")
# Linux starts a process's peak memory at its parent's, so a small one stands between.
_TIMER = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[2:])
seconds, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
with open(sys.argv[1], "w") as figures:
    json.dump([seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024], figures)
sys.exit(code)
"""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def holds(self) -> bool:
        return (self.at_most is None or self.value <= self.at_most) and self.value >= (self.at_least or 0)


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def run(command: Sequence[object], output: Path, environment: Mapping[str, str] | None = None) -> Run:
    """One process from start to exit, with what it prints in `output`. Exit 1 means findings, not failure."""
    with output.open("wb") as stream, NamedTemporaryFile() as figures:
        timed = [sys.executable, "-c", _TIMER, figures.name, *map(str, command)]
        code = subprocess.call(timed, stdout=stream, env={**os.environ, **(environment or {})})
        if code not in (0, 1):
            raise RuntimeError(f"{command} ended with {code}")
        return Run(*json.load(figures))


def median_run(
    command: Sequence[object], output: Path, environment: Mapping[str, str] | None = None, times: int = 3
) -> Run:
    return median_of([run(command, output, environment) for _ in range(times)])


def median_of(runs: Sequence[Run]) -> Run:
    return sorted(runs, key=lambda one: one.seconds)[len(runs) // 2]


def install_peer() -> list[object]:
    """The command that runs datacompy on two files, in an environment of its own."""
    here, home = Path(__file__).parent, Path(sys.prefix) / "peer"
    python = home / "bin" / "python"
    if not python.exists():
        venv.create(home, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-qqq", "-r", here / "peer-requirements.txt"], check=True)
    return [python, "-P", here / "datacompy_peer.py"]

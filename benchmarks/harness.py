"""Times whole processes, and states each figure beside its target."""

import os
import subprocess
import sys
import time
import venv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

RECON = (sys.executable, "-m", "recon_dagster.cli")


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
    with output.open("wb") as stream:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=stream, env={**os.environ, **(environment or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise RuntimeError(f"{command} ended with {process.returncode}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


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

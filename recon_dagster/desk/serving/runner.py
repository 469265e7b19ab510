"""Starts `recon run` for the desk, so that an upload or a decision takes effect without Dagster's daemon."""

import subprocess
import sys
import threading
from pathlib import Path

from recon_dagster.engine.plan import PAUSED


class Runner:
    """One run at a time. Whatever is asked for during a run is done by a single further one."""

    def __init__(self, home: Path) -> None:
        self._command = [sys.executable, "-m", "recon_dagster.cli", "--home", str(home)]
        self._command += ["run", "--for-sensors"]  # a stopped sensor holds back the desk's runs too
        self._lock = threading.Lock()
        self._wanted = False
        self._is_stopped = False
        self._process: subprocess.Popen[str] | None = None
        self.is_busy = False
        self.failure = ""  # what the last run printed, if it failed or left work undone
        self.is_paused = False  # a stopped sensor is the only reason for that

    def wake(self) -> None:
        with self._lock:
            self._wanted = True
            if not self.is_busy:
                self.is_busy = True
                threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        """What a stopped run leaves undone stays pending in the warehouse."""
        with self._lock:
            self._is_stopped = True
            if self._process:
                self._process.terminate()
                self._process.wait()

    def _work(self) -> None:
        while process := self._start_next():
            output, _ = process.communicate()
            self.failure = (output.strip() or "The run was stopped.") if process.returncode else ""
            paused = [line for line in output.splitlines() if line.startswith(PAUSED)]
            self.is_paused = not self.failure
            self.failure = self.failure or "\n".join(paused)

    def _start_next(self) -> subprocess.Popen[str] | None:
        with self._lock:
            self.is_busy = self._wanted and not self._is_stopped
            self._wanted, self._process = False, None
            if self.is_busy:
                self._process = subprocess.Popen(
                    self._command,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    errors="replace",
                )
            return self._process

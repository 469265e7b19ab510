"""Starts `recon run` for the desk, so that an upload or a decision takes effect without Dagster's daemon."""

import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

WATCH_SECONDS = 15.0


class Runner:
    """One run at a time. Whatever is asked for during a run is done by a single further one."""

    def __init__(self, home: Path) -> None:
        self._command = [sys.executable, "-m", "recon_dagster.cli", "--home", str(home), "run"]
        self._lock = threading.Lock()
        self._wanted = False
        self._stopped = threading.Event()
        self._process: subprocess.Popen[str] | None = None
        self.is_busy = False
        self.failure = ""  # what the last run printed, if it failed

    def wake(self) -> None:
        with self._lock:
            self._wanted = True
            if not self.is_busy:
                self.is_busy = True
                threading.Thread(target=self._work, daemon=True).start()

    def watch(self, due: Callable[[], object]) -> None:
        """Runs whenever `due` gives something new, so work that fails is not tried over and over."""

        def keep_watching() -> None:
            tried = None
            while not self._stopped.wait(WATCH_SECONDS):
                if not self.is_busy and (work := due()) and work != tried:
                    tried = work
                    self.wake()

        threading.Thread(target=keep_watching, daemon=True).start()

    def stop(self) -> None:
        """What a stopped run leaves undone stays pending in the warehouse."""
        with self._lock:
            self._stopped.set()
            if self._process:
                self._process.terminate()
                self._process.wait()

    def _work(self) -> None:
        while process := self._start_next():
            output, _ = process.communicate()
            self.failure = (output.strip() or "The run was stopped.") if process.returncode else ""

    def _start_next(self) -> subprocess.Popen[str] | None:
        with self._lock:
            self.is_busy = self._wanted and not self._stopped.is_set()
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

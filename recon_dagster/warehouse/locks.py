"""The warehouse's lock: any number of readers, or one writer. The system frees it when a process dies."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

_POLL_SECONDS = 0.005


@contextmanager
def locked(path: Path, *, shared: bool, seconds: float) -> Iterator[None]:
    if sys.platform == "win32":  # which has no flock, so readers take turns there
        with FileLock(f"{path}.lock", timeout=seconds):
            yield
        return
    deadline = time.monotonic() + seconds
    with Path(f"{path}.lock").open("a") as lock:
        # A waiting writer holds the gate. Otherwise readers who overlap could keep it out for good.
        with Path(f"{path}.gate").open("a") as gate:
            _take(gate, shared, deadline)
            _take(lock, shared, deadline)
        yield


def _take(file: IO[str], shared: bool, deadline: float) -> None:
    import fcntl

    while True:
        try:
            return fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise Timeout(file.name) from None
            time.sleep(_POLL_SECONDS)

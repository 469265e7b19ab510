"""The warehouse's lock: any number of readers, or one writer. The system frees it when a process dies."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

_POLL_SECONDS = 0.005


class LockTimeoutError(Exception):
    pass


@contextmanager
def locked(path: Path, *, shared: bool, seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    with Path(f"{path}.lock").open("a") as lock:
        # A waiting writer holds the gate. Otherwise readers who overlap could keep it out for good.
        with Path(f"{path}.gate").open("a") as gate:
            _take(gate, mode, deadline)
            _take(lock, mode, deadline)
        yield


def _take(file: IO[str], mode: int, deadline: float) -> None:
    while True:
        try:
            return fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise LockTimeoutError from None
            time.sleep(_POLL_SECONDS)

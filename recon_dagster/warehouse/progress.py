"""Rows done and time left, on stderr. Only a terminal is shown them, and only for work that takes a while."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from recon_dagster.core.text import one_line
from recon_dagster.warehouse.tables import Connection

SHOWN_AFTER_SECONDS = 1.0
_LINE = "{desc}: {percentage:3.0f}% {bar:20} {n_fmt} of about {total_fmt} rows, {remaining} left"

Item = TypeVar("Item")


def of_loop(items: Iterable[Item], doing: str, rows: int) -> Iterable[Item]:
    return _bar(doing, rows, items) if sys.stderr.isatty() else items


@contextmanager
def of_statement(db: Connection, doing: str, rows: int) -> Iterator[None]:
    """Follows the statement that runs inside it."""
    if not sys.stderr.isatty():
        yield
        return
    ended = threading.Event()

    def follow() -> None:
        with _bar(doing, rows) as bar:
            while not ended.wait(SHOWN_AFTER_SECONDS / 10):
                bar.update(max(int(rows * db.query_progress() / 100) - bar.n, 0))

    db.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    follower = threading.Thread(target=follow)
    follower.start()
    try:
        yield
    finally:
        ended.set()
        follower.join()


def _bar(doing: str, rows: int, items: Iterable[object] | None = None) -> Any:
    from tqdm import tqdm

    shape = {"bar_format": _LINE, "unit_scale": True, "leave": False}
    return tqdm(items, desc=one_line(doing, 40), total=max(rows, 1), delay=SHOWN_AFTER_SECONDS, **shape)

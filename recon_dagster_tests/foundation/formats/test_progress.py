"""A long read shows its rows and the time left, to a terminal alone."""

import io
import re
import time

import duckdb
import pytest

from recon_dagster.warehouse import progress


class Stderr(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.isatty = lambda: is_terminal


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_only_on_a_terminal(monkeypatch, capfd, is_terminal):
    monkeypatch.setattr("sys.stderr", stderr := Stderr(is_terminal))
    monkeypatch.setattr(progress, "SHOWN_AFTER_SECONDS", 0.01)
    with duckdb.connect() as db, progress.of_statement(db, "Reading \x1b[2Ja.csv", 5000):
        time.sleep(0.3)
    seen = [time.sleep(0.12) or row for row in progress.of_loop("abc", "Explaining", 3)]
    assert seen == ["a", "b", "c"] and not capfd.readouterr().out
    shown = stderr.getvalue()
    assert bool(re.search(r"Explaining: +\d+% .* of about 3.00 rows, \d\d:\d\d left", shown)) == is_terminal
    assert bool(shown) == is_terminal and "\x1b[2J" not in shown

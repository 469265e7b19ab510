"""The default rules on generated ledgers: how much they match, how rightly, and how fast."""

import json
import sys
import time
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

from benchmarks.harness import Figure, run
from benchmarks.ledger_files import Score, generate, score
from recon_dagster.matching import match

# Seeds below 2,000 are for development. Do not change the rules to suit these.
FIRST_SEED = 2_000
FILES_OF_SIZE = {50: 200, 500: 20, 5_000: 6}


def measure(scratch: Path) -> Iterator[Figure]:
    for entries, files in FILES_OF_SIZE.items():
        ledgers = (generate(FIRST_SEED + seed, entries) for seed in range(files))
        scores = (astuple(score(one, match(one.ours, one.theirs).matches)) for one in ledgers)
        yield from _quality(f"{files} files of {entries:,}", Score(*map(sum, zip(*scores, strict=True))))
    for entries, sharing in ((100_000, 0), (100_000, 5_000), (1_000_000, 10_000)):
        output = scratch / "matching.json"
        process = run((sys.executable, "-m", "benchmarks.matching", entries, sharing), output)
        seconds, counts = json.loads(output.read_bytes())
        name = f"{entries:,} a side" + (f", {sharing:,} of one amount" if sharing else "")
        yield Figure(f"{name}: CPU time", seconds, "s", at_most=entries / 10_000)
        yield Figure(f"{name}: memory, entries included", process.peak_mb, "MB", at_most=2_000)
        yield from _quality(name, Score(*counts))


def _quality(name: str, total: Score) -> Iterator[Figure]:
    yield Figure(f"{name}: items with a partner that are matched", total.recall, "%", at_least=95)
    yield Figure(f"{name}: those that are a person's to decide", 100 * total.doubtful / total.partnered, "%")
    yield Figure(
        f"{name}: wrong, of {total.matches:,} matches", total.wrong, "", at_most=total.matches / 1000
    )


def _time_one(entries: int, sharing: int) -> None:
    ledgers = generate(FIRST_SEED, entries, one_amount=sharing / entries)
    started = time.process_time()
    outcome = match(ledgers.ours, ledgers.theirs)
    print(json.dumps([time.process_time() - started, astuple(score(ledgers, outcome.matches))]))


if __name__ == "__main__":
    _time_one(*map(int, sys.argv[1:]))

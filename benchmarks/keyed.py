"""`recon check ledgers --key … --json` on a million rows a side, beside datacompy on the same files."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.harness import RECON, Figure, install_peer, median_of, run

ROWS, RUNS = 1_000_000, 5
_TABLE = f"""
    SELECT 'E' || (n // 500) AS event_key, 'A' || (n % 500) AS account, 1 + hash(n) % 90000 AS quantity,
           ((hash(n + 1) % 900000000) / 100)::DECIMAL(18, 2) + (n % 1000 = $changed)::INTEGER AS value,
           DATE '2025-01-01' + (n // 5000)::INTEGER AS day, ['EUR', 'USD', 'GBP'][1 + n % 3] AS currency
    FROM range({ROWS}) AS numbers(n) ORDER BY hash(n + $changed)
"""


def measure(scratch: Path) -> Iterator[Figure]:
    files = [scratch / "ours.csv", scratch / "theirs.csv"]
    with duckdb.connect() as db:
        for path, changed in zip(files, (1000, 7), strict=True):
            db.sql(_TABLE, params={"changed": changed}).write_csv(str(path), sep=";")
    check = [*RECON, "check", "ledgers", *files, "--key", "event_key", "--key", "account", "--json"]
    peer = [*install_peer(), *files]
    home = {"RECON_HOME": str(scratch / "home")}
    turns = [(run(check, scratch / "ours.json", home), run(peer, scratch / "peer.json")) for _ in range(RUNS)]
    found = json.loads((scratch / "ours.json").read_bytes())
    assert len(found["matches"]) == ROWS and len(found["differences"]) == ROWS // 1000
    assert sorted(d["key"] for d in found["differences"]) == sorted(
        json.loads((scratch / "peer.json").read_bytes())
    )
    ours, theirs = map(median_of, zip(*turns, strict=True))
    yield Figure("1,000,000 rows a side: time", ours.seconds, "s")
    yield Figure("1,000,000 rows a side: memory", ours.peak_mb, "MB")
    yield Figure("datacompy on Polars: time", theirs.seconds, "s")
    yield Figure("datacompy on Polars: memory", theirs.peak_mb, "MB")
    cpu, their_cpu = (median(one.cpu_seconds for one in own) for own in zip(*turns, strict=True))
    yield Figure("1,000,000 rows a side: CPU time", cpu, "s")
    yield Figure("datacompy on Polars: CPU time", their_cpu, "s")
    yield Figure("time against datacompy", ours.seconds / theirs.seconds, "×", at_most=1)

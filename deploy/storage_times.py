"""Times a first load of dividends with Dagster's storage in SQLite and in PostgreSQL, by turns."""

import json
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.dividend_files import write_files
from deploy.cluster import Cluster
from recon_dagster.dividends.workflow import WORKFLOW
from recon_dagster_tests.support import Office

EVENTS = (10, 1_000)
TURNS = 2


def first_load(folder: Path, events: int, postgres_url: str | None) -> float:
    office = Office(folder / "home", {"dividends": WORKFLOW})
    if postgres_url:
        storage = {"storage": {"postgres": {"postgres_url": postgres_url}}}
        (office.home / "dagster" / "dagster.yaml").write_text(json.dumps(storage))
    office.run()  # creating the tables is not timed
    write_files(folder, events, accounts=5)
    for side in ("books", "custody"):
        office.drop(f"dividends/{side}/{side}.csv", (folder / f"{side}.csv").read_bytes())
    started = time.perf_counter()
    succeeded, said = office.run()
    assert succeeded and f"{events:,} partitions" in said, said
    return time.perf_counter() - started


def both_ways(events: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch, Cluster(Path(scratch)) as cluster:
        cluster.start_postgres()
        url = cluster.environment["DAGSTER_POSTGRES_URL"]
        return first_load(Path(scratch, "one"), events, None), first_load(Path(scratch, "other"), events, url)


if __name__ == "__main__":
    print("| Events | SQLite | PostgreSQL |\n|--:|--:|--:|")
    for events in EVENTS:
        sqlite, postgres = map(median, zip(*(both_ways(events) for _ in range(TURNS)), strict=True))
        print(f"| {events:,} | {sqlite:.1f} s | {postgres:.1f} s |", flush=True)

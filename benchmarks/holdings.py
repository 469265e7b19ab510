"""Households of 100 positions, without Dagster: read and checked, and also stored with their cases."""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, Run, median_of, run
from recon_dagster.engine.compare import compare_partitions
from recon_dagster.engine.contract import Workspace
from recon_dagster.engine.intake.taking import take_in
from recon_dagster.engine.plan import plan
from recon_dagster.holdings.commands import check
from recon_dagster.holdings.workflow import WORKFLOW
from recon_dagster.workspace.layout import lay_out

POSITIONS = 100
HEADER = "account,symbol,name,quantity,price,market_value,cost_basis,sleeve,asset_type,as_of,acquired"
# Of every ten households, one has a stale mark and one a total that its rows do not reach.
VERDICTS = ("FLAGS", "BLOCKING", *["CLEAN"] * 8)


def measure(scratch: Path) -> Iterator[Figure]:
    small, large = (
        median_of([_timed(scratch / f"{households}-{turn}", households) for turn in range(3)])
        for households in (100, 1000)
    )
    checked = median_of([_timed(scratch / f"checked-{turn}", 1000, storing=False) for turn in range(3)])
    yield Figure("1,000 households of 100 positions, read and checked", checked.seconds, "s", at_most=20)
    yield Figure("the same, from the inbox to stored verdicts", large.seconds, "s", at_most=20)
    yield Figure("their CPU time", large.cpu_seconds, "s")
    yield Figure("their peak memory", large.peak_mb, "MB", at_most=1024)
    yield Figure("time for ten times the households", large.seconds / small.seconds, "×", at_most=12)


def _timed(home: Path, households: int, *, storing: bool = True) -> Run:
    workspace = Workspace(home, {"holdings": WORKFLOW})
    home.mkdir(parents=True, exist_ok=True)
    workspace.settings_file.write_text("[reading]\nsettle_seconds = 0\n")
    lay_out(workspace)
    expected = {f"household-{number}": VERDICTS[number % len(VERDICTS)] for number in range(households)}
    for name, verdict in expected.items():
        (workspace.inbox / "holdings" / name).mkdir()
        (workspace.inbox / "holdings" / name / "positions.csv").write_text(_positions(name, verdict))
    command = [sys.executable, "-m", "benchmarks.holdings", home, *["--store"] * storing]
    measured = run(command, home / "output.txt")
    if not storing:
        assert json.loads((home / "output.txt").read_bytes()) == expected
        return measured
    with workspace.warehouse.read() as db:
        assert dict(db.execute("SELECT household, verdict FROM holdings_verdicts").fetchall()) == expected
        cleared = Counter(
            key for (key,) in db.execute("SELECT partition_key FROM cleared_holdings").fetchall()
        )
    assert cleared == {name: POSITIONS for name, verdict in expected.items() if verdict != "BLOCKING"}
    return measured


def _positions(name: str, verdict: str) -> str:
    chance = random.Random(name)
    rows, total = [HEADER], 0
    for number, security in enumerate(chance.sample(range(5000), POSITIONS)):
        quantity, cents = chance.randint(1, 900), chance.randint(500, 40_000)
        value = quantity * cents
        total += value
        sleeve, kind = (("Equities", "stock"), ("Equities", "etf"), ("Bonds", "bond fund"))[security % 3]
        as_of = "2025-05-30" if verdict == "FLAGS" and number == 0 else "2025-06-30"
        acquired = f"{chance.randint(2015, 2024)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
        rows.append(
            f"A{number % 4},S{security},Example {security},{quantity},{cents / 100:.2f},{value / 100:.2f},"
            f"{value * chance.uniform(0.8, 1.2) / 100:.2f},{sleeve},{kind},{as_of},{acquired}"
        )
    reported = total * (2 if verdict == "BLOCKING" else 1)
    return "\n".join([*rows, f"Total,,,,,{reported / 100:.2f},,,,,\n"])


def _check(workspace: Workspace) -> None:
    files = workspace.inbox.glob("holdings/*/positions.csv")
    print(json.dumps({file.parent.name: check(workspace, [file]).document["verdict"] for file in files}))


def _store(workspace: Workspace) -> None:
    take_in(workspace, WORKFLOW)
    for work in plan(workspace, [WORKFLOW]):
        compare_partitions(workspace, WORKFLOW, work.keys)


if __name__ == "__main__":
    (_store if "--store" in sys.argv else _check)(Workspace(Path(sys.argv[1]), {"holdings": WORKFLOW}))

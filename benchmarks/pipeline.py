"""What Dagster and the pipeline add: a year's first load, some changed events, an idle tick."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

import dagster as dg

from benchmarks.dividend_files import write_files
from benchmarks.harness import RECON, Figure, median_run
from recon_dagster.dividends.workflow import WORKFLOW
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY

EVENTS, ARCHIVED_FILES = 8_000, 10_000


def measure(scratch: Path) -> Iterator[Figure]:
    yield from _first_load(scratch / "year")
    yield Figure("idle sensor tick, 10,000 archived files", _idle_tick(scratch / "idle"), "s", at_most=1)
    home = {"RECON_HOME": str(scratch / "home")}
    for argument, limit in (("--help", 0.5), ("demo", 40)):
        run = median_run([*RECON, argument], scratch / "said.txt", home)
        yield Figure(f"`recon {argument}`", run.seconds, "s", at_most=limit)


def _timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _delivered(folder: Path, events: int) -> Office:
    office = Office(folder / "home", {"dividends": WORKFLOW})
    write_files(folder, events, accounts=5)
    for side in ("books", "custody"):
        office.drop(f"dividends/{side}/{side}.csv", (folder / f"{side}.csv").read_bytes())
    # Creating the storage is not timed.
    with office.dagster(), office.workspace.warehouse.read():
        return office


def _first_load(folder: Path) -> Iterator[Figure]:
    office = _delivered(folder, EVENTS)
    office.configure('[dividends]\ncustody_mode = "restate"')
    started, cpu_before = time.time(), time.process_time()
    assert office.run()[0]
    cpu = time.process_time() - cpu_before
    with office.dagster() as instance:
        assert len(instance.get_materialized_partitions(dg.AssetKey("classified_breaks"))) == EVENTS
        # Dagster is told of the first partition once all of them are committed with their cases.
        (first,) = instance.fetch_materializations(dg.AssetKey("aligned_custody"), 1, ascending=True).records
        yield Figure("8,000 events: cases on the desk", first.timestamp - started, "s", at_most=30)
        yield Figure("8,000 events: CPU time until Dagster's record is complete", cpu, "s", at_most=330)
        stored = sum(path.stat().st_size for path in (office.home / "dagster").rglob("*.db"))
        yield Figure("8,000 events: Dagster's storage", stored / 1e6, "MB")
        keys = instance.get_dynamic_partitions("dividends")
        neighbours = _restate(office, instance, folder, keys[100:132])
        scattered = _restate(office, instance, folder, keys[:: EVENTS // 32])
    yield Figure("32 changed neighbours among them: CPU time", neighbours, "s")
    yield Figure("32 scattered events, against 32 neighbours", scattered / neighbours, "×", at_most=1.5)


def _restate(office: Office, instance: dg.DagsterInstance, folder: Path, events: Sequence[str]) -> float:
    """The CPU time of a delivery that changes one leg of each event. It must take one compare run."""
    header, *rows = (folder / "custody.csv").read_text().splitlines(keepends=True)
    changed = [next(row for row in rows if event in row).replace(";DVCA;", ";DVCA;1") for event in events]
    office.drop("dividends/custody/restated.csv", header + "".join(changed))
    compare_runs = dg.RunsFilter(job_name="dividends_compare")
    runs_before, started = instance.get_runs_count(compare_runs), time.process_time()
    succeeded, said = office.run()
    assert succeeded and f"{len(events)} partitions" in said, said
    assert instance.get_runs_count(compare_runs) == runs_before + 1
    return time.process_time() - started


def _idle_tick(folder: Path) -> float:
    """On the tests' small workflow, whose files are quick to take in. A tick reads none of them."""
    office = Office(folder, {"toy": TOY})
    for number in range(ARCHIVED_FILES):
        office.drop(f"toy/{number}.csv", f"account,ours,theirs\n{number},1,1\n")
    office.settle()
    definitions = office.definitions()
    with office.dagster() as instance:

        def tick() -> None:
            context = dg.build_sensor_context(instance=instance, definitions=definitions)
            result = definitions.resolve_sensor_def("toy_inbox_sensor").evaluate_tick(context)
            assert result.skip_message == "Nothing is pending."

        return median(_timed(tick) for _ in range(5))

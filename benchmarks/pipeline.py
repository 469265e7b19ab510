"""What Dagster and the pipeline add: a delivery beside empty assets, one restated event, an idle tick."""

import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import dagster as dg

from benchmarks.dividend_files import write_files
from benchmarks.harness import RECON, Figure, median_run
from recon_dagster.dividends.workflow import WORKFLOW
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY

EVENTS, ARCHIVED_FILES = 300, 10_000
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def measure(scratch: Path) -> Iterator[Figure]:
    warnings.simplefilter("ignore", dg.BetaWarning)
    _delivery(scratch / "warm", 1)
    ours = median(_delivery(scratch / f"ours-{n}", EVENTS) for n in range(3))
    empty = median(_empty_assets(scratch / f"empty-{n}") for n in range(3))
    yield Figure("300 events through Dagster, intake included", ours, "s")
    yield Figure("three empty assets over 300 partitions", empty, "s")
    yield Figure("300 events against empty assets", ours / empty, "×", at_most=1.5)
    yield from _restatement(scratch / "restated")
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
    # Neither side is timed for creating its storage.
    with office.dagster(), office.workspace.warehouse.read():
        return office


def _delivery(folder: Path, events: int) -> float:
    office = _delivered(folder, events)
    seconds = _timed(office.run)
    assert office.column("SELECT count(compared_at) FROM partitions") == [events]
    return seconds


def _empty_assets(folder: Path) -> float:
    partitions = dg.DynamicPartitionsDefinition(name="events")

    def empty(number: int) -> dg.AssetsDefinition:
        upstream, policy = [f"empty_{number - 1}"] * bool(number), dg.BackfillPolicy.single_run()
        named = dg.asset(
            name=f"empty_{number}", deps=upstream, partitions_def=partitions, backfill_policy=policy
        )
        return named(lambda: dg.MaterializeResult())

    keys = [str(number) for number in range(EVENTS)]
    tags = {"dagster/asset_partition_range_start": keys[0], "dagster/asset_partition_range_end": keys[-1]}
    with Office(folder, {}).dagster() as instance:
        instance.add_dynamic_partitions("events", keys)
        assets = [empty(number) for number in range(3)]
        seconds = _timed(lambda: dg.materialize(assets, run_config=_QUIET, instance=instance, tags=tags))
        assert len(instance.get_materialized_partitions(dg.AssetKey("empty_2"))) == EVENTS
    return seconds


def _restatement(folder: Path) -> Iterator[Figure]:
    office = _delivered(folder, 2_000)
    office.configure('[dividends]\ncustody_mode = "restate"')
    office.settle()
    with office.dagster() as instance:
        instance.add_dynamic_partitions("dividends", office.column("SELECT partition_key FROM partitions"))
        header, *rows = (folder / "custody.csv").read_text().splitlines(keepends=True)
        # A row that is sent again as it was would run nothing.
        restated = rows[len(rows) // 2].replace(";DVCA;", ";DVCA;1")
        office.drop("dividends/custody/restated.csv", header + restated)
        yield Figure("restating one event among 2,000: time", _timed(office.run), "s")
        events = instance.get_materialized_partitions(dg.AssetKey("breaks_found"))
    yield Figure("restating one event among 2,000: events run", len(events), "", at_most=1, at_least=1)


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

"""Opens a partition's bench for one request, for the pages and the API alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from recon_dagster.desk.serving.visit import Visit
from recon_dagster.desk.work.results import get_bench, get_workflow
from recon_dagster.engine.contract import Bench, Step
from recon_dagster.warehouse.tables import Connection, Row


@dataclass(frozen=True)
class Reading:
    bench: Bench
    db: Connection
    key: str
    partition: Row


@dataclass(frozen=True)
class Changing:
    bench: Bench
    step: Step
    key: str


@contextmanager
def reading(visit: Visit, name: str, key: str) -> Iterator[Reading]:
    workflow = get_workflow(visit.workspace, name)
    with visit.workspace.warehouse.read() as db:
        bench, partition = get_bench(db, workflow, key)
        yield Reading(bench, db, partition["partition_key"], partition)


@contextmanager
def changing(visit: Visit, name: str, key: str) -> Iterator[Changing]:
    """One transaction in the visitor's name. The run that follows brings the cases in step."""
    workflow = get_workflow(visit.workspace, name)
    with visit.acting() as step:
        bench, partition = get_bench(step.db, workflow, key)
        yield Changing(bench, step, partition["partition_key"])
    visit.resume()

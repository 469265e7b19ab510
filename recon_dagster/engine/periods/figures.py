"""Gives each of a workflow's results its business date, from the workflow's `Dating`."""

from collections.abc import Sequence

from recon_dagster.core import clock
from recon_dagster.engine.contract import Workflow
from recon_dagster.engine.periods.scripts import run_script
from recon_dagster.warehouse.tables import Connection

_REPLACED = """
    DELETE FROM period_snapshots USING dated_figures AS now
    WHERE workflow = ? AND period_snapshots.partition_key = now.partition_key
      AND last_day(period_snapshots.day) >= last_day(now.day)
"""
_KEPT = """
    INSERT INTO period_snapshots BY NAME
    SELECT ? AS workflow, ? AS kept_at, * EXCLUDE (is_waiting, can_clear, is_dated, kept_at)
    FROM dated_figures WHERE day IS NOT NULL
"""


def define_figures(db: Connection, workflow: Workflow, keys: Sequence[str] | None = None) -> None:
    """Leaves the figures of these partitions, or of all, in `dated_figures` and `stated_figures`."""
    _gather(db, workflow, keys, [workflow.dating.figures, workflow.dating.snapshots])
    run_script(db, "complete_figures", workflow=workflow.name, now=clock.now())


def keep_snapshots(db: Connection, workflow: Workflow, keys: Sequence[str] | None = None) -> None:
    """Keeps these results as their month's last, since the next month's files will replace them."""
    if workflow.dating.snapshots:
        _gather(db, workflow, keys, [workflow.dating.snapshots])
        db.execute(_REPLACED, [workflow.name])
        db.execute(_KEPT, [workflow.name, clock.now()])


def _gather(db: Connection, workflow: Workflow, keys: Sequence[str] | None, queries: Sequence[str]) -> None:
    run_script(db, "choose_partitions", workflow=workflow.name, keys=None if keys is None else list(keys))
    for query in filter(None, queries):
        db.execute(f"INSERT INTO dated_figures BY NAME FROM ({query})")

"""The warehouse as a Dagster resource."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Self

import dagster as dg
from dagster_duckdb import DuckDBResource

from recon_dagster.core.errors import ReconError
from recon_dagster.engine.contract import Workflow, Workspace
from recon_dagster.engine.defs.internals import lasting_connections
from recon_dagster.warehouse.tables import Connection


class WarehouseResource(DuckDBResource):
    """The DuckDB warehouse, and the workspace around it. A connection is one transaction under the lock."""

    workflows: ClassVar[Mapping[str, Workflow]] = {}

    def workspace(self) -> Workspace:
        workspace = Workspace(Path(self.database).parent, self.workflows)
        workspace.keep_private()  # Dagster may have been started by hand
        return workspace

    @contextmanager
    def working(self) -> Iterator[Workspace]:
        """The workspace for an op. A fault that users can mend shows as its message."""
        try:
            yield self.workspace()
        except ReconError as error:
            raise dg.Failure(str(error)) from None

    @contextmanager
    def get_connection(self) -> Iterator[Connection]:
        with self.workspace().warehouse.transaction() as db:
            yield db

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        """A run holds a lock while it lives, which is how a sensor can tell that it was killed."""
        lock = self.workspace().lock(run_lock_name(context.run.run_id if context.run else "direct"))
        with lock, lasting_connections(context.instance):
            yield self
        Path(lock.lock_file).unlink(missing_ok=True)


def warehouse_resource(home: Path, all_workflows: Mapping[str, Workflow]) -> WarehouseResource:
    class Warehouse(WarehouseResource):
        __doc__ = WarehouseResource.__doc__
        workflows: ClassVar[Mapping[str, Workflow]] = all_workflows

    return Warehouse(database=str(home / "warehouse.duckdb"))


def run_lock_name(run_id: str) -> str:
    return f"runs/{run_id}"

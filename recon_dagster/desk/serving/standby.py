"""Reading while a run writes. DuckDB lets no other process open a file that is being written.

It also never overwrites a block that the file's header still points to. So a copy during which the header
did not change is the warehouse as of its last checkpoint, which is its last commit.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import replacing
from recon_dagster.engine.contract import Workspace
from recon_dagster.warehouse.store import Warehouse, WarehouseSettings, WarehouseUnavailableError
from recon_dagster.warehouse.tables import Connection
from recon_dagster.workspace.home import S

_PATIENCE_SECONDS = 1
_HEADER_BYTES = 3 * 4096


class StandbyWarehouse(Warehouse):
    """Reads turn to a copy when the warehouse stays busy. Writes wait for the real one."""

    def __init__(self, workspace: Workspace) -> None:
        settings = workspace.settings(WarehouseSettings)
        super().__init__(workspace.warehouse_file, workspace.schemas, settings, workspace.safeguards)
        impatient = settings.model_copy(update={"lock_timeout_seconds": _PATIENCE_SECONDS})
        self._impatient = Warehouse(self.path, self.schemas, impatient, workspace.safeguards)
        self._copy = Warehouse(workspace.home / "desk" / "standby.duckdb", self.schemas, settings)
        self._copying = workspace.lock("standby")
        self.on_standby = False
        self.is_writing = False

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        self.is_writing = True
        try:
            with super().transaction() as db:
                yield db
        finally:
            self.is_writing = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with ExitStack() as opened:
            if not self.on_standby:
                try:
                    db = opened.enter_context(self._impatient.read())
                except WarehouseUnavailableError:
                    self.on_standby = self._refresh_copy()
                    if not self.on_standby:
                        db = opened.enter_context(super().read())
            yield opened.enter_context(self._copy.read()) if self.on_standby else db

    def _refresh_copy(self) -> bool:
        """False if no whole copy can be had: the run has just committed, or the system forbids reading."""
        try:
            with self._copying:
                header = _header(self.path)
                if not self._copy.path.exists() or _header(self._copy.path) != header:
                    with replacing(self._copy.path) as draft:
                        shutil.copyfile(self.path, draft)
                        if _header(self.path) != header:
                            raise InterruptedError
        except OSError:
            return False
        return True


class DeskWorkspace(Workspace):
    @cached_property
    def warehouse(self) -> StandbyWarehouse:
        return StandbyWarehouse(self)

    def settings(self, section: type[S]) -> S:
        """Pages outlast a mistake in recon.toml, and name it in a banner. No change rests on a default."""
        try:
            return super().settings(section)
        except ReconError:
            if section is not WarehouseSettings and self.warehouse.is_writing:
                raise
            return section()


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES)

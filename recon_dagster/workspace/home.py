"""`RECON_HOME`: its folders, its settings and its warehouse. Opening one writes nothing."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, TypeVar

from filelock import BaseFileLock, FileLock
from pydantic import ValidationError

from recon_dagster.casebook import audit
from recon_dagster.casebook import tables as casebook_tables
from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.journal import Journal
from recon_dagster.casebook.periods import tables as period_tables
from recon_dagster.casebook.settings import CasebookSettings, MailSettings
from recon_dagster.core.errors import InputError, ReconError
from recon_dagster.core.settings import Section, describe_faults, read_toml
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.llm.client import Model
from recon_dagster.llm.settings import ModelSettings
from recon_dagster.warehouse import migrate
from recon_dagster.warehouse.archive import Archive
from recon_dagster.warehouse.store import (
    Safeguards,
    Warehouse,
    WarehouseSettings,
    WarehouseUnavailableError,
    connect,
)
from recon_dagster.warehouse.tables import Connection, Schema, scalar
from recon_dagster.workspace import tables
from recon_dagster.workspace.desk_settings import DeskSettings
from recon_dagster.workspace.privacy import WorkspaceSettings, keep_private
from recon_dagster.workspace.tables import Delivery

S = TypeVar("S", bound=Section)

SHARED_SECTIONS: dict[str, type[Section]] = {
    "reading": ReadingSettings,
    "casebook": CasebookSettings,
    "mail": MailSettings,
    "model": ModelSettings,
    "workspace": WorkspaceSettings,
    "warehouse": WarehouseSettings,
    "desk": DeskSettings,
}


def default_home() -> Path:
    return Path(os.environ.get("RECON_HOME") or "data").expanduser().resolve()


class _Intake(Protocol):
    @property
    def folders(self) -> tuple[str, ...]: ...


class Installed(Protocol):
    """The parts of `engine.contract.Workflow` that are used here, since this package cannot import it."""

    @property
    def settings(self) -> type[Section]: ...
    @property
    def schema(self) -> Schema: ...
    @property
    def intake(self) -> _Intake: ...


class Home:
    """Holds the settings as they were when first asked for, so make a new one for each run or request."""

    def __init__(self, home: Path, workflows: Mapping[str, Installed]) -> None:
        self.home = home
        self.workflows = workflows
        self.settings_file = home / "recon.toml"
        self.warehouse_file = home / "warehouse.duckdb"
        self.inbox = home / "inbox"
        self.reference = home / "reference"
        self.refused = home / "refused"
        self.outbox = home / "outbox"
        self.reports = home / "reports"
        self.backups = home / "backups"
        self.archive = Archive(home / "archive")
        self.journal = Journal(home / "journal.jsonl")
        self._sections: dict[type[Section], Any] = {}

    def settings(self, section: type[S]) -> S:
        if section not in self._sections:
            name = self._name_of(section)
            try:
                self._sections[section] = section.model_validate(self._toml.get(name, {}))
            except ValidationError as error:
                raise describe_faults("recon.toml", error, name) from error
        settings: S = self._sections[section]
        return settings

    @property
    def sections(self) -> dict[str, type[Section]]:
        return {**{name: workflow.settings for name, workflow in self.workflows.items()}, **SHARED_SECTIONS}

    def validate(self) -> None:
        """Reports every fault in the settings together."""
        faults: list[str] = []
        for section in self.sections.values():
            try:
                self.settings(section)
            except ReconError as error:
                faults.append(str(error))
        if faults:
            raise ReconError("\n".join(dict.fromkeys(faults)))
        casebook = self.settings(CasebookSettings)
        named = [*casebook.owners, *(rule.folder.partition("/")[0] for rule in casebook.expected)]
        named += [accounts.workflow for accounts in casebook.write_off_accounts]
        if unknown := [name for name in named if name not in self.workflows]:
            raise ReconError(f"recon.toml: [casebook] names {unknown[0]!r}, which is not a workflow.")

    @property
    def schemas(self) -> list[Schema]:
        own = [workflow.schema for workflow in self.workflows.values()]
        return [migrate.SCHEMA, tables.SCHEMA, casebook_tables.SCHEMA, period_tables.SCHEMA, *own]

    @cached_property
    def warehouse(self) -> Warehouse:
        settings = self.settings(WarehouseSettings)
        return Warehouse(self.warehouse_file, self.schemas, settings, self.safeguards)

    @property
    def safeguards(self) -> Safeguards:
        return Safeguards(
            self.journal.following, self.require_warehouse, self.backups, lambda db: audit.head(db)[0]
        )

    def require_warehouse(self) -> None:
        """Raises if a used workspace has lost its warehouse. A new, empty one would show no open cases."""
        path = self.warehouse_file
        if path.exists():
            return
        copies = [*self.backups.glob("*.duckdb"), *self.home.glob(f"replaced-{path.stem}*")]
        # `recon check` archives a model's replies without a warehouse, and nothing else.
        if self.journal.path.exists() or copies or self.archive.hashes() - self.archive.answer_hashes():
            raise WarehouseUnavailableError(
                f"{path} is missing, and this workspace has been used. Put it back, or run `recon restore` "
                f"with a whole backup or a snapshot such as {self.backups / 'latest.duckdb'}. "
                "To start afresh, use a new folder."
            )

    @contextmanager
    def scratch_database(self, *, compressed: bool = False) -> Iterator[Connection]:
        """A DuckDB within the warehouse's memory limit, for work that is not kept."""
        settings = self.settings(WarehouseSettings)
        with TemporaryDirectory() as spill, connect(settings, Path(spill), compressed=compressed) as db:
            # DuckDB counts only its own buffers. The rest is for Python, which holds what is found.
            limit = scalar(db, "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
            db.execute(f"SET memory_limit = '{limit * 3 // 4} bytes'")
            yield db

    def keep_private(self, folder: Path | None = None) -> None:
        """Applies `group` under [workspace] to the workspace, or to a backup's folder."""
        try:
            settings = self.settings(WorkspaceSettings)
        except ReconError:
            os.umask(0o077)  # `validate` reports the fault. Until it is mended, what is there stays as it is.
        else:
            keep_private(folder or self.home, settings)

    @cached_property
    def model(self) -> Model:
        return Model(self.settings(ModelSettings), self.archive)

    def answers(self, workflow: str) -> Answers:
        """The workflow's remembered answers. There are none if `recon check` runs without a warehouse."""
        # Not `self.warehouse`, which imports every workflow for its tables.
        if not self.warehouse_file.exists():
            return Answers()
        with self.warehouse.read() as db:
            return Answers.load(db, workflow)

    def input_file(self, path: Path) -> InputFile:
        return InputFile.at(path, self.settings(ReadingSettings))

    def reference_file(self, pattern: str) -> InputFile | None:
        """The one file in reference/ that a name or a pattern such as `counterparties.*` matches, if any."""
        paths = sorted(self.reference.glob(pattern))
        if len(paths) > 1:
            raise InputError(paths[0].name, f"reference/ also has {paths[1].name}", cure="Keep one of them.")
        return self.input_file(paths[0]) if paths else None

    def delivered_file(self, delivery: Delivery) -> InputFile:
        if delivery.sha256 is None:
            raise ReconError(f"{delivery.file_name} was refused before it could be archived.")
        path = self.archive.path(delivery.sha256, delivery.file_name)
        return InputFile(path, delivery.file_name, self.settings(ReadingSettings))

    def lock(self, name: str) -> BaseFileLock:
        """The operating system releases the lock if its process dies."""
        return FileLock(self.home / "locks" / f"{name}.lock")

    def _name_of(self, section: type[Section]) -> str:
        shared = {model: name for name, model in SHARED_SECTIONS.items()}
        # A workflow's section is named after its package, so finding it imports no other workflow.
        return shared.get(section) or next(
            p for p in section.__module__.split(".")[::-1] if p in self.workflows
        )

    @cached_property
    def _toml(self) -> dict[str, Any]:
        if not self.settings_file.exists():
            return {}
        content = read_toml(self.settings_file)
        names = [*self.workflows, *SHARED_SECTIONS]
        if unknown := [name for name in content if name not in names]:
            raise ReconError(f"recon.toml: {unknown[0]!r} is not a section. They are {', '.join(names)}.")
        return content

"""Opening the warehouse: briefly, under a file lock that readers share.

Never hold it over a network call or while a file is being parsed.
"""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import duckdb
from filelock import Timeout

from recon_dagster.core import clock
from recon_dagster.core.errors import ReconError
from recon_dagster.core.files import copy_whole, replacing, unused, write_whole
from recon_dagster.core.settings import Section
from recon_dagster.warehouse.drafts import Drafts
from recon_dagster.warehouse.locks import locked
from recon_dagster.warehouse.migrate import migrate, migrations_of, outstanding
from recon_dagster.warehouse.tables import Connection, Schema, literal
from recon_dagster.warehouse.torn_blocks import mend_torn_blocks

_UNAVAILABLE = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)
_SCRATCH_FILE: dict[str, Any] = {
    # A checkpoint would renumber rows after deleted ones, and readers know a file's lines by those numbers.
    "checkpoint_threshold": "1000TB",
    "fsync_mode": "NONE",  # nothing reads it after a crash
    "write_buffer_row_group_count": 1,  # rows leave memory as soon as they can
}


class WarehouseSettings(Section):
    memory_limit: str = "4GB"
    """The most memory that DuckDB may use. Larger work spills to disk."""
    lock_timeout_seconds: float = 120
    """How long to wait for another recon process to finish with the warehouse."""


class WarehouseUnavailableError(ReconError):
    """Nothing was changed, and the same call may succeed later."""


@dataclass(frozen=True)
class Safeguards:
    """What the workspace around a warehouse does to protect it."""

    # Entered when a transaction begins, and left just before it commits.
    witness: Callable[[Connection], AbstractContextManager[object]] = nullcontext
    # Called where there is no file. It raises if there should be one.
    before_creating: Callable[[], None] = lambda: None
    # The folder for a snapshot before each migration.
    snapshots: Path | None = None
    # How far the warehouse has come. It only goes up, so an older copy in its place shows.
    progress: Callable[[Connection], int] = lambda _: 0


def connect(settings: WarehouseSettings, spill_to: Path, *, compressed: bool = False) -> Connection:
    """A DuckDB that is not kept. Servers are often offline, so it may not fetch extensions.

    A `compressed` one keeps long tables in a file in `spill_to`. They take more time and less memory.
    """
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "memory_limit": settings.memory_limit,
        "temp_directory": str(spill_to),
    }
    if compressed:
        db = duckdb.connect(spill_to / "scratch.duckdb", config=config | _SCRATCH_FILE)
        db.execute("PRAGMA disable_checkpoint_on_shutdown")
    else:
        db = duckdb.connect(config=config)
    db.execute("SET enable_progress_bar = false")
    return db


# Starting DuckDB takes ten times as long as attaching a file, so a process keeps one for each warehouse.
_engine = lru_cache(maxsize=4)(connect)
# Threads that read side by side share one attachment. This counts them, and the lock guards the engines.
_attachments: Counter[Connection] = Counter()
_engines_lock = threading.Lock()


@dataclass(eq=False)
class Warehouse:
    path: Path
    schemas: Sequence[Schema]
    settings: WarehouseSettings
    safeguards: Safeguards = Safeguards()

    def __post_init__(self) -> None:
        self._spill_to = self.path.with_name(f"{self.path.name}.spill")
        self._progress_file = self.path.with_name(f"{self.path.name}.progress")
        self._writing_file = self.path.with_name(f"{self.path.name}.writing")

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Everything in the block commits together, or not at all."""
        with self._locked(), self._migrated() as db:
            before = self._checked_progress(db)
            db.begin()
            with self.safeguards.witness(db):
                yield db
            db.commit()
            # After the commit, so that a kill leaves the note behind the warehouse and never ahead.
            if (now := self.safeguards.progress(db)) != before:
                write_whole(self._progress_file, str(now).encode())

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._locked(shared=True):
            if self.path.exists():
                with self._attached(self.path, read_only=True) as db:
                    if not outstanding(db, self.schemas):
                        self._checked_progress(db)
                        yield db
                        return
        with self._locked(), self._migrated():
            pass
        with self.read() as db:
            yield db

    @contextmanager
    def drafts(self) -> Iterator[Drafts]:
        with _engines_lock:
            drafts = Drafts(_engine(self.settings, self._spill_to))
        with closing(drafts):
            yield drafts

    @contextmanager
    def sealed(self, path: Path, *, lock: bool = True) -> Iterator[Connection]:
        """A warehouse file as it is, for SQL that can then neither write nor open other files."""
        is_live = lock and path.resolve() == self.path.resolve()
        with (
            self._locked(shared=True) if is_live else nullcontext(),
            connect(self.settings, self._spill_to) as db,
        ):
            db.execute(f"{_attach(path, read_only=True)}; USE warehouse; SET enable_external_access = false")
            yield db

    @contextmanager
    def copying(self, target: Path) -> Iterator[Connection]:
        """Makes a consistent copy that opens on its own. The block sees what the copy will hold."""
        with self._locked():
            with self._migrated() as db:
                self._checked_progress(db)
                db.execute("CHECKPOINT")
                yield db
            copy_whole(self.path, target)

    @contextmanager
    def replacement(self, source: Path) -> Iterator[tuple["Warehouse", Path | None]]:
        """Yields a copy of `source` to work on, which takes the warehouse's place when the block ends.

        Also yields where the present file is then kept, even if it no longer opens.
        """
        is_there = self.path.exists() or _log(self.path).exists()
        with self._locked(), replacing(self.path) as draft:
            kept = unused(self.path.with_name(f"replaced-{self.path.name}"))
            try:
                _copy_with_log(source, draft)
                copy = Warehouse(draft, self.schemas, self.settings, replace(self.safeguards, snapshots=None))
                yield copy, kept if is_there else None
                copy._checkpoint()
            finally:
                for leftover in draft.parent.glob(f"{draft.name}.*"):
                    leftover.unlink()
            # Copied and not moved, so that a kill leaves the present warehouse in its place, and whole.
            _copy_with_log(self.path, kept)
            if self.path.exists() and _log(self.path).exists():
                with suppress(duckdb.Error):
                    self._checkpoint()
            _log(self.path).unlink(missing_ok=True)
            self._progress_file.unlink(missing_ok=True)

    def _checked_progress(self, db: Connection) -> int:
        progress = self.safeguards.progress(db)
        noted = self._progress_file.read_text() if self._progress_file.exists() else ""
        if noted.isdigit() and progress < int(noted):
            raise WarehouseUnavailableError(
                f"{self.path} is older than the warehouse that this workspace last used. Put that back, or "
                "run `recon restore` with a snapshot, which takes later files in again and lists what is "
                "lost."
            )
        return progress

    def _checkpoint(self) -> None:
        with self._attached(self.path, read_only=False) as db:
            db.execute("CHECKPOINT")

    @contextmanager
    def _migrated(self) -> Iterator[Connection]:
        if not self.path.exists():
            self.safeguards.before_creating()
            # A process killed while DuckDB writes a new file's header would leave one that never opens.
            with replacing(self.path) as draft, self._attached(draft, read_only=False):
                pass
        with self._attached(self.path, read_only=False) as db:
            if not (due := outstanding(db, self.schemas)):
                yield db
                return
        applied = sum(len(migrations_of(schema)) for schema in self.schemas) - len(due)
        if applied and (folder := self.safeguards.snapshots):
            # One name for the day, so that a migration which keeps failing does not fill the disk.
            _copy_with_log(self.path, folder / f"before-upgrade-{clock.now():%Y%m%d}-{applied}.duckdb")
        with self._attached(self.path, read_only=False) as db:
            migrate(db, self.schemas)
            yield db

    @contextmanager
    def _attached(self, path: Path, *, read_only: bool) -> Iterator[Connection]:
        with _engines_lock:
            engine = _engine(self.settings, self._spill_to)
            if not _attachments[engine]:
                engine.execute(_attach(path, read_only=read_only))
            db = engine.cursor()
            _attachments[engine] += 1
        try:
            with db:
                db.execute("USE warehouse; SET enable_progress_bar = false")
                yield db
        finally:
            with _engines_lock:
                _attachments[engine] -= 1
                if not _attachments[engine]:
                    del _attachments[engine]
                    _detach(engine)

    @contextmanager
    def _locked(self, *, shared: bool = False) -> Iterator[None]:
        seconds = self.settings.lock_timeout_seconds
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with locked(self.path, shared=shared, seconds=seconds):
                if self._writing_file.exists():  # the last writer died
                    mend_torn_blocks(self.path, partial(self.sealed, lock=False))
                try:
                    if not shared:
                        self._writing_file.touch()
                    yield
                finally:
                    self._writing_file.unlink(missing_ok=True)
        except Timeout as error:
            raise WarehouseUnavailableError(
                f"Another recon process has held the warehouse for over {seconds:g} s. "
                "Try again, or raise lock_timeout_seconds under [warehouse] in recon.toml."
            ) from error
        except duckdb.Error as error:
            # A wrong checksum has no class of its own.
            if isinstance(error, _UNAVAILABLE) or "Corrupt database file" in str(error):
                raise WarehouseUnavailableError(_explain(str(error))) from error
            raise


def _log(path: Path) -> Path:
    """After a kill, DuckDB's log holds the last commits."""
    return Path(f"{path}.wal")


def _copy_with_log(source: Path, target: Path) -> None:
    for present, copy in ((_log(source), _log(target)), (source, target)):
        if present.exists():
            copy_whole(present, copy)


def _attach(path: Path, *, read_only: bool) -> str:
    return f"ATTACH {literal(str(path))} AS warehouse (TYPE duckdb, READ_ONLY {read_only})"


def _detach(engine: Connection) -> None:
    try:
        engine.execute("DETACH warehouse")
    except duckdb.Error:
        # A failed checkpoint, as on a full disk, spoils the engine. Commits are safe in the log.
        _engine.cache_clear()
        engine.close()


def _explain(duckdb_message: str) -> str:
    if holder := re.search(r"(?:lock is held in|already open in)\s+(.+? \(PID \d+\))", duckdb_message):
        return (
            f"The warehouse is held by {holder[1]}. Close it there; the work stays pending. "
            "Point other tools at the snapshot that `recon backup` writes."
        )
    if "No space left on device" in duckdb_message:
        return "The warehouse's disk has no room left. Free some, then try again; the work stays pending."
    reason = duckdb_message.rstrip(".")
    return f"The warehouse could not be used: {reason}. If it is damaged, see `recon restore`."

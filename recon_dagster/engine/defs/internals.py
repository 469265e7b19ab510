"""The only module that imports Dagster's private names, for what has no public interface."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path

import dagster as dg
from alembic.config import Config
from alembic.script import ScriptDirectory
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import InstigatorState
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from sqlalchemy import Connection, Engine, create_engine, event

LOCATION = "recon"  # as in workspace.yaml


def execute_here(
    job: dg.JobDefinition, instance: dg.DagsterInstance, config: Mapping[str, object], tags: Mapping[str, str]
) -> dg.JobExecutionResult:
    """Unlike `execute_in_process`, this gives the run an origin. The UI needs one to list and repeat it."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION), "__repository__")
    origin = RemoteJobOrigin(repository, job.name)
    run = instance.create_run_for_job(job, run_config=config, tags=tags, remote_job_origin=origin)
    return execute_run(InMemoryJob(job), run, instance)


def is_from_recon(run: dg.DagsterRun) -> bool:
    return bool(run.remote_job_origin and run.remote_job_origin.location_name == LOCATION)


def stopped_sensors(instance: dg.DagsterInstance) -> set[str]:
    return {state.name for state in _sensors_and_schedules(instance) if not state.is_running}


def delete_history(instance: dg.DagsterInstance, run_ids: Iterable[str], ticks_before: datetime) -> None:
    log = instance.event_log_storage
    for run_id in run_ids:
        instance.delete_run(run_id)
        # That leaves the run's output, and its emptied file at its full size.
        shutil.rmtree(Path(instance.storage_directory(), run_id), ignore_errors=True)
        if isinstance(log, SqliteEventLogStorage):
            for suffix in ("", "-wal", "-shm"):
                Path(log.path_for_shard(run_id) + suffix).unlink(missing_ok=True)
    for state in _sensors_and_schedules(instance):
        instance.purge_ticks(state.instigator_origin_id, state.selector_id, ticks_before.timestamp())


def _sensors_and_schedules(instance: dg.DagsterInstance) -> list[InstigatorState]:
    return [state for state in instance.all_instigator_state() if state.origin.location_name == LOCATION]


def share_between_threads(instance: dg.DagsterInstance) -> None:
    """Each run would configure Python's logging anew, which deadlocks while another thread logs."""
    handlers = instance.get_yaml_python_handlers()
    instance.get_yaml_python_handlers = lambda: handlers  # type: ignore[method-assign]


def expect_lasting_code_server() -> None:
    """Dagster asks it every second whether it was replaced, and the daemon reloads it every minute."""
    from dagster._daemon import controller
    from dagster._grpc import server_watcher

    server_watcher.WATCH_INTERVAL = server_watcher.ERROR_RECOVERY_INTERVAL
    # Still within the time for which the daemon bears a failed reload.
    controller.RELOAD_WORKSPACE_INTERVAL = controller.DEFAULT_WORKSPACE_FRESHNESS_TOLERANCE - 60


@cache
def load_migrations_once() -> None:
    """Twice for every run, Dagster would import all of its Alembic migrations to find the latest one."""
    load, loaded = ScriptDirectory.from_config, dict[str | None, ScriptDirectory]()

    def from_config(config: Config) -> ScriptDirectory:
        location = config.get_main_option("script_location")
        return loaded.get(location) or loaded.setdefault(location, load(config))

    ScriptDirectory.from_config = from_config  # type: ignore[method-assign]


@contextmanager
def lasting_connections(instance: dg.DagsterInstance | None) -> Iterator[None]:
    """Dagster's SQLite event log connects anew for every event, which takes longer than storing it."""
    log = instance and instance.event_log_storage
    if not isinstance(log, SqliteEventLogStorage) or "_connect" in vars(log):
        yield
        return
    connect_anew = log._connect

    @cache
    def engine_of(shard: str) -> Engine:
        with connect_anew(shard):  # creates the shard's tables
            url = log.conn_string_for_shard(shard)
        engine = create_engine(url, connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS})
        # A power cut may then lose the last events, but not the file. The warehouse holds what counts.
        event.listen(engine, "connect", lambda sqlite, _: sqlite.execute("PRAGMA synchronous = NORMAL"))
        cleanup.callback(engine.dispose)
        return engine

    @contextmanager
    def connect(shard: str) -> Iterator[Connection]:
        engine = engine_of(shard)
        with log._db_lock, engine.begin() as connection:
            yield connection

    with ExitStack() as cleanup:
        cleanup.callback(delattr, log, "_connect")
        log._connect = connect  # type: ignore[method-assign]
        # It also asks whether its tables exist, for each event and each partition key.
        cleanup.callback(delattr, log, "has_table")
        log.has_table = cache(log.has_table)  # type: ignore[method-assign]
        yield

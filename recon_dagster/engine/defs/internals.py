"""The only module that imports Dagster's private names, for what has no public interface."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from sqlalchemy import Connection, Engine, create_engine

LOCATION = "recon"  # as in workspace.yaml


def execute_here(
    job: dg.JobDefinition, instance: dg.DagsterInstance, config: Mapping[str, object], tags: Mapping[str, str]
) -> dg.JobExecutionResult:
    """Unlike `execute_in_process`, this gives the run an origin. The UI needs one to list and repeat it."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION), "__repository__")
    origin = RemoteJobOrigin(repository, job.name)
    run = instance.create_run_for_job(job, run_config=config, tags=tags, remote_job_origin=origin)
    return execute_run(InMemoryJob(job), run, instance)


def share_between_threads(instance: dg.DagsterInstance) -> None:
    """Each run would configure Python's logging anew, which deadlocks while another thread logs."""
    handlers = instance.get_yaml_python_handlers()
    instance.get_yaml_python_handlers = lambda: handlers  # type: ignore[method-assign]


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
        yield

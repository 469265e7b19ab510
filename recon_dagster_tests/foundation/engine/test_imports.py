import inspect
import re
from graphlib import TopologicalSorter

import grimp
import pytest
from alembic.script import ScriptDirectory
from dagster._core.storage.event_log.sqlite import sqlite_event_log
from dagster._daemon import controller, freshness
from dagster._daemon.auto_run_reexecution import event_log_consumer
from dagster._grpc import server_watcher

from recon_dagster.cli import serve
from recon_dagster.engine.defs.internals import (
    expect_lasting_code_server,
    lasting_connections,
    load_migrations_once,
)
from recon_dagster_tests.support import ROOT


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("recon_dagster", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_one_module_names_the_private_modules_of_dagster():
    sources = (ROOT / "recon_dagster").rglob("*.py")
    naming = [path.name for path in sources if re.search(r"\bdagster\w*\._[a-z]", path.read_text("utf-8"))]
    assert naming == ["internals.py"]


def test_the_event_log_connects_once_for_many_queries(toy, monkeypatch):
    """It fails when Dagster's event log no longer connects in the way that `lasting_connections` replaces."""
    made, create = [], sqlite_event_log.create_engine
    with toy.dagster() as instance:
        monkeypatch.setattr(
            sqlite_event_log, "create_engine", lambda url, **how: made.append(url) or create(url, **how)
        )
        with lasting_connections(instance):
            assert [instance.get_asset_keys() for _ in range(3)] == [[]] * 3
        assert len(made) == 1
        assert instance.get_asset_keys() == []
        assert len(made) > 1


@pytest.mark.parametrize(
    ("module", "name", "reader"),
    [
        (server_watcher, "WATCH_INTERVAL", server_watcher.watch_grpc_server_thread),
        (
            controller,
            "RELOAD_WORKSPACE_INTERVAL",
            controller.DagsterDaemonController.check_workspace_freshness,
        ),
    ],
)
def test_dagster_still_reads_the_intervals_that_are_lengthened(module, name, reader, monkeypatch):
    usual = getattr(module, name)
    monkeypatch.setattr(server_watcher, "WATCH_INTERVAL", server_watcher.WATCH_INTERVAL)
    monkeypatch.setattr(controller, "RELOAD_WORKSPACE_INTERVAL", controller.RELOAD_WORKSPACE_INTERVAL)
    expect_lasting_code_server()
    assert getattr(module, name) > usual
    assert name in reader.__code__.co_names


def test_the_daemon_still_reads_the_variables_that_recon_up_sets():
    source = inspect.getsource(event_log_consumer) + inspect.getsource(freshness)
    assert all(f'"{name}"' in source for name in serve._DAEMON_INTERVALS)


def test_a_second_instance_imports_none_of_the_migrations_of_dagster(toy, monkeypatch):
    load_migrations_once()
    toy.dagster().dispose()
    monkeypatch.delattr(ScriptDirectory, "_load_revisions")
    with toy.dagster() as instance:
        assert instance.get_runs() == []

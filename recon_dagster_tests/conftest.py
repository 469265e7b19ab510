import gc
import os
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

import duckdb
import pytest
from argon2 import PasswordHasher, profiles
from dagster._core.storage.defs_state.base import set_defs_state_storage
from hypothesis import HealthCheck, settings

from recon_dagster.core import clock
from recon_dagster.registry import WORKFLOWS
from recon_dagster.workspace import accounts
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.templates import copy_new_warehouses
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    # Most objects are imported modules, and Python would look through them again and again.
    gc.set_threshold(50_000, 20, 20)
    # Each commit and each archived file waits for the disk, unless the folder is in memory.
    memory = Path("/dev/shm")
    if "TMPDIR" not in os.environ and os.access(memory, os.W_OK) and shutil.disk_usage(memory).free > 2**31:
        os.environ["TMPDIR"] = tempfile.tempdir = str(memory)


@pytest.fixture(autouse=True, scope="session")
def quick_warehouses():
    """On a few rows, DuckDB's threads and compression cost more than they save. Other processes keep both."""
    connect, quick = duckdb.connect, {"threads": 1, "force_compression": "uncompressed"}

    def with_one_thread(*arguments, config=None, **options):
        return connect(*arguments, config=quick | (config or {}), **options)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(duckdb, "connect", with_one_thread)
        copy_new_warehouses(monkeypatch)
        yield


@pytest.fixture(autouse=True)
def quick_passwords(monkeypatch):
    monkeypatch.setattr(accounts, "_HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's workspace or credentials."""
    for name in list(os.environ):
        if name.startswith(("RECON_", "BOOND_", "OPENAI_", "DAGSTER_")) and not name.startswith(
            "RECON_TEST_"
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("RECON_HOME", str(tmp_path / "home"))


@pytest.fixture(autouse=True)
def own_dagster_state():
    """An instance that is entered twice, as Dagster's test contexts do, stays Dagster's current one."""
    with set_defs_state_storage(None):
        yield


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "home", WORKFLOWS)


@pytest.fixture
def toy(tmp_path):
    return Office(tmp_path / "home", {"toy": TOY})


@pytest.fixture
def travel(monkeypatch):
    """Stops recon's clock at a UTC time."""
    return lambda moment: monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat(moment))

import os
from datetime import datetime

import pytest
from hypothesis import HealthCheck, settings

from recon_dagster.core import clock
from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.ledger.workflow import WORKFLOW as LEDGER
from recon_dagster_tests.support import Office
from recon_dagster_tests.templates import copy_new_warehouses

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def quick_warehouses():
    with pytest.MonkeyPatch.context() as monkeypatch:
        copy_new_warehouses(monkeypatch)
        yield


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's workspace or credentials."""
    for name in list(os.environ):
        if name.startswith(("RECON_", "BOOND_", "OPENAI_", "DAGSTER_")) and not name.startswith(
            "RECON_TEST_"
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("RECON_HOME", str(tmp_path / "home"))


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "home", WORKFLOWS)


@pytest.fixture
def ledger(tmp_path):
    return Office(tmp_path / "home", {"ledger": LEDGER})


@pytest.fixture
def travel(monkeypatch):
    """Stops recon's clock at a UTC time."""
    return lambda moment: monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat(moment))

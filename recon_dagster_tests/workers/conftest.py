import shutil
from functools import cache

import pytest

from recon_dagster.workers.standin.server import StandIn
from recon_dagster.workers.workflow import WORKFLOW
from recon_dagster_tests.support import Office
from recon_dagster_tests.workers.support import PERIOD, QUICK, small_tenant, statement


@pytest.fixture
def boond(monkeypatch):
    """The stand-in, with three workers on the project Atlas."""
    with StandIn(small_tenant()) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def office(tmp_path, boond):
    office = Office(tmp_path / "home", {"workers": WORKFLOW})
    office.configure(QUICK)
    return office


@pytest.fixture(scope="session")
def settled_home(tmp_path_factory):
    @cache
    def settled_home(text):
        office = Office(tmp_path_factory.mktemp("settled") / "home", {"workers": WORKFLOW})
        office.configure(QUICK)
        office.drop(f"workers/{PERIOD}/statement.csv", text, modified=1_700_000_000)  # before a test's files
        with StandIn(small_tenant()) as server, pytest.MonkeyPatch.context() as monkeypatch:
            for name, value in server.environment.items():
                monkeypatch.setenv(name, value)
            office.settle()
        return office.home

    return settled_home


@pytest.fixture
def start_from(office, settled_home):
    """As a first `deliver` against the unchanged stand-in, but each statement is settled once and copied."""
    return lambda changes=(): shutil.copytree(
        settled_home(statement(changes)), office.home, dirs_exist_ok=True
    )

import pytest

from recon_dagster.workers.standin.server import StandIn
from recon_dagster.workers.workflow import WORKFLOW
from recon_dagster_tests.support import Office
from recon_dagster_tests.workers.support import QUICK, small_tenant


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

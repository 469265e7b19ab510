import pytest

from recon_dagster.dividends.workflow import WORKFLOW
from recon_dagster_tests.support import Office


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "home", {"dividends": WORKFLOW})

import pytest

from recon_dagster.trades.workflow import WORKFLOW
from recon_dagster_tests.support import Office


@pytest.fixture
def trades(tmp_path):
    return Office(tmp_path / "home", {"trades": WORKFLOW})

import pytest

from recon_dagster.orders.workflow import WORKFLOW
from recon_dagster_tests.orders.edi import write_master
from recon_dagster_tests.support import Office


@pytest.fixture
def supplier(tmp_path):
    """A workspace for orders alone, with the master in place."""
    office = Office(tmp_path / "home", {"orders": WORKFLOW})
    write_master(office.home / "reference")
    return office

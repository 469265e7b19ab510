import pytest

from recon_dagster_tests.foundation.routine.clerk import Clerk


@pytest.fixture
def clerk(toy, travel):
    travel("2025-04-10 12:00")
    return Clerk(toy)

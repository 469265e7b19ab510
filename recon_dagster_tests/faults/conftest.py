import pytest

from recon_dagster.workers.standin.demo import demo_service
from recon_dagster_tests.faults.state import sample_office, state_of
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY


@pytest.fixture
def boond():
    with demo_service() as server:
        yield server


@pytest.fixture(scope="session")
def worked_home(tmp_path_factory):
    """One toy account differs, and its message has been written."""
    office = Office(tmp_path_factory.mktemp("worked"), {"toy": TOY})
    office.drop("toy/a.csv", "account,ours,theirs\nfees,5,7\n", modified=1)
    office.settle()
    return office.home


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The state that a workflow's samples lead to when nothing goes wrong."""
    states = {}

    def state(workflow):
        if workflow not in states:
            office = sample_office(tmp_path_factory.mktemp(workflow), [workflow], alone=True)
            with demo_service():
                office.settle()
            states[workflow] = state_of(office)
        return states[workflow]

    return state

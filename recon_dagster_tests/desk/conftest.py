import shutil

import pytest

from recon_dagster.registry import WORKFLOWS
from recon_dagster.workers.standin.demo import demo_service
from recon_dagster.workspace.layout import copy_samples
from recon_dagster_tests.desk.visitor import HEADER, Visitor
from recon_dagster_tests.support import Office, only
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY


@pytest.fixture(scope="session")
def settled_home(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("books"), {"toy": TOY})
    office.drop("toy/a.csv", HEADER + "cash,1,1\nfees,5,7.5\nrent,100,1100\nSociété,3,2\n", modified=1)
    office.settle(send=False)
    return office.home


@pytest.fixture(scope="session")
def demo_home(tmp_path_factory):
    office = Office(tmp_path_factory.mktemp("demo"), WORKFLOWS)
    copy_samples(office.workspace)
    office.configure("")
    with demo_service():
        office.settle(send=False)
    return office.home


@pytest.fixture(scope="module")
def demo(demo_home, tmp_path_factory):
    """The shipped samples, with all the real workflows."""
    home = shutil.copytree(demo_home, tmp_path_factory.mktemp("demo"), dirs_exist_ok=True)
    return Office(home, WORKFLOWS, laid_out=True)


@pytest.fixture
def dividends(tmp_path):
    return Office(tmp_path / "home", only("dividends"))


@pytest.fixture
def books(toy, settled_home):
    """Three accounts differ, and one agrees."""
    shutil.copytree(settled_home, toy.home, dirs_exist_ok=True)
    return toy


@pytest.fixture
def desk(books):
    return Visitor(books)


@pytest.fixture
def ids(books):
    return {case["subject"]: case["id"] for case in books.cases()}


@pytest.fixture
def boondmanager():
    with demo_service() as stand_in:
        yield stand_in

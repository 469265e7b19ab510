import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.warehouse.tables import DECIMAL, Column, Schema
from recon_dagster_tests.faults import processes
from recon_dagster_tests.faults.state import faults_of, state_of
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.toy import workflow as toy_workflow

ADD_SIZE = "ALTER TABLE toy_gaps ADD COLUMN size DECIMAL(38,10); UPDATE toy_gaps SET size = abs(gap);"
SIZE = Column("size", DECIMAL, "Unsigned.", nullable=True)
SIZED_GAPS = replace(toy_workflow.GAPS, columns=(*toy_workflow.GAPS.columns, SIZE))


@pytest.fixture
def used(toy):
    """A workspace of the earlier release, with a delivery, cases, a decision and messages."""
    toy.drop("toy/a.csv", "account,ours,theirs\ncash,1,1\nfees,5,7.5\nrent,9,6\n")
    toy.settle()
    toy.decide(toy.cases()[0]["id"])
    toy.settle()
    return toy


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Makes a package that has the toy's migration and a second one, and returns its name."""
    monkeypatch.syspath_prepend(tmp_path)

    def package(second_migration):
        folder = tmp_path / tmp_path.name / "toy" / "migrations"
        shutil.copytree(Path(toy_workflow.__file__).with_name("migrations"), folder)
        (folder / "0002_add_size.sql").write_text(second_migration)
        return f"{tmp_path.name}.toy"

    yield package
    sys.modules.pop(tmp_path.name, None)


def upgraded(home, package):
    schema = Schema(package, (toy_workflow.ENTRIES, SIZED_GAPS, toy_workflow.CLEARED))
    office = Office(home, {"toy": replace(toy_workflow.WORKFLOW, schema=schema)})
    with office.workspace.warehouse.read():
        return office


def test_every_migrated_table_equals_its_definition(office):
    listing = (
        "SELECT table_name, sql FROM duckdb_tables() WHERE database_name = current_database() "
        "UNION ALL SELECT view_name, sql FROM duckdb_views() WHERE NOT internal"
    )
    with office.workspace.warehouse.read() as migrated, duckdb.connect() as defined:
        defined.execute(
            "".join(table.ddl() for schema in office.workspace.schemas for table in schema.tables)
        )
        assert dict(migrated.execute(listing).fetchall()) == dict(defined.execute(listing).fetchall())


def test_an_earlier_workspace_opens_whole_and_is_then_refused_by_the_earlier_release(used, release):
    before = state_of(used)
    later = upgraded(used.home, release(ADD_SIZE))
    after = state_of(later)
    assert {place for place, _ in before - after} == {"toy_gaps"}
    assert {place for place, _ in after - before} == {"toy_gaps", "schema_migrations"}
    assert later.column("SELECT (gap, size) FROM toy_gaps ORDER BY gap") == [(-3, 3), (0, 0), (2.5, 2.5)]
    assert faults_of(later, after, after) == []
    with pytest.raises(ReconError, match=r"newer recon \(toy schema 2\)"):
        used.cases()


def test_a_migration_that_fails_changes_nothing(used, release):
    before = state_of(used)
    with pytest.raises(duckdb.CatalogException):
        upgraded(used.home, release(f"{ADD_SIZE} DROP TABLE cases; DROP TABLE misspelt;"))
    assert faults_of(used, state_of(used), before) == []


@pytest.mark.pipeline
def test_a_migration_that_is_killed_changes_nothing(used, release, tmp_path):
    before, halfway = state_of(used), tmp_path / "halfway.csv"
    endless = "CREATE TABLE never AS SELECT sum(hash(range)) FROM range(1e15::BIGINT);"
    package = release(f"{ADD_SIZE} DROP TABLE cases; COPY (SELECT 1) TO '{halfway}'; {endless}")
    process = processes.start(upgraded, used.home, package)
    while process.is_alive() and not halfway.exists():
        time.sleep(0.01)
    process.kill()
    assert processes.finish(process) == -9
    assert faults_of(used, state_of(used), before) == []


@pytest.mark.pipeline
def test_every_command_refuses_a_newer_workspace_and_leaves_it_alone(office):
    office.execute("INSERT INTO schema_migrations VALUES ('casebook', 99, now())")
    waiting, before = office.drop("orders/new.edi", "ISA"), office.workspace.warehouse.path.read_bytes()
    for words in (["run"], ["cases"], ["sql", "FROM cases"], ["backup"], ["audit", "verify"]):
        ended = processes.recon(office.home, *words)
        assert (ended.code, "written by a newer recon" in ended.output) == (2, True), words
    assert waiting.exists()
    assert office.workspace.warehouse.path.read_bytes() == before

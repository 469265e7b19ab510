"""A kill lands inside one write too seldom to wait for, so these tests put that file together."""

import shutil

import duckdb
import pytest

from recon_dagster_tests.released.workspace import stored_rows
from recon_dagster_tests.support import Office
from recon_dagster_tests.support.toy.workflow import WORKFLOW as TOY

FIRST_BLOCK, BLOCK = 3 * 4096, 2**18


@pytest.fixture
def office(worked_home, tmp_path):
    return Office(shutil.copytree(worked_home, tmp_path / "home"), {"toy": TOY}, laid_out=True)


def checkpointed(office):
    """The workspace's files just before a checkpoint, the warehouse after it, and its blocks of metadata."""
    warehouse = office.workspace.warehouse
    with warehouse._locked(), warehouse._migrated() as db:
        db.execute("UPDATE cases SET owner = 'ada'")
        blocks = [block for (block,) in db.execute("SELECT block_id FROM pragma_metadata_info()").fetchall()]
        before = {path: path.read_bytes() for path in office.home.glob("warehouse.duckdb*")}
    return before, warehouse.path.read_bytes(), [FIRST_BLOCK + block * BLOCK for block in blocks]


def leave(files, path, *writes):
    for own, content in files.items():
        own.write_bytes(content)
    with path.open("rb+") as file:
        for place, content in writes:
            file.seek(place)
            file.write(content)


def every_row(path):
    (tables,) = stored_rows(path, "SELECT table_name FROM duckdb_tables()")
    return stored_rows(path, *(f"SELECT own::VARCHAR FROM {table} AS own" for (table,) in sorted(tables)))


@pytest.mark.parametrize("written", [4096, BLOCK // 4])
def test_a_checkpoint_that_was_cut_inside_a_block_loses_nothing(office, written):
    path = office.workspace.warehouse_file
    before, after, places = checkpointed(office)
    expected = every_row(path)
    leave(before, path, *((place, after[place : place + written]) for place in places))
    with pytest.raises(duckdb.Error, match="checksum"):
        every_row(path)
    assert [case["owner"] for case in office.cases()] == ["ada"]
    assert every_row(path) == expected
    assert office.audit_fault() is None


def test_damage_is_not_passed_for_a_torn_block_unless_a_writer_died(office):
    path = office.workspace.warehouse_file
    _, after, places = checkpointed(office)
    leave({path: after}, path, *((place + BLOCK - 8, b"rotten!!") for place in places))
    damaged = path.read_bytes()
    ended = office.recon("cases")
    assert ended.returncode == 2 and "recon restore" in ended.stderr
    assert path.read_bytes() == damaged


def test_damaged_rows_are_not_passed_for_a_torn_block(office):
    path = office.workspace.warehouse_file
    query = "SELECT min(block_id) FROM pragma_storage_info('audit_log') WHERE block_id >= 0"
    [[(block,)]] = stored_rows(path, query)
    before, _, _ = checkpointed(office)
    leave(before, path, (FIRST_BLOCK + block * BLOCK + 100, b"rotten!!"))
    ended = office.recon("audit", "verify")
    assert ended.returncode == 2 and "checksum" in ended.stderr

"""DuckDB compresses rows to disk 122,880 at a time, so only longer files are read back from there."""

import resource

import pytest

from recon_dagster.formats.files import MEGABYTE
from recon_dagster.warehouse.store import WarehouseSettings, connect
from recon_dagster_tests.dividends.files import checked, leg, table
from recon_dagster_tests.faults import processes

HEADER, ORDINARY = table(leg(account="A{}")).splitlines(keepends=True)
LINES = [ORDINARY.format(number) for number in range(130_000)]


def test_odd_cells_keep_their_rows_after_a_long_run_of_empty_ones(tmp_path):
    custody = [HEADER, *LINES[:500], *[";;;;;;\n"] * 125_000, *LINES[500:]]
    custody[-3] = custody[-3].replace(";1000;", ";USD 1000.00;").replace("E1", " E1 ")
    custody[-2] = custody[-2].replace("2025-03-14", "2025-03-21")
    custody[-1] = custody[-1].replace("2025-03-14", "soon")
    result = checked(tmp_path, "".join([HEADER, *LINES]), "".join(custody))
    assert [found["accounts"] for found in result["breaks_found"]] == [["A129998"]]
    assert [row["row"] for row in result["validation_results"]["faulty_rows"]] == [len(custody)]


def test_rows_keep_their_numbers_however_much_is_written_after_a_deletion(tmp_path):
    with connect(WarehouseSettings(), tmp_path, compressed=True) as db:
        db.execute("CREATE TABLE lines AS FROM range(255_000); DELETE FROM lines WHERE rowid % 3 > 0")
        for number in range(30):
            db.execute(f"CREATE TABLE other_{number} AS SELECT hash(range) FROM range(100_000)")
        assert db.execute("SELECT bool_and(rowid = range) FROM lines").fetchall() == [(True,)]


def without_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (MEGABYTE // 4,) * 2)


@pytest.mark.pipeline
def test_no_room_for_the_rows_is_said_in_one_line(tmp_path):
    files = [tmp_path / "books.csv", tmp_path / "custody.csv"]
    for file in files:
        file.write_text("".join([HEADER, *LINES]))
    ended = processes.recon(tmp_path / "home", "check", "dividends", *files, before=without_room)
    assert ended.code == 2
    assert ended.output.startswith("recon: ") and "scratch.duckdb" in ended.output
    assert len(ended.output.splitlines()) == 1

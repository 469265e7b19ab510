"""DuckDB's reading of a large file must equal the table reader's."""

import duckdb
import pytest

from recon_dagster.intake import bulk
from recon_dagster.intake.bulk import BulkTable
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.scans import Wanted
from recon_dagster.intake.tables import Field

FIELDS = (Field("id"), Field("name"), Field("net", "number"), Field("paid_on", "date"))
LINES = ["id;name;net;paid_on", *(f"{n:04};Zoé {n};{n}.25;{n % 28 + 1:02}/03/2025" for n in range(300))]


def read(path, monkeypatch, small_bytes):
    monkeypatch.setattr(bulk, "SMALL_BYTES", small_bytes)
    with duckdb.connect() as db:
        table = BulkTable(InputFile.at(path), FIELDS)
        loaded = table.load(db, "cells", {at: Wanted(field.kind) for at, field in enumerate(FIELDS)})
        rows = db.execute('FROM cells ORDER BY "row"').fetchall()
        in_python = db.execute("SELECT count(*) FROM cells_other").fetchall()[0][0]
    return (rows, loaded.unreadable, [total.row for total in loaded.totals]), in_python


def compare(tmp_path, monkeypatch, content):
    path = tmp_path / "f[1].csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    (quick, in_python), (careful, _) = read(path, monkeypatch, 0), read(path, monkeypatch, 10**9)
    assert quick == careful
    return in_python


def with_line(line):
    return "\n".join([*LINES[:250], line, *LINES[250:]]) + "\n"


@pytest.mark.parametrize(
    "line",
    [
        "x;a;(1,234.50);3 March 2025",
        "x;a;five;31/02/2025",
        "x;a;N/A;",
        "x;a;5;03/03/25",
        "x;a;5;3/3/2025",
        "x;a;5; 03/03/2025",
        "x;a;5;infinity",
        "x;a;5;epoch",
        "x;a;0x10;03/03/2025",
        "x;a;1e3;03/03/2025",
        "x;a; 5 ;03/03/2025",
        "x;a;nan;infinity",
        "x;a;123456789012345678.5;03/03/2025",
        " x ;\xa0a;5;03/03/2025",
        "null;n/a;5;03/03/2025",
        "-;  ;5;03/03/2025",
        '="007";a;5;03/03/2025',
        'x;"a;b";5;03/03/2025',
        "x;a;5",
        ";;;",
        "Subtotal;;5;",
        LINES[0],
    ],
)
def test_an_odd_row_goes_to_the_table_reader_alone(tmp_path, monkeypatch, line):
    assert compare(tmp_path, monkeypatch, with_line(line)) <= 2


@pytest.mark.parametrize(
    "content",
    [
        with_line(""),
        with_line('x;"two\nlines";5;03/03/2025'),
        with_line("x;a;5,5;03/03/2025"),
        with_line("x;a;5;03/13/2025"),
        with_line(LINES[1]).encode("cp1252"),
        with_line(LINES[1]).encode("utf-16"),
        with_line(LINES[1]).replace("\n", "\r\n").encode("utf-8-sig"),
        with_line(LINES[1]).replace(".25", ",25"),
        "Payments\n\n" + with_line(LINES[1]) + "Total;;45174.25;\n\n",
        "\n".join(LINES) + "\n;;44925;\n",
    ],
    ids=range(10),
)
def test_an_odd_file_reads_the_same(tmp_path, monkeypatch, content):
    compare(tmp_path, monkeypatch, content)

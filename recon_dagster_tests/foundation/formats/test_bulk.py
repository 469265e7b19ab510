"""DuckDB's reading of a table must equal that of the table reader in memory."""

from datetime import date
from decimal import Decimal

import duckdb
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.bulk import load_table
from recon_dagster.formats.tables.grids import is_blank
from recon_dagster.formats.tables.lines import top_grids
from recon_dagster.formats.tables.reading import Field, find_table, read_table
from recon_dagster.formats.tables.scans import Wanted
from recon_dagster.formats.tables.styles import Unreadable

FIELDS = (Field("id"), Field("name"), Field("net", "number"), Field("paid_on", "date"))
LINES = ["id;name;net;paid_on", *(f"{n:04};Zoé {n};{n}.25;{n % 28 + 1:02}/03/2025" for n in range(300))]


def in_duckdb(file):
    grid, header = find_table(file, top_grids(file), FIELDS)
    wanted = {field.name: Wanted(at, field.kind) for at, field in enumerate(FIELDS)}
    with duckdb.connect() as db:
        loaded = load_table(db, "cells", file, grid, header.row, wanted, is_top=bool(grid.separator))
        rows = db.execute('FROM cells ORDER BY "row"').fetchall()
    return [(*row[:-1], sorted(row[-1] or [])) for row in rows], [total.row for total in loaded.totals]


def in_memory(file):
    def stored(value):
        if isinstance(value, Unreadable) or is_blank(value):
            return None
        return " ".join(value.split()) if isinstance(value, str) else value

    sheet = read_table(file, FIELDS)
    rows = [
        (
            record.row,
            *map(stored, record.values.values()),
            sorted(name for name, value in record.values.items() if isinstance(value, Unreadable)),
        )
        for record in sheet.records
    ]
    return rows, [total.row for total in sheet.totals]


def compare(tmp_path, content):
    path = tmp_path / "f[1].csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    read = in_duckdb(InputFile.at(path))
    assert read == in_memory(InputFile.at(path))
    return read[0]


def with_line(line):
    return "\n".join([*LINES[:250], line, *LINES[250:]]) + "\n"


@pytest.mark.parametrize(
    "lines",
    [
        "x;a;(1,234.50);3 March 2025\nx;a;(2,000.00);\nx;a;Fr.5;\nx;a;5 €;\nx;a;-2.637591E-4;\nx;a;7-;",
        "x;a;five;31/02/2025\nx;a;N/A;\nx;a;5;03/03/25\nx;a;5;3/3/2025\nx;a;5; 03/03/2025",
        "x;a;5;infinity\nx;a;5;epoch\nx;a;0x10;03/03/2025\nx;a;1e3;03/03/2025\nx;a; 5 ;03/03/2025\nx;a;nan;",
        "x;a;123456789012345678.5;03/03/2025\nx;a;850.0099996;\nx;a;1e30;\nx;a;1e20;",
        ' x ;\xa0a;5;03/03/2025\nnull;n/a;5;03/03/2025\n-;  ;5;03/03/2025\n="007";a;5;03/03/2025',
        f'x;"a;b";5;03/03/2025\nx;a;5\n;;;\nSubtotal;;5;\n{LINES[0]}',
        "",
        'x;"two\nlines";5;03/03/2025',
        "x;a;5,5;03/03/2025\nx;a;1.234;03/03/2025",
        "x;a;5;03/13/2025",
    ],
    ids=range(10),
)
def test_odd_rows_read_the_same(tmp_path, lines):
    compare(tmp_path, with_line(lines))


@pytest.mark.parametrize(
    "content",
    [
        with_line(LINES[1]).encode("cp1252"),
        with_line(LINES[1]).encode("utf-16"),
        with_line(LINES[1]).replace("\n", "\r\n").encode("utf-8-sig"),
        with_line(LINES[1]).replace("\n", "\r"),
        with_line("x;a;1.234;").replace(".25", ",25"),
        with_line("x;a;1.234;\nx;a;5,5;").replace(".25", ""),
        "sep=;\nPayments\n\n" + with_line(LINES[1]) + "Total;;45174.25;\n\n",
        "\n".join(LINES) + "\n;;44925;\n",
        "\n".join(line + ";" for line in LINES[1:]).join([LINES[0] + "\n", ""]),
        LINES[0],
    ],
    ids=range(10),
)
def test_an_odd_file_reads_the_same(tmp_path, content):
    compare(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (with_line("x;a;1;234.5;03/03/2025"), "row 251: the row has 5 cells"),
        (with_line("x;a;1;2;3;4;5;6"), "row 251: the row has 8 cells"),
        (with_line('x;"a;1;03/03/2025'), "row 251: the row cannot be split"),
        (with_line(LINES[1]) + "x;a;1", "row 303: the file ends in the middle"),
    ],
    ids=range(4),
)
def test_a_broken_row_far_down_is_refused_by_its_number(tmp_path, content, problem):
    with pytest.raises(InputError, match=problem):
        compare(tmp_path, content)


@settings(max_examples=15)
@given(
    st.lists(st.decimals(-(10**12), 10**12, places=3), min_size=1, max_size=20),
    st.sampled_from([(",", "."), (".", ","), (" ", ","), ("'", ".")]),
    st.sampled_from(["-{}", "({})", "{}-", "-€{}", "-{} EUR"]),
)
def test_numbers_in_any_style_come_back_whole(tmp_path, numbers, marks, negative):
    numbers = [*numbers, Decimal("0.125")]
    spelt = [f"{abs(number):,}".translate(str.maketrans(",.", "".join(marks))) for number in numbers]
    cells = [
        negative.format(text) if number < 0 else text for number, text in zip(numbers, spelt, strict=True)
    ]
    rows = compare(tmp_path, "\n".join([LINES[0], *(f"x;a;{cell};2025-03-14" for cell in cells)]))
    assert [row[3] for row in rows] == numbers


def test_a_workbooks_own_numbers_and_dates_need_no_style(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "f.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 0, LINES[0].split(";"))
        sheet.write_row(3, 0, [7, "a,b", 1.234, date(2025, 3, 4)])
        sheet.write_row(5, 0, [8.5, "c", "2,5", 45730])
    file = InputFile.at(tmp_path / "f.xlsx")
    assert in_duckdb(file) == in_memory(file)

import io
from datetime import date
from decimal import Decimal

import pytest
import xlsxwriter

from recon_dagster.core.errors import InputError
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.reading import Field, read_table

FIELDS = (
    Field("id", required=True),
    Field("name"),
    Field("net_amount", "number", ("net",)),
    Field("paid_on", "date"),
)
CLEAN = "id,name,net_amount,paid_on\n007,Zoé,1234.5,2025-04-03\n8,Total SA,-20,2025-04-13\n"
EXPECTED = [("007", "Zoé", Decimal("1234.5"), date(2025, 4, 3)), ("8", "Total SA", -20, date(2025, 4, 13))]


@pytest.fixture
def sheet(tmp_path):
    def read(content, **settings):
        (tmp_path / "f.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(InputFile.at(tmp_path / "f.csv", ReadingSettings(**settings)), FIELDS)

    return read


def values(sheet):
    return [(r.text("id"), r.text("name"), r.number("net_amount"), r.date("paid_on")) for r in sheet.records]


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            page = book.add_worksheet(name)
            for number, row in enumerate(rows):
                page.write_row(number, 1, row)
                if "=1/0" in row:
                    page.write_formula(number, 1 + row.index("=1/0"), "=1/0", None, "#DIV/0!")
    return stream.getvalue()


HEADER = ["id", "name", "net", "paid on"]
TYPED = [HEADER, ["007", "Zoé", 1234.5, date(2025, 4, 3)], [8, "Total SA", -20, 45760]]
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "european": "ID; Name ;Net Amount;PAID-ON\n007;Zoé;1.234,50 €;03.04.25\n8;Total SA;-20,00 €;13.04.25",
    "american": 'Id,Name,netAmount,Paid On\n="007",Zoé,"$1,234.50",4/3/2025\n8,Total SA,($20),4/13/2025\n',
    "titles and remarks": f"Payments, April\n\n{CLEAN},,,\nPrinted on 3 May\n",
    "total": f"{CLEAN}Grand total,,1214.5,\n",
    "total without a label": f"{CLEAN},,1214.5,\n",
    "repeated header": CLEAN.replace("\n8", "\nid,name,net_amount,paid_on\n8"),
    "workbook": workbook(Notes=[["Read me"]], Data=[["Payments"], [], *TYPED, ["Total", "", 1214.5]]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(sheet, way):
    assert values(sheet(SAVED[way])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_short_file_keeps_its_signs(sheet, encoding):
    assert values(sheet("id;net\n£;5 €\n".encode(encoding))) == [("£", None, 5, None)]


def test_a_record_keeps_its_file_and_the_row_that_an_editor_shows(sheet):
    records = sheet('Title\n\nid,name\n1,"two\nlines"\n\n2,b\n').records
    assert [(record.file, record.row) for record in records] == [("f.csv", 4), ("f.csv", 7)]


def test_one_column_settles_the_style_of_another(sheet):
    assert values(sheet("id;net\n1;1.234\n2;5,5\n"))[0][2] == 1234


@pytest.mark.parametrize(
    ("content", "setting", "value"),
    [
        ("id,paid_on\n1,03/04/2025\n", {"date_order": "month-first"}, date(2025, 3, 4)),
        ("id;net\n1;1,234\n", {"decimal_mark": ","}, Decimal("1.234")),
    ],
)
def test_a_style_that_the_file_cannot_settle_names_its_setting(sheet, content, setting, value):
    with pytest.raises(InputError, match=rf"f.csv, row 2, .* is ambiguous.* Set {next(iter(setting))} "):
        values(sheet(content))
    assert value in values(sheet(content, **setting))[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\x81", "not a text file"),
        ("a,b\n1,2\n", "no header row"),
        ("name,net\na,1\n", "row 1: there is no column for id"),
        ("id,net,NET\n1,2,3\n", "two columns are named"),
        ("id,net\n1,1,234.50\n", "row 2: the row has 3 cells"),
        ('id,name,net\n1,"a,1\n2,b,2\n3,c,3\n', "never closed"),
        ("id,name,net\n1,a,5\n2,b", "ends in the middle of a row"),
        ("id,net\n1,five\n", "row 2, net_amount: 'five' is not a number"),
        ("id,paid_on\n1,13/04/2025\n2,04/13/2025\n", "in two ways"),
        (workbook(Data=[HEADER, [1, "a", "=1/0"]]), "'#DIV/0!' is not a number"),
        (workbook(May=TYPED, June=TYPED), "'May' and 'June' each look like the table"),
        (workbook(Data=TYPED)[:900], "not a workbook that can be opened"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_table_that_cannot_be_read_whole_is_refused_with_the_cause(sheet, content, message):
    with pytest.raises(InputError, match=message):
        values(sheet(content))


def test_a_setting_names_the_sheet(sheet):
    assert values(sheet(workbook(May=TYPED[:2], June=TYPED), sheet="June")) == EXPECTED

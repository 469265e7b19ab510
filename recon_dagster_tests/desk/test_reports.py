import csv
import io
import os
import re
import shutil
import subprocess
import zipfile
from datetime import date, datetime
from decimal import Decimal

import dagster as dg
import pytest
from python_calamine import CalamineWorkbook

from recon_dagster.desk.defs import with_desk
from recon_dagster.desk.reports import spreadsheets
from recon_dagster.desk.reports.contents import report_name
from recon_dagster.desk.reports.digest import queue_digest
from recon_dagster.desk.reports.spreadsheets import Sheet, write_workbook
from recon_dagster_tests.desk.visitor import HEADER, Visitor
from recon_dagster_tests.dividends.files import leg, table


def sheets_of(content):
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return {name: workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names}


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def csv_records(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_a_workbook_has_summary_findings_and_source_rows_with_real_values(books, desk, ids):
    books.decide(ids["fees"], reason="Bank fee.")
    content = desk.get("/reports/toy.xlsx").content
    sheets = sheets_of(content)
    assert list(sheets) == [
        "Summary",
        "Findings",
        "Verdicts",
        "Toy gaps",
        "Toy cleared",
        "Toy entries",
    ]
    summary = dict(sheets["Summary"])
    assert (summary["Match rate (%)"], summary["Open cases"], summary["Cash at stake, EUR"]) == (25, 2, 1001)
    fees = records(sheets["Findings"])[-1]
    assert (fees["cash"], fees["reason"], fees["decided_by"]) == (2.5, "Bank fee.", "ada")
    assert (type(fees["due_on"]), type(fees["opened_at"])) == (date, datetime)
    assert [row["theirs"] for row in records(sheets["Toy entries"])] == [1, 7.5, 1100, 2]
    findings = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet2.xml").decode()
    assert 'state="frozen"' in findings
    assert '<autoFilter ref="A1:V4"' in findings


def test_one_partition_s_workbook_holds_nobody_else_s_rows(desk):
    sheets = sheets_of(desk.get("/reports/toy.xlsx", params={"partition": "Société"}).content)
    assert [row["account"] for row in records(sheets["Toy entries"])] == ["Société"]
    assert dict(sheets["Summary"])["Cash at stake, EUR"] == 1
    assert "rent" not in str(sheets)


def test_one_dividend_event_s_workbook_holds_no_other_event_s_rows(office, tmp_path):
    legs = table(leg("E/1", "OURS"), leg("E2", "THEIRS"), leg("E3", "FAULTY", NetAmount=1))
    office.drop("dividends/books/books.csv", legs)
    office.drop("dividends/custody/bank.csv", f"{legs}\n")
    office.settle()
    assert office.recon("export", "dividends", "E/1", "--output", tmp_path / "one.xlsx").returncode == 0
    sheets = sheets_of((tmp_path / "one.xlsx").read_bytes())
    assert [row["account"] for row in records(sheets["Dividend rows"])] == ["OURS", "OURS"]
    assert not re.search("E2|E3|THEIRS|FAULTY", str(sheets))


@pytest.mark.pipeline
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_real_spreadsheet_program_reads_the_figures_and_runs_no_formula(toy, tmp_path):
    toy.drop("toy/a.csv", HEADER + "=1+1,0,-1234.5\nSociété,1,1\n")
    toy.settle()
    toy.recon("export", "toy", "--output", tmp_path / "report.xlsx")
    # Every sheet, in UTF-8, as it is shown, with quotes around text cells alone.
    as_csv = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true,true,true,false,false,-1"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", as_csv, "report.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300, env=os.environ | {"LC_ALL": "C.UTF-8"})
    _, formula, accented = (tmp_path / "report-Toy entries.csv").read_text("utf-8").splitlines()
    assert formula.endswith(',"=1+1",0.00,"-1,234.50"')
    assert accented.endswith(',"Société",1.00,1.00')
    assert '"Cash at stake, EUR","1,234.50"' in (tmp_path / "report-Summary.csv").read_text("utf-8")


def test_text_never_becomes_a_formula_and_a_negative_amount_stays_a_number(toy):
    toy.drop("toy/a.csv", HEADER + "=1+1,0,-2.5\n<r>&</r>,1,1\n")
    toy.settle()
    desk = Visitor(toy)
    row, _ = csv_records(desk.get("/reports/toy.csv?table=toy_entries"))
    assert (row["account"], row["theirs"]) == ("'=1+1", "-2.5")
    assert csv_records(desk.get("/cases.csv"))[0]["subject"] == "'=1+1"
    entries = records(sheets_of(desk.get("/reports/toy.xlsx").content)["Toy entries"])
    assert [entry["account"].strip() for entry in entries] == ["=1+1", "<r>&</r>"]


def test_the_queue_s_csv_follows_its_filters_but_not_its_paging(desk):
    rows = csv_records(desk.get("/cases.csv?sort=cash&size=1&q=e+differs"))
    assert [row["cash"] for row in rows] == ["1000", "2.5", "1"]
    assert desk.get("/reports/toy.csv?table=nope").status_code == 404


def test_a_workbook_loses_neither_rows_nor_digits(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "ROWS_PER_SHEET", 2)
    rows = [[Decimal("0.10")], [Decimal("12345678901234567.89")], [3]]
    write_workbook([], [Sheet("legs", ["net"], rows)], tmp_path / "report.xlsx")
    sheets = sheets_of((tmp_path / "report.xlsx").read_bytes())
    assert sheets["Legs"] == [["net"], [0.1], ["12345678901234567.89"]]
    assert sheets["Legs (2)"] == [["net"], [3]]


def test_a_report_s_name_is_never_a_path(travel):
    travel("2026-03-02 12:00")
    assert report_name("workers", "../R&D / Lot 2", None, "csv") == "workers-R-D-Lot-2-2026-03-02.csv"


def test_the_digest_goes_out_once_a_day(books, travel):
    books.configure('[desk]\ndigest_to = ["ops@example.com"]')
    for moment in ("2099-03-02 11:00", "2099-03-02 12:00", "2099-03-03 12:00"):
        travel(moment)
        queue_digest(books.workspace, "http://127.0.0.1:8000")
        books.settle()
    first, _ = books.sql("FROM messages WHERE case_id IS NULL ORDER BY queued_at")
    assert (first["subject"], first["state"]) == ("recon, 2099-03-02: 3 open cases, 3 overdue", "written")
    assert "Match rate: 25.0% (1 of 4)" in first["body"]
    assert "At stake: 1,003.50 EUR" in first["body"]


@pytest.mark.pipeline
def test_dagster_schedules_the_digest_and_links_to_the_desk(books):
    books.configure('[desk]\nurl = "https://recon.example.com"\ndigest_to = ["ops@example.com"]')
    definitions = with_desk(books.definitions(), books.home, books.workflows)
    spec = definitions.resolve_assets_def("toy_gaps").get_asset_spec(dg.AssetKey("toy_gaps"))
    assert spec.metadata["desk"].value == "https://recon.example.com/cases?workflow=toy"
    job_name = definitions.resolve_schedule_def("casebook_daily_digest").job_name
    assert definitions.resolve_job_def(job_name).execute_in_process().success
    (body,) = books.column("SELECT body FROM messages WHERE case_id IS NULL")
    assert "The desk: https://recon.example.com" in body

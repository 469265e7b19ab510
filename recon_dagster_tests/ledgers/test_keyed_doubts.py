"""Tables with equal cells agree only if nothing around the cells says that they are of different things."""

import pytest
import xlsxwriter

from recon_dagster_tests.ledgers.files import check, kinds
from recon_dagster_tests.ledgers.test_keyed import KEY, keyed
from recon_dagster_tests.support import recon_json

TABLE = "Id,Value\nA,10.50\nB,20.25\n"


def asked(result):
    assert not result["differences"] and result["agrees"] == (not result["questions"])
    return kinds(result)


@pytest.mark.parametrize(
    ("ours", "theirs", "are_alike"),
    [
        ("Period: March 2025", "Period: April 2025", False),
        ("Period: 2025-03", "As of 30 April 2025", False),
        ("01/01/2025 to 31/03/2025", "01/03/2025 to 31/03/2025", False),
        ("Q1 2025", "March 2025", False),
        ("Year 2024", "Year 2025", False),
        ("As of 2025-03-28", "As of 2025-03-31", False),
        ("Trial balance Mar-25", "Trial balance Mar-24", False),
        ("Trial balance FY24", "Ledger FY25", False),
        ("Ledger 2024/25", "Ledger 2023/24", False),
        ("Period 3 2025", "Period 4 2025", False),
        ("Ledger Mar-25, page 1", "March 2025", True),
        ("2025 Transactions", "Transactions 2025", True),
        ("Ledger P03", "Ledger P3", True),
        ("For the month ended 31 March 2025",) * 2 + (True,),
        ("Account 8820", "Account 8821", False),
        ("Fund: Alder Equity Fund", "Fund: Alder Bond Fund", False),
        ("Company: 1000", "Company: 2000", False),
        ("Period: March 2025", "As of 28 March 2025", True),
        ("Period: 2025-03", "01/03/2025 to 31/03/2025", True),
        ("Q1 2025", "January 2025 to March 2025", True),
        ("Q1 2025", "January to March 2025", True),
        ("March 2025\nPrinted 2025-04-02", "March 2025\nPrinted 2025-05-06", True),
        ("Client: Alder", "Client: Alder Ltd", True),
        ("Source: Alder\nUser: Ivy", "Source: Birch\nUser: Rowan", True),
        ("Trial Balance as at 31 March 2025", "Aged Receivables", True),
        ("Fixed asset register", "FIXED ASSET REGISTER", True),
    ],
)
def test_titles(tmp_path, ours, theirs, are_alike):
    result = keyed(tmp_path, f"{ours}\n{TABLE}", f"{theirs}\n{TABLE}")
    assert asked(result) == ["not_alike"] * (not are_alike)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Id,N,Note\nA,1,x\n", "Id,N,Note\nA,1,x\n\nPage 1 of 3\n"),
        (TABLE, f"Fixed asset register\n{TABLE}"),
        (f"Cut off after 2 rows\n{TABLE}",) * 2,
    ],
)
def test_other_text_is_asked_about(tmp_path, ours, theirs):
    assert set(asked(keyed(tmp_path, ours, theirs))) == {"unread_lines"}


@pytest.mark.parametrize(("sign", "questions"), [("$", ["not_alike"]), ("€", [])])
def test_a_headings_currency_against_the_other_sides_cells(tmp_path, sign, questions):
    theirs = f"Id,Value\nA,{sign}10.50\nB,{sign}20.25\n"
    assert asked(keyed(tmp_path, TABLE.replace("Value", "Value (€)"), theirs)) == questions


@pytest.mark.parametrize(
    ("heading", "ours", "theirs", "are_alike"),
    [
        ("Currency", "EUR", "USD", False),
        ("Dr/Cr", "Dr", "Cr", False),
        ("As of", "2025-03-31", "2025-02-28", False),
        ("Currency", "EUR", "€", True),
        ("Dr/Cr", "D", "Debit", True),
        ("As of", "2025-03-31", "31.03.2025", True),
        ("Period", "2025-03", "2025-02", False),
        ("Period", "to 28 March 2025", "to 31 March 2025", False),
        ("Period", "2025-03", "March 2025", True),
        ("Desk", "North", "South", True),
    ],
)
def test_a_column_that_qualifies_the_compared_figures(tmp_path, heading, ours, theirs, are_alike):
    tables = (f"Id,Value,{heading}\nA,10.50,{cell}\n" for cell in (ours, theirs))
    result = keyed(tmp_path, *tables, "--compare", "Value")
    assert asked(result) == ["not_alike"] * (not are_alike) and result["compared_columns"] == ["Value"]


def test_such_a_column_may_have_another_heading(tmp_path):
    ours, theirs = "Id,Value,Ccy\nA,10.50,EUR\n", "Id,Currency,Value\nA,USD,10.50\n"
    assert asked(keyed(tmp_path, ours, theirs, "--compare", "Value")) == ["not_alike"]
    assert keyed(tmp_path, ours, theirs.replace("USD", "EUR"), "--compare", "Value")["agrees"]
    two = "Id,Value,Currency,Local currency\nA,1,EUR,SEK\n", "Id,Value,Local currency,Currency\nA,1,SEK,EUR\n"
    assert keyed(tmp_path, *two, "--compare", "Value")["agrees"]


@pytest.mark.parametrize(("second", "questions"), [("28", ["not_alike"]), ("27", [])])
def test_a_date_qualifies_them_only_if_it_is_the_whole_tables(tmp_path, second, questions):
    tables = (f"Id,Value,Date\nA,1,2025-{month}-28\nB,2,2025-{month}-{second}\n" for month in ("02", "03"))
    assert asked(keyed(tmp_path, *tables, "--compare", "Value")) == questions


def workbook(path, sheet="Sheet1", look=None, box="", header=""):
    with xlsxwriter.Workbook(path) as book:
        page = book.add_worksheet(sheet)
        page.write_row(0, 0, ["Id", "Value"])
        page.write_row(1, 0, ["A", 10.5], book.add_format({"num_format": "[$€-2] 0.00"} | (look or {})))
        page.set_header(header)
        if box:
            page.insert_textbox(4, 0, box)
    return path


@pytest.mark.parametrize(
    ("theirs", "questions"),
    [
        ({}, []),
        ({"header": "&CAs at 28 February 2025"}, ["not_alike"]),
        ({"look": {"num_format": "[$$-409]0.00"}}, ["not_alike"]),
        ({"look": {"num_format": "0.00"}}, []),
        ({"look": {"font_strikeout": True}}, ["workbook_marks"]),
        ({"box": "A was written off"}, ["workbook_marks"]),
    ],
)
def test_what_a_workbook_shows(tmp_path, theirs, questions):
    files = (
        workbook(tmp_path / "a.xlsx", "March", header="&C31 March 2025"),
        workbook(tmp_path / "b.xlsx", **theirs),
    )
    assert asked(recon_json(tmp_path, "check", "ledgers", *files, *KEY)) == questions


@pytest.mark.parametrize(
    ("sheets", "are_alike"),
    [
        (("TB Mar-25", "TB Mar-24"), False),
        (("March", "April"), False),
        (("EUR", "USD"), False),
        (("Table1", "Table2"), True),
    ],
)
def test_the_names_of_sheets(tmp_path, sheets, are_alike):
    files = (workbook(tmp_path / f"{at}.xlsx", sheet) for at, sheet in enumerate(sheets))
    assert asked(recon_json(tmp_path, "check", "ledgers", *files, *KEY)) == ["not_alike"] * (not are_alike)


@pytest.mark.parametrize("options", [(), KEY])
@pytest.mark.parametrize("footer", ["{} records", "Transactions: {}", "({} rows affected)", "Row count: {}"])
def test_a_stated_count_is_checked_with_a_key_or_without(tmp_path, footer, options):
    table = "Id,Date,Amount\nA,2025-03-03,10.50\nB,2025-03-04,7.25\n"
    right, wrong = (check(tmp_path, table, f"{table}{footer.format(n)}\n", options=options) for n in (2, 3))
    assert right["agrees"] and not wrong["agrees"] and "states 3" in wrong["faults"][0]["text"]


def test_a_company_named_total_is_a_row(tmp_path):
    ours, theirs = f"{TABLE}Total Fuels,7\n", "Id,Value\nTotal Fuels,7\nB,20.25\nA,10.50\nTotal,37.75\n"
    result = keyed(tmp_path, ours, theirs)
    assert result["agrees"] and len(result["matches"]) == 3
    assert keyed(tmp_path, ours, TABLE)["unmatched"]["ours"] == [3]
    assert keyed(tmp_path, f"{TABLE}Total March,30.75\n", TABLE)["agrees"]
    assert kinds(keyed(tmp_path, *[f"{TABLE}Total,7\n"] * 2), "faults") == ["wrong_total"] * 2

"""The booked trades' file: what stands around its rows, its headings, statuses and repeated rows."""

from io import BytesIO

import pytest
import xlsxwriter

from recon_dagster.casebook.answers import Answers, RememberedAnswer
from recon_dagster.formats.files import InputFile
from recon_dagster.trades.findings import break_summary
from recon_dagster.trades.readers.bookings import BookingsProfile, read_bookings
from recon_dagster_tests.trades.reading import HEAD, LEGS, reviewed

HEADER = "trade_id,counterparty,currency,pv,valuedate,breakclause\n"
COUPON, APD = (
    "41200011,Acme Water Ltd,GBP,1000,27/11/2025,N\n",
    "41200012,Acme Water Ltd,GBP,-2000,27/11/2025,N\n",
)
OTHER = "41200099,Oxbow Care Ltd,EUR,50,27/11/2025,N\n"
TABLE = HEADER + COUPON + APD


@pytest.fixture
def against(tmp_path):
    def review(booked, answered=None, choice="harmless", **profile):
        path = tmp_path / ("a.csv" if isinstance(booked, str) else "a.xlsx")
        path.write_bytes(booked.encode() if isinstance(booked, str) else booked)
        answers = Answers(
            RememberedAnswer("trades", q.source, q.kind, q.thing, choice, "", "ada", list(q.parts))
            for q in (answered.questions if answered else ())
        )
        bookings = read_bookings(InputFile.at(path), BookingsProfile(**profile), answers)
        return reviewed(HEAD + LEGS, booked=bookings)

    return review


def asked(result):
    assert result.verdict == ("needs_reading" if result.questions else "agrees")
    return sorted({question.kind for question in result.questions})


def with_column(heading, *cells, table=TABLE):
    return "".join(f"{row},{cell}\n" for row, cell in zip(table.splitlines(), (heading, *cells), strict=True))


@pytest.mark.parametrize(
    "line",
    [
        "Novated trades report",
        "Unwound Trades Report",
        "Portfolio: Novated Trades",
        "PV in EUR",
        "PV in £000s",
        "Amounts x1000",
        "PV for client",
        "Trade 41200012 only",
        "NB the APD leg awaits legal",
        "Run by mistake",
        "Run by: alovelace - superseded",
    ],
)
def test_text_that_is_more_than_a_title_is_a_question(against, line):
    assert asked(against(f"{line}\n{TABLE}")) == asked(against(f"{TABLE}\n{line}\n")) == ["unread_lines"]
    assert asked(against(f"{line}\n{TABLE}", ignore_lines=(line,))) == []


@pytest.mark.parametrize(
    "booked",
    [
        f"Example Bank plc - Booked trades report\nAs of 27/11/2025\n{TABLE}\nPrinted on 28 Nov 2025 07:15\n",
        f"Murex swap valuations (GBP)\nPV in GBP\n{TABLE}Page 1 of 1\nTrade count: 2\nEnd of report\n",
        f"{TABLE}Total,,,-1000,,\n",
        f"{TABLE}Total PV: -1000.00\n",
        f"COB 27-Nov-2025\n{TABLE}\n2 trades\n",
        f"{TABLE}(2 rows affected)\n",
        f"{TABLE}2 row(s) selected.\n",
        f"Trades November 2025\nRun by: alovelace on 15/12/2025\nUser: a.lovelace\n{TABLE}",
        f"Trades from 01/11/2025 to 30/11/2025\nTrades 28/11/2025\n{TABLE}",
        f"Trade Ref,Counterparty Name,PV Ccy,Market Value,COB Date,Break\n{COUPON}{APD}",
        f"Deal No,Client Name,MTM Currency,MTM,As of date,Break\n{COUPON}{APD}",
        with_column("Last Updated", "27/11/2025 18:00", "26/11/2025 09:10"),
        f"{TABLE}Total Acme Water Ltd,,,-1000,,\n{OTHER}Subtotal,,EUR,50,,\nGrand total,,,-950,,\n",
        f"{HEADER}{COUPON}{OTHER}{APD}Total GBP,,,-1000,,\nTotal EUR,,,50,,\n",
        with_column("Notional", 5000, 5000, 10000, table=f"{TABLE}Total,,,-1000,,\n"),
    ],
)
def test_titles_dates_and_right_totals_raise_nothing(against, booked):
    assert asked(against(booked)) == []


@pytest.mark.parametrize(
    "end",
    [
        "Total,,,999,,",
        "Total,,EUR,-1000,,",
        "Total,,,#REF!,,",
        "Total PV: 999",
        "Record count: 3",
        "3 trades",
        "(3 rows affected)",
        "Page 1 of 2",
    ],
)
def test_a_wrong_total_or_count_is_a_question_about_that_file(against, end):
    first = against(f"{TABLE}{end}\n")
    assert "stated_total" in asked(first)
    assert asked(against(f"{TABLE}{end}\n", first)) == []
    assert "stated_total" in asked(against(f"Trades\n{TABLE}{end}\n", first))


@pytest.mark.parametrize(
    "title",
    [
        "Trades as at 30/09/2025",
        "COB 28-Nov-2025",
        "Trades 31/12/2025",
        "Trades September 2025",
        "Printed 3 Nov 2025",
    ],
)
def test_a_date_that_does_not_fit_the_rows_is_a_question_about_that_file(against, title):
    first = against(f"{title}\n{TABLE}")
    assert asked(first) == ["stated_date"]
    assert asked(against(f"{title}\n{TABLE}", first, "rows_are_right")) == []
    assert asked(against(f"{title}\n{TABLE}{OTHER}", first, "rows_are_right")) == ["stated_date"]


def test_a_direction_is_a_question(against):
    assert asked(against(with_column("Pay/Rec", "Pay", "Rec"))) == ["unused_columns"]


def test_a_trade_whose_latest_row_is_cancelled_is_a_break(against):
    def cancelled_on(day):
        return against(
            with_column("Status", "Live", "Live", "Cancelled", table=TABLE + APD.replace("27/", day))
        )

    (summary,) = map(break_summary, cancelled_on("28/").breaks)
    assert summary == "Trade 41200012 is cancelled in its latest booked row, of 2025-11-28."
    assert asked(cancelled_on("26/")) == []


def test_a_totals_label_is_read(against):
    assert asked(against(f"{TABLE}Total to be unwound,,,-1000,,\n")) == ["unread_lines"]


def test_an_answer_covers_a_line_whatever_its_date_but_not_whatever_its_trade(against):
    first = against(f"{TABLE}41200011 resent 27/11/2025\n")
    assert asked(against(f"{TABLE}41200011 resent 28/11/2025\n", first)) == []
    assert asked(against(f"{TABLE}41200012 resent 27/11/2025\n", first)) == ["unread_lines"]


def workbook(name="Sheet1", change=lambda book, sheet: None, **formats):
    """`formats` are by the cell's address."""
    with xlsxwriter.Workbook(stream := BytesIO(), {"strings_to_numbers": True, "in_memory": True}) as book:
        sheet = book.add_worksheet(name)
        for row, line in enumerate((TABLE + OTHER).splitlines(), 1):
            for column, cell in zip("ABCDEF", line.split(","), strict=True):
                sheet.write(f"{column}{row}", cell, book.add_format(formats.get(f"{column}{row}")))
        change(book, sheet)
    return stream.getvalue()


STRUCK, RED, EUROS = {"font_strikeout": True}, {"font_color": "red"}, {"num_format": "[$€-407]#,##0.00"}


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({"A3": STRUCK}, ["workbook_marks"]),
        ({"D2": RED}, ["workbook_marks"]),
        ({"D2": EUROS}, ["workbook_marks"]),
        ({"change": lambda _, sheet: sheet.set_row(1, options={"hidden": True})}, ["workbook_marks"]),
        ({"change": lambda _, sheet: sheet.write_comment("A3", "Torn up")}, ["unread_lines"]),
        ({"change": lambda book, _: book.add_worksheet().write("A1", "APD leg torn up")}, ["unread_lines"]),
        ({"name": "Terminated"}, ["unread_lines"]),
        ({"D3": RED, "D2": {"num_format": '"£"#,##0.00'}}, []),
        ({"A4": STRUCK, "D4": EUROS}, []),  # a trade that the e-mail does not have
    ],
)
def test_what_a_workbook_shows_is_a_question_until_answered(against, changes, kinds):
    first = against(workbook(**changes))
    assert asked(first) == kinds
    assert asked(against(workbook(**changes), first)) == []


def test_a_double_booking_is_a_break_unless_it_is_cancelled_or_for_another_day(against):
    twice = against(with_column("Book", "A", "A", "B", table=TABLE + APD))
    assert [(found.trade_id, found.kind) for found in twice.breaks] == [(41200012, "booked_twice")]
    assert against(TABLE + APD).verdict == "breaks"
    assert asked(against(TABLE + 2 * APD.replace("27/", "26/") + 2 * OTHER)) == []
    assert asked(against(with_column("Status", "Live", "Cancelled", "Live", table=TABLE + APD))) == []
    assert asked(against(with_column("Status", "Live", "Odd", "Live", table=TABLE + APD))) == [
        "unknown_status"
    ]


def test_cancelled_is_understood_and_no_unknown_status_is_suggested_as_live(against):
    result = against(with_column("Status", "Live", "CANCELLED"))
    assert result.questions == []
    assert list(map(break_summary, result.breaks)) == ["Trade 41200012 is booked only as cancelled."]
    (question,) = against(with_column("Status", "Live", "Torn up")).questions
    assert question.setting == '[values.status]\ncancelled = ["Torn up"]'


@pytest.mark.parametrize(
    "booked",
    [
        TABLE.replace(",pv,", ",PV (GBP),"),
        TABLE.replace(",pv,", ",£ MTM,"),
        TABLE.replace(",pv,", ",NPV in £000s,").replace("000,", ","),
        TABLE.replace("GBP,", "").replace("currency,pv", "PV (GBP)"),
    ],
)
def test_a_heading_may_give_the_pvs_currency_and_scale(against, booked):
    assert asked(against(booked)) == []


def test_a_heading_in_another_currency_than_its_row_is_a_question(against):
    booked = TABLE.replace(",pv,", ",PV (EUR),")
    first = against(booked)
    assert asked(first) == ["pv_currency"]
    assert asked(against(booked, first, "row")) == []
    assert {found.kind for found in against(booked, first, "heading").breaks} == {"currency_mismatch"}


def test_a_stored_run_asks_once_and_remembers(trades):
    booked = trades.home / "reference" / "booked_trades.csv"
    booked.write_text(f"Nightly feed 27/11/2025\n{TABLE}", "utf-8")
    trades.drop("trades/a.txt", HEAD + LEGS)
    trades.settle()
    (case,) = trades.cases()
    assert trades.column("SELECT verdict FROM partitions") == ["needs_reading"]
    trades.decide(case["id"], "answer", value="harmless")
    booked.write_text(f"Nightly feed 28/11/2025\n{TABLE}{APD}", "utf-8")
    trades.settle()
    assert [case["kind"] for case in trades.cases()] == ["booked_twice"]

"""Custody's rows as a ledger: types, statuses, and finding a row's event without our key."""

import pytest
import xlsxwriter

from recon_dagster.core.errors import ReconError
from recon_dagster.dividends.commands import check
from recon_dagster.dividends.views import movements
from recon_dagster.engine.contract import Workspace
from recon_dagster.registry import WORKFLOWS
from recon_dagster_tests.dividends.files import asked, brief, checked, deliver, leg, write_setting

ORCHARDS, WATCHES = "US0000000011", "CH0000000022"
BOOKED = leg(ISIN=ORCHARDS)


def row(kind, amount, day="2025-03-14", isin=ORCHARDS, **others):
    return {
        "Date": day,
        "Type": kind,
        "ISIN": isin,
        "Account": "A1",
        "Currency": "USD",
        "Amount": amount,
        **others,
    }


def events(result):
    return [(b["coac_event_key"], b["break_type"], b["custody_value"]) for b in result["breaks_found"]]


def test_an_activity_export_is_summed_by_leg_and_the_rest_is_shown_as_set_aside(tmp_path):
    custody = [
        row("Buy", -4200, "not a date", Price=42),
        row("NRA Tax Adj", -200),
        row("Qualified Dividend", 600),
        row("payment in lieu", 400),
        row("Fee", -9, isin=""),
        row("Quellensteuererstattung", 50, "2025-09-30"),
    ]
    result = checked(tmp_path, [BOOKED], custody)
    assert result["agrees"]
    rows = {"counted": 4, "set_aside": 2, "unknown": 0}
    assert result["deliveries"][1] == {"side": "custody", "rows": rows, "net": {"USD": "850"}}
    assert [m["type"] for m in result["movements"]] == ["tax", "dividend", "in_lieu", "reclaim"]


@pytest.mark.parametrize(
    ("custody", "net"),
    [
        ([leg(Type="Dividend"), leg(Type="Storno")], "0"),
        ([leg(Status="Paid"), leg(Status="Reversal")], "0"),
        ([row("Dividend", 1000), row("Tax", -150), row("Reversal", -1000), row("Reversal", 150)], "0"),
        ([row("Dividend", 1000, **{"D/C": "C"}), row("Tax", 300, **{"D/C": "D"})], "700"),
        ([row("Dividend", 1000), row("Tax", -150), row("ADR Fee", -2)], "848"),
        ([leg(Type="Dividend"), leg(Type="Tax", gross="", tax=20, NetAmount="")], "830"),
    ],
)
def test_a_movement_takes_its_sign_from_its_type_or_direction(tmp_path, custody, net):
    assert brief(checked(tmp_path, [BOOKED], custody)) == [("amount_mismatch", "major", "850", net)]


def test_a_file_without_signs_is_asked_about_its_tax(tmp_path):
    custody = [row("Dividend", 1000), row("Tax", 150)]
    result = checked(tmp_path, [BOOKED], custody)
    assert (asked(result), brief(result)) == (["unsigned_charges"], [])
    write_setting(tmp_path, "reference/dividends/file1.toml", "unsigned_charges = true")
    assert checked(tmp_path, [BOOKED], custody)["agrees"]


def test_a_row_that_is_not_cash_makes_a_break_that_says_why(tmp_path):
    statuses = ["UNPAID", "En attente", "Storniert", "Betald", "Q-7"]
    books = [leg(f"E{n}", Status="Accrued") for n in range(5)]
    result = checked(tmp_path, books, [leg(f"E{n}", Status=status) for n, status in enumerate(statuses)])
    assert events(result) == [(f"E{n}", "missing_record", None) for n in range(3)]
    assert all(
        repr(status) in b["comment"] for status, b in zip(statuses, result["breaks_found"], strict=False)
    )
    assert [question["text"] for question in result["questions"]] == ["What does the status 'Q-7' mean?"]
    assert result["deliveries"][1]["rows"] == {"counted": 1, "set_aside": 3, "unknown": 1}


@pytest.mark.parametrize(
    ("other", "questions"),
    [
        (leg(Status="Pending"), []),
        (leg(gross=900, Status="Cancelled"), []),
        (leg(gross=0, tax=40, Status="Pending"), ["unpaid_row"]),
        (leg(Status="Cancelled", PaymentDate="2025-03-20"), ["unpaid_row"]),
        (leg(gross=-1000, tax=-150, Status="Cancelled"), ["unpaid_row"]),
    ],
)
def test_beside_a_payment_only_a_row_that_may_take_it_back_is_asked_about(tmp_path, other, questions):
    result = checked(tmp_path, [leg()], [leg(Status="Paid"), other])
    assert (brief(result), asked(result)) == ([], questions)


def test_an_unknown_type_is_one_question_and_holds_only_its_leg(tmp_path):
    books = [BOOKED, leg("E2", ISIN=WATCHES)]
    custody = [
        row("Dividend", 900),
        row("Adj 7 of 9", -20),
        row("ADJ 8 of 9", -30),
        row("Dividend", 1, isin=WATCHES),
    ]
    result = checked(tmp_path, books, custody)
    assert (asked(result), events(result)) == (["unknown_type"], [("E2", "amount_mismatch", "1")])
    write_setting(tmp_path, "reference/dividends/file1.toml", '[values.type]\ntax = ["Adj *"]')
    assert ("E1", "amount_mismatch", "900") in events(checked(tmp_path, books, custody))


def test_without_our_key_a_late_payment_is_a_date_break_within_the_window(tmp_path):
    books = [BOOKED, leg("E2", ISIN=WATCHES)]
    custody = [row("Dividend", 850, "2025-03-28"), row("Dividend", 850, "2025-03-31", WATCHES)]
    assert events(checked(tmp_path, books, custody)) == [
        (f"{WATCHES} 2025-03-31", "missing_record", "850"),
        ("E1", "date_mismatch", "2025-03-28"),
        ("E2", "missing_record", None),
    ]


def test_custodys_own_references_are_matched_but_another_of_our_keys_is_not(tmp_path):
    assert checked(tmp_path, [BOOKED], [BOOKED | {"EventKey": "NB-77812"}])["agrees"]
    result = checked(tmp_path, [BOOKED], [BOOKED | {"EventKey": "E9"}])
    assert [found[1] for found in events(result)] == ["missing_record"] * 2


def test_two_events_on_one_day_are_told_apart_by_their_amounts(tmp_path):
    books = [BOOKED, leg("E2", gross=200, tax=0, ISIN=ORCHARDS)]
    assert checked(tmp_path, books, [row("Tax", -150), row("Dividend", 200), row("Dividend", 1000)])["agrees"]
    result = checked(tmp_path, books, [row("Dividend", 200), row("Dividend", 999)])
    assert (asked(result), brief(result)) == (["which_event"], [])


def test_tax_goes_to_its_own_quarter_and_a_refund_that_fits_two_is_asked_about(tmp_path):
    books = [BOOKED, leg("E2", ISIN=ORCHARDS, PaymentDate="2025-06-13")]
    paid = [row("Dividend", 1000), row("Tax", -150, "2025-03-17"), row("Dividend", 1000, "2025-06-13")]
    assert checked(tmp_path, books, [*paid, row("Tax", -150, "2025-06-13")])["agrees"]
    result = checked(
        tmp_path, books, [*paid, row("Tax", -200, "2025-06-13"), row("Tax Refund", 50, "2025-06-13")]
    )
    assert asked(result) == ["which_event"]


def test_a_security_is_known_by_a_code_beside_its_isin_its_cusip_or_the_cross_reference(tmp_path):
    books = [leg(f"E{n}", ISIN=f"US0000000{n}11", Ticker="ORCH" * (n == 1)) for n in (1, 2, 3)]
    custody = [leg(None, account="88-1", Symbol=code) for code in ("orch", "000000021", "WTCH")]
    write_setting(tmp_path, "reference/dividends/accounts.csv", "account,portfolio\n88-1,A1\n")
    result = checked(tmp_path, books, custody)
    assert (asked(result), brief(result)) == (["unknown_security"], [])
    assert "'WTCH'" in result["questions"][0]["text"] and "'US0000000311'" in result["questions"][0]["text"]
    write_setting(tmp_path, "reference/dividends/securities.csv", "Ticker;ISIN\nwtch;US0000000311\n")
    assert checked(tmp_path, books, custody)["agrees"]
    write_setting(tmp_path, "reference/dividends/accounts.csv", "account,portfolio\n88-1,A1\n88-1,A2\n")
    with pytest.raises(ReconError, match=r"accounts.csv, row 3: '88-1' stands for something else"):
        checked(tmp_path, books, custody)


HEADER = "EventKey;Account;Currency;Net\n"
ROWS = "E1;A1;USD;850\nE2;A1;EUR;100\n"


@pytest.mark.parametrize(
    ("custody", "questions"),
    [
        (f"Example Bank: dividend report for March 2025\n{HEADER}{ROWS}Total;;;950\nPage 1 of 1\n", []),
        (f"{HEADER}E1;A1;USD;850\nTotal;;USD;850\nE2;A1;EUR;100\nSubtotal;;EUR;100\nGrand total;;;950\n", []),
        (f"{HEADER}{ROWS}Total;;;2850\n", ["stated_total"]),
        (f"{HEADER[:-1]};Gross;Tax;Fee\nE1;A1;USD;850;850;0;25\nE2;A1;EUR;100;100;0;0\n", ["unused_columns"]),
        ("Account A1\nKey;Currency;Net\nE1;USD;850\nAccount A2\nE2;EUR;100\n", ["unread_text"]),
        (f"{HEADER}{ROWS}Record count: 2\n", []),
        (f"{HEADER}{ROWS}Record count: 9\n", ["stated_total"]),
        (f"{HEADER}{ROWS}Page 1 of 2\n", ["stated_total"]),
        (f"{HEADER}{ROWS}Total;;GBP;950\n", ["stated_total"]),
        (f"Amounts in thousands\n{HEADER}{ROWS}", ["unread_text"]),
        (f"Cancelled Dividends Report\n{HEADER}{ROWS}", ["unread_text"]),
        (f"{HEADER}E1;A1;USD;850\nNot yet received;;;\nE2;A1;EUR;100\n", ["unread_text"]),
        (
            "Country;Description;Flag;"
            + HEADER
            + "US;Example Orchards Inc;;E1;A1;USD;850\n;;;E2;A1;EUR;100\n",
            [],
        ),
        ("Description;Flag;" + HEADER + "Recalled;;E1;A1;USD;850\n;x;E2;A1;EUR;100\n", ["unused_columns"]),
    ],
    ids=range(14),
)
def test_what_stands_beside_the_rows_is_known_to_be_harmless_or_asked_about(tmp_path, custody, questions):
    result = checked(tmp_path, HEADER + ROWS, custody)
    assert (asked(result), brief(result)) == (questions, [])
    if "2850" in custody:
        assert all(figure in result["questions"][0]["text"] for figure in ("2,850.00", "950.00"))


def test_a_heading_for_another_account_is_asked_about_with_its_number(tmp_path):
    custody = "Account: 88-2041\nKey;Currency;Net\nE1;USD;850\nAccount: 88-9999\nE2;EUR;100\n"
    (question,) = checked(tmp_path, (HEADER + ROWS).replace("A1", "88-2041"), custody)["questions"]
    assert "88-9999" in question["text"]


def test_a_title_gives_the_account_where_no_column_does(tmp_path):
    books = [leg(), leg(account="A2", gross=500)]
    result = checked(tmp_path, books, "Statement for account no. A2\nKey;Currency;Net\nE1;USD;850\n")
    assert [(b["break_type"], b["accounts"]) for b in result["breaks_found"]] == [
        ("missing_record", ["A1"]),
        ("amount_mismatch", ["A2"]),
    ]


def test_another_sheet_with_more_than_a_title_is_asked_about(tmp_path):
    (tmp_path / "books.csv").write_text(HEADER + ROWS)
    with xlsxwriter.Workbook(tmp_path / "custody.xlsx") as book:
        book.add_worksheet("Cover").write(0, 0, "Dividend statement")
        sheet = book.add_worksheet()
        for number, line in enumerate((HEADER + ROWS).splitlines()):
            sheet.write_row(number, 0, line.split(";"))
        sheet.set_row(1, options={"hidden": True})
        sheet.write_comment(2, 0, "Recalled")
        book.add_worksheet("Notes").write(0, 0, "E1 will be recalled")
    (question,) = check(
        Workspace(tmp_path, WORKFLOWS), tmp_path / "books.csv", [tmp_path / "custody.xlsx"]
    ).questions
    assert question.parts == ["sheet Notes", "notes on cells", "hidden rows"]


def test_a_long_listing_stops_early_and_still_has_the_rows_of_any_account(office):
    legs = [leg(account=f"A{number:03}") for number in range(150)]
    deliver(office, legs, legs)
    with office.workspace.warehouse.read() as db:
        whole, last = (
            movements.listing(movements.of_stored_events(db, ["E1"], own)) for own in ([], ["a149"])
        )
    assert (whole.title, len(whole.rows), whole.rows[-1][1]) == (
        "Movements, the first 200 of 300",
        200,
        "A099",
    )
    assert [row[:2] for row in last.rows] == [["books", "A149"], ["custody", "A149"]]


def test_check_says_when_both_sides_are_one_file(tmp_path):
    (path := tmp_path / "books.csv").write_text(HEADER + ROWS)
    assert "have the same bytes" in check(Workspace(tmp_path, WORKFLOWS), path, [path]).text()

"""What a file states besides its entries must not contradict the other side."""

import pytest
import xlsxwriter

from recon_dagster_tests.ledgers.files import IBAN, bai2, camt, check, kinds, mt940, paid, read, saved, table
from recon_dagster_tests.support import recon, recon_json

A, B = paid(13, "50", "INV-1001"), paid(14, "-20", "INV-1002")
PLAIN = "Date,Amount\n2025-03-13,50\n2025-03-14,-20\n"
IN_EUROS = PLAIN.replace("Amount", "Amount (EUR)")
BALANCED = "Date,Amount,Balance\n2025-03-13,50,150\n2025-03-14,-20,130\n"


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        (PLAIN.replace("0\n", "0 kr\n"), "kr"),
        (PLAIN.replace("0\n", "0 Kč\n"), "CZK"),
        (PLAIN.replace("Amount", "Amount (zł)"), "PLN"),
        (PLAIN.replace("Amount", "Amount (kr)"), "kr"),
        (PLAIN + "Closing balance $130.00\n", "$"),
    ],
)
def test_a_currency_is_kept_wherever_it_is_written(tmp_path, text, currency):
    assert [own["currency"] for own in read(tmp_path, text)["statements"]] == [currency]
    assert not check(tmp_path, IN_EUROS, text)["matches"]


def test_crowns_agree_with_books_in_crowns(tmp_path):
    assert check(tmp_path, PLAIN.replace("Amount", "Amount SEK"), PLAIN.replace("0\n", "0 kr\n"))["agrees"]


@pytest.mark.parametrize(
    ("shown", "more", "agrees"),
    [("0.00 [$EUR]", "Monthly report", True), ("0.00 [$USD]", "", False), ("0.00", 9432.1, False)],
)
def test_a_workbooks_formats_and_other_sheets_count(tmp_path, shown, more, agrees):
    with xlsxwriter.Workbook(tmp_path / "bank.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["Date", "Amount"])
        sheet.write_column(1, 0, ["2025-03-13", "2025-03-14"])
        sheet.write_column(1, 1, [50, -20], workbook.add_format({"num_format": shown}))
        workbook.add_worksheet().write(0, 0, more)
    result = recon_json(tmp_path, "check", "ledgers", *saved(tmp_path, IN_EUROS), tmp_path / "bank.xlsx")
    assert result["agrees"] == agrees


@pytest.mark.parametrize(
    ("line", "faults"),
    [
        ("Balance as at 14/03/2025: 130.00", []),
        ("Balance as at 14/03/2025: 930.00", ["openings_differ"]),
        ("Balance as at 31/03/2025: 930.00", ["openings_differ"]),
        ("Balance as at 22/04/2025: 930.00", []),  # of the day of the download
        ("Closing balance (overdrawn): 130.00", ["openings_differ"]),
    ],
)
def test_a_dated_balance_above_the_table(tmp_path, line, faults):
    result = check(tmp_path, BALANCED, f"{line}\n{PLAIN}")
    assert (kinds(result, "faults"), kinds(result)) == (faults, [])


def test_an_undated_balance_above_the_table_is_borne_out_or_asked_about(tmp_path):
    for rows in (PLAIN, BALANCED, f"Closing balance: 130.00\n{PLAIN}"):
        assert kinds(read(tmp_path, f"Balance: 930.00\n{rows}")) == ["undated_balance"]
    for title in ("Balance: 130.00", "Balance: 100.00", "Printed 22/04/2025\nBalance: 930.00"):
        assert check(tmp_path, BALANCED, f"{title}\n{BALANCED}")["agrees"]
    passed_over = '[theirs]\nignore_lines = ["Balance: *"]'
    assert check(tmp_path, BALANCED, f"Balance: 930.00\n{PLAIN}", definition=passed_over)["agrees"]


def test_yen_have_no_decimals(tmp_path):
    yen = BALANCED.replace("Amount", "Amount (JPY)")
    files = saved(tmp_path, yen, yen.replace("-20,130", "-21,140").replace(",150", ",160"))
    text = recon(tmp_path, "check", "ledgers", *files).stdout
    assert "starts from 100 and theirs from 110." in text and "make it 139" in text and ".00" not in text


@pytest.mark.parametrize("options", [(), ("--key", "Date")])
def test_a_check_says_that_two_files_are_the_same(tmp_path, options):
    result = check(tmp_path, PLAIN, PLAIN, options=options)
    assert result["agrees"] and "same bytes" in result["notes"][0]
    assert not check(tmp_path, PLAIN, PLAIN.replace("50", "50.0"), options=options)["notes"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (BALANCED.replace(",1", ",-1"), "balance_owed"),
        (PLAIN + "Page 1 of 3\n", "unread_lines"),
        ("Date,Amount,Text\n2025-03-13,50,DECLINED Alder\n", "unknown_types"),
    ],
)
def test_what_casts_doubt_on_a_table_is_asked(tmp_path, text, kind):
    assert kinds(read(tmp_path, text)) == [kind]


def test_the_definitions_opening_is_checked_by_files_that_reach_back_to_it(tmp_path):
    def faults(day, amount):
        opening = f"opening = {{ day = {day}, ours = {amount}, theirs = {amount} }}"
        definition = f'[accounts.main]\nnames = ["{IBAN}"]\n{opening}'
        return kinds(check(tmp_path, table([A, B]), mt940([A, B]), definition=definition), "faults")

    assert faults("2025-03-12", 5000) == ["openings_differ"]
    assert faults("2025-03-12", 1000) == faults("2025-03-13", 1050) == faults("2025-01-31", 5000) == []


def test_money_in_is_not_taken_for_money_out(tmp_path):
    ours = "Date,Money out,Money in\n2025-03-13,50,\n2025-03-14,,20\n"
    assert kinds(check(tmp_path, ours, mt940([A, B]))) == ["signs"]
    assert check(tmp_path, ours, mt940([A, B]), definition='signs = "mirrored"')["agrees"]


def test_bank_details_must_be_the_same(tmp_path):
    ours = f"Date,Amount,Payee IBAN\n2025-03-14,-20,{IBAN}\n"
    party = f"<RltdPties><CdtrAcct><Id><IBAN>{IBAN}</IBAN></Id></CdtrAcct></RltdPties><RmtInf>"
    theirs = camt([B], account="NL00EXMP0000007777").replace("<RmtInf>", party)
    assert check(tmp_path, ours, theirs)["agrees"]
    assert not check(tmp_path, ours.replace("1200", "1300"), theirs)["matches"]
    coded = "Date,Amount,Sort Code,Account Number\n2025-03-14,-20,00-11-22,12345678\n"
    assert kinds(check(tmp_path, coded, coded.replace("00-11", "00-99"))) == ["which_account"]
    for account in ("12345678", "00112212345678", "GB00EXMP00112212345678"):
        assert check(tmp_path, coded, mt940([B], account=account))["agrees"]


def test_a_first_page_is_missing_and_a_fee_is_no_payment(tmp_path):
    assert kinds(check(tmp_path, table([A]), mt940([A]).replace(":60F:", ":60M:")), "faults") == ["gap"]
    fee = bai2([paid(14, "-20")]).replace("16,495", "16,698")
    assert not check(tmp_path, table([B._replace(name="Hazel Catering")]), fee)["matches"]


POSITIONS = "Id,Value,Note\nA,750,x\nB,20,y\n"


@pytest.mark.parametrize(
    ("ours", "theirs", "agrees"),
    [
        ("Positions as of 2025-03-31\n" + POSITIONS, "Positions as of 28 Feb 2025\n" + POSITIONS, False),
        ("As of 2025-03-31\n" + POSITIONS, "As of 31/03/2025, printed 2025-04-02\n" + POSITIONS, True),
        ("Account: 12345678\n" + POSITIONS, "Account: 87654321\n" + POSITIONS, False),
        (POSITIONS.replace("Value", "Value €"), POSITIONS.replace("Value", "Value $"), False),
        (POSITIONS.replace("Value", "Value (GBp)"), POSITIONS.replace("Value", "Value (GBP)"), False),
        (POSITIONS.replace("750", "750%"), POSITIONS, False),
        (POSITIONS.replace("750", "750%"), POSITIONS.replace("750", "750.0%"), True),
        (POSITIONS.replace("x", "#REF!"), POSITIONS.replace("x", "#REF!"), False),
    ],
)
def test_equal_cells_of_unlike_tables(tmp_path, ours, theirs, agrees):
    result = check(tmp_path, ours, theirs, options=("--key", "Id"))
    assert (result["agrees"], result["differences"]) == (agrees, [])


@pytest.mark.parametrize("day", ["13 mrt 2025", "13 de marzo de 2025"])
def test_dutch_and_spanish_months(tmp_path, day):
    assert read(tmp_path, f"Date,Amount\n{day},5\n")["entries"][0]["date"] == "2025-03-13"

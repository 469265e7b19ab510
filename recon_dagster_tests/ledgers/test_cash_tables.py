import pytest
import xlsxwriter

from recon_dagster_tests.ledgers.files import check, kinds, read, refusal
from recon_dagster_tests.support import recon_json

PLAIN = "Date,Amount,Reference\n2025-03-13,1250.50,INV-1001\n2025-03-14,-99.95,BILL-7702\n"


def amounts(found):
    return [entry["amount"] for entry in found["entries"] if entry["status"] == "booked"]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "Buchungstag;Soll;Haben;Währung\n13.03.2025;;1.250,50;EUR\n14.03.2025;99,95;;EUR\n",
        "Date;Débit (€);Crédit (€);Libellé\n13/03/2025;;1 250,50;VIR\n14/03/2025;-99,95;;PRLV\n",
        "Datum,Af Bij,Bedrag (EUR)\n20250313,Bij,1250.50\n20250314,Af,99.95\n",
        "Date,Type,Amount\n2025-03-13,Receipt,1250.50\n2025-03-14,Payment,99.95\n",
        "Date,Type,Amount\n2025-03-13,Payment,1250.50\n2025-03-14,Refund,-99.95\n",
        "Date,Dr/Cr,Amount\n2025-03-13,CR,1250.50\n2025-03-14,DR,-99.95\n",
        'Date,Amount,Memo\n2025-03-13,"1,250.50 CR",a\n2025-03-14,99.95 DR,b\n',
        "Posting Date,Money in,Money out,Category\n03/13/2025,$1250.50,,Sales\n03/14/2025,,$99.95,Paper\n",
        "Date,Amount,Status\n2025-03-13,1250.50,Posted\n2025-03-13,5,Void\n2025-03-14,-99.95,Cleared\n",
        f"General ledger report\nExample Trading Ltd\n\n{PLAIN}Total,1150.55,\n",
    ],
)
def test_usual_layouts_are_read_without_a_question(tmp_path, text):
    found = read(tmp_path, text)
    assert (amounts(found), found["questions"], found["faults"]) == (["1250.5", "-99.95"], [], [])


@pytest.mark.parametrize(
    "text",
    [
        "Date,Amount,Balance\n2025-03-13,50,150\n2025-03-14,-20,130\n2025-03-15,5,135\n",
        "Date,Amount,Balance\n2025-03-15,5,135\n2025-03-14,-20,130\n2025-03-13,50,150\n",
        "Date,Amount,Balance\n2025-03-14,-20,130\n2025-03-15,5,135\n2025-03-13,50,150\n",
        "Date,Amount,Balance\n2025-03-13,50,150\n2025-03-14,-20,\n2025-03-14,5,135\n",
        "Date,Text,Amount\n,Opening balance,100\n2025-03-13,a,50\n2025-03-14,b,-15\n,Closing balance,135\n",
        "Opening balance: 100.00\nDate,Amount\n2025-03-13,50\n2025-03-14,-15\nClosing balance 135.00\n",
    ],
)
def test_balances_come_from_a_running_balance_or_from_their_own_rows(tmp_path, text):
    found = read(tmp_path, text)
    (statement,) = found["statements"]
    assert (statement["opening"], statement["closing"], statement["balances_add_up"]) == ("100", "135", True)
    assert not found["faults"] and not found["questions"]
    assert kinds(read(tmp_path, text.replace("135", "136")), "faults") == ["wrong_total"]


def test_a_wrong_total_is_a_fault(tmp_path):
    (fault,) = read(tmp_path, PLAIN + "Total,1150.56,\n")["faults"]
    assert "row 4 states a total amount of 1,150.56, and the rows make 1,150.55" in fault["text"]


@pytest.mark.parametrize(
    ("heading", "values", "kind", "answer"),
    [
        ("Status", ("Posted", "Disputed"), "unknown_status", '[theirs.values.status]\nbooked = ["disp*"]'),
        ("Status", ("Posted", ""), "unknown_status", '[theirs.values.status]\nbooked = [""]'),
        ("D/C", ("C", "X"), "unknown_direction", '[theirs.values.direction]\ncredit = ["X"]'),
        ("Type", ("Sale", "Hold"), "unknown_types", '[theirs.values.type]\nbooked = ["Hold"]'),
        ("Fee", ("", "3.00"), "unused_columns", '[theirs]\nignore_columns = ["Fee"]'),
    ],
)
def test_what_is_not_known_is_asked_until_the_definition_says(tmp_path, heading, values, kind, answer):
    ours = "Date,Amount\n2025-03-13,10\n2025-03-14,20\n"
    theirs = f"Date,Amount,{heading}\n2025-03-13,10,{values[0]}\n2025-03-14,20,{values[1]}\n"
    result = check(tmp_path, ours, theirs)
    assert kinds(result) == [kind] and not result["agrees"]
    assert check(tmp_path, ours, theirs, definition=answer)["agrees"]


def test_a_remark_that_is_more_than_a_title_is_asked_about(tmp_path):
    assert kinds(read(tmp_path, PLAIN + "All amounts are in thousands\n")) == ["unread_lines"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Date,Text\n2025-03-13,a\n", "no column for the amount"),
        (PLAIN.replace("-99.95", ""), "row 3: it has no amount"),
        (PLAIN.replace("2025-03-14", ""), "row 3: it has no date"),
        (PLAIN.replace("-99.95", "9O.00"), "'9O.00' is not a number"),
        ("Date,Amount\n03/04/2025,1\n", "ambiguous"),
        ("Date,Amount,Currency\n2025-03-13,£5,EUR\n", "its currency is EUR, and its amount is in £"),
        ("Date,Debit,Credit,Amount\n2025-03-13,5,,6\n", "its debit and credit make 5.00"),
    ],
)
def test_a_row_that_cannot_be_read_refuses_the_file(tmp_path, text, said):
    assert said in refusal(tmp_path, text)


@pytest.mark.parametrize("described", ["Final balance", "Balance", "Total payments"])
def test_a_payment_that_is_described_like_a_balance_is_an_entry(tmp_path, described):
    text = f"Date,Text,Amount\n2025-03-13,a,1\n2025-03-14,{described},2\n2025-03-15,b,3\n"
    assert amounts(read(tmp_path, text)) == ["1", "2", "3"]


def test_a_count_and_a_currency_around_the_table_are_checked(tmp_path):
    assert "states 3 entries" in read(tmp_path, f"{PLAIN}Number of entries: 3\n")["faults"][0]["text"]
    assert read(tmp_path, f"Amounts in USD\n{PLAIN}")["statements"][0]["currency"] == "USD"
    contradicted = "Amounts in USD\nDate,Amount,Currency\n2025-03-13,5,EUR\n"
    assert kinds(read(tmp_path, contradicted)) == ["unread_lines"]


def test_a_direction_that_has_both_signs_is_asked_about(tmp_path):
    text = "Date,Type,Amount\n2025-03-13,Debit,-5\n2025-03-14,Debit,7\n2025-03-15,Credit,9\n"
    assert kinds(read(tmp_path, text)) == ["unknown_types"]


def test_a_hidden_row_of_a_workbook_counts_and_is_asked_about(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "books.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([["Date", "Amount"], ["2025-03-13", 5], ["2025-03-14", 7]]):
            sheet.write_row(number, 0, row)
        sheet.set_row(1, options={"hidden": True})
    found = recon_json(tmp_path, "ledgers", "read", tmp_path / "books.xlsx")
    assert (amounts(found), kinds(found)) == (["5", "7"], ["workbook_marks"])

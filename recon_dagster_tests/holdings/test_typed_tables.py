"""Tables as advisers type them: headings, subtotals, workings and gaps."""

import io
from datetime import date

import pytest
import xlsxwriter

from recon_dagster.core.errors import InputError


@pytest.mark.parametrize(
    ("rows", "total", "reported"),
    [
        ("Total (USD),155", "150.00", "155.00"),
        ("Net worth,150", "150.00", "150.00"),
        ("Total per statement,160\nDifference,10", "150.00", "160.00"),
        ("Reported value,170\nTotal,150", "150.00", "170.00"),
        ("Total holdings,150\nCash,10\nTotal account value,161", "160.00", "161.00"),
        ("Total Investments,150\nCash,10\nTotal,160", "160.00", "160.00"),
        (",25\nZ,10", "185.00", None),
        (",150\nZ,10\nW,5\n,15", "165.00", None),
        (",155", "150.00", "155.00"),
        ("Total Return Fund,150", "300.00", None),
        ("Reported value: $1,200.00", "150.00", "1200.00"),
        ('Z,"250,000"', "250150.00", None),
    ],
)
def test_sums_are_told_from_holdings(checked, rows, total, reported):
    result = checked(f"symbol,value\nX,100\nY,50\n{rows}\n")
    assert (result.total, result.reported) == (total, reported)


@pytest.mark.parametrize(
    ("last", "total", "reported"),
    [
        (",TOTAL,Household total,151,", "150.00", "151.00"),
        ("Maple household,,Total,151,", "150.00", "151.00"),
        ("A,Total,,100,\n,Total,,151,", "150.00", "151.00"),
        ("B,,,150,cash", "300.00", None),
        ("Old plan,,Account value,7,", "157.00", None),
    ],
)
def test_the_last_row_of_a_table_with_accounts(checked, last, total, reported):
    result = checked(f"account,symbol,name,value,asset_type\nB,Y,,50,stock\nA,X,,100,stock\n{last}\n")
    assert (result.total, result.reported) == (total, reported)


def test_a_total_after_the_last_account_may_be_the_households(checked):
    result = checked("account,symbol,value\nA,X,100\nA,Total,100\nB,Y,50\n,Total,150\n")
    assert (result.reported, result["checks"]["reconciliation"]) == ("150.00", "passed")


def test_subtotals_under_an_accounts_other_name(checked):
    result = checked("Account Name,Account Number,Symbol,Value\nIRA,22,X,10\nIRA Total,,,10\nJoint,11,Y,5\n")
    assert result.total == "15.00"


def test_headings_are_sleeves_as_far_as_their_subtotal(checked):
    result = checked("Symbol,Value\nUS Large Cap,\nX,5\nSatellite,\nY,7\nZ,1\nTotal Satellite,8\nCASH,2\n")
    assert result.column("sleeve") == ["US Large Cap", "Satellite", "Satellite", None]


@pytest.mark.parametrize(
    "table",
    [
        "symbol,value\nJoint Brokerage,\nX,5\nY,1\nRoth IRA,\nX,5\n",
        "account,symbol,value\nJoint Brokerage,X,5\n,Y,1\nRoth IRA,X,5\n",
    ],
)
def test_an_account_named_once_holds_for_the_rows_below(checked, table):
    assert checked(table).column("account") == ["Joint Brokerage", "Joint Brokerage", "Roth IRA"]


@pytest.mark.parametrize(
    "name", ["Example Inc.", "Example III L.P.", "Example Venture Fund", "Cash", "Note 2% 01/15/2030"]
)
def test_a_name_without_a_value_is_no_heading_or_remark(checked, name):
    result = checked(f"name,value\nX,5\n{name},\nY,7\n")
    assert result.column("name") == ["X", name, "Y"]
    assert (result.column("asset_type")[2], result.column("sleeve")[2]) == ("unknown", None)


def test_labelled_facts_above_the_table(checked):
    result = checked(
        "Account Number,1234\nCurrency,EUR\nCash balance,10\nTotal value:,110,Total cost:,90\n"
        "symbol,value\nX,100\n"
    )
    assert (result.column("account"), result.column("currency")) == (["1234"], ["EUR"])
    assert "equals the cash balance" in result.flags("reconciliation")[0]["finding"]


def test_a_date_and_a_value_typed_above_the_table(checked):
    result = checked("Date: 2025-06-30\nReported value: $1,200.00\nsymbol,quantity,value\nSUM,1,1000\n")
    assert (result.total, result.reported, result.column("as_of")) == ("1000.00", "1200.00", ["2025-06-30"])


@pytest.mark.parametrize("stray", ["B,,,", ",,,Cash", "see the note"])
def test_a_stray_cell_is_no_sleeve(checked, stray):
    result = checked(f"account,symbol,value,notes\nA,X,5,\n{stray}\nC,Y,5,\n")
    assert (result.column("sleeve"), result.column("asset_type")) == ([None] * 2, ["unknown"] * 2)


def test_a_gain_on_next_to_nothing_is_flagged(checked):
    assert checked("symbol,value,cost,asset_type\nX,1000,1e-40,private\n").flags("magnitude")


def test_an_asset_class_does_not_fill_a_gap_in_the_sleeve_column(checked):
    result = checked("symbol,value,sleeve,asset class\nX,5,Core,Equity\nY,5,,Equity\n")
    assert result.column("sleeve") == ["Core", None]


def test_type_may_be_the_kind_of_account(checked):
    table = "type,symbol,value\nRoth IRA,X,5\nCash Management,Y,5\n"
    assert checked(table).column("asset_type") == ["unknown", "unknown"]


def test_a_currency_sign_holds_for_its_file(checked):
    assert checked("account,symbol,value\nA,X,EUR 5\n", "account,symbol,value\nB,Y,$7\n").total is None


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("symbol,value,currency\nX,5,\nY,7,EUR\n", "EUR and USD"),
        ("date,symbol,transaction type,quantity,value\n2025-01-02,X,buy,1,5\n", "lists transactions"),
        ("symbol,quantity,price\nX,1e15,1e15\n", "row 2: the position is worth"),
        ("symbol;value\nX;1,000\n", "ambiguous"),
        ("symbol,value\nX,5\nNotes\nY,7\n", "row 4: the row has figures"),
    ],
)
def test_refused(checked, table, message):
    with pytest.raises(InputError, match=message):
        checked(table)


@pytest.mark.parametrize(
    ("row", "asset_type"),
    [
        ("EXT,Example Total Stock Market,US Equity,", "equity_fund"),
        ("EXA,Example Inc,US Equity,", "stock"),
        ("EXR,Example Real Estate ETF,,Real Estate", "equity_fund"),
        ("EXO,Example Realty,Real Estate,", "unknown"),
        (",Rental house,Real Estate,", "private"),
        ("EXG,Example Aggregate,,etf", "bond_fund"),
        ("PE1,Example Growth III,Private Equity,fund", "private"),
        ("PC,Example Private Credit Fund,Fixed Income,", "private"),
        ("BTC,Bitcoin,Alternatives,", "crypto"),
        (",Emergency fund,Cash,", "cash"),
    ],
)
def test_asset_types(checked, row, asset_type):
    assert checked(f"symbol,name,sleeve,asset_type,value\n{row},5\n").column("asset_type") == [asset_type]


def test_two_unnamed_accounts_on_one_model_both_count(checked):
    result = checked("symbol,value\nX,5\nTotal,5\n", "symbol,value\nX,7\nTotal,7\n")
    assert result.total == "12.00"
    assert "neither names its account" in result.flags("duplication")[0]["finding"]


@pytest.mark.parametrize(
    ("table", "total", "reported"),
    [
        ("symbol,market_value\nX,1.5\n", "1.50", None),
        ("Holding;Value\nMy house;1.200,50\nTotal;1.200,50\n", "1200.50", "1200.50"),
        ("Ticker\tShares\tPrice\nX\t3\t2.5\n", "7.50", None),
        ("Position,Amount\nExample Fund,7\n", "7.00", None),
        ("symbol,position,Value %,Market Value (EUR)\nX,3,100,7\n", "7.00", None),
        (
            "Maple household\nReported value,12\n\nsymbol,value\nX,5\nY,7\nPrinted by the office\n",
            "12.00",
            "12.00",
        ),
        ("symbol,value\nX,5\nY,7\n,12\n", "12.00", "12.00"),
        ("sleeve,value,symbol,account\nCore,5,X,A\nCore,7,Y,B\n,12,,Total\n", "12.00", "12.00"),
        ("symbol,value\nX,5\nsymbol,value\nY,7\n", "12.00", None),
        ("name,value\nExample,5\nTotal Return Fund,7\nTotalEnergies,1\n", "13.00", None),
        ("symbol,name,value\nTTE,Total,5\nVTI,Total Stock Market,5\n", "10.00", None),
        (
            "symbol,sleeve,value\nX,Core,5\nY,Core,7\nCore Total,,12\nZ,Edge,1\nGrand Total,,14\n",
            "13.00",
            "14.00",
        ),
        ("account,symbol,value\nA,X,5\nA Total,,5\nB,Y,7\nB Total,,8\nTotal,,13\n", "12.00", "13.00"),
        ("Stocks\nsymbol,value\nX,5\nTotal,5\nBonds\nsymbol,value\nY,7\nTotal,7\n", "12.00", "12.00"),
    ],
)
def test_plain_tables(checked, table, total, reported):
    result = checked(table)
    assert (result.total, result.reported) == (total, reported)


def test_a_workbook(checked):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Prepared for review")
        sheet = book.add_worksheet()
        for number, row in enumerate([["Symbol", "Value", "As of"], ["X", 10.1, date(2025, 3, 4)]], 2):
            sheet.write_row(number, 1, row)
    result = checked(content.getvalue())
    assert (result.total, result.column("as_of")) == ("10.10", ["2025-03-04"])


@pytest.mark.parametrize(
    ("mark", "asked"),
    [
        (lambda book, sheet: sheet.write(1, 0, "X", book.add_format({"font_strikeout": True})), "struck out"),
        (lambda book, sheet: sheet.set_row(1, options={"hidden": True}), "hidden"),
        (lambda book, sheet: sheet.write_comment(1, 0, "Sold, not yet removed"), "Sold, not yet removed"),
        (lambda book, sheet: sheet.write(1, 1, 10, book.add_format({"font_color": "red"})), ""),
        (lambda book, sheet: sheet.write(1, 1, 10, book.add_format({"num_format": "[$€-2] 0"})), "EUR"),
        (lambda book, sheet: sheet.set_header("&CAs of March 31, 2024"), "March 31, 2024"),
        (lambda book, sheet: sheet.set_header("&CAs of March 31, 2025"), ""),
        (lambda book, sheet: setattr(sheet, "name", "Sold positions"), "Sold positions"),
        (lambda book, sheet: setattr(sheet, "name", "Holdings_2025"), ""),
        (lambda book, sheet: sheet.set_footer("&LConfidential&RPage &P of &N"), ""),
    ],
)
def test_what_a_workbook_shows_besides_its_values(checked, mark, asked):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Symbol", "Value"], ["X", 10], ["Y", 20]]):
            sheet.write_row(number, 0, row, book.add_format({"num_format": "$0"}))
        sheet.write_column(0, 2, ["As of", "2025-03-31", "2025-03-31"])
        mark(book, sheet)
    questions = checked(content.getvalue()).questions
    assert [question.parts[0].endswith(asked) for question in questions] == [True] * bool(asked)


@pytest.mark.parametrize("row", ["Example Partners,", "Example Partners,N/A", "XYZ,"])
def test_a_holding_without_a_value_is_kept_and_flagged(checked, row):
    result = checked(f"name,value\nX,5\n{row}\nY,7\n")
    assert result.column("market_value") == ["5", None, "7"]
    assert any("No market value" in flag["finding"] for flag in result["flags"])


IN_EUROS = "Symbol,Market Value (EUR),Sleeve\nEXA,27000,Equities\n"


@pytest.mark.parametrize(
    ("reported", "blocks"), [("$27,000", True), ("27000 GBP", True), ("€27,000", False), ("27000", False)]
)
def test_a_reported_value_is_never_compared_across_currencies(checked, reported, blocks):
    result = checked(IN_EUROS, reported=reported)
    assert (result["verdict"] == "BLOCKING", result.reported) == (blocks, None if blocks else "27000.00")


@pytest.mark.parametrize("reported", ["reported_value,currency\n27000,usd\n", "Value,Account\n£27000,\n"])
def test_a_reported_file_in_another_currency_blocks(office, reported):
    office.drop("holdings/elm/positions.csv", IN_EUROS)
    office.drop("holdings/elm/reported.csv", reported)
    office.settle()
    assert office.column("SELECT verdict FROM holdings_verdicts") == ["BLOCKING"]

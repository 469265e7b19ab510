"""Position tables as brokers lay them out. All figures and names are invented."""

import pytest

from recon_dagster.core.errors import InputError

SCHWAB = """\
"Positions for account Joint ...321 as of 04:10 PM ET, {day}","","","","",""
"","","","","",""
"Symbol","Description","Mkt Val (Market Value)","Qty (Quantity)","Price","Asset Type",
"EXA","EXAMPLE A INC","$1,200.00","12","$100.00","Equity",
"EXA 01/15/2027 90.00 C","CALL EXAMPLE A","-$350.00","-1","$3.50","Option",
"123456AB7","EXAMPLE NOTE 4% 2030","$9,850.00","10,000","$98.50","Fixed Income",
"Cash & Cash Investments","--","$300.00","--","--","Cash and Money Market",
"Positions Total","","$11,000.00","--","--","--",
"""
FIDELITY = """\
\ufeffAccount number,Account name,Symbol,Description,Quantity,Last price,Last price change,Current value,\
Percent of account,Cost basis total,Average cost basis,Type
Z001,Joint,SPAXX**,HELD IN MONEY MARKET,,,,$400.00,20%,,,Cash,
Z001,Joint,EXA,EXAMPLE A INC,10,$100.00,+$1.00,$1000.00,50%,$800.00,$80.00,Cash,
Z001,Joint,EXA,EXAMPLE A INC,10,$100.00,+$1.00,$1000.00,50%,$800.00,$80.00,Margin,
Z001,Joint, -EXA270115C90,EXA JAN 15 2027 $90 CALL,-1,$3.50,--,-$350.00,--,--,$4.00,Margin,
{pending}

"The data in this spreadsheet is for your use only, and may change."

"Date downloaded Oct-03-2026 9:15 a.m ET"
"""
MERRILL = """\
"COB Date","Security #","Symbol","CUSIP #","Security Description","Account Nickname","Account Registration",\
"Account #","Quantity","Price ($)","Value ($)","Unrealized Gain/Loss ($)","Unrealized Gain/Loss (%)",\
"Accrued Interest ($)"
"2/9/2026","1A","EXA","111111AA1","EXAMPLE A INC","--","CMA","11X-22222","1,000","10.00","10,000.00",\
"(500.00)","(4.76)","--"
"2/9/2026","2B","EXA#A1527C090000","--","CALL EXA 90","--","CMA","11X-22222","(2)","3.50","(700.00)",\
"40.00","5.41","--"
"2/9/2026","3C","--","123456AB7","EXAMPLE NOTE 4.0% 2030","--","CMA","11X-22222","5,000","98.00","4,900.00",\
"--","--","61.25"
"2/9/2026","4D","--","990000001","ML DIRECT DEPOSIT PROGRM","--","CMA","11X-22222","800","1.00","800.00",\
"--","--","--"
"""
MORGAN = """\
Asset Class,Asset Strategy,Description,Ticker,CUSIP,Quantity,Base CCY,Local CCY,Price,Local Price,\
Price Change %,Pricing Date,Value,Value Change %,Local Value,Cost,Unit Cost,Acquisition Date,As of,{more}
Equity,Europe,EXAMPLE AG,EXAG,111111AA1,10,USD,EUR,110,100,1.2,03/04/2026 08:00:00,"1,100",1.2,"1,000",\
900,90,01/02/2025,03/05/2026,{blank}
Fixed Income & Cash,Cash,EXAMPLE DEPOSIT SWEEP,QEXDS,,50.5,USD,,1,,0,,50.5,0,,50.5,1,,03/05/2026,{blank}

FOOTNOTES
P,"This order is pending settlement."
""".format(more=",".join(f"Detail {n}" for n in range(45)), blank="," * 44)
ETRADE = """\
Account Summary
Account,Net Account Value,Total Gain $
"Brokerage -0001",5000.00,.00

View Summary - All Positions
Filters applied:
Symbol,Security type(s),Sort by,Sort order,
,Stocks,Symbol,Asc,

Symbol,Last Price $,Change %,Quantity,Price Paid $,Total Gain $,Value $
EXA,100.00,.00,10,80.00,200,1000.00
EXA Jan 15 '27 $90 Call,3.50,.00,2,3.00,100,700.00
CASH,,,,,,{cash}
TOTAL,,,,1400.00,300,1725.00,

Generated at Mar 4 2026 04:33 PM ET"""
ACTIVITY = """\
Statement,Header,Field Name,Field Value
Statement,Data,Period,"January 1, 2026 - March 31, 2026"
Account Information,Header,Field Name,Field Value
Account Information,Data,Account,U0000001
Account Information,Data,Base Currency,USD
Net Asset Value,Header,Asset Class,Prior Total,Current Long,Current Short,Current Total,Change
Net Asset Value,Data,Cash ,0,500,0,500,500
Net Asset Value,Data,Stock,0,2250,0,2250,2250
Net Asset Value,Data,Interest Accruals,0,10,0,10,10
Net Asset Value,Data,Total,0,2760,0,2760,2760
Net Asset Value,Header,Time Weighted Rate of Return
Net Asset Value,Data,4.2%
Cash Report,Header,Currency Summary,Currency,Total,Securities,Futures,
Cash Report,Data,Ending Cash,Base Currency Summary,500,500,0,
Cash Report,Data,Ending Cash,GBP,400,400,0,
Open Positions,Header,DataDiscriminator,Asset Category,Currency,Symbol,Open,Quantity,Mult,Cost Price,\
Cost Basis,Close Price,Value,Code
Open Positions,Data,Summary,Stocks,GBP,EXL,-,100,1,9,900,10,1000,
Open Positions,Data,Lot,Stocks,GBP,EXL,"2026-01-05, 10:00:00",100,,9,900,10,1000,ST
Open Positions,Total,,Stocks,GBP,,,,,,900,,1000,
Open Positions,Total,,Stocks,USD,,,,,,1125,,1250,
Open Positions,Data,Summary,Stocks,USD,EXA,-,10,1,80,800,100,1000,
Open Positions,Total,,Stocks,USD,,,,,,800,,1000,
Trades,Header,DataDiscriminator,Asset Category,Currency,Symbol,Date/Time,Quantity,T. Price
Trades,Data,Order,Stocks,USD,EXA,"2026-01-05, 10:00:00",10,80
"""


@pytest.mark.parametrize("day", ["03/04/2026", "2026/03/04"])
def test_schwab_with_a_title_new_headings_and_either_date_order(checked, office, day):
    office.configure("", reading='date_order = "day-first"')
    result = checked(SCHWAB.format(day=day))
    assert result.total == result.reported == "11000.00"
    assert result.column("asset_type") == ["stock", "derivative", "bond", "cash"]
    assert {(p["account"], p["as_of"]) for p in result["positions"]} == {("Joint ...321", "2026-03-04")}


@pytest.mark.parametrize(
    "pending", ["Z001,Joint,Pending activity,,,,,-$50.00,,,,,", "Z001,,Pending Activity,,,,-$50.00,,"]
)
@pytest.mark.parametrize("respell", [str, str.upper, lambda text: text.replace(" value", " Value ($)")])
def test_fidelity_whatever_the_case_or_suffix_of_its_headings(checked, pending, respell):
    heading, _, rows = FIDELITY.format(pending=pending).partition("\n")
    result = checked(f"{respell(heading)}\n{rows}")
    assert result.total == "2000.00"
    assert result.column("asset_type") == ["cash", "unknown", "unknown", "derivative", "cash"]
    assert result.column("cost_basis") == [None, "800", "800", "-400", None]
    assert set(result.column("as_of")) == {"2026-10-03"}
    assert result["checks"]["duplication"] == "passed"


def test_fidelity_history_headings_with_a_dollar_suffix(checked):
    history = "Run Date,Action,Symbol,Price ($),Amount ($)\n07/15/2025,YOU BOUGHT EXAMPLE (EXA),EXA,10,-100\n"
    assert checked("symbol,value,as_of\nEXA,100,2025-06-30\n", transactions=history).flags("temporal")


def test_fidelity_statement(checked):
    result = checked(
        "Account Type,Account,Ending mkt Value,Ending Net Value\nJoint,X00000001,1,1500.5\n\n"
        "Symbol/CUSIP,Description,Quantity,Price,Beginning Value,Ending Value,Cost Basis\nX00000001\nOther\n"
        "EXA,A &amp; B INC,10,100,900,1000,800\nSubtotal of Other,,,,,1000,800,,,,\nCore Account\n"
        "CASH,500.5,1,400,500.5,not applicable\nSubtotal of Core Account,,,,,500.5,,,,,"
    )
    assert result.total == result.reported == "1500.50"
    assert result.column("name") == ["A & B INC", None]


def test_merrill(checked):
    result = checked(MERRILL, reported="15061.25")
    assert result.total == "15000.00"
    assert result.column("quantity") == ["1000", "-2", "5000", "800"]
    assert result.column("asset_type") == ["unknown", "derivative", "bond", "cash"]
    assert set(result.column("as_of")) == {"2026-02-09"}
    assert set(result.column("cost_basis")) == {None}
    assert "equals the accrued interest on EXAMPLE NOTE" in result.flags("reconciliation")[0]["finding"]


def test_merrill_as_its_web_page_exports_it(checked):
    result = checked(
        "Exported on: 03/04/2026 08:48 PM ET\nSelected account(s):CMA 11X-22222\n"
        '"CMA 11X-22222" ,"Value" ,"Day\'s Value Change"\n"" ,"$1,000.48" ,"+$1.29 +0.37%"\n'
        '"" ,"Positions" ,"Quantity" ,"Price" ,"Value"\n"" ,"EXA" ,"10" ,"$100.00" ,"$1,000.00"\n'
        '"" ,"Balances" ,"" ,"" ,""\n"" ,"Cash balance" ,"" ,"" ,"$0.48"\n"" ,"Total" ,"" ,"" ,"$1,000.48"\n'
    )
    assert result.total == result.reported == "1000.48"
    assert result.column("account") == ["CMA 11X-22222"] * 2


def test_a_schwab_account_may_be_named_like_an_asset_class(checked):
    _, _, table = SCHWAB.partition('"Symbol"')
    title = '"Positions for All-Accounts as of 04:10 PM ET, 03/04/2026"'
    result = checked(f'{title}\nJoint ...321\n"Symbol"{table}Cash\n"Symbol"{table}')
    assert result.column("account") == ["Joint ...321"] * 4 + ["Cash"] * 4


@pytest.mark.parametrize(
    ("export", "header"),
    [(SCHWAB.format(day="03/04/2026"), '"Symbol"'), (ETRADE.format(cash="25.00,"), "Symbol,Last")],
)
def test_a_title_typed_above_a_brokers_header_is_no_account(checked, export, header):
    assert checked(export.replace(header, f"Quarterly review\n{header}")) == checked(export)


def test_etrade_with_lots_and_two_accounts(checked):
    export = ETRADE.format(cash="25.00,").replace("5000.00,.00", '1700,.00\n"IRA -0002",25,.00')
    result = checked(export.replace("EXA Jan", "  01/15/2024,100.00,.00,10,80.00,200,1000.00\nEXA Jan"))
    assert (result.total, result["checks"]["reconciliation"]) == ("1725.00", "passed")


def test_jp_morgan(checked):
    result = checked(MORGAN)
    assert result.total == "1150.50"
    assert result.column("as_of") == ["2026-03-04", "2026-03-05"]
    assert result.column("acquired") == ["2025-01-02", None]
    assert result.column("asset_type") == ["stock", "cash"]


@pytest.mark.parametrize("cash", ["25.00,", ",25.00"])
def test_etrade_filter_that_hides_positions_shows_as_a_gap(checked, cash):
    result = checked(ETRADE.format(cash=cash))
    assert (result.total, result.reported) == ("1725.00", "5000.00")
    assert result.column("cost_basis") == ["800", "600", None]


def test_vanguard_plan_holdings_after_a_transactions_table(checked):
    result = checked(
        "Account Number,Investment Name,Symbol,Shares,Share Price,Total Value,\n1,Fund,null,1,5,5,\n\n"
        "Account Number,Trade Date,Transaction Type,Investment Name,Symbol,Shares,Share Price,Net Amount,\n"
        "1,01/02/2026,Buy,Example Fund,EXF,100,5,-500,\n\n"
        "Plan Number,Plan Name,Fund Name,Shares,Price,Total Value,\n2,PLAN,Total Bond Trust,2,10,20,\n"
    )
    assert (result.total, result.column("symbol"), result.column("account")) == (
        "25.00",
        [None] * 2,
        ["1", "2"],
    )


def test_ibkr_activity_counts_each_position_and_its_cash_once(checked):
    result = checked(ACTIVITY)
    assert result.column("market_value") == ["1250", "1000", "500"]
    assert set(result.column("as_of")) == {"2026-03-31"}
    assert "equals the interest accruals" in result.flags("reconciliation")[0]["finding"]


def test_ibkr_activity_shows_its_base_currency_in_its_totals(checked):
    rows = (row for row in ACTIVITY.splitlines(keepends=True) if not row.startswith("Account Information"))
    result = checked("".join(rows))
    assert result.column("market_value") == ["1250", "1000", "500"]
    assert set(result.column("currency")) == {"USD"}


@pytest.mark.parametrize(
    "export",
    [
        SCHWAB.format(day="03/04/2026"),
        FIDELITY.format(pending=""),
        MERRILL,
        ETRADE.format(cash="25,"),
        ACTIVITY,
    ],
)
def test_a_known_layout_raises_no_question_and_no_flag_on_a_price(checked, export):
    result = checked(export)
    assert not result.questions
    assert not [flag for flag in result["flags"] if flag["finding"].startswith("Valued at")]


def test_an_ibkr_row_of_an_unknown_kind_is_asked_about(checked):
    result = checked(ACTIVITY.replace("Summary,Stocks,USD", "Pledged,Stocks,USD"))
    assert (result.total, result.asked) == ("2750.00", ["unknown_status"])


def test_ibkr_activity_for_two_accounts(checked):
    result = checked(ACTIVITY + ACTIVITY.replace("U0000001", "U0000002"))
    assert (result.total, result.reported) == ("5500.00", "5520.00")


def test_a_bond_priced_per_100_is_never_valued_100_times_too_high(checked):
    header = "symbol,quantity,price,asset_type,price paid,value\n"
    (bond,) = checked(f"{header}123456AB7,10000,98.5,bond,97,9850\n")["positions"]
    assert (bond["market_value"], bond["cost_basis"]) == ("9850", "9700")
    assert checked(f"{header}123456AB7,10000,98.5,,,\n").column("market_value") == [None]


def test_london_prices_are_never_rescaled(checked):
    header = "symbol,quantity,price,currency\n"
    assert checked(f"{header}EXL.L,10,35,GBP\n").total == "350.00"
    with pytest.raises(InputError, match="GBP and GBX"):
        checked(f"{header}EXL.L,10,35,GBP\nEXM.L,10,3500,GBp\n")


def test_only_a_rate_that_states_its_direction_is_used(checked):
    rows = "X,100,EUR,1.25\nY,10,USD,1\n"
    assert checked(f"symbol,value,currency,FXRateToBase\n{rows}").total == "135.00"
    with pytest.raises(InputError, match="no valid total"):
        checked(f"symbol,value,currency,FX rate\n{rows}")
    with pytest.raises(InputError, match="no valid total"):
        checked(f"symbol,value,currency,FXRateToBase\n{rows.replace('1.25', '1')}")


def test_a_reverse_split_is_no_gain(checked):
    result = checked(
        "symbol,quantity,price,value,cost,as_of\nX,10,100,1000,950,2025-06-30\n",
        transactions="date,symbol,type,amount\n2025-01-02,X,buy,950\n2025-03-03,X,reverse split,0\n",
    )
    assert result["checks"]["magnitude"] == "passed"


def test_a_row_is_repeated_under_another_spelling_of_its_ticker(checked):
    (flag,) = checked("symbol,quantity,value\nEXM.B,3,30\nEXM-B,3,30\n").flags("duplication")
    assert "repeat" in flag["finding"]


def test_44_repeated_holdings_are_one_flag(checked):
    rows = "".join(f"A,S{number},{number},{number}0\n" for number in range(1, 45))
    (flag,) = checked(f"account,symbol,quantity,value\n{rows}{rows}").flags("duplication")
    assert flag["finding"].startswith("44 rows worth 9,900.00 repeat")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (b"%PDF-1.7\0\0\x81\x8d", "not a text file"),
        ("symbol,value\n", "no positions"),
        ("symbol,quantity\nX,5\n", "no header row"),
        ("date,account,symbol,type,amount\n2025-01-02,A,X,buy,5\n", "transactions, not positions"),
        ("symbol,value\nX,5\nY,abc\n", "row 3, market_value"),
        ("symbol,value\nX,1,200.50\nY,5\n", "row 2: the row has 3 cells"),
        ("symbol,value,cost\nX,5,4\nY,7", "row 3: the file ends in the middle"),
        ("symbol,value,cost\nX,5,4\nYZ", "row 3: the file ends in the middle"),
        ("symbol,value,Value\nX,5,6\n", "two columns"),
        ("symbol,value,as_of\nX,5,03/04/2025\n", "ambiguous"),
        ("symbol,value\nX,$5\nY,€7\n", "no valid total"),
        ("symbol,value\nX,5\n\nAccount,Symbol,Worth\nA,Y,7\n", "row 5: the row has figures"),
        ("Thing,Count,Worth\nY,1,7\n\nsymbol,value\nX,5\n", "row 2: the row has figures"),
        (SCHWAB.format(day="03/04/2026")[:-160], "ends in the middle"),
        (ACTIVITY[: ACTIVITY.index("Open Positions")], "no Open Positions"),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_refused_by_name(checked, content, message):
    with pytest.raises(InputError, match=f"file1.csv.*{message}"):
        checked(content)


@pytest.mark.parametrize(
    ("companion", "message"),
    [
        ({"sleeves": "symbol,sleeve\nX,Core\nx,Edge\n"}, "row 3.*both 'Core' and 'Edge'"),
        ({"returns": "level,name,return\nplanet,X,5%\n"}, "not a level"),
        ({"transactions": "date,symbol,type,amount\n,X,buy,5\n"}, "no date"),
        ({"reported": "lots"}, "--reported-value.*not a number"),
        ({"reported": "200.000"}, "--reported-value.*ambiguous"),
    ],
)
def test_a_bad_companion_is_refused(checked, companion, message):
    with pytest.raises(InputError, match=message):
        checked("symbol,value\nX,5\n", **companion)

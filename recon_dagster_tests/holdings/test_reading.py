"""Everything in a file is understood, known to be harmless, or asked about."""

import pytest

from recon_dagster.core.errors import InputError
from recon_dagster_tests.holdings.conftest import answer, verdicts, write_reference

HEADER = "Account,Symbol,Name,Quantity,Price,Market Value,Cost Basis,Sleeve,As Of"
ROWS = (
    "A1,OAK,Oakum Inc,30,20.00,600.00,500.00,Core,2025-06-30",
    "A1,ELM,Elmet Plc,8,50.00,400.00,390.00,Core,2025-06-30",
)
TABLE = "\n".join([HEADER, *ROWS, ""])


def with_column(heading, *cells):
    return "".join(f"{row},{cell}\n" for row, cell in zip((HEADER, *ROWS), (heading, *cells), strict=True))


@pytest.mark.parametrize(
    ("heading", "cells", "verdict", "asked"),
    [
        ("Pledged", ("", "400"), "FLAGS", ["unused_columns"]),
        ("Comment", ("", "price suspended"), "FLAGS", ["unused_columns"]),
        ("Denomination", ("USD", "SEK"), "BLOCKING", ["unused_columns"]),
        ("Status", ("Active", "Transferred"), "BLOCKING", ["unknown_status"]),
        ("Security Type", ("Common Stock", "Equity Swap"), "FLAGS", ["unknown_asset_type"]),
        ("Description", ("", "sold last week"), "FLAGS", ["unused_columns"]),
        ("Market", ("USD", "SEK"), "BLOCKING", ["unused_columns"]),
        ("Pledged", ("", "--"), "CLEAN", []),
        ("Day Change %", ("1.2", "0"), "CLEAN", []),
        ("Sector", ("Energy", "Retail"), "CLEAN", []),
    ],
)
def test_a_further_column(checked, heading, cells, verdict, asked):
    result = checked(with_column(heading, *cells), reported="1000")
    assert (result["verdict"], result.asked) == (verdict, asked)


@pytest.mark.parametrize("heading", ["Market Value Currency", "Local Currency", "Price Ccy"])
def test_values_in_two_currencies_are_refused_under_any_known_heading(checked, heading):
    with pytest.raises(InputError, match="SEK and USD"):
        checked(with_column(heading, "USD", "SEK"))


def test_a_sign_that_contradicts_the_currency_column_is_refused(checked):
    with pytest.raises(InputError, match="USD and €"):
        checked(with_column("Currency", "USD", "USD").replace("400.00", "€400.00"))


@pytest.mark.parametrize(
    "table",
    [with_column("Cost Currency", "USD", "SEK"), TABLE.replace("390.00", "SEK 390.00")],
)
def test_a_basis_in_another_currency_is_left_out_and_flagged(checked, table):
    result = checked(table, reported="1000")
    (flag,) = result["flags"]
    assert result.column("cost_basis") == ["500", None]
    assert "ELM is in another currency" in flag["finding"]
    assert "gain estimate" in flag["contaminates"]


@pytest.mark.parametrize("above", [True, False])
@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("Oakum Family Trust", "CLEAN"),
        ("Portfolio statement for June 2025", "CLEAN"),
        ("Quotes may be delayed, and come from third-party vendors.", "CLEAN"),
        ("Past performance does not predict future results. Member SIPC.", "CLEAN"),
        ("The pension is missing, as the export timed out.", "FLAGS"),
        ("Do not use", "FLAGS"),
        ("Preliminary statement", "FLAGS"),
        ("Page 1 of 3", "FLAGS"),
        ("Quotes may be delayed and the pension is not shown.", "FLAGS"),
        ("Contact your adviser about ELM.", "FLAGS"),
        ("Prices may be delayed; the second account was left out.", "FLAGS"),
        ("Values are rounded to thousands.", "BLOCKING"),
        ("Amounts are stated in SEK", "BLOCKING"),
    ],
)
def test_a_line_of_text(checked, line, verdict, above):
    result = checked(f"{line}\n{TABLE}" if above else f"{TABLE}\n{line}\n", reported="1000")
    assert (result["verdict"], result.total) == (verdict, "1000.00")
    assert result.asked == ["unread_text"] * (verdict != "CLEAN")


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("Ann and Bo Birk", "CLEAN"),
        ("Margin loan,200", "FLAGS"),
        ("As of 2024-06-30", "FLAGS"),
        ("Household: Yew", "BLOCKING"),
    ],
)
def test_a_title_must_fit_the_household_and_its_rows(office, line, verdict):
    office.drop("holdings/birk/export.csv", f"{line}\n{TABLE}")
    office.drop("holdings/birk/value.txt", "1000")
    assert verdicts(office) == {"birk": verdict}


def test_one_question_holds_every_household_of_a_layout_and_its_answer_serves_the_check(office, checked):
    for name in ("ash", "yew"):
        office.drop(f"holdings/{name}/export.csv", with_column("Desk", name, name))
        office.drop(f"holdings/{name}/value.txt", "1000")
    assert verdicts(office) == {"ash": "FLAGS", "yew": "FLAGS"}
    assert all("'Desk'" in caveats[0] for caveats in office.column("SELECT caveats FROM cleared_holdings"))
    answer(office, "unused_columns", "harmless")
    assert verdicts(office) == {"ash": "CLEAN", "yew": "CLEAN"}
    assert checked(with_column("Desk", "x", "y"), reported="1000")["verdict"] == "CLEAN"


def test_a_row_that_is_answered_to_be_not_held_is_set_aside_and_shown(office):
    office.drop("holdings/ash/export.csv", with_column("Status", "open", "Sold"))
    office.drop("holdings/ash/value.txt", "600")
    assert (verdicts(office), office.sql("FROM cleared_holdings")) == ({"ash": "BLOCKING"}, [])
    answer(office, "unknown_status", "ignore")
    assert verdicts(office) == {"ash": "CLEAN"}
    assert "ELM at 400.00 is set aside as Sold." in verdicts(office, "report")["ash"]


def test_content_says_what_each_file_is(office):
    files = {
        "sleeves.csv": TABLE.replace("Core", ""),
        "a.csv": "Ticker,Bucket\nOAK,Growth\nELM,Value\n",
        "b.csv": "Account,Total Value,Date\nA1,1000,2025-06-30\n",
        "positions.csv": "Date,Symbol,Type,Quantity,Price,Value\n2025-01-02,OAK,Buy,30,10,300\n",
        "d.csv": "level,name,return\nhousehold,,5%\n",
    }
    for name, content in files.items():
        office.drop(f"holdings/ash/{name}", content)
    assert verdicts(office) == {"ash": "CLEAN"}
    roles = office.column("SELECT role FROM holdings_files ORDER BY delivery_id")
    assert roles == ["positions", "sleeves", "reported_value", "transactions", "returns"]


@pytest.mark.parametrize(
    ("said", "total", "reported"), [("cash", 2000, None), ("reported_value", 1000, 1000)]
)
def test_a_file_that_could_be_two_things_is_asked_about(office, said, total, reported):
    office.drop("holdings/ash/export.csv", TABLE)
    office.drop("holdings/ash/bank.csv", "Account,Balance\nA1,1000\n")
    assert verdicts(office) == {"ash": "BLOCKING"}
    answer(office, "file_content", said)
    assert (verdicts(office, "holdings_total"), verdicts(office, "reported_value")) == (
        {"ash": total},
        {"ash": reported},
    )


def test_cash_balances_count_beside_their_accounts_positions(checked):
    cash = "Account,Ending Cash\nA1,70\nA2,5\nTotal,75\n"
    result = checked(f"{TABLE}A1,Total,,,,1000,,,\n", cash, reported="1075")
    assert (result["verdict"], result.column("market_value")) == ("CLEAN", ["600", "400", "70", "5"])
    assert checked(f"{TABLE}A1,CASH,,,,70,,Cash,\n", cash).flags("duplication")


@pytest.mark.parametrize(
    ("table", "symbol", "name"),
    [
        ("Holding,Description,Value\nOakum Bond Fund,Class I,5\n", None, "Oakum Bond Fund"),
        ("Security,Description,Value\nOAK,Oakum Inc,5\n", "OAK", "Oakum Inc"),
        ("Wertpapier;Stück;Kurs;Kurswert\nOakum AG;2;2,50;5,00\nSumme;;;5,00\n", None, "Oakum AG"),
    ],
)
def test_which_column_names_a_holding(checked, table, symbol, name):
    result = checked(table)
    assert (result.column("symbol"), result.column("name"), result.asked) == ([symbol], [name], [])


def test_a_tree_counts_at_its_lowest_level(checked):
    result = checked("Name,Value\nJoint Brokerage,100\nEquities,70\nOakum,45\nElmet,25\nBonds,30\nNote,30\n")
    assert result.column("name") == ["Oakum", "Elmet", "Note"]
    assert result.column("sleeve") == ["Equities", "Equities", "Bonds"]
    assert checked("Name,Value\nHouse,100\nOakum,60\nElmet,40\n").total == "200.00"


def test_a_profile_reads_any_layout(office, checked):
    table = "Lista\nPapier;Ilość;Kurs zł;Stan;Biurko;Koszt\n"
    table += "Oakum (OAK);30;20,00;W;7;500\nElmet (ELM);8;50,00;Z;7;390\n"
    with pytest.raises(InputError, match=r"reference/holdings/NAME\.toml"):
        checked(table)
    write_reference(
        office,
        "broker.toml",
        """
        headings = ["Papier", "Stan"]
        ignore_columns = ["Biurko"]
        ignore_lines = ["Lista"]
        patterns.symbol = '\\((\\w+)\\)'
        values.status = { held = ["W"], ignore = ["Z"] }
        [columns]
        symbol = "Papier"
        quantity = "Ilość"
        market_value = "[Ilość] * [Kurs zł]"
        cost_basis = "Koszt"
        status = "Stan"
        currency = "'PLN'"
        sleeve = "'Core'"
        """,
    )
    result = checked(table, reported="600")
    assert (result["verdict"], result.column("symbol"), result.column("currency")) == (
        "CLEAN",
        ["OAK"],
        ["PLN"],
    )
    office.drop("holdings/ash/export.csv", table)
    assert verdicts(office, "holdings_total") == {"ash": 600}


def test_a_profile_chooses_between_two_columns(office, checked):
    write_reference(office, "file.toml", '[columns]\nmarket_value = "Worth (EUR)"')
    result = checked("Symbol,Market Value,Worth (EUR)\nOAK,1,7\n")
    assert (result.total, result.column("currency"), result.asked) == ("7.00", ["EUR"], [])

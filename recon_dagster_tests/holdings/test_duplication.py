"""What is counted twice, and what only looks so."""

import pytest

HEADER = "account,symbol,quantity,value,cost,type,parent,source\n"


@pytest.mark.parametrize(
    ("rows", "found"),
    [
        ("A,FUND,1,100,,,,\nA,X,1,60,,,FUND,\nA,Y,1,40,,,fund,\n", "look-through"),
        ("A,X,7,70,,,,\nB,X,7,71,,,,held_away\n", "same amount of X"),
        ("IRA 1234,X,7,70,,,,custodian\nOld IRA ...1234,Y,,5,,,,manual\n", "end in 1234"),
        ("A,X,7,70,,,,\nA,Y,1,30,,,,\nB,Balance,,100,,,,manual\n", "they are worth"),
        ("Example 401k,X,7,248,,,,\n401k,Balance,,250,,,,manual\n", "they are worth"),
        ("A,X,1,9,,,,\nA,SPAXX,500,500,,,,\n,Cash,,500,,,,\n", "with no account"),
        ("A,SPAXX,500,500,,,,\nA,Cash,,500,,,,\n", "Cash seems to be counted twice"),
        ("A,SPAXX,300,300,,,,\nA,FDRXX,200,200,,,,\nA,Cash,,500,,,,\n", "Cash seems"),
        ("A,SPAXX,5000.12,5000.12,,,,\nA,Available cash,,5000,,,,\n", "Cash seems"),
        ("A,FUND,1,100,,,,\nA,X,1,60,,,Example Fund (FUND),\n", "look-through"),
        ("A,X,100,100,,,,\nA,Y,50,50,,,,\nB,X,98,97,,,,manual\nB,Y,49,49,,,,manual\n", "much the same"),
        ("A,X,7,70,50,,,\nA,X,7,70,50,,,\n", "1 row worth 70.00 repeats"),
    ],
)
def test_flagged_and_never_dropped(checked, rows, found):
    result = checked(HEADER + rows)
    (flag,) = result.flags("duplication")
    assert found in flag["finding"]
    assert not flag["blocking"]
    assert len(result["positions"]) == rows.count("\n")


@pytest.mark.parametrize(
    "rows",
    [
        "A,X,7,70,50,,,\nB,X,7,70,50,,,\n",
        "A,X,7,70,50,,,\nA,X,7,70,60,,,\n",
        "A,X,7,70,50,Cash,,\nA,X,7,70,50,Margin,,\n",
        "A,Cash,,500,,,,\nA,Margin,,-500,,,,\nB,Cash,,500,,,,\n",
        "A,X,1,60,,,FUND,\nA,Y,1,40,,,FUND,\n",
        "A,X,7,70,,,,\nB,X,9,90,,,,held away\n",
        "A,X,10,70,,,,Example Bank\nB,X,10,70,,,,Example Trust\n",
    ],
)
def test_normal(checked, rows):
    assert checked(HEADER + rows)["checks"]["duplication"] == "passed"


def test_a_held_away_file_does_not_replace_the_connected_account(checked):
    result = checked(HEADER + "A,X,7,70,,,,\n", HEADER + "A,X,7,70,,,,manual\n")
    assert "same name" in result.flags("duplication")[0]["finding"]


def test_a_brokerage_window_beside_its_own_positions(checked):
    table = "account,symbol,name,value\nPlan,,BROKERAGELINK,500\nLink,X,,400\nLink,Y,,100\n"
    assert "stand for account Link" in checked(table).flags("duplication")[0]["finding"]


def test_two_months_in_one_table(checked):
    (flag,) = checked("symbol,value,as_of\nX,100,2025-05-30\nX,110,2025-06-30\n").flags("duplication")
    assert flag["finding"].startswith("Counted as of 2025-05-30 at 100.00")


def test_one_account_exported_under_two_names(checked):
    rows = "{0},X,7,70,,,,\n{0},Y,3,30,,,,\n"
    result = checked(HEADER + rows.format("Joint"), HEADER + rows.format("X555"))
    assert "Two files seem to hold one account" in result.flags("duplication")[0]["finding"]


ONE, TWO = "{0},X,7,70,50,,,\n", "{0},X,7,70,50,,,\n{0},Y,3,30,20,,,\n"


@pytest.mark.parametrize(
    ("names", "rows", "is_twice"),
    [
        (("12345678", "XXXX5678"), TWO, True),
        (("12345678", "XXXX5678"), ONE, True),
        (("1234-5678", "0012345678"), ONE, True),
        (("12345678", "Joint ...678"), ONE, True),
        (("12345678", "1234****"), ONE, True),
        (("XXXX-5678", "IRA ending in 5678"), ONE, True),
        (("12345678", "Joint"), TWO, True),
        (("Joint", "Joint (copy)"), TWO, True),
        (("Fidelity 401k", "Fidelity 401(k)"), TWO, True),
        (("401k", "401(k)"), TWO, True),
        (("Roth I.R.A.", "Roth IRA"), TWO, True),
        (("Smith Family Trust", "Smith Family Tr"), TWO, True),
        (("Smith Jt Account", "Smith Joint Acct"), TWO, True),
        (("Paul IRA", "Paula IRA"), TWO, False),
        (("Mia UTMA", "Maria UTMA"), TWO, False),
        (("Trust I", "Trust III"), TWO, False),
        (("Smith Trust S", "Smith Trust T"), TWO, False),
        (("Fidelity 401(k)", "Fidelity 403(b)"), TWO, False),
        (("12345678", "Joint"), ONE, False),
        (("12345678", "XXXX5679"), TWO, False),
        (("11115678", "22225678"), TWO, False),
        (("A1234", "B1234"), TWO, False),
        (("111", "1111"), TWO, False),
        (("Emma 529", "Noah 529"), TWO, False),
    ],
)
def test_one_account_under_two_names_in_one_file(checked, names, rows, is_twice):
    flags = checked(HEADER + "".join(map(rows.format, names))).flags("duplication")
    assert ["listed twice" in flag["finding"] for flag in flags] == [True] * is_twice


def test_numbers_that_end_alike_need_the_same_holdings(checked):
    assert not checked(HEADER + TWO.format("12345678") + "XXXX5678,X,9,90,50,,,\n").flags("duplication")

"""Readings that are only likely. Each opens a case, unless a reference file checks it."""

import pytest

from recon_dagster_tests.support import recon, recon_json
from recon_dagster_tests.trades.reading import HEAD, LEGS, kinds, read, values

BOOKED = (
    "trade_id,counterparty,currency,pv,valuedate,breakclause\n41200011,Acme Water Ltd,GBP,{},27/11/2025,N\n"
)
FIRST, SECOND = "41200011 PV £1,000", "41200012 PV £2,000"


@pytest.mark.parametrize(
    ("opening", "is_asked"),
    [
        ("Ping Acme Water Ltd", True),
        ("Subject: Cancel Acme Ltd\n", True),
        ("Acme Ltd", False),
        ("Acme Water Ltd has dealt.", False),
        ("Subject: Acme swap\n\nAcme Water Ltd", False),
    ],
)
def test_a_name_whose_first_word_may_be_a_verb(opening, is_asked):
    assert kinds(read(f"{opening}\nOB 27/11/2025\n{LEGS}")) == ["unread_text"] * is_asked


def test_booked_trades_settle_a_bare_name_and_a_bare_amount(tmp_path):
    mail, booked = tmp_path / "a.txt", tmp_path / "booked.csv"
    mail.write_text("Acme Water Ltd, OB 27/11/2025\n41200011 £50m", "utf-8")
    assert [f["field"] for f in recon_json(tmp_path, "check", "trades", mail)["findings"]] == [
        "counterparty",
        "pv",
    ]
    booked.write_text(BOOKED.format("£50000000"), "utf-8")
    assert recon_json(tmp_path, "check", "trades", mail, "--booked", booked)["verdict"] == "agrees"
    booked.write_text(BOOKED.format("EUR 50000000"), "utf-8")
    assert "the PV is in EUR" in recon(tmp_path, "check", "trades", mail, "--booked", booked).stderr


@pytest.mark.parametrize(
    "legs",
    [
        f"{FIRST}\nBreak: Y\n{SECOND}",
        f"{FIRST}\n  - mutual break in 2030\n{SECOND}",
        f"{FIRST}\n{SECOND}. It has a mutual break.",
    ],
)
def test_a_break_clause_within_a_list_is_not_given_to_every_leg(legs):
    assert values(read(HEAD + legs), "breakclause") == [None, None]


def test_brackets_straight_after_an_id_may_be_an_aside():
    assert values(read(f"{HEAD}Murex 41200011 (£1,000), Murex 41200012 (-£2,000)"), "pv") == [None, -2000]


@pytest.mark.parametrize(("total", "doubts"), [("3m", []), ("3.1m", []), ("3.9m", ["total_mismatch"])])
def test_round_legs_do_not_excuse_a_finer_total(total, doubts):
    assert kinds(read(f"{HEAD}41200011 PV £1m\n41200012 PV £2m\nTotal £{total}")) == doubts


@pytest.mark.parametrize(("total", "doubts"), [(300, []), (900, ["total_mismatch"])])
@pytest.mark.parametrize(
    "table",
    [
        "|Murex|PV (£)|Total PV (£)|\n|41200011|100||\n|41200012|200|{}|",
        "|Murex|PV (£)|Total|\n|41200011|100|{}|\n|41200012|200||",
        "|Coupon Murex|Coupon PV (£)|APD Murex|APD PV (£)|Total PV (£)|\n|41200011|100|41200012|200|{}|",
    ],
)
def test_a_column_of_totals_is_checked(table, total, doubts):
    assert kinds(read(HEAD + table.format(total))) == doubts

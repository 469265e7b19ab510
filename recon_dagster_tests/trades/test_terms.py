"""Terms such as the notional, where both the e-mail and the booking state them."""

import pytest

from recon_dagster.casebook.answers import Answers
from recon_dagster.formats.files import InputFile
from recon_dagster.trades.readers.bookings import BookingsProfile, read_bookings
from recon_dagster_tests.trades.reading import HEAD, LEGS, reviewed


def booked_with(heading, coupon, apd):
    return (
        f"trade_id,counterparty,currency,pv,valuedate,breakclause,{heading}\n"
        f"41200011,Acme Water Ltd,GBP,1000,27/11/2025,N,{coupon}\n"
        f"41200012,Acme Water Ltd,GBP,-2000,27/11/2025,N,{apd}\n"
    )


def table(heading, coupon, apd):
    return (
        f"{HEAD}\nMurex ID | {heading} | PV (GBP)\n41200011 | {coupon} | 1,000\n41200012 | {apd} | -2,000\n"
    )


@pytest.fixture
def against(tmp_path):
    def review(text, *column):
        (tmp_path / "a.csv").write_text(booked_with(*column), "utf-8")
        booked = read_bookings(InputFile.at(tmp_path / "a.csv"), BookingsProfile(), Answers())
        return reviewed(text, booked=booked)

    return review


def broken(result):
    return [(found.trade_id % 100, found.kind.removesuffix("_mismatch")) for found in result.breaks]


@pytest.mark.parametrize(
    ("term", "heading", "stated", "booked_heading", "same", "other"),
    [
        ("notional", "Notional (GBP)", "30,000,000", "Nominal", "-30000000", "3000000"),
        ("notional", "Notional (£m)", "82.5", "Notional (GBP 000s)", "82512", "82600"),
        ("notional", "Notional", "£1m", "Notional", "1m", "1400000"),
        ("notional", "Notional", "£30m", "Notional", "GBP 30000000", "EUR 30000000"),
        ("maturity", "Maturity", "03/06/2041", "End Date", "2041-06-03", "2031-06-03"),
        ("maturity", "Maturity", "2041", "Maturity", "03/06/2041", "03/06/2042"),
        ("maturity", "Maturity", "June 2041", "Maturity", "2041", "03/07/2041"),
        ("maturity", "Maturity", "Jun-41", "Maturity", "03/06/2041", "03/06/2031"),
        ("maturity", "Maturity", "03/06/75", "Maturity", "03/06/2075", "03/06/2031"),
        ("start_date", "Effective date", "3 June 2021", "Start date", "03/06/2021", "06/03/2021"),
        ("trade_date", "Trade date", "03/06/2021", "Trade date", "03/06/2021", "04/06/2021"),
        ("fixed_rate", "Fixed rate", "4.125%", "Rate", "0.04125", "4.25"),
        ("fixed_rate", "Coupon", "2.375%", "Fixed Rate", "2.375", "2.5"),
        ("fixed_rate", "Coupon", "2.375", "Fixed Rate", "2.375", "2.5"),
        ("fixed_rate", "Fixed", "2.375%", "Fixed Rate", "2.375", "2.5"),
        ("maturity", "Expires", "03/06/2041", "Maturity", "03/06/2041", "03/06/2031"),
        ("index", "Index", "3M STIBOR", "Index", "SEK-STIBOR-3M", "STIBOR6M"),
        ("index", "Index", "12M EURIBOR", "Index", "Euribor 1Y", "Euribor 1 month"),
        ("index", "Index", "6M EURIBOR", "Index", "EURIBOR", "EURIBOR 3M"),
        ("index", "Index", "RPI", "Index", "UK RPI", "UK CPI"),
        ("index", "Index", "RPI", "Index", "UKRPI", "HICP"),
        ("index", "Index", "SOFR", "Index", "Fixed", "CAD-CORRA"),
        ("index", "Index", "SOFR", "Index", "None", "TIIE 28"),
        ("leg", "Leg", "Coupon", "Leg type", "Fixed", "APD"),
    ],
)
def test_a_column_is_compared(against, term, heading, stated, booked_heading, same, other):
    text = table(heading, stated, stated)
    assert against(text, booked_heading, same, "").verdict == "agrees"
    assert broken(against(text, booked_heading, same, other)) == [(12, term)]


@pytest.mark.parametrize(
    ("words", "term", "same", "other"),
    [
        ("Notional: £30m", "notional", "30000000", "3000000"),
        ("Notional (£m): 30", "notional", "30000000", "30"),
        ("GBP 30,000,000 notional", "notional", "30000000", "3000000"),
        ("Please price the £30m 20y RPI swap.", "notional", "30000000", "3000000"),
        ("Matures in June 2041.", "maturity", "03/06/2041", "03/06/2031"),
        ("Traded on 03/06/2021.", "trade_date", "03/06/2021", "03/06/2022"),
    ],
)
def test_a_sentence_about_the_swap_holds_for_each_leg(against, words, term, same, other):
    text = f"{HEAD}{words}\n\n{LEGS}"
    assert against(text, term, same, same).verdict == "agrees"
    assert broken(against(text, term, other, other)) == [(11, term), (12, term)]


def test_a_term_beside_a_leg_is_that_legs_alone(against):
    text = f"{HEAD}Murex 41200011 notional £30m, PV £1,000\nMurex 41200012 notional £10m, PV -£2,000\n"
    assert against(text, "notional", 30_000_000, 10_000_000).verdict == "agrees"
    assert broken(against(text, "notional", 30_000_000, 30_000_000)) == [(12, "notional")]
    described = table("Description", "Coupon leg, 1.5% fixed", "APD leg")
    assert broken(against(described, "rate", 2.5, 2.5)) == [(11, "fixed_rate")]


def test_a_small_pv_under_a_legs_name_is_no_rate(against):
    text = f"{HEAD}\nLeg | Coupon | APD\nMurex ID | 41200011 | 41200012\nPV (GBP) | 12.50 | -2,000\n"
    assert broken(against(text, "Fixed rate", 2.5, "")) == [(11, "pv")]


def test_what_is_not_said_of_a_leg_is_not_compared(against):
    assert against(f"{HEAD}Total notional £60m\n\n{LEGS}", "notional", 30e6, 30e6).verdict == "agrees"
    assert against(f"{HEAD}Fixed rate 4.1%\n\n{LEGS}", "rate", 4.1, 0.5).verdict == "agrees"


def test_the_newest_message_gives_the_term(against):
    quoted = "".join(f"> {line}\n" for line in table("Notional", "£30m", "£30m").splitlines())
    assert broken(against(f"Notional is £40m.\n\n{quoted}", "notional", "40m", "30m")) == [(12, "notional")]


def test_a_stored_run_compares_terms_also_after_a_correction(trades):
    (trades.home / "reference" / "booked_trades.csv").write_text(
        booked_with("Notional", "30m", "3m"), "utf-8"
    )
    trades.drop("trades/a.txt", table("Notional", "£30m", "£30m").replace("-2,000", "tbc"))
    trades.settle()
    (unread,) = [case for case in trades.cases() if case["kind"] == "unreadable_value"]
    trades.decide(unread["id"], "enter_value", value="-2,000")
    trades.settle()
    assert trades.sql("SELECT trade_id, kind, email_value, booked_value FROM trade_breaks") == [
        {
            "trade_id": 41200012,
            "kind": "notional_mismatch",
            "email_value": "GBP 30,000,000",
            "booked_value": "3,000,000",
        }
    ]

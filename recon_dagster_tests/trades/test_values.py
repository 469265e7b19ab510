"""Each field in the words that people use for it. None means that a person is asked."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recon_dagster.trades.models import Key
from recon_dagster_tests.trades.reading import HEAD, LEGS, read, values


def cases(expected):
    return [(text, value) for value, texts in expected.items() for text in texts]


AMOUNTS = {
    -1000: ["-£1,000", "£-1,000", "(£1,000)", "£(1,000)", "−£1,000", "–£1,000", "➖£1,000", "GBP1,000-"],
    -1500: ["minus £1,500", "neg £1,500", "-ve £1,500", "(£1.5k)", "(in £) -1,500"],
    1000: ["£1,000 on £50m", "£1,000 (yesterday £900)", "moved from £900 to £1,000", "£1,000 in our favour"],
    1_250_000: [
        "£1.25m",
        "£1.25 million",
        "(£000s) 1,250",
        "1,250 (£k)",
        "1,250 GBP thousands",
        "1.25MM USD",
    ],
    1234567.89: ["£ 1 234 567,89", "EUR 1.234.567,89", "CHF 1'234'567.89"],
    0: ["£0"],
    None: [
        *("- £1,000", "£1,000 CR", "JPY ▲1,000"),
        *("<£1,000>", "(£1,000 approx)", "£1.2-1.4m", "bid £900 / offer £1,100", "£1.234", "£12O,000"),
        *("£1.5e6", "£5 lakh", "£2 1/2 m", "is down £1,000", "to follow", "GBP 1,000 USD"),
    ],
}


@pytest.mark.parametrize(("text", "pv"), cases(AMOUNTS))
def test_a_pv(text, pv):
    assert values(read(f"{HEAD}Murex 41200011 PV {text}"), "pv") == [pv]


@pytest.mark.parametrize("text", ["£50m 10y", "CVA £20,000", "PV01 £1,000", "we could show £45,000"])
def test_another_amount_is_not_taken_for_the_pv(text):
    assert values(read(f"{HEAD}Murex 41200011 {text}"), "pv") == [None]


@given(
    st.decimals(Decimal("0.01"), 10**11, places=2),
    st.sampled_from(["-£{:,}", "({:,})", "£−{}", "GBP {:,}-"]),
    st.sampled_from(["Murex 41200011 PV {}", "| Murex | PV (£) |\n| 41200011 | {} |"]),
)
def test_any_negative_amount_is_exact_and_has_its_source(size, spelling, layout):
    text = HEAD + layout.format(spelling.format(size))
    (trade,) = read(text).trades
    assert trade[Key.PV] == -size
    assert text[slice(*trade.values[Key.PV].span)] == spelling.format(size)


CURRENCIES = {"USD": ["$5", "US$5"], "CAD": ["C$5", "$5 CAD", "$5. All figures CAD."], "CNY": ["¥5 CNY"]}
CURRENCIES |= {"EUR": ["5 €", "500 euros"], None: ["500", "500. The client's revenue is about €5m."]}


@pytest.mark.parametrize(("text", "code"), cases(CURRENCIES))
def test_a_currency(text, code):
    assert values(read(f"{HEAD}Murex 41200011 PV {text}"), "display_ccy") == [code]


DATES = {
    "04/12/2025": [
        *("OB 04/12/2025", "OB4/12/25", "Value date 4 December 2025", "VD 04Dec25", "Value date: 20251204"),
        *("as of Dec 4, 2025", "Valuation date is the 4th of December, 2025", "Value date\n04.12.2025"),
        "OB Thurs, 04/12/2025",
        "Trade date 01/12/2025, value date 04/12/2025, maturity 04/12/2045",
        "Please reply by COB 05/12/2025. PVs as of 04/12/2025",
    ],
    None: [
        *("OB 4 Dec", "OB 11/27/2025", "OB 31/11/2025", "Maturity 04/12/2045", "Value date tomorrow"),
        *("ISDA dated as of 01/01/2010.", "I need this for COB 05/12/2025.", "OB 04/12/2025 or 05/12/2025"),
        "OB Friday 04/12/2025",
    ],
}


@pytest.mark.parametrize(("text", "day"), cases(DATES))
def test_a_value_date(text, day):
    assert values(read(f"{text}\n\n{LEGS}"), "valuedate") == [day, day]


BREAKS = {
    "Y": [
        *("Break clause: Yes, not exercisable before 2030", "Mandatory break 2030.", "Break clause\nYes"),
        *("It is not collateralised and has a break clause.", "There's a right to break at year 5."),
        *("It has a break clause which is not exercisable until 2030.", "No CSA, break clause in 2030."),
        *("There is a mutual termination right at year 10.", "Break clause included.", "5y break."),
        "It has a break clause. Either side can terminate in 2030.",
    ],
    "N": [
        *("", "No break clause.", "Break clause:\nNone", "The swap lacks a break clause.", "Non-breakable."),
        *("There is no CSA or break clause.", "I cannot see a break clause.", "Break clause does not apply."),
        *("Enjoy the break!", "Break costs are theirs.", "The break clause has been removed."),
        *("The client declined a break clause.", "The break clause was rejected."),
        *("Neither party can terminate early.", "It is non-callable.", "There is no right to cancel."),
        *("It cannot be broken.", "Early termination costs are theirs."),
    ],
    None: [
        *("Is there a break clause?", "Break clause: TBC", "Break clause: Y/N", "They want a break clause."),
        *("Please price with and without a break clause.", "There used to be a break clause."),
        *("We are removing the break clause.", "The break clause fell away."),
        *("Please quote for a 5y break.", "Client is looking for a 5y break.", "Quote a break in 2030."),
        *("Please confirm there is no break clause.", "Break clause in 2020."),
        *("Please include a 5y break.", "Client is keen to have a break."),
        *("A break clause was proposed but not agreed.", "They asked about a break clause but we said no."),
    ],
}


@pytest.mark.parametrize(("text", "flag"), cases(BREAKS))
def test_a_break_clause(text, flag):
    assert values(read(f"{HEAD}{text}\n\n{LEGS}"), "breakclause") == [flag, flag]


@pytest.mark.parametrize(
    "name",
    [
        *("Acme Water Ltd (formerly Acme Utilities Ltd)", "Acme Ltd [f/k/a Old plc]", "Acme (No. 2) Limited"),
        *("Marks and Sparks plc", "3i Water plc", "easyWater plc", "E.ON Water SE", "Acme Co., Ltd."),
        *("Trade Winds Ltd", "Société d'Eau S.A.", "Acme GmbH & Co. KG", "The Ash Trust for Schools Limited"),
        *("Acme Public Limited Company", "Acme Ltd (renamed from Old Ltd)", "Overnight Parcels Ltd"),
    ],
)
def test_a_name_is_kept_as_it_is_written(name):
    assert values(read(f"Please price for {name} today.\n\n{LEGS}"), "counterparty") == [name, name]


NAMES = {
    "Acme Ltd": [
        "Example Bank plc has swaps with Acme Ltd.\n\n{}",
        "Acme Ltd, a subsidiary of Acme Group plc, asks.\n\n{}",
        "Acme Ltd asks.\n\n{}\nThanks\nJo\nFor and on behalf of Example Markets plc",
        "Good morning Jo\n\nAcme Ltd asks.\n\n{}",
        "New Swap Acme Ltd\n\n{}",
        "Price for Acme\n\nLtd today.\n\n{}",
    ],
    "Acme Ltd (formerly Old Water Ltd)": [
        "Price for Acme Ltd\n\n(formerly Old Water Ltd) today.\n\n{}",
        "Price for Acme Ltd (formerly Old\n\nWater Ltd) today.\n\n{}",
    ],
    None: [
        "Apparently Acme Ltd has dealt.\n\n{}",
        "Overnight Acme Ltd dealt.\n\n{}",
        "We hear that Acme Vale\n\nWater Ltd has dealt.\n\n{}",
        "Price for Acme &\nSons Ltd.\n\n{}",
        "Price for Energy from Waste Ltd.\n\n{}",
        "Price for Acme Ltd and Beta Ltd.\n\n{}",
        "Acme Ltd has asked us to step in for Beta AG.\n\n{}",
        "{}\nJo Example\nExample Bank plc",
    ],
}


@pytest.mark.parametrize(("text", "name"), cases(NAMES))
def test_which_name_is_the_counterparty(text, name):
    assert values(read(text.format(LEGS)), "counterparty") == [name, name]


def test_our_own_names_are_never_the_counterparty():
    extraction = read(
        f"Swaps between Example Markets plc and Acme Ltd.\n{LEGS}", own_names=["EXAMPLE MARKETS PLC"]
    )
    assert values(extraction, "counterparty") == ["Acme Ltd", "Acme Ltd"]


@pytest.mark.parametrize("which", ["the first leg only", "leg 2", "the £1,000 leg", "the larger one only"])
def test_a_break_clause_on_one_leg_is_not_given_to_all(which):
    flags = values(read(f"{HEAD}{LEGS}\nBreak clause applies to {which}."), "breakclause")
    assert flags == [None, None]


def test_a_dash_on_another_line_does_not_settle_a_sign():
    legs = "Murex 41200031 PV EUR 500,000 - fixed leg\nMurex 41200032 PV - EUR 27,500\n"
    assert values(read(HEAD + legs), "pv") == [500000, None]

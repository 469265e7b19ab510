import pytest

from recon_dagster.matching import match
from recon_dagster_tests.matching.test_examples import item, matched


@pytest.mark.parametrize(
    ("booked", "printed", "kind"),
    [
        ("Rent March", "RENT APRIL", "months"),
        ("Miete 03/2025", "MIETE APRIL", "months"),
        ("Rent March T-48213", "T-48213 RENT MAY", "months"),
        ("Wages week 10", "WAGES WEEK 11", "weeks"),
        ("Fee quarter 1", "FEE Q2", "quarters"),
        ("Instalment 1 of 3", "INSTALMENT 2 OF 3", "instalments"),
        ("Rent flat 2", "RENT FLAT 3", "units"),
        ("Transfer to account 4471", "TRANSFER TO ACCOUNT 9920", "accounts"),
        ("Mr Example", "MRS EXAMPLE", "titles"),
        ("Rechnung 17/2025", "RECHNUNG 18/2025", "references"),
        ("LDS/44102", "MAN/44102", "references"),
        ("INV-A-5510", "INV-B-5510", "references"),
    ],
)
def test_another_period_or_item_of_one_payee_is_a_suggestion(booked, printed, kind):
    ours = [item("a", name="Acme", text=booked)]
    outcome = match(ours, [item("x", name="ACME", text=printed)])
    assert not outcome.matches
    assert f"the {kind} differ" in outcome.suggestions[0].reason
    assert matched(ours, [item("x", name="ACME", text=booked.upper())]) == {"a=x"}


@pytest.mark.parametrize(
    ("name", "booked", "printed"),
    [
        ("Acme", "Rent March", "ACME RENT 02 APR"),
        ("Acme", "Rent March", "ACME RENT MARCH AND APRIL"),
        ("Acme", "Loyer mars", "ACME RENT MAR"),
        ("Acme", "March INV-1001", "ACME INV-1001 PAID APRIL"),
        ("Acme", "Account 4471", "ACME ACCOUNT 99201234"),
        ("Jan Voorbeeld", "Salaris", "J VOORBEELD SALARIS MEI"),
    ],
)
def test_what_only_looks_like_another_period_or_item_matches(name, booked, printed):
    assert matched([item("a", name=name, text=booked)], [item("x", text=printed)]) == {"a=x"}


def test_months_that_differ_as_a_rule_are_a_habit():
    names = ("Alder", "Birch", "Cedar")
    ours = [item(name, f"{n}1", name=name, text="Salary March") for n, name in enumerate(names)]
    assert len(matched(ours, [entry._replace(text="SALARY APRIL") for entry in ours])) == 3


def test_a_payment_and_a_receipt_for_different_things_do_not_cancel():
    ours = [
        item("a", "-480", name="Acme", text="Rent"),
        item("b", "480", 1, name="Acme", text="Deposit refund"),
    ]
    assert matched(ours, []) == set()
    assert matched([ours[0], ours[1]._replace(text="")], []) == {"a+b="}

import pytest

from recon_dagster.matching import match
from recon_dagster_tests.matching.test_examples import item, matched


@pytest.mark.parametrize(
    ("booked", "printed", "kind"),
    [
        ("Rent March", "RENT APRIL", "months"),
        ("Miete 03/2025", "MIETE APRIL", "months"),
        ("Rent March T-48213", "T-48213 RENT MAY", "months"),
        ("Rent Mar26", "RENT APR26", "months"),
        ("Rent Mar-25", "RENT MAR26", "years"),
        ("Rent Feb 26", "RENT MAR 26", "months"),
        ("Rent 2026-02", "RENT 2026-03", "months"),
        ("Rent 02/26", "RENT 03/26", "months"),
        ("Rent March 2025", "RENT MARCH 2026", "years"),
        ("Fee Q1 2025", "FEE Q1 2026", "years"),
        ("Wages w/e 20/02", "WAGES W/E 27/02", "weeks"),
        ("1st instalment", "2ND INSTALMENT", "instalments"),
        ("Rent flat 2A", "RENT FLAT 2B", "units"),
        ("Wages week 10", "WAGES WEEK 11", "weeks"),
        ("Fee quarter 1", "FEE Q2", "quarters"),
        ("Instalment 1 of 3", "INSTALMENT 2 OF 3", "instalments"),
        ("Rent flat 2", "RENT FLAT 3", "units"),
        ("Transfer to account 4471", "TRANSFER TO ACCOUNT 9920", "accounts"),
        ("Rent room 2", "RENT RM 3", "rooms"),
        ("Plot no. 14", "PLOT 15", "plot numbers"),
        ("Kamer 9 huur", "KAMER 10 HUUR", "kamer numbers"),
        ("Phase II", "PHASE III", "phase numbers"),
        ("Rent flat A", "RENT FLAT B", "flat numbers"),
        ("Van AB12CDE lease", "VAN XY65ZZT LEASE", "van numbers"),
        ("Insurance 2024/25", "INSURANCE 2025/26", "years"),
        ("Hire 1-15 March", "HIRE 16-31 MARCH", "days"),
        ("1st payment", "2ND PAYMENT", "payment numbers"),
        ("INV-4707", "CREDIT NOTE 4707", "references"),
        ("Loan note 2027 March", "LOAN NOTE 2027 APRIL", "months"),
        ("INV-8101", "CN-9202", "references"),
        ("Block C", "BLOCK D", "block numbers"),
        ("Policy 448123", "POLICY 559871", "policy numbers"),
        ("Box févr", "BOX MARS", "months"),
        ("Montage 20242390", "SVWZ+20242391", "references"),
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
        ("Acme", "Rent flat 02", "ACME RENT FLAT 2"),
        ("Acme", "Rent March 2025", "ACME RENT 2 APR 2026"),
        ("Acme", "Rent Mar26", "ACME RENT 02-APR-26"),
        ("Acme", "Loyer mars", "ACME RENT MAR"),
        ("Acme", "March INV-1001", "ACME INV-1001 PAID APRIL"),
        ("Acme", "Account 4471", "ACME ACCOUNT 99201234"),
        ("Acme", "Power June", "ACME DES:BILL PAY"),
        ("Acme", "Lunch 12/03", "ACME LUNCH 14/03"),
        ("Acme", "Lunch 12 Mar", "ACME LUNCH 14 MAR"),
        ("Acme", "Acme 12", "ACME 345"),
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


@pytest.mark.parametrize(
    ("entry", "line"),
    [
        (item("a", name="Acme", ref="Rent March"), item("x", name="ACME", ref="RENT APRIL")),
        (item("a", text="Acme Lets rent March"), item("x", name="ACME LETS RENT APRIL")),
        (item("a", text="Acme Lets INV-1001"), item("x", name="ACME LETS INV-1002")),
        (item("a", text="Rent Apr26 Sara Example"), item("x", text="RENT APR26 OWEN SAMPLE")),
    ],
)
def test_it_counts_in_any_field_and_is_no_reference(entry, line):
    assert matched([entry], [line]) == set()


@pytest.mark.parametrize(
    ("one", "other", "wrong", "right"),
    [
        (
            {"name": "Acme", "ref": "INV-1001"},
            {"name": "Acme", "ref": "INV-1002"},
            "ACME INV-1001 INV-1003",
            "ACME INV-1001 INV-100",
        ),
        (
            {"name": "Acme", "text": "Rent January"},
            {"name": "Acme", "text": "Rent February"},
            "ACME RENT MARCH",
            "ACME RENT JAN FEB",
        ),
        (
            {"name": "Acme", "text": "Rent January"},
            {"name": "Acme", "text": "Rent February"},
            "ACME RENT FEBRUARY MARCH",
            "ACME RENT",
        ),
        ({"name": "John Example"}, {"name": "Jane Example"}, "J EXAMPLE", "BULK PAYMENT"),
        (
            {"text": "Salary February", "batch": "B"},
            {"text": "Salary February", "batch": "B"},
            "PAYROLL MARCH",
            "PAYROLL FEB",
        ),
    ],
)
def test_a_sum_is_contradicted_as_a_pair_is(one, other, wrong, right):
    ours = [item("a", "60.13", **one), item("b", "40.22", **other)]
    assert matched(ours, [item("x", "100.35", text=wrong)]) == set()
    assert matched(ours, [item("x", "100.35", text=right)]) == {"a+b=x"}


@pytest.mark.parametrize("texts", [("MR J EXAMPLE", "MRS J EXAMPLE"), ("ACME RENT MARCH", "ACME RENT APRIL")])
def test_another_particular_is_no_reversal(texts):
    assert matched([], [item("x", "-200", text=texts[0]), item("y", "200", 1, text=texts[1])]) == set()


def test_the_text_says_what_a_bare_reference_is():
    ours = [item("a", name="Acme", ref="5515", text="Invoice 5515")]
    assert matched(ours, [item("x", name="ACME", text="ORDER 5515 INVOICE 5599")]) == set()

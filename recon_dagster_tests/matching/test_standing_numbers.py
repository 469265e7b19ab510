"""A policy's, tenant's or customer's number says who is paid, and not which payment it is."""

import pytest

from recon_dagster.matching import Rule, match
from recon_dagster.matching.turns import OTHER_TURN
from recon_dagster_tests.matching.test_examples import item, matched


def premiums(*days):
    return [item(id_, day=day, ref="POL-773321", name="Larch") for id_, day in zip("abc", days, strict=False)]


def collections(*days):
    return [item(id_, day=day, text="LARCH POL-773321") for id_, day in zip("xyz", days, strict=False)]


@pytest.mark.parametrize(
    ("booked", "collected", "right"), [((0, 31), (31, 60), "b=x"), ((11, 18), (4, 11), "a=y")]
)
def test_a_recurring_payment_skips_no_turn(booked, collected, right):
    outcome = match(premiums(*booked), collections(*collected))
    assert matched(premiums(*booked), collections(*collected)) == {right}
    assert [own.reason for own in outcome.suggestions] == [f"Same amount, but {OTHER_TURN}."]


def test_a_line_a_whole_turn_late_is_the_next_turns_unless_it_names_its_own():
    assert matched(premiums(0, 31), collections(0, 60)) == {"a=x"}
    march = item("a", ref="POL-773321", name="Larch", text="Premium March")
    assert matched([march], collections(60)) == set()
    assert matched([march], [item("x", day=60, text="LARCH POL-773321 MARCH")]) == {"a=x"}


def test_another_turn_within_a_tolerance_is_not_called_the_same_amount():
    rules = [Rule(name="less a fee", reference=True, tolerance=1, days=(0, 60))]
    march = item("a", amount="100", ref="POL-773321", name="Larch", text="Premium March")
    outcome = match([march], [item("x", amount="99.50", day=60, text="LARCH POL-773321")], rules)
    assert [own.reason for own in outcome.suggestions] == [f"Nearly the same amount, but {OTHER_TURN}."]


def test_a_turn_may_be_late():
    assert matched(premiums(0, 31), collections(0, 45)) == {"a=x", "b=y"}
    assert matched(premiums(0, 31, 61), collections(17, 48, 78)) == {"a=x", "b=y", "c=z"}


def test_a_rule_may_expect_each_turn_a_month_later():
    rules = [Rule(name="net 30", reference=True, days=(20, 25))]
    assert matched(premiums(0, 28), collections(30, 59), rules) == {"a=x", "b=y"}


@pytest.mark.parametrize(
    ("ref", "booked", "printed", "is_matched"),
    [
        ("A/C 6677881", "Bill 01/02/2025-28/02/2025", "A/C 6677881 01/03/2025-31/03/2025", False),
        ("", "Rent 01.02.-28.02.2025", "Rent 01.03. bis 31.03.2025", False),
        ("", "Rent 2025-01-15 to 2025-02-14", "RENT 15/02/25 - 14/03/25", False),
        ("", "Rent February", "RENT 03/01/2025-03/31/2025", False),
        ("", "Rent 2025-02-01 to 2025-02-28", "RENT 01/02/25-28/02/25", True),
        ("", "Rent February", "RENT 01.02.2025-28.02.2025", True),
        ("", "Electricity 1 Feb - 28 Feb", "1 JAN-31 JAN", False),
        ("", "15 Feb 2025 to 14 Mar 2025", "15-JAN-25 TO 14-FEB-25", False),
        ("", "1st February 2025 to 28th February 2025", "01/02/25-28/02/25", True),
        ("", "Cover 1 Jan 2024 to 31 Dec 2024", "COVER 01/01/25-31/12/25", False),
        ("", "Jan-Mar 2025", "MAR-MAY 2025", False),
        ("", "January to March", "JAN-MAR", True),
        ("AG-551209", "Instalment 4", "AG-551209 INST 5", False),
        ("V-8812345", "3. Rate", "V-8812345 4. RATE", False),
        ("123PA00045678 2511", "", "123PA00045678 2510", False),
        ("INV-6201 INV-6202", "", "INV-6201 INV-6203", False),
        ("INV-6201 INV-6202", "", "INV-6201 INV-62", True),
        ("LOAN-445566", "Loan repayment 14/36", "LOAN-445566 15/36", False),
        ("LOAN-445566", "Loan repayment 12/36", "LOAN-445566 13/36", False),
        ("LOAN-445566", "Loan repayment 03/14", "LOAN-445566 03/15 13/03", True),
        ("INV-5203", "Instalment 1 of 3", "INV-5203 instalment 2 of 3", False),
        ("INV-5203", "First instalment", "INV-5203 FINAL INSTALMENT", False),
        ("INV-5203", "Final instalment", "INV-5203 INSTALMENT 3", True),
        ("INV-5203", "Part 1 of 3", "INV-5203 1 OF 3", True),
        ("RE-10816", "Kundennr 41177", "Kundennr 41177 Rechnung 10817", False),
        ("RE-2025-0816", "Kundennr 41177", "KD-NR 41177 RG-NR 2025-0817", False),
        ("INV-10816", "", "Invoice No. 204", False),
        ("5714", "Order PO-99812", "PO-99812 INV 5715", False),
        ("RE-10816", "Kundennr 41177", "Kundennr 41177 Rechnung 10816", True),
        ("JV-20", "Kundennr 41177", "Kundennr 41177 Rechnung 10816", True),
    ],
)
def test_the_rest_of_the_text_says_which_payment_it_is(ref, booked, printed, is_matched):
    found = matched([item("a", ref=ref, name="Elm", text=booked)], [item("x", name="ELM", text=printed)])
    assert found == ({"a=x"} if is_matched else set())


@pytest.mark.parametrize(
    ("refs", "texts", "printed", "wrongly"),
    [
        (("INV-7001", "INV-7002"), ("", ""), "Invoices 7001 and 7002", "Invoices 7001 and 7003"),
        (("C-44520",) * 2, ("Invoice 7001", "Invoice 7002"), "C-44520 7001 7002", "C-44520 7001 7003"),
        (("CT-330046",) * 2, ("January", "February"), "CT-330046 JAN FEB", "CT-330046 FEB MAR"),
    ],
)
def test_a_sum_must_be_of_all_that_its_line_lists(refs, texts, printed, wrongly):
    ours = [item("a", "300", 0, refs[0], "Elm", texts[0]), item("b", "450.50", 0, refs[1], "Elm", texts[1])]
    assert matched(ours, [item("x", "750.50", name="ELM", text=printed)]) == {"a+b=x"}
    assert matched(ours, [item("x", "750.50", name="ELM", text=wrongly)]) == set()


@pytest.mark.parametrize(
    ("name", "first", "second", "is_cancelled"),
    [
        ("", "CASH DEPOSIT", "CHEQUE 100245 RETURNED UNPAID", False),
        ("", "ACCOUNT FEE", "DIRECT DEBIT RETURNED", False),
        ("", "CASH WITHDRAWAL", "CARD PAYMENT REVERSAL", False),
        ("", "DD ZENITH", "DIRECT DEBIT RETURNED UNPAID", True),
        ("", "ACCOUNT FEE", "ACCOUNT FEE REVERSAL", True),
        ("", "CASH DEPOSIT", "CORRECTION", True),
        ("Ivy Brown", "TEN-88231 Rent March", "TEN-88231 Deposit returned", False),
        ("Elm", "CUST 44520 Deposit", "CUST 44520 Commission", False),
        ("Ivy Brown", "TEN-88231 Rent March", "TEN-88231 Returned, refer to payer", True),
        ("Rev Ivy Brown", "Goods", "Services", False),
        ("Elm", "INV-4711 Chairs", "INV-4711 Damaged", True),
    ],
)
def test_two_movements_do_not_cancel(name, first, second, is_cancelled):
    theirs = [item("x", name=name, text=first), item("y", "-100", 2, name=name, text=second)]
    assert matched([], theirs) == ({"=x+y"} if is_cancelled else set())

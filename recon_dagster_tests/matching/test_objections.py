"""Equal amounts that something speaks against are suggestions, and their innocent twins still match."""

from decimal import Decimal

import pytest

from recon_dagster.matching import Detail, Rule, match
from recon_dagster_tests.matching.test_examples import item, matched

RUN = [
    item("a", "-300.10", ref="INV-7001", name="Elm Trading", batch="RUN-0041"),
    item("b", "-199.95", ref="INV-7002", name="Fir Supplies", batch="RUN-0041"),
]
INVOICE = item("a", ref="INV-10231", name="Alder Joinery Ltd")


def batch(*details):
    return [item("x", "-500.05", details=tuple(Detail(Decimal(a), (ref,), name) for a, ref, name in details))]


def assert_only_suggested(ours, theirs, reason):
    outcome = match(ours, theirs)
    assert not outcome.matches
    assert reason in outcome.suggestions[0].reason


@pytest.mark.parametrize(
    "details",
    [
        [("-300.10", "INV-8855", "Yew Casino"), ("-199.95", "INV-7002", "Fir Supplies")],
        [("-300.00", "INV-7001", "Elm Trading"), ("-200.05", "INV-7002", "Fir Supplies")],
        [("-250.10", "INV-7001", "Elm Trading"), ("-199.95", "", "Fir Supplies"), ("-50", "", "Yew Casino")],
    ],
)
def test_a_batch_must_hold_our_payments(details):
    assert_only_suggested(RUN, batch(*details), "inside the batch")


def test_a_batch_may_pay_several_invoices_at_once_or_be_booked_as_one():
    theirs = batch(("-300.10", "", "Elm Trading"), ("-199.95", "", "Fir Supplies"))
    ours = [RUN[0], RUN[1]._replace(amount=Decimal(-100)), item("c", "-99.95", name="Fir Supplies")]
    assert matched(ours, theirs) == {"a+b+c=x"}
    assert matched([item("a", "-500.05", name="Payment run")], theirs) == {"a=x"}
    assert matched([item("a", "-500.05", name="Yew Casino")], theirs) == set()


@pytest.mark.parametrize(
    "text", ["CEDAR MOTORS LTD", "CHQ 100299", "OVERDRAFT INTEREST", "CASH WITHDRAWAL", "BACS RUN-0042"]
)
def test_a_total_needs_a_line_that_reads_like_a_run(text):
    assert_only_suggested(RUN, [item("x", "-500.05", text=text)], "2 items add up")
    assert matched([*RUN, item("c", "-71.13")], [item("x", "-500.05", text=text)]) == set()


@pytest.mark.parametrize("text", ["", "TRANSFER", "BACS RUN-0041", "BULK 2 ITEMS", "INV-7001 INV-7002"])
def test_a_line_that_reads_like_a_run_matches_its_total(text):
    assert matched(RUN, [item("x", "-500.05", text=text)]) == {"a+b=x"}


def test_a_group_rule_of_ones_own_takes_any_wording():
    rule = Rule(name="runs", group_ours="batch")
    assert matched(RUN, [item("x", "-500.05", text="EXAMPLEPAY")], [rule]) == {"a+b=x"}


@pytest.mark.parametrize(
    ("ours", "theirs", "reason"),
    [
        (INVOICE, item("x", text="CEDAR MOTORS INV-10231"), "names differ"),
        (item("a", ref="4471", name="Alder"), item("x", text="CARD PURCHASE MEGAMART 4471"), "names differ"),
        (INVOICE, item("x", text="ALDER JOINERY CN-10231"), "references differ"),
        (item("a", ref="INV-10231A"), item("x", text="INV-10231B"), "references differ"),
        (item("a", name="Elm Lettings Unit 12"), item("x", text="ELM LETTINGS UNIT 14"), "names differ"),
        (INVOICE._replace(iban="NL00EXMP01"), INVOICE._replace(iban="NL00EXMP02"), "IBANs differ"),
    ],
)
def test_a_shared_number_does_not_outweigh_a_contradiction(ours, theirs, reason):
    assert_only_suggested([ours], [theirs], reason)


def test_the_end_of_a_card_number_is_no_reference():
    assert matched([item("a", ref="4471")], [item("x", day=70, text="CARD XXXX4471")]) == set()


def test_references_decide_in_files_whose_names_never_agree():
    names = ("Alder", "Birch", "Cedar", "Larch")
    ours = [item(name, f"{n}1", ref=f"ORD-500{n}", name=name) for n, name in enumerate(names)]
    theirs = [item(name, f"{n}1", text=f"{name[::-1]} ORD-500{n}") for n, name in enumerate(names)]
    assert len(matched(ours, theirs)) == 4


def test_a_fee_for_a_returned_item_cancels_nothing():
    deposit = item("x", text="CHEQUE DEPOSIT")
    assert matched([], [deposit, item("y", "-100", 1, text="RETURNED ITEM FEE")]) == set()
    assert matched([], [deposit, item("y", "-100", 1, text="RETURNED ITEM")]) == {"=x+y"}

"""One amount on one day is not enough where the two lines tell of different ways of paying."""

import pytest

from recon_dagster.matching import match
from recon_dagster_tests.matching.test_examples import item, matched


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"name": "Larch Ltd"}, "CASH WITHDRAWAL"),
        ({"text": "Larch Ltd"}, "DIRECT DEBIT RETURNED"),
        ({"text": "Cheque 000101"}, "CARD PAYMENT"),
        ({"ref": "CHQ 000101"}, "STANDING ORDER"),
        ({"text": "Transfer to savings"}, "TRANSFER TO CREDIT CARD"),
        ({"text": "Cash deposit"}, "DIRECT DEBIT RETURNED"),
        ({"text": "Cheque 000101 Larch Ltd"}, "DIRECT DEBIT LARCH LTD"),
        ({"text": "Cheque Larch Ltd"}, "DD LARCH LTD"),
        ({"text": "Cash takings"}, "CHEQUE PAID IN"),
        ({"text": "Cheque to Larch Ltd"}, "RETURNED CHEQUE LARCH LTD"),
        ({"name": "Larch Ltd"}, "UNPAID DIRECT DEBIT LARCH LTD"),
        ({"text": "Payment to card ending 4411"}, "PAYMENT TO CARD ENDING 9032"),
        ({"name": "Larch", "text": "Card xxxx4411"}, "LARCH CARD ****9032"),
    ],
)
def test_they_are_only_suggested(ours, theirs):
    outcome = match([item("a", **ours)], [item("x", text=theirs)])
    assert not outcome.matches and len(outcome.suggestions) == 1


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"name": "Larch Ltd"}, "CARD PAYMENT"),
        ({"name": "Larch Ltd"}, "CHEQUE 000101"),
        ({"text": "Petty cash"}, "CASH WITHDRAWAL"),
        ({"name": "Larch Ltd", "text": "Bounced"}, "LARCH LTD UNPAID CHEQUE"),
        ({"text": "Amex"}, "TRANSFER TO CREDIT CARD"),
        ({"text": "Larch standing order"}, "DIRECT DEBIT LARCH"),
        ({"name": "Larch", "text": "Credit card payment"}, "DIRECT DEBIT LARCH"),
        ({"text": "Cheque for INV-4471"}, "DIRECT DEBIT INV-4471"),
    ],
)
def test_the_harmless_twins_match(ours, theirs):
    assert matched([item("a", **ours)], [item("x", text=theirs)]) == {"a=x"}


def test_books_may_call_every_payment_a_cheque():
    names = list(enumerate(("Alder", "Birch", "Cedar", "Larch", "Rowan", "Willow"), 1))
    ours = [item(f"a{n}", amount=f"{n}1.37", name=name, text="Cheque") for n, name in names]
    theirs = [item(f"x{n}", amount=f"{n}1.37", text=f"DIRECT DEBIT {name}") for n, name in names]
    assert len(matched(ours, theirs)) == len(names)

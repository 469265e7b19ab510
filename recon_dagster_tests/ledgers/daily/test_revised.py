"""What later files take back, and what only the files say, reaches the stored account."""

import pytest

from recon_dagster_tests.ledgers.files import IBAN, mt940, paid, table

A, B = (paid(3 + n, amount, f"INV-100{n}") for n, amount in enumerate(("10.00", "-25.50")))
HEADER = "Date,Amount,Reference,Transaction ID,Status,Balance\n"
FIRST = "2025-03-03,10.00,INV-1000,A1,Posted,110.00\n"


@pytest.mark.parametrize(
    "later",
    [
        f"{HEADER}2025-03-04,-25.50,INV-1001,A2,Void,\n2025-03-05,300.00,INV-1002,A3,Posted,410.00\n",
        f"Period: 2025-03-01 to 2025-03-05\n{HEADER}{FIRST}",
    ],
)
def test_a_withdrawn_entry_leaves_its_match_and_the_balance(books, later):
    books.deliver(table([A, B]), f"{HEADER}{FIRST}2025-03-04,-25.50,INV-1001,A2,Posted,84.50\n")
    assert books.verdict == "agrees"
    books.deliver(theirs=later)
    assert books.verdict == "held"
    books.answer("withdrawn")
    assert B.amount in books.open_amounts and "gap" not in books.kinds
    assert books.column("SELECT opening FROM ledgers_sides WHERE side = 'theirs'") == [100]


def test_directions_and_the_payees_iban_are_stored(books):
    ours = f"Date,Money in,Money out,Payee IBAN\n2025-03-04,25.50,,{IBAN}\n"
    books.deliver(ours, mt940([B._replace(name="/IBAN/NL00EXMP0000009999/NAME/Elm")]))
    assert books.verdict == "held"
    books.define('signs = "mirrored"')
    books.settle()
    assert books.open_amounts == [B.amount, B.amount]


def test_an_undated_balance_is_what_the_answer_says(books):
    books.deliver(table([A, B]), f"Balance: 84.50\n{table([A, B])}")
    assert books.verdict == "held"
    books.answer("closing")
    assert books.column("SELECT closing FROM ledgers_sides WHERE side = 'theirs'") == [84.5]


def test_equal_entries_that_were_paid_again_count_twice(books):
    fares = [paid(4, "-2")] * 2
    books.deliver(table([A, *fares, *fares]), table([A, *fares]))
    books.deliver(theirs=table(fares))
    assert books.verdict == "held"
    books.answer("paid_again")
    assert books.column("SELECT count(*) FROM ledgers_items WHERE side = 'theirs'") == [5]


def test_a_late_statement_shows_that_two_equal_ones_were_both_real(books):
    up, down = [paid(3, "20"), paid(3, "30")], [paid(3, "-45"), paid(3, "-5")]
    books.deliver(table([*up, *down, *up]), mt940(up, 100, 1))
    books.deliver(theirs=mt940(up, 100, 3))
    books.deliver(theirs=mt940(down, 150, 2))
    assert books.column("SELECT count(*) FROM ledgers_items WHERE side = 'theirs'") == [6]

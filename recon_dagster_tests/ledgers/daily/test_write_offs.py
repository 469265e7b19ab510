from recon_dagster.engine.cases.write_off_batches import export
from recon_dagster.ledgers.findings import item_cause
from recon_dagster.ledgers.models import Side
from recon_dagster_tests.ledgers.files import mt940, paid, table

RENT = paid(3, "-800", "RENT-0301", "Alder Estates")
CHARGE, INTEREST = paid(4, "-12.50", "CHG-0304", "Example Bank"), paid(5, "3.10", "INT-0305", "Example Bank")
CHEQUE = paid(3, "-420", "CHQ-100244", "Larch Cleaning")


def test_write_offs_bring_the_books_to_the_bank_and_one_that_they_show_is_not_asked_about(books, travel):
    travel("2025-04-01 12:00")
    books.configure(
        '[casebook]\nwrite_off_accounts = [{ workflow = "ledgers", account = "B", loss = "L", gain = "G" }]'
    )
    books.deliver(
        table([RENT, CHEQUE, paid(6, "1", "X-1", "Elm")]),
        mt940([RENT, CHARGE, INTEREST, paid(6, "1", "X-1", "Elm")]),
    )
    for case in books.cases():
        books.decide(case["id"], "write_off")
    books.settle()
    lines = {f"{line.amount:.2f}": line for line in export(books.workspace, "ada").lines}
    assert {amount: (line.debit_account, line.credit_account) for amount, line in lines.items()} == {
        "12.50": ("L", "B"),
        "3.10": ("B", "G"),
        "420.00": ("B", "G"),
    }
    assert books.verdict == "differs"

    # The charge is booked from its write-off, and the interest by someone who did not know of one.
    books.deliver(ours=table([paid(20, "-12.50", lines["12.50"].line_id, "Example Bank"), INTEREST]))
    if charge := books.ids("12.50"):
        books.do("match", *charge)
        books.settle()
    asked = [case["subject"] for case in books.cases() if case["kind"] == "write_off_lapsed"]
    assert asked == [f"Write-off {lines['3.10'].line_id}"]
    assert books.column("SELECT amount FROM write_off_lines WHERE state = 'kept'") == [12.5]


def test_each_months_fee_has_one_cause_and_a_strangers_debit_another():
    fees = {
        item_cause(Side.THEIRS, -12, "", f"BANK CHARGES FOR {month} 2025") for month in ("MARCH", "APRIL")
    }
    assert fees == {"payment_only_in_theirs (bank charges for)"}
    assert item_cause(Side.THEIRS, -12, "Quillpay Ltd", "BANK CHARGES FOR MAY 2025") not in fees
    assert item_cause(Side.THEIRS, 12, "", "BANK CHARGES FOR MAY 2025") not in fees

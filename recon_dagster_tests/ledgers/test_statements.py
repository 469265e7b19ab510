"""What counts of all that a side has sent, and which account it belongs to."""

import pytest

from recon_dagster_tests.ledgers.files import FORMATS, IBAN, camt, check, kinds, mt940, ofx, paid, table

A, B, C, D = (
    paid(3 + n, amount, f"INV-100{n}") for n, amount in enumerate(("10.00", "-25.50", "300.00", "4.75"))
)
OURS = table([A, B, C, D])
OTHER = "NL00EXMP0000009999"


@pytest.mark.parametrize("write", FORMATS)
def test_statements_sent_twice_overlapping_or_out_of_order_count_once(tmp_path, write):
    first, last, middle = write([A, B]), write([C, D], opening=984.5), write([B, C], opening=1010)
    result = check(tmp_path, OURS, last, first, first, middle)
    assert result["agrees"] and len(result["matches"]) == 4
    assert [one["reason"] for one in result["set_aside"]["theirs"]] == ["sent again"] * 4


def test_one_statement_in_two_formats_counts_once(tmp_path):
    assert check(tmp_path, OURS, mt940([A, B, C, D]), camt([A, B, C, D]), ofx([A, B, C, D]))["agrees"]


def test_two_equal_payments_on_one_day_count_twice(tmp_path):
    rent = paid(3, "-50.00", name="Rent")
    pages = mt940([rent]), mt940([rent], opening=950, number=2)
    assert check(tmp_path, table([rent, rent]), *pages, pages[1])["agrees"]
    assert check(tmp_path, table([rent, rent, B]), table([rent, rent]), table([rent, rent, B]))["agrees"]
    assert check(tmp_path, table([rent]), *pages)["unmatched"]["theirs"]


@pytest.mark.parametrize("write", FORMATS)
def test_a_missing_statement_is_a_gap(tmp_path, write):
    result = check(tmp_path, table([A, C, D]), write([A]), write([C, D], opening=984.5))
    assert [(fault["kind"], fault["amount"]) for fault in result["faults"]] == [("gap", "-25.5")]
    assert len(result["matches"]) == 3 and not result["agrees"]


def test_a_wrong_sum_a_missing_page_and_a_skipped_number_do_not_agree(tmp_path):
    whole = mt940([A, B, C, D])
    assert kinds(check(tmp_path, OURS, whole.replace("1289,25", "1289,26")), "faults") == ["wrong_sum"]
    assert kinds(check(tmp_path, OURS, whole.replace(":62F:", ":62M:")), "faults") == ["gap"]
    skipping = check(tmp_path, OURS, mt940([A, B]), mt940([C, D], opening=984.5, number=3))
    assert kinds(skipping) == ["skipped_statement_number"]


def test_what_an_overlap_leaves_in_doubt_is_asked(tmp_path):
    coffee = paid(4, "-3.00")
    result = check(tmp_path, table([A, coffee, C]), table([A, coffee]), table([coffee, C]))
    assert kinds(result) == ["sent_or_paid_again"]
    assert kinds(check(tmp_path, OURS, table([A, B, C]), table([A, C, D]))) == ["vanished_entry"]


def test_different_opening_balances_do_not_agree(tmp_path):
    books = "Date,Debit,Credit,Balance\n2025-03-03,10,,{}\n2025-03-04,,25.50,{}\n"
    result = check(tmp_path, books.format(1010, 984.5), mt940([A, B]))
    assert result["agrees"] and result["mirrored"] and "mirrored" in result["notes"][0]
    assert kinds(check(tmp_path, books.format(1011, 985.5), mt940([A, B])), "faults") == ["openings_differ"]


def books(*accounts, currency="EUR"):
    rows = (f"{p.day},{p.amount},{account},{currency}\n" for p, account in zip((A, B), accounts, strict=True))
    return "Date,Amount,Account,Currency\n" + "".join(rows)


def test_entries_of_different_accounts_or_currencies_never_match(tmp_path):
    two = mt940([A]) + mt940([B], account=OTHER)
    assert check(tmp_path, books(IBAN, OTHER), two)["agrees"]
    for ours, theirs in (
        (books(OTHER, IBAN), two),
        (books(OTHER, OTHER), mt940([A, B])),
        (books(IBAN, IBAN, currency="USD"), mt940([A, B])),
        (table([A, B]), two),
    ):
        result = check(tmp_path, ours, theirs)
        assert not result["matches"] and result["unmatched"] == {"ours": [1, 2], "theirs": [1, 2]}


def test_names_for_one_account(tmp_path):
    assert "taken to be" in check(tmp_path, books("1200", "1200"), mt940([A, B]))["notes"][0]
    assert check(tmp_path, books("nl00 exmp 0000 0012 00", IBAN), mt940([A, B], account=f"{IBAN} EUR"))[
        "agrees"
    ]
    doubted = check(tmp_path, books("51200000", "51200000"), mt940([A, B]))
    assert (kinds(doubted), len(doubted["matches"]), doubted["agrees"]) == (["which_account"], 2, False)
    two = mt940([A]) + mt940([B], account=OTHER)
    assert kinds(check(tmp_path, books("1200", "1300"), two)) == ["which_account"] * 2
    definition = f'ignore_accounts = ["1300", "{OTHER}"]\n[accounts.main]\nnames = ["1200", "{IBAN}"]'
    result = check(tmp_path, books("1200", "1300"), two, definition=definition)
    assert result["agrees"] and result["set_aside"]["ours"][0]["reason"] == "account left out"


def test_nothing_agrees_where_nothing_was_compared(tmp_path):
    assert kinds(check(tmp_path, table([]), table([])), "faults") == ["nothing_compared"]


@pytest.mark.parametrize("write", [mt940, camt])
def test_entries_that_cancel_out_count_once_when_an_export_extends_them(tmp_path, write):
    undone = [A, A._replace(amount=-A.amount)]
    result = check(tmp_path, table([*undone, B]), write(undone), write([*undone, B]))
    assert result["agrees"] and len(result["set_aside"]["theirs"]) == 2


@pytest.mark.parametrize("write", [camt, ofx])
def test_downloads_during_a_day_in_any_order(tmp_path, write):
    rent, fee = paid(3, "-50.00", name="Rent"), paid(3, "-2.00", name="Fee")
    assert check(tmp_path, table([A, rent, fee]), write([A, rent, fee]), write([A, rent]))["agrees"]
    assert check(tmp_path, table([A, rent, rent]), write([A, rent]), write([rent], opening=960))["agrees"]

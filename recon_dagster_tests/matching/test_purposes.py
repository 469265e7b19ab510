import pytest

from recon_dagster.matching import Pairing, Rule, find_patterns, match
from recon_dagster_tests.matching.test_examples import item, matched

PAYEES = ("Alder", "Birch", "Cedar", "Damson", "Elder", "Fir", "Gorse", "Hazel", "Ivy", "Juniper")
BOUGHT = (
    "Chairs",
    "Boiler",
    "Pallets",
    "Signage",
    "Widgets",
    "Ladders",
    "Cables",
    "Gravel",
    "Toner",
    "Tiles",
)
TOWNS = ("LEEDS", "YORK", "BATH", "HULL", "DERBY", "TRURO", "WELLS", "RIPON", "LUTON", "DOVER")


@pytest.mark.parametrize(
    ("booked", "printed"),
    [
        ("VAT", "PAYE"),
        ("Salary", "EXPENSES"),
        ("Rent", "INSURANCE"),
        ("Rent garage", "RENT OFFICE"),
        ("Isla tuition", "FREYA TUITION"),
        ("Bathroom job", "KITCHEN JOB"),
        ("Zzalpha", "ZZOMEGA"),
        ("Umsatzsteuer", "LOHNSTEUER"),
        ("Rent", "SERVICE CHARGE"),
        ("Rent", "DEPOSIT"),
        ("March rent", "MARCH DEPOSIT"),
        ("Kitchen deposit", "KITCHEN FINAL BALANCE"),
        ("Monthly subscription", "ANNUAL SUBSCRIPTION"),
        ("Van insurance", "CAR INSURANCE"),
        ("Employer pension", "EMPLOYEE PENSION"),
        ("Loan", "LOAN INTEREST"),
        ("VAT 4400123", "PAYE 4400123"),
    ],
)
def test_another_description_of_one_payee_is_a_suggestion(booked, printed):
    entries = [item("a", name="Acme", text=booked), item("a", name="Acme", ref=booked)]
    lines = [item("x", name="ACME", text=printed), item("x", text=f"BACS ACME LTD {printed}")]
    for entry in entries:
        for line in lines:
            outcome = match([entry], [line])
            assert not outcome.matches, (entry, line)
            assert "the descriptions differ" in outcome.suggestions[0].reason
        assert matched([entry], [item("x", name="ACME", text=booked.upper())]) == {"a=x"}


@pytest.mark.parametrize(
    ("booked", "printed"),
    [
        ("", "ACME LTD CHAIRS"),
        ("Chairs", "ACME LTD FASTER PAYMENT THANK YOU"),
        ("Goods", "ACME LTD CHAIRS"),
        ("Garden chairs", "ACME LTD CHAIRS"),
        ("Chair", "ACME LTD CHAIRS AND TABLES"),
        ("Installation", "ACME LTD INSTALLAT"),
        ("Salary", "ACME LTD WAGES"),
        ("Salary", "ACME LTD DIRECT DEPOSIT"),
        ("Delivery", "ACME LTD DELIVERIES"),
        ("Rent", "ACME LTD MONTHLY RENT"),
        ("Chairs", "ACME LTD KUNDE 4711234"),
        ("Chairs", "ACME STORES"),
        ("Chairs", "CARD PAYMENT ACME LTD LEEDS"),
        ("Chairs", "ACME 3297 LEEDS"),
        ("Broadband", "ACME LTD ZZNET DDR"),
        ("Chairs INV-1001", "ACME LTD FURNISHINGS INV-1001"),
    ],
)
def test_descriptions_that_can_be_of_one_payment_match(booked, printed):
    assert matched([item("a", name="Acme", text=booked)], [item("x", text=printed)]) == {"a=x"}


def test_a_direct_debit_may_still_name_another_purpose():
    assert matched([item("a", name="Acme", text="VAT")], [item("x", text="ACME LTD PAYE DDR")]) == set()


def matched_payees(booked, printed, signs="-" * 10):
    """Each payee has an amount of its own."""
    ours, theirs = (
        [item(PAYEES[n], f"{signs[n]}{n}1", name=PAYEES[n], text=text) for n, text in enumerate(texts)]
        for texts in (booked, printed)
    )
    return {found.ours[0] for found in match(ours, theirs).matches}


def test_a_bank_that_adds_its_own_words_as_a_habit_does_not_excuse_the_books_words():
    assert matched_payees(BOUGHT, TOWNS) == set(PAYEES)
    assert matched_payees(BOUGHT, [*BOUGHT[:9], TOWNS[9]]) == set(PAYEES[:9])
    assert matched_payees(BOUGHT, [*TOWNS[:9], BOUGHT[0]]) == set(PAYEES[:9])


def test_payers_own_wording_is_a_habit_of_receipts_alone():
    assert matched_payees(BOUGHT, (*BOUGHT[1:], BOUGHT[0]), "+" * 9 + "-") == set(PAYEES[:9])


def test_a_description_picks_one_of_two_equal_payments():
    ours = [item("a", name="Acme", text="VAT"), item("b", name="Acme", text="PAYE")]
    theirs = [item("x", name="ACME", text="PAYE"), item("y", name="ACME", text="VAT")]
    assert matched(ours, theirs) == {"a=y", "b=x"}


def test_no_habit_of_unknown_words_excuses_two_things_of_one_kind():
    assert matched_payees([*BOUGHT[:9], "Rent garage"], [*TOWNS[:9], "RENT OFFICE"]) == set(PAYEES[:9])


def test_a_word_that_the_bank_keeps_adding_passes_unless_it_is_a_purpose():
    assert matched_payees(BOUGHT[:3], ["OURSELVES"] * 3) == set(PAYEES[:3])
    assert matched_payees(BOUGHT, [*BOUGHT[:7], *["PAYE"] * 3]) == set(PAYEES[:7])


def test_what_the_books_say_of_many_payees_still_counts():
    assert matched_payees(["Timber"] * 10, [*[""] * 9, "CLEANING"]) == set(PAYEES[:9])


def test_a_sum_must_fit_the_description_of_each_item():
    ours = [item("a", "100.35", name="Acme", text="VAT")]
    theirs = [item("x", "60.13", name="ACME", text="VAT"), item("y", "40.22", name="ACME", text="PAYE")]
    outcome = match(ours, theirs)
    assert not outcome.matches
    assert outcome.suggestions[0].theirs == ("x", "y")
    assert matched(ours, [theirs[0], theirs[1]._replace(text="")]) == {"a=x+y"}


def test_a_sum_under_one_account_number_must_fit_them_too():
    ours = [item("a", "100.35", name="Acme", text="VAT 4400123")]
    first = item("x", "60.13", name="ACME", text="VAT 4400123")
    assert matched(ours, [first, item("y", "40.22", name="ACME", text="PAYE 4400123")]) == set()
    assert matched(ours, [first, item("y", "40.22", name="ACME", text="4400123")]) == {"a=x+y"}


def test_a_total_must_fit_the_description_of_one_item():
    ours = [item("a", "60.13", name="Alder", text="Timber"), item("b", "40.22", name="Birch", text="Gravel")]
    assert matched(ours, [item("x", "100.35", text="BULK PAYROLL")]) == set()
    assert matched(ours, [item("x", "100.35", text="BULK ZZPAY")]) == {"a+b=x"}


@pytest.mark.parametrize("texts", [("Deposit received", "Cleaning"), ("Sales invoice", "Purchase invoice")])
def test_two_entries_that_say_different_things_do_not_cancel(texts):
    ours = [item("a", "800", name="Acme", text=texts[0]), item("b", "-800", 1, name="Acme", text=texts[1])]
    assert matched(ours, []) == set()


@pytest.mark.parametrize(
    ("booked", "printed"), [("VAT", "PAYE"), ("Rent March", "RENT APRIL"), ("INV-1001", "INV-1002")]
)
def test_a_payees_other_name_excuses_nothing_else(booked, printed):
    rules = [Rule(name="alias", payee="Acme", narrative="ZZCORP")]
    ours = [item("a", name="Acme", text=booked)]
    assert matched(ours, [item("x", text=f"ZZCORP {printed}")], rules) == set()
    assert matched(ours, [item("x", text=f"ZZCORP {booked}")], rules) == {"a=x"}


def test_a_standing_text_that_people_accept_is_offered_as_a_rule():
    ours = [item(id_, day=30 * n, name="Acme", text="Premises") for n, id_ in enumerate("abc")]
    theirs = [item(id_, day=30 * n, name="ACME", text="TENANCY") for n, id_ in enumerate("xyz")]
    assert matched(ours, theirs) == set()
    kept = [Pairing(("a",), ("x",)), Pairing(("b",), ("y",))]
    (pattern,) = find_patterns(ours, theirs, kept)
    assert matched(ours, theirs, [pattern.rule]) == {"a=x", "b=y", "c=z"}
    assert not find_patterns(ours, [line._replace(text="") for line in theirs], kept)


def test_a_name_field_may_add_what_our_entry_was_for():
    line = item("x", name="HMRC VAT")
    assert matched([item("a", name="HMRC", text="VAT")], [line]) == {"a=x"}
    assert matched([item("a", name="HMRC", text="PAYE")], [line]) == set()


def test_entries_under_one_account_number_cancel_only_if_they_say_the_same():
    rent = item("a", "-271", name="Acme", ref="ACC-310044", text="Rent")
    back = rent._replace(id="b", amount=-rent.amount)
    assert matched([rent, back], []) == {"a+b="}
    assert matched([rent, back._replace(text="Insurance claim")], []) == set()
    assert matched([rent._replace(text="INV-1001"), back._replace(text="INV-1002")], []) == set()
    assert matched([rent._replace(iban="XX01"), back._replace(iban="XX02")], []) == set()


def test_two_letters_tell_texts_of_one_kind_apart():
    ours = [item("a", name="Acme", text="Miete DG")]
    assert matched(ours, [item("x", name="ACME", text="MIETE EG")]) == set()
    assert matched(ours, [item("x", name="ACME", text="DG MIETE FP")]) == {"a=x"}


def test_a_name_guessed_from_a_narrative_does_not_hide_its_purpose():
    names = [f"{payee} {town.title()}ley" for payee, town in zip(PAYEES, TOWNS, strict=True)]
    ours = [item(str(n), f"{n}1", text=f"{name}, {BOUGHT[n]}") for n, name in enumerate(names)]
    theirs = [item(str(n), f"{n}1", text=f"{name.upper()} REF 7") for n, name in enumerate(names)]
    assert len(matched(ours, theirs)) == 10
    assert "0=0" not in matched(ours, [theirs[0]._replace(text=f"{theirs[0].text} RENT"), *theirs[1:]])

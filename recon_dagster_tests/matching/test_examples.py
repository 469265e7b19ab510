from datetime import date, timedelta
from decimal import Decimal

import pytest
from pydantic import ValidationError

from recon_dagster.core.errors import ReconError
from recon_dagster.matching import (
    DEFAULT_RULES,
    Detail,
    Item,
    Pairing,
    Rule,
    compare_signs,
    find_patterns,
    match,
    mirrored,
)

MONDAY = date(2025, 3, 3)


def item(id_, amount="100", day=0, ref="", name="", text="", currency="EUR", details=(), **fields):
    references = (ref,) if ref else ()
    return Item(
        id_, MONDAY + timedelta(day), Decimal(amount), currency, references, name, text, fields, details
    )


def matched(ours, theirs, rules=DEFAULT_RULES, **options):
    """Each match as its ids, such as `a+b=x`."""
    return {f"{'+'.join(m.ours)}={'+'.join(m.theirs)}" for m in match(ours, theirs, rules, **options).matches}


@pytest.mark.parametrize(
    ("reference", "narrative"),
    [
        ("INV-000123", "SEPA CT inv123 THANKS"),
        ("INV-000123", "ACME 123"),
        ("INV-004711", "/EREF/4711/REMI/"),
        ("INV-2025-00123", "PAYMENT INV202500123"),
        ("INV/2025/00123", "ACME INV 2025 00123"),
        ("000482", "CHEQUE 482 ACME"),
        ("2025/0105", "ACME 20250105"),
        ("RF18 00005206", "RF1800005206"),
        ("ORD-TR6DTYRT", "PAID TR6DTYRT"),
        ("po_7K2QX9", "PAYOUT 7k2qx9"),
    ],
)
def test_a_reference_picks_one_of_two_equal_invoices(reference, narrative):
    ours = [item("a", ref=reference, name="Acme Ltd"), item("b", ref="INV-000999", name="Acme Ltd")]
    assert matched(ours, [item("x", day=2, text=narrative)]) == {"a=x"}


def test_the_same_digits_in_other_groups_are_another_reference():
    ours = [item("a", ref="INV-12-345", name="Acme")]
    assert matched(ours, [item("x", text="ACME INV-123-45")]) == set()
    assert matched(ours, [item("x", text="ACME INV 12/345")]) == {"a=x"}


@pytest.mark.parametrize("narrative", ["ACME 2025", "ACME 03.03.2025", "ACME EUR 20.25", "ACME 20:25"])
def test_years_dates_and_amounts_are_not_references(narrative):
    ours = [item("a", ref="INV-2025", name="Acme"), item("b", ref="INV-2026", name="Acme")]
    assert matched(ours, [item("x", text=narrative)]) == set()


@pytest.mark.parametrize(
    ("theirs", "reason"),
    [
        (item("x", text="NORTHWIND FOODS"), "the names differ"),
        (item("x", text="ZENITH TRADING N.V."), "the names differ"),
        (item("x", name="Zenith", text="INV-1001"), "the names differ"),
        (item("x", text="NORTHWIND TRADING INV 1002"), "the references differ"),
        (item("x", text="NORTHWIND TRADING 1002"), "the references differ"),
        (item("x", text="NORTHWIND TRADING SI/2025/1003"), "the references differ"),
        (item("x", "98.50", text="NORTHWIND TRADING INV-1001"), "the amounts differ by 1.50"),
        (item("x", day=35, text="NORTHWIND TRADING"), "25 business days apart"),
    ],
)
def test_a_doubt_makes_a_suggestion(theirs, reason):
    outcome = match([item("a", ref="INV-1001", name="Northwind Trading")], [theirs])
    assert not outcome.matches
    assert reason in outcome.suggestions[0].reason


@pytest.mark.parametrize("habit", ["pago", "account 55512345"])
def test_what_every_entry_says_does_not_tie_strangers(habit):
    names = ("Alder", "Birch", "Cedar", "Larch", "Maple", "Rowan")
    ours = [item(name, f"{n}1", text=f"{habit} {name}") for n, name in enumerate(names)]
    strangers = item("a", text=f"{habit} 1 Acme"), item("x", text=f"{habit} 2 Zenith")
    assert matched([*ours, strangers[0]], [*ours, strangers[1]]) == {f"{name}={name}" for name in names}


def test_an_amount_alone_is_not_enough_where_strangers_share_amounts():
    ours, theirs = [item("a", name="Acme")], [item("x", text="TRANSFER")]
    assert matched(ours, theirs) == {"a=x"}
    for n, (one, other) in enumerate((("Alder", "Birch"), ("Cedar", "Larch"), ("Maple", "Rowan"))):
        ours.append(item(one, f"{n}1", name=one))
        theirs.append(item(other, f"{n}1", text=other))
    assert matched(ours, theirs) == set()
    assert matched(ours, theirs, [Rule(name="mine")]) == {"a=x"}


def test_a_late_payment_matches_by_name_only_if_its_amount_is_rare():
    ours, theirs = [item("a", name="Acme")], [item("x", day=10, text="ACME")]
    assert matched(ours, theirs) == {"a=x"}
    assert matched([*ours, item("b", day=-60, name="Acme")], theirs) == set()


def test_part_of_a_days_payments_matches_unless_the_amounts_are_round():
    ours = [item("a", "-110.13", name="Acme"), item("b", "-220.21", name="Zenith"), item("c", "-70.55")]
    assert matched(ours, [item("x", "-330.34", text="BULK")]) == {"a+b=x"}
    ours = [one._replace(amount=round(one.amount, -1)) for one in ours]
    assert matched(ours, [item("x", "-330", text="BULK")]) == set()


def test_a_returned_payment_that_is_made_again():
    texts = (("x", "-100", 0, ""), ("y", "100", 1, "RETURNED"), ("z", "-100", 2, ""))
    theirs = [item(id_, amount, day, text=f"{note} ACME INV1001") for id_, amount, day, note in texts]
    assert matched([item("a", "-100", ref="INV-1001", name="Acme")], theirs) == {"=x+y", "a=z"}


def test_another_currency_never_matches():
    assert matched([item("a", ref="INV-1001")], [item("x", ref="INV-1001", currency="USD")]) == set()


def test_one_payment_for_two_equal_invoices_is_left_to_a_person():
    outcome = match([item("a", name="Acme"), item("b", day=1, name="Acme")], [item("x", day=2, text="ACME")])
    assert not outcome.matches
    assert [suggestion.ours for suggestion in outcome.suggestions] == [("b",), ("a",)]


def test_twins_match_together_or_not_at_all():
    assert matched([item("a"), item("b")], [item("x"), item("y")]) == {"a+b=x+y"}
    assert matched([item("a"), item("b")], [item("x")]) == set()


def test_weekly_payments_pair_in_the_only_way_that_leaves_none_over():
    ours = [item("a", name="Acme"), item("b", day=7, name="Acme")]
    assert matched(ours, [item("x", day=7, text="ACME"), item("y", day=9, text="ACME")]) == {"a=x", "b=y"}


def test_a_tolerance_shows_its_difference():
    rule = Rule(name="fee", reference=True, percent=Decimal(2))
    ours = [item("a", ref="INV-1001"), item("b", ref="INV-1002")]
    (found,) = match(
        ours, [item("x", "98", text="INV1001"), item("y", "97.99", text="INV1002")], [rule]
    ).matches
    assert found == (("a",), ("x",), "fee", Decimal(-2))


def test_equal_fields_must_be_filled():
    rule = Rule(name="order", equal="order")
    ours, theirs = [item("a", order="k1"), item("b", "5")], [item("x", order="K1"), item("y", "5")]
    assert matched(ours, theirs, [rule]) == {"a=x"}


def test_days_are_counted_on_the_calendar_given():
    ours, theirs, rules = [item("a", day=4)], [item("x", day=7)], [Rule(name="next day", days=1)]
    assert matched(ours, theirs, rules) == {"a=x"}
    assert matched(ours, theirs, rules, calendar=date.toordinal) == set()


@pytest.mark.parametrize("tie", [{"batch": "R7"}, {"ref": "RUN-0007"}, {}])
def test_a_payment_run_matches_its_one_line(tie):
    ours = [item("a", "-10.10", name="Acme", **tie), item("b", "-20.25", name="Zenith", **tie)]
    assert matched(ours, [item("x", "-30.35", day=1, text="BACS BULK PAYMENT")]) == {"a+b=x"}


def test_details_match_a_batch():
    details = (Detail(Decimal(60), ("INV-1001",)), Detail(Decimal(40), name="ZENITH"))
    ours = [item("a", "60", ref="INV-1001"), item("b", "40", 1, name="Zenith"), item("c", "40", name="Acme")]
    assert matched(ours, [item("x", day=2, details=details)]) == {"a+b=x"}


def test_invoices_paid_together_and_part_payments():
    ours = [item("a", "60.10", name="Acme"), item("b", "40.15", name="Acme"), item("c", "75", ref="INV-1003")]
    theirs = [
        item("x", "100.25", text="ACME"),
        item("y", "50", text="INV1003"),
        item("z", "25", 20, text="1003"),
    ]
    assert matched(ours, theirs) == {"a+b=x", "c=y+z"}


def test_two_ways_to_add_up_are_suggestions():
    ours = [
        item(id_, amount, name="Acme") for id_, amount in zip("abcd", ("60", "40", "70", "30"), strict=True)
    ]
    outcome = match(ours, [item("x", text="ACME")])
    assert not outcome.matches
    assert {suggestion.ours for suggestion in outcome.suggestions} == {("a", "b"), ("c", "d")}


def test_a_reversal_cancels_on_its_own_side():
    theirs = [
        item("x", "-100", text="DD ZENITH"),
        item("y", day=2, text="RETURNED DD ZENITH"),
        item("z", text="ACME"),
    ]
    assert matched([], theirs) == {"=x+y"}


@pytest.mark.parametrize(
    ("booked", "reversed_", "is_cancelled"),
    [("INV-1001", "INV-1002", False), ("CHQ 000410", "CHQ 000411", False), ("JV-101", "JV-102", True)],
)
def test_a_reversal_may_have_a_number_of_its_own_but_not_another_documents(booked, reversed_, is_cancelled):
    ours = [item("a", name="Acme", ref=booked), item("b", "-100", 1, reversed_, "Acme", "Reversal")]
    assert matched(ours, []) == ({"a+b="} if is_cancelled else set())


def test_people_have_the_last_word():
    ours, theirs = [item("a"), item("b", "7")], [item("x"), item("y", "8")]
    gone = Pairing(("a",), ("withdrawn",))
    outcome = match(ours, theirs, kept=[Pairing(("b",), ("y",)), gone], broken=[Pairing(("a",), ("x",))])
    assert outcome == ([(("b",), ("y",), "by hand", 1)], [], (("a",), ("x",)), [gone])


def test_a_pattern_in_peoples_matches_becomes_a_rule():
    ours = [item(id_, f"{n}1", name="Blue Shop Ltd") for n, id_ in enumerate("abc")]
    theirs = [item(id_, f"{n}1", text=f"CARD {n}774 BLSHP*MKTP {n}K7") for n, id_ in enumerate("xyz")]
    kept = [Pairing(("a",), ("x",)), Pairing(("b",), ("y",))]
    assert not find_patterns(ours, theirs, kept[:1])
    (pattern,) = find_patterns(ours, theirs, kept)
    assert (pattern.rule.payee, pattern.rule.narrative) == ("Blue Shop Ltd", "BLSHP MKTP")
    assert matched(ours, theirs) == set()
    assert matched(ours, theirs, [pattern.rule]) == {"a=x", "b=y", "c=z"}


def test_signs():
    ours = [item("a", "10"), item("b", "-20")]
    assert compare_signs(ours, ours).mirrored is False
    assert compare_signs(ours, mirrored(ours)).mirrored is True
    assert compare_signs(ours, [item("x", "10"), item("y", "20")]).mirrored is None
    assert compare_signs(ours, []).mirrored is None


@pytest.mark.parametrize(
    "keys",
    [{"days": [3, 1]}, {"payee": "Acme"}, {"sums": 3}, {"reversals": True, "group_ours": "day"}, {"dayz": 1}],
)
def test_a_rule_that_makes_no_sense_is_refused(keys):
    with pytest.raises(ValidationError):
        Rule(name="mine", **keys)


def test_a_repeated_id_is_refused():
    with pytest.raises(ReconError, match="same id"):
        match([item("a"), item("a")], [])

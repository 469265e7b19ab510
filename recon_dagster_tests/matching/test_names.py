import pytest

from recon_dagster.matching import Rule, match
from recon_dagster_tests.matching.test_examples import item, matched

PAYEES = ("Alderney Surgeons", "Birchwood Kites", "Cedar Boatyard", "Larchmont Dyes", "Maplewood Toys")
THINGS = ("WIDGETS", "BOILER", "CHAIRS", "PALLETS", "SIGNAGE")


@pytest.mark.parametrize(
    ("name", "narrative"),
    [
        ("Müller & Söhne GmbH", "GUTSCHRIFT MUELLER UND SOEHNE"),
        ("Rüegg Bau AG", "GUTSCHRIFT RUEEGG BAU"),
        ("Société Fictive S.A.R.L.", "VIR SOCIETE FICTIVE"),
        ("Northwind International Trading Ltd", "BACS NORTHWIND INTERNAT 0042"),
        ("O'Brien Plumbing Ltd", "OBRIENPLUMBINGLTD"),
        ("Northwind Trading Ltd", "NORTHWIND TRDG"),
        ("Northwind Trading Ltd", "NORTHWNID TRADING"),
        ("Northwind Trading Ltd", "NORTHWIND TRAD"),
        ("Northwind Beekeepers Ltd", "NORTHWIND BEEKEEPE"),
        ("例子", "SEPA 例子"),
        ("Bäuerle Bau GmbH", "BAEUERLE BAU"),
        ("Vendor 17", "PAYMENT VENDOR 17"),
        ("Jane Example", "FPI EXAMPLE J"),
        ("Northwind Trading Ltd", "NORTHWIND DIRECT DEBIT"),
        ("Northwind", "NORTHWIND STORES 3297"),
        ("Northwind Trading S.A.", "NORTHWIND TRADING S"),
        ("Northwind Trading Ltd", "NORTHWIND TRADING LIMITED WIDGETS"),
        ("Northwind Trading", "NORTHWIND TRADING RENT MARCH"),
        ("Northwind Trading", "NORTHWIND TRADING 3 MAR"),
        ("Northwind Trading", "ZZPAY*NORTHWIND TRADING / WIDGETS"),
        ("Harebell Coffee Roasters", "HAREBELL COFFEE"),
        ("Northwind Trading", "PRLV NORTHWIND TRADING NORTHWIND TRADING"),
        ("BP", "DIRECT DEBIT BP"),
        ("Jane Example", "JANE Q EXAMPLE"),
        ("Thorne Books", "Thorne Books refreshments"),
        ("Thorne Books", "Zzgiro THORNE BOOKS Larkspur"),
        ("Jan de Voorbeeld", "J.M. de Voorbeeld"),
        ("Hans-Peter Muster", "MUSTER, HANS-PETER"),
        ("John A Example", "JOHN EXAMPLE"),
        ("Jane Example", "CARD PAYMENT TO JANE EXAMPLE SHEFFIELD GB"),
        ("Apotheke Alpenland", "ZETTLE_*APOTHEKE ALPEN//MUENCHEN"),
        ("Northwind Security Systems", "NORTHWIND SECURITY DES:EPAY ID:1"),
        ("Hoveniers Voorbeeld", "HOVENIERS VOORBEELD V.O.F."),
        ("Hoveniers Voorbeeld V.O.F.", "HOVENIERS VOORBEELD"),
    ],
)
def test_a_name_picks_one_of_two_payees(name, narrative):
    assert matched([item("a", name=name), item("b", name="Other Co")], [item("x", text=narrative)]) == {"a=x"}


@pytest.mark.parametrize(
    "names",
    [
        ("Stadtwerke Essen", "Stadtwerke Esslingen"),
        ("Mark Hall", "Mark Hartwell"),
        ("Northwind Parts", "Northwind Partners"),
        ("Anna Berg", "Anna Bergmann"),
        ("Ann Marsh", "Anne Marsh"),
        ("Martin Weber", "Martina Weber"),
        ("Christian Example", "Christina Example"),
        ("Maximiliane Schmid", "Maximiliane Schmidt"),
        ("Acme Holdings I", "Acme Holdings II"),
        ("Northwind Growth Fund VI", "Northwind Growth Fund VIII"),
        ("Acme Holdings UK", "Acme Holdings US"),
        ("Northwind Fund A", "Northwind Fund B"),
        ("Northwind Trading Germany", "Northwind Trading France"),
        ("例子", "示范"),
        ("Town of Palencia", "Town of Valencia"),
        ("株式会社例田商事", "株式会社例本商事"),
        ("Анна Кова", "Анна Козлова"),
        ("Mark Lynn", "Mark Lyndon"),
        ("Bauer AG", "Baur AG"),
        ("Apple", "Apple Tree Nursery"),
        ("Apple", "Apple tree nursery"),
        ("ACME UK", "ACME UK Nurseries"),
        ("Shell", "Michelle Shell"),
        ("Somerset Council", "North Somerset Council"),
        ("Morgan Stanley", "Stanley Morgan Plumbing"),
        ("Acme Holdings", "Acme Holdings II"),
        ("Elmstead Fund 1", "Elmstead Fund 2"),
        ("Example Partners 2019 LP", "Example Partners 2021 LP"),
        ("Christopher Martin", "Christopher Martinez"),
        ("Christopher Martin", "Christopher Martina"),
        ("Example Bank", "Example Pharmacy"),
        ("Example Life", "Example Re"),
        ("First Direct", "First Data"),
        ("Tran Van An", "Tran Van Anh"),
        ("Kim Min-jun", "Kim Min-seo"),
        ("Mr A Example", "Mrs B Example"),
        ("Department for Examples", "Department for Transport"),
        ("Acme Ltd", "Acme Trading Ltd"),
        ("BT", "BP"),
        ("JD Roofing", "CD Roofing"),
        ("AB Plumbing", "AG Plumbing"),
        ("A1 Taxis", "A2 Taxis"),
        ("Exemple Transport", "Exemple du Val"),
        ("O2", "Example Timber"),
        ("John A Example", "John B Example"),
        ("John Example", "A J Example"),
        ("Brindle Plumbing", "B Plumbing"),
        ("Susan Example", "Example S Ltd"),
        ("Librairie Exemple", "Zettle *Librairi"),
    ],
    ids=" or ".join,
)
def test_a_name_that_holds_another_is_not_taken_for_it(names):
    for booked, printed in (names, names[::-1]):
        for entry in (item("a", name=booked), item("a", text=f"Payment to {booked}")):
            for line in (item("x", name=printed.upper()), item("x", text=f"SEPA {printed.upper()}")):
                outcome = match([entry], [line])
                assert not outcome.matches, (entry, line)
                assert "the names differ" in outcome.suggestions[0].reason


def test_a_name_field_may_go_on_after_a_cut():
    theirs = [item("x", name="NORTHWIND BEEKEEPE RENT MARCH")]
    assert matched([item("a", name="Northwind Beekeepers Guild")], theirs) == {"a=x"}


def test_two_payees_that_read_alike_do_not_hide_a_double_payment():
    lines = [item("x", text="MULLER"), item("y", text="MULLER")]
    assert matched([item("a", name="Müller AG"), item("b", name="Muller AG")], lines) == set()
    assert matched([item("a", name="Müller AG"), item("b", name="Müller AG")], lines)


def test_numbered_payees_are_told_apart():
    assert matched([item("a", name="Vendor 17")], [item("x", text="VENDOR 18")]) == set()


def matched_names(printed, payees=PAYEES):
    """The payees that match when the bank prints them so, each with an amount of its own."""
    ours = [item(name, f"{n}1", name=name) for n, name in enumerate(payees)]
    theirs = [item(str(n), f"{n}1", text=text.upper()) for n, text in enumerate(printed)]
    return {found.ours[0] for found in match(ours, theirs).matches}


@pytest.mark.parametrize(
    "write",
    [
        lambda name, thing: f"{name} {thing}",
        lambda name, thing: f"{thing} {name}",
        lambda name, _: name.split()[0],
        lambda name, _: name[:12],
    ],
    ids=["words after", "words before", "first word only", "narrow field"],
)
def test_a_liberty_passes_only_where_the_file_takes_it_with_many_payees(write):
    printed = list(map(write, PAYEES, THINGS))
    assert matched_names(printed) == set(PAYEES)
    assert matched_names([printed[0], *PAYEES[1:]]) == set(PAYEES[1:])


@pytest.mark.parametrize("printed", ["ACME HOLDINGS II", "ACME HOLDINGS 2", "ACME HOLDINGS EUROPE LTD"])
def test_no_habit_excuses_a_numeral_or_a_longer_company_name(printed):
    free = [f"{name} {thing}" for name, thing in zip(PAYEES, THINGS, strict=True)]
    assert matched_names([*free, printed], (*PAYEES, "Acme Holdings")) == set(PAYEES)


def test_a_name_was_not_cut_where_longer_ones_are_printed_whole():
    payees = ("Northwind Trading Germany", "Somerset Beekeepers Association")
    assert matched_names(["NORTHWIND TRADING"], payees[:1]) == {payees[0]}
    assert matched_names(["NORTHWIND TRADING", payees[1]], payees) == {payees[1]}


def test_a_word_before_two_payees_is_the_banks():
    assert matched_names([f"ZZPAY {name}" for name in PAYEES[:2]], PAYEES[:2]) == set(PAYEES[:2])


def test_what_our_entry_says_it_was_for_may_follow_the_name():
    theirs = [item("x", text="ACME GARDEN CHAIRS")]
    assert matched([item("a", name="Acme", text="Garden chairs")], theirs) == {"a=x"}
    assert matched([item("a", name="Acme")], theirs) == set()


def test_another_legal_form_is_another_company():
    ours = [item("a", name="Acme Ltd"), item("b", name="Acme GmbH")]
    for line in (item("x", name="ACME GMBH & CO KG"), item("x", text="SEPA ACME G.M.B.H.")):
        assert matched(ours, [line]) == {"b=x"}
        assert matched(ours[:1], [line]) == set()
    assert matched([item("a", name="Acme SA")], [item("x", name="ACME SAS")]) == set()
    assert matched([item("a", name="Acme Corp")], [item("x", name="ACME INC")]) == {"a=x"}


def test_two_letters_are_a_name_unless_they_stand_beside_many():
    assert matched_names(["DIRECT DEBIT QZ"], PAYEES[:1]) == set()
    assert matched_names(["DIRECT DEBIT QZ"] * 5) == set(PAYEES)


def test_a_text_does_not_overrule_a_name_field_unless_that_is_an_agents():
    ours = [item(name, f"{n}1", name=name) for n, name in enumerate(PAYEES[:2])]
    theirs = [
        item(str(n), f"{n}1", name="Jan Zenith", text=f"REF {name}") for n, name in enumerate(PAYEES[:2])
    ]
    assert matched(ours, theirs[:1]) == set()
    assert len(matched(ours, theirs)) == 2
    assert len(matched(ours, [theirs[0]._replace(counterparty="PayPal Europe")])) == 1


@pytest.mark.parametrize("name", ["H&M", "3M", "BP"])
def test_two_letters_pick_one_of_two_entries(name):
    assert matched([item("a", text=name), item("b")], [item("x", text=f"CARD {name}")]) == {"a=x"}


def test_only_a_legal_form_at_the_end_may_be_left_off():
    assert matched([item("a", name="Example Co-op Dairy")], [item("x", text="EXAMPLE")]) == set()


def test_a_guessed_name_of_one_word_does_not_tie_two_strangers():
    free = [f"{name.upper()} {thing}" for name, thing in zip(PAYEES, THINGS, strict=True)]
    other = [f"{name.upper()} {thing}" for name, thing in zip(PAYEES, THINGS[::-1], strict=True)]
    sides = ("Example Orchard", *PAYEES, *free, "Example"), ("EXAMPLE GARAGE", *other, *PAYEES, "Example")
    ours, theirs = ([item(str(n), f"{n}1", text=text) for n, text in enumerate(side)] for side in sides)
    assert matched(ours, theirs) & {"0=0", "1=1"} == {"1=1"}


def test_a_shared_invoice_number_does_not_excuse_a_name_that_only_starts_alike():
    ours = [item("a", name="Northgate Ltd", ref="INV-4303")]
    assert matched(ours, [item("x", name="NORTHWIND LTD", ref="INV-4303")]) == set()
    assert matched(ours, [item("x", name="NORTHGA ZZ", ref="INV-4303")]) == {"a=x"}


def test_one_payees_line_does_not_take_anothers_payment_with_it():
    ours = [item("a", "231.19", text="Stoat Ltd INV-2501"), item("b", "317.44", text="Toad Ltd INV-2602")]
    assert matched(ours, [item("x", "548.63", text="STOAT LTD INV-2501")]) == set()
    assert matched(ours, [item("x", "548.63", text="BULK STOAT LTD INV-2501")]) == {"a+b=x"}


def test_a_payout_that_a_rule_ties_to_its_batch_may_name_the_provider_of_its_fee():
    ours = [item("a", "102", name="Alder", batch="P7"), item("b", "-2", name="Zzpay", batch="P7")]
    rules = [Rule(name="payout", group_ours="batch", equal="batch")]
    assert matched(ours, [item("x", name="ZZPAY", batch="P7")], rules) == {"a+b=x"}

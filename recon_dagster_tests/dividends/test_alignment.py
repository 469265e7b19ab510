import pytest

from recon_dagster.core.errors import ReconError
from recon_dagster.dividends.rules.comments import CRITICAL_NOTICE
from recon_dagster.formats.tables import formulas
from recon_dagster_tests.dividends.files import asked, brief, checked, leg, table, write_setting

THREE = [leg("E1"), leg("E2"), leg("E3")]


def entry(result, target):
    plan = result["validation_results"]["mapping_plan"]["mapped_columns"]
    found = next(e for e in plan if e["target"] == target and e["side"] == "custody")
    return found["mapping_type"], found["transformation_rule"]


@pytest.mark.parametrize(
    ("custody", "target", "mapping"),
    [
        ([leg()], "net", ("direct", None)),
        ([leg(NetAmount=None)], "net", ("derived", "GrossAmount - WithholdingTax")),
        ([leg(gross=None, NetAmount=850)], "gross", ("derived", "NetAmount + WithholdingTax")),
        ([leg(tax=-150, NetAmount=850)], "tax", ("derived", "- WithholdingTax")),
        ([leg(tax=-150, NetAmount=None)], "net", ("derived", "GrossAmount + WithholdingTax")),
        ([leg(tax=100, LocalTax=50)], "tax", ("derived", "WithholdingTax + LocalTax")),
        ([leg(LocalTax=50, NetAmount=850)], "tax", ("direct", None)),
        ([leg(gross=600, tax=90), leg(gross=400, tax=60)], "net", ("aggregated", "sum(NetAmount)")),
        ([leg(account=None, Portfolio="A1")], "account", ("direct", None)),
        ([leg(tax=100, Surcharge=50, NetAmount=850)], "tax", ("derived", "WithholdingTax + Surcharge")),
        ([leg(tax=None, NetAmount=850, **{"Tax %": 15})], "tax", ("derived", "GrossAmount - NetAmount")),
        ([leg(tax=None, NetAmount=850, **{"Tax %": 15, "Tax": 150})], "tax_rate", ("direct", None)),
        ([leg(Currency=None, PaymentCcy="USD")], "currency", ("direct", None)),
    ],
)
def test_the_plan_is_worked_out_and_tested_by_arithmetic(tmp_path, custody, target, mapping):
    result = checked(tmp_path, [leg()], custody)
    assert result["agrees"]
    assert entry(result, target) == mapping


@pytest.mark.parametrize(
    "headings",
    [
        "Corporate Action Reference;Safekeeping Account No.;Ccy;Pay Dt;Gross Income;Foreign Tax;Net Payment",
        "CA ID;Fund Code;Div Currency;Date paid;Gross (local);WHT Amt;Amount received",
    ],
)
def test_headings_are_known_in_their_usual_spellings(tmp_path, headings):
    result = checked(tmp_path, [leg()], f"{headings}\nE1;A1;USD;2025-03-14;1000;150;850\n")
    assert result["agrees"]
    assert result["validation_results"]["mapping_plan"]["unmapped_columns"] == []


@pytest.mark.parametrize("row", [leg(tax=100, TotalTax=150, NetAmount=850), leg(**{"Annual Fee": 9})])
def test_a_deduction_that_the_arithmetic_leaves_out_is_asked_about(tmp_path, row):
    result = checked(tmp_path, [leg()], [row])
    assert (entry(result, "tax"), brief(result), asked(result)) == (("direct", None), [], ["unused_columns"])


def test_a_bare_amount_beside_a_tax_is_neither_gross_nor_net(tmp_path):
    result = checked(tmp_path, [leg()], [leg(gross=None, NetAmount=None, Amount=850)])
    assert "'Amount' is gross or net" in result["validation_results"]["faults"][0]["fault"]


def test_net_is_not_derived_past_a_deduction_that_nothing_tests(tmp_path):
    result = checked(tmp_path, [leg()], [leg(NetAmount=None, OtherTax=30)])
    assert result["validation_results"]["critical"] is True
    assert checked(tmp_path, [leg(tax=0)], [leg(tax="", NetAmount=None)])["agrees"]


def test_a_blank_account_among_others_hides_no_difference(tmp_path):
    books = [leg(), leg(account="A2", tax=100), leg(account="A3", gross=500)]
    custody = [leg(tax=100), leg(account="A2"), leg(account="", gross=500)]
    assert [found["accounts"] for found in checked(tmp_path, books, custody)["breaks_found"]] == [
        [],
        ["A1"],
        ["A2"],
        ["A3"],
    ]
    write_setting(tmp_path, "recon.toml", '[dividends]\ncustody_mode = "restate"')
    restated = checked(tmp_path, books, books, [leg(), leg(account="", gross=200)])
    assert brief(restated) == [("missing_record", "major", None, "50")]


def test_a_key_is_text_even_if_it_looks_like_a_total_or_a_number(tmp_path):
    header = "EventKey;Currency;Net\n"
    result = checked(tmp_path, f"{header}TOTAL-2025-Q1;EUR;5\n", f"{header}950123456.0;EUR;5\n")
    assert [found["coac_event_key"] for found in result["breaks_found"]] == ["950123456.0", "TOTAL-2025-Q1"]
    assert "formatted the key" in result["breaks_found"][0]["comment"]


@pytest.mark.parametrize(
    "fault", [{"NetAmount": 999}, {"Currency": None}, {"NetAmount": "soon"}, {"key": None}]
)
def test_a_faulty_column_makes_every_break_major_and_critical(tmp_path, fault):
    custody = [leg(**{"key": key, "PaymentDate": "2025-03-13", **fault}) for key in ("E1", "E2")]
    result = checked(tmp_path, THREE, custody)
    assert result["validation_results"]["critical"] is True
    assert {found["coac_event_key"] for found in result["breaks_found"]} == {"E1", "E2", "E3"}
    assert all(
        b["severity"] == "major" and b["comment"].endswith(CRITICAL_NOTICE) for b in result["breaks_found"]
    )
    assert {c["recommended_action"] for c in result["classified_breaks"]} == {"manual_review"}


@pytest.mark.parametrize(
    "fault", [{"NetAmount": 999}, {"NetAmount": "?"}, {"NetAmount": ""}, {"Currency": "dollars"}]
)
def test_a_faulty_row_makes_only_its_event_critical(tmp_path, fault):
    late = {"PaymentDate": "2025-03-17"}
    result = checked(tmp_path, THREE, [leg("E1", **late, **fault), leg("E2", **late), leg("E3")])
    assert result["validation_results"]["critical"] is False
    assert result["validation_results"]["critical_events"] == ["E1"]
    dates = [found for found in result["breaks_found"] if found["break_type"] == "date_mismatch"]
    assert [(found["coac_event_key"], found["severity"]) for found in dates] == [
        ("E1", "major"),
        ("E2", "minor"),
    ]


def test_what_cannot_be_read_is_not_compared_and_never_passes_for_agreement(tmp_path):
    column = checked(tmp_path, [leg()], [leg(PaymentDate="soon")])
    assert column["validation_results"]["unusable_columns"][0]["column"] == "PaymentDate"
    cell = checked(tmp_path, THREE, [leg("E1", tax="x", NetAmount=850), leg("E2"), leg("E3")])
    assert cell["validation_results"]["faulty_rows"][0]["row"] == 2
    for result in (column, cell):
        assert (result["breaks_found"], result["agrees"]) == ([], False)


def test_a_row_without_a_key_makes_no_break_but_its_cash_is_shown(tmp_path):
    result = checked(tmp_path, [leg()], [leg(), leg(""), leg("null"), leg("N/A", Currency="EUR")])
    validation = result["validation_results"]
    assert (result["breaks_found"], validation["skipped_rows"]) == ([], 3)
    assert [(cash["currency"], cash["net"]) for cash in validation["skipped_cash"]] == [
        ("EUR", "850"),
        ("USD", "1700"),
    ]


def test_a_date_that_the_file_cannot_settle_names_the_setting(tmp_path):
    books, custody = [leg(PaymentDate="2025-04-03")], [leg(PaymentDate="03/04/2025")]
    with pytest.raises(ReconError, match=r"file1.csv, row 2, PaymentDate: .* ambiguous.*date_order"):
        checked(tmp_path, books, custody)
    write_setting(tmp_path, "recon.toml", '[reading]\ndate_order = "day-first"')
    assert checked(tmp_path, books, custody)["agrees"]


def test_a_profile_overrides_the_headers(tmp_path):
    profile = """
        ignore_columns = ["Net"]
        [columns]
        coac_event_key = "Vorgang"
        account = "Depot Nr."
        currency = "'USD'"
        gross = "Brutto"
        tax = "Brutto * [Satz in %] / 100"
        net = "abs(Brutto) - Brutto * [Satz in %] / 100"
    """
    write_setting(tmp_path, "reference/dividends/musterbank.toml", profile)
    custody = ("Musterbank-03.csv", "Vorgang;Depot Nr.;Brutto;Satz in %;Net\nE1;A1;1.000,00;15;1\n")
    result = checked(tmp_path, [leg()], custody)
    assert result["agrees"]
    assert entry(result, "tax") == ("derived", "Brutto * [Satz in %] / 100")


@pytest.mark.parametrize(
    "rule", ["__import__('os').getcwd()", "a; DROP TABLE b", "a / b", "a / 3", "(a", "a +", "a ** 2"]
)
def test_a_rule_is_arithmetic_or_nothing(rule):
    with pytest.raises(formulas.FormulaError):
        formulas.parse(rule)


def test_a_profile_finds_the_event_where_custody_lacks_our_key(tmp_path):
    write_setting(tmp_path, "reference/dividends/file1.toml", 'event_columns = ["ISIN", "PaymentDate"]')
    books = [leg("E1", ISIN="US01"), leg("E2", ISIN="US02")]
    custody = [leg(None, ISIN="US01", tax=100), leg(None, ISIN="us02"), leg(None, ISIN="US03")]
    found = [
        (b["coac_event_key"], b["break_type"]) for b in checked(tmp_path, books, custody)["breaks_found"]
    ]
    assert found == [("E1", "amount_mismatch"), ("US03 2025-03-14", "missing_record")]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("restate", [("amount_mismatch", "major", "850", "900")]),
        ("incremental", [("amount_mismatch", "major", "850", "1750")]),
        ("snapshot", [("amount_mismatch", "major", "850", "900"), ("missing_record", "major", "850", None)]),
    ],
)
def test_a_later_file_applies_by_its_sources_mode(tmp_path, mode, expected):
    write_setting(tmp_path, "recon.toml", f'[dividends]\ncustody_mode = "{mode}"')
    first = [leg("E1"), leg("E2"), leg("E3", PaymentDate="2025-02-14")]
    assert brief(checked(tmp_path, first, first, [leg("E1", tax=100)])) == expected


def test_a_snapshot_withdraws_only_its_own_sources_legs(tmp_path):
    write_setting(tmp_path, "reference/dividends/north.toml", 'mode = "snapshot"')
    assert checked(tmp_path, THREE[:2], [leg("E1")], ("north.csv", [leg("E2")]))["agrees"]


def test_a_header_alone_is_a_file_of_no_legs(tmp_path):
    assert brief(checked(tmp_path, [leg()], table())) == [("missing_record", "major", "850", None)]
    assert asked(checked(tmp_path, table(), table())) == ["unrecognised_file"] * 2


@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        (
            {"SettlementCurrency": "USD", "SettlementAmount": 500},
            "another sum was settled than net, in the same currency",
        ),
        (
            {"SettlementCurrency": "EUR", "SettlementAmount": 20},
            "the settled sum cannot be the same money as net",
        ),
        ({"Dr/Cr": "DR"}, "a positive net is marked as a debit"),
        ({"NetAmount": "€850.00"}, "an amount is written in another currency than its row"),
        ({"NetAmount": "850%"}, "a percentage stands in place of a sum of money"),
        ({"GrossAmount": "1000 CAD"}, "an amount is written in another currency than its row"),
    ],
)
def test_a_row_that_denies_its_own_figures_never_agrees(tmp_path, cells, fault):
    result = checked(tmp_path, THREE, [leg("E1"), leg("E2") | cells, leg("E3")])
    validation = result["validation_results"]
    assert not result["agrees"] and validation["critical_events"] == ["E2"]
    assert [row["fault"] for row in validation["faulty_rows"]] == [fault]


def test_words_and_signs_that_fit_their_rows_change_nothing(tmp_path):
    books = [leg(key, Currency=code, **{"Dr/Cr": "D"}) for key, code in (("E1", "USD"), ("E2", "CHF"))]
    paid = [row | {"Dr/Cr": "C", "Status": "Paid", "NetAmount": "850.00 €"} for row in books]
    assert checked(tmp_path, books, paid)["agrees"]
    reversal = leg(gross=-1000, tax=-150, Status="Reversal", **{"Dr/Cr": "DR"})
    assert checked(tmp_path, [leg()], [leg(NetAmount="US$850", Status="Paid"), reversal, leg(Status="Paid")])[
        "agrees"
    ]


def test_the_rarer_direction_in_the_books_is_in_doubt(tmp_path):
    books = [row | {"D/C": mark} for row, mark in zip(THREE, "DCD", strict=True)]
    assert checked(tmp_path, books, THREE)["validation_results"]["critical_events"] == ["E2"]


def test_an_ambiguous_optional_column_names_the_setting_that_settles_it(tmp_path):
    custody = [leg(NetAmount="850.00", GrossAmount="1000,00", Shares="4.000")]
    (column,) = checked(tmp_path, [leg()], custody)["validation_results"]["unusable_columns"]
    assert column["column"] == "Shares" and "Set decimal_mark" in column["reason"]
    write_setting(tmp_path, "recon.toml", '[reading]\ndecimal_mark = ","\n')
    assert checked(tmp_path, [leg()], custody)["agrees"]


@pytest.mark.parametrize("blank", ["SettlementAmount", "SettlementCurrency"])
def test_converted_cash_with_a_blank_settled_sum_or_currency_does_not_agree(tmp_path, blank):
    books = [leg(key, SettlementCurrency="EUR", SettlementAmount=765) for key in ("E1", "E2")]
    unconverted = leg("E3", SettlementCurrency="USD", SettlementAmount=850)
    custody = [books[0], books[1] | {blank: ""}, unconverted | {blank: ""}]
    result = checked(tmp_path, [*books, unconverted], custody)
    assert not result["agrees"]
    assert [row["coac_event_key"] for row in result["validation_results"]["faulty_rows"]] == ["E2"]


def test_a_blank_net_is_not_said_to_agree(tmp_path):
    result = checked(tmp_path, THREE, [leg("E1", tax=200, NetAmount=""), leg("E2"), leg("E3")])
    assert "one side's net is unknown" in result["breaks_found"][0]["comment"]

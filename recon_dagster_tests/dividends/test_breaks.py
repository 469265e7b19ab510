from collections import defaultdict

import pytest

from recon_dagster_tests.dividends.files import brief, checked, leg, write_setting

AMOUNT, DATE, MISSING, CURRENCY = "amount_mismatch", "date_mismatch", "missing_record", "currency_mismatch"
SETTLED = {"SettlementCurrency": "EUR", "NetAmountSettlement": 780}


def checked_as_events(folder, cases):
    """Each case is its books' legs, custody's legs and a group, and becomes an event of its own.

    A check costs the same at any size, so the cases of a group that have the same columns share one.
    """
    files, results = defaultdict(dict), {}
    for number, (books, custody, group) in enumerate(cases):
        files[group, tuple(books[0]), tuple(custody[0])][number] = books, custody
    for events in files.values():
        sides = ([row | {"EventKey": f"E{n}"} for n in events for row in events[n][side]] for side in (0, 1))
        result = checked(folder, *sides)
        for number in events:
            results[number] = result | {
                part: [found for found in result[part] if found["coac_event_key"] == f"E{number}"]
                for part in ("breaks_found", "classified_breaks")
            }
    return results


BREAKS = [
    ({}, {"gross": "1000.00", "Currency": "usd", "PaymentDate": "14 March 2025", "account": "a1"}, []),
    ({}, {"gross": "1000.009"}, []),
    ({}, {"gross": "1000.01"}, [(AMOUNT, "major", "850", "850.01")]),
    ({}, {"gross": 1010, "tax": 160}, [(AMOUNT, "moderate", "1000", "1010")]),
    ({}, {"Currency": "EUR", "gross": 900}, [(CURRENCY, "moderate", "USD", "EUR")]),
    (SETTLED, SETTLED | {"NetAmountSettlement": 781}, [(AMOUNT, "major", "780", "781")]),
    (
        SETTLED,
        {"SettlementCurrency": "NOK", "NetAmountSettlement": 9000},
        [(CURRENCY, "moderate", "EUR", "NOK")],
    ),
    ({}, {"Currency": "JPY"}, [(CURRENCY, "major", "USD", "JPY")]),
    ({}, {"Currency": "EUR", "gross": 700, "FxRate": 1.1}, [(CURRENCY, "major", "USD", "EUR")]),
    (SETTLED, {"Currency": "EUR", "gross": 930}, [(CURRENCY, "moderate", "USD", "EUR")]),
    ({"Currency": "GBP"}, {"Currency": "GBp", "gross": 100_000, "tax": 15_000}, []),
    ({"Currency": "GBP"}, {"Currency": "GBX"}, [(AMOUNT, "major", "850", "8.5")]),
    (
        {"ISIN": "XS0000000011"},
        {"ISIN": "xs0000000022"},
        [("security_mismatch", "major", "XS0000000011", "XS0000000022")],
    ),
    ({}, {"gross": "1000.0099996"}, []),
    ({}, {"PaymentDate": "2025-03-17"}, [(DATE, "minor", "2025-03-14", "2025-03-17")]),
    ({}, {"PaymentDate": "2025-03-18"}, [(DATE, "moderate", "2025-03-14", "2025-03-18")]),
    ({"ExDate": "2025-03-03"}, {"RecordDate": "2025-03-07"}, []),
    ({"tax": None, "NetAmount": 840}, {"Fee": 10}, []),
    ({}, {"tax": 140, "Fee": 10}, [(AMOUNT, "moderate", "150", "140")]),
    (
        {"gross": "90071992547409931.01"},
        {"gross": "90071992547409931.02"},
        [(AMOUNT, "major", "90071992547409781.01", "90071992547409781.02")],
    ),
]


@pytest.fixture(scope="module")
def breaks(tmp_path_factory):
    """Agreement is said of whole files, so the events that agree are kept apart."""
    cases = [([leg(**books)], [leg(**custody)], not expected) for books, custody, expected in BREAKS]
    return checked_as_events(tmp_path_factory.mktemp("breaks"), cases)


@pytest.mark.parametrize("number", range(len(BREAKS)))
def test_what_is_a_break(breaks, number):
    result, (*_, expected) = breaks[number], BREAKS[number]
    assert brief(result) == expected
    assert result["agrees"] == (not expected)
    assert result["validation_results"]["critical"] is False


@pytest.mark.parametrize(("settled_in", "severity"), [("GBP", "minor"), ("EUR", "moderate")])
def test_business_days_follow_the_settlement_currency(tmp_path, settled_in, severity):
    days = ("2025-05-23", "2025-05-27")
    friday, tuesday = ([leg(SettlementCurrency=settled_in, PaymentDate=day)] for day in days)
    result = checked(tmp_path, friday, tuesday)
    assert result["breaks_found"][0]["severity"] == severity
    assert (result["classified_breaks"][0]["recommended_action"] == "auto_fix") == (severity == "minor")


def test_one_break_lists_every_field_and_takes_the_highest_severity(tmp_path):
    books, custody = leg(ExDate="2025-03-03"), leg(ExDate="2025-03-10", PaymentDate="2025-03-13")
    (found,) = checked(tmp_path, [books], [custody])["breaks_found"]
    assert [field["field"] for field in found["fields"]] == ["ex_date", "payment_date"]
    assert found["severity"] == "moderate"


def test_tolerances_are_per_currency(tmp_path):
    write_setting(tmp_path, "recon.toml", "[dividends]\ntolerances = {JPY = 1}")
    books, custody = ([leg("E1", gross=g, Currency="JPY"), leg("E2", gross=g)] for g in (1000, "1000.5"))
    assert [b["coac_event_key"] for b in checked(tmp_path, books, custody)["breaks_found"]] == ["E2"]


def test_equal_breaks_merge_and_keep_the_values_of_one_leg(tmp_path):
    books, custody = ([leg(account=account, tax=tax) for account in ("007", "008")] for tax in (150, 200))
    (found,) = checked(tmp_path, books, custody)["breaks_found"]
    assert (found["accounts"], found["nbim_value"]) == (["007", "008"], "850")
    assert found["causes"] == [{"cause": "tax_rate", "amount": "-50"}]


def test_two_missing_legs_that_differ_only_in_account_say_so(tmp_path):
    other = [leg("E2", account="A1"), leg("E2", account="A7")]
    result = checked(tmp_path, [leg(account="A1"), *other], [leg(account="A7"), *other])
    assert brief(result) == [(MISSING, "major", "850", None), (MISSING, "major", None, "850")]
    assert all("only in account" in found["comment"] for found in result["breaks_found"])


def test_without_accounts_the_event_is_compared_whole(tmp_path):
    books = [leg(account="A1"), leg(account="A2")]
    assert checked(tmp_path, books, [leg(account=None, gross=2000, tax=300)])["agrees"]
    assert brief(checked(tmp_path, books, [leg(account=None)])) == [(AMOUNT, "major", "1700", "850")]


def test_a_reversal_nets_out_with_its_date(tmp_path):
    wrong = {"PaymentDate": "2025-04-30"}
    custody = [leg(gross=5, tax=1, **wrong), leg(gross=-5, tax=-1, **wrong), leg()]
    reversed_whole = [leg("E2"), leg("E2", gross=-1000, tax=-150)]
    assert checked(tmp_path, [leg()], custody + reversed_whole)["agrees"]


def test_rows_in_different_currencies_never_add_up(tmp_path):
    result = checked(tmp_path, [leg(gross=2000, tax=300)], [leg(), leg(Currency="EUR")])
    assert sorted(brief(result), key=str) == [
        (AMOUNT, "major", "1700", "850"),
        (MISSING, "major", None, "850"),
    ]


SHARES = {"Quantity": 1000, "DividendRate": 1}


CAUSES = [
    (SHARES, [{"gross": 1200, "tax": 180, **SHARES, "Quantity": 1200}], {"quantity": "170"}, "position"),
    (
        SHARES,
        [{"gross": 800, "tax": 120, "HoldingQuantity": 800, "LoanQuantity": 200, "DividendRate": 1}],
        {"shares_on_loan": "-170"},
        "position",
    ),
    (
        SHARES,
        [{"gross": 1100, "tax": 165, **SHARES, "DividendRate": 1.1}],
        {"dividend_rate": "85"},
        "data_entry",
    ),
    (
        SHARES,
        [{"gross": 1320, "tax": 396, "Quantity": 1200, "DividendRate": 1.1, "Fee": 4}],
        {"quantity": "170", "dividend_rate": "102", "tax_rate": "-198", "fee": "-4"},
        "tax",
    ),
    ({"LocalTax": 30}, [{}], {"local_tax": "30"}, "tax"),
    ({}, [{}, {}], {"repeated_row": "850"}, "data_entry"),
    (SETTLED, [SETTLED | {"NetAmountSettlement": 790}], {"fx": "10"}, "fx"),
    ({}, [{"tax": "153.17"}], {"unexplained": "-3.17"}, "data_entry"),
    ({"TaxRate": 15}, [{"tax": 200, "TaxRate": 15}], {"unexplained": "-50"}, "data_entry"),
    (SHARES, [{"gross": 1200, "tax": 180, **SHARES}], {"unexplained": "170"}, "data_entry"),
    ({}, [{"gross": 1200, "tax": 180, "Fee": 5}], {"fee": "-5", "unexplained": "170"}, "data_entry"),
    ({}, [{"tax": "149.99"}], {"unexplained": "0.01"}, "rounding"),
]


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    cases = [([leg(**books)], [leg(**row) for row in custody], None) for books, custody, *_ in CAUSES]
    return checked_as_events(tmp_path_factory.mktemp("causes"), cases)


@pytest.mark.parametrize("number", range(len(CAUSES)))
def test_a_cause_is_named_only_where_the_arithmetic_shows_it(explained, number):
    result, (*_, causes, category) = explained[number], CAUSES[number]
    assert {c["cause"]: c["amount"] for c in result["breaks_found"][0]["causes"]} == causes
    assert result["classified_breaks"][0]["category"] == category


def test_priority_follows_severity_and_then_cash(tmp_path):
    books = [leg(key, gross=10_000_000 if key == "date" else 1000) for key in ("date", "large", "small")]
    custody = [
        leg("date", gross=10_000_000, PaymentDate="2025-04-01"),
        leg("large", tax=900),
        leg("small", tax=151),
    ]
    ranks = {
        c["coac_event_key"]: c["priority"] for c in checked(tmp_path, books, custody)["classified_breaks"]
    }
    assert ranks == {"large": 1, "small": 2, "date": 3}


def test_what_moves_no_cash_is_an_observation(tmp_path):
    result = checked(tmp_path, [leg(Nominal=10, TaxRate=0.15)], [leg(Nominal=20, TaxRate=15, Reclaimable=50)])
    assert result["agrees"]
    assert [(o["kind"], o["custody_value"]) for o in result["observations"]] == [
        ("nominal", "20"),
        ("reclaimable_tax", "50"),
    ]


def test_a_later_reversal_does_not_move_the_payment_date(tmp_path):
    custody = [leg(tax=300), leg(gross=-1000, tax=-300, PaymentDate="2025-03-20"), leg()]
    assert checked(tmp_path, [leg()], custody)["agrees"]


NET_ONLY = {"gross": None, "tax": None, "NetAmount": 850, "Shares": 1000, "DPS": 1}


SPARSE = [
    ([leg(**NET_ONLY)], [leg(**NET_ONLY | {"NetAmount": 1020, "Shares": 1200})], {"quantity": "170"}),
    ([leg(**NET_ONLY)], [leg(**NET_ONLY | {"NetAmount": 1700, "DPS": 2})], {"dividend_rate": "850"}),
    ([leg(**NET_ONLY)], [leg(**NET_ONLY | {"NetAmount": 900, "Shares": 1200})], {"unexplained": "50"}),
    ([leg()], [leg(Fee=20, HandlingCharge=30, NetAmount=800)], {"fee": "-50"}),
    ([leg(), leg(account="A2")], [leg(account=None)], {"unexplained": "-850"}),
]


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    cases = [(books, custody, None) for books, custody, _ in SPARSE]
    return checked_as_events(tmp_path_factory.mktemp("sparse"), cases)


@pytest.mark.parametrize("number", range(len(SPARSE)))
def test_a_cause_in_a_sparse_file_is_named_only_where_shown(sparse, number):
    (found,), (*_, causes) = sparse[number]["breaks_found"], SPARSE[number]
    assert {cause["cause"]: cause["amount"] for cause in found["causes"]} == causes

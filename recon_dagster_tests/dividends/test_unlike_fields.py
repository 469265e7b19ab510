"""Legs whose sides state one fact in different fields."""

import pytest

from recon_dagster_tests.dividends.files import checked, leg

IN_EUROS = {"SettlementCurrency": "EUR"}


def breaks_by_event(folder, one, other, is_swapped=False):
    result = checked(folder, *((other, one) if is_swapped else (one, other)))
    assert not result["questions"]
    return {found["coac_event_key"]: found for found in result["breaks_found"]}


def figures(found, is_swapped=False):
    values = found["nbim_value"], found["custody_value"]
    return found["break_type"], found["severity"], *(values[::-1] if is_swapped else values)


@pytest.mark.parametrize(("heading", "is_swapped"), [("ExDate", False), ("RecordDate", True)])
def test_cash_is_not_paid_before_it_is_owed(tmp_path, heading, is_swapped):
    days = {"early": "2025-05-08", "due bill": "2025-05-09", "same day": "2025-05-12", "late": "2025-09-01"}
    owed = [leg(key, PaymentDate=None, **{heading: "2025-05-12"}) for key in days]
    paid = [leg(key, PaymentDate=day) for key, day in days.items()]
    found = breaks_by_event(tmp_path, owed, paid, is_swapped)
    assert list(found) == ["early"]
    assert figures(found["early"], is_swapped) == ("date_mismatch", "moderate", None, "2025-05-08")
    assert "2025-05-12" in found["early"]["comment"]


@pytest.mark.parametrize("is_swapped", [False, True])
@pytest.mark.parametrize(
    ("heading", "paid", "fitting", "wrong"),
    [
        ("RecordDate", None, ["2025-05-13", "2025-05-26", "2025-03-20"], ["2025-06-12", "2025-02-10"]),
        ("RecordDate", "2025-05-15", ["2025-05-12", "2025-05-02"], ["2025-04-11", "2025-02-10"]),
        ("RecordDate", "2025-05-09", ["2025-04-11"], ["2025-02-10"]),  # due bills
        ("PaymentDate", None, ["2025-11-12"], ["2026-05-15"]),
    ],
)
def test_dates_of_two_kinds_are_of_one_dividend(tmp_path, heading, paid, fitting, wrong, is_swapped):
    one = [leg(f"D{day}", PaymentDate=paid, ExDate="2025-05-12") for day in fitting + wrong]
    other = [leg(f"D{day}", **{"PaymentDate": paid, heading: day}) for day in fitting + wrong]
    found = breaks_by_event(tmp_path, one, other, is_swapped)
    assert set(found) == {f"D{day}" for day in wrong}
    for day in wrong:
        assert figures(found[f"D{day}"], is_swapped) == ("date_mismatch", "moderate", None, day)


def test_early_cash_without_a_key_does_not_agree(tmp_path):
    books = [leg(None, ISIN="US0378331005", PaymentDate=None, ExDate="2025-05-12")]
    (found,) = breaks_by_event(
        tmp_path, books, [leg(None, ISIN="US0378331005", PaymentDate="2025-05-02")]
    ).values()
    assert found["break_type"] == "date_mismatch"


@pytest.mark.parametrize("is_swapped", [False, True])
def test_a_rate_stands_in_for_the_settled_sum(tmp_path, is_swapped):
    fitting = ("0.917647", "0.9176", "1.0897", "91.765", "1", "0", "")
    wrong = {
        "0.80": "680",
        "1.25": "680",
        "0.9150": "777.75",
        "0.9200": "782",
        "0.918000": "780.3",
        "1.0900": "779.82",
    }
    sums = [leg(f"R{rate}", **IN_EUROS, NetAmountSettlement=780) for rate in (*fitting, *wrong)]
    rates = [leg(f"R{rate}", **IN_EUROS, FxRate=rate) for rate in (*fitting, *wrong)]
    found = breaks_by_event(tmp_path, sums, rates, is_swapped)
    assert {key: figures(own, is_swapped) for key, own in found.items()} == {
        f"R{rate}": ("amount_mismatch", "major", "780", settled) for rate, settled in wrong.items()
    }
    assert "stated 0.8" in found["R0.80"]["comment"]


def test_two_rates_are_compared_only_where_cash_was_converted(tmp_path):
    cases = {"inverse": ("EUR", "1.0870"), "other": ("EUR", "0.8"), "unconverted": ("USD", "0.8")}
    books = [leg(key, SettlementCurrency=code, FxRate="0.92") for key, (code, _) in cases.items()]
    custody = [leg(key, SettlementCurrency=code, FxRate=rate) for key, (code, rate) in cases.items()]
    found = breaks_by_event(tmp_path, books, custody)
    assert list(found) == ["other"]
    assert figures(found["other"]) == ("amount_mismatch", "major", "782", "680")


def test_a_rate_that_was_reversed_does_not_count(tmp_path):
    rows = ((1, "0.99"), (-1, "0.99"), (1, "0.9176"))
    custody = [leg(gross=1000 * sign, tax=150 * sign, **IN_EUROS, FxRate=rate) for sign, rate in rows]
    assert not breaks_by_event(tmp_path, [leg(**IN_EUROS, NetAmountSettlement=780)], custody)

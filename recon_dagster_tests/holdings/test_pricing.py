"""A value against its quantity and price, and gains and losses against cost."""

import pytest

from recon_dagster_tests.holdings.conftest import answer, verdicts

HEADER = "symbol,name,asset_type,quantity,price,value,currency,multiplier,accrued interest\n"


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("OAK,,stock,300,20,600,,,", "6,000.00"),
        ("OAK,,stock,300,20,60,,,", "6,000.00"),
        ("OAK,,stock,300,20,-6000,,,", "6,000.00"),
        ("OAK,,stock,300,20,6030,,,", "6,000.00"),
        ("OAK,,stock,300000,0.12,37035,,,", None),
        ("OAK,,fund,1.23,900.10,1111,,,", None),
        ("OAK.L,,stock,300,2000,6000,,,", None),
        ("OAK,,stock,300,2000,6000,GBP,,", None),
        (",Note 4% 2030,,5000,98,4900,,,", None),
        (",Oakum 4.25 01/31,,5000,98,4900,,,", None),
        (",Note 4% 2030,,5,98,4900,,,", None),
        (",Note 4% 2030,,5000,98,5050,,,150", None),
        (",Note 4% 2030,,5000,98,6100,,,", "4,900.00"),
        (",Inflation Note 1% 2030,,5000,98,6100,,,", None),
        ("OAK 260116C90,,option,-2,3.5,-700,,,", None),
        ("OAK 260116C90,,option,2,3.5,700,,10,", "70.00"),
    ],
)
def test_a_value_is_quantity_times_price_as_its_kind_is_quoted(checked, row, expected):
    flags = checked(f"{HEADER}{row}\n").flags("reconciliation")
    assert [expected in flag["finding"] for flag in flags] == [True] * bool(expected)


@pytest.mark.parametrize(("value", "count"), [(660, 0), (600, 1)])
def test_a_price_in_another_currency_must_have_been_converted(checked, value, count):
    result = checked(f"symbol,quantity,price,currency,Value (USD)\nOAK,30,20,EUR,{value}\n")
    assert len(result.flags("reconciliation")) == count


@pytest.mark.parametrize(("value", "counted"), [(500000, "0"), (1730, "1730")])
def test_a_future_in_a_table_counts_at_its_gain_and_never_at_its_notional(checked, value, counted):
    assert checked(f"{HEADER}QZ5,,Futures,2,5000,{value},,,\n").column("market_value") == [counted]


@pytest.mark.parametrize(
    ("kind", "value", "cost", "count"),
    [
        ("bond", 65, 100, 0),
        ("bond", 64, 100, 1),
        ("stock", 10, 100, 0),
        ("stock", 9, 100, 1),
        ("stock", -301, -100, 1),
        ("option", 1, 100, 0),
    ],
)
def test_losses_and_short_positions_are_judged(checked, kind, value, cost, count):
    table = f"symbol,asset_type,value,cost,as_of,acquired\nX,{kind},{value},{cost},2025-06-30,2025-01-02\n"
    assert len(checked(table).flags("magnitude")) == count


@pytest.mark.parametrize(("said", "verdict"), [("stock", "CLEAN"), ("equity_fund", "FLAGS")])
def test_a_gain_that_only_a_stock_could_make_asks_what_it_is(office, said, verdict):
    table = "symbol,quantity,value,cost,sleeve,as_of,acquired\n"
    table += "OAK,1,200,100,Core,2025-06-30,2025-01-02\nTotal,,200,,,,\n"
    office.drop("holdings/ash/export.csv", table)
    answer(office, "stock_or_fund", said)
    assert verdicts(office) == {"ash": verdict}

"""A household whose total ties is still not clean where its files contradict themselves or the calendar."""

import pytest

from recon_dagster_tests.holdings.conftest import answer, verdicts, write_reference

ROW = {"account": "A1", "symbol": "OAK", "asset_type": "stock", "quantity": 30, "price": 20, "value": 600}
ROW |= {"cost": 500, "sleeve": "Core", "as_of": "2025-06-30"}
OPTION = {"symbol": "OAK 260116C90", "asset_type": "option", "price": "0.2"}
BOND = {"symbol": "", "asset_type": "bond", "quantity": 600, "price": 100}
EUROS = {"currency": "USD", "price_currency": "EUR", "price": 18}
OTHER = {"symbol": "ELM"}


def table(*changes):
    rows = [ROW | change for change in changes]
    names = list({name: None for row in rows for name in row})
    return "".join(
        ",".join(map(str, r)) + "\n" for r in [names, *([r.get(n, "") for n in names] for r in rows)]
    )


@pytest.mark.parametrize(
    ("found", "wrong", "right"),
    [
        ("temporal", [{"as_of": "2065-06-30"}], [{}]),
        ("temporal", [OPTION | {"symbol": "OAK 250321C90"}], [OPTION]),
        ("temporal", [BOND | {"name": "Note 2% 02/15/2024"}], [BOND | {"name": "Note 2% 01/12/2025"}]),
        ("magnitude", [OPTION | {"cost": 5}], [OPTION | {"cost": 50}]),
        ("magnitude", [{"cost": "0.01"}], [{"cost": 5}]),
        ("reconciliation", [{"type": "Short"}], [{"type": "Margin"}]),
        ("reconciliation", [{"unrealised": 900}], [{"unrealised": 100}]),
        ("reconciliation", [{"unit_cost": "1.67"}], [{"unit_cost": "16.67"}]),
        ("reconciliation", [{}, {"quantity": 40, "price": 15}], [{}, {"account": "A2"}]),
        ("reconciliation", [EUROS | {"price": "1.8"}], [EUROS]),
        ("reconciliation", [EUROS, EUROS | OTHER | {"price": 15}], [EUROS, EUROS | OTHER]),
        ("completeness", [{}, OTHER | {"price": 0, "value": 0}], [{}, OPTION | {"price": 0, "value": 0}]),
        ("duplication", [{}, {"symbol": "oak"}], [{}, OTHER]),
        ("unread_text", [{"priced_on": "2025-03-31"}], [{"priced_on": "2025-06-27"}]),
        ("unread_text", [{}, OTHER | {"value": "€600"}], [{"value": "€600"}, OTHER]),
    ],
)
def test_each_fault_is_found_and_its_twin_is_clean(checked, found, wrong, right):
    def findings(rows):
        result = checked(table(*rows), reported=str(600 * sum(row.get("value") != 0 for row in rows)))
        return [flag["check"] for flag in result["flags"]] + result.asked

    assert (findings(wrong), findings(right)) == ([found], [])


@pytest.mark.parametrize(
    ("reported", "verdict"),
    [
        ("reported_value,currency\n600,EUR\n", "BLOCKING"),
        ("reported_value\n$600\n", "CLEAN"),
        ("reported_value,as_of\n600,2025-09-30\n", "FLAGS"),
        ("reported_value,as_of\n600,2025-07-01\n", "CLEAN"),
    ],
)
def test_a_reported_value_is_in_the_positions_currency_and_of_their_day(checked, reported, verdict):
    assert checked(table({}), reported)["verdict"] == verdict


def test_nothing_that_is_owned_outright_loses_more_than_everything(checked):
    result = checked(table({}), returns="level,name,period,return\nhousehold,Ash,1y,-140%\n")
    assert len(result.flags("aggregation")) == 1


@pytest.mark.parametrize(
    ("text", "is_asked"),
    [
        ("Unaudited figures leave out the pension.", True),
        ("Contact your adviser about the frozen account.", True),
        ("Prices are not current and may differ.", True),
        ("Sample Portfolio", True),
        ("Contact your adviser with any questions about this report.", False),
        ("Securities offered through Elmet Securities LLC, member FINRA and SIPC.", False),
        ("If a figure seems odd, call us.", False),
        ("Elmet report", False),
        ("Ash Portfolio", False),
        ("Oakum's Portfolio", False),
    ],
)
def test_a_disclaimer_or_a_title_vouches_for_no_other_words(checked, text, is_asked):
    assert checked(f"{text}\n{table({})}", household="Ash").asked == ["unread_text"] * is_asked


def test_an_account_without_a_household_may_be_any_that_has_no_value_of_its_own(office):
    write_reference(office, "households.csv", "account,household\nA1,Ash\nY1,Yew\n")
    office.drop("holdings/firm.csv", table({}, {"account": "Y1"}, {"account": "Z1"}))
    office.drop("holdings/ash/reported.csv", "account,reported_value\nA1,600\n")
    office.drop("holdings/yew/reported.txt", "600")
    assert {name.lower(): v for name, v in verdicts(office).items()} == {"ash": "FLAGS", "yew": "CLEAN"}
    answer(office, "unknown_account", "ignore")
    assert set(verdicts(office).values()) == {"CLEAN"}


@pytest.mark.parametrize(
    ("first", "second", "is_flagged"),
    [
        ({}, {"quantity": 15}, True),
        ({"price": ""}, {"quantity": 60}, True),
        ({"identifier": "123456789"}, {"quantity": 15}, True),
        ({}, {"quantity": 31}, False),
        ({}, {"quantity": 15, "as_of": "2025-06-27"}, False),
        ({}, {"quantity": "0.03", "value": 1}, False),
        ({}, {"quantity": 1, "source": "manual"}, False),
        ({"identifier": "123456789"}, {"identifier": "987654321", "quantity": 15}, False),
        ({"symbol": "OAK.L", "price": 2000}, {"symbol": "OAK.L"}, False),
    ],
)
def test_a_row_without_a_price_is_compared_by_its_value_per_unit(checked, first, second, is_flagged):
    flags = checked(table(first, {"account": "A2", "price": ""} | second)).flags("reconciliation")
    assert ["a unit" in flag["finding"] for flag in flags] == [True] * is_flagged

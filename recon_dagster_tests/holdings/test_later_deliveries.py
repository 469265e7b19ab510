"""What a later file replaces, and how it compares with the one before."""

import pytest

from recon_dagster_tests.holdings.conftest import answer, verdicts

JUNE, JULY = "2025-06-30", "2025-07-31"


def table(day, *held):
    """Each holding is its account, symbol, quantity and price. The file has its own total."""
    rows = [f"{a},{symbol},{n},{price},{n * price},{n * price},Core,{day}" for a, symbol, n, price in held]
    total = f",Grand total,,,{sum(n * price for *_, n, price in held)},,,"
    return "\n".join(["account,symbol,quantity,price,value,cost,sleeve,as_of", *rows, total, ""])


def deliver(office, path, content, modified=None):
    office.drop(f"holdings/ash/{path}", content, modified)
    return verdicts(office)["ash"], verdicts(office, "holdings_total")["ash"]


def test_two_accounts_files_of_one_name_in_two_folders_both_count(office):
    deliver(office, "ira/positions.csv", table(JUNE, ("", "OAK", 30, 20)))
    assert deliver(office, "joint/positions.csv", table(JUNE, ("", "ELM", 8, 50))) == ("CLEAN", 1000)
    assert deliver(office, "ira/positions.csv", table(JULY, ("", "OAK", 30, 21)))[1] == 1030
    assert office.sql("FROM raised_questions") == []


@pytest.mark.parametrize(
    ("account", "symbol", "said", "total"),
    [
        ("", "ELM", "adds", 1000),
        ("", "OAK", "replaces", 400),
        ("IRA", "ELM", "adds", 1000),
        ("IRA", "OAK", "ignore", 600),
    ],
)
def test_two_files_of_one_name_that_may_be_two_accounts_are_asked_about(office, account, symbol, said, total):
    deliver(office, "positions.csv", table(JUNE, (account, "OAK", 30, 20)))
    assert deliver(office, "positions.csv", table(JUNE, (account, symbol, 20, 20)))[0] == "BLOCKING"
    answer(office, "same_account", said)
    assert verdicts(office, "holdings_total") == {"ash": total}


def test_two_accounts_under_one_name_are_told_apart_from_then_on(office):
    for day in (JUNE, JULY):
        deliver(office, "positions.csv", table(day, ("", "OAK", 30, 20)))
        deliver(office, "positions.csv", table(day, ("", "ELM", 8, 50)))
        if day == JUNE:
            answer(office, "same_account", "adds")
    assert (verdicts(office), verdicts(office, "holdings_total")) == ({"ash": "CLEAN"}, {"ash": 1000})


def test_an_old_export_under_the_same_name_is_asked_about_and_a_corrected_date_is_not(office):
    deliver(office, "positions.csv", table(JULY, ("A1", "OAK", 30, 20)))
    assert deliver(office, "positions.csv", table("2025-07-30", ("A1", "OAK", 30, 20))) == ("CLEAN", 600)
    assert deliver(office, "positions.csv", table(JUNE, ("A1", "OAK", 30, 19)))[0] == "BLOCKING"


def test_a_correction_with_an_older_modification_time_counts(office):
    office.drop("holdings/ash/value.csv", f"value,as_of\n600,{JUNE}\n")
    assert deliver(office, "positions.csv", table(JUNE, ("A1", "OAK", 3, 20)))[0] == "BLOCKING"
    assert deliver(office, "positions.csv", table(JUNE, ("A1", "OAK", 30, 20)), 1_000_000) == ("CLEAN", 600)


def test_an_undated_value_goes_by_arrival(office, travel):
    travel("2025-07-01T09:00")
    office.drop("holdings/ash/value.txt", "1000", 1_000_000)
    deliver(office, "one.csv", table(JUNE, ("A1", "OAK", 30, 20)))
    assert verdicts(office, "reported_value") == {"ash": 1000}
    travel("2025-07-09T09:00")
    deliver(office, "two.csv", table(JUNE, ("A2", "ELM", 2, 50)), 1_000)
    assert verdicts(office, "reported_value") == {"ash": 700}


@pytest.mark.parametrize(
    ("quantity", "price", "entry", "is_flagged"),
    [
        (36, 10, None, True),
        (80, 10, None, False),
        (121, 10, None, True),
        (100, 4, None, False),
        (36, 9, None, True),
        (200, 5, None, False),
        (36, 10, "2025-07-10,A1,,Withdrawal,640", False),
        (36, 10, "2025-07-10,A1,,Wire,-640", False),
        (36, 10, "2025-07-10,A1,OAK,Sell,640", False),
        (36, 10, "2025-07-10,A1,,Deposit,640", True),
        (36, 10, "2025-06-10,A1,,Withdrawal,640", True),
        (36, 10, "2025-07-10,A1,,Zapped,640", True),
    ],
)
def test_a_change_must_be_explained_by_prices_or_transactions(checked, quantity, price, entry, is_flagged):
    history = {"transactions": f"date,account,symbol,type,amount\n{entry}\n"} if entry else {}
    result = checked(
        table(JUNE, ("A1", "OAK", 100, 10)), table(JULY, ("A1", "OAK", quantity, price)), **history
    )
    assert bool(result.flags("magnitude")) == is_flagged
    assert result.asked == ["unknown_type"] * ("Zapped" in (entry or ""))


def test_a_sale_whose_cash_is_missing_explains_nothing(checked):
    june, july = (
        table(day, ("A1", "OAK", n, 10), ("A1", "CASH", 5, 1)) for day, n in ((JUNE, 100), (JULY, 36))
    )
    result = checked(june, july, transactions="date,symbol,type,amount\n2025-07-10,OAK,sell,640\n")
    assert "fallen by 640.00 (63.68%)" in result.flags("magnitude")[0]["finding"]


def test_overlapping_histories_count_a_withdrawal_once(checked):
    history = "date,type,amount\n2025-07-10,withdrawal,320\n"
    files = table(JUNE, ("A1", "OAK", 100, 10)), table(JULY, ("A1", "OAK", 36, 10))
    assert "transactions -320.00" in checked(*files, history, history + "2025-05-01,fee,1\n").text


def test_a_correction_is_compared_with_the_last_day_before_it(office):
    deliver(office, "positions.csv", table(JUNE, ("A1", "OAK", 100, 10)))
    assert deliver(office, "positions.csv", table(JULY, ("A1", "OAK", 36, 10)))[0] == "FLAGS"
    assert deliver(office, "positions.csv", table(JULY, ("A1", "OAK", 37, 10)))[0] == "FLAGS"
    office.configure("[holdings.magnitude]\nchange_pct = 70")
    assert verdicts(office) == {"ash": "CLEAN"}
    office.configure("")
    assert deliver(office, "positions.csv", table(JULY, ("A1", "OAK", 101, 10)))[0] == "CLEAN"


def test_a_same_day_loss_is_flagged_though_its_new_value_came_first(office):
    office.drop("holdings/ash/value.txt", "1000")
    deliver(office, "positions.csv", table(JUNE, ("A1", "OAK", 100, 10)))
    deliver(office, "value.txt", "360")
    assert deliver(office, "positions.csv", table(JUNE, ("A1", "OAK", 36, 10))) == ("FLAGS", 360)


@pytest.mark.parametrize("later", [("A1", "OAK", 100, 1000), ("A9", "OAK", 100, 10), ("A1", "ELM", 100, 10)])
def test_a_wild_price_a_renamed_account_and_another_brokers_number_are_not_clean(checked, later):
    assert checked(table(JUNE, ("A1", "OAK", 100, 10)), table(JUNE, later))["verdict"] != "CLEAN"


def test_an_update_replaces_one_of_two_accounts_of_one_name(office):
    deliver(office, "positions.csv", table(JUNE, ("IRA", "OAK", 30, 20)))
    deliver(office, "positions.csv", table(JUNE, ("IRA", "OAK", 20, 20)))
    answer(office, "same_account", "adds")
    assert deliver(office, "positions.csv", table(JULY, ("IRA", "OAK", 20, 21)))[1] == 1020


def test_values_reported_for_different_accounts_add_up(checked):
    held = table(JUNE, ("A1", "OAK", 30, 20), ("A2", "ELM", 8, 50))
    result = checked(held, "account,value\nA1,900\n", "account,value\nA2,400\n")
    assert [flag["scope"] for flag in result["flags"]] == ["account A1"]


def test_an_account_that_only_an_outdated_value_names_is_flagged(checked):
    earlier = f"account,value,as_of\nA1,600,{JUNE}\nA2,900000,{JUNE}\n"
    result = checked(table(JULY, ("A1", "OAK", 30, 20)), earlier, f"account,value,as_of\nA1,600,{JULY}\n")
    assert [flag["finding"] for flag in result["flags"]] == [
        "Account A2 was reported earlier at 900,000.00, and no file has its positions."
    ]


def test_an_account_that_is_gone_is_flagged_until_it_is_closed(office):
    deliver(office, "june.csv", table(JUNE, ("A1", "OAK", 60, 10), ("A2", "ELM", 40, 10)))
    deliver(office, "july.csv", table(JULY, ("A1", "OAK", 60, 10), ("A1", "ELM", 40, 10)))
    (case,) = office.sql("FROM cases WHERE summary LIKE 'Account A2 is gone from july.csv%'")
    office.decide(case["case_id"], "close_account")
    assert (verdicts(office), verdicts(office, "holdings_total")) == ({"ash": "CLEAN"}, {"ash": 1000})

"""Each check at its thresholds, on the smallest table that shows it."""

import pytest

from recon_dagster.core.errors import InputError

GOOD = """\
account,symbol,quantity,market_value,cost_basis,sleeve,asset_type,as_of,acquired
A1,AAA,10,60000,50000,Equities,etf,2025-06-30,2023-01-02
A2,BBB,10,40000,39000,Bonds,bond,2025-06-30,2023-01-02
"""
RETURNS = "level,name,period,return,start_value\n"


def test_all_seven_are_reported_and_those_that_could_not_run_say_why(checked):
    result = checked("symbol,value\nAAA,100\n")
    assert result["checks"] == {
        "temporal": "not_checked",
        "magnitude": "not_checked",
        "aggregation": "not_checked",
        "reconciliation": "not_checked",
        "completeness": "flagged",
        "staleness": "not_checked",
        "duplication": "passed",
    }
    assert "2 of 7 checks ran" in result.text
    assert "**Passed:** duplication." in result.text
    assert "- aggregation: lacked returns." in result.text


def test_a_clean_report_still_shows_the_difference(checked):
    result = checked(GOOD, reported="$100,000")
    assert result["verdict"] == "CLEAN"
    assert result.text.startswith("# Data sanity — file1")
    assert "- Difference: 0.00 (0.00%)" in result.text
    assert "| # | Check | Position / scope | What was found | Contaminates |" in result.text


def test_text_from_files_stays_text_in_the_report(checked):
    assert "<b>" not in checked('name,value\n"<b>a|b",1\n').text.replace("\\<b\\>", "")


class TestTemporal:
    @pytest.mark.parametrize(("acquired", "status"), [("2025-07-01", "flagged"), ("2025-06-30", "passed")])
    def test_against_the_acquired_date(self, checked, acquired, status):
        assert checked(GOOD.replace("2023-01-02", acquired))["checks"]["temporal"] == status

    @pytest.mark.parametrize(
        ("earlier", "status"),
        [
            ("A1,PE,commitment", "flagged"),
            ("A1,PE,management fee", "flagged"),
            ("A9,PE,capital call", "flagged"),
            ("a1,pe,Capital_Call", "passed"),
            (",PE,contribution", "passed"),
        ],
    )
    def test_only_this_positions_own_funding_counts(self, checked, earlier, status):
        result = checked(
            "account,symbol,value,sleeve,as_of\nA1,PE,100,Alternatives,2025-03-31\n",
            transactions=f"date,account,symbol,type,amount\n2025-05-01,A1,PE,buy,9\n2025-01-01,{earlier},9\n",
        )
        assert result["checks"]["temporal"] == status
        assert all("the Alternatives row" in flag["contaminates"] for flag in result.flags("temporal"))

    @pytest.mark.parametrize(
        ("entry", "status"),
        [
            ("Brokerage 001,X,wire", "flagged"),
            ("A1,X,YOU BOUGHT EXAMPLE DIVIDEND FUND", "flagged"),
            ("A1,X,dividend reinvestment", "not_checked"),
        ],
    )
    def test_a_history_in_its_own_words(self, checked, entry, status):
        history = f"date,account,symbol,type,amount\n2025-05-01,{entry},9\n"
        result = checked("account,symbol,value,as_of\nA1,X,100,2025-03-31\n", transactions=history)
        assert result["checks"]["temporal"] == status


class TestMagnitude:
    @pytest.mark.parametrize(
        ("kind", "acquired", "limit"),
        [
            ("private", "2024-06-30", 150),
            ("private", "2025-06-30", 150),
            ("private", "2026-01-01", 150),
            ("private equity", "2024-06-29", 200),
            ("private", "2022-06-30", 200),
            ("private", "2020-06-30", 300),
            ("private", "2001-01-01", 500),
            ("private", "", 500),
            ("equity_fund", "2025-01-01", 160),
            ("ETF", "2024-01-01", 256),
            ("bond", "2025-01-01", 135),
            ("bond fund", "2025-01-01", 135),
            ("cash", "2025-01-01", 115),
            ("stock", "2025-01-01", 300),
            ("", "2025-01-01", 300),
        ],
    )
    def test_limits(self, checked, kind, acquired, limit):
        def flags(value):
            row = f"X,{value},100,{kind},2025-06-30,{acquired}"
            return checked(f"symbol,value,cost,asset_type,as_of,acquired\n{row}\n").flags("magnitude")

        assert not flags(limit)
        assert "confirm the mark" in flags(limit + 0.01)[0]["finding"]

    def test_today_never_stands_in_for_a_missing_date(self, checked):
        result = checked("symbol,value,cost,asset_type,acquired\nX,400,100,private,2025-01-01\n")
        assert result["checks"]["magnitude"] == result["checks"]["temporal"] == "not_checked"

    def test_a_partial_run_says_what_it_left_out(self, checked):
        result = checked(GOOD + "A2,CCC,1,5,,Bonds,bond,2025-06-30,\n")
        assert "magnitude (lacked cost basis for 1 of 3 positions)" in result.text

    def test_the_limit_is_a_setting(self, checked, office):
        office.configure("[holdings.magnitude]\nequity_fund_pct = 5")
        assert checked(GOOD).flags("magnitude")[0]["scope"] == "AAA in account A1"


class TestAggregation:
    SLEEVES = "sleeve,Equities,1y,10%,600\nsleeve,Bonds,1y,5%,400\n"

    @pytest.mark.parametrize(("stated", "count"), [("9%", 0), ("9.01%", 1), ("6.9%", 1)])
    def test_household_against_its_sleeves(self, checked, stated, count):
        result = checked(GOOD, returns=f"{RETURNS}household,,1y,{stated},1000\n{self.SLEEVES}")
        assert [f["contaminates"] for f in result.flags("aggregation")] == ["the household 1y return"] * count

    def test_sleeve_against_its_positions_in_the_same_period(self, checked):
        rows = "sleeve,Bonds,1y,9%,400\nposition,BBB,1y,2%,400\nposition,BBB,3y,9%,380\n"
        (flag,) = checked(GOOD, returns=RETURNS + rows).flags("aggregation")
        assert flag["contaminates"] == "the Bonds sleeve 1y return"

    @pytest.mark.parametrize("figures", [(0.11, 0.1, 0.05), (11, 10, 5)])
    def test_fractions_and_percent_read_alike(self, checked, figures):
        rows = "household,,1y,{},\nsleeve,Equities,1y,{},600\nsleeve,Bonds,1y,{},400\n".format(*figures)
        (flag,) = checked(GOOD, returns=RETURNS + rows).flags("aggregation")
        assert "3.00 points apart" in flag["finding"]

    def test_a_mix_of_units_is_refused(self, checked):
        with pytest.raises(InputError, match=r"row 2.*no % sign"):
            checked(GOOD, returns=f"{RETURNS}household,,1y,0.08,1000\n{self.SLEEVES}")

    def test_one_position_driving_it_all(self, checked):
        rows = "household,,1y,20.9%,1000\nposition,AAA,1y,200%,100\nposition,BBB,1y,1%,900\n"
        (flag,) = checked(GOOD, returns=RETURNS + rows).flags("aggregation")
        assert (flag["scope"], flag["contaminates"]) == ("AAA", "the household 1y return")

    @pytest.mark.parametrize(("large", "whole", "count"), [(200, 120, 1), (30, 18, 0)])
    def test_a_large_position_must_stand_out_further(self, checked, large, whole, count):
        rows = f"household,,1y,{whole}%,1000\nposition,AAA,1 Year,{large}%,600\nposition,BBB,12m,0%,400\n"
        result = checked(GOOD, returns=RETURNS + rows)
        assert (len(result.flags("aggregation")), result["lacked"].get("aggregation")) == (count, None)

    @pytest.mark.parametrize(("stated", "status"), [(6.4, "passed"), (8, "passed"), (9.1, "flagged")])
    def test_cash_needs_no_return_of_its_own(self, checked, stated, status):
        returns = f"{RETURNS}household,,1y,{stated}%,\n{self.SLEEVES}"
        result = checked(GOOD + "A2,CASH,,25000,,Cash,cash,2025-06-30,\n", returns=returns)
        assert result["checks"]["aggregation"] == status

    def test_stocks_outrunning_bonds_is_normal(self, checked):
        rows = "household,,1y,8.6%,1000\nposition,AAA,1y,20%,400\nposition,BBB,1y,1%,600\n"
        assert checked(GOOD, returns=RETURNS + rows)["checks"]["aggregation"] == "passed"

    @pytest.mark.parametrize(
        ("parts", "status"),
        [
            ("", "not_checked"),
            ("sleeve,Bonds,1y,5%,400\n", "not_checked"),
            ("sleeve,Equities,1y,10%,\nsleeve,Bonds,1y,5%,\n", "not_checked"),
            ("sleeve,Equities,1y,4%,\nsleeve,Bonds,1y,5%,\n", "flagged"),
        ],
    )
    def test_missing_parts_or_weights_never_pass(self, checked, parts, status):
        result = checked(GOOD, returns=f"{RETURNS}household,,1y,8%,1000\n{parts}")
        assert result["checks"]["aggregation"] == status


class TestReconciliation:
    @pytest.mark.parametrize(
        ("value", "verdict"),
        [
            (60050, "CLEAN"),
            (60050.01, "FLAGS"),
            (60499.99, "FLAGS"),
            (60500, "BLOCKING"),
            (59500, "BLOCKING"),
        ],
    )
    def test_thresholds(self, checked, value, verdict):
        assert checked(GOOD.replace("60000", str(value)), reported="100000")["verdict"] == verdict

    def test_a_reported_zero_blocks(self, checked):
        result = checked(GOOD, reported="0")
        assert (result["verdict"], result["reconciliation"]["difference_pct"]) == ("BLOCKING", None)

    def test_the_row_that_equals_the_gap_is_named(self, checked):
        assert "the row for BBB" in checked(GOOD, reported="60000").flags("reconciliation")[0]["finding"]

    def test_gaps_in_two_accounts_do_not_cancel(self, checked):
        result = checked("account,symbol,value\nA1,X,500\nA1,Total,600\nA2,Y,500\nA2,Total,400\n")
        assert result["reconciliation"]["difference"] == "0.00"
        found = [(flag["scope"], flag["blocking"]) for flag in result.flags("reconciliation")]
        assert found == [("account A1", True), ("account A2", True)]

    def test_a_small_accounts_gap_is_flagged_without_blocking(self, checked):
        result = checked("account,symbol,value\nA1,X,99\nA1,Total,100\nA2,Y,90000\nA2,Total,90000\n")
        assert [(f["scope"], f["blocking"]) for f in result.flags("reconciliation")] == [
            ("account A1", False)
        ]

    def test_one_accounts_total_is_not_the_households(self, checked):
        result = checked("account,symbol,value\nA1,X,5\nA1,Total,5\n", "account,symbol,value\nA2,Y,7\n")
        assert (result.reported, result["checks"]["reconciliation"]) == (None, "not_checked")
        assert result["lacked"]["reconciliation"] == "a reported value for account A2"

    def test_files_in_two_currencies_have_no_total(self, checked):
        result = checked("account,symbol,value,currency\nA1,X,5,EUR\n", "account,symbol,value\nA2,Y,7\n")
        assert result.total is None
        assert "EUR and USD" in result.flags("reconciliation")[0]["finding"]


class TestCompleteness:
    @pytest.mark.parametrize(("value", "verdict"), [(499, "FLAGS"), (500, "BLOCKING")])
    def test_untagged_value(self, checked, value, verdict):
        table = f"symbol,quantity,value,cost,sleeve\nX,1,{100000 - value},1,Equities\nY,1,{value},1,N/A\n"
        assert checked(table, reported="100000")["verdict"] == verdict

    def test_untagged_long_and_short_do_not_cancel(self, checked):
        assert checked("symbol,value,sleeve\nX,100,Equities\nY,50,\nZ,-50,\n")["verdict"] == "BLOCKING"

    def test_a_missing_basis_names_the_accounts_gain_estimate(self, checked):
        result = checked(GOOD.replace("39000", ""), reported="100000")
        assert result["verdict"] == "FLAGS"
        assert result["flags"][0]["contaminates"] == "any realized-gain estimate for account A2"

    @pytest.mark.parametrize(
        ("old", "new", "found"),
        [
            ("BBB,10", "BBB,", "No quantity"),
            ("39000", "0", "basis of zero"),
            ("39000", "-39000", "basis of zero or less"),
            ("40000", "", "No market value"),
        ],
    )
    def test_other_omissions(self, checked, old, new, found):
        assert found in checked(GOOD.replace(old, new), reported="1").flags("completeness")[0]["finding"]

    def test_no_reported_value_is_a_flag(self, checked):
        assert [flag["finding"][:17] for flag in checked(GOOD)["flags"]] == ["No reported value"]

    def test_cash_needs_a_sleeve_but_no_basis_or_quantity(self, checked):
        table = "symbol,value\nSPAXX**,100\n"
        assert checked(table, reported="100")["verdict"] == "BLOCKING"
        for symbol in ("spaxx", "CASH"):
            assert (
                checked(table, reported="100", sleeves=f"symbol,sleeve\n{symbol},Cash\n")["verdict"]
                == "CLEAN"
            )

    def test_an_asset_class_is_the_sleeve_only_without_a_sleeves_file(self, checked):
        table = "symbol,value,Asset Class\nX,1,Equity\nY,1,Equity\n"
        assert checked(table).column("sleeve") == ["Equity", "Equity"]
        assert checked(table, sleeves="symbol,sleeve\nX,Growth\n").column("sleeve") == ["Growth", None]


class TestStaleness:
    @pytest.mark.parametrize(
        ("kind", "fresh", "stale"),
        [
            ("stock", "2025-07-01", "2025-06-30"),  # 4 July and a weekend lie between
            ("bond", "2025-06-27", "2025-06-26"),
            ("private", "2025-03-29", "2025-03-28"),
        ],
    )
    def test_limits(self, checked, kind, fresh, stale):
        table = f"symbol,value,asset_type,as_of\nNEW,1,stock,2025-07-07\nOLD,1,{kind},"
        assert checked(f"{table}{fresh}\n")["checks"]["staleness"] == "passed"
        (flag,) = checked(f"{table}{stale}\n").flags("staleness")
        assert flag["scope"] == "OLD"
        assert ("normal" in flag["finding"] and "not equally current" in flag["finding"]) == (
            kind == "private"
        )

    def test_equally_old_marks_and_money_funds_are_not_stale(self, checked):
        table = "symbol,price,value,as_of\nX,2,2,2001-05-04\nY,2,2,2001-05-04\nABCXX,1,9,2000-01-03\n"
        assert checked(table)["checks"]["staleness"] == "passed"

    def test_an_old_balance_in_an_account_of_its_own_is_stale(self, checked):
        table = "account,symbol,price,value,as_of\nA,X,2,2,2025-06-30\nBank,CASH,1,9,2024-06-28\n"
        assert checked(table).flags("staleness")[0]["scope"] == "CASH in account Bank"

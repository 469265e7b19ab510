"""OFX, Flex XML and Plaid JSON. All figures and names are invented."""

import json
import re

import pytest

from recon_dagster.core.errors import InputError


def ofx(positions, balances=""):
    return (
        "OFXHEADER:100\n\n<OFX><INVSTMTRS><DTASOF>20260304160000.000[-5:EST]<CURDEF>USD"
        f"<INVACCTFROM><ACCTID>0001</INVACCTFROM><INVPOSLIST>{positions}</INVPOSLIST>{balances}</INVSTMTRS>"
        "<SECLIST><MFINFO><SECINFO><SECID><UNIQUEID>111</SECID><SECNAME>A &amp; B Money Market<TICKER>SPAXX"
        "</SECINFO></MFINFO></SECLIST></OFX>"
    )


def ofx_position(identifier, value, more="", kind="POSMF"):
    return (
        f"<{kind}><INVPOS><SECID><UNIQUEID>{identifier}</SECID><MEMO><UNITS>5<MKTVAL>{value}{more}"
        f"</INVPOS></{kind}>"
    )


def flex(*statements):
    return f"<FlexQueryResponse><FlexStatements>{''.join(statements)}</FlexStatements></FlexQueryResponse>"


def flex_statement(account, cash, positions, day="20260304"):
    return (
        f'<FlexStatement accountId="{account}" toDate="{day}"><AccountInformation currency="EUR"/>'
        f'<CashReport><CashReportCurrency currency="BASE_SUMMARY" endingCash="{cash}"/>'
        f'<CashReportCurrency currency="EUR" endingCash="{cash}"/></CashReport>'
        f"<OpenPositions>{positions}</OpenPositions></FlexStatement>"
    )


FLEX_POSITION = (
    '<OpenPosition symbol="X" currency="USD" fxRateToBase="0.8" position="1" positionValue="100" {}/>'
)


def plaid(balance, *values):
    return json.dumps(
        {
            "accounts": [
                {"account_id": "a", "name": "IRA", "type": "investment", "balances": {"current": balance}},
                {"account_id": "b", "name": "Bank", "type": "depository", "balances": {"current": 77}},
            ],
            "securities": [
                {"security_id": "s0", "name": "U S Dollar", "type": "cash", "is_cash_equivalent": True},
                {"security_id": "s1", "name": "Coin", "type": "cryptocurrency", "is_cash_equivalent": True},
            ],
            "holdings": [
                {
                    "account_id": "a",
                    "security_id": f"s{number}",
                    "institution_value": value,
                    "cost_basis": None,
                }
                for number, value in enumerate(values)
            ],
        }
    )


def test_ofx_as_sgml_and_as_xml_read_alike(checked):
    sgml = ofx(ofx_position("111", "+0000100.50"), "<INVBAL><AVAILCASH>9.5</INVBAL>")
    xml = re.sub(r"<(\w+)>([^<]+)", r"<\1>\2</\1>", sgml[sgml.index("<OFX>") :]).replace("<MEMO>", "<MEMO/>")
    result = checked(sgml)
    assert (result.total, result.column("name")) == ("110.00", ["A & B Money Market", "Cash"])
    assert checked(f'<?xml version="1.0"?>{xml}') == result


def test_ofx_with_zeros_for_a_price_date(checked):
    position = ofx_position("222", "30", "<DTPRICEASOF>00000000000000")
    assert checked(ofx(position)).column("as_of") == ["2026-03-04"]


def test_ofx_short_foreign_and_margin(checked):
    short = ofx_position("222", "30", "<POSTYPE>SHORT", "POSSTOCK")
    foreign = ofx_position("333", "100", "<CURRENCY><CURRATE>1.25<CURSYM>EUR</CURRENCY>")
    converted = ofx_position("444", "10", "<ORIGCURRENCY><CURRATE>1.25<CURSYM>EUR</ORIGCURRENCY>")
    result = checked(ofx(short + foreign + converted, "<INVBAL><AVAILCASH>0<MARGINBALANCE>-5</INVBAL>"))
    assert result.column("market_value") == ["-30", "125", "10", "-5"]


@pytest.mark.parametrize(("total", "reported"), [("100", "100.00"), ("0", None)])
def test_ofx_401k_balance_block(checked, total, reported):
    block = (
        f"<INV401KBAL><PRETAX>60<NEWKIND>40<TOTAL>{total}<BALLIST><BAL><NAME>x</BAL></BALLIST></INV401KBAL>"
    )
    assert checked(ofx(ofx_position("222", "100"), block)).reported == reported


@pytest.mark.parametrize(
    ("cash", "own_total", "reported", "values"),
    [
        (100, None, None, ["100"]),
        (130, None, None, ["100", "30"]),
        (130, 130, None, ["100", "30"]),
        (130, 230, None, ["100", "130"]),
        (130, None, "230", ["100", "130"]),
        (40, None, None, ["100", "40"]),
    ],
)
def test_ofx_counts_a_sweep_fund_once_and_a_bought_money_fund_too(checked, cash, own_total, reported, values):
    total = f"<BALLIST><BAL><NAME>Total Account Value<VALUE>{own_total}</BAL></BALLIST>" * bool(own_total)
    result = checked(
        ofx(ofx_position("111", "100"), f"<INVBAL><AVAILCASH>{cash}{total}</INVBAL>"), reported=reported
    )
    assert result.column("market_value") == values
    assert not result.flags("reconciliation") + result.flags("duplication")


@pytest.mark.parametrize(
    ("kind", "figures", "total"),
    [
        ("FUT", 'costBasisMoney="5900" fifoPnlUnrealized="100"', "7.00"),
        ("CFD", 'costBasisMoney="5900"', "107.00"),
        ("CFD", 'fifoPnlUnrealized="-20"', "-13.00"),
        ("OPT", 'costBasisMoney="5900"', "6007.00"),
    ],
)
def test_flex_counts_a_contract_at_what_it_adds_to_the_account(checked, kind, figures, total):
    held = (
        f'<OpenPosition symbol="X" currency="EUR" assetCategory="{kind}" position="2" multiplier="10" '
        f'markPrice="300" positionValue="6000" {figures}/>'
    )
    result = checked(
        flex(flex_statement("U1", 7, held)), reported=total, sleeves="symbol,sleeve\nX,A\nCASH,B\n"
    )
    assert (result.total, result["verdict"]) == (total, "CLEAN")


def test_plaid_balance_in_another_currency_is_no_gap_and_no_agreement(checked):
    response = json.loads(plaid(10, 10))
    response["accounts"][0]["balances"]["iso_currency_code"] = "NZD"
    response["holdings"][0]["iso_currency_code"] = "AUD"
    result = checked(json.dumps(response))
    assert result["reconciliation"]["difference"] is None
    assert "AUD and NZD" in result.flags("reconciliation")[0]["finding"]


def test_flex_multiplies_by_its_rate_and_ignores_new_attributes(checked):
    assert checked(flex(flex_statement("U1", 5, FLEX_POSITION.format('brandNew="?"')))).total == "85.00"


def test_flex_keeps_each_accounts_cash_apart(checked):
    result = checked(flex(flex_statement("U1", 5, ""), flex_statement("U2", -7, "")))
    assert [(p["account"], p["market_value"]) for p in result["positions"]] == [("U1", "5"), ("U2", "-7")]


def test_flex_counts_the_last_day_and_no_lot_beside_its_summary(checked):
    summary, lot = (FLEX_POSITION.format(f'levelOfDetail="{level}"') for level in ("SUMMARY", "LOT"))
    days = flex_statement("U1", 1, summary + lot), flex_statement("U1", 9, summary, "20260303")
    assert checked(flex(*days)).total == "81.00"
    assert checked(flex(flex_statement("U1", 1, lot + lot))).total == "161.00"


def test_plaid_cash_is_a_holding_and_the_balance_only_a_total(checked):
    result = checked(plaid(110.1, 10.1, 100))
    assert result.total == result.reported == "110.10"
    assert result.column("asset_type") == ["cash", "crypto"]


def test_plaid_partial_holdings_block(checked):
    (flag,) = checked(plaid(20000, 7000)).flags("reconciliation")
    assert flag["blocking"]
    assert "13,000.00" in flag["finding"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ofx(ofx_position("111", "100"))[:-40], "ends before </OFX>"),
        (ofx(ofx_position("111", "1x")), "position 1: MKTVAL is '1x'"),
        ("<OFX><INVSTMTRS><INVTRANLIST></INVTRANLIST></INVSTMTRS></OFX>", "transactions, not positions"),
        ("<OFX><STMTRS></STMTRS></OFX>", "no investment statement"),
        ("<OFX>" + "<A>" * 99 + "</A></OFX>", "nested more than"),
        (flex(flex_statement("U1", 5, ""))[:-30], "XML is broken"),
        (flex('<FlexStatement accountId="U1"><Trades/></FlexStatement>'), "lists no positions"),
        (
            flex(flex_statement("U1", 5, FLEX_POSITION.replace('fxRateToBase="0.8"', "").format(""))),
            "EUR and USD",
        ),
        (flex(flex_statement("U1", 5, "", "03/04/2026")), "could be two dates"),
        ('<!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>', "DOCTYPE"),
        ("<html><body>Please sign in</body></html>", "no Flex statement"),
        (plaid(1, 1)[:-9], "JSON is broken"),
        (plaid(1, 1, 2, 3), r"holdings\[2\]: its security_id"),
        ('{"accounts": []}', "no list of securities"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_refused_by_name(checked, content, message):
    with pytest.raises(InputError, match=f"file1.csv.*{message}"):
        checked(content)

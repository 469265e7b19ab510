"""The books' terms, and the headings under which files give them. Earlier synonyms win."""

import re
from itertools import product

from recon_dagster.intake.styles import Kind
from recon_dagster.intake.tables import Field, header_key

REQUIRED = ("coac_event_key", "currency", "net")
COMPARED_DATES = ("ex_date", "record_date", "payment_date")
COMPARED_AMOUNTS = ("gross", "tax", "net", "net_settlement")
# What can identify an event where custody lacks our key.
IDENTIFYING = ("isin", "currency", *COMPARED_DATES)
RATES = ("dividend_rate", "tax_rate", "portfolio_fx_rate")

_USUAL_WORDS = {
    "AMOUNT": "{amount_quotation,amount_qc,amount,amt,,amount_local,amt_local,local,amount_lc,amount_lcy,qc}",
    "CURRENCY": "{currency,ccy,currency_code,curr,cur}",
    "DATE": "{date,dt}",
    "NUMBER": "{,number,no,nr,num,id,code}",
    "REFERENCE": "{key,id,ref,reference,number,no}",
}
_DEDUCTION = re.compile(
    r"(?!.*(?:after|before|net|pre|gross|incl|excl|reclaim|refund|credit|rate|pct))"
    r".*?(?:(?P<tax>tax|taxes|levy|surcharge|duty)|fees?|charges?|commissions?)(?:amount|amt)?"
)


def heading_key(heading: str) -> str:
    """`Tax %` is a rate, and not the tax."""
    return header_key(heading.replace("%", "pct"))


def deduction_named(heading: str) -> str | None:
    """Whether a heading that no field took may be a further "tax" or "fee"."""
    match = _DEDUCTION.fullmatch(heading_key(heading))
    return match and ("tax" if match["tax"] else "fee")


def _field(name: str, kind: Kind, patterns: str) -> Field:
    """`{a,b}` in a pattern stands for either word."""
    for word, spellings in _USUAL_WORDS.items():
        patterns = patterns.replace(word, spellings)
    synonyms = (
        "".join(words)
        for pattern in patterns.split()
        for words in product(*(part.split(",") for part in re.split("[{}]", pattern)))
    )
    return Field(name, kind, tuple(synonyms), required=name in REQUIRED, key_of=heading_key)


FIELDS = (
    _field(
        "coac_event_key",
        "text",
        "{event,coac,coac_event,corporate_action,corp_action,ca,ca_event,corporate_action_event}_REFERENCE "
        "dividend_{key,id} event key",
    ),
    _field(
        "account",
        "text",
        "bank_account bank_accounts {account,acct,bank_account,custody_account,custodian_account}_NUMBER "
        "{safekeeping_account,securities_account,acc,cash_account}_NUMBER custody portfolio_NUMBER "
        "{account,portfolio}_name accounts fund_{id,code}",
    ),
    _field("isin", "text", "isin_NUMBER security_isin"),
    _field("currency", "text", "quotation_CURRENCY currencies {,dividend,div,local,income,event}_CURRENCY"),
    _field("settlement_currency", "text", "{settlement,settled,settle,payment,pay}_CURRENCY"),
    # An event's announced date gives way to the date on which the account was really paid.
    _field("ex_date", "date", "{ex,ex_dividend,ex_div,event_ex}_DATE"),
    _field("record_date", "date", "{record,rec}_DATE date_of_record event_record_date"),
    _field(
        "payment_date",
        "date",
        "{payment,pay,paid,pmt,actual_pay,actual_payment}_DATE date_paid paid_on date_of_payment "
        "{payable,event_payment,value,settlement,settle}_DATE",
    ),
    _field("gross", "number", "gross_{,dividend,div,income,cash,payment,entitlement}_AMOUNT amount_gross"),
    _field(
        "tax",
        "number",
        "wthtax_cost_quotation {total_tax,withholding_tax,tax,tax_withheld,withheld_tax,withholding}_AMOUNT "
        "{wht,wh_tax,wth_tax,foreign_tax,foreign_tax_withheld,dividend_tax,tax_deducted,taxes}_AMOUNT",
    ),
    _field("local_tax", "number", "localtax_cost_quotation local_tax_AMOUNT"),
    _field("fee", "number", "{,adr,custody}_{fee,fees}_AMOUNT {charges,commission}_AMOUNT"),
    _field(
        "net",
        "number",
        "net_{,dividend,div,income,cash,payment,entitlement,proceeds,paid,received}_AMOUNT "
        "amount_{net,paid,received,after_tax} {paid,received,cash}_amount",
    ),
    _field(
        "net_settlement",
        "number",
        "net_{amount,amt,}_{settlement,sc,settled} {,net}_{settlement,settled}_{amount,amt}",
    ),
    _field(
        "quantity",
        "number",
        "{entitled,eligible}_{quantity,qty,shares,position,holding,balance} shares qty units "
        "{number,no}_of_shares share_quantity shares_held",
    ),
    _field("holding_quantity", "number", "{holding,holdings,position}_{,quantity,qty}"),
    _field("loan_quantity", "number", "{shares,quantity,qty,}_{on_loan,lent} {loan,lent}_{quantity,qty}"),
    _field("nominal", "number", "nominal_{basis,amount,quantity}"),
    _field(
        "dividend_rate",
        "number",
        "{dividends,dividend,div,rate,amount}_per_share {div,gross}_rate dps rate",
    ),
    _field(
        "tax_rate",
        "number",
        "{wthtax,tax,withholding_tax,withholding,wht}_{rate,rate_pct,pct,percent,percentage}",
    ),
    _field(
        "reclaimable_tax",
        "number",
        "possible_restitution_amount exresprdiv_cost_quotation "
        "{restitution,reclaimable,reclaimable_tax,tax_reclaim,tax_reclaimable,reclaim}_{amount,amt,}",
    ),
    _field("portfolio_fx_rate", "number", "avg_fx_rate_quotation_to_portfolio"),
    _field("status", "text", "{payment,pay,transaction,booking,settlement,event}_status state"),
    _field("direction", "text", "{dr_cr,cr_dr,d_c,c_d,debit_credit,credit_debit}_{,indicator,ind,flag,mark}"),
)
KINDS = {field.name: field.kind for field in FIELDS}

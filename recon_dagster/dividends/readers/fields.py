"""The books' terms, and the headings under which files give them. Earlier synonyms win."""

import re
from itertools import product

from recon_dagster.dividends.models import COMPARED_DATES
from recon_dagster.formats.tables.columns import heading_key
from recon_dagster.formats.tables.reading import Field
from recon_dagster.formats.tables.styles import Kind

ISIN = re.compile(r"[A-Z]{2}[A-Z0-9]{9}[0-9]")
REQUIRED = ("coac_event_key", "currency", "net")
# What a profile may identify an event by.
IDENTIFYING = ("isin", "currency", *COMPARED_DATES)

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


def deduction_named(heading: str) -> str | None:
    """Whether a heading that no field took may be a further "tax" or "fee"."""
    match = _DEDUCTION.fullmatch(heading_key(heading))
    return match and ("tax" if match["tax"] else "fee")


def _spelt_out(patterns: str) -> tuple[str, ...]:
    """`{a,b}` in a pattern stands for either word."""
    for word, spellings in _USUAL_WORDS.items():
        patterns = patterns.replace(word, spellings)
    return tuple(
        "".join(words)
        for pattern in patterns.split()
        for words in product(*(part.split(",") for part in re.split("[{}]", pattern)))
    )


def _keys(patterns: str) -> frozenset[str]:
    return frozenset(map(heading_key, _spelt_out(patterns)))


def _field(name: str, kind: Kind, patterns: str) -> Field:
    title = "event key" if name == "coac_event_key" else ""
    return Field(name, kind, _spelt_out(patterns), name in REQUIRED, heading_key, title)


_BARE_AMOUNTS = "amount {transaction,total,cash}_amt betrag montant bedrag importe belopp beløp beløb summa"
_IDENTIFIERS = (
    "{,security_,instrument_}{ticker,symbol} ticker_symbol cusip sedol wkn valor security_{id,code}"
)
_NAMES = (
    "{security,instrument,stock,company,issuer,asset,share,investment}_{name,description,} name product "
    "wertpapier titre effect valeur värdepapper verdipapir"
)
_HEADINGS: dict[tuple[str, Kind], str] = {
    ("coac_event_key", "text"): (
        "{event,coac,coac_event,corporate_action,corp_action,ca,ca_event,corporate_action_event}_REFERENCE "
        "dividend_{key,id} event key"
    ),
    ("account", "text"): (
        "bank_account bank_accounts {account,acct,bank_account,custody_account,custodian_account}_NUMBER "
        "{safekeeping_account,securities_account,acc,cash_account}_NUMBER custody portfolio_NUMBER "
        "{account,portfolio}_name accounts fund_{id,code,number,,name} client_account_id "
        "{depot,konto}{,nr,nummer} compte portefeuille rekening{,nummer} cuenta tili"
    ),
    ("isin", "text"): "isin_NUMBER {security,instrument}_isin code_isin",
    ("security", "text"): f"{_IDENTIFIERS} {_NAMES}",
    ("currency", "text"): (
        "quotation_CURRENCY currencies {,dividend,div,local,income,event,transaction}_CURRENCY "
        "währung waehrung devise munt divisa moneda transaktionsvaluta valuutta"
    ),
    ("settlement_currency", "text"): "{settlement,settled,settle,payment,pay}_CURRENCY",
    # An event's announced date gives way to the date on which the account was really paid.
    ("ex_date", "date"): "{ex,ex_dividend,ex_div,event_ex}_DATE ex_tag",
    ("record_date", "date"): "{record,rec}_DATE date_of_record event_record_date",
    ("payment_date", "date"): (
        "{actual_pay,actual_payment,actual_settlement}_DATE {payment,pay,paid,pmt}_DATE date_paid paid_on "
        "date_of_payment {payable,event_payment,value,settlement,settle,posting,booking,transaction}_DATE "
        "zahltag valutadatum date_de_{paiement,valeur} betaaldatum fecha_{de_pago,valor} date datum dato "
        "fecha"
    ),
    ("gross", "number"): (
        "gross_{,dividend,div,income,cash,payment,entitlement}_AMOUNT amount_gross brutto{,betrag} "
        "{,montant_}brut {,importe_}bruto"
    ),
    ("tax", "number"): (
        "wthtax_cost_quotation {total_tax,withholding_tax,tax,tax_withheld,withheld_tax,withholding}_AMOUNT "
        "{wht,wh_tax,wth_tax,foreign_tax,foreign_tax_withheld,dividend_tax,tax_deducted,taxes}_AMOUNT "
        "quellensteuer steuer retenue_à_la_source {dividend,bron}belasting retención källskatt kildeskat{,t}"
    ),
    ("local_tax", "number"): "localtax_cost_quotation local_tax_AMOUNT",
    ("fee", "number"): "{,adr,custody}_{fee,fees}_AMOUNT {charges,commission}_AMOUNT",
    ("net", "number"): (
        "net_{,dividend,div,income,cash,payment,entitlement,proceeds,paid,received}_AMOUNT "
        "amount_{net,paid,received,after_tax} {paid,received,cash}_amount "
        f"netto{{,betrag}} montant_net {{,importe_}}neto {_BARE_AMOUNTS}"
    ),
    ("net_settlement", "number"): (
        "net_{amount,amt,}_{settlement,sc,settled} {,net}_{settlement,settled}_{amount,amt}"
    ),
    ("quantity", "number"): (
        "{entitled,eligible}_{quantity,qty,shares,position,holding,balance} shares qty units "
        "{number,no}_of_shares share_quantity shares_held anzahl stück quantité aantal cantidad antal{,l}"
    ),
    ("holding_quantity", "number"): "{holding,holdings,position}_{,quantity,qty}",
    ("loan_quantity", "number"): "{shares,quantity,qty,}_{on_loan,lent} {loan,lent}_{quantity,qty}",
    ("nominal", "number"): "nominal_{basis,amount,quantity}",
    ("dividend_rate", "number"): "{dividends,dividend,div,rate,amount}_per_share {div,gross}_rate dps rate",
    ("tax_rate", "number"): (
        "{wthtax,tax,withholding_tax,withholding,wht}_{rate,rate_pct,pct,percent,percentage}"
    ),
    ("reclaimable_tax", "number"): (
        "possible_restitution_amount exresprdiv_cost_quotation "
        "{restitution,reclaimable,reclaimable_tax,tax_reclaim,tax_reclaimable,reclaim}_{amount,amt,}"
    ),
    ("portfolio_fx_rate", "number"): "avg_fx_rate_quotation_to_portfolio",
    ("fx_rate", "number"): "{exchange,conversion}_rate fx wechselkurs devisenkurs taux_de_change",
    ("type", "text"): (
        "{transaction,txn,trans,movement,entry,activity,event,income,ca}_type action activity transaction "
        "typ art {buchungs,transaktions,umsatz}art transaktionstyp{,e} {type_d_,}opération tipo soort"
    ),
    ("reference", "text"): (
        "{transaction,txn,trans,tx,payment,movement,bank,booking,entry}_REFERENCE ref ref_no "
        "reference_number "
        "referenz référence referentie referencia referens referanse"
    ),
    ("status", "text"): "{payment,pay,transaction,booking,settlement,event}_status state statut estado",
    ("direction", "text"): "{dr_cr,cr_dr,d_c,c_d,debit_credit,credit_debit}_{,indicator,ind,flag,mark}",
}
FIELDS = tuple(_field(name, kind, patterns) for (name, kind), patterns in _HEADINGS.items())
KINDS = {field.name: field.kind for field in FIELDS}
LABELS = {field.name: field.label for field in FIELDS}

# What a stated value can mean, by field. Where nothing points to one, the first is offered first.
MEANINGS: dict[str, dict[str, str]] = {
    "type": {
        "ignore": "It has nothing to do with dividends. Set such rows aside.",
        "dividend": "A dividend.",
        "tax": "Tax on a dividend, withheld or paid back.",
        "fee": "A fee on a dividend.",
        "reversal": "It takes a dividend back.",
        "reclaim": "Reclaimed tax.",
        "in_lieu": "A payment in lieu of a dividend.",
    },
    "status": {
        "unpaid": "The cash has not come yet.",
        "paid": "The cash has moved.",
        "cancelled": "The cash will not come.",
        "reversal": "The row takes an earlier one back.",
    },
    "direction": {"credit": "Into the account.", "debit": "Out of the account."},
}

# Unused columns that only describe: nothing in them can change what is owed, to whom or when.
_DESCRIPTIVE = _keys(
    f"{_IDENTIFIERS} {_NAMES} security figi ric organisation_name organization_name "
    f"account_{{name,type}} "
    "custodian{,_name} {,issuer_,issue_}country{,_code,_name} country_of_{issue,incorporation} "
    "domicile market "
    "{,listing_,stock_}exchange sector industry region asset_{class,type} {security,instrument}_type "
    "{,running_,cash_,closing_}balance saldo solde time tijd uhrzeit {row,line}_NUMBER no "
    "{statement,report,export,announcement,declaration,as_of}_DATE land pays pais nom naam nombre "
    "namn navn"
)
_FREE_TEXT = _keys("description desc text narrative details {comment,note,remark}{,s}")
_ANNOUNCED_DATES = _keys("{payment,pay,payable,contractual_pay,expected_pay}_DATE")


def only_describes(heading: str, *, has_actual_date: bool) -> bool:
    key = heading_key(heading)
    return key in _DESCRIPTIVE or (has_actual_date and key in _ANNOUNCED_DATES)


def is_free_text(heading: str) -> bool:
    return heading_key(heading) in _FREE_TEXT


def is_bare_amount(heading: str) -> bool:
    """It says neither gross nor net."""
    return heading_key(heading) in _keys(_BARE_AMOUNTS)

"""The books' terms, and the headings under which files give them. Earlier synonyms win."""

from recon_dagster.intake.styles import Kind
from recon_dagster.intake.tables import Field


def _field(name: str, kind: Kind, synonyms: str) -> Field:
    return Field(name, kind, tuple(synonyms.split()), required=name in REQUIRED)


REQUIRED = ("coac_event_key", "currency", "net")
COMPARED_DATES = ("ex_date", "record_date", "payment_date")
COMPARED_AMOUNTS = ("gross", "tax", "net", "net_settlement")
# What can identify an event where custody lacks our key.
IDENTIFYING = ("isin", "currency", *COMPARED_DATES)
RATES = ("dividend_rate", "tax_rate", "portfolio_fx_rate")

FIELDS = (
    _field(
        "coac_event_key",
        "text",
        "event_key coac_key coac_event_id event_id corporate_action_id corp_action_id ca_id event_ref "
        "event_reference event key",
    ),
    _field(
        "account",
        "text",
        "bank_account bank_accounts account_number account_no account_id acct acct_no custody_account "
        "safekeeping_account custody portfolio portfolio_id portfolio_code",
    ),
    _field("isin", "text", "isin_code security_isin"),
    _field(
        "currency", "text", "quotation_currency currencies ccy currency_code dividend_currency local_currency"
    ),
    _field("settlement_currency", "text", "settled_currency settlement_ccy settle_ccy payment_currency"),
    # An event's announced date gives way to the date on which the account was really paid.
    _field("ex_date", "date", "ex_dividend_date ex_div_date event_ex_date"),
    _field("record_date", "date", "rec_date date_of_record event_record_date"),
    _field("payment_date", "date", "pay_date paid_date date_paid payable_date event_payment_date value_date"),
    _field("gross", "number", "gross_amount_quotation gross_amount gross_amount_qc gross_amt gross_dividend"),
    _field(
        "tax",
        "number",
        "wthtax_cost_quotation withholding_tax withholding_tax_amount tax_amount tax_withheld withholding "
        "wht wht_amount tax_amt total_tax taxes",
    ),
    _field("local_tax", "number", "localtax_cost_quotation local_tax_amount"),
    _field("fee", "number", "fees fee_amount adr_fee adr_fees charges commission"),
    _field("net", "number", "net_amount_quotation net_amount_qc net_amount net_amt net_dividend net_cash"),
    _field(
        "net_settlement", "number", "net_amount_settlement net_amount_sc settlement_amount settled_amount"
    ),
    _field("quantity", "number", "entitled_quantity eligible_quantity shares qty units"),
    _field("holding_quantity", "number", "holding position"),
    _field("loan_quantity", "number", "shares_on_loan on_loan lent_quantity"),
    _field("nominal", "number", "nominal_basis"),
    _field("dividend_rate", "number", "dividends_per_share dividend_per_share div_rate dps rate"),
    _field("tax_rate", "number", "wthtax_rate withholding_tax_rate withholding_rate wht_rate"),
    _field(
        "reclaimable_tax",
        "number",
        "possible_restitution_amount exresprdiv_cost_quotation restitution_amount reclaimable tax_reclaim",
    ),
    _field("portfolio_fx_rate", "number", "avg_fx_rate_quotation_to_portfolio"),
)
KINDS = {field.name: field.kind for field in FIELDS}

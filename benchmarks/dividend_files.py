"""Writes books and custody files in NBIM's two 30-column layouts."""

from pathlib import Path

import duckdb

# One leg in 40 is broken: by its quantity, its tax rate or its payment date, or by being left out.
_LEGS = """
CREATE VIEW legs AS
WITH numbered AS (
    SELECT range // $accounts AS event, range % $accounts AS account, hash(range) AS noise,
           CASE WHEN hash(noise) % 40 = 0 THEN hash(noise) // 40 % 4 END AS fault
    FROM range($events * $accounts)
)
SELECT 900000000 + event AS event_key, 700000000 + account AS account, fault,
       ['US', 'CH', 'GB', 'DE'][event % 4 + 1] || lpad(event::VARCHAR, 10, '0') AS isin,
       ['USD', 'CHF', 'GBP', 'EUR'][event % 4 + 1] AS currency,
       DATE '2025-01-06' + (event % 280)::INTEGER AS ex_date, ex_date + 14 AS pay_date,
       ((event % 400 + 5) * 0.01)::DECIMAL(9, 2) AS rate, (100 + noise % 900000)::INTEGER AS quantity
FROM numbered;

CREATE MACRO side(is_custody) AS TABLE
SELECT *, quantity + CASE WHEN is_custody AND fault = 0 THEN 500 ELSE 0 END AS held,
       CASE WHEN is_custody AND fault = 1 THEN 25 ELSE 15 END AS tax_rate,
       pay_date + CASE WHEN is_custody AND fault = 2 THEN 7 ELSE 0 END AS paid_on,
       (held * rate)::DECIMAL(18, 2) AS gross, round(gross * tax_rate * 0.01, 2) AS tax, gross - tax AS net
FROM legs WHERE NOT (is_custody AND fault IS NOT DISTINCT FROM 3);

CREATE MACRO dotted(day) AS strftime(day, '%d.%m.%Y');
"""
_BOOKS = """
SELECT event_key COAC_EVENT_KEY, 'EXAMPLE HOLDINGS ' || event_key INSTRUMENT_DESCRIPTION, isin ISIN,
       right(isin, 7) SEDOL, 'EX' || right(isin, 4) TICKER,
       'Example Holdings ' || event_key ORGANISATION_NAME, rate DIVIDENDS_PER_SHARE,
       dotted(ex_date) EXDATE, dotted(paid_on) PAYMENT_DATE, 'EXAMPLE_BANK' CUSTODIAN,
       account BANK_ACCOUNT, currency QUOTATION_CURRENCY, currency SETTLEMENT_CURRENCY,
       11.2345 AVG_FX_RATE_QUOTATION_TO_PORTFOLIO, held NOMINAL_BASIS, gross GROSS_AMOUNT_QUOTATION,
       net NET_AMOUNT_QUOTATION, net NET_AMOUNT_SETTLEMENT,
       round(gross * 11.2345, 2) GROSS_AMOUNT_PORTFOLIO, round(net * 11.2345, 2) NET_AMOUNT_PORTFOLIO,
       tax WTHTAX_COST_QUOTATION, tax WTHTAX_COST_SETTLEMENT,
       round(tax * 11.2345, 2) WTHTAX_COST_PORTFOLIO, tax_rate WTHTAX_RATE, 0 LOCALTAX_COST_QUOTATION,
       0 LOCALTAX_COST_SETTLEMENT, tax_rate TOTAL_TAX_RATE, 0 EXRESPRDIV_COST_QUOTATION,
       0 EXRESPRDIV_COST_SETTLEMENT, 0 RESTITUTION_RATE
FROM side(false)
"""
_CUSTODY = """
SELECT event_key COAC_EVENT_KEY, isin ISIN, dotted(ex_date) EVENT_EX_DATE,
       dotted(pay_date) EVENT_PAYMENT_DATE, account CUSTODY, right(isin, 7) SEDOL,
       'CUST/EXAMPLE' CUSTODIAN, 'DVCA' EVENT_TYPE, held NOMINAL_BASIS, 0 LOAN_QUANTITY,
       held HOLDING_QUANTITY, 0 LENDING_PERCENTAGE, account BANK_ACCOUNTS, dotted(ex_date) EX_DATE,
       dotted(ex_date + 1) RECORD_DATE, dotted(paid_on) PAY_DATE, currency CURRENCIES, rate DIV_RATE,
       tax_rate TAX_RATE, gross GROSS_AMOUNT, net NET_AMOUNT_QC, tax TAX, net NET_AMOUNT_SC,
       currency SETTLED_CURRENCY, 'FALSE' IS_CROSS_CURRENCY_REVERSAL, 1 FX_RATE,
       0 POSSIBLE_RESTITUTION_PAYMENT, 0 POSSIBLE_RESTITUTION_AMOUNT, 0 ADR_FEE, 0 ADR_FEE_RATE
FROM side(true)
"""
# The ten columns that the peer compares: its name for each, then the books' heading and custody's.
_COMPARED = (
    ("event_key", "COAC_EVENT_KEY", "COAC_EVENT_KEY"),
    ("account", "BANK_ACCOUNT", "BANK_ACCOUNTS"),
    ("gross", "GROSS_AMOUNT_QUOTATION", "GROSS_AMOUNT"),
    ("tax", "WTHTAX_COST_QUOTATION", "TAX"),
    ("net", "NET_AMOUNT_QUOTATION", "NET_AMOUNT_QC"),
    ("net_settlement", "NET_AMOUNT_SETTLEMENT", "NET_AMOUNT_SC"),
    ("currency", "QUOTATION_CURRENCY", "CURRENCIES"),
    ("settlement_currency", "SETTLEMENT_CURRENCY", "SETTLED_CURRENCY"),
    ("ex_date", "EXDATE", "EX_DATE"),
    ("payment_date", "PAYMENT_DATE", "PAY_DATE"),
)
PEER_COLUMNS = [{names[side]: names[0] for names in _COMPARED} for side in (1, 2)]


def write_files(folder: Path, events: int, accounts: int) -> set[tuple[str, str]]:
    """Returns the event key and account of each broken leg."""
    queries = {"books": _BOOKS, "custody": _CUSTODY}
    folder.mkdir(parents=True, exist_ok=True)
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        db.execute(_LEGS.replace("$events", str(events)).replace("$accounts", str(accounts)))
        for name, query in queries.items():
            db.execute(f"COPY ({query}) TO ? (DELIMITER ';')", [str(folder / f"{name}.csv")])
        broken = "SELECT event_key::VARCHAR, account::VARCHAR FROM legs WHERE fault IS NOT NULL"
        return set(db.execute(broken).fetchall())

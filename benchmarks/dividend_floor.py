"""The least that a dividend check could do: one typed scan of the columns that recon reads, and one join.

Run as a script on the two files. It validates nothing, explains nothing, and fails on any unusual cell.
"""

import json
import sys
from pathlib import Path

import duckdb

# By type, the books' heading and custody's. The first two are the key.
_COMPARED = {
    "VARCHAR": "COAC_EVENT_KEY=COAC_EVENT_KEY BANK_ACCOUNT=BANK_ACCOUNTS ISIN=ISIN "
    "QUOTATION_CURRENCY=CURRENCIES SETTLEMENT_CURRENCY=SETTLED_CURRENCY",
    "DATE": "EXDATE=EX_DATE PAYMENT_DATE=PAY_DATE",
    "DECIMAL(18,10)": "GROSS_AMOUNT_QUOTATION=GROSS_AMOUNT WTHTAX_COST_QUOTATION=TAX "
    "NET_AMOUNT_QUOTATION=NET_AMOUNT_QC NET_AMOUNT_SETTLEMENT=NET_AMOUNT_SC NOMINAL_BASIS=NOMINAL_BASIS "
    "DIVIDENDS_PER_SHARE=DIV_RATE WTHTAX_RATE=TAX_RATE EXRESPRDIV_COST_QUOTATION=POSSIBLE_RESTITUTION_AMOUNT",
}
# What only one side gives, and a break's explanation needs.
_OWN = (
    dict.fromkeys(("LOCALTAX_COST_QUOTATION", "AVG_FX_RATE_QUOTATION_TO_PORTFOLIO"), "DECIMAL(18,10)"),
    dict.fromkeys(("HOLDING_QUANTITY", "LOAN_QUANTITY", "FX_RATE", "ADR_FEE"), "DECIMAL(18,10)")
    | {"RECORD_DATE": "DATE", "EVENT_TYPE": "VARCHAR"},
)
_PAIRS = [(kind, *pair.split("=")) for kind, pairs in _COMPARED.items() for pair in pairs.split()]


def _scan(side: int) -> str:
    types = {pair[1 + side]: pair[0] for pair in _PAIRS} | _OWN[side]
    with Path(sys.argv[1 + side]).open() as file:
        columns = {name: types.get(name, "VARCHAR") for name in file.readline().strip().split(";")}
    options = f"delim = ';', header = true, auto_detect = false, dateformat = '%d.%m.%Y', columns = {columns}"
    return f"(SELECT {', '.join(types)} FROM read_csv(${1 + side}, {options}))"


if __name__ == "__main__":
    same_leg = " AND ".join(f"books.{ours} = custody.{theirs}" for _, ours, theirs in _PAIRS[:2])
    differs = " OR ".join(f"books.{ours} IS DISTINCT FROM custody.{theirs}" for _, ours, theirs in _PAIRS)
    query = f"FROM {_scan(0)} AS books FULL JOIN {_scan(1)} AS custody ON {same_leg} WHERE {differs}"
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        json.dump([row[:2] for row in db.execute(query, sys.argv[1:3]).fetchall()], sys.stdout)

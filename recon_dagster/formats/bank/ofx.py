"""Bank and credit card statements in OFX. They have no opening balance."""

import re
from collections.abc import Collection
from datetime import date
from decimal import Decimal

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.formats.bank.models import (
    AGAIN,
    Balance,
    Entry,
    Statement,
    Status,
    joined,
    references_among,
)
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.ofx import Aggregate, parse_ofx

# TRNAMT has its own sign, whatever the type. HOLD, which is not among these, is pending.
_BOOKED_TYPES = frozenset(
    """CREDIT DEBIT INT DIV FEE SRVCHG DEP ATM POS XFER CHECK PAYMENT CASH DIRECTDEP DIRECTDEBIT REPEATPMT
    OTHER""".split()  # noqa: SIM905
)
_IN_AN_ENTRY = frozenset(
    """TRNTYPE DTPOSTED DTUSER DTAVAIL DTTRAN DTEXPIRE TRNAMT FITID SRVRTID CHECKNUM REFNUM SIC PAYEEID NAME
    EXTDNAME PAYEE BANKACCTTO CCACCTTO MEMO IMAGEDATA CURRENCY ORIGCURRENCY
    INV401KSOURCE""".split()  # noqa: SIM905
)
_ENTRIES = {"BANKTRANLIST": "STMTTRN", "BANKTRANLISTP": "STMTTRNP"}


def read(file: InputFile) -> list[Statement]:
    root = parse_ofx(file)
    for status in root.find("STATUS"):
        if status.fields.get("SEVERITY", "").upper() == "ERROR":
            said = status.fields.get("MESSAGE") or status.fields.get("CODE")
            raise _fault(file, status, f"the bank reports an error, {quoted(said)}")
    nodes = sorted((*root.find("STMTRS"), *root.find("CCSTMTRS")), key=lambda node: node.line)
    if not nodes:
        raise file.error("it holds no bank or credit card statement", cure="Download a cash account's.")
    statements = [_statement(file, node) for node in nodes]
    written = sum(1 for tag in _ENTRIES.values() for _ in root.find(tag))
    if written != sum(len(statement.entries) for statement in statements):
        raise file.error("it has transactions outside a bank statement", cure="Download cash accounts alone.")
    return statements


def _statement(file: InputFile, node: Aggregate) -> Statement:
    currency = node.fields.get("CURDEF", "").upper()
    if not is_currency(currency):
        raise _fault(file, node, f"{quoted(currency)} is not a currency")
    sources = [*node.find("BANKACCTFROM"), *node.find("CCACCTFROM")]
    if len(sources) != 1 or not (account := sources[0].fields.get("ACCTID")):
        raise _fault(file, node, "the statement does not name one account")
    entries, ends_on = [], None
    for listing in (child for child in node.children if child.tag in _ENTRIES):
        _require_known(file, listing, ("DTSTART", "DTEND", "DTASOF", _ENTRIES[listing.tag]))
        entries += [_entry(file, child, currency) for child in listing.find(_ENTRIES[listing.tag])]
        ends_on = ends_on or _day(file, listing, "DTEND")
    balances = (Balance(_amount(file, b, "BALAMT"), _day(file, b, "DTASOF")) for b in node.find("LEDGERBAL"))
    return Statement(
        "ofx", node.line, account, currency, entries, None, next(balances, None), ends_on=ends_on
    )


def _entry(file: InputFile, node: Aggregate, currency: str) -> Entry:
    if "CORRECTFITID" in node.fields:
        raise _fault(file, node, "a transaction corrects an earlier one", "Download the whole period again.")
    _require_known(file, node, _IN_AN_ENTRY)
    fields = node.flattened()
    if (kind := fields.get("TRNTYPE", "").upper()) not in (*_BOOKED_TYPES, "HOLD"):
        raise _fault(file, node, f"{quoted(kind)} is not a type of transaction in OFX", "Ask the bank.")
    if fields.get("CURSYM", currency).upper() != currency:
        problem = f"a transaction is in {quoted(fields['CURSYM'])}, and its account in {currency}"
        raise _fault(file, node, problem, "Download the statement in another format.")
    is_pending = kind == "HOLD" or node.tag == "STMTTRNP"
    if not (day := _day(file, node, "DTPOSTED") or _day(file, node, "DTTRAN")):
        raise _fault(file, node, "a transaction has no date")
    return Entry(
        node.line,
        _amount(file, node, "TRNAMT"),
        day,
        _day(file, node, "DTAVAIL"),
        references_among([fields.get("CHECKNUM"), fields.get("REFNUM")]),
        fields.get("FITID", ""),
        joined([fields.get("EXTDNAME") or fields.get("NAME")]),
        joined([fields.get("MEMO")]),
        status=Status.PENDING if is_pending else Status.BOOKED,
    )


def _require_known(file: InputFile, node: Aggregate, known: Collection[str]) -> None:
    """A tag with a dot, such as INTU.BID, is a vendor's own, and the standard lets readers pass over it."""
    for tag in (*node.fields, *(child.tag for child in node.children)):
        if tag not in known and "." not in tag:
            raise _fault(file, node, f"{quoted(tag)} is no part of a {node.tag}")
    if node.repeated:
        raise _fault(file, node, f"a {node.tag} has {node.repeated[0]} twice")


def _amount(file: InputFile, node: Aggregate, tag: str) -> Decimal:
    """The decimal mark is a point or a comma, and there is no thousands mark."""
    text = node.fields.get(tag, "")
    if not re.fullmatch(r"[-+]?(?:[0-9]{1,20}(?:[.,][0-9]{0,10})?|[.,][0-9]{1,10})", text):
        raise _fault(file, node, f"the {tag} {quoted(text)} is not a number")
    return Decimal(text.replace(",", "."))


def _day(file: InputFile, node: Aggregate, tag: str) -> date | None:
    """The day as the bank wrote it, whatever the zone."""
    if not (text := node.fields.get(tag, "")):
        return None
    if not re.match(r"\d{8}", text) or not (day := parse_date(text[:8], "day-first")):
        raise _fault(file, node, f"the {tag} {quoted(text)} is not a date")
    return day


def _fault(file: InputFile, node: Aggregate, problem: str, cure: str = AGAIN) -> InputError:
    return file.error(problem, place=f"line {node.line}", cure=cure)

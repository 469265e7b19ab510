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
    currency = (node.fields.get("CURDEF") or node.flattened().get("CURSYM", "")).upper()
    if currency and not is_currency(currency):
        raise _fault(file, node, f"{quoted(currency)} is not a currency")
    sources = [*node.find("BANKACCTFROM"), *node.find("CCACCTFROM")]
    if len(sources) != 1 or not (account := sources[0].fields.get("ACCTID")):
        raise _fault(file, node, "the statement does not name one account")
    entries, unknown, ends_on = [], [], None
    for listing in (child for child in node.children if child.tag in _ENTRIES):
        tag = _ENTRIES[listing.tag]
        if strays := _tags_beyond(file, listing, ("DTSTART", "DTEND", "DTASOF", tag)):
            raise _fault(file, listing, f"{quoted(strays[0])} is no part of a {listing.tag}")
        for child in listing.find(tag):
            unknown += _tags_beyond(file, child, _IN_AN_ENTRY)
            entries.append(_entry(file, child, currency))
        ends_on = ends_on or _day(file, listing, "DTEND")
    stated = (balance for balance in node.find("LEDGERBAL") if balance.fields.get("BALAMT"))
    closing = next((Balance(_amount(file, own, "BALAMT"), _day(file, own, "DTASOF")) for own in stated), None)
    unknown_tags = tuple(dict.fromkeys(unknown))
    return Statement(
        "ofx",
        node.line,
        account,
        currency,
        entries,
        None,
        closing,
        ends_on=ends_on,
        unknown_tags=unknown_tags,
    )


def _entry(file: InputFile, node: Aggregate, currency: str) -> Entry:
    if node.fields.get("CORRECTFITID"):
        raise _fault(file, node, "a transaction corrects an earlier one", "Download the whole period again.")
    fields = node.flattened()
    if fields.get("CURSYM", currency).upper() != currency:
        problem = f"a transaction is in {quoted(fields['CURSYM'])}, and its account in {currency}"
        raise _fault(file, node, problem, "Download the statement in another format.")
    kind = fields.get("TRNTYPE", "").upper()
    status = Status.BOOKED if kind in _BOOKED_TYPES else Status.UNKNOWN
    status = Status.PENDING if kind == "HOLD" or node.tag == "STMTTRNP" else status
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
        status=status,
        unknown=("status", kind) if status is Status.UNKNOWN else None,
    )


def _tags_beyond(file: InputFile, node: Aggregate, known: Collection[str]) -> list[str]:
    """A tag with a dot, such as INTU.BID, is a vendor's own, and the standard lets readers pass over it."""
    if node.repeated:
        raise _fault(file, node, f"a {node.tag} has {node.repeated[0]} twice")
    filled = [tag for tag, value in node.fields.items() if value]
    filled += [child.tag for child in node.children if child.fields or child.children]
    return [tag for tag in filled if tag not in known and "." not in tag]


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

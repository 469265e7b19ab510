"""ISO 20022 statements (camt.053), reports (camt.052) and notifications (camt.054), in any version."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.core.money import ZERO, amount_text
from recon_dagster.formats.bank.models import (
    AGAIN,
    Balance,
    Detail,
    Entry,
    Statement,
    Status,
    iban_in,
    joined,
    references_among,
    total_faults,
)
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.xml import parse_xml

if TYPE_CHECKING:
    from lxml.etree import _Element

_MESSAGES = {
    "BkToCstmrStmt": ("camt.053", "Stmt"),
    "BkToCstmrAcctRpt": ("camt.052", "Rpt"),
    "BkToCstmrDbtCdtNtfctn": ("camt.054", "Ntfctn"),
}
_IN_A_STATEMENT = frozenset(
    """Id StmtPgntn RptPgntn NtfctnPgntn ElctrncSeqNb RptgSeq LglSeqNb CreDtTm FrToDt CpyDplctInd RptgSrc Acct
    RltdAcct Intrst Bal TxsSummry Ntry AddtlStmtInf AddtlRptInf AddtlNtfctnInf""".split()  # noqa: SIM905
)
# Amt is what was booked. Charges, interest and details only break it down, and RvslInd flips no sign.
_IN_AN_ENTRY = frozenset(
    """NtryRef Amt CdtDbtInd RvslInd Sts BookgDt ValDt AcctSvcrRef Avlbty BkTxCd ComssnWvrInd AddtlInfInd
    AmtDtls Chrgs TechInptChanl Intrst CardTx NtryDtls AddtlNtryInf""".split()  # noqa: SIM905
)
_STATUSES = {"BOOK": Status.BOOKED, "PDNG": Status.PENDING, "FUTR": Status.PENDING, "INFO": Status.IGNORED}
_SIGNS = {"CRDT": 1, "DBIT": -1}
_REFERENCES = (
    "Refs/EndToEndId", "RmtInf/Strd/CdtrRefInf/Ref", "RmtInf/Strd/RfrdDocInf/Nb", "Refs/ChqNb",
    "Refs/InstrId",
)  # fmt: skip
_NODES = frozenset(("Stmt", "Rpt", "Ntfctn", "Ntry", "TxDtls"))  # each is read as a node of its own
_PAGES = ("StmtPgntn", "RptPgntn", "NtfctnPgntn", "GrpHdr/MsgPgntn")
_TEXTS = ("RmtInf/Ustrd", "RmtInf/Strd/AddtlRmtInf", "AddtlTxInf", "RtrInf/AddtlInf")


class _Node:
    """An element, with those inside it listed by path, which is quicker than a search for each path."""

    def __init__(self, file: InputFile, element: "_Element") -> None:
        self.file, self.element = file, element
        self._inside: dict[str, list[_Element]] = {}
        self._list_inside(element, "")

    def _list_inside(self, parent: "_Element", above: str) -> None:
        for element in parent:
            tag = element.tag
            self._inside.setdefault(above + tag, []).append(element)
            if len(element) and tag not in _NODES:
                self._list_inside(element, f"{above}{tag}/")

    @property
    def line(self) -> int:
        return self.element.sourceline or 0  # type: ignore[return-value]

    def has(self, path: str) -> bool:
        return path in self._inside

    def all(self, path: str) -> Iterator["_Node"]:
        return (_Node(self.file, element) for element in self._inside.get(path, ()))

    def texts(self, *paths: str) -> list[str]:
        return [text for p in paths for e in self._inside.get(p, ()) if (text := (e.text or "").strip())]

    def text(self, *paths: str) -> str:
        return found[0] if (found := self.texts(*paths)) else ""

    def fault(self, problem: str, cure: str = AGAIN) -> InputError:
        return self.file.error(problem, place=f"line {self.line}", cure=cure)

    def tags_beyond(self, known: Collection[str]) -> list[str]:
        return [path for path in self._inside if path not in known and "/" not in path]

    def page(self) -> tuple[str, bool]:
        """Its number, and whether another follows."""
        is_last = self.text(*(f"{tag}/LastPgInd" for tag in _PAGES))
        return self.text(*(f"{tag}/PgNb" for tag in _PAGES)), is_last in ("false", "0")

    def one(self, *paths: str) -> str:
        if len(found := self.texts(*paths)) != 1:
            raise self.fault(f"the {self.element.tag} has {len(found) or 'no'} {paths[0]}, and needs one")
        return found[0]

    def figure(self, path: str) -> Decimal | None:
        if (text := self.text(path)) and not re.fullmatch(
            r"[-+]?(?:\d{1,18}(?:\.\d{0,10})?|\.\d{1,10})", text
        ):
            raise self.fault(f"{quoted(text)} is not a number")
        return Decimal(text) if text else None

    def sign(self) -> int:
        if (mark := self.one("CdtDbtInd")) not in _SIGNS:
            raise self.fault(f"{quoted(mark)} is neither CRDT nor DBIT")
        return _SIGNS[mark]

    def currency(self, path: str = "Amt") -> str:
        return next((amount.get("Ccy", "") for amount in self._inside.get(path, ())), "")

    def amount(self, currency: str) -> Decimal:
        if self.one("Amt").startswith("-"):
            raise self.fault("an amount has a minus sign, which only CdtDbtInd may give")
        if self.currency() not in ("", currency):
            raise self.fault(f"an amount is in {quoted(self.currency())}, and its account in {currency}")
        return self.sign() * (self.figure("Amt") or ZERO)

    def day(self, name: str) -> date | None:
        """The day as the bank wrote it, whatever the zone."""
        if not (text := self.text(f"{name}/Dt", f"{name}/DtTm", name)):
            return None
        if not re.match(r"\d{4}-", text) or not (day := parse_date(text[:10], "day-first")):
            raise self.fault(f"{quoted(text)} is not a date")
        return day


def read(file: InputFile) -> list[Statement]:
    root = parse_xml(file)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    statements = []
    for element in root.iter(*_MESSAGES):
        message, (name, tag) = _Node(file, element), _MESSAGES[element.tag]
        if strays := message.tags_beyond(("GrpHdr", tag, "SplmtryData")):
            raise message.fault(f"{quoted(strays[0])} is no part of a {name} message")
        nodes = list(message.all(tag))
        statements += [_statement(node, name, message, is_last=node is nodes[-1]) for node in nodes]
    if not statements:
        raise file.error("this XML holds no statement", cure="Export it as camt.053, camt.052 or camt.054.")
    if sum(len(statement.entries) for statement in statements) != sum(1 for _ in root.iter("Ntry")):
        raise file.error("an Ntry stands outside its statement's list", cure=AGAIN)
    return statements


def _statement(node: _Node, name: str, message: _Node, *, is_last: bool) -> Statement:
    account = node.one("Acct/Id/IBAN", "Acct/Id/Othr/Id")
    of_entries = (entry.currency() for entry in node.all("Ntry"))
    currency = node.text("Acct/Ccy") or node.currency("Bal/Amt") or next(of_entries, "")
    if not is_currency(currency) and (currency or node.has("Ntry")):
        raise node.fault(f"{quoted(currency)} is not a currency")
    entries, unknown = [], node.tags_beyond(_IN_A_STATEMENT)
    for entry in node.all("Ntry"):
        entries.append(_entry(entry, currency))
        unknown += entry.tags_beyond(_IN_AN_ENTRY)
    opening, closing = _balances(node, currency)
    (own_page, continues), (message_page, message_continues) = node.page(), message.page()
    page, continues = own_page or message_page, continues or (message_continues and is_last)
    number = node.text("ElctrncSeqNb", "LglSeqNb")
    # On one page of several, the summary may be of them all.
    is_whole = page.lstrip("0") in ("", "1") and not continues
    faults = [
        fault
        for own in node.all("TxsSummry")
        if is_whole
        for fault in _summary_faults(own, entries, currency)
    ]
    if name == "camt.053" and closing is None and not continues:
        faults.append("it states no closing booked balance")
    return Statement(
        name,
        node.line,
        account,
        currency,
        entries,
        opening,
        closing,
        sequence=f"{number}/{page}" if number and page else number,
        continues=continues,
        is_continued=own_page.lstrip("0") not in ("", "1"),
        faults=tuple(faults),
        unknown_tags=tuple(dict.fromkeys(unknown)),
    )


def _balances(node: _Node, currency: str) -> tuple[Balance | None, Balance | None]:
    """Pages and reports within a day start or end with an interim balance."""

    def of_type(code: str) -> list[Balance]:
        nodes = [balance for balance in node.all("Bal") if balance.text("Tp/CdOrPrtry/Cd") == code]
        found = list(dict.fromkeys(Balance(own.amount(currency), own.day("Dt")) for own in nodes))
        if code != "ITBD" and len({balance.day for balance in found}) < len(found):
            raise nodes[-1].fault(f"two {code} balances of one day differ")
        return sorted(found, key=lambda balance: balance.day or date.min)

    openings, closings, interim = of_type("OPBD") or of_type("PRCD"), of_type("CLBD"), of_type("ITBD")
    closing = closings[-1] if closings else interim.pop() if interim else None
    return next(iter(openings or interim), None), closing


def _entry(node: _Node, currency: str) -> Entry:
    status = node.one("Sts", "Sts/Cd", "Sts/Prtry")
    amount = node.amount(currency)
    is_reversal = node.text("RvslInd") in ("true", "1")
    payments = list(node.all("NtryDtls/TxDtls"))
    details = [_detail(own, currency, node.sign(), is_reversal) for own in payments]
    only = details.pop() if len(details) == 1 else Detail(None)
    batches = references_among(node.texts("NtryDtls/Btch/PmtInfId", "NtryDtls/Btch/MsgId"))
    if details and len(shared := {own.text("Refs/PmtInfId") for own in payments}) == 1:
        batches = references_among([*batches, *shared])
    return Entry(
        node.line,
        amount,
        node.day("BookgDt"),
        node.day("ValDt"),
        references_among([*only.references, *batches, node.text("NtryRef")]),
        "".join(references_among([node.text("AcctSvcrRef")])),
        only.counterparty,
        joined([only.text, node.text("AddtlNtryInf")]),
        next(iter(batches), ""),
        tuple(details),
        _STATUSES.get(status, Status.UNKNOWN),
        None if status in _STATUSES else ("status", status),
        only.iban,
    )


def _detail(node: _Node, currency: str, entry_sign: int, is_reversal: bool) -> Detail:
    sign = node.sign() if node.has("CdtDbtInd") else entry_sign
    paths = (path for path in ("Amt", "AmtDtls/TxAmt/Amt") if node.currency(path) == currency)
    amount = node.figure(path) if (path := next(paths, None)) else None
    # A returned payment keeps the parties of the payment that it undoes.
    party = "Dbtr" if (sign > 0) != (is_reversal or node.has("RtrInf")) else "Cdtr"
    return Detail(
        None if amount is None else sign * amount,
        references_among(node.texts(*_REFERENCES)),
        node.text(f"RltdPties/{party}/Nm", f"RltdPties/{party}/Pty/Nm"),
        joined(node.texts(*_TEXTS)),
        iban_in(node.text(f"RltdPties/{party}Acct/Id/IBAN")),
    )


def _summary_faults(summary: _Node, entries: Sequence[Entry], currency: str) -> list[str]:
    """Some banks sum up the booked entries, and some all."""

    def faults(amounts: Sequence[Decimal]) -> Iterator[str]:
        # An entry of zero may have been counted as either, so then only the sums are checked.
        has_zero = not all(amounts)
        for tag, noun, own in (
            ("TtlNtries", "entries", amounts),
            ("TtlCdtNtries", "credits", [amount for amount in amounts if amount > 0]),
            ("TtlDbtNtries", "debits", [amount for amount in amounts if amount < 0]),
        ):
            count = None if has_zero and own is not amounts else summary.figure(f"{tag}/NbOfNtries")
            total = summary.figure(f"{tag}/Sum")
            yield from total_faults(noun, own, None if count is None else int(count), total, currency)
        net = summary.figure("TtlNtries/TtlNetNtry/Amt") or summary.figure("TtlNtries/TtlNetNtryAmt")
        if net is not None and abs(net) != abs(actual := sum(amounts, ZERO)):
            said, held = amount_text(net, currency), amount_text(abs(actual), currency)
            yield f"it states a net movement of {said}, and holds {held}"

    if not any(faults([entry.amount for entry in entries])):
        return []
    return list(faults([entry.amount for entry in entries if entry.status is Status.BOOKED]))

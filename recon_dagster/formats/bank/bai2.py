"""BAI2. Each account record (03) is a statement. A wrong trailer is a fault of those that it covers."""

import re
from collections import deque
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from recon_dagster.core.currencies import NO_MINOR_UNIT, THREE_DECIMALS, is_currency
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.formats.bank.models import (
    AGAIN,
    Balance,
    Entry,
    Statement,
    Status,
    joined,
    references_among,
    total_faults,
)
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.files import InputFile

_OPENING_LEDGER, _CLOSING_LEDGER, _TOTAL_CREDITS, _TOTAL_DEBITS = 10, 15, 100, 400
_NON_MONETARY = 890
# The bank's own entries often come without a text, and would pass for any payment of their amount.
_OWN_ENTRIES = {
    **dict.fromkeys((564, 567, 661, 698), "Bank fee"),
    398: "Bank fee refund", 354: "Interest", 654: "Interest",
}  # fmt: skip
_FULL_LINE = 80 - len("88,")  # a full one breaks off in mid-word
_UPDATE, _CORRECTION = "1", "3"
# Several records may share a line. An entry's text may hold a slash, so the next code must follow it.
_NEXT_RECORD = re.compile(r"(?<=/)\s*(?=(?:0[23]|16|49|88|9[89]),[-+\w])")


@dataclass
class _Record:
    """Its fields are taken from the left, running on into its continuations (88)."""

    file: InputFile
    line: int
    code: str
    parts: deque[str]
    size: int = 1  # with its continuations

    def fault(self, problem: str, cure: str = AGAIN) -> InputError:
        return self.file.error(problem, place=f"line {self.line}", cure=cure)

    def take(self) -> str:
        if not self.parts:
            return ""
        value, comma, rest = self.parts.popleft().partition(",")
        if comma:
            self.parts.appendleft(rest)
        return value.strip()

    def number(self) -> int | None:
        if (text := self.take()) and not re.fullmatch(r"[-+]?[0-9]{1,20}", text):
            raise self.fault(f"{quoted(text)} is not a whole number")
        return int(text) if text else None

    def day(self) -> date:
        text = self.take()
        day = parse_date(f"{text[4:]}.{text[2:4]}.{text[:2]}", "day-first") if len(text) == 6 else None
        if day is None:
            raise self.fault(f"{quoted(text)} is not a date")
        return day

    def funds(self) -> date | None:
        """Passes the funds type and the fields that it brings, and gives the value date if it has one."""
        kind, value_on = self.take().upper(), None
        if kind == "V":
            value_on, further = self.day(), 1
        elif kind == "D":
            further = 2 * min(self.number() or 0, 1000)
        elif kind in ("", "Z", "0", "1", "2", "S"):
            further = 3 * (kind == "S")
        else:
            raise self.fault(f"{quoted(kind)} is not a funds type")
        for _ in range(further):
            self.take()
        return value_on


class _Records:
    def __init__(self, file: InputFile) -> None:
        self._file, self.taken = file, 0
        self.waiting: deque[_Record] = deque()
        for number, line in enumerate(file.read_text().splitlines(), 1):
            for written in filter(None, _NEXT_RECORD.split(line.strip(" \t\x1a"))):
                code, _, rest = written.removesuffix("/").partition(",")
                if code == "88" and self.waiting:
                    self.waiting[-1].parts.append(rest)
                    self.waiting[-1].size += 1
                else:
                    self.waiting.append(_Record(file, number, code, deque([rest])))

    def is_next(self, code: str) -> bool:
        return bool(self.waiting) and self.waiting[0].code == code

    def take(self, code: str) -> _Record:
        if not self.waiting:
            raise self._file.error(
                f"the file ends before its {code} record", cure=f"It is cut short. {AGAIN}"
            )
        if (record := self.waiting.popleft()).code != code:
            raise record.fault(f"a record {quoted(record.code)} stands where {code} belongs")
        self.taken += record.size
        return record

    def close(self, code: str, start: int, total: int, members: int | None = None) -> list[str]:
        """A trailer's faults. It adds the amounts as written, balances too, and counts the records."""
        trailer = self.take(code)
        actual = {"control total": total, "count of members": members, "count of records": self.taken - start}
        return [
            f"the {noun} on line {trailer.line} is {'missing' if stated is None else stated}, not {figure}"
            for noun, figure in actual.items()
            if figure is not None and (stated := trailer.number()) != figure
        ]


def _with_faults(statements: list[Statement], faults: list[str]) -> list[Statement]:
    """An inner trailer that is wrong makes the outer ones wrong too, and says more."""
    if not faults or any(statement.faults for statement in statements):
        return statements
    return [replace(statement, faults=tuple(faults)) for statement in statements]


def read(file: InputFile) -> list[Statement]:
    records, statements = _Records(file), []
    while records.waiting:
        start = records.taken
        records.take("01")
        groups = []
        while records.is_next("02"):
            groups.append(_group(records))
        faults = records.close("99", start, sum(total for _, total in groups), len(groups))
        statements += _with_faults([statement for own, _ in groups for statement in own], faults)
    if not statements:
        raise file.error("it holds no account", cure=AGAIN)
    return statements


def _group(records: _Records) -> tuple[list[Statement], int]:
    start, header = records.taken, records.take("02")
    _receiver, _originator, status = header.take(), header.take(), header.take()
    if status not in (_UPDATE, _CORRECTION):
        problem = f"the group's status is {quoted(status)}, and only updates (1) and corrections (3) count"
        raise header.fault(problem, "For a deletion (2), withdraw the earlier file. A test (4) is no data.")
    day, _time, currency = header.day(), header.take(), header.take() or "USD"
    accounts = []
    while records.is_next("03"):
        accounts.append(_account(records, day, currency, status == _CORRECTION))
    total = sum(own for _, own in accounts)
    faults = records.close("98", start, total, len(accounts))
    return _with_faults([statement for statement, _ in accounts], faults), total


def _account(records: _Records, day: date, currency: str, is_correction: bool) -> tuple[Statement, int]:
    start, header = records.taken, records.take("03")
    account, currency = header.take(), header.take() or currency
    if not is_currency(currency):
        raise header.fault(f"{quoted(currency)} is not a currency")
    unit = Decimal(1).scaleb(0 if currency in NO_MINOR_UNIT else -3 if currency in THREE_DECIMALS else -2)
    stated: dict[int | None, tuple[Decimal, int | None]] = {}
    total = 0
    while header.parts:
        if (code := header.number()) is None:
            continue  # some banks end a line with a comma too many
        amount, count, _ = header.number(), header.number(), header.funds()
        if amount is not None:
            stated[code] = amount * unit, count
            total += amount
    entries = []
    while records.is_next("16"):
        record = records.take("16")
        code, amount = record.number() or 0, record.number()
        total += amount or 0
        if code != _NON_MONETARY or amount:
            entries.append(_entry(record, code, amount, unit, day))
    faults = records.close("49", start, total)
    for code, noun, sign in ((_TOTAL_CREDITS, "credits", 1), (_TOTAL_DEBITS, "debits", -1)):
        if code in stated and not any(entry.unknown for entry in entries):
            own = [entry.amount for entry in entries if entry.amount * sign > 0]
            count = stated[code][1] if all(entry.amount for entry in entries) else None
            faults += total_faults(noun, own, count or None, stated[code][0], currency)
    opening, closing = (
        Balance(stated[code][0], day) if code in stated else None
        for code in (_OPENING_LEDGER, _CLOSING_LEDGER)
    )
    statement = Statement(
        "bai2",
        header.line,
        account,
        currency,
        entries,
        opening,
        closing,
        ends_on=day,
        is_correction=is_correction,
        faults=tuple(faults),
    )
    return statement, total


def _entry(record: _Record, code: int, amount: int | None, unit: Decimal, day: date) -> Entry:
    is_credit, is_debit = 100 < code < 400 or 920 <= code < 960, 400 < code < 700 or 960 <= code < 1000
    if amount is None or amount < 0:
        raise record.fault("an entry needs an amount, without a sign")
    value_on, bank_id, reference = record.funds(), record.take(), record.take()
    return Entry(
        record.line,
        (-amount if is_debit else amount) * unit,
        day,
        value_on,
        references_among([reference]),
        "".join(references_among([bank_id])),
        text=joined(["".join(part if len(part) == _FULL_LINE else f"{part} " for part in record.parts)])
        or _OWN_ENTRIES.get(code, ""),
        status=Status.BOOKED if is_credit or is_debit else Status.UNKNOWN,
        unknown=None if is_credit or is_debit else ("direction", f"{code:03}"),
    )

"""SWIFT MT940 and MT950. Each message is a statement, so each page of a long one is too."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.errors import InputError, quoted
from recon_dagster.formats.bank.models import (
    AGAIN,
    Balance,
    Entry,
    Statement,
    iban_in,
    joined,
    references_among,
)
from recon_dagster.formats.dates import parse_date
from recon_dagster.formats.files import InputFile
from recon_dagster.formats.swift import Tag, read_tags

# The order of a message. 64 and 65 are available balances, and 21 names the request that it answers.
_PLACES = {
    "20": 0, "21": 1, "25": 1, "25P": 1, "28": 1, "28C": 1, "13D": 1, "60F": 2, "60M": 2, "61": 3,
    "62F": 4, "62M": 4, "64": 5, "65": 5,
}  # fmt: skip
_SIGNS = {"C": 1, "RD": 1, "D": -1, "RC": -1}  # RD reverses a debit, and RC a credit
_AMOUNT = r"\d{1,15}[,.]\d{0,4}"
_BALANCE = re.compile(rf"([CD])(\d{{6}})([A-Z]{{3}})({_AMOUNT})")
_ENTRY = re.compile(
    r"(?P<value>\d{6})(?P<booked>\d{4}| {4})?(?P<mark>R?[CD])[A-Z]?"
    r"(?P<amount>\d{1,15}(?:[,.]\d{0,4})?)[A-Z][A-Z0-9 ]{0,3}(?P<reference>.*?)(?://(?P<bank_id>.*))?"
)
_FULL_LINE = 65
_SEE_NARRATIVE = ("EREF", "MARF", "PREF", "KREF+")  # written in place of the reference
_SLASHED = re.compile(
    r"/(EREF|KREF|MARF|PREF|IREF|NAME|CNTP|REMI|BENM|ORDP|TRTP|IBAN|BIC|CSID|ADDR|ISDT|RTRN|PURP|ULTC|ULTD)(?=/)"
)
_SEPA_KEYWORD = re.compile(r"(EREF|KREF|MREF|CRED|DEBT|SVWZ|ABWA|ABWE|IBAN|BIC|COAM|OAMT)\+")


def read(file: InputFile) -> list[Statement]:
    messages: list[list[Tag]] = []
    for tag in read_tags(file):
        if tag.name == "20":
            messages.append([tag])
        elif not messages:
            raise _fault(file, tag, f":{tag.name}: comes before any :20:, so the start is missing")
        elif tag.name not in _PLACES and _is_rest_of_a_time(tag, messages[-1][-1]):
            messages[-1][-1].value += f":{tag.name}:{tag.value}"
        else:
            messages[-1].append(tag)
    if not messages:
        raise file.error("it holds no MT940 message", cure=AGAIN)
    return [_statement(file, tags) for tags in messages]


def _is_rest_of_a_time(tag: Tag, before: Tag) -> bool:
    """A narrative can be wrapped in the middle of 12:26:37."""
    return before.name == "86" and before.value[-1:].isdigit() and bool(re.match(r"[0-5]\d\b", tag.value))


def _statement(file: InputFile, tags: Sequence[Tag]) -> Statement:
    once: dict[str, Tag] = {}
    lines: list[tuple[Tag, list[str]]] = []
    place = 0
    for tag in tags:
        if tag.name == "86":
            if place == _PLACES["61"]:
                lines[-1][1].append(tag.value)
            continue
        if tag.name not in _PLACES:
            raise _fault(file, tag, f":{tag.name}: is no field of an MT940", "Ask for the end-of-day MT940.")
        if _PLACES[tag.name] < place or (tag.name[:2] in once and tag.name not in ("64", "65")):
            raise _fault(file, tag, f":{tag.name}: is repeated or out of order")
        place = _PLACES[tag.name]
        if tag.name == "61":
            lines.append((tag, []))
        else:
            once[tag.name[:2]] = tag
    for name, noun in (("25", "account"), ("60", "opening balance"), ("62", "closing balance")):
        if name not in once:
            raise _fault(file, tags[0], f"the statement has no {noun}", f"It may be cut short. {AGAIN}")
    (opening, currency), (closing, closing_currency) = _balance(file, once["60"]), _balance(file, once["62"])
    if closing_currency != currency:
        raise _fault(file, once["62"], f"the statement opens in {currency} and closes in {closing_currency}")
    return Statement(
        "mt940",
        tags[0].line,
        _first_line(once["25"]),
        currency,
        [_entry(file, tag, narrative) for tag, narrative in lines],
        opening,
        closing,
        sequence=_first_line(once["28"]) if "28" in once else "",
        continues=once["62"].name == "62M",
        is_continued=once["60"].name == "60M",
    )


def _balance(file: InputFile, tag: Tag) -> tuple[Balance, str]:
    found = _BALANCE.fullmatch(_first_line(tag))
    if not found or not is_currency(found[3]):
        raise _fault(file, tag, f"{quoted(_first_line(tag))} is not a balance")
    # A new account opens on the date 000000.
    day = _date(file, tag, found[2]) if int(found[2]) else None
    return Balance(_SIGNS[found[1]] * _amount(found[4]), day), found[3]


def _entry(file: InputFile, tag: Tag, narrative: Sequence[str]) -> Entry:
    if not (found := _ENTRY.fullmatch(_first_line(tag))):
        problem = f"{quoted(_first_line(tag))} is not a date, a mark (C, D, RC or RD), an amount and a type"
        raise _fault(file, tag, problem)
    value_on = _date(file, tag, found["value"])
    booked = (found["booked"] or "").strip().replace("0000", "")
    references, counterparty, account, text = _narrative("\n".join(narrative))
    own, _, after = found["reference"].strip().partition("  ")  # some banks pad it, and add a name
    own = "" if own in _SEE_NARRATIVE else own
    return Entry(
        tag.line,
        _SIGNS[found["mark"]] * _amount(found["amount"]),
        _booking_date(file, tag, booked, value_on) if booked else value_on,
        value_on,
        references_among([own, *references]),
        "".join(references_among([found["bank_id"]])),
        counterparty,
        joined([text, after, tag.value.partition("\n")[2]]),
        iban=iban_in(account),
    )


def _narrative(written: str) -> tuple[list[str], str, str, str]:
    """The references, the counterparty, its account and the text of an :86:, in any of its layouts."""
    unwrapped = written.replace("\n", "").lstrip()
    if start := re.match(r"\d{3}([?<>~])\d\d", unwrapped):
        fields = re.findall(rf"[{start[1]}](\d\d)([^{start[1]}]*)", unwrapped)
        purpose = _unwrapped([value for code, value in fields if code[0] in "26"], full=27)
        lead, *parts = _SEPA_KEYWORD.split(purpose)
        sepa = dict(zip(parts[::2], parts[1::2], strict=True))
        name = _unwrapped([value for code, value in fields if code in ("32", "33")], full=27)
        text = joined([dict(fields).get("00"), lead, sepa.get("SVWZ"), sepa.get("ABWA"), sepa.get("ABWE")])
        return [sepa.get("EREF", ""), sepa.get("KREF", "")], joined([name]), dict(fields).get("31", ""), text
    if _SLASHED.match(unwrapped):
        _, *parts = _SLASHED.split(unwrapped)
        values = {code: value[1:] for code, value in zip(parts[::2], parts[1::2], strict=True)}
        name = values.get("NAME") or "".join(values.get("CNTP", "").split("/")[2:3])
        name = name or values.get("BENM", "").strip("/") or values.get("ORDP", "")
        references = [values.get(code, "").strip("/") for code in ("EREF", "KREF", "PREF")]
        remittance = re.sub(r"^(?:USTD/|STRD/\w*)/", "", values.get("REMI", ""))
        account = (values.get("IBAN") or values.get("CNTP", "")).partition("/")[0]
        return (
            references,
            joined([name.strip("/")]),
            account,
            joined([remittance.strip("/"), values.get("RTRN")]),
        )
    first, *others = written.split("\n")
    # Some banks count the tag as part of the first line.
    tag = " " * len(":86:") if len(":86:" + first) == _FULL_LINE else ""
    return [], "", "", _unwrapped([tag + first, *others], _FULL_LINE)


def _unwrapped(lines: Sequence[str], full: int) -> str:
    """A full line breaks off in mid-word. A shorter one ends a word."""
    return "".join(line if len(line) == full else f"{line} " for line in lines)


def _date(file: InputFile, tag: Tag, digits: str) -> date:
    year, month, day = digits[:2], digits[2:4], int(digits[4:])
    if month == "02" and day in (29, 30):  # interest is valued on the 30th of every month
        day = 28 + calendar.isleap(int(year))
    if found := parse_date(f"{day}.{month}.{year}", "day-first"):
        return found
    raise _fault(file, tag, f"{quoted(digits)} is not a date")


def _booking_date(file: InputFile, tag: Tag, digits: str, value_on: date) -> date:
    """It has no year, and takes the one that puts it nearest the value date."""
    days = []
    for year in range(value_on.year - 1, value_on.year + 2):
        with suppress(ValueError):
            days.append(date(year, int(digits[:2]), int(digits[2:])))
    if not days:
        raise _fault(file, tag, f"{quoted(digits)} is not a month and a day")
    return min(days, key=lambda day: abs(day - value_on))


def _amount(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))


def _first_line(tag: Tag) -> str:
    return tag.value.partition("\n")[0].strip()


def _fault(file: InputFile, tag: Tag, problem: str, cure: str = AGAIN) -> InputError:
    return file.error(problem, place=f"line {tag.line}", cure=cure)

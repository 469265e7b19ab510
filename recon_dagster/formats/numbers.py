"""Numbers as people write them. The decimal mark is an argument: the caller settles it per column."""

import re
from decimal import Decimal

from recon_dagster.formats.settings import DecimalMark

# The warehouse holds 28 digits before the mark, and sums of many rows need room.
LARGEST = Decimal(10) ** 22
_MINUS_SIGNS = str.maketrans(dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014\ufe63\uff0d", "-"))
_UNIT = r"(?:[A-Z]{0,2}\$|[€£¥₩₹₺₽₪฿₫₱%]|(?!CR|DR)[A-Z]{3}|HT|kr\.?|Fr\.|zł|Kč)"
_NUMBER = re.compile(
    rf"(?P<before>[-+(\s]*(?:{_UNIT}[-+(\s]*)?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?[.,]?)(?P<exponent>[eE][-+]?[0-9]{1,2})?"
    rf"(?P<after>[-)\s]*(?:{_UNIT}[-)\s]*){{0,2}})"
)
_PLAIN = re.compile(r"-?[0-9]{1,18}(?:\.([0-9]+))?")


def _spelling(mark: str, group_mark: str) -> re.Pattern[str]:
    groups = rf"[{group_mark}'’\s]"
    thousands = rf"[1-9][0-9]{{0,2}}(?:{groups}[0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:{groups}[0-9]{{2}})+{groups}[0-9]{{3}}"
    return re.compile(rf"([0-9]*|{thousands}|{lakhs})(?:[{mark}]([0-9]*))?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def digits_in(text: str) -> tuple[int, int, int, bool]:
    """For a number without outer spaces: where its digits start and end, where its exponent ends, and whether
    it is negative."""
    number = _NUMBER.fullmatch(text.translate(_MINUS_SIGNS))
    assert number is not None
    is_negative = any(sign in number["before"] + number["after"] for sign in "-(")
    return *number.span("digits"), number.start("after"), is_negative


def parse_number(text: str, mark: DecimalMark) -> Decimal | None:
    """None unless the whole text is a number under this decimal mark. `15%` is 15."""
    if plain := _PLAIN.fullmatch(text):
        if mark == "." or not plain[1]:
            return Decimal(text)
        if len(plain[1]) != 3:
            return None  # the point is no thousands mark either
    if len(text) > 80 or not (number := _NUMBER.fullmatch(text.strip().translate(_MINUS_SIGNS))):
        return None
    if not (digits := _SPELLINGS[mark].fullmatch(number["digits"])):
        return None
    signs = "".join(sign for sign in number["before"] + number["after"] if sign in "+-()")
    if signs not in ("", "+", "-", "()"):
        return None
    whole = re.sub(r"[^0-9]", "", digits[1]) or "0"
    minus = "-" if signs in ("-", "()") else ""
    value = Decimal(f"{minus}{whole}.{digits[2] or ''}{number['exponent'] or ''}")
    return value if abs(value) < LARGEST else None

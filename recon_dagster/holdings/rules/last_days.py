"""The day by which a bond has matured or an option expired, as far as its symbol or its name shows."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

from recon_dagster.formats.dates import month_number, parse_date
from recon_dagster.holdings.models import AssetType
from recon_dagster.holdings.models.reviews import Position
from recon_dagster.holdings.rules.asset_types import names_a_bond

_YEAR = r"(?:\d{4}|\d\d)"
_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|20\d{{6}}|\d\d?(?P<mark>[-/.])\d\d?(?P=mark){_YEAR}"
    rf"|\d\d?(?:st|nd|rd|th)?[-/ ]?[a-z]{{3,9}}[-/., ]*'?{_YEAR}"
    rf"|[a-z]{{3,9}}[-/. ]*\d\d?(?:st|nd|rd|th)?[-/, ']+{_YEAR}"
)
_MONTH_OR_YEAR = r"(?:(?P<month>[a-z]{3,9}|\d\d?(?=[-/.]))[-/., ]*)?(?P<year>2[01]\d\d|'\d\d)"
# A look-ahead finds readings that overlap, as "12 Jan 16" and "Jan 16 2026" do.
_DATE = re.compile(
    rf"(?<!\d)(?<!\d[./])(?!(?<=[a-z])[a-z])(?=(?P<text>(?P<day>{_DAY})|{_MONTH_OR_YEAR})(?!\w|[./]\d))"
)
_OPTION_SYMBOL = re.compile(r"(?<!\d)(\d{6})[cp]\d")
_CALL_OR_PUT = re.compile(r"\b(?:call|put)s?\b|\d ?[cp]\b|\b[cp] ?\d")
_STRIKE = re.compile(r"\d ?(?:call|put|c|p)s?\b")
# The years of issue and maturity, as in 17/24. No month is above 12, and 5 13/16 is a coupon.
_TERM = re.compile(
    r"(?<![\w/.-])(?<! \d )(?<! \d\d )(\d{4}|1[3-9]|[2-9]\d)(?:/|(?<=\d{4})-(?=\d{4}))(20\d\d|1[3-9]|[2-9]\d)"
    r"(?![\w/.%-])"
)
_TERM_YEARS = range(2, 61)  # 2019/20 is a financial year
_NEVER_DUE = re.compile(r"(?<=.)\b(?:perp|perpetual|undated)\b")  # a first word is the issuer's name
# Names hold issue, call and reset dates too. A maturity is known by what stands just before it.
_DUE = re.compile(r"\b(?:due|mat|mty|matur\w+|exp|expir\w+)(?: on| date)?\W*$")
# What the security is may stand between, as in "6% Senior Notes 2024".
_COUPON = re.compile(
    r"(?<![\d.,])\d\d?(?:[.,]\d+)? ?%(?:.*\b(?:note|nt|e?mtn|bond|deb|debenture|gilt|stock)s?)?\W*$"
)
_IN_PLACE_OF_COUPON = re.compile(
    r"(?:(?<!\S)\d\d?(?:[.,]\d+|/\d\d?)?|[¼½¾⅛⅜⅝⅞]|^[a-z]"
    r"|\b(?:t?bills?|cd|strips?|tips|zero|cpn|coupon|frn|float|var|(?:t|treas\w*)\W(?:note|bond)s?))\W+$"
)
_KINDS = (AssetType.BOND, AssetType.DERIVATIVE)
_SETTLES_WITHIN = timedelta(days=7)


@dataclass(frozen=True)
class _Mention:
    day: date
    may_end: bool  # it stands where a last day does
    is_sure: bool  # it is called one, or follows a coupon, and has its century


def last_day(position: Position) -> date | None:
    """No date in a name is after the last day, so the latest counts, if any stands where one does."""
    if position.asset_type not in _KINDS and not (position.is_cash and names_a_bond(position.name)):
        return None
    is_option = position.asset_type is AssetType.DERIVATIVE
    found = [m for label in (position.symbol, position.name) if label for m in _mentions(label, is_option)]
    # What was bought on or after a date was issued then, or is due a century later.
    bought = position.acquired or date.min
    if any(m.is_sure or (m.may_end and m.day - bought > _SETTLES_WITHIN) for m in found):
        return max(mention.day for mention in found)
    return None


def latest_reading(text: str, settled: date | None = None) -> date | None:
    """Of a text that is one day, month or year, unless its file has `settled` which day it is.

    A year of two digits is in this century.
    """
    found = _DATE.match(text := text.casefold().strip())
    if found and not found["day"] and found["text"] == text:
        return _end_of(found["month"], int(found["year"].replace("'", "20")))
    text = text.replace("'", " ")
    readings = (parse_date(text, "day-first"), parse_date(text, "month-first"))
    day = settled or max(filter(None, readings), default=None)
    is_short = found and day and day.year < 2000 and str(day.year) not in text
    return day.replace(year=day.year + 100) if day and is_short else day


def _end_of(month: str | None, year: int) -> date | None:
    number = 12 if not month else int(month) if month.isdigit() else month_number(month)
    return date(year, number, monthrange(year, number)[1]) if number and number <= 12 else None


@lru_cache(maxsize=16_384)
def _mentions(label: str, is_option: bool) -> tuple[_Mention, ...]:
    label = " ".join(label.casefold().replace("’", "'").split())
    if not is_option:
        if _NEVER_DUE.search(label):
            return (_Mention(date.max, True, True),)  # its dates are those of calls
        label = _TERM.sub(_last_month, label)
    coded = (parse_date(f"20{digits}", "day-first") for digits in _OPTION_SYMBOL.findall(label))
    return (*(_Mention(day, True, True) for day in coded if day), *_written(label, is_option))


def _last_month(term: re.Match[str]) -> str:
    return f"12/20{term[2][-2:]}" if (int(term[2]) - int(term[1])) % 100 in _TERM_YEARS else term[0]


def _written(label: str, is_option: bool) -> Iterator[_Mention]:
    read_to = 0
    for found in _DATE.finditer(label):
        text, (start, end) = found["text"], found.span("text")
        if end <= read_to or not (day := latest_reading(text)):
            continue
        read_to, before, after = end, label[:start], label[end:]
        has_century = str(day.year) in text
        if not has_century and text.endswith("20") and not after.strip(".… "):
            continue  # a name that was cut off in the middle of its year
        if _DUE.search(before):
            yield _Mention(day, True, has_century)
        elif is_option:
            # A listed option has a strike beside its date. Without one, the "year" is the strike.
            # Before a month, a bare number may be part of a name, as in "S&P 500 Dec 2000 Put".
            has_strike = re.search(r"\d", before + after if found["day"] else after) or _STRIKE.search(before)
            if text != found["year"] and has_strike and _CALL_OR_PUT.search(label):
                yield _Mention(day, True, has_century)
        elif _COUPON.search(before):
            # A year with words after it may name a series.
            yield _Mention(day, text != found["year"] or not after, has_century and bool(found["day"]))
        else:
            yield _Mention(day, text != found["year"] and bool(_IN_PLACE_OF_COUPON.search(before)), False)

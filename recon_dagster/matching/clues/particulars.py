"""What tells two payments to one payee apart without a reference: March's rent from April's, Mr from Mrs."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from recon_dagster.core.text import folded
from recon_dagster.formats.dates import MONTH_NAMES, month_number
from recon_dagster.matching.clues.words import EVERYDAY, FILLER

INSTALMENTS = "instalments"
# The kinds that say which turn of a recurring payment it is.
TURNS = frozenset((INSTALMENTS, "weeks", "months", "quarters", "periods"))
_NUMBERED = {
    **dict.fromkeys(("week", "wk", "kw", "semaine", "w/e", "w/c"), "weeks"),
    **dict.fromkeys(("q", "quarter", "quartal"), "quarters"),
    **dict.fromkeys(("instalment", "installment", "inst", "instal"), INSTALMENTS),
    **dict.fromkeys(("flat", "apt", "apartment", "unit"), "units"),
    **dict.fromkeys(("room", "rm"), "rooms"),
    **dict.fromkeys(("account", "acct", "konto", "savings"), "accounts"),
}
# The final instalment may be any but the first.
_PLACES = {
    "first": [("1", ""), ("1", "end")],
    "second": [("2", "")],
    "third": [("3", "")],
    "final": [("last", "end")],
}
_TITLES = {
    **dict.fromkeys(("mr", "herr", "dhr"), "mr"),
    **dict.fromkeys(("mrs", "ms", "miss", "frau", "mme", "mevr"), "mrs"),
}
_MONTHS = {
    word: str(month)
    for name in " ".join(MONTH_NAMES).split()
    for word in (name, name[:3], name[:4])
    if (month := month_number(word)) and word not in EVERYDAY  # DES is ACH's label
}
_MONTH = "|".join(_MONTHS)
# A short number after one of these is no reference.
PERIODS = frozenset((*_MONTHS, *(word for word, kind in _NUMBERED.items() if kind in ("weeks", "quarters"))))
_KEYWORDS = frozenset((*_NUMBERED, *_TITLES, *_MONTHS))
_TOKEN = re.compile(
    r"(?<![\w/.-])(?:\d\d?/(?:20)?[2-9]\d|20\d\d-[01]\d)(?![/.-]?\d)"  # a month in figures
    r"|\bw/[ec]\b|\d+(?:st|nd|rd|th|[a-z]|[/.]\d+)?\b|[^\W\d_]+|\d+"
)
_MONTH_IN_FIGURES = re.compile(r"0?([1-9]|1[0-2])/((?:20)?[2-9]\d)|(20\d\d)-0?([1-9]|1[0-2])")
_SHORT_YEAR = re.compile(rf"\b({_MONTH})[-']?(\d\d)\b")  # Mar26
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_DIGIT = re.compile(r"\d")
_MAY_COUNT = re.compile(r"\d|inst", re.IGNORECASE)
_YEAR = re.compile(r"20\d\d")
# Room 2, Plot no. 14b, Policy 448123, Phase II, Block C and Van AB12CDE, but no date, time or amount.
_WITH_NUMBER = re.compile(
    r"\b([^\W\d_]{3,}+)\.?(?: n[or]\b\.?)? ?#?"
    r"(\d+[a-z]?|(?<= )(?:[ivx]{1,4}|[a-z]|[a-z]+\d[a-z\d]*))\b(?![-/.,:'’&]\w)"
    rf"(?! ?(?:{_MONTH})\b)"
)
_SPANS = {
    "years": re.compile(r"(?<![\w/.-])20(\d\d)[/-](?:20)?([2-9]\d)(?![/.-]?\d)"),  # 2024/25
    "days": re.compile(rf"(?<![\w/.-])0?(\d\d?) ?- ?0?(\d\d?) (?:{_MONTH})\b"),  # 1-15 March
}
_DAY_AND_MONTH = re.compile(  # 1 Feb, 1st February 2025, 01-Feb-25
    rf"\b(\d\d?)(?:st|nd|rd|th|\.)?[ -]?({_MONTH})\b(?:[ -]((?:20)?\d\d)\b(?![ -]?(?:{_MONTH})\b))?"
)
_MONTH_TO_MONTH = re.compile(rf"\b({_MONTH}) ?(?:-|–|to|bis|t/m) ?({_MONTH})\b")
_DATE = r"(?:20(\d\d)-)?(\d\d?)[-/.](\d\d?)(?:(?:[-/.]20|[/.])(\d\d)|\.)?"
_PERIOD = re.compile(rf"(?<![\w/.-]){_DATE} ?(?:-|–|to|bis|au|t/m) ?{_DATE}(?![\w/-])")
_PART = re.compile(r"(?<![\w/.,-])(\d{1,3})(/| (?:of|von|van|sur) )(\d{1,3})(?![/.,-]?\w)")  # 2 of 3, 14/36
_LAST_DIGITS = re.compile(r"(?:\bending(?: in)? ?|[x*•]{3} ?)(?!20[1-3])(\d{4})\b")  # of a card or an account
_NTH = re.compile(r"(?<![\w.])(\d\d?)(?:st|nd|rd|th|e|er|\.) ([^\W\d_]{3,})")


class Particular(NamedTuple):
    kind: str
    value: str
    form: str = ""
    """Only those of one form are compared: a ledger's account is shorter than a bank's."""
    word: str = ""
    """The word that gave it, where that may be part of a name."""


@lru_cache(maxsize=100_000)
def particulars_in(text: str) -> tuple[Particular, ...]:
    text = folded(text)
    return (*(_figures_in(text) if _DIGIT.search(text) else ()), *_numbered_in(text), *_listed_in(text))


def names_an_instalment(text: str) -> bool:
    return bool(_MAY_COUNT.search(text)) and any(own.kind == INSTALMENTS for own in particulars_in(text))


def _figures_in(text: str) -> Iterator[Particular]:
    for kind, span in _SPANS.items():
        for ends in span.findall(text):
            yield Particular(kind, "-".join(ends), "span")
    in_figures = _DAY_AND_MONTH.sub(lambda date: f"{date[1]}.{_MONTHS[date[2]]}.{date[3] or ''}", text)
    for found in _PERIOD.finditer(in_figures):
        yield from _period(*map(int, found.group(2, 3, 6, 7)))
        yield from (Particular("years", f"20{year}") for year in found.group(1, 4, 5, 8) if year)
    for number, joiner, count in _PART.findall(text):
        may_be_date = joiner == "/" and int(number) <= 12 and int(count) <= 31
        if int(number) <= int(count) and not may_be_date:
            yield Particular(INSTALMENTS, number.lstrip("0"))
    yield from (Particular("accounts", digits.lstrip("0"), "4") for digits in _LAST_DIGITS.findall(text))
    for number, word in _NTH.findall(text):
        if word not in _KEYWORDS:
            yield Particular(f"{word} numbers", number, "ordinal", word)


def _numbered_in(text: str) -> Iterator[Particular]:
    """Whatever the word, another number after it is another thing."""
    for word, number in _WITH_NUMBER.findall(text):
        if word not in FILLER and (word not in _KEYWORDS or (word in _NUMBERED and number.isalpha())):
            form = "letters" if number.isalpha() else f"{number[0].isdigit()} {max(len(number), 3)}"
            yield Particular(f"{word} numbers", number.lstrip("0"), form, word)


def _period(one: int, other: int, third: int, fourth: int) -> Iterator[Particular]:
    """Its first and last days, each with the month before or after."""
    yield Particular("periods", f"{sorted((one, other))} {sorted((third, fourth))}")
    if one == third <= 12 < fourth or other == fourth <= 12 < third:
        yield Particular("months", str(min(third, fourth)))


def _listed_in(text: str) -> set[Particular]:
    tokens = _TOKEN.findall(text)
    if _KEYWORDS.isdisjoint(tokens) and not any(map(_MONTH_IN_FIGURES.fullmatch, tokens)):
        return set()
    spans = (f"{_MONTHS[first]}-{_MONTHS[last]}" for first, last in _MONTH_TO_MONTH.findall(text))
    found = {Particular("periods", span, "months") for span in spans}
    tokens = _TOKEN.findall(_SHORT_YEAR.sub(r"\1 20\2", text))
    padded = ["", *tokens, "", ""]
    return found | {one for at in range(len(tokens)) for one in _particulars_at(*padded[at : at + 4])}


def _particulars_at(before: str, word: str, after: str, later: str) -> Iterator[Particular]:
    if kind := _NUMBERED.get(word):
        if kind == INSTALMENTS:
            yield from (Particular(kind, *place) for place in _PLACES.get(before, ()))
        if number := nth[1] if (nth := _ORDINAL.fullmatch(before)) else after * after[:1].isdigit():
            form = str(len(number)) if kind == "accounts" else "date" * ("/" in word)
            yield Particular(kind, number.lstrip("0"), form)
            if word in PERIODS and _YEAR.fullmatch(later):
                yield Particular("years", later)
    elif word in _TITLES:
        yield Particular("titles", _TITLES[word])
    elif word in _MONTHS and not _is_day(before):
        # FEB 26 may be a day, and yet it is not MAR 26.
        yield Particular("months", _MONTHS[word], after * _is_day(after), word)
        if _YEAR.fullmatch(after):
            yield Particular("years", after)
    elif figures := _MONTH_IN_FIGURES.fullmatch(word):
        month, year = figures[1] or figures[4], figures[2] or figures[3]
        yield Particular("months", month, year * _is_day(year))


def _is_day(token: str) -> bool:
    return (token.isdigit() and len(token) <= 2) or bool(_ORDINAL.fullmatch(token))


def differing(one: Sequence[Particular], other: Sequence[Particular], names: Container[str]) -> set[str]:
    """The kinds that both give, with no value in common. The Jan of a payee's name is no month."""
    ours, theirs = ({own[:3] for own in side if own.word not in names} for side in (one, other))
    both = {(kind, form) for kind, _, form in ours} & {(kind, form) for kind, _, form in theirs}
    return {kind for kind, _ in both} - {kind for kind, _, _ in ours & theirs}

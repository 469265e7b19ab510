"""What tells two payments to one payee apart without a reference: March's rent from April's, Mr from Mrs."""

import re
from collections.abc import Container
from functools import lru_cache

from recon_dagster.core.text import folded
from recon_dagster.formats.dates import MONTH_NAMES, month_number

_TOKEN = re.compile(r"(?<![\d/.-])(?:0?[1-9]|1[0-2])/20\d\d\b|[^\W\d_]+|\d+")
_NUMBERED = {
    **dict.fromkeys(("week", "wk", "kw", "semaine"), "weeks"),
    **dict.fromkeys(("q", "quarter", "quartal"), "quarters"),
    **dict.fromkeys(("instalment", "installment"), "instalments"),
    **dict.fromkeys(("flat", "apt", "apartment", "unit"), "units"),
    **dict.fromkeys(("account", "acct", "konto"), "accounts"),
}
_TITLES = {
    **dict.fromkeys(("mr", "herr", "dhr"), "mr"),
    **dict.fromkeys(("mrs", "ms", "miss", "frau", "mme", "mevr"), "mrs"),
}
_MONTHS = {
    word: str(month)
    for name in ("sept", *" ".join(MONTH_NAMES).split())
    for word in (name, name[:3])
    if (month := month_number(word))
}
_KEYWORDS = frozenset((*_NUMBERED, *_TITLES, *_MONTHS))

Particular = tuple[str, str, str]  # its kind, its value, and the word that gave it


@lru_cache(maxsize=100_000)
def particulars_in(text: str) -> tuple[Particular, ...]:
    tokens = ["", *_TOKEN.findall(folded(text)), ""]
    if _KEYWORDS.isdisjoint(tokens) and "/" not in text:
        return ()
    found = []
    for before, word, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if word in _NUMBERED and after.isdigit():
            found.append((_NUMBERED[word], after.lstrip("0"), ""))
        elif word in _TITLES:
            found.append(("titles", _TITLES[word], ""))
        elif "/" in word:
            found.append(("months", word.partition("/")[0].lstrip("0"), ""))
        elif word in _MONTHS and not (_is_day(before) or _is_day(after)):
            found.append(("months", _MONTHS[word], word))
    return tuple(found)


def _is_day(token: str) -> bool:
    return token.isdigit() and len(token) <= 2


def differing(one: tuple[Particular, ...], other: tuple[Particular, ...], names: Container[str]) -> set[str]:
    """The kinds that both give, with no value in common. The Jan of a payee's name is no month."""
    pairs = [
        (kind, value, other_value)
        for kind, value, word in one
        for other_kind, other_value, other_word in other
        if kind == other_kind and word not in names and other_word not in names
        # A ledger's account and a bank's are numbered differently.
        if kind != "accounts" or len(value) == len(other_value)
    ]
    return {kind for kind, _, _ in pairs} - {kind for kind, value, same in pairs if value == same}

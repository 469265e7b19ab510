"""The evidence that two accounts are the same one, as a phrase that is empty if there is none."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from recon_dagster.core.groups import grouped
from recon_dagster.core.text import folded, listed
from recon_dagster.holdings.models import is_held_away, match_key
from recon_dagster.holdings.models.reviews import Position, total_value
from recon_dagster.holdings.rules.phrases import money

# Two copies of an account are seldom priced at the same moment.
_NEARLY = Decimal("0.005")
# A copy kept by hand also lags behind contributions and prices.
_ROUGHLY = Decimal("0.05")
_HELD_AWAY = re.compile(r"away|manual|aggregat|external|outside|plaid|yodlee|^(?:y|yes|true)$")
_LAST_DIGITS = re.compile(r"(\d{4})\W*$")
PLAN_NAME = re.compile(r"40[13]\W?[kb]|457|529")
_MASK = re.compile(r"[x*•#.…]+")
_INSIDE_A_NUMBER = re.compile(r"(?<=[\d*•]|(?<=x)x)[-./ ](?=[\d*•]|xx)")
_NUMERAL = re.compile(r"\d+|[ivx]+")
_FEWEST_DIGITS = 3  # that a masked number shows


def held_away_evidence(copy: Sequence[Position], original: Sequence[Position]) -> str:
    # Where both name a source, such as their custodians, one round lot in common is too little.
    is_marked = how_surely_held_away(copy[0].source) > how_surely_held_away(original[0].source)
    return (
        _same_name(copy, original)
        or _same_holdings(copy, original, 1 if is_marked else 2)
        or _same_value(copy, original)
        or _similar_holdings(copy, original)
    )


def two_files_evidence(copy: Sequence[Position], original: Sequence[Position]) -> str:
    at_least = min(2, max(len(copy), len(original)))
    return _same_holdings(copy, original, at_least) or _both_unnamed(copy, original)


def one_file_evidence(copy: Sequence[Position], original: Sequence[Position]) -> str:
    """Spouses' or children's accounts may be invested alike, so names that tell them apart settle it."""
    names = copy[0].account, original[0].account
    one, other = map(_number, names)
    if one and other and _may_be_one_number(one, other):
        twins = _twins(copy, original)
        return f"their numbers agree, and they hold the same amount of {listed(twins)}" if twins else ""
    if len(copy) != len(original):
        return ""
    first, second = map(_words, names)
    if "".join(first) == "".join(second) or bool(one) != bool(other):
        return _same_lots(copy, original)
    is_part = not one and (_is_part_of(first, second) or _is_part_of(second, first))
    return _same_lots(copy, original) if is_part else ""


@lru_cache(maxsize=4096)
def _words(account: str) -> tuple[str, ...]:
    """401k and 401(k) have the same ones."""
    return tuple(re.findall(r"\d+|[^\W\d_]+", folded(account)))


def _is_part_of(one: Sequence[str], other: Sequence[str]) -> bool:
    """Each word is in the other name, in full or shortened on either side."""
    spare = [word for word in other if word not in one]
    return all(word in other or any(_shortens(*sorted((word, s), key=len)) for s in spare) for word in one)


def _shortens(short: str, long: str) -> bool:
    """As Tr does Trust, and Jt does Joint. Paul and Paula are two people, I and III two trusts."""
    if short[0] != long[0] or _NUMERAL.fullmatch(long):
        return False
    if long.startswith(short):
        return len(long) - len(short) > 1
    letters = iter(long)
    return all(letter in letters for letter in short) and set(short[1:]).isdisjoint("aeiou")


@lru_cache(maxsize=4096)
def _number(account: str) -> tuple[str, ...]:
    """The parts of an account's number that show: one, or those before and after its mask."""
    words = account.casefold().split()
    text = " ".join(word for word in words if not (words[1:] and PLAN_NAME.fullmatch(word.strip("()"))))
    found = re.findall(r"[\w*•#.…]+", _INSIDE_A_NUMBER.sub("", text))
    numbers = [word for word in found if sum(map(str.isdigit, word)) >= _FEWEST_DIGITS]
    return tuple(_MASK.split(numbers[-1])) if numbers else ()


def _may_be_one_number(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """As 12345678 and XXXX5678, 1234-5678, 0012345678 or 5678 may."""
    if len(one) == len(other) == 1:
        short, long = sorted((one[0], other[0]), key=len)
        return long.lstrip("0") == short.lstrip("0") or (len(short) > _FEWEST_DIGITS and long.endswith(short))
    starts, ends = (sorted((one[at], other[at]), key=len) for at in (0, -1))
    return bool(starts[0] or ends[0]) and starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])


def _twins(copy: Sequence[Position], original: Sequence[Position]) -> list[str]:
    """The rows that both have in the same amount, if those are half of the copy's or more."""
    theirs = {(key, p.quantity or p.market_value) for p in original for key in p.keys}
    rows = [position for position in copy if not position.is_cash] or copy
    twins = [p.label for p in rows if any((key, p.quantity or p.market_value) in theirs for key in p.keys)]
    return twins if 2 * len(twins) >= len(rows) else []


def _same_lots(copy: Sequence[Position], original: Sequence[Position]) -> str:
    one, other = (
        Counter((match_key(p.label), p.quantity or p.market_value, p.cost_basis, p.acquired) for p in rows)
        for rows in (copy, original)
    )
    bought = {position.label for position in copy if position.cost_basis and not position.is_cash}
    return (
        "every row has the same quantity, basis and purchase date" if one == other and len(bought) > 1 else ""
    )


def how_surely_held_away(source: str | None) -> int:
    return is_held_away(source) * (2 if _HELD_AWAY.search(match_key(source)) else 1)


def _same_name(copy: Sequence[Position], original: Sequence[Position]) -> str:
    one, other = copy[0].account, original[0].account
    if one and match_key(one) == match_key(other):
        return "they have the same name"
    endings = [
        _LAST_DIGITS.findall(PLAN_NAME.sub("", name.casefold()) if " " in name else name)
        for name in (one, other)
    ]
    return f"both numbers end in {endings[0][0]}" if endings[0] and endings[0] == endings[1] else ""


def _same_holdings(copy: Sequence[Position], original: Sequence[Position], at_least: int) -> str:
    """A shared ticker means nothing. The same amount of it, for most of an account, does."""
    securities = [position for position in copy if not position.is_cash]
    by_key = {key: position for position in original for key in position.keys}
    twins = [p for p in securities if any(_same_amount(p, by_key[key]) for key in p.keys if key in by_key)]
    if len(twins) < at_least or 2 * len(twins) < len(securities):
        return ""
    return f"they hold the same amount of {listed(twin.label for twin in twins)}"


def _similar_holdings(copy: Sequence[Position], original: Sequence[Position]) -> str:
    one, other = (
        {label: total_value(lots) for label, lots in grouped(rows, lambda p: p.label.upper()).items()}
        for rows in ([p for p in account if not p.is_cash] for account in (copy, original))
    )
    if len(one) > 1 and one.keys() == other.keys() and all(nearly(one[k], other[k], _ROUGHLY) for k in one):
        return f"both hold just {listed(one)}, in much the same amounts"
    return ""


def _same_amount(one: Position, other: Position) -> bool:
    if one.quantity and other.quantity:
        return one.quantity == other.quantity
    return nearly(total_value([one]), total_value([other]))


def _same_value(copy: Sequence[Position], original: Sequence[Position]) -> str:
    """A held-away account is often entered as one balance, with no quantity."""
    is_balance = len(copy) == 1 and (copy[0].is_cash or copy[0].quantity in (None, 1))
    shorter, longer = sorted((match_key(copy[0].account), match_key(original[0].account)), key=len)
    share = _ROUGHLY if shorter and shorter in longer else _NEARLY
    if is_balance and nearly(total_value(copy), total_value(original), share):
        return f"they are worth {money(total_value(copy))} and {money(total_value(original))}"
    return ""


def _both_unnamed(copy: Sequence[Position], original: Sequence[Position]) -> str:
    shared = sorted({p.label for p in copy if not p.is_cash} & {p.label for p in original})
    unnamed = not (copy[0].account or original[0].account)
    return f"neither names its account, and both hold {listed(shared)}" if unnamed and shared else ""


def nearly(one: Decimal, other: Decimal, share: Decimal = _NEARLY) -> bool:
    return abs(one - other) <= abs(other) * share

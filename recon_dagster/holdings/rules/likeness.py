"""The evidence that two accounts are the same one, as a phrase that is empty if there is none."""

import re
from collections.abc import Sequence
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.core.text import listed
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

"""Finds the references in an item, however they are spelt, and compares those of two items."""

import re
from collections.abc import Container
from typing import NamedTuple

from recon_dagster.core.text import folded

NONE, WEAK, STRONG = range(3)

# Words that say what a number is, even with a space between. An empty label says nothing.
LABELS = {
    **dict.fromkeys(("inv", "invoice", "invoices", "rechnung", "rg", "facture", "factuur", "faktura"), "inv"),
    **dict.fromkeys(("chq", "cheque", "check", "chk", "ck", "scheck"), "chq"),
    **dict.fromkeys(("ord", "order"), "ord"),
    **dict.fromkeys(("ref", "reference", "eref", "remi", "svwz", "no", "nr", "id"), ""),
}
_NUMBER = re.compile(r"(?<![a-z])([a-z]*)([-/_.:# ]{0,3})(\d+(?:[-/_.,:]\d+)*)([a-z]?)")
_CODE = re.compile(r"\b(?=[a-z\d-]*\d-?[a-z])[a-z\d-]{6,}")
_GROUPS = re.compile(r"\d+")
_DATE_TIME_OR_AMOUNT = re.compile(
    r"[0-3]?\d([-/.])[0-3]?\d(\1(20)?\d\d)?|20\d\d([-/.]?)[01]\d\4[0-3]\d|[01]?\d[-/.]20\d\d|20\d\d[-/.][01]\d"
    r"|\d\d?:\d\d(:\d\d)?|\d+([.,]\d{3})*[.,]\d\d"
)
_YEARS = frozenset(map(str, range(1990, 2060)))


class References(NamedTuple):
    """Numbers without leading zeros, each with its label: `INV-000123` is `{"123": "inv"}`."""

    whole: dict[str, str]
    parts: dict[str, str]
    """The groups of a number such as `2025/00123`, which a payer may quote alone."""
    stated: tuple[str, ...]
    """Those of both that come from a reference field, not from free text."""


_NO_REFERENCES = References({}, {}, ())


def references_in(fields: tuple[str, ...], text: str) -> References:
    whole: dict[str, str] = {}
    parts: dict[str, str] = {}
    for field in fields:
        _collect(folded(field), whole, parts, is_field=True)
    stated = (*whole, *parts)
    if text:
        _collect(folded(text), whole, parts, is_field=False)
    return References(whole, parts, stated) if whole else _NO_REFERENCES


def _collect(text: str, whole: dict[str, str], parts: dict[str, str], *, is_field: bool) -> None:
    has_code = False
    for word, gap, digits, letter in _NUMBER.findall(text):
        if letter:
            has_code = True
            if len(digits) < 5:  # a piece of a code such as 7K2QX9, or of 12MAR25
                continue
        label = LABELS.get(word)
        if label is None:
            label = word if is_field or " " not in gap else ""
        if digits.isdigit() and (len(digits) != 8 or label):
            number = digits.lstrip("0")
            if number and (label or is_field or (len(digits) > 2 and digits not in _YEARS)):
                whole.setdefault(number, label)
        elif (is_field and label) or not _DATE_TIME_OR_AMOUNT.fullmatch(digits):
            groups = _GROUPS.findall(digits)
            bare = [group.lstrip("0") for group in groups]
            for spelling in ("".join(groups).lstrip("0"), "".join(bare)):
                if spelling:
                    whole.setdefault(spelling, label)
            if len(groups) > 1:
                parts.update((b, label) for g, b in zip(groups, bare, strict=True) if _is_serial(g))
    if has_code:
        for code in _CODE.findall(text):
            whole.setdefault(code.replace("-", ""), "")


def _is_serial(group: str) -> bool:
    return len(group) > 2 and group not in _YEARS and bool(group.strip("0"))


def shared(one: References, other: References) -> set[str]:
    """Two parts are not enough: `2024/123` is not `2025/123`."""
    found = one.whole.keys() & other.whole.keys()
    if one.parts:
        found |= one.parts.keys() & other.whole.keys()
    if other.parts:
        found |= one.whole.keys() & other.parts.keys()
    return found


def strength(one: References, other: References, numbers: set[str]) -> int:
    """A short number is shared by chance too often to count alone, unless both sides label it alike."""
    for number in numbers:
        label = one.whole.get(number) or one.parts.get(number)
        other_label = other.whole.get(number) or other.parts.get(number)
        if label and other_label:
            if label == other_label or len(number) > 5:
                return STRONG
        elif len(number) > 4 or (
            len(number) == 4 and number not in _YEARS and (number in one.stated or number in other.stated)
        ):
            return STRONG
    return WEAK if numbers else NONE


def clashes(one: References, other: References, numbers: set[str]) -> set[str | int]:
    """The kinds of reference that both items have, with different values. A kind is a label or a length.

    Each side has numbers that the other never sees, such as vouchers and the bank's own ids, so only
    numbers of one kind can contradict each other.
    """
    if not (one.whole and other.whole) or len(numbers) >= min(len(one.whole), len(other.whole)):
        return set()
    kinds = set[str | int](one.whole.values()).intersection(other.whole.values())
    kinds.discard("")
    for side in (one, other):
        kinds.difference_update([side.whole.get(number) or side.parts.get(number) for number in numbers])
    if not numbers:
        for first, second in ((one, other), (other, one)):
            unlabelled = {len(number) for number, label in second.whole.items() if not label}
            kinds.update(
                len(number)
                for number, label in (*first.whole.items(), *first.parts.items())
                if len(number) > 2 and len(number) in unlabelled and (label or number in first.stated)
            )
    return kinds


def contradict(one: References, other: References, numbers: set[str], noise: Container[str | int]) -> bool:
    return any(kind not in noise for kind in clashes(one, other, numbers))

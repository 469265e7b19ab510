"""Finds the references in an item, however they are spelt, and compares those of two items."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import filterfalse, product

from recon_dagster.core.text import folded
from recon_dagster.matching.clues.particulars import PERIODS
from recon_dagster.matching.clues.words import FILLER, PARTIES

NONE, WEAK, STRONG = range(3)

# Words that say what a number is, even with a space between. An empty label says nothing.
LABELS = {
    **dict.fromkeys(("inv", "invoice", "invoices", "rechnung", "rg", "facture", "factuur", "faktura"), "inv"),
    **dict.fromkeys(("chq", "cheque", "check", "chk", "ck", "scheck"), "chq"),
    **dict.fromkeys(("ord", "order"), "ord"),
    **dict.fromkeys(("cn", "avoir", "creditnota"), "cn"),
    **dict.fromkeys(("ref", "reference", "eref", "remi", "svwz", "no", "nr", "id"), ""),
}
KINDS = frozenset(LABELS.values()) - {""}
_SUFFIXED = re.compile(r"[a-z]*0*(\d+)([a-z]{1,2})")
_NUMBER = re.compile(r"(?<![a-z])([a-z]*+)([-/_.:# ]{0,3}+)(\d+(?:[-/_.,:]\d+)*)([a-z\d]*)")
_CODE = re.compile(r"(?<![a-z\d])(?=[a-z\d-]{0,40}\d-?[a-z])[a-z\d-]{6,}")
_SERIAL = re.compile(r"([a-z]*)[- /]?(?:\d+[-/])?\d{5,}")
_DOCUMENT = re.compile(r"([A-Za-z]+)[- ]?0*([1-9][0-9]*)")
_GROUPS = re.compile(r"\d+")
_DATE_TIME_OR_AMOUNT = re.compile(
    r"[0-3]?\d([-/.])[0-3]?\d(\1(20)?\d\d)?|20\d\d([-/.]?)[01]\d\4[0-3]\d|(0?\d|1[0-2])[-/.]20\d\d"
    r"|20\d\d[-/.][01]\d|\d\d?:\d\d(:\d\d)?|\d+([.,]\d{3})*[.,]\d\d"
)
_SPELT_DATE = re.compile(r"\b\d\d?[- ]?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-?(20)?\d\d)?\b")
_MASKS = frozenset("x" * length for length in range(3, 13))
_NEIGHBOURS = 20
_YEARS = frozenset(map(str, range(2000, 2040)))

Shape = tuple[bool, int]  # whether a number is in a reference field, and its size


@dataclass(slots=True)
class References:
    """Numbers without leading zeros, each with its label: `INV-000123` is `{"123": "inv"}`."""

    whole: dict[str, str]
    parts: dict[str, str]
    """The groups of a number such as `2025/00123`, which a payer may quote alone, and other readings."""
    stated: tuple[str, ...]
    """Those of both that come from a reference field, not from free text."""
    private: Set[Shape] = frozenset()
    """Shapes that the other side never quotes, so that they contradict nothing."""

    def label(self, number: str) -> str:
        return self.whole.get(number) or self.parts.get(number, "")

    def shape(self, number: str) -> Shape:
        return number in self.stated, _size(number)


def _size(number: str) -> int:
    """Negative for a code with letters, which is never a rival to a plain number."""
    return len(number) if number.isdigit() else -len(number)


_NO_REFERENCES = References({}, {}, ())


def references_in(
    fields: tuple[str, ...], text: str, constants: Set[str] = frozenset(), private: Set[Shape] = frozenset()
) -> References:
    has_digits = _GROUPS.search(text)
    if not (fields or has_digits):
        return _NO_REFERENCES
    if (
        not has_digits and len(fields) == 1 and (only := _DOCUMENT.fullmatch(fields[0]))
    ):  # as most books have it
        label, number = LABELS.get(only[1].lower()), only[2]
        if label and number not in constants:
            return References({number: label}, _NO_REFERENCES.parts, (number,), private)
    whole: dict[str, str] = {}
    parts: dict[str, str] = {}
    guesses: list[str] = []
    for field in fields:
        _collect(folded(field), whole, parts, guesses, is_field=True)
    stated = (*whole, *parts) if fields else ()
    if has_digits:
        _collect(folded(text), whole, parts, guesses, is_field=False)
    for guess in guesses:  # with no label and not stated, it can agree but never contradict
        if len(number := guess.lstrip("0")) > 2 and number not in _YEARS:
            parts.setdefault(number, "")
    for constant in constants:
        whole.pop(constant, None)
        parts.pop(constant, None)
    return (
        References(whole, parts or _NO_REFERENCES.parts, stated, private)
        if whole or parts
        else _NO_REFERENCES
    )


def _collect(
    text: str, whole: dict[str, str], parts: dict[str, str], guesses: list[str], *, is_field: bool
) -> None:
    has_code, before = False, ""
    for word, gap, digits, tail in _NUMBER.findall(text.replace("credit note", "cn")):
        if (word in PARTIES and not is_field) or (word in _MASKS and not tail):  # or a card's last digits
            continue
        if word in PERIODS and (len(digits) <= 2 or digits in _YEARS):
            continue
        if 0 < len(before) < 30 and gap == " " and not word and digits.isdigit():  # 2025 00123
            before += digits
            guesses.append(before)
        else:
            before = digits if digits.isdigit() else ""
        if tail:
            has_code = True
            guesses += _GROUPS.findall(tail)
            if len(digits) < 5:  # a piece of a code such as 7K2QX9, or of 12MAR25
                guesses.append(digits)
                continue
        label = LABELS.get(word)
        if label is None:
            label = word if is_field or " " not in gap else ""
        if digits.isdigit() and (len(digits) != 8 or label):
            number = digits.lstrip("0")
            if number and (label or is_field or (len(digits) > 2 and digits not in _YEARS)):
                whole[number] = whole.get(number) or label
        elif (is_field and label) or not _DATE_TIME_OR_AMOUNT.fullmatch(digits):
            groups, squeezed = _GROUPS.findall(digits), ""
            for group in groups:
                squeezed += (bare := group.lstrip("0"))
                if bare and len(groups) > 1 and len(group) > 2 and group not in _YEARS:
                    parts[bare] = label
            if squeezed:
                whole.setdefault("".join(groups).lstrip("0"), label)
                whole.setdefault(squeezed, label)
        elif digits.isdigit():  # 20250105 is a date, or 2025/0105 without its stroke
            guesses.append(digits)
    if has_code:
        for code in _CODE.findall(_SPELT_DATE.sub(" ", text)):
            whole.setdefault(code.replace("-", ""), "")


def numbers_a_document(name: str) -> bool:
    """A name field may hold a whole narrative. Any other number in it is the name's, as in A1 Taxis."""
    return bool(_GROUPS.search(name)) and any(LABELS.get(word) for word, *_ in _NUMBER.findall(name.lower()))


def is_serial(field: str) -> bool:
    """A reference such as `INV-000123` or `SI/2025/00123`, which says nothing else."""
    found = _SERIAL.fullmatch(field.lower())
    return found is not None and (found[1] in LABELS or len(found[1]) < 3)


def quotes_the_document(one: References, other: References) -> bool:
    """The plainest case of a strong reference: the first has one number, of a document, and it is quoted."""
    if len(one.whole) != 1 or one.parts:
        return False
    ((number, label),) = one.whole.items()
    if number not in other.whole or label not in KINDS or not number.isdigit():
        return False
    quoted = other.label(number)
    return quoted == label or (not quoted and len(number) > 3 and number not in _YEARS)


def is_document(one: References, other: References, numbers: set[str]) -> bool:
    """Whether one of the numbers that they share is an invoice's, or another document's."""
    return not (KINDS.isdisjoint(map(one.label, numbers)) and KINDS.isdisjoint(map(other.label, numbers)))


def quotes_others(line: References, members: Sequence[References]) -> bool:
    """Whether a line quotes a document that is none of theirs. Its last one may be cut short."""
    known = {number for own in members for number in (*own.whole, *own.parts)}
    return any(
        label in KINDS and not any(own.startswith(number) or number.endswith(own) for own in known)
        for number, label in line.whole.items()
    )


def shared(one: References, other: References) -> set[str]:
    """Two parts are not enough: `2024/123` is not `2025/123`."""
    if one is _NO_REFERENCES or other is _NO_REFERENCES:
        return set()
    found = one.whole.keys() & other.whole.keys()
    if one.parts:
        found |= one.parts.keys() & other.whole.keys()
    if other.parts:
        found |= one.whole.keys() & other.parts.keys()
    if not (found or all(map(str.isdigit, one.whole))):  # a code without its prefix, or run into a word
        codes = (filterfalse(str.isdigit, side.whole) for side in (one, other))
        pairs = (sorted(pair, key=len) for pair in product(*codes))
        found.update(short for short, long in pairs if short in long and len(short) > 6)
    return found


def strength(one: References, other: References, numbers: set[str]) -> int:
    """A short number is shared by chance too often to count alone, unless both sides label it alike."""
    for number in numbers:
        label, other_label = one.label(number), other.label(number)
        if label and other_label:
            if label == other_label or len(number) > 5:
                return STRONG
        elif len(number) > 3 and number not in _YEARS:
            return STRONG
    return WEAK if numbers else NONE


def are_namesakes(one: References, other: References, numbers: set[str]) -> bool:
    """Two documents under one number: an invoice and its credit note, or `10231A` and `10231B`."""
    for number in numbers:
        label, other_label = one.label(number), other.label(number)
        if label == other_label or not _are_rival_labels(label, other_label):
            break
    else:
        return True
    if one.parts and other.parts:  # `12-345` and `123-45`
        for number in numbers.intersection(one.whole, other.whole):
            ours, theirs = ({part for part in side.parts if part in number} for side in (one, other))
            if ours and theirs and ours.isdisjoint(theirs) and number not in ours | theirs:
                return True
    if all(map(str.isdigit, one.whole)) or all(map(str.isdigit, other.whole)):
        return False
    first, second = (
        {found[2] for found in map(_SUFFIXED.fullmatch, side.whole) if found and found[1] in numbers}
        for side in (one, other)
    )
    return bool(first and second) and first.isdisjoint(second)


def _are_rival_labels(one: str, other: str) -> bool:
    """Two kinds of document, or two series such as `LDS/` and `MAN/`."""
    if one in KINDS or other in KINDS:
        return one in KINDS and other in KINDS
    return len(one) == len(other) <= 3 and FILLER.isdisjoint((one, other))


def _serials(found: References) -> list[int]:
    """Labelled or long numbers. Two that are close together come from one series, whatever their labels."""
    numbers = (*found.whole.items(), *found.parts.items())
    return [int(n) for n, label in numbers if (label or len(n) > 5) and n.isdecimal() and len(n) < 20]


def clashes(one: References, other: References, numbers: set[str]) -> set[str | int]:
    """The kinds of reference that both items have, with different values. A kind is a label or a size.

    Each side has numbers that the other never sees, such as vouchers and the bank's own ids, so only
    numbers of one kind can contradict each other.
    """
    if not (one.whole and other.whole) or len(numbers) >= min(len(one.whole), len(other.whole)):
        return set()
    kinds = set[str | int](one.whole.values()).intersection(other.whole.values())
    kinds.discard("")
    if numbers and not kinds:
        return kinds
    for side in (one, other):
        kinds.difference_update(map(side.label, numbers))
    if not numbers:
        if {"cn", "inv"} <= {*one.whole.values()} ^ {*other.whole.values()}:
            kinds.add("cn")
        if any(abs(a - b) <= _NEIGHBOURS for a, b in product(_serials(one), _serials(other))):
            kinds.add("series")
        for first, second in ((one, other), (other, one)):
            unlabelled = {
                _size(n)
                for n, label in second.whole.items()
                if not (label or second.shape(n) in second.private)
            }
            kinds.update(
                _size(n)
                for n, label in (*first.whole.items(), *first.parts.items())
                if _size(n) in unlabelled
                and (label or (n in first.stated and first.shape(n) not in first.private))
            )
    return kinds

"""Finds the references in an item, however they are spelt."""

import re
from collections.abc import Set
from dataclasses import dataclass

from recon_dagster.core.text import folded
from recon_dagster.matching.clues.particulars import PERIODS
from recon_dagster.matching.clues.words import PARTIES

# Words that say what a number is, even with a space between. An empty label says nothing.
LABELS = {
    **dict.fromkeys(("inv", "invoice", "invoices", "rechnung", "rg", "facture", "factuur", "faktura"), "inv"),
    **dict.fromkeys(("chq", "cheque", "check", "chk", "ck", "scheck"), "chq"),
    **dict.fromkeys(("ord", "order"), "ord"),
    **dict.fromkeys(("cn", "avoir", "creditnota"), "cn"),
    **dict.fromkeys(("ref", "reference", "eref", "remi", "svwz", "no", "nr", "id"), ""),
}
KINDS = frozenset(LABELS.values()) - {""}
_KIND_AND_NO = re.compile(  # Invoice no., RG-NR, Rechnungsnummer
    rf"\b({'|'.join(filter(LABELS.get, LABELS))})s?[-. ]{{0,2}}(?:n[or]|number|nummer)(?![a-z])"
)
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
YEARS = frozenset(map(str, range(2000, 2040)))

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

    def without(self, numbers: Set[str]) -> "References":
        """Nor their parts, nor the numbers that they are part of."""
        whole, parts = (
            {n: own[n] for n in own if not any(n in number or number in n for number in numbers)}
            for own in (self.whole, self.parts)
        )
        return References(whole, parts, self.stated, self.private)

    def shape(self, number: str) -> Shape:
        return number in self.stated, size_of(number)


def size_of(number: str) -> int:
    """Negative for a code with letters, which is never a rival to a plain number."""
    return len(number) if number.isdigit() else -len(number)


NO_REFERENCES = References({}, {}, ())


def references_in(
    fields: tuple[str, ...], text: str, constants: Set[str] = frozenset(), private: Set[Shape] = frozenset()
) -> References:
    has_digits = _GROUPS.search(text)
    if not (fields or has_digits):
        return NO_REFERENCES
    # Most entries of the books have one document's number and no other, which is quicker read so.
    if not has_digits and len(fields) == 1 and (only := _DOCUMENT.fullmatch(fields[0])):
        label, number = LABELS.get(only[1].lower()), only[2]
        if label and number not in constants:
            return References({number: label}, NO_REFERENCES.parts, (number,), private)
    whole: dict[str, str] = {}
    parts: dict[str, str] = {}
    guesses: list[str] = []
    for field in fields:
        _collect(folded(field), whole, parts, guesses, is_field=True)
    stated = (*whole, *parts) if fields else ()
    if has_digits:
        _collect(folded(text), whole, parts, guesses, is_field=False)
    for guess in guesses:  # with no label and not stated, it can agree but never contradict
        if len(number := guess.lstrip("0")) > 2 and number not in YEARS:
            parts.setdefault(number, "")
    for constant in constants:
        whole.pop(constant, None)
        parts.pop(constant, None)
    return (
        References(whole, parts or NO_REFERENCES.parts, stated, private) if whole or parts else NO_REFERENCES
    )


def _collect(
    text: str, whole: dict[str, str], parts: dict[str, str], guesses: list[str], *, is_field: bool
) -> None:
    has_code, before = False, ""
    if "no" in text or "nr" in text or "num" in text:
        text = _KIND_AND_NO.sub(r"\1", text)
    for word, gap, digits, tail in _NUMBER.findall(text.replace("credit note", "cn")):
        if (word in PARTIES and not is_field) or (word in _MASKS and not tail):  # or a card's last digits
            continue
        if word in PERIODS and (len(digits) <= 2 or digits in YEARS):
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
            if number and (label or is_field or (len(digits) > 2 and digits not in YEARS)):
                whole[number] = whole.get(number) or label
        elif (is_field and label) or not _DATE_TIME_OR_AMOUNT.fullmatch(digits):
            groups, squeezed = _GROUPS.findall(digits), ""
            for group in groups:
                squeezed += (bare := group.lstrip("0"))
                if bare and len(groups) > 1 and len(group) > 2 and group not in YEARS:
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

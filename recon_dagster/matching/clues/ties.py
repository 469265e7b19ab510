"""Compares the references of two items: which tie them, and which contradict each other."""

import re
from collections.abc import Sequence
from itertools import filterfalse, product

from recon_dagster.matching.clues.references import KINDS, NO_REFERENCES, YEARS, References, size_of
from recon_dagster.matching.clues.words import FILLER

NONE, WEAK, STRONG = range(3)

_SUFFIXED = re.compile(r"[a-z]*0*(\d+)([a-z]{1,2})")
_NEIGHBOURS = 20


def quotes_the_document(one: References, other: References) -> bool:
    """The plainest case of a strong reference: the first has one number, of a document, and it is quoted."""
    if len(one.whole) != 1 or one.parts:
        return False
    ((number, label),) = one.whole.items()
    if number not in other.whole or label not in KINDS or not number.isdigit():
        return False
    quoted = other.label(number)
    return quoted == label or (not quoted and len(number) > 3 and number not in YEARS)


def is_document(one: References, other: References, numbers: set[str]) -> bool:
    """Whether one of the numbers that they share is an invoice's, or another document's."""
    return not (KINDS.isdisjoint(map(one.label, numbers)) and KINDS.isdisjoint(map(other.label, numbers)))


def quotes_others(line: References, members: Sequence[References]) -> bool:
    """Whether a line quotes a document that is none of theirs. Its last one may be cut short."""
    known = {number for own in members for number in (*own.whole, *own.parts)}
    # Only the first of a list has a label, as in `Invoices 7001 and 7003`.
    series = {(number[:-3], len(number)) for number in known.intersection(line.whole)}
    return any(
        (label in KINDS or (not label and (number[:-3], len(number)) in series))
        and not any(own.startswith(number) or number.endswith(own) for own in known)
        for number, label in line.whole.items()
    )


def shared(one: References, other: References) -> set[str]:
    """Two parts are not enough: `2024/123` is not `2025/123`."""
    if one is NO_REFERENCES or other is NO_REFERENCES:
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
        elif len(number) > 3 and number not in YEARS:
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
    if numbers:
        labels = {side.label(number) for side in (one, other) for number in numbers}
        rest = one.without(numbers), other.without(numbers)
        if "inv" not in labels:  # a customer's or an order's number stands on many payments
            return (kinds | clashes(*rest, set())) - labels
        return kinds - labels | ({"inv"} if _list_others(rest, set(map(len, numbers))) else set())
    if {"cn", "inv"} <= {*one.whole.values()} ^ {*other.whole.values()}:
        kinds.add("cn")
    if any(abs(a - b) <= _NEIGHBOURS for a, b in product(_serials(one), _serials(other))):
        kinds.add("series")
    for first, second in ((one, other), (other, one)):
        unlabelled = {
            size_of(n)
            for n, label in second.whole.items()
            if not (label or second.shape(n) in second.private)
        }
        kinds.update(
            size_of(n)
            for n, label in (*first.whole.items(), *first.parts.items())
            if size_of(n) in unlabelled
            and (label or (n in first.stated and first.shape(n) not in first.private))
        )
    return kinds


def _list_others(rest: Sequence[References], sizes: set[int]) -> bool:
    """Whether both list a further invoice of the series that they share."""
    return all(any(label == "inv" and len(n) in sizes for n, label in own.whole.items()) for own in rest)

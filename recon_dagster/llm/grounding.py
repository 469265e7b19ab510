"""Finds the model's quotations in the document. One that is not there, whole and verbatim, is not used."""

import re

_MINUS = "-−‐‑‒–—﹣－˗⁻₋➖"
# What, just outside a quotation, shows that it is a piece cut from a longer word or figure.
_GOES_ON_BEFORE = re.compile(r"(?:\w|\d[.,'’/:])\Z")
_GOES_ON_AFTER = re.compile(r"\w|[.,'’/:]\d")
_SIGN_BEFORE = re.compile(rf"(?<![\w])[{_MINUS}][£$€¥]?\Z")


def occurrences(document: str, quote: str | None) -> list[tuple[int, int]]:
    """The start and end of each place that has the quotation. Only the kind of white space may differ.

    `250` does not occur in `1,250.00` or in `-250`.
    """
    if not (words := (quote or "").split()):
        return []
    found = re.finditer(r"\s+".join(map(re.escape, words)), document)
    return [match.span() for match in found if _stands_whole(document, *match.span())]


def locate(document: str, quote: str | None) -> tuple[int, int] | None:
    """The first place that has the quotation, or None if the model made it up."""
    return next(iter(occurrences(document, quote)), None)


def _stands_whole(document: str, start: int, end: int) -> bool:
    before, first, last = document[max(start - 3, 0) : start], document[start], document[end - 1]
    if first.isalnum() and _GOES_ON_BEFORE.search(before if first.isdigit() else before[-1:]):
        return False
    if (first.isdigit() or first in "£$€¥") and _SIGN_BEFORE.search(before):
        return False
    return not (last.isalnum() and _GOES_ON_AFTER.match(document[end : end + (2 if last.isdigit() else 1)]))

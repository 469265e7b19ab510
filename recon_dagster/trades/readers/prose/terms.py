"""The terms of a swap that a sentence states, each with its label: "notional £50m", "matures in 2045"."""

import re
from collections.abc import Collection, Iterator

from recon_dagster.formats.settings import DecimalMark
from recon_dagster.trades.models import Span, Stated, Term
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import CURRENCY, find_amounts
from recon_dagster.trades.readers.text.layout import Piece
from recon_dagster.trades.readers.text.terms import MONTH_OR_YEAR, notionals, read_term
from recon_dagster.trades.readers.text.values import DATE

_GAP = r"(?:[\s:|=]|\b(?i:is|are|of|on|in|at|from|date|amount|(?:mon|tues|wednes|thurs|fri)day)\b){0,40}"
_WHEN = rf"(?P<value>{DATE.pattern}|{MONTH_OR_YEAR.pattern}\b)"
_PER_CENT = r"(?P<value>(?<![\d.,])-?\d{1,2}(?:[.,]\d+)? ?%)"
_PHRASES = (
    (Term.MATURITY, rf"\b(?i:matur(?:ity|es|ing)|expir(?:y|es|ing)|end(?:s|ing| date)){_GAP}{_WHEN}"),
    (Term.MATURITY, r"(?<![\d/.-])\b(?P<value>20\d\d) (?i:maturity)\b(?![\s:|=]*\d)"),
    (Term.START_DATE, rf"\b(?i:start(?:s|ing)?|effective){_GAP}{_WHEN}"),
    (Term.TRADE_DATE, rf"\b(?i:trade date|traded|dealt|executed){_GAP}{_WHEN}"),
    (Term.FIXED_RATE, rf"\b(?i:fixed(?: rate)?|coupon(?: rate)?|strike|rate){_GAP}{_PER_CENT}"),
    (Term.FIXED_RATE, rf"{_PER_CENT} (?i:fixed)\b"),
)
_LABELLED = [(term, re.compile(phrase)) for term, phrase in _PHRASES]
# These three are no trade's size today. Any other word before "notional" is unread text.
_NOTIONAL_BEFORE = re.compile(
    r"(?i:(?<!total )(?<!original )(?<!initial )\b(?:notionals?|nominal|principal|size))"
    rf"(?P<units> ?\([^)]{{1,15}}\)|(?: in)? (?:{CURRENCY.pattern})(?: ?[km]| 000s)?(?=\W))?{_GAP}$"
)
_NOTIONAL_AFTER = re.compile(r"(?i) (?:of )?(?:notional|nominal)\b(?![\s:|=]*(?:\w{3} ?|[£$€])?\d)")
# "A £50m 10y RPI swap" and "Swap A (£50m" give a size without the word.
_SWAP_AFTER = re.compile(r"(?: (?!of |on |for |and |in )[\w-]+){0,3}? (?:swap|IRS|hedge)\b(?! ?[A-H\d]\b)")
_SWAP_BEFORE = re.compile(rf"{words.SWAP.pattern}[\s:(-]*$")
_NEAR = 80


def term_labelled(heading: str, cell: str) -> Term | None:
    """What the two state as a phrase. `Coupon` heads a rate above 4.1%, and a leg above anything else."""
    phrases = (f"{heading} {cell}", f"{heading} {cell}%")
    return next((term for term, phrase in _LABELLED if any(map(phrase.fullmatch, phrases))), None)


def find_terms(
    sentence: Piece, pvs: Collection[Span], mark: DecimalMark | None, scales: Collection[int]
) -> Iterator[tuple[Span, list[Stated]]]:
    """Each with its place. `scales` are the zeros that a figure without any of its own may have left out."""
    text = sentence.text
    for term, phrase in _LABELLED:
        for match in phrase.finditer(text):
            yield sentence.at(match, "value"), read_term(term, sentence.part(*match.span("value")))
    for amount in find_amounts(sentence):
        if amount.span in pvs:
            continue
        start, end = (at - sentence.start for at in amount.span)
        before = text[max(start - _NEAR, 0) : start]
        label = _NOTIONAL_BEFORE.search(before)
        is_size = amount.currency and (_SWAP_AFTER.match(text, end) or _SWAP_BEFORE.search(before))
        if label or is_size or (amount.looks_like_money and _NOTIONAL_AFTER.match(text, end)):
            units = (label["units"] if label else None) or ""
            yield amount.span, [each for zeros in scales for each in notionals(amount, units, mark, zeros)]

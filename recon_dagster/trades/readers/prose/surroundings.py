"""What the words around an amount in prose do to it: leave its sign open, or show that it may be no PV."""

import re
from dataclasses import replace

from recon_dagster.core.errors import quoted
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import CURRENCY, Amount, find_amounts
from recon_dagster.trades.readers.text.layout import Piece

_GOES_ON = re.compile(
    r"(?i)[a-z]|\s\d/\d\b|\s*(?:lakhs?|lacs?|crores?|grand|pence|cents|hundred|trillion|tn)\b|[>\]]"
)
_ONE_SIDE = re.compile(
    r"(?i)\b(?:bid|offer|ask|at least|at most|up to|over|under|above|below)\W*$|[<>▲△▼▽±] ?$"
)
# All that may stand between a Murex id and an amount that is not called a PV, but for names.
_NEUTRAL = re.compile(
    rf"(?i:{words.LEG.pattern}|{words.AMENDS.pattern}|{words.MUREX.pattern}|{CURRENCY.pattern})"
    r"|\b(?i:legs?|swaps?|trades?|deals?|ids?|the|an?|is|are|at|of|on|for|to|and|be|it|its|has|have|with"
    r"|figure|been|unchanged|remains|stays|still|number|amount|stands|comes|in|out|shows|currently"
    r"|respectively|pay(?:er)?|rec(?:eiver?)?|mid|plc)\b|\b[A-Z\d]\w*|\W"
)
_DASHED_WORDS = re.compile(r"\S +- +[A-Za-z]{2}(?![A-Z] ?\d)")
_DESCRIBES_A_SWAP = re.compile(r"(?i)\s*(?:\d+ ?-?(?:y|yrs?|years?)\b|irs\b|amortis|\w+ swap\b)")


def in_context(amount: Amount, before: str, label: str, after: str, *, dashed: bool) -> Amount:
    """`label` is the end of `before`, since the last number. `dashed`: dashes part labels from ids here."""
    unclear = f"the dash before {quoted(amount.text.lstrip('- '))} may or may not be a minus"
    if amount.text.startswith("- ") and not re.search(r"(?:[:=]|\bis|\bof|-)\s*$", before):
        # Where dashes part labels from ids, or the words before it, this one is no minus either.
        if before.strip() and not (dashed or _DASHED_WORDS.search(before)):
            return replace(amount, problem=unclear)
        amount = next(find_amounts(Piece(amount.text[2:], amount.span[0] + 2)))
    elif amount.text.startswith("-") and before[-1:].isdigit():
        return replace(amount, problem=unclear)
    if before.endswith("(") and words.PV.search(before[-8:]) and not amount.negative:
        return replace(amount, problem=f"the bracket before {quoted(amount.text)} may or may not be a minus")
    # `123456 (£500)` may be an aside as well as a loss.
    if amount.text.startswith("(") and "-" not in amount.text and re.search(r"\d{5} $", before):
        return replace(amount, problem=f"the brackets of {quoted(amount.text)} may or may not be a minus")
    if _GOES_ON.match(after) or _ONE_SIDE.search(label):
        return replace(
            amount, problem=f"{quoted(f'{label[-12:]} {amount.text}{after[:8]}')} is no plain amount"
        )
    return amount


def unlabelled(amount: Amount, label: str, after: str) -> Amount:
    if amount.problem or not (_NEUTRAL.sub("", label) or _DESCRIBES_A_SWAP.match(after)):
        return amount
    if words.PV.match(after.lstrip(" (")):
        return amount
    return not_called_a_pv(amount)


def not_called_a_pv(amount: Amount) -> Amount:
    return replace(amount, problem=f"nothing says that {quoted(amount.text)} is a PV")

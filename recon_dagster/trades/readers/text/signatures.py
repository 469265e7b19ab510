"""The end of a message: its sign-off and its small print, which are about no trade."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from recon_dagster.trades.readers.text.layout import Piece

SMALL_PRINT = re.compile(
    r"(?i)regulated by|authori[sz]ed (?:and|by)|registered (?:in|office)|intended recipient|addressee|©"
    r"|\b(?:is|are|be|and) (?:strictly )?confidential|does not constitute|accepts? no "
    r"(?:liability|responsibility)"
)
_SIGN_OFF = re.compile(
    r"(?i)\s*(?:(?:(?:kind|best|warm|many)(?:est)? )?(?:regards|thanks|wishes|rgds)|thank you|cheers|best|thx"
    r"|br|kr|(?:yours )?sincerely|--)\s*(?:[,.!]\s*(?:[\w.]+ ?){0,2})?$"
)
_MAY_MATTER = re.compile(
    r"(?i)[£$€]|\b(?:murex|n?pvs?|legs?|ob|value date|break clauses?)\b|\d,\d{3}|\d/\d\d/"
)


def signed(lines: Sequence[Piece]) -> Iterator[tuple[Piece, bool]]:
    """Each line that is not empty, and whether it is below the sign-off. A first `Thanks` is no sign-off."""
    is_signed = False
    for at, line in enumerate(line for line in lines if line.text.strip()):
        yield line, is_signed
        is_signed = is_signed or (at > 0 and bool(_SIGN_OFF.match(line.text[:60])))


def without_small_print(lines: Sequence[Piece]) -> list[Piece]:
    below = next((line.start for line, is_signed in signed(lines) if is_signed), None)
    kept: list[Piece] = []
    for _, run in groupby(lines, lambda line: bool(line.text.strip())):
        paragraph = list(run)
        text = " ".join(line.text for line in paragraph)
        is_below = below is not None and paragraph[0].start >= below
        if not (is_below and SMALL_PRINT.search(text)) or _MAY_MATTER.search(text):
            kept += paragraph
    return kept

"""Legal names in prose, exactly as they are written."""

import re
from collections.abc import Iterator

from recon_dagster.trades.rules import words
from recon_dagster.trades.rules.layout import Piece

_FORMS = (
    r"(?i:limited|ltd|p\.?l\.?c|llp|l\.?l\.?c|inc|incorporated|corp|corporation|gmbh|dac|icav|sicav|oyj?|ulc"
    r"|kgaa"
    r"|s\.?[àa]\.? ?r\.?l|s\.p\.a|s\.r\.l|a/s|aps|cic)|L\.?P|A\.?G|S\.?A\.?S|S\.?A\.?U|S\.?A|N\.?V|B\.?V"
    r"|N\.A|SpA|AB|ASA|AS"
    r"|SE|KG|S\.L|S\.C\.A|SCSp"
)
_KINDS = (
    r"Company|Co|Council|Trust|Association|Society|Fund|Scheme|Authority|University|College|Partnership"
    r"|Foundation"
    r"|Bank|Group|Holdings|Partners|Board"
)
_WORD = r"(?:[A-ZÀ-ÞŁŠŽ][\w'’&+-]*(?:\.[A-Za-z]\w*)*|\d+[A-Za-z]\w*|[a-z]{1,2}['’]?[A-Z]\w+)"
_ABBREVIATED = r"(?:St|Co|No|Bros|Pty|Pte|Mt|[A-Z](?:\.[A-Z])*)\."
_INSIDE = (
    r"(?:&|and|of|the|de|du|des|la|van|von|der|für|upon|y|et|\d{1,4}(?:-\d)?|No\. ?\d+"
    r"|\((?:[A-Z\d][\w.&'’]* ?){1,4}\))"
)
_RUN = re.compile(
    rf"(?<![\w@./'’-])(?:{_ABBREVIATED}|{_WORD})(?:(?: +{_INSIDE}){{0,3}}"
    rf"(?:,? +(?:{_FORMS})(?!\w)| +(?:{_ABBREVIATED}|{_WORD}))){{0,14}}"
)
_FORM = re.compile(
    rf"(?<= )(?:{_FORMS})(?![\w-])(?:\.? +(?:& Co\.? KG|\(publ\)|(?:{_FORMS}|Partnership)(?!\w)))*"
)
_KIND = re.compile(rf"\b(?:{_KINDS})\b")
_FORMERLY = r"(?i:formerly|previously|f/?k/?a|f\.k\.a\.?|ex|prev\.?|was|née|originally)\b"
FORMER_NAME = re.compile(
    rf"\.?\s*[(\[]\s*{_FORMERLY}(?i:\W*(?:known as|called|named))?\W*((?:[^()\[\]]|\([^()]*\)){{1,150}})[)\]]"
)
# Capitalised only because they open a sentence or are the desk's own jargon.
_NOT_NAME = re.compile(
    r"(?:(?i:hi|hello|dear|morning|please|pls|for|with|from|to|on|in|at|as|of|and|re|fwd?|our|your|their"
    r"|both|also|today"
    r"|yesterday|attached|below|see|client|counterparty|cpty|customer|facing|swaps?|trades?|deal|pricing"
    r"|price|reprice"
    r"|valuations?|unwind|restructure|restructuring|novation|indicative|updated?|revised|request|regarding"
    r"|following"
    r"|details|pvs?|npv|mtm|ob|cob|fyi|apd|irs|murex|note|subject|correction|sorry|thanks|then|next|finally"
    r"|separately"
    r"|monday|tuesday|wednesday|thursday|friday|gbp|eur|usd|rpi|sonia|if|when|can|could|is|has|\d+y) +|"
    r"(?:the|[A-H](?= +(?:for|with|of)\b)|\d+) +)+"
)
_LABEL = re.compile(
    rf"(?:^|[,;|(.•-] *|  )\s*(?:{words.COUNTERPARTY.pattern})(?: (?:legal )?name)?\s*(?:[:|=\t]|- |  )[\s"
    r"|]*(?P<name>[^|;\t]+)",
    re.I,
)
_NAMED = re.compile(
    rf"(?:{words.COUNTERPARTY.pattern}|faces?)(?:\W|is|name|here|should|be|read|now|actually|on|both|all)*$",
    re.I,
)
_DEALT_WITH = re.compile(r"(?i)\b(?:with|for|vs\.?|versus|against|behalf of|to)\s+(?:the +)?$")
_TRADES_WITH = re.compile(r"(?i)\b(?:swaps?|trades?|legs|pvs|valuations?)\s+(?:with|for|vs\.?|against)\s+$")
_THIRD_PARTY = re.compile(
    r"(?i)\b(?:(?:subsidiary|part|member|division|unit|name) of|"
    r"(?:guaranteed|owned|advised|arranged|issued|cleared"
    r"|sent|introduced) (?:by|through|via)|parent(?: company)?(?: is)?|guarantor(?: is)?|advis[eo]rs?|"
    r"(?:spoke|call|checked) with"
    r"|booked (?:in|on|at)|formerly(?: known as)?|not|instead of|rather than|booking entity|our entity"
    r"|cc)\W*$"
)
_DISCLAIMER = re.compile(
    r"(?i)regulated|authori[sz]ed by|registered (?:in|office)|confidential|intended recipient|©"
)
_SIGN_OFF = re.compile(
    r"(?i)\s*(?:(?:(?:kind|best|warm|many)(?:est)? )?(?:regards|thanks|wishes|rgds)|thank you|cheers|best"
    r"|thx|br|kr"
    r"|(?:yours )?sincerely|--)\s*(?:[,.!]\s*(?:[\w.]+ ?){0,2})?$"
)

LABELLED, CUED, BARE = range(3)


def is_sign_off(line: Piece) -> bool:
    return bool(_SIGN_OFF.match(line.text[:60]))


def find_names(line: Piece, *, in_signature: bool = False) -> Iterator[tuple[Piece, int]]:
    """Each name, with how plainly it is said to be the counterparty's."""
    text = line.text
    if _DISCLAIMER.search(text):
        return
    label = _LABEL.search(text)
    at = 0
    while run := _RUN.search(text, at):
        filler = _NOT_NAME.match(text, run.start(), run.end())
        start = filler.end() if filler else run.start()
        before = text[max(start - 60, 0) : start]
        form = _FORM.search(text, start, min(run.end() + 10, len(text)))
        form = form if form and form.start() < run.end() else None
        end = _end_of_form(text, form) if form else run.end()
        former = FORMER_NAME.match(text, end)
        at = former.end() if former else end
        is_labelled = label is not None and label.start("name") in (run.start(), start)
        if label and is_labelled and not form and not former:
            at = max(at, label.start("name") + len(re.split(r", |\. |  | - ", label["name"])[0].rstrip(". ")))
        rank = (
            LABELLED if is_labelled or _NAMED.search(before) else CUED if _DEALT_WITH.search(before) else BARE
        )
        several_words = " " in text[start:end]
        is_name = (
            form
            or former
            or is_labelled
            or (several_words and rank < BARE and _KIND.search(text, start, end))
        )
        is_name = is_name or (several_words and (rank == LABELLED or _TRADES_WITH.search(before)))
        if is_name and not _THIRD_PARTY.search(before) and not (in_signature and rank == BARE):
            yield line.part(start, at), rank if form or former or is_labelled else BARE


def _end_of_form(text: str, form: re.Match[str]) -> int:
    """The last dot is the name's own in `S.A.`, and in `Inc.` where the sentence goes on."""
    dotted = "." in form[0].split()[-1] or re.match(r"\.(?:,| +[a-z(])", text[form.end() : form.end() + 4])
    return form.end() + bool(dotted and text.startswith(".", form.end()))

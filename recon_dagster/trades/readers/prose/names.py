"""Legal names in prose, exactly as they are written."""

import re
from collections.abc import Iterator

from recon_dagster.trades.models import Value
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.layout import Piece
from recon_dagster.trades.readers.text.signatures import SMALL_PRINT
from recon_dagster.trades.rules.lookup import FORMER_NAME

_FORMS = (
    r"(?i:limited(?: (?:liability )?(?-i:Company))?|ltd|p\.?l\.?c|llp|l\.?l\.?c|inc|incorporated|corp"
    r"|corporation|gmbh|dac|icav|sicav|oyj?|ulc|kgaa|s\.?[àa]\.? ?r\.?l|s\.a\. de c\.v|sp\. z o\.o|bhd|berhad"
    r"|p?jsc|k\.k|s\.p\.a|s\.r\.l|a/s|aps|cic)|L\.?P|A\.?G|S\.?A\.?S|S\.?A\.?U|S\.?A|N\.?V|B\.?V|N\.A|SpA|AB"
    r"|ASA|AS|SE|KG|S\.L|S\.C\.A|SCSp"
)
_KINDS = (
    r"Company|Co|Council|Trust|Association|Society|Fund|Scheme|Authority|University|College|Partnership"
    r"|Foundation|Bank|Group|Holdings|Partners|Board|Borough|Municipality|Agency"
)
_WORD = r"(?:[A-ZÀ-ÞŁŠŽ][\w'’&+-]*(?:[./][A-Za-z]\w*)*|\d+[A-Za-z]\w*|[a-z]{1,5}['’]?[A-Z]\w+)"
_ABBREVIATED = r"(?:St|Co|No|Bros|Pty|Pte|Mt|[A-Z](?:\.[A-Z])*)\.(?![A-Za-z])"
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
# Capitalised only because they open a sentence or are the desk's own jargon.
_NOT_NAME = re.compile(
    r"(?:(?i:(?:it|that|here)['’]s|hi|hello|dear|morning|please|pls|for|with|from|to|on|in|at|as|of|and|re"
    r"|fwd?|our|your|their|both|also|today|yesterday|attached|below|see|client|counterparty|cpty|customer"
    r"|facing|swaps?|trades?|deal|pricing|price|reprice|valuations?|unwind|restructure|restructuring|novation"
    r"|indicative|updated?|revised|request|regarding|following|details|pvs?|npv|mtm|ob|cob|fyi|apd|irs|murex"
    r"|note|subject|correction|sorry|thanks|then|next|finally|separately|monday|tuesday|wednesday|thursday"
    r"|friday|gbp|eur|usd|rpi|sonia|quote|value|(?:unwind|valu|repric|novat|runn|check|quot)ing|attn|team"
    r"|desk|new(?= (?:swap|trade|deal|irs|rpi))|need|using|use|per|by|further|xva|cva|fva|if|when|can|could"
    r"|is|has|\d+y) +|(?:the|[A-H](?= +(?:for|with|of)\b)|\d+) +)+"
)
_LABEL = re.compile(
    rf"(?:^|[,;|(.•-]|(?<=\S)  )\s*+(?:{words.COUNTERPARTY.pattern})(?: (?:legal )?name)?\s*"
    r"(?:[:|=\t]|- |  )[\s"
    r"|]*(?P<name>[^|;\t]+)",
    re.I,
)
_NAMED = re.compile(
    rf"(?:{words.COUNTERPARTY.pattern}|faces?)(?:\W|is|name|here|should|be|read|now|actually|on|both|all)*$",
    re.I,
)
_DEALT_WITH = re.compile(r"(?i)\b(?:with|for|vs\.?|versus|against|behalf of)\s+(?:the +)?$")
_WITH_ANOTHER = re.compile(
    r"(?i)\b(?!(?:swaps?|trades?|traded|legs?|deals?|hedges?|irs|have|has|is|are|below"
    r"|portfolio)\b)\w+ with\s+$"
)
_TRADES_WITH = re.compile(r"(?i)\b(?:swaps?|trades?|legs|pvs|valuations?)\s+(?:with|for|vs\.?|against)\s+$")
_THIRD_PARTY = re.compile(
    r"(?i)\b(?:(?:subsidiary|part|member|division|unit|name) of|(?:guaranteed|owned|advised|arranged|issued"
    r"|cleared|sent|introduced) (?:by|through|via)|parent(?: company)?(?: is)?|guarantor(?: is)?"
    r"|(?:advis[eo]r|lawyer|solicitor|auditor|agent)s?(?: is| are)?|and on behalf of|(?:spoke|call"
    r"|checked) with|booked (?:in|on|at)|formerly(?: known as)?|not|instead of|rather than|booking entity"
    r"|our entity|cc)\W*$"
)
_AFTER_A_CUE = re.compile(r"(?:(?i:client|counterparty|cpty|customer|our|ob|apd|rpi) +|the +|Swap \w +)+")
# Capitalised words just before a name, which may be its first part: Homes for Scotland Ltd.
_POSSIBLE_START = re.compile(
    rf"\b(?:(?:with|for|by|of|is|from) +(?P<cued>(?:{_WORD} +){{0,3}}{_WORD}"
    r"(?P<joint>,| -| for| in| on| at| from| to| by)"
    rf"|[1-9]\d{{0,3}})) +$"
)
# Capitalised at the start of a sentence, these may or may not belong to the name that follows.
_MAY_OPEN_A_SENTENCE = re.compile(
    r"(?!United|Associated|Allied|Consolidated|Sterling)"
    r"(?:[A-Z][a-z]{2,}(?:(?:al|nt|te|ve|us|ul|ng|ed|st|nd|i)ly|ing|ed|day)"
    r"|Overnight|Overall|Tonight|Tomorrow|Earlier|Later|Late|Last|Now|Soon|Again|Already|Just|Still|Meanwhile"
    r"|However|Otherwise|Anyway|Therefore|Hence|Instead|Perhaps|Maybe|So|But|Plus|Because|Since|While|Whilst"
    r"|Although|Though|Once|After|Before|Until|Unless|Given|About|Against|Here|This|That|Only|Yes|OK|Hey|Good"
    r"|Afternoon|All|Urgent|Reminder|Re-?(?:run|value|book|check|fresh|view)|Run|Check|Book|Confirm|Send|Add"
    r"|Done|Dealt|Sold|Think|Seems|Hope|Will|Would|Should|Does|Did|Have|Are|Was|January|February|March|April"
    r"|May|June|July|August|September|October|November|December) +(?=[A-Z\d])"
)
_BRACKETED = re.compile(rf" \((?:{_WORD} ){{1,8}}(?:{_FORMS})\.?\)")

_MID_SENTENCE = re.compile(r"(?<![Gg]ood )\b(?!thanks)[a-z]+ +$")
_UNCLEAR_START = "it is unclear where the name starts"

LABELLED, CUED, BARE = range(3)


def could_be_a_client(name: str) -> bool:
    """For a name in passing. A bank is more likely the sender, or a rival."""
    return bool(_FORM.search(name)) and not re.search(r"(?i)\bban(?:k|que|c[ao])\b", name)


def name_proper(name: Piece) -> Piece:
    """Up to its last legal form or former name, or else as far as it is written like a name."""
    ends = [match.end() for pattern in (_FORM, FORMER_NAME) for match in pattern.finditer(name.text)]
    run = _RUN.match(name.text)
    return name.part(0, max(ends, default=run.end() if run else 0))


def find_names(line: Piece, *, in_signature: bool = False) -> Iterator[tuple[Value, int]]:
    """Each name, with how plainly it is said to be the counterparty's."""
    text = line.text
    if SMALL_PRINT.search(text):
        return
    label = _LABEL.search(text)
    at, rank = 0, BARE
    while run := _RUN.search(text, at):
        start = _start_of_name(text, run)
        before = text[max(start - 60, 0) : start]
        form = _FORM.search(text, start, min(run.end() + 15, len(text)))
        form = form if form and form.start() < run.end() else None
        end = _end_of_form(text, form) if form else run.end()
        former = FORMER_NAME.match(text, end) or (_BRACKETED.match(text, end) if form else None)
        is_labelled = label is not None and label.start("name") in (run.start(), start)
        if not (at and text[at:start] in (" and ", " or ")):
            is_named = is_labelled or _NAMED.search(before)
            rank = LABELLED if is_named else CUED if _is_cued(before) else BARE
        at = former.end() if former else end
        if label and is_labelled and not form:
            at = max(at, _end_of_labelled(text, label))
        is_certain = bool(form or former or is_labelled)
        is_likely = " " in text[start:end] and (
            rank == LABELLED
            or _TRADES_WITH.search(before)
            or (_DEALT_WITH.search(before) and _KIND.search(text, start, end))
        )
        is_other = _THIRD_PARTY.search(before) or (
            in_signature and rank != LABELLED and not words.DEALING.search(text)
        )
        if (is_certain or is_likely) and not is_other:
            yield _whole_name(line, start, at, rank), rank if is_certain else BARE


def name_across(above: Piece, line: Piece) -> tuple[Value, int] | None:
    """A name that starts on one line and ends on the next one with text, although the two were not joined."""
    end = FORMER_NAME.match(line.text) or _FORM.search(f" {line.text[:100]}")
    if not end or not re.search(r"[\w&)]$", above.text):
        return None
    both = Piece(above.text.ljust(line.start - above.start) + line.text, above.start)
    for name, rank in find_names(both):
        if name.span and name.span[0] < above.end < line.start + end.start() < name.span[1]:
            # A legal form, a former name or the rest of its bracket cannot start another name.
            if end.start() <= 1 or above.text.count("(") > above.text.count(")"):
                return name, rank
            if rank != BARE or _MID_SENTENCE.search(above.text[: name.span[0] - above.start][-30:]):
                options = name.options or (str(name.value), line.part(0, name.span[1] - line.start).text)
                return Value(None, name.span, _UNCLEAR_START, options), rank
    return None


def _is_cued(before: str) -> bool:
    """`Swaps with X` says who the client is, but `its loan with X` does not."""
    return bool(_DEALT_WITH.search(before)) and not _WITH_ANOTHER.search(before)


def _start_of_name(text: str, run: re.Match[str]) -> int:
    """`Trade` opens a sentence in `Trade Acme Ltd`, and a name in `for Trade Winds Ltd`."""
    before = text[max(run.start() - 30, 0) : run.start()]
    is_cued = (_DEALT_WITH.search(before) or _NAMED.search(before)) and _FORM.search(text, *run.span())
    filler = (_AFTER_A_CUE if is_cued else _NOT_NAME).match(text, run.start(), run.end())
    return filler.end() if filler else run.start()


def _whole_name(line: Piece, start: int, end: int, rank: int) -> Value:
    name = line.part(start, end)
    opener = _MAY_OPEN_A_SENTENCE.match(name.text) if rank == BARE else None
    if opener and _FORM.search(rest := name.text[opener.end() :]):
        return Value(None, name.span, _UNCLEAR_START, (name.text, rest))
    head = _POSSIBLE_START.search(line.text, max(start - 80, 0), start)
    is_jargon = head and head["joint"] and _NOT_NAME.fullmatch(f"{head['cued'].removesuffix(head['joint'])} ")
    if not head or is_jargon or _FORM.search(head["cued"]):
        return Value(" ".join(name.text.split()), name.span)
    longer = line.part(head.start("cued"), end)
    if head["joint"] == " for" and _KIND.search(head["cued"]):
        return Value(" ".join(longer.text.split()), longer.span)
    return Value(None, longer.span, _UNCLEAR_START, (longer.text, name.text))


def _end_of_labelled(text: str, label: re.Match[str]) -> int:
    """After `Counterparty:`, the name runs to its legal form, or else to the first punctuation."""
    if form := _FORM.search(text, *label.span("name")):
        end = _end_of_form(text, form)
        return former.end() if (former := FORMER_NAME.match(text, end)) else end
    return label.start("name") + len(re.split(r", |\. |  | - ", label["name"])[0].rstrip(". "))


def _end_of_form(text: str, form: re.Match[str]) -> int:
    """The last dot is the name's own in `S.A.`, `Inc.` and `Pte. Ltd.`, and where the sentence goes on."""
    is_own = (
        "." in form[0].split()[-1]
        or form[0] in ("Inc", "Corp")
        or "." in text[max(form.start() - 3, 0) : form.start()]
        or re.match(r"\.(?:,| +[a-z(])", text[form.end() : form.end() + 4])
    )
    return form.end() + bool(is_own and text.startswith(".", form.end()))

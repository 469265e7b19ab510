"""Whether a sentence affirms or denies a break clause. One that does neither plainly leaves it open."""

import re
from collections.abc import Iterator

from recon_dagster.core.errors import quoted
from recon_dagster.trades.models import Value
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.layout import Piece, clause_of
from recon_dagster.trades.readers.text.values import read_flag

_ANOTHER_KIND = re.compile(
    r"(?i)(?:lunch|coffee|christmas|easter|summer|holiday|short|quick|good|nice|great|page|line|recon\w*"
    r"|enjoy\w* the|(?:after|before|over|during) the|your|(?<!right )(?<!option )(?<!subject )to) +breaks?\b"
    r"(?![ _-]?(?:clause|option|right|date))|breaks?[ -](?:even|down|costs?|out|up|fee|it|this|these)\b"
)
_ANSWER = re.compile(
    r"(?i)(?: present| included| applicable| flag)?\s*(?:\((?:y/n|if any)\))?"
    r"\s*(?:[:=|?\t]|- |  | (?=[YN]\b))[\s|:]*([^,;|]*)"
)
_NEGATION = re.compile(
    r"\b(?:no|not|non|cannot|without|neither|nor|none|never|zero|lacks?|free (?:of|from))\b(?!\. ?\d)"
    r"|n['’]t|w/o",
    re.I,
)
_REFUSED = "removed|dropped|waived|deleted|declined|refused|rejected"
# A negation denies the clause only if nothing but such words stands between the two.
_DENIAL = re.compile(
    rf"(?:{_NEGATION.pattern}|\b(?:{_REFUSED}|decided against))"
    r"(?:[\s-]|\b(?:\w+ (?:or|nor)|an?|any|the|these|those|comes?|of|them|which|two|is|are|be|been|has|have"
    r"|got|there|it|they|to|with|subject|contains?|includes?|carry|carries|features?|see|find|believe|think"
    r"|aware|legs?|swaps?|trades?|deals?|one|longer|such|other|mutual|mandatory"
    r"|optional|early|embedded|right|option|\d+|[A-H])\b)*$",
    re.I,
)
_DENIAL_AFTER = re.compile(
    r"(?i)(?:[\s(]|\b(?:is|are|was|were|has|have|do|does|been|now|on|for|in|the|this|these|both|swaps?"
    r"|trades?|legs?|\d+|[A-H])\b)*(?:(?:not|\w+n['’]t) (?:appl|present|incl|exist|there|in\b|part|requ)"
    rf"|(?:none|no|neither|n/a)\W*$|(?:{_REFUSED}|lapsed|expired|absent)\b)"
)
# The wording that may stand beside a break clause without stating it. Any other is unread text.
_UNSURE = re.compile(
    r"(?i)\?|\b(?:tb[cda]|whether|if|could|would|check\w*|to be (?:confirmed|agreed)|wants?|with (?:and|or)"
    r"|y/n)\b|^(?:do|does|is|are) (?:they|it|there|the)\b"
    # What a request depends on is asked, not stated: "Please confirm there is a break".
    r"|\b(?:please|pls|kindly|can you) (?!note|be aware|bear)"
    r".*(?<!which)(?<!that) (?:is|are|has|have|applies)\b"
)
_KIND = r"mutual|mandatory|optional|bilateral|annual|\d+[ -]?(?:y|yr|year)"
_DESCRIBED = rf"(?:\b(?:an?|the|also|still|now|embedded|early|right to|option to|{_KIND})\b|[\s-])*$"
# To mention a break clause is not to grant one. Either a word that grants it leads straight up to it,
_GRANT = re.compile(
    r"(?i)\b(?:has|having|with|includ(?:es|ed|ing)|incl\.?|contains|containing|carries|features|subject to"
    r"|(?<=\w )(?<!to )(?<!please )(?<!pls )(?<!kindly )(?:have|include|contain|carry|feature)"  # no order
    rf"|added|agreed|is|are|there['’]s|note)\b{_DESCRIBED}"
)
# or it opens a statement or follows a leg, and is said to be of some kind or to apply.
_STANDS_FREE = re.compile(rf"(?i)(?:^|[^\w\s-]|\d[km]?\b|\b(?:swaps?|trades?|legs?|and|that)\b){_DESCRIBED}")
_OF_A_KIND = re.compile(rf"(?i)\b(?:{_KIND})\W*$")
_GRANT_AFTER = re.compile(
    r"(?i)(?:\W|\b(?:is|are|was|has|been|does|now|also|still|clause)\b)*(?:appl(?:y|ies|icable)|included"
    r"|added|agreed|present|exists?|exercisable|at|in|on|for|from|after|every|\d)(?![a-z])"
)
_DETAIL = re.compile(r"(?i)\b(?:which|that|with)\b.*")


def break_clauses(sentence: Piece) -> Iterator[Value]:
    for match in words.BREAK.finditer(sentence.text):
        near = _ANOTHER_KIND.finditer(sentence.text, max(match.start() - 20, 0), match.end() + 10)
        if not any(other.start() <= match.start() < other.end() for other in near):
            yield _said_of(sentence, match)


def _said_of(sentence: Piece, match: re.Match[str]) -> Value:
    start, end = sentence.at(match)
    clause = clause_of(sentence, (start, end))
    before, after = clause.text[: start - clause.start][-80:], clause.text[end - clause.start :][:80]
    answer = _ANSWER.match(sentence.text, match.end())
    if answer and not _NEGATION.search(before) and (flag := read_flag(Piece(answer[1].strip(), 0)).value):
        return Value(flag, (start, sentence.start + answer.end()))
    if not _UNSURE.search(clause.text):
        if _DENIAL.search(before) or _DENIAL_AFTER.match(after):
            return Value("N", clause.span)
        is_granted = _GRANT.search(before) or (
            _STANDS_FREE.search(before) and (_OF_A_KIND.search(before) or _GRANT_AFTER.match(after))
        )
        is_negated = _NEGATION.search(f"{before} {_DETAIL.sub('', after)}")
        if is_granted and not is_negated:
            return Value("Y", (start, end))
    return Value(None, (start, end), f"{quoted(sentence.text)} leaves the break clause open", ("Y", "N"))

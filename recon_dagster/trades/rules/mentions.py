"""What the prose says about dates, counterparties, currencies, scale and break clauses."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Final, Literal

from recon_dagster.core.errors import quoted
from recon_dagster.trades.models import Key, Span, Value
from recon_dagster.trades.rules import words
from recon_dagster.trades.rules.amounts import CURRENCY, currency_code, scale_in
from recon_dagster.trades.rules.layout import Piece, sentences
from recon_dagster.trades.rules.lookup import normalised
from recon_dagster.trades.rules.names import find_names, is_sign_off
from recon_dagster.trades.rules.typed import DATE, read_date, read_flag

SCALE: Final = "scale"
Topic = Key | Literal["scale"]
PLAIN, LIKELY, PASSING, IN_SUBJECT = range(4)

_DATE_CUE = re.compile(rf"(?P<plain>{words.VALUE_DATE.pattern})|{words.AS_OF.pattern}|\bvalue\b", re.I)
_UP_TO_DATE = re.compile(
    r"(?i)(?:[\s:|=,(-]|\b(?:is|of|on|for|as|at|the|to|be|been|should|read|now|has|moved|changed|will"
    r"|remains|was|from|cob"
    r"|close|date|both|all|each|swaps?|trades?|legs?|today|tomorrow|actually|corrected|amended|still|here"
    r"|below|\w"
    r"|first|second|\d{6,}|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)\b){0,40}"
)
_REPLACEMENT = re.compile(r"(?i)\W*(?:to|but|now|(?:it )?should (?:be|read)|is now)\W*")
_CURRENCY_CUE = re.compile(
    rf"(?:\bin|{words.CURRENCY.pattern}(?: is)?|{words.PV.pattern}|\ball|amounts|figures)[\s:|=(,-]*$", re.I
)
_CLAUSE_END = re.compile(
    r"(?i)[;,|]| - |\b(?:but|while|whereas|however)\b|\band (?=(?:swap|trade|the|no|a|there|it)\b)"
)
_NOT_A_CLAUSE = re.compile(
    r"(?i)(?:lunch|coffee|christmas|easter|summer|holiday|short|quick|good|nice|great|page|line|recon\w*|the"
    r"|your|to) +breaks?\b"
    r"(?![ _-]?(?:clause|option|right|date)| (?:is|has|was|on|appl))|breaks?[ -]"
    r"(?:even|down|costs?|out|up|fee|it|this|these)\b"
)
_DENIED_BEFORE = re.compile(
    r"(?i)(?:\b(?:no|not|non|without|neither|nor|none|never|excl\w*|ex|remov\w+|drop\w*)\b|n['’]t|w/o)"
    r"(?!\. ?\d)"
)
_DENIED_AFTER = re.compile(
    r"(?i)\b(?:not|none|no|neither|n/a|removed|waived|dropped|deleted|lapsed|expired|absent|excluded)\b"
    r"|n['’]t"
)
_UNSURE = re.compile(
    r"(?i)\?|\b(?:tb[cda]|whether|if|might|may(?! \d)|could|would|possibl\w+|consider\w*|discuss\w*|unsure"
    r"|check\w*|pending"
    r"|to be (?:confirmed|agreed)|not sure|not yet|except|other than|apart from|one of|only one|wants?)\b"
)


@dataclass(frozen=True)
class Mention:
    topic: Topic
    value: Value
    rank: int
    sentence: Piece

    @property
    def span(self) -> Span:
        return self.value.span or self.sentence.span

    @property
    def clause(self) -> Piece:
        return _clause(self.sentence, self.span)


def find_mentions(lines: Sequence[Piece], subject: Piece | None, own_names: Collection[str]) -> list[Mention]:
    """`own_names` are normalised."""
    mentions = [
        Mention(m.topic, m.value, IN_SUBJECT, m.sentence)
        for m in (_in_line(subject, False, own_names) if subject else ())
    ]
    signed = started = False
    for line in lines:
        if line.text.strip():
            mentions += _in_line(line, signed, own_names)
            signed = signed or (started and is_sign_off(line))
            started = True
    return mentions


def _in_line(line: Piece, in_signature: bool, own_names: Collection[str]) -> Iterator[Mention]:
    parts = sentences(line)
    for name, rank in find_names(line, in_signature=in_signature):
        if normalised(name.text) not in own_names:
            sentence = next(part for part in parts if part.end >= name.start)
            yield Mention(Key.COUNTERPARTY, Value(" ".join(name.text.split()), name.span), rank, sentence)
    for sentence in parts:
        yield from _dates(sentence)
        yield from _units(sentence)
        for value in break_clauses(sentence):
            yield Mention(Key.BREAKCLAUSE, value, PLAIN, sentence)


def _dates(sentence: Piece) -> Iterator[Mention]:
    text = sentence.text
    for cue in _DATE_CUE.finditer(text):
        if re.search(
            r"(?i)\b(?:by|before|until|previous|prior|last)\s+$", text[max(cue.start() - 12, 0) : cue.start()]
        ):
            continue  # a deadline, or an earlier valuation
        rank = PLAIN if cue["plain"] else LIKELY
        gap = _UP_TO_DATE.match(text, cue.end())
        ahead = DATE.search(text, cue.end(), cue.end() + 120)
        found = ahead if ahead and gap and ahead.start() <= gap.end() else None
        found = found or re.compile(r"(?<=[ :])20\d{6}\b").search(text, cue.end(), cue.end() + 11)
        if found and (later := DATE.search(text, found.end(), found.end() + 50)):
            found = later if _REPLACEMENT.fullmatch(text, found.end(), later.start()) else found
        behind = [
            m for m in DATE.finditer(text, max(cue.start() - 30, 0), cue.start()) if cue.start() - m.end() < 3
        ]
        if found := found or next(iter(behind), None):
            yield Mention(Key.VALUEDATE, read_date(sentence.part(*found.span())), rank, sentence)
        elif rank == PLAIN and (
            ahead or re.search(r"(?i)today|tomorrow|yesterday|tb[cd]|day\b", text[cue.end() :][:30])
        ):
            options = (day,) if ahead and (day := read_date(sentence.part(*ahead.span())).value) else ()
            value = Value(
                None, sentence.at(cue), f"{quoted(text[cue.start() :])} gives no plain date", options
            )
            yield Mention(Key.VALUEDATE, value, LIKELY, sentence)


def _units(sentence: Piece) -> Iterator[Mention]:
    text = sentence.text
    for match in CURRENCY.finditer(text):
        before = text[max(match.start() - 40, 0) : match.start()]
        if words.SUPERSEDED.search(before):
            continue
        of_an_amount = re.match(r" ?[-(]?(?!000)\d", text[match.end() : match.end() + 6])
        plain = (
            not of_an_amount and _CURRENCY_CUE.search(before) and _is_about_pv(sentence, sentence.at(match))
        )
        value = Value(currency_code(match[0]), sentence.at(match))
        yield Mention(Key.DISPLAY_CCY, value, PLAIN if plain else PASSING, sentence)
    at = 0
    while (scale := scale_in(rest := sentence.part(at))) and scale.span:
        at = scale.span[1] - sentence.start
        spelt = re.search(
            r"[£$€'’(]|000s|[A-Z]{3}|(?i:in )", text[max(scale.span[0] - sentence.start - 4, 0) : at]
        )
        after_figure = re.search(r"\d ?$", rest.text[: scale.span[0] - rest.start])
        if spelt and not after_figure and _is_about_pv(sentence, scale.span):
            yield Mention(SCALE, scale, PLAIN, sentence)


def _is_about_pv(sentence: Piece, span: Span) -> bool:
    clause = _clause(sentence, span)
    before = clause.text[: max(span[0] - clause.start, 0)]
    pv, other = (max((m.end() for m in p.finditer(before)), default=0) for p in (words.PV, words.NOT_PV))
    return pv >= other or bool(pv and re.search(r"\band\b", before[pv:other]))


def break_clauses(sentence: Piece) -> Iterator[Value]:
    text = sentence.text
    for match in words.BREAK.finditer(text):
        near = _NOT_A_CLAUSE.finditer(text, max(match.start() - 20, 0), match.end() + 10)
        if any(other.start() <= match.start() < other.end() for other in near):
            continue
        clause = _clause(sentence, sentence.at(match))
        before = clause.text[: sentence.start + match.start() - clause.start][-60:]
        after = clause.text[sentence.start + match.end() - clause.start :]
        answer = re.match(
            r"(?i)\s*(?:\(y/n\))?\s*(?:[:=|?\t]|- |  | (?=[YN]\b))[\s|:]*([^,;|]*)", text[match.end() :]
        )
        denied = _DENIED_BEFORE.search(before)
        if answer and not denied and (flag := read_flag(Piece(answer[1].strip(), 0))).value:
            yield Value(
                flag.value, (sentence.start + match.start(), sentence.start + match.end() + answer.end())
            )
        elif _UNSURE.search(clause.text) or re.search(r"(?i)except|other than|apart from", text):
            yield Value(None, sentence.at(match), f"{quoted(text)} leaves the break clause open", ("Y", "N"))
        elif denied or _DENIED_AFTER.search(after[:45]):
            yield Value("N", clause.span)
        else:
            yield Value("Y", sentence.at(match))


def _clause(sentence: Piece, span: Span) -> Piece:
    start, end = span[0] - sentence.start, span[1] - sentence.start
    near = max(start - 300, 0)
    left = max(
        (m.end() for m in _CLAUSE_END.finditer(sentence.text, near, max(start, 0) + 8) if m.end() <= start),
        default=near,
    )
    right = _CLAUSE_END.search(sentence.text, end, end + 300)
    return sentence.part(left, right.start() if right else end + 300)

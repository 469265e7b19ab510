"""What the prose says about dates, counterparties, currencies, scale and break clauses."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Final, Literal

from recon_dagster.core.errors import quoted
from recon_dagster.trades.models import Key, Span, Term, Value
from recon_dagster.trades.readers.prose.break_clauses import break_clauses
from recon_dagster.trades.readers.prose.names import find_names, name_across
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import CURRENCY, currency_code, scale_in
from recon_dagster.trades.readers.text.layout import Piece, blanked, clause_of, sentences
from recon_dagster.trades.readers.text.signatures import signed
from recon_dagster.trades.readers.text.values import DATE, read_date
from recon_dagster.trades.rules.lookup import normalised

SCALE: Final = "scale"
Topic = Key | Term | Literal["scale"]
PLAIN, LIKELY, PASSING, IN_SUBJECT = range(4)

_DATE_CUE = re.compile(
    rf"(?P<plain>{words.VALUE_DATE.pattern})|{words.AS_OF.pattern}|\bvalu(?:ed?|ation)\b", re.I
)
_UP_TO_DATE = re.compile(
    r"(?i)(?:[\s:|=,(?-]|\b(?:use|is|of|on|for|as|at|the|to|be|been|should|read|now|has|moved|changed|will"
    r"|remains|was|from|cob|close|date|both|all|each|swaps?|trades?|legs?|today|tomorrow|actually|corrected"
    r"|amended|still|here|below|\w|first|second|\d{6,}|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)\b){0,40}"
)
_REPLACEMENT = re.compile(r"(?i)\W*(?:to|but|now|(?:it )?should (?:be|read)|is now)\W*")
_CURRENCY_CUE = re.compile(
    rf"(?:\bin|{words.CURRENCY.pattern}(?: is)?|{words.PV.pattern}|\ball|amounts|figures)[\s:|=(,-]*$", re.I
)
_NOT_A_VALUE_DATE = re.compile(r"(?i)\b(?:by|before|until|previous|prior|last|dated|effective)\s+$")
_DEADLINE = re.compile(
    r"(?i)\b(?:need\w*|reply|respond|revert|deadline|due)\b(?!.*\b(?:as|pvs?|using)\b).*(?:cob|eod)$"
)
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(rf"(?i)\b({'|'.join(_WEEKDAYS)})(?:[a-z]*day|r?s?)\W+(?:the )?$")
_FIGURES = re.compile(r"(?i)\b(?:figures?|amounts?|numbers?|marks|all|everything|these|those|below|table)\b")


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
    def stands_alone(self) -> bool:
        """As in a signature or a title, with no sentence around it."""
        return not re.search(r"(?<![\w@./])[a-z]{2,} ", blanked(self.sentence, [self.span]).text)

    @property
    def clause(self) -> Piece:
        return clause_of(self.sentence, self.span)


def find_mentions(lines: Sequence[Piece], subject: Piece | None, own_names: Collection[str]) -> list[Mention]:
    """`own_names` are normalised."""
    mentions = [replace(m, rank=IN_SUBJECT) for m in (_in_line(subject, False) if subject else ())]
    above = None
    for line, in_signature in signed(lines):
        mentions += _in_line(line, in_signature)
        if above and not in_signature and (across := name_across(above, line)):
            whole = Mention(Key.COUNTERPARTY, *across, sentences(above)[-1])
            start, end = whole.span
            mentions = [m for m in mentions if m.topic is not whole.topic or not start <= m.span[0] < end]
            mentions.append(whole)
        above = line
    names = (mention for mention in mentions if mention.topic is Key.COUNTERPARTY)
    ours = {name for name in names if normalised(str(name.value.value)) in own_names}
    mentions = [mention for mention in mentions if mention not in ours]
    return [*mentions, *_ends_of_scale(mentions)]


def _ends_of_scale(mentions: Sequence[Mention]) -> Iterator[Mention]:
    """After `Sterling (£000s):`, a later `Dollars:` introduces figures that need not be in thousands."""
    scaled = {mention.sentence.start for mention in mentions if mention.topic == SCALE}
    for mention in mentions if scaled else ():
        sentence = mention.sentence
        is_heading = mention.topic is Key.DISPLAY_CCY and sentence.text.endswith(":")
        if is_heading and sentence.start > min(scaled) and sentence.start not in scaled:
            zeros = 0 if re.search(r"(?i)\bin (?:full|units)\b", sentence.text) else None
            yield Mention(SCALE, Value(zeros, mention.span), PLAIN, sentence)


def _in_line(line: Piece, in_signature: bool) -> Iterator[Mention]:
    parts = sentences(line)
    for name, rank in find_names(line, in_signature=in_signature):
        if name.span:
            sentence = next(part for part in parts if part.end >= name.span[0])
            yield Mention(Key.COUNTERPARTY, name, rank, sentence)
    for sentence in parts:
        yield from _dates(sentence)
        yield from _units(sentence)
        for value in break_clauses(sentence):
            yield Mention(Key.BREAKCLAUSE, value, PLAIN, sentence)


def _dates(sentence: Piece) -> Iterator[Mention]:
    text = sentence.text
    for cue in _DATE_CUE.finditer(text):
        lead_in = max(cue.start() - 40, 0)
        is_earlier = _NOT_A_VALUE_DATE.search(text[lead_in : cue.start()])
        if is_earlier or _DEADLINE.search(text[lead_in : cue.end()]):
            continue
        rank = PLAIN if cue["plain"] else LIKELY
        gap = _UP_TO_DATE.match(text, cue.end())
        ahead = DATE.search(text, cue.end(), cue.end() + 120)
        found = ahead if ahead and gap and ahead.start() <= gap.end() else None
        found = found or re.compile(r"(?<=[ :])20\d{6}\b").search(text, cue.end(), cue.end() + 11)
        if found and (later := DATE.search(text, found.end(), found.end() + 50)):
            if re.fullmatch(r" (?:or|and) ", text[found.end() : later.start()]):
                yield Mention(Key.VALUEDATE, read_date(sentence.part(*later.span())), rank, sentence)
            found = later if _REPLACEMENT.fullmatch(text, found.end(), later.start()) else found
        behind = [
            m for m in DATE.finditer(text, max(cue.start() - 30, 0), cue.start()) if cue.start() - m.end() < 3
        ]
        if found := found or next(iter(behind), None):
            yield Mention(Key.VALUEDATE, _on_its_weekday(sentence, found), rank, sentence)
        elif rank == PLAIN and (
            ahead or re.search(r"(?i)today|tomorrow|yesterday|tb[cd]|day\b", text[cue.end() :][:30])
        ):
            options = (day,) if ahead and (day := read_date(sentence.part(*ahead.span())).value) else ()
            value = Value(
                None, sentence.at(cue), f"{quoted(text[cue.start() :])} gives no plain date", options
            )
            yield Mention(Key.VALUEDATE, value, LIKELY, sentence)


def _on_its_weekday(sentence: Piece, found: re.Match[str]) -> Value:
    day = read_date(sentence.part(*found.span()))
    named = _WEEKDAY.search(sentence.text, max(found.start() - 20, 0), found.start())
    if named and isinstance(day.value, date) and named[1].lower() != _WEEKDAYS[day.value.weekday()]:
        return Value(
            None, day.span, f"{quoted(found[0])} is not a {named[0].split()[0].strip(',')}", (day.value,)
        )
    return day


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
        if plain or len(text) < 25 or any(p.search(text) for p in (words.DEALING, words.NOT_PV, _FIGURES)):
            value = Value(currency_code(match[0]), sentence.at(match))
            yield Mention(Key.DISPLAY_CCY, value, PLAIN if plain else PASSING, sentence)
    at = 0
    while (scale := scale_in(rest := sentence.part(at))) and scale.span:
        at = scale.span[1] - sentence.start
        spelt = re.search(
            r"[£$€'’(]|000s|[A-Z]{3}|(?i:in |[a-z]{5}s$)",
            text[max(scale.span[0] - sentence.start - 4, 0) : at],
        )
        after_figure = re.search(r"\d ?$", rest.text[: scale.span[0] - rest.start])
        if spelt and not after_figure and _is_about_pv(sentence, scale.span):
            is_note = len(text) < 30 or _FIGURES.search(text) or words.PV.search(text)
            yield Mention(SCALE, scale if is_note else Value(None, scale.span), PLAIN, sentence)


def _is_about_pv(sentence: Piece, span: Span) -> bool:
    clause = clause_of(sentence, span)
    before = clause.text[: max(span[0] - clause.start, 0)]
    pv, other = (max((m.end() for m in p.finditer(before)), default=0) for p in (words.PV, words.NOT_PV))
    return pv >= other or bool(pv and re.search(r"\band\b", before[pv:other]))

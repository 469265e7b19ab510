"""Words that take a trade back, or change something in a way that no rule has followed."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from recon_dagster.core.text import one_line
from recon_dagster.trades.models import Doubt, DoubtKind, Key, Span, Trade
from recon_dagster.trades.rules import words
from recon_dagster.trades.rules.amounts import CURRENCY, currency_code, find_amounts
from recon_dagster.trades.rules.layout import Piece, blanked, sentences
from recon_dagster.trades.rules.lookup import normalised
from recon_dagster.trades.rules.mentions import IN_SUBJECT, PASSING, SCALE
from recon_dagster.trades.rules.signatures import signed
from recon_dagster.trades.rules.thread import Reading
from recon_dagster.trades.rules.typed import DATE, read_date

_CHANGES = re.compile(
    r"(?i)\b(?:correct(?:ion|ed)|amend\w*|should (?:be|read|have)|typo|wrong|incorrect|mistake|swapped"
    r"|transposed|flip\w*|revers\w+|other way|opposite|instead|stale|actually)\b"
)
_SIGN_OR_SCALE = re.compile(
    r"(?i)\b(?:positive|negative|minus|signs?|thousands|millions|roll\w*|double|halve)\b"
)
_MOVES = re.compile(r"(?i)%|\b(?:up|down|higher|lower|nil|zero)\b")
_COLOURS = re.compile(
    r"(?i)\b(?:(?:figures|numbers|negatives|shown) in red|red (?:=|is|means|figures|denotes))"
)
_BYGONE = re.compile(
    r"(?i)\b(?:last (?:time|week|month|year)|for (?:reference|comparison)|matured|terminated)\b"
)
_POSTSCRIPT = re.compile(r"(?i)^\W*(?:p\.?s|n\.?b)\b|\d{6}|\b(?:legs?|pv)\b")
_DEADLINE = re.compile(r"(?i)\b(?:by|before|until|back|call|meeting|matur\w+|holiday|office)\b")


def unread(summary: str, text: str, span: Span) -> Doubt:
    line = one_line(text, 160)
    return Doubt(
        DoubtKind.UNREAD_TEXT, f"{summary}: {line}" if line else f"{summary}.", span=span, about=line
    )


def change_doubts(text: str, reading: Reading, trades: Sequence[Trade]) -> Iterator[Doubt]:
    legs = [leg for own in reading.legs.values() for leg in own]
    followed = [
        claim.mention.span[0]
        for topic, own in reading.claims.items()
        for claim in own
        if claim.mention.rank < (PASSING if topic is Key.DISPLAY_CCY else IN_SUBJECT) and topic != SCALE
    ]
    followed += [leg.amount.span[0] for leg in legs if leg.amount]
    followed.sort()
    restates = any(leg.amount for leg in legs)
    for leg in legs:
        row = " ".join(text[start:end] for start, end in leg.extent) if leg.table else ""
        if words.WITHDRAWS.search(row) and not words.BREAK.search(row):
            yield _withdrawn(leg.trade_id, row, leg.span)
    for sentence in (s for line in _above_signature(reading.prose) for s in sentences(line)):
        said = sentence.text
        is_followed = bisect_left(followed, sentence.start) < bisect_left(followed, sentence.end)
        suspects = _suspects(sentence, reading, trades, is_followed)
        yield from (_withdrawn(trade_id, said, sentence.span) for trade_id in suspects)
        if _COLOURS.search(said):
            yield unread("Colours are not read", said, sentence.span)
        elif suspects:
            continue
        elif _CHANGES.search(said) and not is_followed:
            is_pointed = reading.scope.named_in(sentence) or re.search(r"(?i)\bsigns?\b|\d{3}", said)
            is_lost = reading.quotes_legs and not restates and not followed
            if is_lost or (is_pointed and not (reading.quotes_legs and restates)):
                yield unread("A correction was not followed", said, sentence.span)
        elif reading.quotes_legs and not restates and _is_news(sentence, reading, trades, is_followed):
            yield unread("This reply may change a trade", said, sentence.span)


def _above_signature(lines: Sequence[Piece]) -> Iterator[Piece]:
    """And any postscript."""
    return (line for line, in_signature in signed(lines) if not in_signature or _POSTSCRIPT.search(line.text))


def _withdrawn(trade_id: int, text: str, span: Span) -> Doubt:
    summary = f"{trade_id} may have been withdrawn or replaced: {one_line(text, 160)}"
    return Doubt(DoubtKind.POSSIBLY_WITHDRAWN, summary, (trade_id,), span=span, about=str(trade_id))


def _suspects(sentence: Piece, reading: Reading, trades: Sequence[Trade], is_followed: bool) -> list[int]:
    text = sentence.text
    withdraws = words.WITHDRAWS.search(text) and not words.BREAK.search(text)
    changes = _CHANGES.search(text) and not is_followed
    if not (withdraws or changes or _BYGONE.search(text)):
        return []
    named = reading.scope.named_in(sentence) or frozenset()
    if named and (withdraws or not changes or len(named) > 1):
        return sorted(named)
    is_about_trades = words.TRADES.search(text) or re.search(r"(?i)\b(?:that|these|those|them)\b", text)
    if withdraws and reading.quotes_legs and is_about_trades:
        return [trade.trade_id for trade in trades if trade.trade_id not in reading.legs]
    return []


def _is_news(sentence: Piece, reading: Reading, trades: Sequence[Trade], is_followed: bool) -> bool:
    """Whether a reply has a value that the trades lack, or speaks of sign, scale or a leg's change."""
    clients = {normalised(str(trade[Key.COUNTERPARTY])) for trade in trades}
    for claim in reading.claims.get(Key.COUNTERPARTY, ()):
        name = claim.mention.value.value
        is_new = name and not any(client.startswith(normalised(str(name))) for client in clients)
        if claim.mention.sentence == sentence and is_new and not claim.mention.stands_alone:
            return True
    if is_followed or words.NOT_PV.search(sentence.text):
        return False
    dates = [sentence.part(*match.span()) for match in DATE.finditer(sentence.text)]
    days = {read_date(day).value for day in dates} - {trade[Key.VALUEDATE] for trade in trades}
    amounts = find_amounts(blanked(sentence, [day.span for day in dates]))
    sizes = {a.value(None).value for a in amounts if a.currency or a.zeros or "," in a.digits}
    currencies = {currency_code(match[0]) for match in CURRENCY.finditer(sentence.text)}
    return bool(
        currencies - {trade[Key.DISPLAY_CCY] for trade in trades}
        or (_MOVES.search(sentence.text) and reading.scope.named_in(sentence))
        or _SIGN_OR_SCALE.search(sentence.text)
        or (days and not _DEADLINE.search(sentence.text))
        or (sizes - {trade[Key.PV] for trade in trades} and not words.TOTAL.search(sentence.text))
    )

"""From the model's quotations to values, by the same rules as any other text, and back again."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from recon_dagster.core.text import counted
from recon_dagster.llm.grounding import occurrences
from recon_dagster.trades.models import Doubt, DoubtKind, Extraction, Key, Origin, Span, Trade, Value, written
from recon_dagster.trades.readers.model.tasks import QuotedTrade, QuotedTrades
from recon_dagster.trades.readers.prose.break_clauses import break_clauses
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import CURRENCY, Amount, currency_in, find_amounts
from recon_dagster.trades.readers.text.layout import Piece, plainer, sentences
from recon_dagster.trades.readers.text.legs import Leg
from recon_dagster.trades.readers.text.values import DATE, read_date, read_id, read_value
from recon_dagster.trades.rules.doubts import value_doubts

_LONGEST_NAME = 150


def needs_model(extraction: Extraction) -> bool:
    """Whether a value is missing, or unread text may hold a trade."""
    unread = (passage.text for doubt in extraction.doubts for passage in doubt.passages)
    is_missing = any(doubt.kind is DoubtKind.UNREADABLE_VALUE for doubt in extraction.doubts)
    return is_missing or any(re.search(r"\d{5}", text) for text in unread)


def with_quotes(
    text: str, by_rules: Extraction, reply: QuotedTrades, extract: Callable[[Sequence[Leg]], Extraction]
) -> Extraction:
    """Fills what the rules left empty, and changes nothing they read. A person confirms each addition."""
    whole = Piece(plainer(text), 0)
    known = {trade.trade_id: trade for trade in by_rules.trades}
    quoted: dict[int, tuple[Leg, QuotedTrade]] = {}
    for trade in reply.trades:
        if leg := _leg(text, whole, trade):
            quoted.setdefault(leg.trade_id, (leg, trade))
    pointed = [
        leg for leg, _ in quoted.values() if leg.trade_id not in known or known[leg.trade_id][Key.PV] is None
    ]
    trades = dict(known)
    for reread in extract(pointed).trades:
        if reread.trade_id in quoted:
            trades[reread.trade_id] = _filled(
                text, whole, known.get(reread.trade_id), reread, quoted[reread.trade_id][1]
            )
    kept = [doubt for doubt in by_rules.doubts if doubt.kind is not DoubtKind.UNREADABLE_VALUE]
    doubts = [*value_doubts(list(trades.values())), *kept, *_to_confirm(list(trades.values()))]
    quotes = [quote for trade in reply.trades for quote in trade.model_dump().values() if quote]
    invented = sum(not occurrences(text, quote) for quote in quotes)
    warning = (
        f"Rejected, because the e-mail does not have them: {counted(invented, 'quotation')} by the model."
    )
    return Extraction(list(trades.values()), doubts, [warning] if invented else [])


def _leg(text: str, whole: Piece, trade: QuotedTrade) -> Leg | None:
    found = (read_id(whole.part(*span)) for span in occurrences(text, trade.trade_id))
    trade_id = next(filter(None, found), None)
    if not trade_id or not trade_id.span or not isinstance(trade_id.value, int) or trade_id.value < 10_000:
        return None
    if not text[slice(*trade_id.span)].isdigit():
        return None
    spans = sorted(occurrences(text, trade.pv), key=lambda span: abs(span[0] - (trade_id.span or span)[1]))
    amount = amount_at(whole, spans[0]) if spans else None
    amount = amount if amount and amount.digits != str(trade_id.value) else None
    return Leg(trade_id.value, trade_id.span, [trade_id.span], amount)


def _line_at(whole: Piece, span: Span) -> Piece:
    end = whole.text.find("\n", span[1])
    return whole.part(whole.text.rfind("\n", 0, span[0]) + 1, end if end >= 0 else None)


def amount_at(whole: Piece, span: Span) -> Amount | None:
    """The amount as the e-mail has it, with any bracket or `m` that the quotation left out."""
    touched = [a for a in find_amounts(_line_at(whole, span)) if a.span[0] < span[1] and span[0] < a.span[1]]
    return touched[0] if len(touched) == 1 else None


def _filled(text: str, whole: Piece, known: Trade | None, reread: Trade, quotes: QuotedTrade) -> Trade:
    values = dict(known.values if known else reread.values)
    for key in Key:
        spans = occurrences(text, getattr(quotes, key))
        is_open = values[key].value is None or (not known and values[key].origin is Origin.DEFAULT)
        if key in (Key.TRADE_ID, Key.PV):
            value = reread.values[key] if is_open or not known else None
        else:
            value = _read(key, whole, spans[0]) if is_open and spans else None
        if value and value.value is not None:
            values[key] = replace(value, origin=Origin.MODEL)
    return Trade(reread.trade_id, values, terms=reread.terms)


def _read(key: Key, whole: Piece, span: Span) -> Value | None:
    quote = whole.part(*span)
    if key is Key.BREAKCLAUSE:
        # The whole sentence is read, since the quotation may leave out the `no`.
        around = [s for s in sentences(_line_at(whole, span)) if s.start < span[1] and span[0] < s.end]
        return next((value for sentence in around for value in break_clauses(sentence)), None)
    if key is Key.DISPLAY_CCY:
        return currency_in(quote)
    if key is Key.COUNTERPARTY and (len(quote.text) > _LONGEST_NAME or words.MUREX.search(quote.text)):
        return None
    return read_value(key, quote)


def _to_confirm(trades: Sequence[Trade]) -> Iterator[Doubt]:
    for trade in trades:
        read = {key: value for key, value in trade.values.items() if value.origin is Origin.MODEL}
        if listing := ", ".join(f"{key.label} {written(value.value)}" for key, value in read.items()):
            summary = f"A language model pointed to these for {trade.trade_id}; check them: {listing}."
            span = next(iter(read.values())).span
            about = f"{trade.trade_id} {listing}"
            yield Doubt(DoubtKind.READ_BY_MODEL, summary, (trade.trade_id,), span=span, about=about)


def as_quotes(text: str, trades: Sequence[Trade]) -> QuotedTrades:
    """The reply that would have been right. A typed value that the e-mail does not have is null."""
    quoted = [{key.value: _quote(text, key, own) for key, own in trade.values.items()} for trade in trades]
    return QuotedTrades.model_validate({"trades": [quotes for quotes in quoted if quotes[Key.TRADE_ID]]})


def _quote(text: str, key: Key, value: Value) -> str | None:
    whole = Piece(plainer(text), 0)
    if value.value is None:
        return None
    if value.origin is not Origin.PERSON:
        return text[slice(*value.span)].strip() if value.span else None
    candidates: list[Value | None]
    match key:
        case Key.PV:
            candidates = [amount.value(None) for amount in find_amounts(whole)]
        case Key.VALUEDATE:
            candidates = [read_date(whole.part(*match.span())) for match in DATE.finditer(whole.text)]
        case Key.DISPLAY_CCY:
            candidates = [currency_in(whole.part(*match.span())) for match in CURRENCY.finditer(whole.text)]
        case Key.BREAKCLAUSE:
            candidates = [value]
        case _:
            candidates = [Value(value.value, span) for span in occurrences(text, str(value.value))]
    spans = (c.span for c in candidates if c and c.span and value.value in (c.value, *c.options))
    return next((text[slice(*span)] for span in spans), None)

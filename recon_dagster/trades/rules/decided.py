"""What people have decided about an e-mail's reading, applied to it.

An e-mail never changes, so such a decision stands even where later rules no longer raise its doubt.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from recon_dagster.casebook.models import Case, Decision
from recon_dagster.trades.actions import ACCEPT_READING, DROP_TRADE, ENTER_TRADES, ENTER_VALUE
from recon_dagster.trades.models import Doubt, DoubtKind, Extraction, Key, Trade
from recon_dagster.trades.rules.corrections import corrected, entered_trades, entered_value
from recon_dagster.trades.rules.doubts import value_doubts, without_passages

# A counterparty's case comes after the reading, and depends on the reference files.
_OF_THE_READING = frozenset(DoubtKind) - {DoubtKind.UNKNOWN_COUNTERPARTY}


def with_decisions(extraction: Extraction, decided: Iterable[tuple[Case, Decision]]) -> Extraction:
    """Keeps each decided doubt, and drops those that another's decision has made pointless."""
    trades = list(extraction.trades)
    raised = {(doubt.kind, doubt.about): doubt for doubt in extraction.doubts}
    settled: dict[tuple[DoubtKind, str], Doubt] = {}
    for case, decision in sorted(decided, key=lambda pair: pair[1].decision_id):
        if case.kind in _OF_THE_READING and _has_trades(doubt := _as_decided(case), trades):
            name = doubt.kind, doubt.about
            fresh = raised.get(name)
            # Only today's reading knows the places in today's text.
            settled[name] = replace(doubt, span=fresh.span, passages=fresh.passages) if fresh else doubt
            trades = _after(trades, settled[name], decision)
    seen = {line for doubt in settled.values() for line in doubt.about.split("\n")}
    others = without_passages(extraction, lambda passage: passage.text in seen).doubts
    left = [d for d in others if d.kind is not DoubtKind.UNREADABLE_VALUE and _has_trades(d, trades)]
    waiting = [d for d in (*value_doubts(trades), *left) if (d.kind, d.about) not in settled]
    return Extraction(trades, [*settled.values(), *waiting], extraction.warnings)


def _has_trades(doubt: Doubt, trades: Sequence[Trade]) -> bool:
    return not doubt.trade_ids or any(trade.trade_id in doubt.trade_ids for trade in trades)


def _as_decided(case: Case) -> Doubt:
    return Doubt(
        DoubtKind(case.kind),
        case.summary,
        tuple(case.detail["trade_ids"]),
        Key(case.figures["field"]) if case.figures["field"] else None,
        options=tuple(case.actions.get(ENTER_VALUE, {}).items()),
        about=case.figures["about"],
        reading=case.figures.get("reading", ""),
    )


def _after(trades: list[Trade], doubt: Doubt, decision: Decision) -> list[Trade]:
    if decision.action == DROP_TRADE:
        return corrected(trades, dict.fromkeys(doubt.trade_ids), None)
    if decision.action in (ENTER_TRADES, ACCEPT_READING):
        typed = doubt.reading if decision.action == ACCEPT_READING else decision.value
        return corrected(trades, entered_trades(typed), None)
    if decision.action == ENTER_VALUE and doubt.key:
        value = {doubt.key: entered_value(doubt.key, decision.value)}
        own = [trade.trade_id for trade in trades if trade.trade_id in doubt.trade_ids]
        return corrected(trades, dict.fromkeys(own, value), doubt.span)
    return trades

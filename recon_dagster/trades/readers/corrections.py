"""What people have typed and decided in an e-mail's cases, applied to the trades that were read from it.

An e-mail never changes, so such a decision stands even where later rules no longer raise its doubt.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from recon_dagster.casebook.models import Case, Decision
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.trades.models import (
    Doubt,
    DoubtKind,
    Extraction,
    Fix,
    Key,
    Origin,
    Plain,
    Span,
    Trade,
    Value,
)
from recon_dagster.trades.readers.text.values import typed_value
from recon_dagster.trades.readers.thread.extract import NOT_GIVEN
from recon_dagster.trades.readers.thread.scope import agreed
from recon_dagster.trades.rules.doubts import value_doubts, without_passages

Entered = Mapping[int, Mapping[Key, Plain] | None]  # None drops the trade
DROP = "drop"

# A counterparty's case comes after the reading, and depends on the reference files.
_OF_THE_READING = frozenset(DoubtKind) - {DoubtKind.UNKNOWN_COUNTERPARTY}
_EXAMPLES = {
    Key.VALUEDATE: "27/11/2025",
    Key.COUNTERPARTY: "Example Water Limited",
    Key.TRADE_ID: "41200017",
    Key.DISPLAY_CCY: "GBP",
    Key.PV: "-1,250.50",
    Key.BREAKCLAUSE: "Y or N",
}


def entered_value(key: Key, text: str) -> Plain:
    if (value := typed_value(key, text)) is None:
        raise ReconError(f"{quoted(text)} is not a clear {key.label}. Write it like {_EXAMPLES[key]}.")
    return value


def entered_trades(text: str) -> Entered:
    """From `41200017 pv=-1,250.50 display_ccy=GBP; 41200018 drop`."""
    entered: dict[int, dict[Key, Plain] | None] = {}
    for entry in filter(str.strip, re.split(r"[;\n]", text)):
        if dropped := re.fullmatch(rf"(?i)\s*(\d{{1,15}})\s+{DROP}\s*", entry):
            entered[int(dropped[1])] = None
            continue
        trade_id, *pairs = re.split(r"\s+(\w+)\s*=", entry)
        names = [name.lower() for name in pairs[::2]]
        allowed = [key.value for key in Key if key is not Key.TRADE_ID]
        if not names or not set(names) <= set(allowed):
            raise ReconError(
                f"Write each trade like `41200017 pv=-1,250.50`, with any of {', '.join(allowed)}, "
                f"or like `41200017 {DROP}`."
            )
        number = int(str(entered_value(Key.TRADE_ID, trade_id)))
        values = {Key(n): entered_value(Key(n), typed) for n, typed in zip(names, pairs[1::2], strict=True)}
        entered[number] = (entered.get(number) or {}) | values
    if not entered:
        raise ReconError("Write at least one trade, like `41200017 pv=-1,250.50`.")
    return entered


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
        options=tuple(case.actions.get(Fix.ENTER_VALUE, {}).items()),
        about=case.figures["about"],
        reading=case.figures.get("reading", ""),
    )


def _after(trades: list[Trade], doubt: Doubt, decision: Decision) -> list[Trade]:
    if decision.action == Fix.DROP_TRADE:
        return _corrected(trades, dict.fromkeys(doubt.trade_ids), None)
    if decision.action in (Fix.ENTER_TRADES, Fix.ACCEPT_READING):
        typed = doubt.reading if decision.action == Fix.ACCEPT_READING else decision.value
        return _corrected(trades, entered_trades(typed), None)
    if decision.action == Fix.ENTER_VALUE and doubt.key:
        value = {doubt.key: entered_value(doubt.key, decision.value)}
        own = [trade.trade_id for trade in trades if trade.trade_id in doubt.trade_ids]
        return _corrected(trades, dict.fromkeys(own, value), doubt.span)
    return trades


def _corrected(trades: Sequence[Trade], entered: Entered, span: Span | None) -> list[Trade]:
    """`span` is the place that the case was about."""
    values = {trade.trade_id: dict(trade.values) for trade in trades}
    for trade_id, typed in entered.items():
        if typed is None:
            values.pop(trade_id, None)
            continue
        own = values.setdefault(trade_id, _new_trade(trade_id, trades))
        own |= {key: Value(value, span, origin=Origin.PERSON) for key, value in typed.items()}
    terms = {trade.trade_id: trade.terms for trade in trades}
    return [Trade(trade_id, own, terms=terms.get(trade_id, ())) for trade_id, own in values.items()]


def _new_trade(trade_id: int, others: Sequence[Trade]) -> dict[Key, Value]:
    """It shares whatever all the e-mail's other trades have in common."""
    shared = {key: agreed([trade.values[key] for trade in others] or [NOT_GIVEN]) for key in Key}
    if not others:
        shared[Key.BREAKCLAUSE] = Value("N", origin=Origin.DEFAULT)
    return shared | {Key.TRADE_ID: Value(trade_id, origin=Origin.PERSON), Key.PV: NOT_GIVEN}

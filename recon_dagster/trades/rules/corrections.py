"""What people have typed in cases, applied to a reading."""

import re
from collections.abc import Mapping, Sequence

from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.trades.models import Key, Origin, Plain, Span, Trade, Value
from recon_dagster.trades.rules.extract import NOT_GIVEN
from recon_dagster.trades.rules.scope import agreed
from recon_dagster.trades.rules.typed import typed_value

Entered = Mapping[int, Mapping[Key, Plain] | None]  # None drops the trade
DROP = "drop"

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


def corrected(trades: Sequence[Trade], entered: Entered, span: Span | None) -> list[Trade]:
    """`span` is the place that the case was about."""
    values = {trade.trade_id: dict(trade.values) for trade in trades}
    for trade_id, typed in entered.items():
        if typed is None:
            values.pop(trade_id, None)
            continue
        own = values.setdefault(trade_id, _new_trade(trade_id, trades))
        own |= {key: Value(value, span, origin=Origin.PERSON) for key, value in typed.items()}
    return [Trade(trade_id, own) for trade_id, own in values.items()]


def _new_trade(trade_id: int, others: Sequence[Trade]) -> dict[Key, Value]:
    """It shares whatever all the e-mail's other trades have in common."""
    shared = {key: agreed([trade.values[key] for trade in others] or [NOT_GIVEN]) for key in Key}
    if not others:
        shared[Key.BREAKCLAUSE] = Value("N", origin=Origin.DEFAULT)
    return shared | {Key.TRADE_ID: Value(trade_id, origin=Origin.PERSON), Key.PV: NOT_GIVEN}

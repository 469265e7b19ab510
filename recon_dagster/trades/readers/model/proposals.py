"""From a model's view of unread text to changes that a person can accept in one step.

The model names an operation and quotes its grounds. Every figure comes from the e-mail, through the rules.
"""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from recon_dagster.core.canonical import to_json
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.core.text import listed
from recon_dagster.llm.grounding import occurrences
from recon_dagster.trades.models import Doubt, Extraction, Key, Plain, Trade, written
from recon_dagster.trades.readers.corrections import DROP, entered_trades
from recon_dagster.trades.readers.model.quotes import amount_at
from recon_dagster.trades.readers.model.tasks import Change, Changes
from recon_dagster.trades.readers.text.layout import Piece, plainer
from recon_dagster.trades.readers.text.values import read_value

_FACTORS = {
    "negate_pv": Decimal(-1),
    "multiply_pv_by_1000": Decimal(1000),
    "divide_pv_by_1000": Decimal("0.001"),
    "multiply_pv_by_1000000": Decimal(1_000_000),
}
_FLAGS = {"add_break_clause": "Y", "remove_break_clause": "N"}
_REJECTED = "The model's reading of the unread text was rejected, because the e-mail does not bear it out."


def proposal_document(text: str, extraction: Extraction) -> str | None:
    """What the model is shown. None if there is no unread text, or no trade for it to change."""
    unread = [passage.text for doubt in extraction.doubts for passage in doubt.passages]
    trades = [{key.value: written(trade[key]) for key in Key} for trade in extraction.trades]
    return to_json({"email": text, "trades": trades, "unread": unread}) if unread and trades else None


def with_proposal(text: str, extraction: Extraction, reply: Changes) -> Extraction:
    """Changes no trade. One change without grounds rejects the whole reply."""
    try:
        doubts = [
            _proposed(text, doubt, extraction.trades, reply.changes) if doubt.passages else doubt
            for doubt in extraction.doubts
        ]
    except ReconError:
        return replace(extraction, warnings=[*extraction.warnings, _REJECTED])
    return replace(extraction, doubts=doubts)


def _proposed(text: str, doubt: Doubt, trades: Sequence[Trade], changes: Sequence[Change]) -> Doubt:
    if not changes:
        return replace(doubt, summary=f"{doubt.summary} A language model finds no change to a trade in that.")
    by_id = {str(trade.trade_id): trade for trade in trades}
    entries: dict[int, dict[Key, Plain]] = {}
    for change in changes:
        if change.trade_id not in by_id or not occurrences(doubt.about, change.because):
            raise ReconError(_REJECTED)
        trade = by_id[change.trade_id]
        own = entries.setdefault(trade.trade_id, {})
        own |= {} if change.operation == DROP else _changed(text, trade, own, change)
    dropped = {int(change.trade_id) for change in changes if change.operation == DROP}
    reading = "; ".join(
        f"{trade_id} {DROP if trade_id in dropped else ' '.join(f'{k}={written(v)}' for k, v in own.items())}"
        for trade_id, own in entries.items()
    )
    if entered_trades(reading) != {i: None if i in dropped else own for i, own in entries.items()}:
        raise ReconError(_REJECTED)
    grounds = listed(quoted(change.because, 200) for change in changes)
    summary = f"{doubt.summary} From {grounds}, a language model proposes: {reading}."
    return replace(doubt, summary=summary, reading=reading)


def _changed(text: str, trade: Trade, so_far: dict[Key, Plain], change: Change) -> dict[Key, Plain]:
    if change.operation in _FLAGS:
        return {Key.BREAKCLAUSE: _FLAGS[change.operation]}
    if change.operation in _FACTORS:
        pv = so_far.get(Key.PV, trade[Key.PV])
        if not isinstance(pv, Decimal):
            raise ReconError(_REJECTED)
        return {Key.PV: pv * _FACTORS[change.operation]}
    key, whole = Key(change.operation.removeprefix("set_")), Piece(plainer(text), 0)
    for span in occurrences(text, change.value)[:1]:
        amount = amount_at(whole, span) if key is Key.PV else None
        value = amount.value(None) if amount else read_value(key, whole.part(*span))
        if value.value is not None:
            return {key: value.value}
    raise ReconError(_REJECTED)

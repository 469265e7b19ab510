"""What a person must look at: the values, attachments and passages that were not read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from recon_dagster.core.errors import quoted
from recon_dagster.core.text import listed
from recon_dagster.trades.models import Doubt, DoubtKind, Email, Extraction, Key, Passage, Trade, written

_PASSAGES_QUOTED = 8


def value_doubts(trades: Sequence[Trade]) -> list[Doubt]:
    """A date that is missing for every leg is one doubt. Where legs may differ, each has its own."""
    groups: dict[tuple[Key, object], list[Trade]] = {}
    for trade in trades:
        for key, value in trade.values.items():
            if value.value is None:
                shared = key is not Key.PV and len(value.options) < 2
                groups.setdefault((key, value if shared else trade.trade_id), []).append(trade)
    doubts = []
    for (key, _), own in groups.items():
        value, ids = own[0].values[key], tuple(trade.trade_id for trade in own)
        summary = f"The {key.label} of {listed(ids)} was not read: {value.problem}."
        options = tuple((written(option), written(option)) for option in value.options)
        doubts.append(
            Doubt(DoubtKind.UNREADABLE_VALUE, summary, ids, key, value.span, options, f"{key} {ids[0]}")
        )
    return doubts


def attachment_doubts(email: Email) -> list[Doubt]:
    return [
        Doubt(DoubtKind.UNREAD_TEXT, f"The attachment {quoted(name)} was not read.", about=name)
        for name in dict.fromkeys(email.attachments)
    ]


def unread_doubts(passages: Sequence[Passage]) -> list[Doubt]:
    """One for all of an e-mail's passages, since a person reads the e-mail once."""
    if not passages:
        return []
    summary = f"Not read: {listed((quoted(passage.text, 200) for passage in passages), _PASSAGES_QUOTED)}."
    about = "\n".join(passage.text for passage in passages)
    return [
        Doubt(DoubtKind.UNREAD_TEXT, summary, span=passages[0].span, about=about, passages=tuple(passages))
    ]


def without_passages(extraction: Extraction, is_settled: Callable[[Passage], bool]) -> Extraction:
    doubts: list[Doubt] = []
    for doubt in extraction.doubts:
        left = [passage for passage in doubt.passages if not is_settled(passage)]
        doubts += [doubt] if len(left) == len(doubt.passages) else unread_doubts(left)
    return replace(extraction, doubts=doubts)

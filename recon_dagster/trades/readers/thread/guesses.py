"""Values that the e-mail alone does not vouch for. Where a reference file checks one, nobody is asked."""

import re
from collections.abc import Iterator, Sequence

from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.trades.models import Doubt, DoubtKind, Key, Trade
from recon_dagster.trades.readers.prose.mentions import IN_SUBJECT, PASSING, Mention
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.thread.messages import Reading

_VERB = re.compile(r" (?:ha(?:s|ve)|is|are|would|wants?|needs?|asks?|asked|dealt|traded)\b")


def guesses(text: str, thread: Sequence[Reading], trades: Sequence[Trade]) -> Iterator[Doubt]:
    named = {c.mention.span: c.mention for r in thread for c in r.claims.get(Key.COUNTERPARTY, ())}
    for name, own in grouped(trades, lambda trade: trade.values[Key.COUNTERPARTY]).items():
        if name.value and name.span in named and _may_start_with_a_verb(text, named[name.span]):
            yield _guess(
                f"Nothing says where the name starts in {quoted(str(name.value))}.", Key.COUNTERPARTY, own
            )
    priced = [trade for trade in trades if trade[Key.PV] is not None]
    if priced and not words.PV.search(text):
        yield _guess("Nothing says that the amounts are PVs.", Key.PV, priced)


def _guess(summary: str, key: Key, trades: Sequence[Trade]) -> Doubt:
    ids, span = tuple(trade.trade_id for trade in trades), trades[0].values[key].span
    return Doubt(DoubtKind.UNREAD_TEXT, summary, ids, key, span, about=summary, is_guess=True)


def _may_start_with_a_verb(text: str, name: Mention) -> bool:
    """As `Ping Wessex Ltd` does. A name that is its sentence's subject, or is used again, does not."""
    start, end = name.span
    parts = str(name.value.value).split()
    opens = not re.search(r"\w\W*$", text[name.clause.start : start])
    is_bare = name.rank in (PASSING, IN_SUBJECT) and opens and len(parts) > 2
    return is_bare and not _VERB.match(text, end) and len(re.findall(rf"\b{re.escape(parts[0])}\b", text)) < 2

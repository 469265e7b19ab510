"""Each message of a thread, read on its own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from recon_dagster.core.groups import grouped
from recon_dagster.trades.models import Key
from recon_dagster.trades.readers.prose.mentions import PASSING, PLAIN, Mention, Topic, find_mentions
from recon_dagster.trades.readers.prose.numbers import read_prose
from recon_dagster.trades.readers.tables.joins import join_pvs
from recon_dagster.trades.readers.tables.rows import read_tables
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.layout import Message, Piece, messages_of, unwrapped, without
from recon_dagster.trades.readers.text.legs import Found, Leg
from recon_dagster.trades.readers.text.signatures import without_small_print
from recon_dagster.trades.readers.thread.scope import Block, Claim, Scope, find_blocks


@dataclass(frozen=True)
class Reading:
    message: Message
    found: Found
    prose: list[Piece]
    scope: Scope
    claims: dict[Topic, list[Claim]]
    legs: dict[int, list[Leg]]
    quotes_legs: bool  # whether a message that it quotes has legs

    def claims_on(self, topic: Topic, trade_id: int) -> list[Claim]:
        """Those that reach this trade, in the order of the text."""
        by_trade = self._by_trade
        own = by_trade.get((topic, trade_id), [])
        return sorted([*by_trade.get((topic, None), ()), *own], key=lambda claim: claim.mention.span)

    @cached_property
    def _by_trade(self) -> dict[tuple[Topic, int | None], list[Claim]]:
        index: dict[tuple[Topic, int | None], list[Claim]] = {}
        for topic, claims in self.claims.items():
            for claim in claims:
                for trade_id in (None,) if claim.trade_ids is None else claim.trade_ids:
                    index.setdefault((topic, trade_id), []).append(claim)
        return index


def read_thread(text: str, own_names: Collection[str], pointed: Sequence[Leg] = ()) -> list[Reading]:
    """Newest first. `pointed` are legs that the rules did not find themselves."""
    readings: list[Reading] = []
    earlier: list[Block] = []
    for message in reversed(messages_of(text)):
        kept = without_small_print(message.lines)
        found = read_tables(kept)
        known = {leg.trade_id for legs in (found.legs, *(block.legs for block in earlier)) for leg in legs}
        prose = unwrapped(without(kept, [*found.used, *(cell.piece.span for cell in found.cells)]))
        listed = read_prose(prose, known)
        found.legs += listed.legs
        found.legs += [leg for leg in pointed if any(x.start <= leg.span[0] < x.end for x in kept)]
        found.totals += listed.totals
        # An id that is only talked about, as in "123456 has a break", starts no block of its own.
        placed = [leg for leg in found.legs if leg.table or leg.amount or leg.trade_id not in known]
        lines = unwrapped(without(kept, found.used))
        blocks = find_blocks(placed, lines)
        scope = Scope(text, blocks, earlier)
        for rows, title in found.other_tables:
            join_pvs(rows, title, placed)
        taken = {leg.amount.span for leg in placed if leg.amount}
        for figure in (figure for figure in listed.stray_pvs if figure.amount.span not in taken):
            named = scope.named_in(figure.within) or frozenset()
            if len(named) == 1 and sum(f.within == figure.within for f in listed.stray_pvs) == 1:
                amends = words.amends(figure.within.text)
                placed.append(
                    Leg(min(named), figure.amount.span, [], figure.amount, figure.zeros, amends=amends)
                )
            else:
                found.stray_pvs.append(figure)
        mentions = [m for m in find_mentions(lines, message.subject, own_names) if not _signs(m, blocks)]
        mentions += [
            Mention(key, value, PLAIN, Piece("", (value.span or (0, 0))[0])) for key, value in found.stated
        ]
        legs = dict(grouped(placed, lambda leg: leg.trade_id))
        readings.append(Reading(message, found, prose, scope, scope.claims(mentions), legs, bool(earlier)))
        earlier = [*earlier, *blocks]
    return readings[::-1]


def _signs(mention: Mention, blocks: Sequence[Block]) -> bool:
    """A name below the last trade and in no sentence is the sender's, even without a `Regards`."""
    if mention.topic is not Key.COUNTERPARTY or mention.rank != PASSING or not blocks:
        return False
    return mention.stands_alone and mention.sentence.start > max(block.end for block in blocks)

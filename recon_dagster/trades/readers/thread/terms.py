"""Which trade each stated term belongs to. The newest message that states a term counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from recon_dagster.core.groups import grouped
from recon_dagster.formats.settings import DecimalMark
from recon_dagster.trades.models import Span, Stated, Term, Trade, Value
from recon_dagster.trades.readers.prose.mentions import IN_SUBJECT, PLAIN, SCALE, Mention
from recon_dagster.trades.readers.prose.terms import find_terms, term_labelled
from recon_dagster.trades.readers.text import words
from recon_dagster.trades.readers.text.amounts import whole_amount
from recon_dagster.trades.readers.text.layout import Piece, sentences
from recon_dagster.trades.readers.text.legs import Leg
from recon_dagster.trades.readers.text.terms import notionals, read_term, term_headed
from recon_dagster.trades.readers.thread.messages import Reading
from recon_dagster.trades.readers.thread.scope import Claim, Reach

_Said = dict[tuple[int, Term], list[Stated]]
_Found = tuple[Piece, Span, list[Stated]]  # a sentence, a place in it, and what that may mean
_HAS_THE_RATE = ("", "coupon", "fixed")


def with_terms(trades: Sequence[Trade], thread: Sequence[Reading], mark: DecimalMark | None) -> list[Trade]:
    said: _Said = {}
    for reading in reversed(thread) if trades else ():
        message = _Message(reading, mark)
        cells, loose = message.in_cells()
        prose = [found for line in reading.prose for s in sentences(line) for found in message.in_sentence(s)]
        subject = reading.message.subject
        # A subject outlives the message that it was written for, and has room for one swap.
        if subject and len(trades) <= 2:
            said = message.placed(list(message.in_sentence(subject)), trades, IN_SUBJECT) | said
        said |= message.placed([*loose, *prose], trades, PLAIN) | cells
    return [
        replace(t, terms=tuple(dict.fromkeys(s for term in Term for s in said.get((t.trade_id, term), ()))))
        for t in trades
    ]


class _Message:
    def __init__(self, reading: Reading, mark: DecimalMark | None) -> None:
        self._reading, self._mark = reading, mark
        self._legs = [leg for legs in reading.legs.values() for leg in legs]
        self._pvs = {leg.amount.span for leg in self._legs if leg.amount}
        self._pvs |= {total.amount.span for total in reading.found.totals}
        # "In thousands" may be said of the PVs alone, or of the notionals too.
        noted = [
            *(leg.zeros for leg in self._legs),
            *(c.mention.value for c in reading.claims.get(SCALE, ())),
        ]
        self._scales = sorted({0, *(each.value for each in noted if each and isinstance(each.value, int))})

    def in_sentence(self, sentence: Piece) -> Iterator[_Found]:
        for span, stated in find_terms(sentence, self._pvs, self._mark, self._scales):
            yield sentence, span, stated

    def in_cells(self) -> tuple[_Said, list[_Found]]:
        """Those in a leg's row, and those in a table that describes the whole swap."""
        owners: dict[Span, list[Leg]] = {}
        for leg in self._legs:
            for span in leg.extent:
                owners.setdefault(span, []).append(leg)
        tables, headed = {leg.table for leg in self._legs if leg.table}, cache(term_headed)
        said: _Said = {}
        loose: list[_Found] = []
        for cell in (cell for cell in self._reading.found.cells if cell.headings and cell.piece.text):
            heading, piece = " ".join(each.text for each in cell.headings), cell.piece
            term = headed(heading) or headed(cell.headings[-1].text)
            if not term and (term := term_labelled(heading, piece.text)) and self._has_a_pv(piece):
                term = None
            if term:
                found = [(piece, piece.span, self._read(term, piece, heading))]
            else:  # a description, such as "Coupon leg, 1.5% fixed"
                found = list(self.in_sentence(piece)) if " " in piece.text else []
            legs = owners.get(piece.span, [])
            name = words.leg_name(heading) if term is Term.NOTIONAL else ""
            for stated in (each for _, _, readings in found for each in readings):
                for leg in legs:
                    if name in ("", leg.name) and not (len(legs) > 1 and _lacks(leg, stated.term)):
                        said.setdefault((leg.trade_id, stated.term), []).append(stated)
            if self._reading.found.stated and not any(start <= piece.start <= end for start, end in tables):
                loose += found
        return said, loose

    def placed(self, found: Sequence[_Found], trades: Sequence[Trade], rank: int) -> _Said:
        """By the rules that place a value date. Where those are unsure, nothing is plainly stated."""
        meant = {span: stated for _, span, stated in found if stated}
        mentions = [
            Mention(stated[0].term, Value(stated[0].value, span), rank, sentence)
            for sentence, span, stated in found
            if stated
        ]
        legs, said = self._reading.legs, _Said()
        for topic, claims in self._reading.scope.claims(mentions).items():
            term, everyone = Term(topic), legs or [trade.trade_id for trade in trades]
            reached = (
                (trade_id, claim)
                for claim in claims
                for trade_id in (everyone if claim.trade_ids is None else claim.trade_ids)
            )
            for trade_id, own in grouped(reached, lambda pair: pair[0]).items():
                nearest = _nearest([claim for _, claim in own])
                is_spread = nearest[0].reach is not Reach.NAMED
                is_sure = all(claim.mention.value.value for claim in nearest)
                if is_sure and not (is_spread and any(_lacks(leg, term) for leg in legs.get(trade_id, ()))):
                    said[trade_id, term] = [each for claim in nearest for each in meant[claim.mention.span]]
        return said

    def _has_a_pv(self, cell: Piece) -> bool:
        return any(start < cell.span[1] and cell.start < end for start, end in self._pvs)

    def _read(self, term: Term, cell: Piece, heading: str) -> list[Stated]:
        if term is Term.NOTIONAL and (amount := whole_amount(cell)):
            return [each for zeros in self._scales for each in notionals(amount, heading, self._mark, zeros)]
        return read_term(term, cell)


def _nearest(claims: Sequence[Claim]) -> list[Claim]:
    reach = min(claim.reach for claim in claims)
    return [claim for claim in claims if claim.reach is reach]


def _lacks(leg: Leg, term: Term) -> bool:
    """Whether a term that is stated for a whole swap is not this leg's."""
    return term in (Term.INDEX, Term.LEG) or (term is Term.FIXED_RATE and leg.name not in _HAS_THE_RATE)

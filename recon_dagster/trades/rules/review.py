"""From the trades that were read to the e-mail's verdict: the lookup, then the comparison."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.core.groups import grouped
from recon_dagster.trades.models import ANY_SENDER, Booked, Break, Doubt, DoubtKind, Extraction, Key, Trade
from recon_dagster.trades.rules.breaks import find_breaks
from recon_dagster.trades.rules.lookup import Directory, choice_key


@dataclass(frozen=True)
class Review:
    trades: Sequence[Trade]
    open_doubts: Sequence[Doubt]
    warnings: Sequence[str]
    is_compared: bool
    breaks: Sequence[Break]
    questions: Sequence[Question]  # about the booked trades

    @property
    def compared(self) -> int:
        return len(self.trades) if self.is_compared else 0

    @property
    def matched(self) -> int:
        if self.questions or not all(doubt.trade_ids for doubt in self.open_doubts):
            return 0  # nothing says which trades it is about
        faulty = {found.trade_id for found in self.breaks}.union(*(d.trade_ids for d in self.open_doubts))
        return sum(trade.trade_id not in faulty for trade in self.trades) if self.is_compared else 0

    @property
    def verdict(self) -> str:
        if self.breaks or self.open_doubts or self.questions:
            return "breaks" if self.breaks else "needs_reading"
        return "no_trades" if not self.trades else "agrees" if self.is_compared else "extracted"


def look_up(
    extraction: Extraction,
    directory: Directory | None,
    answers: Answers,
    has_bookings: bool,
    is_decided: Callable[[Doubt], object] = lambda _: False,
) -> Extraction:
    """Gives each trade its legal entity, and drops the guesses that a reference file checks."""
    checked = set(Key) if has_bookings else {Key.COUNTERPARTY} if directory else set()
    doubts = [doubt for doubt in extraction.doubts if not (doubt.is_guess and doubt.key in checked)]
    entities: dict[object, str | None] = {}
    for name, own in grouped(extraction.trades, lambda trade: trade[Key.COUNTERPARTY]).items():
        if not (directory and isinstance(name, str)):
            continue
        entities[name] = directory.match(name)
        if not entities[name]:
            doubt = _unknown_counterparty(name, own, directory)
            entities[name] = answers.to(ANY_SENDER, doubt.kind, choice_key(name))
            # The case in which the entity was chosen is raised again, so that its decision stands.
            doubts += [doubt] if not entities[name] or is_decided(doubt) else []
    trades = [replace(t, legal_entity=entities.get(t[Key.COUNTERPARTY])) for t in extraction.trades]
    return Extraction(trades, doubts, extraction.warnings)


def review(
    extraction: Extraction, booked: Booked | None, directory: Directory | None, tolerance: Decimal
) -> Review:
    """`extraction` has been looked up, and holds only the doubts that are open."""
    trades, breaks, questions = extraction.trades, [], []
    if booked and trades:
        breaks = [found for trade in trades for found in find_breaks(trade, booked, directory, tolerance)]
        questions = [
            q for held in (None, *(t.trade_id for t in trades)) for q in booked.questions.get(held, ())
        ]
    return Review(trades, extraction.doubts, extraction.warnings, booked is not None, breaks, questions)


def _unknown_counterparty(name: str, trades: Sequence[Trade], directory: Directory) -> Doubt:
    return Doubt(
        DoubtKind.UNKNOWN_COUNTERPARTY,
        f"{quoted(name, 150)} is not the name of exactly one legal entity.",
        tuple(trade.trade_id for trade in trades),
        Key.COUNTERPARTY,
        trades[0].values[Key.COUNTERPARTY].span,
        tuple((entity.legal_entity, entity.name) for entity in directory.suggestions(name)),
        about=name,
    )

"""From a reading to its verdict: the lookup, then the comparison."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Decision, Finding
from recon_dagster.casebook.questions import Question
from recon_dagster.core.errors import quoted
from recon_dagster.trades.models import ANY_SENDER, Booked, Break, Doubt, DoubtKind, Extraction, Key, Trade
from recon_dagster.trades.rules.breaks import booking_of, find_breaks
from recon_dagster.trades.rules.findings import break_finding, doubt_finding
from recon_dagster.trades.rules.lookup import Directory, choice_key


@dataclass(frozen=True)
class Reference:
    """Without a directory nothing is looked up, and without bookings nothing is compared."""

    directory: Directory | None = None
    booked: Booked | None = None
    tolerance: Decimal = Decimal(0)
    answers: Answers = field(default_factory=Answers)


@dataclass(frozen=True)
class Review:
    trades: Sequence[Trade]
    open_doubts: Sequence[Doubt]
    breaks: Sequence[Break]
    findings: Sequence[Finding]  # decided ones too, so that their decisions stand
    warnings: Sequence[str]
    is_compared: bool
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


Decided = Callable[[Finding], Decision | None]


def review(
    extraction: Extraction, reference: Reference, label: str, decided: Decided = lambda _: None
) -> Review:
    checked = set(Key) if reference.booked else {Key.COUNTERPARTY} if reference.directory else set()
    doubts = [doubt for doubt in extraction.doubts if not (doubt.is_guess and doubt.key in checked)]
    entities: dict[object, str | None] = {}
    for name, doubt, entity in _lookups(extraction.trades, reference):
        entities[name] = entity
        if doubt and (not entity or decided(doubt_finding(doubt, label))):
            doubts.append(doubt)
    trades = [
        replace(trade, legal_entity=entities.get(trade[Key.COUNTERPARTY])) for trade in extraction.trades
    ]
    findings = [doubt_finding(doubt, label) for doubt in doubts]
    open_doubts = [doubt for doubt, finding in zip(doubts, findings, strict=True) if not decided(finding)]
    breaks, booked = [], reference.booked
    if not booked or not trades:
        return Review(trades, open_doubts, [], findings, extraction.warnings, booked is not None, [])
    questions = [*booked.questions.get(None, ())]
    for trade in trades:
        questions += booked.questions.get(trade.trade_id, ())
        booking = booking_of(trade, booked.by_id)
        for found in find_breaks(trade, booking, reference.directory, reference.tolerance):
            breaks.append(found)
            findings.append(break_finding(found, trade, booking, label))
    return Review(trades, open_doubts, breaks, findings, extraction.warnings, True, questions)


def _lookups(trades: Sequence[Trade], reference: Reference) -> Iterator[tuple[str, Doubt | None, str | None]]:
    """Each name, the doubt that the directory leaves about it, and its entity."""
    by_name: dict[str, list[Trade]] = {}
    for trade in trades:
        if isinstance(name := trade[Key.COUNTERPARTY], str):
            by_name.setdefault(name, []).append(trade)
    for name, own in by_name.items():
        if not reference.directory:
            continue
        if entity := reference.directory.match(name):
            yield name, None, entity
            continue
        doubt = Doubt(
            DoubtKind.UNKNOWN_COUNTERPARTY,
            f"{quoted(name, 150)} is not the name of exactly one legal entity.",
            tuple(trade.trade_id for trade in own),
            Key.COUNTERPARTY,
            own[0].values[Key.COUNTERPARTY].span,
            tuple((entity.legal_entity, entity.name) for entity in reference.directory.suggestions(name)),
            about=name,
        )
        yield name, doubt, reference.answers.to(ANY_SENDER, doubt.kind, choice_key(name))

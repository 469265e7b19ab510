"""From a reading to its verdict: people's corrections, then the lookup, then the comparison."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.models import Decision, Finding
from recon_dagster.core.errors import quoted
from recon_dagster.trades.actions import DROP_TRADE, ENTER_TRADES, ENTER_VALUE
from recon_dagster.trades.models import ANY_SENDER, Booking, Break, Doubt, DoubtKind, Extraction, Key, Trade
from recon_dagster.trades.rules.breaks import booking_of, find_breaks
from recon_dagster.trades.rules.corrections import corrected, entered_trades, entered_value
from recon_dagster.trades.rules.doubts import value_doubts
from recon_dagster.trades.rules.findings import break_finding, doubt_finding
from recon_dagster.trades.rules.lookup import Directory, choice_key


@dataclass(frozen=True)
class Reference:
    """Without a directory nothing is looked up, and without bookings nothing is compared."""

    directory: Directory | None = None
    bookings: Mapping[int, Sequence[Booking]] | None = None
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

    @property
    def matched(self) -> int:
        faulty = {found.trade_id for found in self.breaks} | {
            i for d in self.open_doubts for i in d.trade_ids
        }
        return sum(trade.trade_id not in faulty for trade in self.trades)

    @property
    def verdict(self) -> str:
        if self.breaks or self.open_doubts:
            return "breaks" if self.breaks else "needs_reading"
        return "no_trades" if not self.trades else "agrees" if self.is_compared else "extracted"


Decided = Callable[[Finding], Decision | None]


def with_corrections(extraction: Extraction, decided: Decided) -> Extraction:
    """Keeps each decided doubt, and drops those that another's decision has made pointless."""
    trades, waiting = list(extraction.trades), list(extraction.doubts)
    settled: list[Doubt] = []
    while due := [(made, doubt) for doubt in waiting if (made := decided(doubt_finding(doubt, "")))]:
        decision, doubt = min(due, key=lambda pair: pair[0].decision_id)
        settled.append(doubt)
        trades = _after(trades, doubt, decision)
        ids = {trade.trade_id for trade in trades}
        others = [
            d
            for d in waiting
            if d.kind is not DoubtKind.UNREADABLE_VALUE and (not d.trade_ids or ids & {*d.trade_ids})
        ]
        done = {(d.kind, d.about) for d in settled}
        waiting = [d for d in (*value_doubts(trades), *others) if (d.kind, d.about) not in done]
    return Extraction(trades, [*settled, *waiting], extraction.warnings)


def _after(trades: list[Trade], doubt: Doubt, decision: Decision) -> list[Trade]:
    if decision.action == DROP_TRADE:
        return [trade for trade in trades if trade.trade_id not in doubt.trade_ids]
    if decision.action == ENTER_TRADES:
        return corrected(trades, entered_trades(decision.value), None)
    if decision.action == ENTER_VALUE and doubt.key:
        typed = {doubt.key: entered_value(doubt.key, decision.value)}
        return corrected(trades, dict.fromkeys(doubt.trade_ids, typed), doubt.span)
    return trades


def review(
    extraction: Extraction, reference: Reference, label: str, decided: Decided = lambda _: None
) -> Review:
    doubts = list(extraction.doubts)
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
    breaks = []
    for trade in trades if reference.bookings is not None else ():
        booking = booking_of(trade, reference.bookings or {})
        for found in find_breaks(trade, booking, reference.directory, reference.tolerance):
            breaks.append(found)
            findings.append(break_finding(found, trade, booking, label))
    return Review(trades, open_doubts, breaks, findings, extraction.warnings, reference.bookings is not None)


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

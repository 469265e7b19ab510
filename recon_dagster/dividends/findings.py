"""An event's breaks as cases: one for each type of break, with all its accounts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, Draft, Finding, Severity, Source
from recon_dagster.core.calendars import add_business_days
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import counted
from recon_dagster.dividends.models import Break, BreakType, Leg, Pair, RecommendedAction
from recon_dagster.dividends.reclaims import RECLAIM_FILED, can_be_reclaimed
from recon_dagster.dividends.rules.breaks import SEVERITY_RANK, calendar_of
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.views.report import break_record
from recon_dagster.warehouse.tables import Row

APPROVE = "approve_corrections"
FAULTY_ROWS = "faulty_rows"
_BREAKS_IN_MESSAGE = 20


@dataclass(frozen=True)
class Event:
    key: str
    breaks: Sequence[Break]
    faulty_rows: Sequence[Row]
    cash: Row  # what a reclaim is measured against


def event_findings(
    event: Event, settings: DividendSettings, early_files: Mapping[int, date], today: date
) -> Iterator[Finding]:
    """`early_files` are custody's deliveries that no books have followed, with the day on which each came."""
    event_key, faulty_rows, early = event.key, event.faulty_rows, []
    for break_type in BreakType:
        due = []
        for found in (found for found in event.breaks if found.break_type == break_type):
            days = [(_due_on(pair, found, settings, early_files), pair) for pair in found.pairs]
            early += [(day, found) for day, _ in days if day > today]
            if due_pairs := [pair for day, pair in days if day <= today]:
                due.append(replace(found, pairs=due_pairs))
        if due:
            yield _finding(event, due, settings)
    if early:
        # This one only wakes the event. On that day its legs join the findings above.
        opens_on, found = min(early, key=lambda waiting: waiting[0])
        yield replace(_finding(event, [found], settings), identity="not_due", opens_on=opens_on)
    if faulty_rows:
        faults = sorted({row["fault"] for row in faulty_rows})
        yield Finding(
            identity=FAULTY_ROWS,
            kind=FAULTY_ROWS,
            subject=event_key,
            severity=Severity.MAJOR if any(row["is_critical"] for row in faulty_rows) else Severity.MODERATE,
            summary=f"{counted(len(faulty_rows), 'row')} cannot be trusted: {'; '.join(faults)}.",
            figures={
                "rows": sorted(
                    [row["side"], row["account"] or "", row["fault"], str(row["net"])] for row in faulty_rows
                )
            },
            sources=[Source(row["delivery_id"], row["row"]) for row in faulty_rows],
        )


def _due_on(pair: Pair, found: Break, settings: DividendSettings, early_files: Mapping[int, date]) -> date:
    """Either side may come first, and the rest of a payment may be pending."""
    is_short = found.break_type == BreakType.AMOUNT_MISMATCH and pair.unpaid and found.cash < 0
    leg = pair.books or pair.custody
    if leg is None or not (is_short or found.break_type == BreakType.MISSING_RECORD):
        return date.min
    came = [] if pair.books else [early_files.get(source.delivery_id) for source in _sources(pair)]
    start = max(filter(None, (leg.payment_date, *came)), default=None)
    return (
        add_business_days(start, settings.grace_business_days, calendar_of(pair, settings))
        if start
        else date.min
    )


def _finding(event: Event, breaks: Sequence[Break], settings: DividendSettings) -> Finding:
    event_key, is_reclaimable = event.key, can_be_reclaimed(breaks)
    lead = min(breaks, key=lambda found: (SEVERITY_RANK[found.severity], -found.weight))
    legs = sum(len(found.pairs) for found in breaks)
    records = [break_record(found) for found in breaks]
    decided_on = ("accounts", "fields", "currency", "severity")
    fixable = any(found.recommended_action == RecommendedAction.AUTO_FIX for found in breaks)
    return Finding(
        identity=lead.break_type,
        kind=lead.break_type,
        subject=event_key,
        severity=lead.severity,
        summary=lead.comment if legs == 1 else f"{counted(legs, 'leg')}, such as: {lead.comment}",
        figures={"breaks": [{name: record[name] for name in decided_on} for record in records]},
        cash=_cash_at_stake(breaks, lead),
        currency=lead.currency,
        sources=[source for found in breaks for pair in found.pairs for source in _sources(pair)],
        detail={
            "breaks": [
                record
                | {
                    "category": found.category,
                    "books": _shown(found.pairs[0].books),
                    "custody": _shown(found.pairs[0].custody),
                }
                for record, found in zip(records, breaks, strict=True)
            ],
            **({"event_cash": event.cash} if is_reclaimable else {}),
        },
        actions={name: {} for name in (ACCEPT, *[APPROVE] * fixable, *[RECLAIM_FILED] * is_reclaimable)},
        messages=[_notice(event_key, breaks, settings.notify)]
        if settings.notify and lead.severity != Severity.MINOR
        else (),
    )


def _cash_at_stake(breaks: Sequence[Break], lead: Break) -> Decimal | None:
    """A date moves no cash. Differences never offset each other, and other currencies are not added in."""
    if lead.break_type == BreakType.DATE_MISMATCH:
        return None
    return round(sum((abs(b.cash) * len(b.pairs) for b in breaks if b.currency == lead.currency), ZERO), 10)


def _sources(pair: Pair) -> Iterator[Source]:
    for leg in filter(None, (pair.books, pair.custody)):
        places = sorted(tuple(map(int, place.split(":"))) for place in leg.sources.split())
        yield from (Source(delivery_id, row) for delivery_id, row in places)


def _shown(leg: Leg | None) -> Row:
    return (
        {name: value for name, value in leg._asdict().items() if name != "sources" and value is not None}
        if leg
        else {}
    )


def _notice(event_key: str, breaks: Sequence[Break], recipient: str) -> Draft:
    lines = [f"- {', '.join(found.accounts) or 'Whole event'}: {found.comment}" for found in breaks]
    more = [f"- and {len(lines) - _BREAKS_IN_MESSAGE} more"] * (len(lines) > _BREAKS_IN_MESSAGE)
    body = [f"The books and custody differ on event {event_key}.", "", *lines[:_BREAKS_IN_MESSAGE], *more]
    kind = breaks[0].break_type.replace("_", " ")
    return Draft(recipient, f"Dividend break: {kind} on event {event_key}", "\n".join(body))

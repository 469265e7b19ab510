"""An event's breaks as cases: one for each type of break, with all its accounts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, Draft, Finding, Severity, Source
from recon_dagster.core.money import ZERO
from recon_dagster.core.text import counted
from recon_dagster.dividends.models import Break, BreakType, Leg, Pair, RecommendedAction
from recon_dagster.dividends.report import break_record
from recon_dagster.dividends.rules import SEVERITY_RANK, calendar_of
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.intake.calendars import add_business_days
from recon_dagster.warehouse.tables import Row

APPROVE = "approve_corrections"
FAULTY_ROWS = "faulty_rows"
_BREAKS_IN_MESSAGE = 20


def event_findings(
    event_key: str,
    breaks: Sequence[Break],
    faulty_rows: Sequence[Row],
    settings: DividendSettings,
    today: date,
) -> Iterator[Finding]:
    for break_type in BreakType:
        of_type = [found for found in breaks if found.break_type == break_type]
        due, early = [], []
        for found in of_type:
            due_pairs = [pair for pair in found.pairs if _due_on(pair, settings) <= today]
            early += [
                (_due_on(pair, settings), found) for pair in found.pairs if _due_on(pair, settings) > today
            ]
            due += [replace(found, pairs=due_pairs)] if due_pairs else []
        if due:
            yield _finding(event_key, due, settings)
        if early:
            # This one only wakes the event. On that day its legs join the finding above.
            opens_on, found = min(early, key=lambda waiting: waiting[0])
            yield replace(_finding(event_key, [found], settings), identity="not_due", opens_on=opens_on)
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


def _due_on(pair: Pair, settings: DividendSettings) -> date:
    """Books arrive before custody pays."""
    if pair.custody or not pair.books or not pair.books.payment_date:
        return date.min
    return add_business_days(
        pair.books.payment_date, settings.grace_business_days, calendar_of(pair, settings)
    )


def _finding(event_key: str, breaks: Sequence[Break], settings: DividendSettings) -> Finding:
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
            ]
        },
        actions={ACCEPT: {}, APPROVE: {}} if fixable else {ACCEPT: {}},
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

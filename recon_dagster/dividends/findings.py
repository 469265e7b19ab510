"""What an event's breaks come to: its verdict, its stored rows, and a case for each type of break."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, WRITE_OFF, Draft, Finding, Severity, Source
from recon_dagster.casebook.questions import Question
from recon_dagster.core.calendars import add_business_days
from recon_dagster.core.canonical import digest
from recon_dagster.core.money import ZERO, plain
from recon_dagster.core.text import counted
from recon_dagster.dividends.models import (
    Break,
    BreakType,
    Category,
    CauseName,
    Leg,
    Observation,
    Pair,
    ReclaimState,
    RecommendedAction,
)
from recon_dagster.dividends.rules.breaks import SEVERITY_RANK, calendar_of
from recon_dagster.dividends.rules.comments import value_text
from recon_dagster.dividends.rules.reclaims import can_be_reclaimed, follow_reclaim
from recon_dagster.dividends.settings import DividendSettings
from recon_dagster.dividends.tables import ASSESSMENTS, BREAKS_FOUND, FIGURES, OBSERVATIONS, RECLAIMS
from recon_dagster.engine.contract import Outcome
from recon_dagster.warehouse.tables import Row, Table

APPROVE, RECLAIM_FILED = "approve_corrections", "reclaim_filed"
FAULTY_ROWS = "faulty_rows"
_BREAKS_IN_MESSAGE = 20


@dataclass(frozen=True)
class Event:
    key: str
    legs: int
    breaks: Sequence[Break]
    observations: Sequence[Observation]
    faulty_rows: Sequence[Row]
    questions: Sequence[Question]
    cash: Row  # what a reclaim is measured against
    reclaim: Row | None  # the one that was filed last
    has_critical_row: bool
    securities: Sequence[str]  # its names and codes, for a search to find
    custodians: Mapping[int, str]  # the inbox folder of each delivery


def event_outcome(
    event: Event, settings: DividendSettings, early_files: Mapping[int, date], today: date
) -> Outcome:
    """`early_files` are custody's deliveries that no books have followed, with the day on which each came."""
    breaks, faulty_rows = event.breaks, event.faulty_rows
    broken = {(pair.account or "").upper() for found in breaks for pair in found.pairs}
    broken |= {(row["account"] or "").upper() for row in faulty_rows}
    is_critical = event.has_critical_row or any(found.is_critical for found in breaks)
    # The rows of a file that could not be mapped have no fault of their own, and make no break.
    is_unmapped = event.has_critical_row and not faulty_rows
    is_trusted = not (event.questions or is_critical)
    stored = [_stored_break(found) for found in breaks]
    rows: dict[Table, Sequence[object]] = {
        BREAKS_FOUND: stored,
        ASSESSMENTS: stored,
        OBSERVATIONS: event.observations,
    }
    findings = {finding.identity: finding for finding in _findings(event, settings, early_files, today)}
    if event.reclaim and event.reclaim["state"] != ReclaimState.DROPPED:
        # Until the event's figures can be trusted again, the reclaim's case stays as it is.
        own = findings.pop(BreakType.AMOUNT_MISMATCH, None)
        if is_trusted:
            reclaim, in_its_place = follow_reclaim(event.reclaim, event.cash, own, today)
            rows[RECLAIMS] = [reclaim]
            findings |= {finding.identity: finding for finding in in_its_place}
    verdicts = {"critical": is_critical, "breaks": broken, "questions": event.questions, "agrees": event.legs}
    return Outcome(
        verdict=next((verdict for verdict, holds in verdicts.items() if holds), "withdrawn"),
        compared=event.legs,
        matched=0 if event.questions or is_unmapped else max(event.legs - len(broken), 0),
        rows=rows,
        findings=list(findings.values()),
        questions=event.questions,
        closes_cases=is_trusted,
    )


def break_record(found: Break) -> Row:
    """As JSON, and as most of a row of `breaks_found`."""
    _, ours, theirs = found.differences[0]
    return {
        "coac_event_key": found.event_key,
        "break_type": found.break_type,
        "nbim_value": value_text(ours),
        "custody_value": value_text(theirs),
        "currency": found.currency,
        "severity": found.severity,
        "comment": found.comment,
        "accounts": found.accounts,
        "critical": found.is_critical,
        "fields": [
            {"field": d.field, "nbim_value": value_text(d.books), "custody_value": value_text(d.custody)}
            | ({"accounts": found.partial[d]} if d in found.partial else {})
            for d in found.differences
        ],
        "causes": [{"cause": cause.cause, "amount": plain(cause.amount)} for cause in found.causes],
    }


def _stored_break(found: Break) -> Row:
    """The columns of `breaks_found` and `dividend_assessments`."""
    field, ours, theirs = found.differences[0]
    is_unexplained = (
        found.break_type == BreakType.AMOUNT_MISMATCH
        and found.category != Category.ROUNDING
        and any(cause.cause == CauseName.UNEXPLAINED for cause in found.causes)
    )
    sides = {"books": found.pairs[0].books, "custody": found.pairs[0].custody} if is_unexplained else {}
    return break_record(found) | {
        "break_id": digest(found.event_key, found.break_type, found.currency, ours, theirs)[:16],
        "net_difference": found.cash * len(found.pairs) if field == "net" else ZERO,
        "category": found.category,
        "weight": round(found.weight, 2),
        "recommended_action": found.recommended_action,
        "unexplained_legs": {side: {f: getattr(leg, f) for f in FIGURES} for side, leg in sides.items()}
        or None,
    }


def _findings(
    event: Event, settings: DividendSettings, early_files: Mapping[int, date], today: date
) -> Iterator[Finding]:
    faulty_rows, early = event.faulty_rows, []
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
        # This finding opens no case. It has the event compared again on the day when a leg falls due.
        opens_on, found = min(early, key=lambda waiting: waiting[0])
        yield replace(_finding(event, [found], settings), identity="not_due", opens_on=opens_on)
    if faulty_rows:
        faults = sorted({row["fault"] for row in faulty_rows})
        figures = [[row["side"], row["account"] or "", row["fault"], str(row["net"])] for row in faulty_rows]
        yield Finding(
            identity=FAULTY_ROWS,
            kind=FAULTY_ROWS,
            subject=event.key,
            severity=Severity.MAJOR if any(row["is_critical"] for row in faulty_rows) else Severity.MODERATE,
            summary=f"{counted(len(faulty_rows), 'row')} cannot be trusted: {'; '.join(faults)}.",
            figures={"rows": sorted(figures)},
            sources=[Source(row["delivery_id"], row["row"]) for row in faulty_rows],
        )


def _due_on(pair: Pair, found: Break, settings: DividendSettings, early_files: Mapping[int, date]) -> date:
    """A leg that one side lacks, or whose rest is pending, gets some days before it opens a case."""
    is_short = found.break_type == BreakType.AMOUNT_MISMATCH and pair.unpaid and found.cash < 0
    leg = pair.books or pair.custody
    if leg is None or not (is_short or found.break_type == BreakType.MISSING_RECORD):
        return date.min
    came = [] if pair.books else [early_files.get(source.delivery_id) for source in _sources(pair)]
    start = max(filter(None, (leg.payment_date, *came)), default=None)
    calendar = calendar_of(pair, settings)
    return add_business_days(start, settings.grace_business_days, calendar) if start else date.min


def _finding(event: Event, breaks: Sequence[Break], settings: DividendSettings) -> Finding:
    is_reclaimable = can_be_reclaimed(breaks)
    lead = min(breaks, key=lambda found: (SEVERITY_RANK[found.severity], -found.weight))
    legs = sum(len(found.pairs) for found in breaks)
    records = [break_record(found) | _shown(found) for found in breaks]
    is_notified = lead.severity != Severity.MINOR
    decided_on = ("accounts", "fields", "currency", "severity")
    fixable = any(found.recommended_action == RecommendedAction.AUTO_FIX for found in breaks)
    difference = None if event.has_critical_row else _difference(breaks)
    # Without causes, only gross or tax differs, and no cash is missing.
    offered = [ACCEPT, *[WRITE_OFF] * bool(difference and all(found.causes for found in breaks))]
    causes = {name for found in breaks for name, *_ in found.causes}
    return Finding(
        identity=lead.break_type,
        kind=lead.break_type,
        subject=event.key,
        severity=lead.severity,
        summary=lead.comment if legs == 1 else f"{counted(legs, 'leg')}, such as: {lead.comment}",
        figures={"breaks": [{name: record[name] for name in decided_on} for record in records]},
        cash=_cash_at_stake(breaks, lead),
        currency=lead.currency,
        sources=[source for found in breaks for pair in found.pairs for source in _sources(pair)],
        detail={
            "breaks": records,
            "securities": event.securities,
            **({"event_cash": event.cash} if is_reclaimable else {}),
        },
        actions={name: {} for name in (*offered, *[APPROVE] * fixable, *[RECLAIM_FILED] * is_reclaimable)},
        messages=[_notice(event.key, breaks, settings.notify)] if settings.notify and is_notified else (),
        source=_custodian(event, breaks),
        cause=" and ".join(sorted(causes)) if lead.break_type == BreakType.AMOUNT_MISMATCH else "",
        difference=difference,
    )


def _custodian(event: Event, breaks: Sequence[Break]) -> str:
    """Empty unless one custodian has reported every leg that differs."""
    legs = [pair.custody for found in breaks for pair in found.pairs]
    places = (place for leg in legs if leg for place in leg.sources.split())
    folders = {event.custodians[int(place.partition(":")[0])] for place in places}
    return folders.pop() if len(folders) == 1 and None not in legs else ""


def _difference(breaks: Sequence[Break]) -> Decimal | None:
    """Paid less booked, if the breaks are all of one currency, direction and nature."""
    is_about_cash = breaks[0].break_type in (BreakType.AMOUNT_MISMATCH, BreakType.MISSING_RECORD)
    are_alike = len({(found.currency, found.cash > 0, bool(found.causes)) for found in breaks}) == 1
    if not is_about_cash or not are_alike or any(found.is_critical for found in breaks):
        return None
    return round(sum((found.cash * len(found.pairs) for found in breaks), ZERO), 10)


def _cash_at_stake(breaks: Sequence[Break], lead: Break) -> Decimal | None:
    """A date moves no cash. Differences never offset each other, and other currencies are not added in."""
    if lead.break_type == BreakType.DATE_MISMATCH:
        return None
    return round(sum((abs(b.cash) * len(b.pairs) for b in breaks if b.currency == lead.currency), ZERO), 10)


def _sources(pair: Pair) -> Iterator[Source]:
    for leg in filter(None, (pair.books, pair.custody)):
        places = sorted(tuple(map(int, place.split(":"))) for place in leg.sources.split())
        yield from (Source(delivery_id, row) for delivery_id, row in places)


def _shown(found: Break) -> Row:
    """What a case's page needs besides the break's record."""

    def stated(leg: Leg | None) -> Row:
        return {n: v for n, v in leg._asdict().items() if n != "sources" and v is not None} if leg else {}

    pair = found.pairs[0]
    return {"category": found.category, "books": stated(pair.books), "custody": stated(pair.custody)}


def _notice(event_key: str, breaks: Sequence[Break], recipient: str) -> Draft:
    lines = [f"- {', '.join(found.accounts) or 'Whole event'}: {found.comment}" for found in breaks]
    more = [f"- and {len(lines) - _BREAKS_IN_MESSAGE} more"] * (len(lines) > _BREAKS_IN_MESSAGE)
    body = [f"The books and custody differ on event {event_key}.", "", *lines[:_BREAKS_IN_MESSAGE], *more]
    kind = breaks[0].break_type.replace("_", " ")
    return Draft(recipient, f"Dividend break: {kind} on event {event_key}", "\n".join(body))

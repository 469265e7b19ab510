"""Turns doubts and breaks into the findings that become cases."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, Finding, Severity
from recon_dagster.casebook.questions import AskedInCase, Question
from recon_dagster.core.canonical import digest
from recon_dagster.core.money import in_currency, readable
from recon_dagster.core.text import listed
from recon_dagster.formats.mail.parts import PICTURE
from recon_dagster.trades.models import Break, BreakKind, Doubt, DoubtKind, Fix, Key, Plain, written
from recon_dagster.trades.rules.breaks import KEYS
from recon_dagster.trades.rules.terms import TERMS

_ACTIONS = {
    DoubtKind.UNREADABLE_VALUE: (Fix.ENTER_VALUE, Fix.ENTER_TRADES, Fix.DROP_TRADE, ACCEPT),
    DoubtKind.UNREAD_TEXT: (Fix.ENTER_TRADES, ACCEPT),
    DoubtKind.TOTAL_MISMATCH: (Fix.ENTER_TRADES, ACCEPT),
    DoubtKind.POSSIBLY_WITHDRAWN: (Fix.DROP_TRADE, ACCEPT),
    DoubtKind.READ_BY_MODEL: (ACCEPT, Fix.ENTER_TRADES, Fix.DROP_TRADE),
    DoubtKind.UNKNOWN_COUNTERPARTY: (Fix.CHOOSE_ENTITY, ACCEPT),
}
QUESTIONS = (DoubtKind.UNREAD_TEXT, DoubtKind.UNKNOWN_COUNTERPARTY)
_MODERATE = (BreakKind.VALUEDATE, BreakKind.BREAKCLAUSE)


def doubt_finding(doubt: Doubt, label: str) -> Finding:
    first, *others = _ACTIONS[doubt.kind]
    if len(doubt.trade_ids) > 1 and Fix.DROP_TRADE in others:
        others.remove(Fix.DROP_TRADE)
    offered: dict[str, dict[str, str]] = {Fix.ACCEPT_READING: {}} if doubt.reading else {}
    offered |= {first: dict(doubt.options)} | {name: {} for name in others}
    # Each picture has the same wording, so none can be remembered.
    if doubt.passages and PICTURE not in doubt.about:
        offered[Fix.MARK_HARMLESS] = {}
    return Finding(
        identity=f"{doubt.kind}:{digest(doubt.about)[:12]}",
        kind=doubt.kind,
        subject=f"{listed(doubt.trade_ids)} in {label}" if doubt.trade_ids else label,
        severity=Severity.MINOR if doubt.kind is DoubtKind.UNKNOWN_COUNTERPARTY else Severity.MODERATE,
        summary=doubt.summary,
        figures={"field": doubt.key, "about": doubt.about}
        | ({"reading": doubt.reading} if doubt.reading else {}),
        detail={
            "trade_ids": doubt.trade_ids,
            "field": doubt.key,
            "span": doubt.span,
            "passages": doubt.passages,
        },
        actions=offered,
    )


def questions_in(doubts: Sequence[Doubt], key: str) -> list[Question]:
    """For `recon check`. Each has the id of the case that the same file opens in the inbox."""
    asked = (doubt_finding(doubt, "") for doubt in doubts if doubt.kind in QUESTIONS)
    return [AskedInCase(key, found.kind, found.identity, found.summary, {}) for found in asked]


def break_summary(found: Break) -> str:
    trade, booking = found.trade, found.booking
    if found.is_cancelled and booking:
        return f"Trade {found.trade_id} is cancelled in its latest booked row, of {found.booked_value}."
    if found.is_cancelled:
        return f"Trade {found.trade_id} is booked only as cancelled."
    if booking is None:
        return f"Trade {found.trade_id} is not among the booked trades."
    if found.kind is BreakKind.BOOKED_TWICE:
        return f"Trade {found.trade_id} has {found.booked_value} live bookings for one value date."
    if term := TERMS.get(found.kind):
        values = f"{found.email_value} in the e-mail and {found.booked_value} as booked"
        return f"The {term.label} of {found.trade_id} is {values}."
    key = KEYS[found.kind]
    stated, booked = (
        written(in_currency(value, found.currency) if isinstance(value, Decimal) else value)
        for value in (trade[key], booking.values[key])
    )
    summary = (
        f"The {key.label} of {found.trade_id} is {stated} in the e-mail and {booked or 'empty'} as booked"
    )
    if found.difference:
        direction = "higher" if found.difference > 0 else "lower"
        gap = readable(in_currency(abs(found.difference), found.currency))
        return f"{summary}: the e-mail's is {found.currency} {gap} {direction}."
    return f"{summary}."


def _shown(value: Plain | None) -> str:
    """The desk's other dates are ISO."""
    return value.isoformat() if isinstance(value, date) else written(value)


def break_finding(found: Break, label: str) -> Finding:
    pairs = [
        [key.label, _shown(found.trade[key]), _shown(found.booking.values[key]), kind.value]
        for kind, key in KEYS.items()
        if found.booking
    ]
    if term := TERMS.get(found.kind):
        pairs.append([term.label, found.email_value or "", found.booked_value or "", found.kind.value])
    return Finding(
        identity=f"{found.kind}:{found.trade_id}",
        kind=found.kind,
        subject=f"{found.trade_id} in {label}",
        severity=Severity.MODERATE if found.kind in _MODERATE else Severity.MAJOR,
        summary=break_summary(found),
        figures={"email": found.email_value, "booked": found.booked_value},
        cash=found.difference,
        difference=found.difference,
        source=found.trade.legal_entity or written(found.trade[Key.COUNTERPARTY]),
        currency=found.currency,
        detail={
            "trade_ids": [found.trade_id],
            "field": KEYS.get(found.kind) or term,
            "pairs": pairs,
            "stated": [written(found.trade[key]) for key in Key],
        },
    )

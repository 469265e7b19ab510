"""Turns doubts and breaks into the findings that become cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from recon_dagster.casebook.cases import case_id_for
from recon_dagster.casebook.models import ACCEPT, Finding, Severity
from recon_dagster.casebook.questions import Question
from recon_dagster.core.canonical import digest
from recon_dagster.core.money import readable
from recon_dagster.core.text import listed
from recon_dagster.formats.mail.parts import PICTURE
from recon_dagster.trades.models import (
    ACCEPT_READING,
    ANY_SENDER,
    CHOOSE_ENTITY,
    DROP_TRADE,
    ENTER_TRADES,
    ENTER_VALUE,
    MARK_HARMLESS,
    Break,
    BreakKind,
    Doubt,
    DoubtKind,
    Plain,
    written,
)
from recon_dagster.trades.rules.breaks import KEYS

_ACTIONS = {
    DoubtKind.UNREADABLE_VALUE: (ENTER_VALUE, ENTER_TRADES, DROP_TRADE, ACCEPT),
    DoubtKind.UNREAD_TEXT: (ENTER_TRADES, ACCEPT),
    DoubtKind.TOTAL_MISMATCH: (ENTER_TRADES, ACCEPT),
    DoubtKind.POSSIBLY_WITHDRAWN: (DROP_TRADE, ACCEPT),
    DoubtKind.READ_BY_MODEL: (ACCEPT, ENTER_TRADES, DROP_TRADE),
    DoubtKind.UNKNOWN_COUNTERPARTY: (CHOOSE_ENTITY, ACCEPT),
}
QUESTIONS = (DoubtKind.UNREAD_TEXT, DoubtKind.UNKNOWN_COUNTERPARTY)
_MODERATE = (BreakKind.VALUEDATE, BreakKind.BREAKCLAUSE)


def doubt_finding(doubt: Doubt, label: str) -> Finding:
    first, *others = _ACTIONS[doubt.kind]
    if len(doubt.trade_ids) > 1 and DROP_TRADE in others:
        others.remove(DROP_TRADE)
    offered: dict[str, dict[str, str]] = {ACCEPT_READING: {}} if doubt.reading else {}
    offered |= {first: dict(doubt.options)} | {name: {} for name in others}
    # Each picture has the same wording, so none can be remembered.
    if doubt.passages and PICTURE not in doubt.about:
        offered[MARK_HARMLESS] = {}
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


@dataclass(frozen=True)
class _QuestionOfAnEmail(Question):
    """Its case is the e-mail's own, because what a person does about it may correct that e-mail's trades."""

    partition_key: str = ""

    def case_id(self, workflow: str) -> str:
        return case_id_for(workflow, self.partition_key, self.thing)


def questions_in(doubts: Sequence[Doubt], partition_key: str) -> list[Question]:
    """For `recon check`. Each has the id of the case that the same file opens in the inbox."""
    findings = (doubt_finding(doubt, "") for doubt in doubts if doubt.kind in QUESTIONS)
    return [
        _QuestionOfAnEmail(
            ANY_SENDER, found.kind, found.identity, found.summary, {}, partition_key=partition_key
        )
        for found in findings
    ]


def break_summary(found: Break) -> str:
    trade, booking = found.trade, found.booking
    if booking is None:
        return f"Trade {found.trade_id} is not among the booked trades."
    key = KEYS[found.kind]
    summary = (
        f"The {key.label} of {found.trade_id} is {written(trade[key])} in the e-mail and "
        f"{written(booking.values[key]) or 'empty'} as booked"
    )
    if found.difference:
        direction = "higher" if found.difference > 0 else "lower"
        return f"{summary}: the e-mail's is {found.currency} {readable(abs(found.difference))} {direction}."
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
    return Finding(
        identity=f"{found.kind}:{found.trade_id}",
        kind=found.kind,
        subject=f"{found.trade_id} in {label}",
        severity=Severity.MODERATE if found.kind in _MODERATE else Severity.MAJOR,
        summary=break_summary(found),
        figures={"email": found.email_value, "booked": found.booked_value},
        cash=found.difference,
        currency=found.currency,
        detail={"trade_ids": [found.trade_id], "field": KEYS.get(found.kind), "pairs": pairs},
    )

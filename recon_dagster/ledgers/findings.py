"""Open items, faulty statements, unexplained differences and differing rows as cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, OPEN_STATES, WRITE_OFF, CaseState, Finding, Severity, Source
from recon_dagster.core import clock
from recon_dagster.core.calendars import add_business_days
from recon_dagster.core.canonical import short_id, to_json
from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, amount_text
from recon_dagster.core.text import capitalised, counted, one_line
from recon_dagster.engine.bench import Signature
from recon_dagster.engine.cases.panels import shown
from recon_dagster.formats.dates import month_number
from recon_dagster.ledgers.models import NAME, Side
from recon_dagster.ledgers.models.stored import PER, Booked, StoredAccount
from recon_dagster.ledgers.readers.keyed.pairing import KeyedResult
from recon_dagster.ledgers.rules.balancing import Position
from recon_dagster.ledgers.settings.definition import CashDefinition
from recon_dagster.matching.clues.names import stated_name
from recon_dagster.matching.clues.words import words_in
from recon_dagster.warehouse.tables import Connection

SIDE_BEHIND = "side_behind"
_WORDS_IN_CAUSE = 8
_OTHER = {Side.OURS: Side.THEIRS, Side.THEIRS: Side.OURS}
_NEVER = date.max  # as `opens_on`: it opens no case, and keeps one that is open


def case_states(db: Connection, key: str) -> dict[str, str]:
    """By identity, for the cases whose findings were there at the last run."""
    query = "SELECT identity, state FROM cases WHERE workflow = ? AND partition_key = ? AND state != ?"
    return dict(db.execute(query, [NAME, key, CaseState.CLOSED.value]).fetchall())


def accepted_among(states: Mapping[str, str]) -> set[str]:
    return {identity for identity, state in states.items() if state == CaseState.ACCEPTED}


def is_due(finding: Finding) -> bool:
    return (finding.opens_on or date.min) <= clock.today()


def item_findings(
    position: Position, definition: CashDefinition, items: Sequence[Booked]
) -> Iterator[Finding]:
    """An item that the other side's files do not reach yet has no case of its own."""
    for item in items:
        other = _OTHER[item.side]
        is_covered = position.sides[other].state.covers(item.day)
        yield Finding(
            identity=f"item:{item.item_id}",
            kind=f"only_in_{item.side}",
            subject=f"{one_line(item.words, 50) or item.day} ({position.account.label})",
            severity=Severity.MODERATE,
            summary=f"{amount_text(item.amount, position.account.currency)} of {item.day} is in the files "
            f"of the {PER[item.side]}, and has no partner in those of the {PER[other]}.",
            figures={"item_id": item.item_id, "amount": item.amount},
            cash=item.amount,
            currency=position.account.currency or None,
            sources=[Source(item.delivery_id, item.row, None if item.format == "table" else item.words)],
            detail={
                "ticked": {item.side.value: item.item_id},
                **_facts(
                    Date=item.day,
                    Amount=item.amount,
                    Name=item.counterparty,
                    Reference=" ".join(item.refs),
                    Text=item.text,
                ),
            },
            opens_on=_grace_ends(item.day, definition) if is_covered else _NEVER,
            actions={ACCEPT: {}, WRITE_OFF: {}},
            source=position.account.label,
            cause=item_cause(item.side, item.amount, item.counterparty, item.text),
            difference=item.amount if item.side is Side.THEIRS else -item.amount,
        )


def item_cause(side: Side, amount: Decimal, counterparty: str, text: str) -> str:
    """It names the party, so that a standing rule for the bank's fees accepts no stranger's direct debit."""
    lasting = [word for word in words_in(text) if word.isalpha() and not month_number(word)]
    party = stated_name(counterparty) or " ".join(lasting[:_WORDS_IN_CAUSE]) or "no name"
    return f"{'receipt' if amount > 0 else 'payment'}_only_in_{side} ({party})"


def account_findings(
    position: Position, definition: CashDefinition, items: Sequence[Booked]
) -> Iterator[Finding]:
    account = position.account
    for side, standing in position.sides.items():
        state = standing.state
        for fault in state.faults:
            finding = _finding(account, fault.identity, fault.kind, fault.text, fault.amount, Side=PER[side])
            yield replace(finding, sources=[Source(fault.delivery_id, fault.row, fault.text)])
        if opening := standing.opening_fault:
            finding = _finding(account, f"opening:{side}", "wrong_opening", *opening, Side=PER[side])
            yield replace(finding, actions={})
        if waiting := [item for item in items if item.side is not side and not standing.has_come(item.day)]:
            came = f"reach only to {state.reach}" if state.reach else "have not come"
            text = (
                f"The files of the {PER[side]} {came}, so {counted(len(waiting), 'item')} cannot be matched."
            )
            finding = _finding(account, f"behind:{side}", SIDE_BEHIND, text, None, Items=len(waiting))
            opens_on = _grace_ends(min(item.day for item in waiting), definition)
            yield replace(finding, severity=Severity.MODERATE, opens_on=opens_on)
    if position.unexplained and position.have_both_come:
        finding = _finding(
            account, "unexplained", "unexplained", position.unexplained_text, position.unexplained
        )
        yield replace(finding, actions={})


def lapse_findings(account: StoredAccount, signatures: Sequence[Signature]) -> Iterator[Finding]:
    for signed in (signed for signed in signatures if signed.lapsed_at):
        text = (
            f"The statement for {signed.day} has changed since {signed.signed_by} signed it. Sign it again."
        )
        facts = {"Day": signed.day, "Signed per bank": signed.bank, "Signed per books": signed.books}
        yield _finding(account, f"signature:{signed.day}", "signature_lapsed", text, None, **facts)


def keyed_fault(account: StoredAccount, kind: str, text: str, opens_on: date | None = None) -> Finding:
    identity = kind if kind == SIDE_BEHIND else f"{kind}:{short_id(text)}"
    return replace(_finding(account, identity, kind, text, None, Fault=text), opens_on=opens_on)


def keyed_findings(account: StoredAccount, as_of: date, result: KeyedResult) -> Iterator[Finding]:
    """One for each key, so that its case stays open when a differing row goes missing on one side."""
    differing = grouped(
        (own for own in result.differences if not own.is_tolerated), lambda d: tuple(d.our_row.key)
    )
    lone = grouped(
        ((side, row) for side, rows in result.unmatched.items() for row in rows), lambda p: tuple(p[1].key)
    )
    for key in dict.fromkeys((*differing, *lone)):
        fields = {own.field: [_kept(own.ours), _kept(own.theirs)] for own in differing[key]}
        said = [
            f"{d.field} is {shown(d.ours) or 'blank'} in ours and {shown(d.theirs) or 'blank'} in theirs"
            for d in differing[key]
        ]
        counts = {side: sum(own is side for own, _ in lone[key]) for side in Side}
        if lone[key]:
            fields["Rows without a partner"] = [_kept(Decimal(counts[side])) for side in Side]
            said += [
                f"{counted(count, 'row')} of {side} found no partner"
                for side, count in counts.items()
                if count
            ]
        rows = [
            *(row for own in differing[key] for row in (own.our_row, own.their_row)),
            *(r for _, r in lone[key]),
        ]
        sides = [side for side, count in counts.items() if count]
        yield Finding(
            identity=to_json(key),
            kind=f"only_in_{sides[0]}" if len(sides) == 1 and not differing[key] else "row_differs",
            subject=f"{account.label}: {one_line(' '.join(key), 60) or 'no key'}",
            severity=Severity.MODERATE,
            summary=one_line(" ".join(f"{capitalised(one)}." for one in said), 400),
            # A lone row's values are not among the figures, so its acceptance holds for one date only.
            figures={"fields": fields, **({"as_of": as_of} if lone[key] else {})},
            sources=list(dict.fromkeys(Source(row.delivery_id, row.row) for row in rows))[:20],
            detail={"as_of": as_of},
            source=account.label,
        )


def capped(
    account: StoredAccount, findings: Sequence[Finding], live: Mapping[str, str], most: int
) -> list[Finding]:
    """No case is pushed out, and one more stands for those that find no room."""
    room = max(most - sum(live.get(finding.identity) in OPEN_STATES for finding in findings), 0)
    new = [finding for finding in findings if finding.identity not in live]
    due = [finding for finding in new if is_due(finding)]
    # One that is still to open has the partition compared again on its day.
    coming = min((f for f in new if not is_due(f)), key=lambda f: f.opens_on or _NEVER, default=None)
    kept = [*(finding for finding in findings if finding.identity in live), *due[:room]]
    kept += [coming] if coming and coming.opens_on != _NEVER else []
    if rest := due[room:]:
        text = f"{counted(len(rest), 'further item')} must be looked at. They get cases as others close."
        cash = sum((abs(finding.cash or ZERO) for finding in rest), ZERO)
        kept.append(_finding(account, "more", "more_items", text, cash or None, Items=len(rest)))
    return kept


def _finding(
    account: StoredAccount, identity: str, kind: str, text: str, cash: Decimal | None, **facts: object
) -> Finding:
    facts = {**facts, **({} if cash is None else {"Amount": cash})}
    currency = None if cash is None else account.currency or None
    label, detail = account.label, _facts(**facts)
    return Finding(
        identity, kind, label, Severity.MAJOR, text, facts, cash, currency, detail=detail, source=label
    )


def _facts(**facts: object) -> Mapping[str, object]:
    return {"facts": {label: _kept(value) for label, value in facts.items() if value != ""}}


def _kept(value: object) -> object:
    return {"figure": value} if isinstance(value, Decimal) else value


def _grace_ends(day: date, definition: CashDefinition) -> date:
    return add_business_days(day, definition.grace_days, definition.calendar)

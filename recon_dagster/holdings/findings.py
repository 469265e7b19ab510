"""A review's flags as cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.casebook.models import ACCEPT, Finding, Severity
from recon_dagster.core.money import ZERO, to_cents
from recon_dagster.holdings.models import CheckName
from recon_dagster.holdings.models.reviews import Flag, Position, Review

CLOSE_ACCOUNT = "close_account"
_SOURCES_CITED = 50


def findings(name: str, result: Review) -> Iterator[Finding]:
    seen: Counter[str] = Counter()
    flags = result.flags
    for flag, cash in zip(flags, _cash_at_stake(flags), strict=True):
        identity = f"{flag.check}/{flag.identity}"
        seen[identity] += 1  # lots of one security can each be flagged
        is_minor = flag.check in (CheckName.COMPLETENESS, CheckName.STALENESS)
        cited = (flag.suspects or flag.positions)[:_SOURCES_CITED]
        names = (name for held in cited for name in (held.account, held.symbol, held.identifier, held.name))
        yield Finding(
            identity=f"{identity}#{seen[identity]}",
            kind=flag.check,
            subject=name if flag.scope == "household" else f"{name}: {flag.scope}",
            severity=Severity.MAJOR if flag.blocking else Severity.MINOR if is_minor else Severity.MODERATE,
            summary=f"{flag.finding} Contaminates {flag.contaminates}.",
            figures=flag.figures,
            cash=cash,
            currency=None if cash is None else _currency(flag, result),
            sources=[position.origin for position in cited],
            detail={"scope": flag.scope, "finding": flag.finding, "names": sorted(set(filter(None, names)))},
            actions={ACCEPT: {}} | ({CLOSE_ACCOUNT: {}} if flag.may_be_closed else {}),
            source=name,
            difference=-cash if cash and flag.check is CheckName.RECONCILIATION else None,
        )


def _cash_at_stake(flags: Sequence[Flag]) -> list[Decimal | None]:
    """Cases' cash is added up, so of several flags on the same money only the gravest carries it."""
    cash: list[Decimal | None] = [None] * len(flags)
    gaps: set[Decimal] = set()
    claimed: set[Position] = set()

    def gravity(at: int) -> tuple[bool, bool, Decimal]:
        return flags[at].blocking, flags[at].check is CheckName.RECONCILIATION, abs(flags[at].cash or ZERO)

    for at in sorted(range(len(flags)), key=gravity, reverse=True):
        flag = flags[at]
        if flag.cash is None or (amount := to_cents(flag.cash)) in gaps:
            continue
        if flag.check is CheckName.RECONCILIATION:
            gaps.add(amount)
        elif flag.positions and claimed.issuperset(flag.positions):
            continue
        else:
            claimed.update(flag.positions)
        cash[at] = amount
    return cash


def _currency(flag: Flag, result: Review) -> str:
    stated = (position.currency for position in flag.positions if position.currency)
    return next(stated, result.household.currencies[0])

"""One worker's status, issues and confidence."""

from collections.abc import Iterator, Sequence
from decimal import ROUND_DOWN, Decimal

from recon_dagster.core.canonical import digest
from recon_dagster.core.errors import quoted
from recon_dagster.core.money import ZERO, readable, sum_of
from recon_dagster.core.text import listed
from recon_dagster.workers.models import Band, Claim, Issue, Party, Remembered, Side, Status, WorkerResult
from recon_dagster.workers.models.boond import Project
from recon_dagster.workers.models.names import words
from recon_dagster.workers.rules import timesheets
from recon_dagster.workers.rules.pairing import Pairing
from recon_dagster.workers.rules.weeks import DAY_DIFFERS, WEEK_DIFFERS, Weeks, compare_weeks
from recon_dagster.workers.settings import WorkersSettings

ONE = Decimal(1)
# The only issues that lower confidence. Each leaves in doubt whether the figures can be invoiced.
PENALTIES = {
    "draft_timesheet": Decimal("0.10"),
    "rejected_timesheet": Decimal("0.20"),
    "missing_price": Decimal("0.20"),
    "other_currency": Decimal("0.20"),
    "not_approved": Decimal("0.20"),
}
_START = {
    Status.MATCHED: ONE,
    Status.DAYS_MISMATCH: Decimal("0.94"),
    Status.COST_MISMATCH: Decimal("0.94"),
    Status.FULL_MISMATCH: Decimal("0.92"),
}
_BANDS = ((Decimal("0.95"), Band.MATCHED), (Decimal("0.85"), Band.MINOR), (Decimal("0.70"), Band.MAJOR))
_QUALITY_PER_ISSUE = Decimal("0.25")


def judge_worker(
    pairing: Pairing,
    project: Project | None,
    remembered: Remembered,
    settings: WorkersSettings,
    outage: str = "",
) -> WorkerResult:
    claims, consultant = pairing.claims, pairing.consultant
    issues = list(_claim_issues(pairing))
    client_days, client_cost = _total([c.days for c in claims]), _total([c.cost for c in claims])
    client_error = next((claim.problem for claim in claims if claim.problem), "")
    own_error = _own_error(pairing, settings) if consultant else outage
    weeks = compare_weeks(claims, consultant, settings) if consultant and not own_error else Weeks()
    if weeks.cost is None and consultant and timesheets.cost_of(consultant, settings) is not None:
        own_error = "A delivery has no selling price for the days that these weeks have in another month."
    if client_days is not None and client_cost is not None:
        client_days, client_cost = client_days - weeks.days, client_cost - (weeks.cost or ZERO)
    if corrected := remembered.corrections.get((pairing.key, claims_digest(claims))):
        stated = " for ".join("nothing" if v is None else readable(v) for v in (client_days, client_cost))
        issues.append(Issue("corrected", f"A person corrected the client's days and cost, from {stated}."))
        (client_days, client_cost), client_error = corrected, ""
    else:
        issues += weeks.issues
    days = cost = None
    if consultant and not own_error:
        days = round(timesheets.days_of(consultant, consultant.production, settings), 4)
        cost = timesheets.cost_of(consultant, settings)
        issues += timesheets.timesheet_issues(consultant, settings)
        issues += timesheets.leave_issue(consultant, (client_days or ZERO) - days, settings)
    if project and claims:
        issues += _currency_issue(claims, project, settings)
    if client_error:
        issues.append(Issue("missing_field", client_error, Side.CLIENT))
    if own_error:
        issues.append(Issue("not_read", own_error, Side.BOONDMANAGER))

    gaps = (_gap(client_days, days), _gap(client_cost, cost))
    if client_error or own_error:
        status = Status.FAILED
    elif client_days is None or days is None:
        status = Status.UNMATCHED
        issues += _roster_issue(pairing) if project else ()
    elif gaps[0] or any(issue.kind in (DAY_DIFFERS, WEEK_DIFFERS) for issue in issues):
        status = Status.FULL_MISMATCH if gaps[1] else Status.DAYS_MISMATCH
    else:
        status = Status.COST_MISMATCH if gaps[1] else Status.MATCHED
    penalty = sum(PENALTIES.get(kind, ZERO) for kind in {issue.kind for issue in issues})
    confidence = score(_START.get(status, ZERO) - max(gaps) - penalty)
    return WorkerResult(
        worker_key=pairing.key,
        name=consultant.label if consultant and (consultant.name or not claims) else claims[0].name,
        status=status,
        client_days=client_days,
        boondmanager_days=days,
        client_cost=client_cost,
        boondmanager_cost=cost,
        confidence=confidence,
        band=next((band for least, band in _BANDS if confidence >= least), Band.FAILED),
        issues=issues,
        notify=_notify(status, settings) if gaps[0] or status == Status.COST_MISMATCH else [],
        client_quality=_quality(issues, Side.CLIENT),
        boondmanager_quality=_quality(issues, Side.BOONDMANAGER),
        error=own_error or client_error,
        claims=claims,
        consultant=consultant,
        suggestions=pairing.suggestions,
    )


def _own_error(pairing: Pairing, settings: WorkersSettings) -> str:
    assert pairing.consultant
    has_weeks = any(claim.weeks for claim in pairing.claims)
    months = [pairing.consultant, *(pairing.consultant.other_months if has_weeks else ())]
    return next(filter(None, (timesheets.unreadable(month, settings) for month in months)), "")


def score(value: Decimal) -> Decimal:
    """Rounded down, so that nothing short of perfect shows as 1."""
    return max(ZERO, value).quantize(Decimal("0.0001"), ROUND_DOWN)


def claims_digest(claims: Sequence[Claim]) -> str:
    """A correction holds only while the client states what was corrected."""
    return digest([(claim.days, claim.cost) for claim in claims])


def _total(values: Sequence[Decimal | None]) -> Decimal | None:
    return sum_of(value for value in values) if values and None not in values else None


def _gap(one: Decimal | None, other: Decimal | None) -> Decimal:
    """The difference as a share of the larger figure. An unknown figure differs from nothing."""
    if one is None or other is None or one == other:
        return ZERO
    return abs(one - other) / max(abs(one), abs(other))


def _notify(status: Status, settings: WorkersSettings) -> list[Party]:
    if status == Status.FULL_MISMATCH and settings.notify_client_on_full_mismatch:
        return [Party.WORKER, Party.CLIENT]
    if status in (Status.DAYS_MISMATCH, Status.FULL_MISMATCH):
        return [Party.WORKER]
    return [Party.CLIENT] if status == Status.COST_MISMATCH else []


def _quality(issues: Sequence[Issue], side: Side) -> Decimal:
    return score(ONE - _QUALITY_PER_ISSUE * sum(issue.side == side for issue in issues))


def _claim_issues(pairing: Pairing) -> Iterator[Issue]:
    if len(pairing.claims) > 1:
        detail = f"The statement has {len(pairing.claims)} lines for this worker, which were added up."
        yield Issue("repeated_worker", detail, Side.CLIENT)
    own = set(words(pairing.consultant.name)) if pairing.consultant and not pairing.is_linked else set()
    for claim in pairing.claims:
        if own and " " in claim.name and own.isdisjoint(words(claim.name)):
            yield Issue("other_name", f"The statement calls this id {quoted(claim.name)}.", Side.CLIENT)
    if statuses := [quoted(status) for claim in pairing.claims for status in claim.unapproved]:
        detail = f"The client has not approved this worker's time: it is marked {listed(statuses)}."
        yield Issue("not_approved", detail, Side.CLIENT)
    if not 0 <= sum(claim.days or 0 for claim in pairing.claims) <= 31:
        yield Issue("impossible_days", "The client's days do not fit in a month.", Side.CLIENT)


def _currency_issue(claims: Sequence[Claim], project: Project, settings: WorkersSettings) -> Iterator[Issue]:
    stated = sorted({claim.currency or settings.currency for claim in claims})
    if stated != [project.currency]:
        theirs = project.currency or "a currency that could not be read"
        yield Issue(
            "other_currency", f"The statement is in {' and '.join(stated)}, and the project in {theirs}."
        )


def _roster_issue(pairing: Pairing) -> list[Issue]:
    if pairing.consultant:
        detail = "BoondManager has days, and the statement lacks this worker."
        return [Issue("not_in_statement", detail, Side.CLIENT)]
    likely = "; ".join(pairing.suggestions.values())
    if pairing.is_ambiguous:
        return [Issue("ambiguous_name", f"This could be any of: {likely}.", Side.CLIENT)]
    detail = "Nobody of this name has days or a delivery on the project in this month."
    return [Issue("not_in_boondmanager", f"{detail} Perhaps: {likely}." if likely else detail, Side.CLIENT)]

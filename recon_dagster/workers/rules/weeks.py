"""Daily and weekly rows: each is compared whole. A week's days in another month are left to that month."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, plain
from recon_dagster.workers.models import Claim, Issue, Week
from recon_dagster.workers.models.boond import Consultant
from recon_dagster.workers.rules.timesheets import cost_of, days_of, in_days
from recon_dagster.workers.settings import WorkersSettings

DAY_DIFFERS, WEEK_DIFFERS = "day_differs", "week_differs"


@dataclass(frozen=True)
class Weeks:
    """`days` and `cost` are the part of the client's figures that belongs to other months."""

    days: Decimal = ZERO
    cost: Decimal | None = ZERO
    issues: Sequence[Issue] = ()


def compare_weeks(claims: Sequence[Claim], consultant: Consultant, settings: WorkersSettings) -> Weeks:
    by_span = grouped((week for claim in claims for week in claim.weeks), lambda w: (w.first, w.last))
    weeks = [Week(*span, sum((w.days for w in same), ZERO)) for span, same in sorted(by_span.items())]
    if not weeks:
        return Weeks()
    inside = [e for month in consultant.other_months for e in month.production if _in_any(weeks, e.day)]
    months = [*consultant.other_months, consultant]
    whole = replace(
        consultant,
        production=[*consultant.production, *inside],
        assignments={id_: own for month in months for id_, own in month.assignments.items()},
        timesheets={id_: own for month in months for id_, own in month.timesheets.items()},
    )
    # As differences, so that rounding leaves this month's part exactly as BoondManager has it.
    all_days, own_days = (round(days_of(c, c.production, settings), 4) for c in (whole, consultant))
    all_cost, own_cost = cost_of(whole, settings), cost_of(consultant, settings)
    issues = list(_differences(weeks, whole, settings))
    if inside:
        detail = f"BoondManager has {in_days(all_days - own_days)} of these weeks in another month."
        issues.append(Issue("week_across_months", f"{detail} They are left out of both sides."))
    return Weeks(all_days - own_days, None if all_cost is None else all_cost - (own_cost or ZERO), issues)


def _in_any(weeks: Sequence[Week], day: date) -> bool:
    return any(week.holds(day) for week in weeks)


def _differences(weeks: Sequence[Week], whole: Consultant, settings: WorkersSettings) -> Iterator[Issue]:
    is_daily = all(week.first == week.last for week in weeks)
    kind = DAY_DIFFERS if is_daily else WEEK_DIFFERS
    none = "on none of the client's dates" if is_daily else "in none of the client's weeks"
    for week in weeks:
        own = round(days_of(whole, [e for e in whole.production if week.holds(e.day)], settings), 4)
        if own != week.days:
            when = f"On {week.first}" if is_daily else f"From {week.first} to {week.last}"
            yield Issue(
                kind, f"{when}, the client states {in_days(week.days)}, and BoondManager has {plain(own)}."
            )
    if missed := [entry for entry in whole.production if not _in_any(weeks, entry.day)]:
        days, first = in_days(days_of(whole, missed, settings)), min(entry.day for entry in missed)
        yield Issue(kind, f"BoondManager has {days} {none}, from {first}.")

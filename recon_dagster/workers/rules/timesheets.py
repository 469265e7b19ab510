"""BoondManager's days and cost for one worker, and what is doubtful about them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from recon_dagster.core.groups import grouped
from recon_dagster.core.money import ZERO, plain, readable, to_cents
from recon_dagster.core.text import counted
from recon_dagster.workers.models import Issue, Side
from recon_dagster.workers.models.boond import FREE_DAYS, Assignment, Consultant, Entry
from recon_dagster.workers.settings import WorkersSettings

_VALIDATED = "validated"
_UNFINISHED = {
    "savedAndNoValidation": ("draft_timesheet", "is a draft"),
    "rejected": ("rejected_timesheet", "was rejected"),
}


def unreadable(consultant: Consultant, settings: WorkersSettings) -> str:
    """Why this worker's days are not known, if they are not."""
    if consultant.error:
        return consultant.error
    for id_ in sorted({entry.timesheet_id for entry in consultant.production}):
        units = consultant.timesheets[id_].units_per_day
        if units is None and settings.duration_unit != "days":
            return (
                f"Timesheet {id_} does not say how many units make a day. If durations are always days, set "
                'duration_unit to "days" in recon.toml.'
            )
        if units and units != 1 and not settings.duration_unit:
            return (
                f"The timesheet counts {readable(units)} units a day, and BoondManager does "
                "not say whether its durations are days or units. Set duration_unit in recon.toml."
            )
    return ""


def days_of(consultant: Consultant, entries: Sequence[Entry], settings: WorkersSettings) -> Decimal:
    """Unrounded. Durations are added up before they are divided, so that sevenths make whole days."""
    by_sheet: dict[str, Decimal] = defaultdict(Decimal)
    for entry in entries:
        by_sheet[entry.timesheet_id] += entry.duration
    if settings.duration_unit != "work_units":
        return sum(by_sheet.values(), ZERO)
    sheets = consultant.timesheets
    return sum((units / (sheets[id_].units_per_day or 1) for id_, units in by_sheet.items()), ZERO)


def priced_days(consultant: Consultant, settings: WorkersSettings) -> list[tuple[Assignment, Decimal]]:
    in_order = sorted(consultant.production, key=lambda entry: (entry.day, entry.delivery_id))
    by_delivery = grouped(in_order, lambda entry: entry.delivery_id)
    return [
        (consultant.assignments.get(id_, Assignment(id_)), days_of(consultant, entries, settings))
        for id_, entries in by_delivery.items()
    ]


def cost_of(consultant: Consultant, settings: WorkersSettings) -> Decimal | None:
    """Each day at its own delivery's selling price, rounded once for each delivery."""
    cost = ZERO
    for assignment, days in priced_days(consultant, settings):
        if assignment.price is None:
            return None
        cost += to_cents(days * assignment.price)
    return cost


def timesheet_issues(consultant: Consultant, settings: WorkersSettings) -> Iterator[Issue]:
    side = Side.BOONDMANAGER
    for sheet in consultant.timesheets.values():
        if sheet.state in _UNFINISHED:
            kind, state = _UNFINISHED[sheet.state]
            yield Issue(kind, f"Timesheet {sheet.timesheet_id} {state}.", side)
        elif sheet.state != _VALIDATED:
            detail = (
                f"Timesheet {sheet.timesheet_id} is not validated: its state is {sheet.state or 'missing'}."
            )
            yield Issue("unvalidated_timesheet", detail, side)
    worked = priced_days(consultant, settings)
    for assignment, days in worked:
        delivery = f"Delivery {assignment.delivery_id}"
        if assignment.price is None:
            cause = f"{delivery} has no selling price" if assignment.delivery_id else "There is no delivery"
            yield Issue("missing_price", f"{cause} for {in_days(days)}.", side)
        elif not assignment.price:
            yield Issue("zero_price", f"{delivery} has a selling price of zero.", side)
        if FREE_DAYS in assignment.special_terms:
            yield Issue("free_days", f"{delivery} has free days, which are not taken off.")
        if assignment.special_terms:
            yield Issue("special_terms", f"{delivery} has {' and '.join(assignment.special_terms)}.")
    if len(prices := dict.fromkeys(a.price for a, _ in worked if a.price is not None)) > 1:
        yield Issue("price_change", f"The daily price goes from {' to '.join(map(readable, prices))}.")
    outside = [
        entry.day
        for entry in consultant.production
        if not (own := consultant.assignments.get(entry.delivery_id))
        or not own.overlaps(entry.day, entry.day)
    ]
    if outside:
        dates = counted(len(set(outside)), "date")
        yield Issue(
            "outside_delivery", f"Time is entered outside its delivery on {dates}, from {min(outside)}.", side
        )
    if consultant.has_exceptional_time:
        yield Issue("exceptional_time", "There is on-call or other exceptional time, which is not invoiced.")
    fields = {"name": consultant.name, "e-mail address": consultant.emails}
    if missing := [name for name, value in fields.items() if not value]:
        yield Issue("missing_field", f"BoondManager has no {' or '.join(missing)} for this worker.", side)


def leave_issue(consultant: Consultant, gap: Decimal, settings: WorkersSettings) -> Iterator[Issue]:
    """`gap` is the client's days less BoondManager's."""
    leave = round(days_of(consultant, consultant.leave, settings), 4)
    if gap > 0 and leave > 0:
        verb = "explains" if leave == gap else "may explain" if leave > gap else "may explain part of"
        yield Issue("leave_explains_gap", f"Leave of {in_days(leave)} {verb} the gap of {in_days(gap)}.")


def in_days(days: Decimal) -> str:
    return f"{plain(round(days, 4))} {'day' if abs(days) == 1 else 'days'}"

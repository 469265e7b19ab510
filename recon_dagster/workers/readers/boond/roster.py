"""Gathers one project's workers from the answers, and filters again what the server may not have."""

from collections import defaultdict

from recon_dagster.formats.months import bounds, period_of
from recon_dagster.workers.models.boond import FREE_DAYS, Assignment, Consultant, Entry, Timesheet
from recon_dagster.workers.readers.boond import documents as doc
from recon_dagster.workers.readers.boond.documents import BoondError, Document, Item

PRICE = "averageDailyPriceExcludingTax"
GROUPED = "a price shared by a group of deliveries"


class Roster:
    def __init__(self, project_id: str, period: str) -> None:
        self.project_id = project_id
        self.period = period
        self._consultants: dict[str, Consultant] = {}
        self._owners: dict[str, str] = {}

    @property
    def consultants(self) -> list[Consultant]:
        """Those with time or a delivery in the month, so that leavers do not linger."""
        month = bounds(self.period)
        return [
            consultant
            for consultant in self._consultants.values()
            if consultant.production
            or consultant.error
            or any(assignment.overlaps(*month) for assignment in consultant.assignments.values())
        ]

    def consultant(self, resource: Item) -> Consultant:
        resource_id = doc.id_of(resource)
        consultant = self._consultants.setdefault(resource_id, Consultant(resource_id))
        consultant.name = consultant.name or doc.person_name(resource)
        return consultant

    def add_deliveries(self, deliveries: Document) -> None:
        for item in deliveries.items:
            resource = deliveries.related(item, "dependsOn")
            if item.get("type") == "delivery" and resource.get("type") == "resource":
                self._owners[doc.id_of(item)] = doc.id_of(resource)
                self.consultant(resource).assignments.setdefault(doc.id_of(item), assignment_of(item))

    def add_times(self, times: Document, *, leave_only: bool = False) -> None:
        """The rows of `/times`. One that cannot be traced to a worker spoils the whole list."""
        sheets: dict[str, list[Item]] = defaultdict(list)
        for row in times.items:
            entry = {**doc.attributes(row), **(row.get("relationships") or {})}
            if _activity(entry) == "absence" if leave_only else self._is_ours(entry):
                sheets[doc.id_of(doc.link(row, "timesReport"))].append(entry)
        for sheet_id, entries in sheets.items():
            sheet = times.included.get(("timesreport", sheet_id), {})
            resource = times.related(sheet, "resource")
            if leave_only and doc.id_of(resource) not in self._consultants:
                continue
            if not doc.id_of(resource):
                raise BoondError("BoondManager gave time rows without their worker.")
            self._add_entries(self.consultant(resource), sheet, entries)

    def add_timesheet(self, consultant: Consultant, sheet: Item) -> None:
        content = doc.attributes(sheet)
        if not isinstance(content.get("regularTimes"), list):
            consultant.error = f"BoondManager gave timesheet {doc.id_of(sheet)} without its days."
            return
        exceptional = [
            {**entry, "category": "exceptional"} for entry in content.get("exceptionalTimes") or ()
        ]
        entries = [*content["regularTimes"], *exceptional]
        self._add_entries(
            consultant, sheet, [e for e in entries if self._is_ours(e) or _activity(e) == "absence"]
        )

    def _is_ours(self, entry: Item) -> bool:
        project_id = doc.id_of(doc.link(entry, "project"))
        return project_id == self.project_id or (
            not project_id and doc.id_of(doc.link(entry, "delivery")) in self._owners
        )

    def _add_entries(self, consultant: Consultant, sheet: Item, entries: list[Item]) -> None:
        try:
            for entry in entries:
                self._add_entry(consultant, sheet, entry)
        except BoondError as error:
            consultant.error = str(error)

    def _add_entry(self, consultant: Consultant, sheet: Item, entry: Item) -> None:
        day, activity = doc.day(entry.get("startDate")), _activity(entry)
        if day and period_of(day) != self.period:
            return
        # On-call time is repeated among the regular rows, where only its activity gives it away.
        if entry.get("category") == "exceptional" or activity.startswith("exceptional"):
            consultant.has_exceptional_time = True
            return
        duration, sheet_id = doc.number(entry.get("duration")), doc.id_of(sheet)
        if day is None or duration is None or not activity:
            if activity in ("production", ""):
                raise BoondError(f"A row of timesheet {sheet_id} lacks its date, duration or activity.")
            return
        if sheet_id not in consultant.timesheets:
            rate = doc.number(doc.attributes(sheet).get("workUnitRate"))
            consultant.timesheets[sheet_id] = Timesheet(sheet_id, doc.text(sheet, "state"), rate or None)
        found = Entry(day, duration, sheet_id, doc.id_of(doc.link(entry, "delivery")))
        if activity == "production" and duration:
            consultant.production.append(found)
        elif activity == "absence":
            consultant.leave.append(found)


def assignment_of(delivery: Item) -> Assignment:
    """Takes the selling price alone, so that no internal cost can travel any further."""
    content = doc.attributes(delivery)
    terms = {
        FREE_DAYS: doc.number(content.get("numberOfDaysFree")),
        "an hourly price": content.get("forceAverageHourlyPriceExcludingTax"),
        GROUPED: doc.link(delivery, "groupment"),
    }
    is_inherited = terms[GROUPED] and not content.get("forceAverageDailyPriceExcludingTax")
    return Assignment(
        doc.id_of(delivery),
        doc.day(content.get("startDate")),
        doc.day(content.get("endDate")),
        None if is_inherited else doc.number(content.get(PRICE)),
        tuple(term for term, applies in terms.items() if applies),
    )


def _activity(entry: Item) -> str:
    return str((entry.get("workUnitType") or {}).get("activityType") or "")

"""The data that the stand-in serves. Tests and the demo build it, and may change it between calls."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta

from recon_dagster.formats.months import bounds, period_of


@dataclass
class Project:
    """Its client and contact share its id, as ids are unique only within a type."""

    id: int
    name: str
    contact_email: str = "accounts@client.example"
    state: int = 1
    mode: int = 1
    currency: int = 0
    exchange_rate: float = 1


@dataclass
class Resource:
    id: int
    first_name: str
    last_name: str
    email: str


@dataclass
class Delivery:
    id: int
    project: Project
    resource: Resource
    price: float | None  # served as a JSON number, and never calculated with on the client's behalf
    start: date
    end: date
    group_price: float | None = None
    internal_cost: float = 313.37


@dataclass
class Time:
    id: int
    day: date
    duration: float
    activity: str
    delivery: Delivery | None


@dataclass
class Timesheet:
    id: int
    resource: Resource
    term: str
    state: str = "validated"
    units_per_day: int | None = 1
    times: list[Time] = field(default_factory=list)


class Tenant:
    def __init__(self) -> None:
        self.projects: list[Project] = []
        self.resources: list[Resource] = []
        self.deliveries: list[Delivery] = []
        self.timesheets: dict[tuple[int, str], Timesheet] = {}
        self._time_ids = itertools.count(1)

    def add_project(self, name: str) -> Project:
        self.projects.append(Project(len(self.projects) + 1, name))
        return self.projects[-1]

    def hire(self, first_name: str, last_name: str) -> Resource:
        id_ = len(self.resources) + 1
        self.resources.append(Resource(id_, first_name, last_name, f"worker{id_}@consultancy.example"))
        return self.resources[-1]

    def assign(
        self,
        resource: Resource,
        project: Project,
        price: float | None,
        start: str = "2025-01-01",
        end: str = "2026-12-31",
    ) -> Delivery:
        dates = date.fromisoformat(start), date.fromisoformat(end)
        self.deliveries.append(Delivery(len(self.deliveries) + 1, project, resource, price, *dates))
        return self.deliveries[-1]

    def timesheet(self, resource: Resource, term: str) -> Timesheet:
        return self.timesheets.setdefault(
            (resource.id, term), Timesheet(len(self.timesheets) + 1, resource, term)
        )

    def enter(
        self, on: Delivery | Resource, days: Iterable[date], duration: float = 1, activity: str = "production"
    ) -> None:
        """Time on a delivery, or a worker's time outside any project."""
        resource, delivery = (on.resource, on) if isinstance(on, Delivery) else (on, None)
        for day in days:
            time = Time(next(self._time_ids), day, duration, activity, delivery)
            self.timesheet(resource, period_of(day)).times.append(time)


def weekdays(period: str) -> list[date]:
    first, last = bounds(period)
    return [day for day in (first + timedelta(n) for n in range(last.day)) if day.weekday() < 5]

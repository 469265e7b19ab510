"""BoondManager's side: what is asked of it (`Lookup`), and what it has (`Snapshot`)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

FREE_DAYS = "free days"  # among a delivery's special terms


@dataclass(frozen=True)
class Lookup:
    """`project_id` is set once the name is settled, and `resource_id` to read one worker again."""

    project: str
    period: str
    project_id: str = ""
    resource_id: str = ""
    other_periods: Sequence[str] = ()


@dataclass(frozen=True)
class Assignment:
    """A BoondManager delivery: one worker on one project at one selling price. It holds no internal cost."""

    delivery_id: str
    start: date | None = None
    end: date | None = None
    price: Decimal | None = None
    special_terms: tuple[str, ...] = ()

    def overlaps(self, first: date, last: date) -> bool:
        return (self.start or first) <= last and first <= (self.end or last)


@dataclass(frozen=True)
class Timesheet:
    timesheet_id: str
    state: str
    units_per_day: Decimal | None = Decimal(1)


@dataclass(frozen=True)
class Entry:
    day: date
    duration: Decimal
    timesheet_id: str
    delivery_id: str = ""


@dataclass
class Consultant:
    """A worker as BoondManager has them, on one project in one month. The call chains fill it in."""

    resource_id: str
    name: str = ""
    reference: str = ""
    emails: list[str] = field(default_factory=list)
    assignments: dict[str, Assignment] = field(default_factory=dict)
    timesheets: dict[str, Timesheet] = field(default_factory=dict)
    production: list[Entry] = field(default_factory=list)
    leave: list[Entry] = field(default_factory=list)
    has_exceptional_time: bool = False
    error: str = ""
    other_months: list["Consultant"] = field(default_factory=list)  # where a statement's weeks reach them

    @property
    def label(self) -> str:
        return self.name or f"Resource {self.resource_id}"


@dataclass(frozen=True)
class Project:
    project_id: str
    name: str
    state: int | None = None
    mode: int | None = None
    currency: str = ""
    company_id: str = ""
    company: str = ""
    contact_id: str = ""
    contact_email: str = ""
    exchange_rate: Decimal | None = None


@dataclass(frozen=True)
class Snapshot:
    """Without a `project`, either `error` says why or the name fits none or several of the `candidates`."""

    project: Project | None = None
    consultants: Sequence[Consultant] = ()
    candidates: Mapping[str, str] = field(default_factory=dict)
    error: str = ""
    remarks: Sequence[str] = ()
    is_partial: bool = False  # a temporary fault hid some addresses or leave

"""The client's side (`Statement`), and the verdicts on it. BoondManager's side is in `boond`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum

from recon_dagster.casebook.answers import Answers
from recon_dagster.casebook.questions import Question
from recon_dagster.core.canonical import digest, slug
from recon_dagster.core.money import ZERO, sum_of
from recon_dagster.formats.months import period_of
from recon_dagster.workers.models.boond import Consultant, Project
from recon_dagster.workers.models.names import spelling

NAME = "workers"
UNAPPROVED, IGNORE = "unapproved", "ignore"
_IGNORED = {IGNORE: "The row does not count."}
# By field: what a statement's value can mean, the likeliest first.
MEANINGS = {
    "status": {
        UNAPPROVED: "The client has yet to approve the row, so its worker gets a case.",
        "approved": "The client has approved the row, and it is to be invoiced.",
        **_IGNORED,
    },
    "earning_code": {"worked": "The row is time worked, at its rate.", **_IGNORED},
}
SUBJECT = "Subject: "  # marks an e-mail's subject among the unread lines
PROJECT_LINK = "project_link"  # the kind of answer that ties a name to a project
SAME_PROJECT = "same_project"  # the identity of the case in which a person confirms such a link
FIGURES = ("client_days", "boondmanager_days", "client_cost", "boondmanager_cost")
AMOUNTS, TEXTS = "amounts", "texts"  # what an unused column holds


class Status(StrEnum):
    MATCHED = "matched"
    DAYS_MISMATCH = "days_mismatch"
    COST_MISMATCH = "cost_mismatch"
    FULL_MISMATCH = "full_mismatch"
    UNMATCHED = "unmatched"
    FAILED = "failed"


MISMATCHES = (Status.DAYS_MISMATCH, Status.COST_MISMATCH, Status.FULL_MISMATCH)


class Band(StrEnum):
    MATCHED = "matched"
    MINOR = "minor"
    MAJOR = "major"
    FAILED = "failed"


class Party(StrEnum):
    WORKER = "worker"
    CLIENT = "client"


class Side(StrEnum):
    CLIENT = "client"
    BOONDMANAGER = "boondmanager"


class ProjectStatus(StrEnum):
    PASSED = "passed"
    AWAITING_CLARIFICATION = "awaiting_clarification"
    HALTED = "halted"
    ACCEPTED = "accepted"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"  # a later statement spells the same project's name another way


class Recommendation(StrEnum):
    AUTO_APPROVE = "auto_approve"
    PROCEED_WITH_CAUTION = "proceed_with_caution"
    HUMAN_REVIEW = "human_review"
    MANUAL_RECONCILIATION = "manual_reconciliation"


class LinkKind(StrEnum):
    PROJECT = "project"
    WORKER = "worker"
    ADDRESS = "address"


class BillingEvent(StrEnum):
    HANDED_OVER = "handed_over"
    WITHDRAWN = "withdrawn"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Week:
    """The days that the client states for a week, or for another span of days."""

    first: date
    last: date
    days: Decimal

    def holds(self, day: date) -> bool:
        return self.first <= day <= self.last


@dataclass(frozen=True)
class Unknown:
    """A column that nothing lists (`kind` is `AMOUNTS` or `TEXTS`), or such a value of the field `kind`."""

    kind: str
    name: str
    row_count: int
    cash: Decimal
    example: str
    rows: Sequence[tuple[int, str]]  # the first few, each with its text


@dataclass(frozen=True)
class Claim:
    """What the client says of one worker. `problem` says why a figure is missing."""

    name: str
    days: Decimal | None
    cost: Decimal | None
    currency: str = ""
    worker_id: str = ""
    resource_id: str = ""
    email: str = ""
    problem: str = ""
    source_rows: Sequence[int] = ()
    source_text: str | None = None
    weeks: Sequence[Week] = ()
    unapproved: Sequence[str] = ()  # the statuses of its rows that the client has not approved


@dataclass(frozen=True)
class Statement:
    """One project in one month."""

    project: str
    period: str
    claims: Sequence[Claim]
    remarks: Sequence[str] = ()
    read_by_model: bool = False
    doubts: Sequence[str] = ()  # text that is not known to be harmless
    source: str = ""  # its sender or layout, for which answers are remembered
    unknowns: Sequence[Unknown] = ()
    delivery_id: int = 0  # once it is stored

    @property
    def needs_reading(self) -> bool:
        return self.read_by_model or bool(self.doubts or self.unknowns)

    @property
    def other_periods(self) -> list[str]:
        """The months that its weeks reach into."""
        ends = (day for claim in self.claims for week in claim.weeks for day in (week.first, week.last))
        return sorted(set(map(period_of, ends)) - {self.period})

    @property
    def partition_key(self) -> str:
        name = spelling(self.project)
        readable = f"{self.period}_{name.replace(' ', '-')}"
        return readable if slug(readable) == readable else slug(f"{self.period} {name}")


@dataclass(frozen=True)
class Issue:
    """`side` names whose data is at fault, if either's is."""

    kind: str
    detail: str
    side: Side | None = None


@dataclass(frozen=True)
class Pattern:
    kind: str
    detail: str
    workers: Sequence[str]


@dataclass(frozen=True)
class WorkerResult:
    worker_key: str
    name: str
    status: Status
    client_days: Decimal | None
    boondmanager_days: Decimal | None
    client_cost: Decimal | None
    boondmanager_cost: Decimal | None
    confidence: Decimal
    band: Band
    issues: Sequence[Issue]
    notify: Sequence[Party]
    client_quality: Decimal
    boondmanager_quality: Decimal
    error: str
    claims: Sequence[Claim]
    consultant: Consultant | None
    suggestions: Mapping[str, str]

    @property
    def difference(self) -> Decimal | None:
        """The client's cost less BoondManager's. A worker on one roster differs by their whole cost."""
        if self.status == Status.UNMATCHED:
            return (self.client_cost or ZERO) - (self.boondmanager_cost or ZERO)
        if self.client_cost is None or self.boondmanager_cost is None:
            return None
        return self.client_cost - self.boondmanager_cost

    @property
    def figures(self) -> dict[str, Decimal | None]:
        return {name: getattr(self, name) for name in FIGURES}


@dataclass(frozen=True)
class MasterList:
    """Every worker on the statement or in BoondManager, once."""

    workers: Sequence[WorkerResult]
    name_remarks: Sequence[str]
    dropped_workers: Sequence[str]


@dataclass(frozen=True)
class ProjectResult:
    """The rules' verdict, before anyone's decisions. `problem` says why the project as a whole is stuck."""

    statement: Statement
    project: Project | None
    workers: Sequence[WorkerResult]
    status: ProjectStatus
    confidence: Decimal
    currency: str
    patterns: Sequence[Pattern]
    issues: Sequence[Issue]
    dropped_workers: Sequence[str]
    problem: str
    suggestions: Mapping[str, str]
    questions: Sequence[Question]
    reservations: Sequence[Issue]  # why a person must accept the project, even if all of its figures agree

    @property
    def name(self) -> str:
        return self.project.name if self.project else self.statement.project

    @property
    def label(self) -> str:
        return f"{self.name}, {self.statement.period}"

    @property
    def counts(self) -> dict[str, int]:
        return {status.value: sum(w.status == status for w in self.workers) for status in Status}

    @property
    def totals(self) -> dict[str, Decimal]:
        names = (*FIGURES, "difference")
        return {name: sum_of(getattr(w, name) for w in self.workers) for name in names}

    @property
    def quality(self) -> dict[str, Decimal]:
        names = ("client_quality", "boondmanager_quality")
        return {
            n: round(sum((getattr(w, n) for w in self.workers), ZERO) / len(self.workers), 4) for n in names
        }

    @property
    def figures_digest(self) -> str:
        """Changes with anything that would change the invoice."""
        workers = {w.worker_key: w.figures for w in self.workers if any(w.figures.values())}
        return digest(self.project and (self.project.project_id, self.project.currency), workers)


@dataclass(frozen=True)
class Remembered:
    """What people have answered for one project."""

    aliases: Mapping[str, str] = field(default_factory=dict)  # a claim's key to a resource id
    addresses: Mapping[str, str] = field(default_factory=dict)  # by resource id, or "client"
    # By worker key and the digest of the figures that were corrected.
    corrections: Mapping[tuple[str, str], tuple[Decimal, Decimal]] = field(default_factory=dict)
    answers: Answers = field(default_factory=Answers)
    is_linked: bool = False  # a person said which project it is
    # Set for a month in `worker_settled_months`: the unread text that a person had to accept then.
    settled_with: Sequence[str] | None = None

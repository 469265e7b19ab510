"""The [workers] section of recon.toml."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from recon_dagster.casebook.settings import CurrencyCode
from recon_dagster.core.settings import Section
from recon_dagster.workers.models.names import project_key

Language = Literal["en", "fr"]
Hours = Annotated[Decimal, Field(gt=0, le=24)]
ColumnName = Literal[
    "project", "period", "worker", "last_name", "first_name", "worker_id", "resource_id", "email", "date",
    "days", "hours", "cost", "daily_rate", "hourly_rate", "rate", "currency", "status", "timesheet",
    "revision",
]  # fmt: skip


class ProjectSettings(Section):
    client_email: str | None = None
    language: Language | None = None
    hours_per_day: Hours | None = None


class WorkersSettings(Section):
    currency: CurrencyCode = "EUR"
    """The currency of a statement that names none."""
    language: Language = "en"
    """The language of messages: "en" or "fr"."""
    notify_client_on_full_mismatch: bool = False
    """Whether the client is written to as well as the worker when both days and cost differ."""
    hours_per_day: Hours | None = Field(None, examples=[7])
    """The hours in a day, for a statement in hours. Without it, daily rows must show it themselves."""
    ignored_statuses: tuple[str, ...] = (
        "draft", "rejected", "revoked", "cancelled", "canceled", "brouillon", "rejeté", "refusé", "annulé",
    )  # fmt: skip
    """Rows whose status starts with one of these do not count. Unknown words beside it raise a question."""
    columns: dict[ColumnName, tuple[str, ...]] = Field({}, examples=[{"days": ["Unités d'œuvre"]}])
    """Further headings for a statement's columns. They are tried before the built-in ones."""
    projects: dict[str, ProjectSettings] = Field(
        {}, examples=[{"Refonte Portail": {"client_email": "billing@client.example", "language": "fr"}}]
    )
    """Exceptions for a project, by its name: client_email (in place of BoondManager's contact), language
    and hours_per_day."""
    duration_unit: Literal["days", "work_units"] | None = Field(None, examples=["work_units"])
    """What a duration means on a BoondManager timesheet that is kept in hours: "days" or "work_units".
    Without it, such a worker fails."""
    active_project_states: tuple[int, ...] = (1,)
    """The ids of the project states that count as active in your tenant."""
    watch_days: int = Field(14, ge=0)
    """For how many days after hand-over the daily refresh still reads a project, to notice a change."""
    timeout_seconds: float = Field(30, gt=0)
    """How long to wait for one answer from BoondManager."""
    retry_seconds: float = Field(0.5, ge=0)
    """The first pause before a call is tried again. It doubles each time."""

    def for_project(self, *names: str) -> ProjectSettings:
        """A project's exceptions, under the client's name for it or BoondManager's."""
        keys = set(map(project_key, names))
        found = (own for name, own in self.projects.items() if project_key(name) in keys)
        return next(found, ProjectSettings())

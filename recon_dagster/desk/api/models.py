"""What the API takes and gives. Money is a decimal string, dates are ISO, and times are UTC."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from recon_dagster.casebook.models import CaseState, Severity
from recon_dagster.desk.work.uploads import Progress
from recon_dagster.engine.bench import Money


class Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True)


class Refusal(Model):
    detail: str
    """What is wrong, and the cure."""


class Case(Model):
    id: str
    """The same on every run."""
    workflow: str
    partition_key: str
    subject: str
    kind: str
    severity: Severity
    state: CaseState
    summary: str
    cash: Money | None
    """The cash at stake, without sign."""
    currency: str | None
    owner: str | None
    age_days: int
    due_on: date
    revision: int
    """Goes up when the state or the figures change."""
    source: str
    """Whose figures these are; empty if no one sender's."""
    cause: str
    put_off_until: date | None
    action: str | None
    """That of the decision which stands or awaits confirming, such as `write_off`."""
    rule: str | None
    """The name of the standing rule that accepted it."""


class CaseList(Model):
    cases: list[Case]
    total: int
    """How many match, on all pages."""


class CaseStory(Case):
    """A case as `recon cases ID --json` prints it."""

    model_config = ConfigDict(extra="allow")

    figures: dict[str, Any]
    """What a decision binds to."""
    actions: list[str]
    """What can be decided now."""
    choices: dict[str, str]
    """For a question: each value that `answer` takes, with its meaning, the likeliest first."""
    sources: list[dict[str, Any]]
    """The delivered rows behind it."""
    history: list[dict[str, Any]]
    decisions: list[dict[str, Any]]
    comments: list[dict[str, Any]]
    messages: list[dict[str, Any]]
    attachments: list[dict[str, Any]]
    write_offs: list[dict[str, Any]]


class Decision(Model):
    model_config = ConfigDict(extra="forbid")

    action: str
    """One of the case's `actions`."""
    reason: str = ""
    """Why. For `comment`, the comment."""
    value: str = ""
    """For actions that take one. For `assign`, the owner, and for `put_off`, the date."""
    reason_code: str = ""
    """One of `GET /api/reason-codes`."""
    revision: int | None = None
    """The case's revision as you saw it. If it has changed since, the answer is 409."""


class Answer(Model):
    id: str
    workflow: str
    source: str
    """The sender that it holds for."""
    kind: str
    thing: str
    """What was asked about; `*` for everything of its kind."""
    parts: list[str]
    """What it covers, where the question listed several things."""
    answer: str
    text: str
    """The question in words."""
    answered_by: str


class UploadedFile(Model):
    folder: str
    file_name: str
    state: Literal["waiting", "loaded", "refused", "duplicate", "withdrawn", "reply"]
    note: str
    """Why it was refused or ignored."""
    delivery_id: int | None


class Result(Model):
    partition_key: str
    label: str
    pending: bool
    """While true, the other fields show the previous result."""
    verdict: str | None
    compared: int
    matched: int
    open_cases: int


class Upload(Model):
    id: str
    workflow: str
    state: Progress
    """Ask again until it is `done`."""
    uploaded_by: str
    uploaded_at: datetime
    files: list[UploadedFile]
    results: list[Result]
    """One for each partition that the files bear on."""

"""What a workflow hands to the casebook (`Finding`), and what the casebook makes of it (`Case`)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import Any

from recon_dagster.core import clock
from recon_dagster.core.canonical import digest


class Severity(StrEnum):
    MAJOR = "major"
    MODERATE = "moderate"
    MINOR = "minor"


class CaseState(StrEnum):
    OPEN = "open"
    AWAITING_CONFIRMATION = "awaiting_confirmation"
    ACCEPTED = "accepted"
    DECIDED = "decided"  # by one of the workflow's own actions
    CLOSED = "closed"  # the finding is gone


OPEN_STATES = (CaseState.OPEN, CaseState.AWAITING_CONFIRMATION)
ACCEPT, WRITE_OFF = "accept", "write_off"
ACCEPTING = (ACCEPT, WRITE_OFF)  # the actions after which the difference may stand


class DecisionState(StrEnum):
    PROPOSED = "proposed"
    STANDING = "standing"
    DONE = "done"  # carried out, and the case stayed open
    LAPSED = "lapsed"
    REVOKED = "revoked"


class RuleState(StrEnum):
    PROPOSED = "proposed"
    STANDING = "standing"
    ENDED = "ended"


class LineState(StrEnum):
    DUE = "due"
    EXPORTED = "exported"
    KEPT = "kept"  # exported, and still right although its decision has lapsed


class MessageState(StrEnum):
    HELD = "held"
    QUEUED = "queued"
    SENDING = "sending"
    SENT = "sent"
    WRITTEN = "written"
    UNCERTAIN = "uncertain"
    FAILED = "failed"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True, slots=True)
class Source:
    """Where a figure came from. Without `text`, the row is looked up in the archived table when shown."""

    delivery_id: int
    row: int
    text: str | None = None


@dataclass(frozen=True)
class Draft:
    """A message about a finding. One is sent per case, figures and recipient, or per `once_per` if given."""

    recipient: str
    subject: str
    body: str
    once_per: str | None = None
    needs_approval: bool = False


@dataclass(frozen=True)
class Finding:
    """A difference or fault that a person must look at. It becomes a case.

    `identity` is the same for the same fault on every run, and unique in its partition. A decision binds to
    `figures`, so they hold all that a person decides on, and nothing that changes when the same data is
    delivered again. `actions` maps each action on offer to its suggested values and their labels.

    `difference` is the cash with its sign, theirs less ours. Give it only where that amount is all that is
    wrong: it lets a standing rule for this `source` and `cause` accept the case with nobody looking.
    """

    identity: str
    kind: str
    subject: str
    severity: Severity
    summary: str
    figures: Mapping[str, Any]
    cash: Decimal | None = None
    currency: str | None = None
    sources: Sequence[Source] = ()
    detail: Mapping[str, Any] = field(default_factory=dict)
    actions: Mapping[str, Mapping[str, str]] = field(default_factory=lambda: {ACCEPT: {}})
    messages: Sequence[Draft] = ()
    opens_on: date | None = None
    source: str = ""  # whose figures these are, such as a custodian, an account or a customer
    cause: str = ""  # if more is known than the kind
    difference: Decimal | None = None

    @cached_property
    def figures_digest(self) -> str:
        return digest(self.figures, self.cash, self.currency)


@dataclass(frozen=True)
class Case:
    case_id: str
    workflow: str
    partition_key: str
    identity: str
    kind: str
    subject: str
    severity: str
    state: str
    summary: str
    cash: Decimal | None
    currency: str | None
    owner: str | None
    opened_at: datetime
    due_on: date
    closed_at: datetime | None
    revision: int
    decision_id: int | None
    figures_digest: str
    figures: dict[str, Any]
    detail: dict[str, Any]
    sources: list[dict[str, Any]]
    actions: dict[str, dict[str, str]]
    source: str
    cause: str
    difference: Decimal | None
    put_off_until: date | None

    @property
    def is_put_off(self) -> bool:
        return self.put_off_until is not None and self.put_off_until > clock.today()

    @property
    def direction(self) -> int | None:
        return int(self.difference.compare(0)) if self.difference else None

    @property
    def age_days(self) -> int:
        return ((self.closed_at or clock.now()) - self.opened_at).days


@dataclass(frozen=True)
class Decision:
    decision_id: int
    case_id: str
    action: str
    value: str
    reason: str
    decided_by: str
    decided_at: datetime
    confirmed_by: str | None
    figures_digest: str
    state: str
    reason_code: str | None = None
    rule_id: int | None = None
    cash_at_stake: Decimal | None = None

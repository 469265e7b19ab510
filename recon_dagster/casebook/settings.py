from datetime import time
from decimal import Decimal
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from recon_dagster.core.currencies import is_currency
from recon_dagster.core.settings import Section


def _known_currency(code: str) -> str:
    if not is_currency(code):
        raise ValueError(f"{code!r} is not a currency. Write its ISO code in capitals.")
    return code


CurrencyCode = Annotated[str, AfterValidator(_known_currency)]
Code = Annotated[
    str, Field(coerce_numbers_to_str=True), StringConstraints(strip_whitespace=True, min_length=1)
]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


class DueDays(Section):
    major: int = Field(1, ge=0)
    """Days that a major case may stay open."""
    moderate: int = Field(3, ge=0)
    """Days that a moderate case may stay open."""
    minor: int = Field(10, ge=0)
    """Days that a minor case may stay open."""


class SecondPerson(Section):
    above: Decimal = Field(ge=0)
    currency: CurrencyCode
    rates: dict[CurrencyCode, Annotated[Decimal, Field(gt=0)]] = Field({})

    @property
    def all_rates(self) -> dict[str, Decimal]:
        return {**self.rates, self.currency: Decimal(1)}


class ExpectedDelivery(Section):
    folder: str
    by: time
    pattern: str = "*"
    days: tuple[Weekday, ...] = Field(("mon", "tue", "wed", "thu", "fri"), min_length=1)
    timezone: ZoneInfo | None = None


class WriteOffAccounts(Section):
    workflow: str
    source: str | None = None
    currency: CurrencyCode | None = None
    account: Code
    loss: Code
    gain: Code
    is_liability: bool = False

    @model_validator(mode="after")
    def _moves_something(self) -> Self:
        if self.account in (self.loss, self.gain):
            raise ValueError("loss and gain must differ from account, or a write-off would book nothing.")
        return self


class CasebookSettings(Section):
    owners: dict[str, str] = Field({}, examples=[{"dividends": "income-team"}])
    """Who owns a workflow's new cases."""
    second_person: SecondPerson | None = Field(
        None, examples=[{"above": 10000, "currency": "USD", "rates": {"CHF": 1.2}}]
    )
    """Above this much cash a different person must confirm a decision. A rate is the worth of one unit of
    another currency in this one; cash in a currency without a rate always needs confirming."""
    expected: tuple[ExpectedDelivery, ...] = Field(
        (), examples=[[{"folder": "dividends/custody", "by": "09:00", "timezone": "Europe/Oslo"}]]
    )
    """Deliveries that open a case if they have not come by their hour. Optional keys: pattern (of the file
    name), days (Monday to Friday) and timezone (the machine's)."""
    reason_codes: dict[Code, str] = Field({}, examples=[{"FEE": "Bank or custody fee", "RND": "Rounding"}])
    """The codes that a decision may take besides its reason, each with its meaning."""
    require_reason_code: bool = False
    """Whether each decision that needs a reason also needs one of those codes."""
    max_attachment_mb: int = Field(20, ge=1)
    """The largest file that can be attached to a case."""
    write_off_accounts: tuple[WriteOffAccounts, ...] = Field(
        (), examples=[[{"workflow": "dividends", "account": "1450", "loss": "6850", "gain": "4850"}]]
    )
    """The account that holds a difference, and those for a loss and a gain. The first entry that fits a case
    counts. Optional keys: source, currency, and is_liability (a positive amount is one that you owe)."""
    keep_backups: int = Field(14, ge=1)
    """How many dated snapshots to keep."""
    due_days: DueDays = Field(default_factory=DueDays)

    @model_validator(mode="after")
    def _has_codes_to_require(self) -> Self:
        if self.require_reason_code and not self.reason_codes:
            raise ValueError("require_reason_code needs reason_codes.")
        return self

    def accounts_for(self, workflow: str, source: str, currency: str | None) -> WriteOffAccounts | None:
        fitting = (
            own
            for own in self.write_off_accounts
            if own.workflow == workflow and own.source in (None, source) and own.currency in (None, currency)
        )
        return next(fitting, None)


class OAuthSettings(Section):
    token_url: str = Field(pattern=r"^https://[^@\s]+$")
    client_id: str = Field(min_length=1)
    grant: Literal["client_credentials", "refresh_token"]
    scope: str = ""


class MailSettings(Section):
    sender: str = Field("recon@localhost.invalid", pattern=r"^[^@\s<>]+@[A-Za-z0-9.-]+$")
    """The address that messages come from."""
    hold: bool = False
    """Whether every message waits for a person's approval."""
    host: str | None = Field(None, examples=["smtp.example.com"])
    """The SMTP server. Without one, messages are written to outbox/. The login comes from RECON_SMTP_USER
    and RECON_SMTP_PASSWORD."""
    port: int = Field(587, ge=1, le=65535)
    """The server's port."""
    security: Literal["starttls", "tls"] = "starttls"
    """How the connection is encrypted: "starttls" or "tls". The certificate is always verified."""
    oauth: OAuthSettings | None = Field(
        None,
        examples=[
            {"token_url": "https://login.example.com/token", "client_id": "ID", "grant": "client_credentials"}
        ],
    )
    """Log in with an OAuth token instead of a password. The grant is "client_credentials" or "refresh_token",
    and scope is an optional key. Secrets come from RECON_SMTP_CLIENT_SECRET and RECON_SMTP_REFRESH_TOKEN."""
    ca_file: str | None = Field(None, examples=["company-ca.pem"])
    """A certificate authority to trust instead of the system's."""
    timeout_seconds: float = Field(30, gt=0)
    """How long to wait for the server."""
    retry_seconds: float = Field(1, ge=0)
    """The first pause between three tries at a message. After those it waits for a later run."""

from decimal import Decimal
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from recon_dagster.casebook.settings import CurrencyCode
from recon_dagster.core.settings import Section
from recon_dagster.intake.calendars import ChosenCalendars


class Mode(StrEnum):
    RESTATE = "restate"
    INCREMENTAL = "incremental"
    SNAPSHOT = "snapshot"


class DividendSettings(Section):
    tolerance: Decimal = Field(Decimal("0.01"), ge=0)
    """Amounts that differ by this much or more are a break."""
    tolerances: dict[CurrencyCode, Annotated[Decimal, Field(ge=0)]] = Field({}, examples=[{"JPY": 1}])
    """The tolerance for single currencies."""
    minor_business_days: int = Field(1, ge=0)
    """Dates at most this many business days apart are a minor break."""
    grace_business_days: int = Field(1, ge=0)
    """A leg that only the books have opens no case until this long after its payment date."""
    calendars: ChosenCalendars = Field({}, examples=[{"USD": "XNYS", "KY": "HK"}])
    """The calendar of business days for a currency, or for an ISIN's country, instead of the usual one."""
    books_mode: Mode = Mode.RESTATE
    """What a books file does to earlier ones: "restate", "incremental" or "snapshot"."""
    custody_mode: Mode = Mode.RESTATE
    """The same for custody files. A profile sets it for one custodian."""
    auto_approve_corrections: bool = False
    """Whether proposed corrections are approved without a person."""
    notify: str | None = Field(None, examples=["income@example.com"])
    """An address that is told of each major or moderate case."""

    def tolerance_for(self, currency: str | None) -> Decimal:
        return self.tolerances.get(currency or "", self.tolerance)

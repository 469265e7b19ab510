"""The section [dividends] of recon.toml."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

from recon_dagster.casebook.settings import CurrencyCode
from recon_dagster.core.calendars import ChosenCalendars
from recon_dagster.core.settings import Section
from recon_dagster.dividends.models import Mode


class DividendSettings(Section):
    tolerance: Decimal = Field(Decimal("0.01"), ge=0)
    """Amounts that differ by this much or more are a break."""
    tolerances: dict[CurrencyCode, Annotated[Decimal, Field(ge=0)]] = Field({}, examples=[{"JPY": 1}])
    """The tolerance for single currencies."""
    minor_business_days: int = Field(1, ge=0)
    """Dates at most this many business days apart are a minor break."""
    grace_business_days: int = Field(1, ge=0)
    """A leg that only one side has opens no case until this long after its payment date."""
    calendars: ChosenCalendars = Field({}, examples=[{"USD": "XNYS", "KY": "HK"}])
    """The calendar of business days for a currency, or for an ISIN's country, instead of the usual one."""
    match_business_days: int = Field(10, ge=0)
    """A custody row without our event key belongs to a leg whose date is at most this many weekdays away."""
    books_mode: Mode | None = Field(None, examples=["restate"])
    """What a books file does to earlier ones: "restate", "incremental" or "snapshot". Without a mode, recon
    works it out from references and repeated rows, and asks where they leave it open."""
    custody_mode: Mode | None = Field(None, examples=["restate"])
    """The same for custody files. A profile sets it for one custodian."""
    auto_approve_corrections: bool = False
    """Whether proposed corrections are approved without a person."""
    notify: str | None = Field(None, examples=["income@example.com"])
    """An address that is told of each major or moderate case."""

    def tolerance_for(self, currency: str | None) -> Decimal:
        return self.tolerances.get(currency or "", self.tolerance)

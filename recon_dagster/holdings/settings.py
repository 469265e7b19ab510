from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, model_validator

from recon_dagster.core.settings import Section


class MagnitudeSettings(Section):
    private_1y_multiple: Decimal = Field(Decimal("1.5"), gt=0)
    """The highest plausible value over cost for a private asset held for up to a year."""
    private_3y_multiple: Decimal = Field(Decimal(2), gt=0)
    """The same, for up to three years."""
    private_5y_multiple: Decimal = Field(Decimal(3), gt=0)
    """The same, for up to five years."""
    private_later_multiple: Decimal = Field(Decimal(5), gt=0)
    """The same, for longer."""
    equity_fund_pct: Decimal = Field(Decimal(60), ge=0)
    """The highest plausible first-year gain of an equity fund. It compounds for each further year begun."""
    bond_pct: Decimal = Field(Decimal(35), ge=0)
    """The same, for a bond or a bond fund."""
    cash_pct: Decimal = Field(Decimal(15), ge=0)
    """The same, for cash."""
    stock_pct: Decimal = Field(Decimal(200), ge=0)
    """The same, for one stock, a crypto asset, or a position of unknown type."""
    option_multiple: Decimal = Field(Decimal(50), gt=0)
    """The highest plausible value over cost for an option or a warrant."""
    any_multiple: Decimal = Field(Decimal(1000), gt=0)
    """The same for anything else, however long it was held, and where that is unknown."""
    loss_pct: Decimal = Field(Decimal(90), ge=0, le=100)
    """The highest plausible first-year loss of a stock, crypto or private asset. Others lose as they gain."""
    change_pct: Decimal = Field(Decimal(20), ge=0)
    """Prices or transactions must explain a larger change in a household since its last delivery."""


class AggregationSettings(Section):
    tolerance_points: Decimal = Field(Decimal(1), ge=0)
    """How many percentage points a return may differ from the weighted return of its parts."""
    driver_share_pct: Decimal = Field(Decimal(80), gt=0)
    """A position drives a return if it supplies this much of it."""
    driver_lead_points: Decimal = Field(Decimal(25), ge=0)
    """Its own must also be this many points from the rest's; twice that, if it is over half the value."""
    unit: Literal["percent", "fraction"] | None = Field(None, examples=["percent"])
    """What returns without a % sign are: "percent" (5.2) or "fraction" (0.052). Unset, their size decides."""


class ReconciliationSettings(Section):
    flag_above_pct: Decimal = Field(Decimal("0.05"), ge=0)
    """A larger gap between the holdings and their reported value is flagged."""
    block_from_pct: Decimal = Field(Decimal("0.5"), gt=0)
    """A gap of this much of the household's value blocks it."""
    undated_value_hours: int = Field(24, ge=0)
    """A reported value without a date is not compared with positions that arrive this much later."""
    price_tolerance_pct: Decimal = Field(Decimal("0.1"), ge=0)
    """How far a value may be from quantity times price, beyond the rounding of the figures shown."""
    bond_price_tolerance_pct: Decimal = Field(Decimal(1), ge=0)
    """The same for a bond, which is often valued at another price than its last."""

    @model_validator(mode="after")
    def _flags_before_it_blocks(self) -> Self:
        if self.flag_above_pct > self.block_from_pct:
            raise ValueError("flag_above_pct must not be above block_from_pct")
        return self


class CompletenessSettings(Section):
    block_untagged_from_pct: Decimal = Field(Decimal("0.5"), gt=0)
    """The household is blocked when this much of its value has no sleeve."""


class StalenessSettings(Section):
    listed_trading_days: int = Field(3, ge=0)
    """How far a listed asset's mark may lag the household's newest."""
    bond_trading_days: int = Field(5, ge=0)
    """The same, for a bond."""
    private_days: int = Field(100, ge=0)
    """The same, for a private asset, in calendar days."""
    market: str = Field("US", pattern="^[A-Z]{2}$")
    """The country whose main exchange's holidays are not trading days."""


class HoldingsSettings(Section):
    currency: str = Field("USD", pattern="^[A-Z]{3}$")
    """The currency of a file that states none."""
    magnitude: MagnitudeSettings = Field(default_factory=MagnitudeSettings)
    aggregation: AggregationSettings = Field(default_factory=AggregationSettings)
    reconciliation: ReconciliationSettings = Field(default_factory=ReconciliationSettings)
    completeness: CompletenessSettings = Field(default_factory=CompletenessSettings)
    staleness: StalenessSettings = Field(default_factory=StalenessSettings)

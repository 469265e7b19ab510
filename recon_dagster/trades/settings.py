"""The [trades] section of recon.toml, and the names of the reference files."""

from decimal import Decimal

from pydantic import Field

from recon_dagster.core.settings import Section


class TradesSettings(Section):
    pv_tolerance: Decimal = Field(Decimal("0.01"), ge=0)
    """A PV may differ from the booked one by this much, in its own currency."""
    own_names: tuple[str, ...] = Field((), examples=[["Example Bank plc"]])
    """Your own legal entities, which are never taken for the counterparty."""


# In reference/, as CSV or as a workbook.
COUNTERPARTIES_FILE = "counterparties.*"
BOOKED_FILE = "booked_trades.*"
PROFILES = "trades/*.toml"  # for the booked trades

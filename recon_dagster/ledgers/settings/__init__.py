"""The [ledgers] section of recon.toml. Each reconciliation's own settings are in its `definition`."""

from pydantic import Field, PositiveInt

from recon_dagster.core.settings import Section


class LedgersSettings(Section):
    age_bands: tuple[PositiveInt, ...] = Field((7, 30, 60, 90), min_length=1)
    """The statement groups open items by age. Each number is the last day of a group."""
    max_cases: int = Field(500, ge=1)
    """The most cases that one account's items may have at once. One further case stands for the rest."""

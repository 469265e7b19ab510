"""The [ledgers] section of recon.toml. Each reconciliation's own settings are in its definition."""

from recon_dagster.core.settings import Section


class LedgersSettings(Section):
    pass

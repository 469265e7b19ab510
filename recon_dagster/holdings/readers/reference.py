"""What holdings keeps in reference/: profiles, and the household of each account."""

from recon_dagster.core.errors import quoted
from recon_dagster.formats.tables.reading import read_table
from recon_dagster.holdings.models import match_key
from recon_dagster.holdings.readers.sheets.columns import field
from recon_dagster.workspace.home import Home

PROFILES = "holdings/*.toml"
HOUSEHOLDS = "holdings/households.csv"
HOUSEHOLDS_FIELDS = [field(name, like=name, required=True) for name in ("account", "household")]


def read_households(workspace: Home) -> dict[str, str]:
    """By the key of each account."""
    file = workspace.reference_file(HOUSEHOLDS)
    accounts: dict[str, str] = {}
    for record in read_table(file, HOUSEHOLDS_FIELDS).records if file else ():
        if not ((account := record.text("account")) and (household := record.text("household"))):
            raise record.error("it needs an account and a household")
        if match_key(accounts.setdefault(match_key(account), household)) != match_key(household):
            raise record.error(f"account {quoted(account)} is in two households", "Keep one.")
    return accounts

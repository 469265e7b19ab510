"""Any file of cash entries: a bank's statement, or a table."""

from recon_dagster.formats.bank import statement_reader
from recon_dagster.formats.files import InputFile
from recon_dagster.ledgers.models import Origin, Reading
from recon_dagster.ledgers.readers.cash_tables import read_cash_table
from recon_dagster.ledgers.settings.definition import CashProfile


def read_cash(file: InputFile, profile: CashProfile, origin: Origin) -> Reading:
    """Raises InputError unless the file can be read whole. The profile is for tables alone."""
    if read := statement_reader(file):
        return Reading(file.name, origin, read(file))
    return read_cash_table(file, profile, origin)

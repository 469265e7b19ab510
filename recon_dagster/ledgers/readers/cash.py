"""Any file of cash entries: a bank's statement, or a table."""

from dataclasses import replace

from recon_dagster.casebook.questions import Question, merged
from recon_dagster.core.memory import without_collection
from recon_dagster.engine.cases.table_questions import unused_columns_question
from recon_dagster.formats.bank import statement_reader
from recon_dagster.formats.bank.models import Entry, Status
from recon_dagster.formats.files import InputFile
from recon_dagster.ledgers.models import Origin, Reading
from recon_dagster.ledgers.readers import asking
from recon_dagster.ledgers.readers.cash_tables import read_cash_table
from recon_dagster.ledgers.readers.meanings import STATUSES, stated_meaning
from recon_dagster.ledgers.settings.definition import CashProfile


@without_collection()
def read_cash(file: InputFile, profile: CashProfile, origin: Origin) -> Reading:
    """Raises InputError unless the file can be read whole."""
    if not (read := statement_reader(file)):
        return read_cash_table(file, profile, origin)
    questions: list[Question | None] = []

    def explained(entry: Entry, currency: str) -> Entry:
        """A code that the format does not have means what the profile or an answer says."""
        if entry.unknown is None:
            return entry
        if (meaning := stated_meaning(profile, origin, *entry.unknown)) is None:
            questions.append(
                asking.meaning_question(origin, *entry.unknown, entry.row, entry.amount, currency)
            )
            return entry
        amount = -entry.amount if meaning == "debit" else entry.amount
        return replace(entry, amount=amount, status=STATUSES.get(meaning, Status.BOOKED), unknown=None)

    statements = [replace(s, entries=[explained(e, s.currency) for e in s.entries]) for s in read(file)]
    tags = dict.fromkeys(tag for s in statements for tag in s.unknown_tags if not profile.ignores_column(tag))
    questions.append(asking.under_side(origin, unused_columns_question(origin.source, tags, origin.answers)))
    return Reading(file.name, origin, statements, merged(filter(None, questions)))

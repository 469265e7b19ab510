"""The files of the master, as they are uploaded and mapped on the desk."""

from functools import partial

from recon_dagster.engine.cases.table_questions import given_meaning, unused_columns_question
from recon_dagster.engine.sources.contract import (
    Placement,
    Preview,
    Proof,
    ReferenceFile,
    Sources,
    first_rows,
    row_tally,
)
from recon_dagster.formats.settings import ReadingSettings
from recon_dagster.formats.tables.profiles import meaning_in
from recon_dagster.formats.tables.reading import Record
from recon_dagster.orders.models.codes import STATUSES
from recon_dagster.orders.models.master import code_key
from recon_dagster.orders.readers.master import check_tables
from recon_dagster.orders.readers.sheets import (
    FIELDS,
    PROFILE_FILES,
    MasterTables,
    is_master_file,
    profiles_in,
)
from recon_dagster.orders.rules.questions import STATUS_MEANINGS
from recon_dagster.orders.settings import OrdersSettings
from recon_dagster.orders.tables import NAME
from recon_dagster.workspace.home import Home

_FILES = {
    "items": ("Items", "What may be ordered, with each item's unit, price and limits."),
    "prices": ("Prices", "Prices by customer, quantity or date, which come before the items' own."),
    "ship_tos": ("Ship-tos", "Where each customer's orders may be sent."),
    "customers": ("Customers", "Each customer's e-mail address, terms and status."),
    "expected_lines": ("Expected lines", "The lines that a purchase order is known to need."),
}


def _place(name: str, workspace: Home) -> Placement:
    stems = (path.stem for path in workspace.reference.glob(PROFILE_FILES))
    stem = next((own for own in stems if code_key(own) == code_key(name)), name)
    meanings = {"status": STATUS_MEANINGS} if any(own.name == "status" for own in FIELDS[name]) else {}
    return Placement(f"{NAME}/{stem}.toml", profiles_in(workspace.reference).of(name), FIELDS[name], meanings)


def _check(name: str, workspace: Home) -> Preview:
    profiles, answers = profiles_in(workspace.reference), workspace.answers(NAME)
    tables = MasterTables(workspace.reference, workspace.settings(ReadingSettings), profiles)
    remarks = check_tables(tables, workspace.settings(OrdersSettings).currency)

    def statuses(record: Record) -> list[tuple[str, str, str | None]]:
        if not (status := record.text("status")):
            return []
        stated = given_meaning(profiles.of(name), answers, name, "status", status)
        return [("status", status, stated or meaning_in(STATUSES, status))]

    records = tables.sheets[name].records
    question = unused_columns_question(name, tables.unused_columns[name], answers)
    return Preview(
        [row_tally(statuses(record), None, None) for record in records],
        [question] if question else [],
        [Proof(remark, holds=None) for remark in remarks],
        first_rows([record.values for record in records], [field.name for field in FIELDS[name]]),
    )


def _reference_file(name: str, title: str, description: str) -> ReferenceFile:
    return ReferenceFile(
        name,
        title,
        description,
        FIELDS[name],
        f"{name}.*",
        partial(_check, name),
        partial(_place, name),
        partial(is_master_file, name),
        case_if_missing="no_master" if name == "items" else "",
    )


SOURCES = Sources(reference=tuple(_reference_file(name, *words) for name, words in _FILES.items()))

"""The counterparty table, or GLEIF's golden copy."""

import re
from collections.abc import Collection, Iterable

import duckdb

from recon_dagster.formats.files import InputFile
from recon_dagster.formats.tables.reading import Field, Record, read_table
from recon_dagster.trades.models import Entity
from recon_dagster.trades.rules.lookup import Directory, search_words
from recon_dagster.warehouse.tables import select

_OTHER_NAMES = [
    f"Entity.{kind}OtherEntityNames.{kind}OtherEntityName.{number}"
    for kind in ("", "Transliterated")
    for number in range(1, 6)
]
# Of the other names. A trading name is no legal name.
_LEGAL_NAMES = (
    "PREVIOUS_LEGAL_NAME",
    "ALTERNATIVE_LANGUAGE_LEGAL_NAME",
    "PREFERRED_ASCII_TRANSLITERATED_LEGAL_NAME",
    "AUTO_ASCII_TRANSLITERATED_LEGAL_NAME",
)
# The file keeps entities that have ceased or merged, and records that were issued in error.
_OPERATING = {
    "Registration.RegistrationStatus": ("ISSUED", "LAPSED", "PENDING_TRANSFER", "PENDING_ARCHIVAL"),
    "Entity.EntityStatus": ("ACTIVE", "NULL"),
}
ENTITY_FIELDS = (
    Field("legal_entity", synonyms=("LEI", "entity id", "entity code"), required=True),
    Field("name", synonyms=("Entity.LegalName", "legal name", "counterparty"), required=True),
    Field("former_names", synonyms=("former name", "previous names", "formerly")),
    *map(Field, (*_OPERATING, *_OTHER_NAMES, *(f"{name}.type" for name in _OTHER_NAMES))),
)


def load_directory(file: InputFile | None, names: Iterable[object]) -> Directory | None:
    return Directory(read_entities(file, {str(name) for name in names if name})) if file else None


def read_entities(file: InputFile, wanted: Collection[str]) -> list[Entity]:
    """Of a golden copy, which has millions of rows, only those that share a word with a `wanted` name."""
    if _is_golden_copy(file):  # it is scanned and not loaded, so its size needs no limit
        rows = _golden_copy_rows(file, wanted)
    else:
        rows = [_entity_row(record) for record in read_table(file, ENTITY_FIELDS).records]
    return [
        _entity(row)
        for row in rows
        if all(not row.get(status) or row[status] in fine for status, fine in _OPERATING.items())
    ]


def count_entities(file: InputFile) -> int:
    """Raises as a run would. Of a golden copy, one scan for a rare word shows that every row can be read."""
    entities = read_entities(file, ["Recon"])
    if not _is_golden_copy(file):
        return len(entities)
    with file.path.open("rb") as stream:
        return sum(1 for _ in stream) - 1


def _is_golden_copy(file: InputFile) -> bool:
    if not file.path.is_file():
        return False
    with file.path.open("rb") as stream:
        return stream.read(24) == b'"LEI","Entity.LegalName"'


def _entity_row(record: Record) -> dict[str, str | None]:
    if not (record.text("legal_entity") and record.text("name")):
        raise record.error("legal_entity or name is empty")
    return {name: record.text(name) for name in record.values}


def _entity(row: dict[str, str | None]) -> Entity:
    former = re.split(r"[;|\n]", row.get("former_names") or "")
    former += [row.get(name) or "" for name in _OTHER_NAMES if row.get(f"{name}.type") in _LEGAL_NAMES]
    names = tuple(name.strip() for name in former if name.strip())
    return Entity(row["legal_entity"] or "", row["name"] or "", names)


def _golden_copy_rows(file: InputFile, wanted: Collection[str]) -> list[dict[str, str | None]]:
    if not (words := sorted({word for name in wanted for word in search_words(name)})):
        return []
    query = r"""
        WITH golden_copy AS (
            SELECT LEI AS legal_entity, "Entity.LegalName" AS name,
                COLUMNS('^LEI$|OtherEntityName\.\d(\.type)?$|\.(Registration|Entity)Status$')
            FROM read_csv($path, all_varchar = true, header = true, delim = ',', quote = '"', escape = '"')
        )
        FROM golden_copy
        WHERE regexp_matches(
            concat(*COLUMNS('^name$|Name\.\d$'))
                .strip_accents().lower().replace('ß', 'ss').regexp_replace('[.''’]', '', 'g'),
            $words
        )
    """
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
            db.execute("SET enable_progress_bar = false")
            return select(db, query, {"path": str(file.path), "words": "|".join(words)})
    except duckdb.Error as error:
        problem = f"the golden copy cannot be read ({str(error).splitlines()[0]})"
        raise file.error(problem, cure="Download and unzip it again.") from error

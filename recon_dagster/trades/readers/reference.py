"""The counterparty table, or GLEIF's golden copy, and the booked trades."""

import re
from collections.abc import Collection
from dataclasses import replace

import duckdb

from recon_dagster.core.errors import quoted
from recon_dagster.intake.files import InputFile
from recon_dagster.intake.tables import Field, Record, read_table
from recon_dagster.trades.models import Booking, Entity, Key, Plain
from recon_dagster.trades.rules.lookup import search_words
from recon_dagster.trades.rules.typed import typed_value

_OTHER_NAMES = [f"Entity.OtherEntityNames.OtherEntityName.{number}" for number in range(1, 6)]
_STATUS = "Registration.RegistrationStatus"
_ENTITY_FIELDS = (
    Field("legal_entity", synonyms=("LEI", "entity id", "entity code"), required=True),
    Field("name", synonyms=("Entity.LegalName", "legal name", "counterparty"), required=True),
    Field("former_names", synonyms=("former name", "previous names", "formerly")),
    *map(Field, (_STATUS, *_OTHER_NAMES, *(f"{name}.type" for name in _OTHER_NAMES))),
)
_BOOKED_FIELDS = (
    Field("trade_id", synonyms=("murex id", "murex", "trade number", "id"), required=True),
    Field("counterparty", synonyms=("cpty", "client", "legal_entity"), required=True),
    Field("currency", synonyms=("ccy", "display_ccy"), required=True),
    Field("pv", "number", ("npv", "present value", "mtm"), required=True),
    Field("valuedate", "date", ("valuation date",), required=True),
    Field("breakclause", synonyms=("break",), required=True),
)


def read_entities(file: InputFile, wanted: Collection[str]) -> list[Entity]:
    """Of a golden copy, which has millions of rows, only those that share a word with a `wanted` name."""
    file.require_size()
    with file.path.open("rb") as stream:
        is_golden_copy = stream.read(24) == b'"LEI","Entity.LegalName"'
    if is_golden_copy:
        rows = _golden_copy_rows(file, wanted)
    else:
        rows = [_entity_row(record) for record in read_table(file, _ENTITY_FIELDS).records]
    # Such a record was issued in error, and would make the true one look ambiguous.
    return [_entity(row) for row in rows if row.get(_STATUS) not in ("DUPLICATE", "ANNULLED")]


def _entity_row(record: Record) -> dict[str, str | None]:
    if not (record.text("legal_entity") and record.text("name")):
        raise record.error("legal_entity or name is empty")
    return {name: record.text(name) for name in record.values}


def _entity(row: dict[str, str | None]) -> Entity:
    former = re.split(r"[;|\n]", row.get("former_names") or "")
    former += [
        row.get(name) or "" for name in _OTHER_NAMES if row.get(f"{name}.type") == "PREVIOUS_LEGAL_NAME"
    ]
    names = tuple(name.strip() for name in former if name.strip())
    return Entity(row["legal_entity"] or "", row["name"] or "", names)


def _golden_copy_rows(file: InputFile, wanted: Collection[str]) -> list[dict[str, str | None]]:
    if not (words := sorted({word for name in wanted for word in search_words(name)})):
        return []
    query = r"""
        WITH golden_copy AS (
            SELECT LEI AS legal_entity, "Entity.LegalName" AS name,
                COLUMNS('^LEI$|\.OtherEntityName\.\d(\.type)?$|\.RegistrationStatus$')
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
            result = db.execute(query, {"path": str(file.path), "words": "|".join(words)})
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
    except duckdb.Error as error:
        problem = f"the golden copy cannot be read ({str(error).splitlines()[0]})"
        raise file.error(problem, cure="Download and unzip it again.") from error


def read_bookings(file: InputFile) -> dict[int, list[Booking]]:
    """A trade may have a row for each value date."""
    # Dates in this workflow are day first, unless the file or the settings show otherwise.
    order = file.settings.date_order or "day-first"
    file = replace(file, settings=file.settings.model_copy(update={"date_order": order}))
    bookings: dict[int, list[Booking]] = {}
    for record in read_table(file, _BOOKED_FIELDS).records:
        booking = _booking(record)
        for other in bookings.setdefault(booking.trade_id, []):
            if (
                other.values[Key.VALUEDATE] == booking.values[Key.VALUEDATE]
                and other.values != booking.values
            ):
                raise record.error(
                    f"trade {booking.trade_id} differs from row {other.row}", "Keep one of them."
                )
        bookings[booking.trade_id].append(booking)
    return bookings


def _booking(record: Record) -> Booking:
    def typed(key: Key, column: str) -> Plain | None:
        text = record.text(column)
        value = typed_value(key, text) if text else None
        if text and value is None:
            raise record.error(f"{quoted(text)} is not a {key.label}")
        return value

    if not isinstance(trade_id := typed(Key.TRADE_ID, "trade_id"), int):
        raise record.error("trade_id is empty")
    values = {
        Key.COUNTERPARTY: record.text("counterparty"),
        Key.DISPLAY_CCY: typed(Key.DISPLAY_CCY, "currency"),
        Key.PV: record.number("pv"),
        Key.VALUEDATE: record.date("valuedate"),
        Key.BREAKCLAUSE: typed(Key.BREAKCLAUSE, "breakclause") or "N",
    }
    return Booking(trade_id, record.row, values)

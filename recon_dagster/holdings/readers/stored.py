"""Households' files, read back from the warehouse."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from decimal import Decimal
from typing import Any

from recon_dagster.engine.intake.deliveries import loaded_deliveries
from recon_dagster.engine.intake.delivery_cases import standing_refusals
from recon_dagster.holdings import tables
from recon_dagster.holdings.models import Contents, Document, Role, Unread, match_key
from recon_dagster.holdings.models.known import NO_PROFILE, HoldingsProfile
from recon_dagster.warehouse.tables import DECIMAL, Connection, Row, Table, streamed
from recon_dagster.workspace.tables import PARTITIONS, Delivery

_THIS_ROUND = sys.maxsize  # for files that are being reviewed for the first time


def documents(
    db: Connection, labels: Mapping[str, str], profiles: Mapping[str, HoldingsProfile]
) -> dict[str, list[Document]]:
    """By partition key, in order of delivery. `labels` has the name of each household that is wanted."""
    loaded = loaded_deliveries(db, "holdings")
    files = {row["delivery_id"]: row for row in tables.FILES.rows(db)}
    firm_sleeves = db.execute("SELECT DISTINCT delivery_id FROM holdings_sleeves WHERE household IS NULL")
    for_all = {at for (at,) in firm_sleeves.fetchall()}
    deliveries = [
        d for d in loaded if d.delivery_id in for_all or not labels.keys().isdisjoint(d.partition_keys)
    ]
    ids = [delivery.delivery_id for delivery in deliveries]
    entries = {kind: _entries(db, *stored, ids, list(labels)) for kind, stored in tables.ENTRIES.items()}
    rounds = {
        (r["delivery_id"], r["partition_key"]): r["round"] for r in tables.ARRIVALS.rows(db, delivery_id=ids)
    }
    firm_wide = [d for d in loaded if _is_firm_wide(d)]
    found = defaultdict(list)
    for delivery in deliveries:
        at, file = delivery.delivery_id, files[delivery.delivery_id]
        unread = [Unread(**each) for each in file["unread"]]
        later = list(_later_exports(delivery, firm_wide, files))
        owners: list[str | None] = [key for key in delivery.partition_keys if key in labels]
        for key in owners + [None] * (at in for_all):
            part = (at, key)
            document = Document(
                delivery.file_name,
                file["role"] and Role(file["role"]),
                Contents(**{kind: own[part] for kind, own in entries.items()}, unread=unread),
                file["source"],
                profiles.get(file["profile"], NO_PROFILE),
                delivery.folder,
                delivery.sha256 or "",
                household=labels[key] if key else "",
                delivery_id=at,
                position=delivery.position,
                received_at=delivery.received_at,
                round=rounds.get(part, _THIS_ROUND),
                left_out_by=next((name for name, keys in later if key not in keys), ""),
            )
            for owner in [key] if key else labels:
                found[owner].append(document)
    return found


def _entries(
    db: Connection, table: Table, model: type[Any], deliveries: Sequence[int], households: Sequence[str]
) -> dict[tuple[int, str | None], list[Any]]:
    """By delivery and household. Made from tuples, which is far quicker than from dictionaries."""
    names = [field.name for field in fields(model)]
    # DuckDB makes a `Decimal` far more slowly than Python does from its text.
    figures = {names.index(column.name) for column in table.columns if column.type == DECIMAL}
    columns = ", ".join(f'"{name}"' + "::VARCHAR" * (at in figures) for at, name in enumerate(names))
    query = f"""
        SELECT delivery_id, household, {columns} FROM {table.name}
        WHERE delivery_id IN (SELECT unnest(?::BIGINT[]))
            AND (household IS NULL OR household IN (SELECT unnest(?::VARCHAR[]))) ORDER BY rowid
    """
    found = defaultdict(list)
    for delivery_id, household, *values in streamed(db, query, [deliveries, households]):
        for at in figures:
            values[at] = values[at] and Decimal(values[at])
        found[delivery_id, household].append(model(*values))
    return found


def refused_files(db: Connection) -> dict[str, list[str]]:
    """By partition key. A file for the whole firm is missed by every household that its folder has fed."""
    refused = defaultdict(list)
    if refusals := standing_refusals(db, "holdings"):
        keys, firm_wide = partition_keys(db), list(filter(_is_firm_wide, loaded_deliveries(db, "holdings")))
        for delivery in refusals:
            fed = {
                key for other in firm_wide if other.folder == delivery.folder for key in other.partition_keys
            }
            for key in fed | {keys.get(match_key(household_of(delivery.folder)), "")}:
                refused[key].append(delivery.file_name)
    return refused


def partition_keys(db: Connection) -> dict[str, str]:
    """By the household's name in any letter case."""
    rows = PARTITIONS.rows(db, workflow="holdings")
    return {match_key(row["label"]): row["partition_key"] for row in reversed(rows)}


def household_of(folder: str) -> str:
    return "".join(folder.split("/")[1:2])


def _is_firm_wide(delivery: Delivery) -> bool:
    return len(delivery.partition_keys) > 1 or not household_of(delivery.folder)


def _later_exports(
    delivery: Delivery, firm_wide: Sequence[Delivery], files: Mapping[int, Row]
) -> Iterator[tuple[str, set[str]]]:
    """Those of the same source that renew half of its households or more, each with those that it holds."""
    own = files[delivery.delivery_id]["source"], delivery.folder
    for later in firm_wide if len(delivery.partition_keys) > 1 else ():
        if later.position > delivery.position and (files[later.delivery_id]["source"], later.folder) == own:
            keys = set(later.partition_keys)
            if 2 * len(keys.intersection(delivery.partition_keys)) >= len(delivery.partition_keys):
                yield later.file_name, keys

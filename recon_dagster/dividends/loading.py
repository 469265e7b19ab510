"""Dividend files into the warehouse, and the warehouse's rows as the comparison's input."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from recon_dagster.core.canonical import slug
from recon_dagster.dividends import matching
from recon_dagster.dividends.models import Side
from recon_dagster.dividends.profiles import origin_of, read_profiles
from recon_dagster.dividends.readers import has_sub_legs, mark_aggregated, read_delivery
from recon_dagster.dividends.settings import DividendSettings, Mode
from recon_dagster.dividends.tables import DIVIDEND_ROWS, VALIDATION_RESULTS
from recon_dagster.intake.models import Delivery
from recon_dagster.intake.pending import add_partitions
from recon_dagster.pipeline.contract import Incoming, Parsed
from recon_dagster.pipeline.workspace import Workspace
from recon_dagster.warehouse.store import WarehouseSettings, connect
from recon_dagster.warehouse.tables import Connection

NAME = "dividends"
_DELIVERED = """
SELECT delivery_id, position,
       side, source, mode, critical, rows_read, skipped_rows, first_day, last_day, event_fields
FROM validation_results JOIN deliveries USING (delivery_id) WHERE state = 'loaded'
"""


def read(workspace: Workspace, incoming: Incoming) -> Parsed:
    _, side, subfolder = [*incoming.folder.split("/"), ""][:3]
    profiles, settings = read_profiles(workspace.reference), workspace.settings(DividendSettings)
    origin = origin_of(profiles, settings, Side(side), incoming.file.name, subfolder)
    # The rows wait in a file of their own, so that the warehouse is not held while they are parsed.
    scratch = tempfile.TemporaryDirectory(prefix="recon-")
    with connect(workspace.settings(WarehouseSettings), Path(scratch.name)) as db:
        validation = read_delivery(db, "file", incoming.file, origin)
        if has_sub_legs(db, "file"):
            mark_aggregated(validation)
        stand_in = "event_key" if validation.event_fields else "NULL::VARCHAR"
        db.execute(
            f"COPY (SELECT *, {stand_in} AS stand_in_key FROM file) TO ?", [f"{scratch.name}/rows.parquet"]
        )
        keys = db.execute(
            "SELECT DISTINCT event_key FROM file WHERE event_key IS NOT NULL ORDER BY 1"
        ).fetchall()

    def store(db: Connection, delivery_id: int) -> list[str]:
        with scratch:
            rows = "SELECT ? AS delivery_id, * FROM read_parquet(?)"
            db.execute(
                f"INSERT INTO {DIVIDEND_ROWS.name} BY NAME {rows}",
                [delivery_id, f"{scratch.name}/rows.parquet"],
            )
        query = f"WITH delivered AS ({_DELIVERED}) FROM ({matching.script('unchanged_events')})"
        return [slug(key) for (key,) in db.execute(query, {"id": delivery_id}).fetchall()]

    warning = "; ".join(validation.warnings)
    return Parsed(
        # Stand-in keys get their partitions once they have been looked up in the books.
        partitions={} if validation.event_fields else {slug(key): key for (key,) in keys},
        rows={VALIDATION_RESULTS: [validation]},
        period=origin.source,
        adds_up=origin.mode == Mode.INCREMENTAL,
        warning=warning and f"{incoming.file.name}{' is critical' * validation.critical}: {warning}.",
        store=store,
    )


def affected(db: Connection, delivery: Delivery) -> Iterable[str]:
    """The events that a delivery changes without holding their legs."""
    own = next(iter(VALIDATION_RESULTS.rows(db, delivery_id=delivery.delivery_id)), None)
    if own is None:
        return []  # it was refused
    keys = _find_stand_ins(db, own["side"], delivery.delivery_id)
    if own["mode"] == Mode.SNAPSHOT:
        keys |= _event_keys(
            db,
            "delivery_id IN (SELECT delivery_id FROM validation_results "
            "WHERE side = $side AND source = $source) AND ($first_day::DATE IS NULL "
            "OR coalesce(payment_date, ex_date) BETWEEN $first_day AND $last_day) "
            "AND hash(event_key, upper(account)) NOT IN "
            "(SELECT hash(event_key, upper(account)) FROM dividend_rows WHERE delivery_id = $delivery_id)",
            {name: own[name] for name in ("delivery_id", "side", "source", "first_day", "last_day")},
        )
    # A source's latest file being critical makes the legs that it might lack critical.
    missing = db.execute(
        "SELECT coac_event_key FROM breaks_found WHERE break_type = 'missing_record' "
        f"AND (critical OR EXISTS (SELECT 1 FROM ({_DELIVERED}) "
        "GROUP BY side, source HAVING arg_max(critical, position)))"
    )
    keys |= {key for (key,) in missing.fetchall()}
    return [slug(key) for key in keys]


def define_inputs(db: Connection, partition_keys: Sequence[str]) -> None:
    """Gives `matching` the loaded deliveries, and their rows for these events."""
    db.execute(f"CREATE OR REPLACE TEMP TABLE delivered AS {_DELIVERED}")
    db.execute(
        "CREATE OR REPLACE TEMP TABLE events AS SELECT partition_key, label AS event_key FROM partitions "
        "WHERE workflow = ? AND partition_key IN (SELECT unnest(?))",
        [NAME, list(partition_keys)],
    )
    db.execute(
        "CREATE OR REPLACE TEMP VIEW delivered_rows AS SELECT side, dividend_rows.* FROM dividend_rows "
        "JOIN delivered USING (delivery_id) SEMI JOIN events USING (event_key)"
    )
    matching.define_current_rows(db)


def _find_stand_ins(db: Connection, side: str, delivery_id: int) -> set[str]:
    """Gives rows without our key their event. New books can change the answer for any earlier file."""
    keyless = db.execute(
        "SELECT delivery_id, event_fields FROM validation_results WHERE event_fields != [] "
        "AND (? OR delivery_id = ?)",
        [side == Side.BOOKS, delivery_id],
    )
    books = f"FROM dividend_rows SEMI JOIN (FROM ({_DELIVERED}) WHERE side = 'books') USING (delivery_id)"
    changed: set[str] = set()
    for keyless_id, event_fields in keyless.fetchall():
        own = {"id": keyless_id}
        found = matching.found_events("FROM dividend_rows WHERE delivery_id = $id", books, event_fields)
        db.execute(
            'CREATE OR REPLACE TEMP TABLE moved AS SELECT "row", own.event_key AS old, '
            "found.event_key AS new "
            f'FROM dividend_rows AS own JOIN ({found}) AS found USING ("row") '
            "WHERE delivery_id = $id AND own.event_key != found.event_key",
            own,
        )
        changed |= {
            key for keys in db.execute("SELECT DISTINCT old, new FROM moved").fetchall() for key in keys
        }
        db.execute(
            "UPDATE dividend_rows SET event_key = moved.new FROM moved "
            'WHERE delivery_id = $id AND dividend_rows."row" = moved."row"',
            own,
        )
        held = _event_keys(db, "delivery_id = $id", own)
        labels = {slug(key): key for key in sorted(held)}
        if keyless_id == delivery_id or held & changed:
            add_partitions(db, NAME, labels)
            db.execute(
                "UPDATE deliveries SET partition_keys = ? WHERE delivery_id = ?", [list(labels), keyless_id]
            )
    return changed


def _event_keys(db: Connection, condition: str, values: dict[str, object]) -> set[str]:
    query = f"SELECT DISTINCT event_key FROM dividend_rows WHERE event_key IS NOT NULL AND {condition}"
    return {key for (key,) in db.execute(query, values).fetchall()}

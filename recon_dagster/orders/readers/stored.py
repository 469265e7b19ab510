"""Orders read back from the warehouse, with their other versions."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeVar

from recon_dagster.core.canonical import rebuilt
from recon_dagster.formats.x12.records import Envelope, Group
from recon_dagster.orders import tables
from recon_dagster.orders.models.labels import ProblemKind
from recon_dagster.orders.models.orders import (
    CHANGE,
    Clause,
    Event,
    ItemId,
    Line,
    Order,
    OrderFile,
    Problem,
    ShipTo,
    Split,
)
from recon_dagster.warehouse.tables import Connection, Row, Table, select

# By the PO number alone, since an event need not name its customer. Leading zeros may hide a repeat.
_RELATED_HEADERS = """
    SELECT order_headers.* FROM order_headers JOIN deliveries USING (delivery_id)
    WHERE state = 'loaded' AND ltrim(upper(po_number), '0') IN (
        SELECT ltrim(upper(po_number), '0') FROM order_headers
        WHERE partition_key IN (SELECT unnest(?::VARCHAR[]))
    )
"""
_FIRST_ENVELOPES = """
    SELECT envelope FROM order_headers JOIN deliveries USING (delivery_id)
    WHERE state = 'loaded' AND origin = 'x12'
    QUALIFY row_number() OVER (PARTITION BY sender, (envelope->>'usage') ORDER BY delivery_id, segment) = 1
    ORDER BY delivery_id, segment
"""
_LINE_FIELDS = [field.name for field in fields(Line)]

T = TypeVar("T")


@dataclass(frozen=True)
class Stored:
    """The files that were asked for, and every other version of their orders.

    Those other versions have their lines only where a change may apply to them or releases are added up.
    """

    files: Mapping[str, OrderFile]
    file_names: Mapping[str, str]
    versions: Sequence[Order]  # in order of arrival
    deliveries: Mapping[str, int]


def related_partitions(db: Connection, partition_key: str) -> list[str]:
    """Those that hold a version of one of this partition's orders, whether or not it still counts."""
    query = f"SELECT DISTINCT partition_key FROM ({_RELATED_HEADERS}) WHERE origin = 'x12'"
    return [key for (key,) in db.execute(query, [[partition_key]]).fetchall()]


def _delivery_ids(db: Connection) -> dict[str, int]:
    """By partition key. A file that was withdrawn and came again has its later delivery."""
    query = """
        SELECT partition_keys[1], max(delivery_id) FROM deliveries
        WHERE workflow = ? AND state IN ('loaded', 'withdrawn') GROUP BY 1
    """
    return dict(db.execute(query, [tables.NAME]).fetchall())


def first_envelopes(db: Connection) -> list[Envelope]:
    """Those of each customer's first order and first test."""
    return [Envelope(**row["envelope"]) for row in select(db, _FIRST_ENVELOPES)]


def load_files(db: Connection, keys: Collection[str]) -> Stored:
    """In order of arrival, so that a backdated file cannot displace an order that was released."""
    headers = select(db, f"{_RELATED_HEADERS} ORDER BY delivery_id, segment, order_position", [list(keys)])
    wanted = db.execute(
        "SELECT partition_keys[1], delivery_id, file_name FROM deliveries WHERE workflow = 'orders' "
        "AND state = 'loaded' AND partition_keys[1] IN (SELECT unnest(?::VARCHAR[])) ORDER BY delivery_id",
        [list(keys)],
    ).fetchall()
    orders = {(row["delivery_id"], row["order_position"]): _order(row) for row in headers}
    files = {delivery_id: OrderFile([], []) for _, delivery_id, _ in wanted}
    for row in tables.GROUPS.rows(db, delivery_id=list(files)):
        files[row["delivery_id"]].groups.append(rebuilt(Group, row))
    changed = {order.key for order in orders.values() if order.is_change or order.release_key}
    in_full = list({*files, *(id_ for (id_, _), order in orders.items() if order.key in changed)})
    for address, lines in _lines(db, tables.LINES, delivery_id=in_full).items():
        if address in orders:
            orders[address].lines = lines
    for row in tables.EVENTS.rows(db, delivery_id=list(files)):
        event = rebuilt(Event, row | {"mismatch": row})
        orders[row["delivery_id"], row["order_position"]].events.append(event)
    for row in tables.PROBLEMS.rows(db, delivery_id=in_full):
        if owner := orders.get((row["delivery_id"], row["order_position"])) or files.get(row["delivery_id"]):
            owner.problems.append(rebuilt(Problem, row))
    _keep_first_readings(db, orders, files)
    for (delivery_id, _), order in orders.items():
        if delivery_id in files:
            files[delivery_id].orders.append(order)
    return Stored(
        files={key: files[delivery_id] for key, delivery_id, _ in wanted},
        file_names={key: name for key, _, name in wanted},
        versions=list(orders.values()),
        deliveries=_delivery_ids(db),
    )


def _keep_first_readings(
    db: Connection, orders: dict[tuple[int, int], Order], files: Mapping[int, OrderFile]
) -> None:
    """What the first release took in stays as it was read then: no 860 is applied, and no 997 is sent."""
    earlier = set()
    for row in tables.FIRST_READINGS.rows(db, delivery_id=list({*files, *(id_ for id_, _ in orders)})):
        earlier.add(row["delivery_id"])
        if order := orders.get((row["delivery_id"], row["order_position"])):
            order.keeps_first_reading = True
            order.first_prices = [price and Decimal(price) for price in row["unit_prices"] or ()]
    changes = [at for at, order in orders.items() if at[0] in earlier and order.set_type == CHANGE]
    not_applied = {orders.pop(address).key for address in changes}
    for order in (order for order in orders.values() if order.is_change and order.key in not_applied):
        message = "An earlier change to this order came before the upgrade, and is not applied."
        order.problems.append(Problem(ProblemKind.UNCLEAR_CHANGE, message))
    for content in (files[delivery_id] for delivery_id in earlier & files.keys()):
        for found in (found for group in content.groups for found in group.sets if found.type == CHANGE):
            message = f"The set at segment {found.segment} is an order change (860), which is not applied."
            content.problems.append(Problem(ProblemKind.NOT_READ, message))
        content.groups.clear()


def load_order(db: Connection, partition_key: str, position: int) -> Order | None:
    """One order with its lines as they stand, even if its delivery has been withdrawn."""
    headers = tables.HEADERS.rows(db, partition_key=partition_key, order_position=position)
    if not headers:
        return None
    order = _order(headers[-1])
    changed = _lines(db, tables.CHANGED_LINES, partition_key=[partition_key], order_position=[position])
    lines = changed or _lines(
        db, tables.LINES, delivery_id=[headers[-1]["delivery_id"]], order_position=[position]
    )
    order.lines = next(iter(lines.values()), [])
    return order


def _lines(db: Connection, table: Table, **filters: Sequence[object]) -> dict[tuple[Any, int], list[Line]]:
    """By the table's first column and the order's position. Made from tuples, which is far quicker."""
    columns = ", ".join(name for name in _LINE_FIELDS if name in table.names)
    tests = " AND ".join(f"{name} IN (SELECT unnest(${name}))" for name in filters)
    query = (
        f"SELECT {table.names[0]}, order_position, {columns} FROM {table.name} WHERE {tests} ORDER BY rowid"
    )
    found = defaultdict(list)
    for row in db.execute(query, filters).fetchall() if all(filters.values()) else ():
        line = Line(*row[2:])
        line.item_ids, line.ship_tos = _parsed(ItemId, line.item_ids), _parsed(ShipTo, line.ship_tos)
        line.splits, line.clauses = _parsed(Split, line.splits), _parsed(Clause, line.clauses)
        found[row[:2]].append(line)
    return found


@lru_cache(maxsize=1 << 16)  # lines name the same items and places again and again
def _parsed(model: type[T], json_list: str | None) -> tuple[T, ...]:
    return tuple(rebuilt(model, item) for item in json.loads(json_list or "[]"))


def _order(row: Row) -> Order:
    """Columns that were added after the first release may be null."""
    stated = {name: value for name, value in row.items() if value is not None}
    return rebuilt(Order, stated | {"position": row["order_position"], "source": row["partition_key"]})

"""Orders to the rows of the source tables, and back."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from pathlib import PurePath

from recon_dagster.core.canonical import digest, slug
from recon_dagster.engine.contract import Incoming, Parsed, Workspace
from recon_dagster.orders.figures import parse_amount
from recon_dagster.orders.labels import Origin, ProblemKind
from recon_dagster.orders.models import (
    CHANGE,
    ORDER,
    Clause,
    Envelope,
    Event,
    Group,
    ItemId,
    Line,
    Mismatch,
    Order,
    OrderFile,
    Problem,
    ReceivedSet,
    ShipTo,
    Split,
)
from recon_dagster.orders.readers import read_orders
from recon_dagster.orders.tables import (
    CHANGED_LINES,
    EVENTS,
    FIRST_READINGS,
    GROUPS,
    HEADERS,
    LINES,
    PROBLEMS,
)
from recon_dagster.warehouse.tables import Connection, Row, Table, select
from recon_dagster.workspace.tables import Delivery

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


@dataclass(frozen=True)
class Stored:
    """The files that were asked for, and every other version of their orders.

    Those other versions have their lines only where a change may apply to them or releases are added up.
    """

    files: Mapping[str, OrderFile]
    file_names: Mapping[str, str]
    versions: Sequence[Order]  # in order of arrival
    deliveries: Mapping[str, int]


def read_delivery(_: Workspace, incoming: Incoming) -> Parsed:
    name = incoming.file.name
    # Gateways reuse file names, so the content is part of the key.
    key = f"{slug(PurePath(name).stem)}-{digest(incoming.folder, incoming.sha256)[:10]}"
    return Parsed({key: name}, _rows(key, read_orders(incoming.file)), adds_up=True)


def related_partitions(db: Connection, partition_key: str) -> list[str]:
    """Those that hold a version of one of this partition's orders, whether or not it still counts."""
    query = f"SELECT DISTINCT partition_key FROM ({_RELATED_HEADERS}) WHERE origin = 'x12'"
    return [key for (key,) in db.execute(query, [[partition_key]]).fetchall()]


def affected_partitions(db: Connection, delivery: Delivery) -> list[str]:
    return [related for key in delivery.partition_keys for related in related_partitions(db, key)]


def first_envelopes(db: Connection) -> list[Envelope]:
    """Those of each customer's first order and first test."""
    return [Envelope(**row["envelope"]) for row in select(db, _FIRST_ENVELOPES)]


def load(db: Connection, keys: Collection[str]) -> Stored:
    """By arrival and not by the files' own times: a late file must not unseat an order already released."""
    headers = select(db, f"{_RELATED_HEADERS} ORDER BY delivery_id, segment, order_position", [list(keys)])
    wanted = db.execute(
        "SELECT partition_keys[1], delivery_id, file_name FROM deliveries WHERE workflow = 'orders' "
        "AND state = 'loaded' AND partition_keys[1] IN (SELECT unnest(?::VARCHAR[])) ORDER BY delivery_id",
        [list(keys)],
    ).fetchall()
    orders = {(row["delivery_id"], row["order_position"]): _order(row) for row in headers}
    files = {delivery_id: OrderFile([], []) for _, delivery_id, _ in wanted}
    for row in GROUPS.rows(db, delivery_id=list(files)):
        files[row.pop("delivery_id")].groups.append(_group(row))
    changed = {order.key for order in orders.values() if order.is_change or order.release_key}
    in_full = list({*files, *(id_ for (id_, _), order in orders.items() if order.key in changed)})
    for row in LINES.rows(db, delivery_id=in_full):
        if order := orders.get((row["delivery_id"], row["order_position"])):
            order.lines.append(_line(row))
    for row in EVENTS.rows(db, delivery_id=list(files)):
        orders[row["delivery_id"], row["order_position"]].events.append(_event(row))
    for row in PROBLEMS.rows(db, delivery_id=in_full):
        if owner := orders.get((row["delivery_id"], row["order_position"])) or files.get(row["delivery_id"]):
            owner.problems.append(Problem(ProblemKind(row["kind"]), row["message"]))
    _keep_first_readings(db, orders, files)
    for (delivery_id, _), order in orders.items():
        if delivery_id in files:
            files[delivery_id].orders.append(order)
    return Stored(
        files={key: files[delivery_id] for key, delivery_id, _ in wanted},
        file_names={key: name for key, _, name in wanted},
        versions=list(orders.values()),
        deliveries={row["partition_key"]: row["delivery_id"] for row in headers}
        | {key: delivery_id for key, delivery_id, _ in wanted},
    )


def _keep_first_readings(
    db: Connection, orders: dict[tuple[int, int], Order], files: Mapping[int, OrderFile]
) -> None:
    """The first release left an 860 to a person, and acknowledged no group. Both have been seen to by now."""
    earlier = set()
    for row in FIRST_READINGS.rows(db, delivery_id=list({*files, *(id_ for id_, _ in orders)})):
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
    headers = HEADERS.rows(db, partition_key=partition_key, order_position=position)
    if not headers:
        return None
    order = _order(headers[-1])
    lines = CHANGED_LINES.rows(db, partition_key=partition_key, order_position=position) or LINES.rows(
        db, delivery_id=headers[-1]["delivery_id"], order_position=position
    )
    order.lines = list(map(_line, lines))
    return order


def line_rows(orders: Iterable[Order]) -> list[Row]:
    return [
        _row(
            line,
            order_position=order.position,
            ship_tos=line.ship_tos or None,
            splits=line.splits or None,
            clauses=line.clauses or None,
        )
        for order in orders
        for line in order.lines
    ]


def _line(row: Row) -> Line:
    line = Line(*map(row.get, _LINE_FIELDS))  # type: ignore[arg-type]
    line.clauses = [Clause(**clause) for clause in row["clauses"] or ()]
    line.item_ids = tuple(map(ItemId._make, row["item_ids"]))
    line.ship_tos = [ShipTo(**place) for place in row["ship_tos"] or ()]
    line.splits = [Split(split["store"], parse_amount(split["quantity"])) for split in row["splits"] or ()]
    return line


def _rows(key: str, content: OrderFile) -> dict[Table, Sequence[object]]:
    orders = content.orders
    problems = [(o.position, p) for o in orders for p in o.problems] + [(None, p) for p in content.problems]
    return {
        HEADERS: [
            _row(order, partition_key=key, order_position=order.position, order_key=order.key)
            for order in orders
        ],
        LINES: line_rows(orders),
        GROUPS: content.groups,
        EVENTS: [
            _row(event.mismatch, order_position=o.position, row=event.row, text=event.text)
            for o in orders
            for event in o.events
        ],
        PROBLEMS: [_row(problem, order_position=position) for position, problem in problems],
    }


def _row(record: Order | Line | Mismatch | Problem, **values: object) -> Row:
    return {name: getattr(record, name) for name in record.__slots__} | values


def _order(row: Row) -> Order:
    plain_fields = (
        "sender",
        "po_number",
        "content_digest",
        "segment",
        "text",
        "purpose",
        "release",
        "ordered_on",
    )
    return Order(
        position=row["order_position"],
        origin=Origin(row["origin"]),
        currency=row["currency"],
        whole=row["whole"],
        envelope=Envelope(**row["envelope"]) if row["envelope"] else None,
        ship_tos=[ShipTo(**place) for place in row["ship_tos"]],
        source=row["partition_key"],
        set_type=row["set_type"] or ORDER,
        order_type=row["order_type"] or "",
        change_number=row["change_number"] or "",
        clauses=[Clause(**clause) for clause in row["clauses"] or ()],
        **{name: row[name] for name in plain_fields},
    )


def _group(row: Row) -> Group:
    parts: Row = {
        "envelope": Envelope(**row["envelope"]),
        "sets": [ReceivedSet(**found) for found in row["sets"]],
    }
    return Group(**(row | parts))


def _event(row: Row) -> Event:
    names = ("position", "line", "stated_type", "expected_value", "received_value", "reason")
    return Event(Mismatch(**{name: row[name] for name in names}), row["row"], row["text"])

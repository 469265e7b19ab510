"""A delivered file as rows of the source tables. Each file is a partition."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath

from recon_dagster.core.canonical import digest, slug
from recon_dagster.engine.contract import Parsed, Workspace
from recon_dagster.engine.intake.incoming import Incoming
from recon_dagster.orders.models.orders import Line, Mismatch, Order, OrderFile, Problem
from recon_dagster.orders.readers import read_orders
from recon_dagster.orders.readers.stored import related_partitions
from recon_dagster.orders.tables import EVENTS, GROUPS, HEADERS, LINES, PROBLEMS
from recon_dagster.warehouse.tables import Connection, Row, Table
from recon_dagster.workspace.tables import Delivery


def read_delivery(_: Workspace, incoming: Incoming) -> Parsed:
    name = incoming.file.name
    # Gateways reuse file names, so the content is part of the key.
    key = f"{slug(PurePath(name).stem)}-{digest(incoming.folder, incoming.sha256)[:10]}"
    return Parsed({key: name}, _rows(key, read_orders(incoming.file)), adds_up=True)


def affected_partitions(db: Connection, delivery: Delivery) -> list[str]:
    return [related for key in delivery.partition_keys for related in related_partitions(db, key)]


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

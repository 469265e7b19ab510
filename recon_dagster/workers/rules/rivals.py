"""Which partition counts for a project's month, where statements name the project in several ways."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from recon_dagster.warehouse.tables import Row


def superseded(
    projects: Iterable[Row], order: Sequence[int], unconfirmed: Mapping[str, datetime]
) -> dict[str, Row]:
    """The partitions whose project and month another one covers, each with that one.

    The later statement counts. But a person's link may be wrong, so it wins only once it is confirmed.
    """
    rank = {delivery_id: position for position, delivery_id in enumerate(order)}
    known = [row for row in projects if row["project_id"] and row["statement_delivery_id"] in rank]
    known.sort(key=lambda row: (rank[row["statement_delivery_id"]], row["partition_key"]))
    linked = [row for row in known if row["partition_key"] in unconfirmed]
    linked.sort(key=lambda row: unconfirmed[row["partition_key"]], reverse=True)
    certain = [row for row in known if row["partition_key"] not in unconfirmed]
    latest = {(row["project_id"], row["period"]): row for row in (*linked, *certain)}
    winners = ((row, latest[row["project_id"], row["period"]]) for row in known)
    return {row["partition_key"]: winner for row, winner in winners if winner is not row}

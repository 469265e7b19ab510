"""Which partition speaks for a project's month, where statements name the project in several ways."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from recon_dagster.casebook.models import CaseState
from recon_dagster.casebook.tables import ANSWERS
from recon_dagster.warehouse.tables import Connection, Row, select
from recon_dagster.workers.models import NAME, PROJECT_LINK
from recon_dagster.workers.names import project_key

SAME_PROJECT = "same_project"  # the identity of the case in which a person confirms a link


def unconfirmed_links(db: Connection) -> dict[str, datetime]:
    """The partitions that only a link ties to their project, each with when the link was made."""
    links = ANSWERS.rows(db, workflow=NAME, kind=PROJECT_LINK)
    # One without a time is older than confirmations, and what it displaced stays displaced.
    made = {link["thing"]: link["answered_at"] for link in links if link["answered_at"]}
    stated = select(
        db,
        """
        SELECT DISTINCT partition_key, project FROM worker_statements WHERE partition_key NOT IN (
            SELECT partition_key FROM cases WHERE workflow = ? AND identity = ? AND state = ?
        )
        """,
        [NAME, SAME_PROJECT, CaseState.ACCEPTED.value],
    )
    names = {row["partition_key"]: project_key(row["project"]) for row in stated}
    return {key: made[name] for key, name in names.items() if name in made}


def superseded(
    projects: Iterable[Row], order: Sequence[int], unconfirmed: Mapping[str, datetime]
) -> dict[str, Row]:
    """The partitions whose project and month another one covers, each with that one.

    The later statement counts. But a link may be wrong, so it displaces nothing until it is confirmed.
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

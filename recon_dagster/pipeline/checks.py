"""Building blocks for a workflow's asset checks."""

from collections.abc import Sequence

from recon_dagster.pipeline.contract import Check
from recon_dagster.warehouse.tables import Connection, Table

IN_RUN = "partition_key IN (SELECT unnest($keys))"


def sql_check(name: str, table: Table, description: str, query: str, *, blocking: bool = True) -> Check:
    """Each row of `query` is a fault. It limits itself to the run's partitions with `IN_RUN`."""

    def faults(db: Connection, keys: Sequence[str]) -> list[str]:
        return [", ".join(map(str, row)) for row in db.execute(query, {"keys": list(keys)}).fetchall()]

    return Check(name, table, description, faults, blocking)


def unique_check(name: str, table: Table, description: str, *columns: str) -> Check:
    """No two rows of a partition agree on all of these columns."""
    listed = ", ".join(("partition_key", *columns))
    query = f"SELECT {listed} FROM {table.name} WHERE {IN_RUN} GROUP BY {listed} HAVING count(*) > 1"
    return sql_check(name, table, description, query)

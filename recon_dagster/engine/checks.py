"""Asset checks: building blocks for a workflow's own, and running them all."""

from collections.abc import Callable, Sequence

from recon_dagster.engine.contract import Check, Workflow, Workspace
from recon_dagster.warehouse.tables import Connection, Row, Table
from recon_dagster.workspace.tables import FAILED_CHECKS, PARTITIONS

IN_RUN = "partition_key IN (SELECT unnest($keys::VARCHAR[]))"
Faults = list[tuple[Check, Sequence[str]]]


def sql_check(
    name: str,
    table: Table,
    description: str,
    query: str,
    *,
    blocking: bool = True,
    prepare: Callable[[Workspace, Connection, Sequence[str]], object] | None = None,
) -> Check:
    """Each row of `query` is a fault. It limits itself to the partitions in question with `IN_RUN`.

    `prepare` defines any temporary views and macros that the query uses.
    """

    def faults(workspace: Workspace, db: Connection, keys: Sequence[str]) -> list[str]:
        if prepare:
            prepare(workspace, db, keys)
        return [", ".join(map(str, row)) for row in db.execute(query, {"keys": list(keys)}).fetchall()]

    return Check(name, table, description, faults, blocking)


def unique_check(name: str, table: Table, description: str, *columns: str) -> Check:
    """No two rows of a partition agree on all of these columns."""
    listed = ", ".join(("partition_key", *columns))
    query = f"SELECT {listed} FROM {table.name} WHERE {IN_RUN} GROUP BY {listed} HAVING count(*) > 1"
    return sql_check(name, table, description, query)


def all_checks(workflow: Workflow) -> list[Check]:
    guarded = [stage.table for stage in workflow.stages if not stage.is_handover]
    return [*(check for table in guarded for check in _shape_checks(table)), *workflow.checks]


def check_warehouse(workspace: Workspace, workflow: Workflow, checks: Sequence[Check]) -> Faults:
    """Over every stored partition. A check also fails for as long as it keeps one from being stored."""
    with workspace.warehouse.read() as db:
        partitions = PARTITIONS.rows(db, workflow=workflow.name)
        keys = [row["partition_key"] for row in partitions if row["compared_at"]]
        known = [row["partition_key"] for row in partitions]
        failed = FAILED_CHECKS.rows(db, workflow=workflow.name, partition_key=known)
        return [
            (check, [*_stopped_by(check, failed), *check.faults(workspace, db, keys)]) for check in checks
        ]


def _stopped_by(check: Check, failed: Sequence[Row]) -> list[str]:
    return [
        f"{row['partition_key']} was not stored: {row['fault']}"
        for row in failed
        if (row["table_name"], row["check_name"]) == (check.table.name, check.name)
    ]


def _shape_checks(table: Table) -> list[Check]:
    checks = [
        Check("schema", table, "The columns are as defined.", lambda _, db, __: table.schema_faults(db))
    ]
    if any(column.values for column in table.columns):
        description = "Every label is one of its allowed values."
        checks.append(Check("enums", table, description, lambda _, db, keys: table.enum_faults(db, keys)))
    return checks

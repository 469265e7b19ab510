"""Partitions with their verdicts, and the rows that belong to one."""

from collections.abc import Sequence

from recon_dagster.casebook.cases import get_case
from recon_dagster.casebook.models import Case
from recon_dagster.core.errors import ReconError, quoted
from recon_dagster.engine.contract import Bench, Workflow, Workspace
from recon_dagster.engine.intake.stray_files import STRAY_FILES
from recon_dagster.warehouse.tables import Connection, Row, select


class NotFoundError(ReconError):
    """The thing that was asked for by name is not there."""


def get_workflow(workspace: Workspace, name: str) -> Workflow:
    if name not in workspace.workflows:
        raise NotFoundError(
            f"There is no workflow {quoted(name)}. They are {', '.join(workspace.workflows)}."
        )
    return workspace.workflows[name]


def require_workflow(workspace: Workspace, chosen: str) -> None:
    """For a filter: with a misspelt name, "no cases" would be a wrong answer."""
    if chosen not in ("", STRAY_FILES.name):
        get_workflow(workspace, chosen)


def require_case(db: Connection, case_id: str) -> Case:
    try:
        return get_case(db, case_id)
    except ReconError as error:
        raise NotFoundError(f"There is no case {quoted(case_id)}.") from error


def find_partitions(
    db: Connection,
    workflow: str,
    *,
    keys: Sequence[str] | None = None,
    text: str = "",
    limit: int | None = None,
    skip: int = 0,
) -> list[Row]:
    """Those with open cases first. Each row has the `total` that match."""
    return select(
        db,
        """
        WITH open_cases AS (
            SELECT coalesce(place, partition_key) AS partition_key, count(*) AS open_cases
            FROM cases LEFT JOIN raised_questions USING (workflow, case_id)
            WHERE workflow = $workflow AND closed_at IS NULL GROUP BY ALL
        )
        SELECT workflow, partition_key, label, verdict, compared, matched, compared_at,
               coalesce(open_cases, 0) AS open_cases,
               version > done_version OR partition_key IN (
                   SELECT partition_key FROM fetches WHERE workflow = $workflow AND sha256 IS NULL
               ) AS pending,
               count(*) OVER () AS total
        FROM partitions LEFT JOIN open_cases USING (partition_key)
        WHERE workflow = $workflow
          AND ($keys::VARCHAR[] IS NULL OR partition_key IN (SELECT unnest($keys::VARCHAR[])))
          AND contains(lower(concat_ws(' ', label, partition_key, verdict)), lower($text))
        ORDER BY open_cases IS NULL, label, partition_key LIMIT $limit OFFSET $skip
        """,
        {"workflow": workflow, "keys": keys and list(keys), "text": text, "limit": limit, "skip": skip},
    )


def get_partition(db: Connection, workflow: Workflow, key_or_label: str) -> Row:
    found = select(
        db,
        "SELECT partition_key FROM partitions WHERE workflow = $1 AND $2 IN (partition_key, label) "
        "QUALIFY partition_key = $2 OR count(*) OVER () = 1",
        [workflow.name, key_or_label],
    )
    if not found:
        raise NotFoundError(
            f"{workflow.name} has no single {workflow.partition_noun} {quoted(key_or_label)}. "
            '`recon sql "FROM partitions"` lists their keys.'
        )
    return find_partitions(db, workflow.name, keys=[found[0]["partition_key"]])[0]


def has_bench(db: Connection, workflow: Workflow | None, key: str) -> bool:
    return bool(workflow and workflow.bench and workflow.bench.serves(db, key))


def get_bench(db: Connection, workflow: Workflow, key_or_label: str) -> tuple[Bench, Row]:
    """With the partition."""
    partition = get_partition(db, workflow, key_or_label)
    if workflow.bench is None or not has_bench(db, workflow, partition["partition_key"]):
        raise NotFoundError(f"{partition['label']} has no items to match by hand, and no statement.")
    return workflow.bench, partition

"""The asset checks on the workers' results."""

from recon_dagster.engine.checks import IN_RUN, sql_check
from recon_dagster.workers.rules.projects import HALT_ABOVE_PERCENT
from recon_dagster.workers.tables import PROJECTS, WORKERS

_TOO_MANY_FAILED = f"""
    SELECT partition_key, count(*) FILTER (status = 'failed') || ' of ' || count(*) || ' workers failed'
    FROM worker_reconciliations WHERE {IN_RUN} GROUP BY partition_key
    HAVING 100 * count(*) FILTER (status = 'failed') > {HALT_ABOVE_PERCENT} * count(*)
"""

CHECKS = (
    sql_check(
        "every_worker_exactly_once",
        WORKERS,
        "Each line of the statement belongs to one worker, and nobody is listed twice or left out.",
        f"""
        WITH stated AS (
            SELECT partition_key, delivery_id AS statement_delivery_id, count(*) AS stated
            FROM worker_claims WHERE {IN_RUN} GROUP BY ALL
        ), listed AS (
            SELECT partition_key, count(*) AS listed, sum(claims) AS paired,
                   count(DISTINCT coalesce(resource_id, worker_key)) AS different
            FROM worker_reconciliations WHERE {IN_RUN} GROUP BY ALL
        )
        SELECT partition_key, concat(different, ' different workers in ', listed, ' rows, with ', paired,
                                     ' of the statement''s ', stated, ' lines')
        FROM project_reconciliation
        LEFT JOIN stated USING (partition_key, statement_delivery_id) LEFT JOIN listed USING (partition_key)
        WHERE {IN_RUN} AND status != 'superseded'
          AND (paired IS DISTINCT FROM stated OR different != listed OR listed != workers)
        """,
    ),
    sql_check(
        "halted_when_too_many_fail",
        PROJECTS,
        f"Where over {HALT_ABOVE_PERCENT}% of the workers failed, nothing is sent or handed over.",
        f"""
        SELECT partition_key, 'is not halted' FROM ({_TOO_MANY_FAILED})
        WHERE partition_key IN (
            SELECT partition_key FROM project_reconciliation WHERE status NOT IN ('halted', 'cancelled')
            UNION SELECT partition_key FROM billing_handover
            UNION SELECT partition_key FROM worker_reconciliations WHERE len(notify) > 0
        )
        """,
    ),
    sql_check(
        "failure_rate",
        PROJECTS,
        f"At most {HALT_ABOVE_PERCENT}% of a project's workers have the status failed.",
        _TOO_MANY_FAILED,
        blocking=False,
    ),
)

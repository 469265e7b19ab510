"""A project's month, and each worker's figures as they are signed for."""

from recon_dagster.engine.contract import Dating

_WORKERS = """
SELECT partition_key, coalesce(worker.worker_key, '') AS item,
       last_day(try_cast(project.period || '-01' AS DATE)) AS day, project.currency,
       worker.boondmanager_cost AS ours, worker.client_cost AS theirs,
       concat_ws(', ', coalesce(worker.name, 'no workers'),
                 plain(worker.boondmanager_days) || ' days in BoondManager',
                 plain(worker.client_days) || ' days stated') AS detail,
       worker.status IS NOT NULL AS compared, coalesce(worker.status = 'matched', false) AS matched
FROM project_reconciliation AS project SEMI JOIN chosen_partitions USING (partition_key)
LEFT JOIN worker_reconciliations AS worker USING (partition_key)
"""

DATING = Dating(
    "the last day of the month that was worked", figures=_WORKERS, detail_figures=(r"(-?[\d.]+) days",)
)

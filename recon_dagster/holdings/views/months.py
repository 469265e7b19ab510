"""A household's month, and its figures as they are signed for."""

from recon_dagster.engine.contract import Dating

_HOUSEHOLDS = """
WITH positions AS (
    SELECT partition_key, max(as_of) AS as_of, min(currency) AS currency, count(*) AS count,
           bit_xor(md5_number(concat_ws(' ', account, symbol, lot, quantity, market_value))) AS digest
    FROM holdings_reviewed_positions SEMI JOIN chosen_partitions USING (partition_key) GROUP BY ALL
),
files AS (
    SELECT delivery_id, unnest(partition_keys) AS partition_key, received_at FROM deliveries
    WHERE workflow = 'holdings' AND state = 'loaded'
),
days AS (
    SELECT delivery_id, max(as_of) AS file_as_of FROM (
        SELECT delivery_id, as_of FROM holdings_positions
        UNION ALL SELECT delivery_id, as_of FROM holdings_balances
    ) GROUP BY ALL
),
behind AS (
    SELECT partition_key, max(received_at)::DATE AS came_on,
           list(delivery_id ORDER BY delivery_id)
               FILTER ((last_day(file_as_of) < as_of - 31) IS NOT true) AS sources
    FROM files JOIN positions USING (partition_key) LEFT JOIN days USING (delivery_id) GROUP BY ALL
)
SELECT partition_key, coalesce(as_of, came_on) AS day, currency,
       holdings_total AS ours, reported_value AS theirs,
       format('{} positions, digest {}', count, md5(digest::VARCHAR)[:8]) AS detail,
       compared, matched, sources
FROM positions JOIN chosen_partitions USING (partition_key) JOIN holdings_verdicts USING (partition_key)
LEFT JOIN behind USING (partition_key)
"""

DATING = Dating(
    "the latest date of the household's positions, or else the day on which its last file came",
    snapshots=_HOUSEHOLDS,
)

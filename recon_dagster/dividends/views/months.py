"""A dividend's month, and its figures as they are signed for."""

from recon_dagster.engine.contract import Dating

_LEGS = """
WITH counted AS (
    SELECT partition_key, side, own.*
    FROM dividend_rows AS own JOIN chosen_partitions ON event_key = label
    JOIN validation_results USING (delivery_id) WHERE own.state = 'counted'
),
events AS (
    SELECT partition_key,
           coalesce(min(payment_date) FILTER (side = 'books'), min(payment_date), min(ex_date)) AS day,
           count(account) < count(*) AS is_whole
    FROM counted GROUP BY ALL
),
-- A refund is what a filed reclaim expects, so it changes no figure.
paid AS (
    FROM counted WHERE (
        side = 'custody' AND type IN ('tax', 'reclaim') AND net > 0
        AND partition_key IN (SELECT partition_key FROM dividend_reclaims)
    ) IS NOT true
),
sides AS (
    SELECT partition_key, if(is_whole, '', upper(account)) AS item, day, side, min(currency) AS currency,
           sum(net) AS net, list(DISTINCT delivery_id) AS sources,
           concat_ws(' ', side || ':', min(isin), min(currency), 'gross ' || plain(sum(gross)),
                     'tax ' || plain(sum(tax)), 'paid ' || min(payment_date)) AS detail
    FROM paid JOIN events USING (partition_key) GROUP BY 1, 2, 3, 4
),
legs AS (
    SELECT partition_key, item, day, arg_min(currency, side) AS currency,
           sum(net) FILTER (side = 'books') AS ours, sum(net) FILTER (side = 'custody') AS theirs,
           string_agg(detail, '; ' ORDER BY side) AS detail, flatten(list(sources)) AS sources
    FROM sides GROUP BY 1, 2, 3
),
broken AS (
    SELECT partition_key, upper(unnest(accounts)) AS item FROM breaks_found
    UNION SELECT partition_key, upper(account) FROM counted WHERE fault IS NOT NULL
)
SELECT legs.*, 1 AS compared,
       wake_on IS NOT NULL
           AND partition_key NOT IN (SELECT partition_key FROM dividend_reclaims) AS is_waiting,
       verdict = 'agrees' OR (legs.item != '' AND broken.item IS NULL) AS matched
FROM legs JOIN chosen_partitions USING (partition_key) LEFT JOIN broken USING (partition_key, item)
"""

DATING = Dating(
    "the event's earliest payment date in the books, or else in custody",
    figures=_LEGS,
    detail_figures=(r"gross (-?[\d.]+)", r"tax (-?[\d.]+)", r"paid ([\d-]+)", r": ([A-Z]{2}\w{9}\d)"),
    remainders={"not_reclaimed": "amount_mismatch"},
)

-- Rows and cash that went missing between the files and the breaks. It shares no sum with the rules.
-- checks.py leaves `events`, `current_rows` and `tolerance_for` defined.
WITH run AS (
    FROM events WHERE partition_key IN (SELECT unnest($keys))
),
files_in_run AS (
    SELECT DISTINCT delivery_id FROM current_rows SEMI JOIN run USING (event_key)
),
stored AS (
    SELECT delivery_id, count(*) AS row_count, coalesce(sum(net), 0) AS net
    FROM dividend_rows SEMI JOIN files_in_run USING (delivery_id) GROUP BY ALL
),
legs AS (
    SELECT partition_key, if(event_key IN (FROM whole_events), '', upper(account)) AS leg,
           count(*) FILTER (side = 'custody') AS custody_rows,
           sum(net) FILTER (side = 'custody') AS custody_net,
           sum(if(side = 'custody', net, -net)) AS difference,
           -- Nets in two currencies have no difference, and neither has one that could not be read.
           count(DISTINCT currency) <= 1 AND count(net) = count(*) AS is_comparable,
           count(net) = count(*) AS is_readable,
           count(DISTINCT side) = 1 AS is_one_sided,
           max(currency) AS currency
    FROM current_rows JOIN run USING (event_key) GROUP BY partition_key, leg
),
delivered_cash AS (
    SELECT partition_key, sum(custody_rows) AS custody_rows, coalesce(sum(custody_net), 0) AS custody_net,
           bool_and(is_comparable) AS is_comparable, bool_and(is_readable) AS is_readable,
           coalesce(sum(difference) FILTER (abs(difference) >= tolerance_for(currency) OR is_one_sided), 0) AS difference
    FROM legs GROUP BY ALL
),
aligned AS (
    SELECT partition_key, sum(row_count) AS custody_rows, sum(net) AS custody_net
    FROM aligned_custody SEMI JOIN run USING (partition_key) GROUP BY ALL
),
explained AS (
    SELECT partition_key, sum(net_difference) AS difference
    FROM breaks_found SEMI JOIN run USING (partition_key) GROUP BY ALL
)
SELECT 'delivery ' || delivery_id, 'its stored rows or cash are not those that were read'
FROM stored JOIN validation_results USING (delivery_id)
WHERE row_count != rows_read OR net != net_checksum
UNION ALL
SELECT partition_key, 'aligned_custody does not hold all of custody''s rows and cash'
FROM delivered_cash AS delivered LEFT JOIN aligned USING (partition_key)
WHERE delivered.custody_rows != coalesce(aligned.custody_rows, 0)
   OR (is_readable AND delivered.custody_net != coalesce(aligned.custody_net, 0))
UNION ALL
SELECT partition_key, 'the breaks do not add up to custody less the books'
FROM delivered_cash AS delivered LEFT JOIN explained USING (partition_key)
WHERE is_comparable AND delivered.difference != coalesce(explained.difference, 0)

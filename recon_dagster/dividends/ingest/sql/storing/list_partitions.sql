-- Each delivery bears on the events that its rows have been placed on.
UPDATE deliveries SET partition_keys = listed.keys
FROM (
    SELECT delivery_id, coalesce(list(partition_key ORDER BY partition_key) FILTER (partition_key IS NOT NULL), []) AS keys
    FROM (SELECT DISTINCT delivery_id, event_key FROM dividend_rows)
    LEFT JOIN partitions ON workflow = 'dividends' AND label = event_key
    GROUP BY ALL
) AS listed
WHERE deliveries.delivery_id = listed.delivery_id AND partition_keys != listed.keys AND state = 'loaded';

-- Which partitions a file bears on is known only once both sides' accounts have been paired.
UPDATE deliveries SET partition_keys = found.keys
FROM (
    SELECT delivery_id, list_sort(list_distinct(list(partition_key))) AS keys
    FROM ledgers_statements
    LEFT JOIN (SELECT reconciliation, unnest(senders) AS sender, partition_key FROM ledgers_accounts)
    USING (reconciliation, sender)
    GROUP BY delivery_id
) AS found
WHERE deliveries.delivery_id = found.delivery_id AND state = 'loaded' AND partition_keys != found.keys

-- Those of the deliveries $ids that have no dividends, or whose source is in doubt. A duplicate is as its original.
WITH doubtful AS (
    SELECT figures ->> 'source' AS source FROM cases
    WHERE kind IN ('unrecognised_file', 'other_sides_file') AND closed_at IS NULL
    UNION
    SELECT source FROM answers WHERE workflow = 'dividends' AND answer = 'set_aside'
)
SELECT came.delivery_id, came.received_at::DATE AS came_on, side, source, source IN (FROM doubtful) AS is_doubtful
FROM deliveries AS came
JOIN deliveries AS original ON (original.folder, original.sha256, original.state) = (came.folder, came.sha256, 'loaded')
JOIN validation_results ON validation_results.delivery_id = original.delivery_id
WHERE came.delivery_id IN (SELECT unnest($ids)) AND (is_doubtful OR original.partition_keys = [])

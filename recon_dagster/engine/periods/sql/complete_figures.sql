-- Whatever the workflow says of single items, nothing agrees in a partition where nothing does.
UPDATE dated_figures SET matched = 0
WHERE matched > 0 AND can_clear AND partition_key IN (SELECT partition_key FROM chosen_partitions WHERE matched = 0);

-- The earlier months of a partition whose result has been replaced since.
INSERT INTO dated_figures BY NAME
SELECT kept.* EXCLUDE (workflow) FROM period_snapshots AS kept
JOIN (SELECT partition_key, min(day) AS latest FROM dated_figures GROUP BY ALL) USING (partition_key)
WHERE workflow = $workflow AND last_day(kept.day) < latest;

INSERT INTO dated_figures BY NAME
SELECT partition_key, compared, matched FROM chosen_partitions ANTI JOIN dated_figures USING (partition_key);

-- A result without a date belongs to the day on which its first file came.
UPDATE dated_figures SET day = came_on, is_dated = false
FROM (
    SELECT partition_key, coalesce(min(received_at), min(compared_at), $now)::DATE AS came_on
    FROM chosen_partitions
    LEFT JOIN (
        SELECT unnest(partition_keys) AS partition_key, received_at FROM deliveries WHERE workflow = $workflow
    ) USING (partition_key)
    GROUP BY ALL
) AS arrivals
WHERE day IS NULL AND dated_figures.partition_key = arrivals.partition_key;

-- Less those of which nothing is left, such as a withdrawn event. They still date their cases.
CREATE OR REPLACE TEMP VIEW stated_figures AS
FROM dated_figures WHERE compared > 0 OR coalesce(ours, theirs) IS NOT NULL OR detail != '' OR is_waiting;

-- An account's items, those that agree, and the net difference in its matches.
-- Items in an unequal match do not agree until the books have made up for all such differences.
WITH matches AS (
    SELECT match_id, count(*) AS items, sum(if(side = 'theirs', amount, -amount)) AS difference
    FROM {items} WHERE partition_key = $key AND kind != 'before_opening' GROUP BY match_id
),
totals AS (
    SELECT coalesce(sum(items), 0) AS compared,
           coalesce(sum(items) FILTER (match_id IS NOT NULL), 0) AS matched,
           coalesce(sum(items) FILTER (match_id IS NOT NULL AND difference = 0), 0) AS equal,
           coalesce(sum(difference) FILTER (match_id IS NOT NULL), 0) AS net
    FROM matches
)
SELECT compared, if(net = 0, matched, equal), net FROM totals

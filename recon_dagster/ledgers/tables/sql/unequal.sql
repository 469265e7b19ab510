-- One item of each match that was cleared in the month up to the day, and whose sides differ.
SELECT *, sum(if(side = 'theirs', amount, -amount)) OVER (PARTITION BY match_id) AS difference
FROM {items}
WHERE partition_key = $key AND cleared_on BETWEEN date_trunc('month', $day::DATE)::DATE AND $day
QUALIFY difference != 0 AND row_number() OVER (PARTITION BY match_id ORDER BY side, day, item_id) = 1
ORDER BY cleared_on, item_id

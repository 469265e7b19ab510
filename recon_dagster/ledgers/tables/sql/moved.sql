-- For each side and day asked for: the sum of its entries up to then, and of those in matches cleared by then.
SELECT side, until,
       coalesce(sum(amount) FILTER (kind != 'brought_forward' AND day <= until), 0),
       coalesce(sum(amount) FILTER (cleared_on <= until), 0)
FROM (
    SELECT side, kind, day, cleared_on, sum(amount) AS amount FROM {items} WHERE partition_key = $key GROUP BY ALL
), (SELECT unnest($days::DATE[]) AS until)
GROUP BY side, until

-- Entries of the first two months that both sides have, above all those whose amount is on both.
WITH own AS (FROM {loaded} WHERE reconciliation = $reconciliation AND list_contains($senders, sender)),
span AS (
    SELECT max(first_day) - 7 AS first, max(first_day) + 60 AS last
    FROM (SELECT min(first_day) AS first_day FROM own WHERE NOT is_opening GROUP BY side)
),
early AS (
    SELECT delivery_id, number, side FROM own, span WHERE NOT is_opening AND first_day <= last AND last_day >= first
),
entries AS (
    SELECT DISTINCT ON (side, booked_on, amount) side, ledgers_entries.*
    FROM ledgers_entries JOIN early USING (delivery_id, number)
    WHERE status = 'booked' AND amount != 0
      AND coalesce(booked_on, value_on) BETWEEN (SELECT first FROM span) AND (SELECT last FROM span)
    ORDER BY delivery_id, position
)
FROM entries
ORDER BY count(DISTINCT side) OVER (PARTITION BY abs(amount)) DESC, hash(abs(amount)), booked_on, side, amount
LIMIT 400

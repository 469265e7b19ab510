-- Whether the books expect a payment from $source by $day that has neither come nor been accepted as missing.
WITH counted AS (
    SELECT side, source, event_key, upper(account) AS leg, payment_date
    FROM dividend_rows JOIN validation_results USING (delivery_id) WHERE state = 'counted'
),
-- An account that only another custodian has reported is not this one's.
others AS (
    SELECT leg FROM counted WHERE side = 'custody' AND leg IS NOT NULL GROUP BY leg HAVING NOT bool_or(source = $source)
)
SELECT count(*) > 0 FROM (FROM counted WHERE side = 'books' AND payment_date <= $day) AS booked
ANTI JOIN (FROM counted WHERE side = 'custody') AS paid
    ON paid.event_key = booked.event_key AND coalesce(paid.leg = booked.leg, true)
WHERE coalesce(booked.leg NOT IN (FROM others), true)
  AND booked.event_key NOT IN (SELECT subject FROM cases WHERE kind = 'missing_record' AND state = 'accepted')

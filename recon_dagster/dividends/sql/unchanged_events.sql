-- The events whose rows a new delivery, $id, restates exactly as its source's latest file gave them.
-- Reads `delivered`, which lacks the new delivery. A delivery that is read again is in it, and gives none.
WITH previous AS (
    SELECT earlier.* FROM delivered AS earlier JOIN validation_results AS own USING (side, source)
    WHERE own.delivery_id = $id AND own.mode != 'incremental' AND own.event_fields = []
      AND $id NOT IN (SELECT delivery_id FROM delivered)
    ORDER BY position DESC LIMIT 1
),
since AS (
    SELECT later.delivery_id FROM delivered AS later JOIN previous USING (side)
    WHERE later.position > previous.position
),
comparable AS (
    SELECT delivery_id FROM previous WHERE mode != 'incremental'
    UNION ALL
    SELECT $id FROM previous
),
contents AS (
    SELECT event_key, count(*) AS row_count, sum(hash(*COLUMNS(* EXCLUDE (delivery_id, "row")))) AS fingerprint
    FROM (FROM dividend_rows SEMI JOIN comparable USING (delivery_id))
    WHERE event_key IS NOT NULL
    GROUP BY delivery_id, event_key
)
SELECT event_key FROM contents GROUP BY event_key, row_count, fingerprint HAVING count(*) = 2
EXCEPT
-- Another source may have restated a leg in between.
SELECT event_key FROM dividend_rows SEMI JOIN since USING (delivery_id)

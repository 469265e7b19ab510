-- For rows of a file without our key: the event in the books that they belong to.
-- Reads `stand_ins` and `book_rows`. {identity} spells a books row as the file's stand-in keys are spelt.
-- Only a single match counts, on the account if need be. Any other row keeps its stand-in key, and shows as
-- a leg that the books lack.
WITH booked AS (
    SELECT DISTINCT {identity} AS stand_in_key, event_key, upper(account) AS leg FROM book_rows
),
by_event AS (
    SELECT stand_in_key, min(event_key) AS event_key FROM booked
    GROUP BY ALL HAVING count(DISTINCT event_key) = 1
),
by_account AS (
    SELECT stand_in_key, leg, min(event_key) AS event_key FROM booked
    GROUP BY ALL HAVING count(DISTINCT event_key) = 1
)
SELECT stand_ins."row", coalesce(by_account.event_key, by_event.event_key, stand_ins.stand_in_key) AS event_key
FROM stand_ins
LEFT JOIN by_event USING (stand_in_key)
LEFT JOIN by_account ON by_account.stand_in_key = stand_ins.stand_in_key AND by_account.leg = upper(stand_ins.account)

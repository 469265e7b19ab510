-- The pairs of legs that are not equal in every field. Tolerances and severities are the rules' to apply.
-- {unequal} is true where two rows or legs, named `books` and `custody`, differ in a field that both give.

-- Nearly every leg is one row on each side, and equal. Finding the others needs no summing.
-- Legs that shared a hash would be taken for one leg of several rows, and be told apart below.
CREATE OR REPLACE TEMP VIEW hashed_rows AS
SELECT *, hash(event_key, upper(account)) AS leg_hash FROM current_rows;

CREATE OR REPLACE TEMP TABLE split_legs AS
SELECT leg_hash, side FROM hashed_rows GROUP BY ALL HAVING count(*) > 1;

CREATE OR REPLACE TEMP TABLE suspect_legs AS
WITH single_rows AS NOT MATERIALIZED (
    FROM hashed_rows ANTI JOIN split_legs USING (leg_hash)
)
SELECT leg_hash FROM split_legs
UNION ALL
SELECT leg_hash
FROM (FROM single_rows WHERE side = 'books') AS books
FULL JOIN (FROM single_rows WHERE side = 'custody') AS custody USING (leg_hash)
WHERE books.event_key IS DISTINCT FROM custody.event_key OR books.account IS DISTINCT FROM custody.account
   OR {unequal};

CREATE OR REPLACE TEMP TABLE suspect_rows AS
FROM hashed_rows WHERE leg_hash IN (FROM suspect_legs) OR event_key IN (FROM whole_events);

CREATE OR REPLACE TEMP TABLE critical_events AS
SELECT DISTINCT event_key FROM current_rows WHERE is_critical;

-- A leg may be missing only because the latest file of some source on that side could not be mapped.
CREATE OR REPLACE TEMP TABLE doubtful_sides AS
SELECT side FROM delivered GROUP BY side, source HAVING arg_max(critical, position);

CREATE OR REPLACE TEMP TABLE pairs AS
WITH legs AS MATERIALIZED (
    SELECT * EXCLUDE (leg, currencies), coalesce(leg, '') AS leg,
           -- With one currency on each side, legs pair up whether or not it is the same one.
           if(max(currencies) OVER (PARTITION BY event_key, leg) > 1, coalesce(currency, '?'), '') AS pairing
    FROM (SELECT *, count(*) OVER (PARTITION BY side, event_key, leg) AS currencies FROM legs_of('suspect_rows'))
)
SELECT event_key, coalesce(books.account, custody.account) AS account,
       event_key IN (FROM critical_events)
           OR (books.side IS NULL AND 'books' IN (FROM doubtful_sides))
           OR (custody.side IS NULL AND 'custody' IN (FROM doubtful_sides)) AS is_critical,
       {legs}
FROM (FROM legs WHERE side = 'books') AS books
FULL JOIN (FROM legs WHERE side = 'custody') AS custody USING (event_key, leg, pairing)
WHERE books.side IS NULL OR custody.side IS NULL OR {unequal}
ORDER BY event_key, leg, pairing;

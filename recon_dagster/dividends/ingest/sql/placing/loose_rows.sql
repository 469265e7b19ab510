-- Custody's rows that do not name one of our events.

-- A source uses our keys if one of its keys is in the books, or is built like theirs. Then a key that the books
-- lack is another event. Otherwise its keys are its own references.
CREATE OR REPLACE TEMP MACRO shape_of(key) AS
    if(regexp_full_match(key, '\d+'), length(key)::VARCHAR, regexp_replace(upper(key), '\d+', '9', 'g'));

CREATE OR REPLACE TEMP TABLE stated_keys AS
SELECT DISTINCT side, source, stated_key FROM {rows} WHERE type IS DISTINCT FROM 'ignore' AND NOT is_barred;

CREATE OR REPLACE TEMP TABLE loose_keys AS
WITH ours AS (
    SELECT source FROM stated_keys
    WHERE shape_of(stated_key) IN (SELECT shape_of(stated_key) FROM stated_keys WHERE side = 'books')
)
SELECT source, stated_key FROM stated_keys WHERE side = 'custody' AND (stated_key IS NULL OR source NOT IN (FROM ours));

CREATE OR REPLACE TEMP TABLE loose_rows AS
SELECT delivery_id, "row", own.source, own.stated_key, stand_in_key, leg_of(account) AS leg, security_id, type, state,
       doubt, reference, currency, ex_date, record_date, payment_date, day, gross, net,
       type IN ('dividend', 'in_lieu') IS TRUE AS is_dividend
FROM {rows} AS own
SEMI JOIN loose_keys ON loose_keys.source = own.source AND loose_keys.stated_key IS NOT DISTINCT FROM own.stated_key
WHERE coalesce(stand_in_key, security_id) IS NOT NULL AND type IS DISTINCT FROM 'ignore' AND NOT is_barred;

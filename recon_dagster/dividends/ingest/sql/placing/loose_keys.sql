-- Each custody source's keys that do not name one of our events. A missing key is one of them.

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

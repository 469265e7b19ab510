-- The rows of the legs that may differ. `may_differ` compares 64-bit hashes of the fields that both sides give,
-- and tests what stands in for a date or a settled sum that one side lacks.

-- Nearly every leg is one dividend on each side, and equal. Finding the others needs no summing and no join.
-- Of the weights of a leg's rows, only those of one such pair add up to 5.
CREATE OR REPLACE TEMP TABLE suspect_legs AS
SELECT hash(event_key, upper(account)) AS leg_hash
FROM current_rows
GROUP BY leg_hash
HAVING {may_differ}
    OR sum(CASE WHEN type != 'dividend' OR {is_whole_event} THEN 6 WHEN side = 'books' THEN 2 ELSE 3 END) != 5;

-- With a filter on `state`, DuckDB would build this join's hash table from all rows. So the others are deleted afterwards.
CREATE OR REPLACE TEMP TABLE suspect_rows AS
SELECT delivery_id, "row", side, event_key, account, type, state, {fields}
FROM settled_rows SEMI JOIN suspect_legs ON hash(event_key, upper(account)) = leg_hash;
DELETE FROM suspect_rows WHERE state != 'counted';

CREATE OR REPLACE TEMP TABLE critical_events AS
SELECT DISTINCT event_key FROM current_rows WHERE is_critical;

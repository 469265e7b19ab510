-- For a side with several files: which of them overlap, and which legs are more than rows sent again.
-- Most of a long history was sent once. So each step first lists, by hash, what more than one file has, and looks at that alone.

CREATE OR REPLACE TEMP TABLE files_sharing_rows AS
WITH hashed AS MATERIALIZED (
    SELECT delivery_id, {content} AS content FROM {rows} WHERE side = '{side}'
)
SELECT DISTINCT delivery_id FROM hashed
WHERE content IN (SELECT content FROM hashed GROUP BY content HAVING min(delivery_id) != max(delivery_id));

-- A file overlaps if it repeats rows of several legs, or a whole earlier file.
INSERT INTO overlapping
WITH contents AS MATERIALIZED (
    SELECT DISTINCT delivery_id, position, source, hash(event_key, leg) AS leg_hash, content, reference
    FROM all_entries SEMI JOIN files_sharing_rows USING (delivery_id)
    UNION
    -- Purchases and the like count as one more leg.
    SELECT delivery_id, position, source, 0, {content}, upper(reference) FROM {rows} SEMI JOIN files_sharing_rows USING (delivery_id)
    WHERE side = '{side}' AND type = 'ignore' AND day IS NOT NULL AND NOT is_barred
),
repeated AS MATERIALIZED (
    -- Two references are two movements, however equal.
    FROM contents WINDOW equal AS (PARTITION BY source, content)
    QUALIFY position > min(position) OVER (PARTITION BY source, content, reference)
         OR position > min(position) FILTER (reference IS NULL) OVER equal
         OR (reference IS NULL AND position > min(position) OVER equal)
),
one_leg_files AS (
    SELECT delivery_id, count(*) AS row_count FROM contents GROUP BY ALL HAVING min(leg_hash) = max(leg_hash)
)
SELECT delivery_id FROM repeated GROUP BY ALL HAVING min(leg_hash) != max(leg_hash)
UNION
SELECT repeated.delivery_id
FROM repeated JOIN (FROM contents JOIN one_leg_files USING (delivery_id)) AS earlier USING (source, content)
WHERE earlier.position < repeated.position AND coalesce(earlier.reference = repeated.reference, true)
GROUP BY repeated.delivery_id, earlier.delivery_id, row_count HAVING count(DISTINCT (earlier.content, earlier.reference)) = row_count;

DELETE FROM overlapping WHERE delivery_id IN (SELECT delivery_id FROM delivered WHERE mode IS NOT NULL);

-- An overlapping file also bears on the legs that it leaves out.
CREATE OR REPLACE TEMP TABLE revisited_legs AS
SELECT hash(event_key, leg) AS leg_hash FROM entries GROUP BY leg_hash
HAVING min(delivery_id) != max(delivery_id)
    OR bool_or(source IN (SELECT source FROM delivered SEMI JOIN overlapping USING (delivery_id)));

CREATE OR REPLACE TEMP TABLE versions AS
SELECT event_key, leg, delivery_id, position, source, min(day) AS first_day, max(day) AS last_day,
       bool_or(day IS NULL) AS is_undated, sum(hash(content, reference)) AS rows_hash
FROM entries SEMI JOIN revisited_legs ON hash(event_key, leg) = leg_hash GROUP BY ALL;

-- Overlapping files that have a leg's account and dates, and none of its rows.
INSERT INTO silent_files
WITH accounts AS (
    SELECT DISTINCT delivery_id, leg_of(account) AS leg FROM {rows} SEMI JOIN overlapping USING (delivery_id)
),
legs AS (
    SELECT event_key, leg, source, min(position) AS position, min(first_day) AS first_day, max(last_day) AS last_day,
           bool_or(is_undated) AS is_undated
    FROM versions GROUP BY ALL
),
covering AS (
    SELECT event_key, leg, later.delivery_id
    FROM legs JOIN (FROM accounts JOIN delivered USING (delivery_id)) AS later USING (source, leg)
    WHERE later.position > legs.position AND (
        is_undated OR later.first_day IS NULL OR (legs.first_day <= later.last_day AND legs.last_day >= later.first_day)
    )
)
FROM covering ANTI JOIN versions USING (event_key, leg, delivery_id);

CREATE OR REPLACE TEMP TABLE repeated_legs AS
SELECT event_key, leg, min(position) AS first_position,
       min(rows_hash) = max(rows_hash) AND min(source) = max(source)
       AND coalesce(max(position) FILTER (delivery_id NOT IN (FROM overlapping)), -1) <= min(position) AS is_only_sent_again
FROM versions GROUP BY event_key, leg HAVING count(*) > 1;

CREATE OR REPLACE TEMP TABLE reused_references AS
SELECT hash(upper(reference), net) AS reference_hash FROM {rows} WHERE side = '{side}' AND reference IS NOT NULL
GROUP BY reference_hash HAVING min(delivery_id) != max(delivery_id);

-- Rows whose reference and cash a later file has only on another leg, or as another type.
INSERT INTO moved_rows
WITH named AS MATERIALIZED (
    SELECT delivery_id, position, source, upper(reference) AS reference, net, hash(event_key, leg_of(account), type) AS place
    FROM {rows} SEMI JOIN (FROM delivered WHERE mode IS NULL) USING (delivery_id)
    SEMI JOIN reused_references ON hash(upper(reference), net) = reference_hash
    -- A number of one or two digits is more likely a row's than a transaction's.
    WHERE side = '{side}' AND NOT regexp_full_match(reference, '\d?\d|[0\W]*') AND state != 'unknown'
),
last_seen AS (
    SELECT source, reference, net, place, max(position) AS position FROM named GROUP BY ALL
),
moved AS (
    SELECT source, reference, net, place, max(position) OVER same_name AS later FROM last_seen
    WINDOW same_name AS (PARTITION BY source, reference, net) QUALIFY position < later
)
SELECT entries.delivery_id, "row", delivered.delivery_id FROM entries
JOIN moved ON moved.source = entries.source AND moved.reference = entries.reference AND moved.net = entries.net
    AND place = hash(event_key, leg, type)
JOIN delivered ON delivered.position = later;

INSERT INTO replayed_legs
SELECT event_key, leg FROM entries SEMI JOIN moved_rows USING (delivery_id, "row")
UNION SELECT event_key, leg FROM silent_files UNION SELECT event_key, leg FROM repeated_legs WHERE NOT is_only_sent_again;

INSERT INTO recounted_{side}
SELECT delivery_id, "row", 'sent_again'
FROM entries JOIN (FROM repeated_legs ANTI JOIN replayed_legs USING (event_key, leg)) USING (event_key, leg)
WHERE position > first_position;

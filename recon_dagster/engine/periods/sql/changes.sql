-- Sets `stated_figures` against one close, and leaves the figures that differ in `changed_figures`.

-- A carried case was expected to clear, and so was one that an action settled, such as a reclaim or a write-off.
CREATE OR REPLACE TEMP TABLE clearing_partitions AS
SELECT signed.partition_key FROM read_parquet($cases) AS signed JOIN cases AS now USING (case_id)
WHERE signed.is_open OR signed.state = 'decided' GROUP BY ALL
HAVING bool_or(now.state = 'closed' OR now.cash < signed.cash OR (signed.is_open AND now.state = 'decided'))
   AND bool_or(now.state != 'closed' AND now.cash > signed.cash) IS NOT true;

-- Whether a figure's new values were signed, or lie between the signed ones. Where only one side stated it,
-- the other may now state anything, or that one may move by `leeway`.
CREATE OR REPLACE TEMP MACRO stays_within(signed, stated, leeway) AS
len(signed) = 0 OR list_has_all(signed, stated) OR (len(signed) = 1 AND list_has_all(stated, signed)) OR coalesce(
    list_min(try_cast(stated AS DECIMAL(38,10)[])) >= list_min(try_cast(signed AS DECIMAL(38,10)[])) - if(len(signed) = 1, leeway, 0)
    AND list_max(try_cast(stated AS DECIMAL(38,10)[])) <= list_max(try_cast(signed AS DECIMAL(38,10)[])) + if(len(signed) = 1, leeway, 0),
    false
);

CREATE OR REPLACE TEMP TABLE differing_figures AS
WITH cleared AS (
    SELECT * EXCLUDE (close_id, workflow) FROM period_cleared WHERE close_id = $close_id AND workflow = $workflow
),
frozen AS (
    FROM read_parquet($figures) WHERE partition_key IN (SELECT unnest($keys::VARCHAR[]))
),
signed AS (
    SELECT partition_key, item, currency, ours, theirs, detail, can_clear AND matched < compared AS differed
    FROM frozen ANTI JOIN cleared USING (partition_key, item)
    UNION ALL BY NAME
    SELECT *, false AS differed FROM cleared WHERE partition_key IN (SELECT unnest($keys::VARCHAR[]))
),
now AS (
    FROM stated_figures WHERE day BETWEEN $first AND $last
),
pairs AS (
    SELECT partition_key, item, differed, now.matched = now.compared AS agrees,
           if(signed.item IS NULL, NULL, struct_pack(signed.currency, signed.ours, signed.theirs, signed.detail)) AS was,
           if(now.item IS NULL, NULL, struct_pack(now.currency, now.ours, now.theirs, now.detail)) AS has
    FROM signed FULL JOIN now USING (partition_key, item)
),
-- As it clears, an item may come back under another name, so those that came and went are weighed together.
candidates AS (
    SELECT *, if(was IS NULL OR has IS NULL, NULL, item) AS weighed_as,
           partition_key IN (FROM clearing_partitions) AND partition_key IN (SELECT partition_key FROM now)
           AND coalesce(differed, bool_or(differed AND has IS NULL) OVER (PARTITION BY partition_key), false) AS may_clear
    FROM pairs WHERE was IS DISTINCT FROM has
),
weighed AS (
    SELECT *, coalesce(sum(was.ours) OVER own, 0) AS our_old, coalesce(sum(was.theirs) OVER own, 0) AS their_old,
           coalesce(sum(has.ours) OVER own, 0) AS our_new, coalesce(sum(has.theirs) OVER own, 0) AS their_new,
           least(min(was.currency) OVER own, min(has.currency) OVER own)
               IS NOT DISTINCT FROM greatest(max(was.currency) OVER own, max(has.currency) OVER own) AS keeps_currency,
           coalesce(string_agg(was.detail, ' ') OVER own, '') AS old_detail,
           coalesce(string_agg(has.detail, ' ') OVER own, '') AS new_detail,
           coalesce(abs(was.theirs - was.ours), 0) AS leeway
    FROM candidates WINDOW own AS (PARTITION BY partition_key, may_clear, weighed_as)
)
-- Only movement within the signed difference is clearing.
SELECT partition_key, item, agrees, was, has,
       may_clear AND keeps_currency AND least(our_new, their_new) >= least(our_old, their_old)
                 AND greatest(our_new, their_new) <= greatest(our_old, their_old)
                 AND NOT EXISTS (
                     FROM unnest($patterns::VARCHAR[]) AS patterns(pattern) WHERE NOT stays_within(
                         regexp_extract_all(old_detail, pattern, 1), regexp_extract_all(new_detail, pattern, 1), leeway
                     )
                 ) AS clears
FROM weighed;

INSERT INTO period_cleared BY NAME
SELECT $close_id AS close_id, $workflow AS workflow, partition_key, item, unnest(has)
FROM differing_figures WHERE clears AND agrees;

CREATE OR REPLACE TEMP TABLE changed_figures AS
WITH labels AS (
    SELECT partition_key, min(label) AS label FROM (
        SELECT partition_key, label FROM read_parquet($figures) UNION SELECT partition_key, label FROM chosen_partitions
    ) GROUP BY ALL
)
SELECT partition_key, label, item, was, has FROM differing_figures JOIN labels USING (partition_key) WHERE NOT clears;

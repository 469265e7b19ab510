-- The rows of one side that a later file replaces because its mode says so, or because their own file is critical.
CREATE OR REPLACE TEMP TABLE replaced_{side} AS
WITH held AS (
    SELECT delivery_id, event_key, leg_of(account) AS leg, max(coalesce(payment_date, ex_date)) AS due_on
    FROM {rows} WHERE side = '{side}' AND event_key IS NOT NULL AND state != 'set_aside' GROUP BY ALL
),
legs AS MATERIALIZED (
    SELECT *, bool_and(leg = '') OVER (PARTITION BY delivery_id, event_key) AS is_whole_event
    FROM held JOIN delivered USING (delivery_id)
),
-- A file replaces rows of its own source and profile. One that the first release stored keeps the source that it had then.
senders AS (
    SELECT *, source || profile AS sender FROM legs
    UNION ALL
    SELECT *, format_1_source FROM legs WHERE format_1_source IS NOT NULL
),
restating AS (
    FROM senders WHERE mode IN ('restate', 'snapshot') AND sender = coalesce(format_1_source, source || profile)
),
last_for_account AS (
    SELECT source, event_key, leg, max(position) AS position FROM restating WHERE leg != '' GROUP BY ALL
),
-- In the first release, a file of any source restated an account.
last_in_format_1 AS (
    SELECT event_key, leg, max(position) AS position FROM restating WHERE leg != '' AND format_1_source IS NOT NULL GROUP BY ALL
),
last_for_event AS (
    SELECT sender, event_key, max(position) AS position, max(position) FILTER (is_whole_event) AS whole_position
    FROM restating GROUP BY ALL
),
last_in_folder AS (
    SELECT folder, event_key, leg, max(position) AS position FROM legs GROUP BY ALL
),
replaced AS (
    SELECT delivery_id, event_key, leg FROM legs JOIN last_for_account AS later USING (source, event_key, leg)
    WHERE later.position > legs.position
    UNION
    SELECT delivery_id, event_key, leg FROM legs JOIN last_in_format_1 AS later USING (event_key, leg)
    WHERE later.position > legs.position
    UNION
    -- Without accounts, a sender replaces only its own share of the event.
    SELECT delivery_id, event_key, leg FROM senders JOIN last_for_event AS later USING (sender, event_key)
    WHERE if(leg = '', later.position, whole_position) > senders.position
    UNION
    SELECT senders.delivery_id, event_key, leg
    FROM senders JOIN delivered AS later ON sender = coalesce(later.format_1_source, later.source || later.profile)
    WHERE later.side = '{side}' AND later.mode = 'snapshot' AND later.position > senders.position AND later.has_rows
      AND (later.first_day IS NULL OR due_on BETWEEN later.first_day AND later.last_day)
    UNION
    -- A critical file lacks columns, so the mended one has another layout.
    SELECT delivery_id, event_key, leg FROM legs JOIN last_in_folder AS later USING (folder, event_key, leg)
    WHERE critical AND later.position > legs.position
)
SELECT own.delivery_id, "row", 'replaced' AS state FROM {rows} AS own
SEMI JOIN replaced ON own.delivery_id = replaced.delivery_id AND own.event_key = replaced.event_key AND leg_of(account) = leg;

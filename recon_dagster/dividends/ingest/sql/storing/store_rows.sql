-- Writes `settled_rows` and `holds` into the warehouse, and lists the events that it changes.

CREATE OR REPLACE TEMP TABLE moved AS
SELECT delivery_id, "row", settled.event_key, settled.account, settled.isin, settled.state
FROM settled_rows AS settled JOIN dividend_rows AS stored USING (delivery_id, "row")
WHERE settled.event_key IS DISTINCT FROM stored.event_key OR settled.account IS DISTINCT FROM stored.account
   OR settled.isin IS DISTINCT FROM stored.isin OR settled.state IS DISTINCT FROM stored.state;

UPDATE dividend_rows SET event_key = moved.event_key, account = moved.account, isin = moved.isin, state = moved.state
FROM moved WHERE dividend_rows.delivery_id = moved.delivery_id AND dividend_rows."row" = moved."row";

UPDATE dividend_rows SET state = 'withdrawn'
WHERE state != 'withdrawn' AND delivery_id NOT IN (SELECT delivery_id FROM deliveries WHERE state = 'loaded');

DELETE FROM dividend_holds;
INSERT INTO dividend_holds SELECT DISTINCT * FROM holds;

-- Which file a row came in changes no result, so a file that is sent again runs only what it corrects.
CREATE OR REPLACE TEMP TABLE event_inputs AS
WITH inputs AS (
    SELECT event_key, hash(side, state, account, isin, stated_status, fault, is_critical, {content}) AS input,
           state = 'counted' AS is_result
    FROM dividend_rows JOIN (SELECT delivery_id, side FROM delivered) USING (delivery_id)
    WHERE state IN ('counted', 'unpaid') AND event_key IS NOT NULL
    UNION ALL
    SELECT event_key, hash(question, leg, is_hidden), true FROM dividend_holds
)
SELECT event_key, sum(input)::VARCHAR AS digest FROM inputs GROUP BY ALL HAVING bool_or(is_result);

CREATE OR REPLACE TEMP TABLE changed_events AS
WITH known AS (
    SELECT label AS event_key, wake_on, verdict, digest
    FROM partitions LEFT JOIN dividend_event_inputs ON label = event_key WHERE workflow = 'dividends'
),
named AS (
    SELECT DISTINCT event_key FROM dividend_rows WHERE event_key IS NOT NULL
),
-- A leg that one side lacks depends on that side's other files too: whether the latest is critical, and for a
-- payment that waits for the books, whether they have come.
waiting AS (
    SELECT event_key, verdict = 'critical' OR (
        verdict = 'breaks' AND EXISTS (SELECT 1 FROM delivered GROUP BY side, folder HAVING arg_max(critical, position))
    ) AS is_in_doubt
    FROM known WHERE is_in_doubt OR wake_on IS NOT NULL
),
one_sided AS (
    SELECT event_key FROM dividend_rows JOIN waiting USING (event_key) JOIN delivered USING (delivery_id)
    WHERE state = 'counted' GROUP BY event_key, leg_of(account), currency
    HAVING min(side) = max(side) AND (min(side) = 'custody' OR bool_or(is_in_doubt))
)
SELECT event_key, now.digest IS NULL AND event_key NOT IN (FROM named) AS is_placeholder
FROM event_inputs AS now FULL JOIN known USING (event_key)
WHERE now.digest IS DISTINCT FROM known.digest OR is_placeholder OR event_key IN (FROM one_sided);

DELETE FROM dividend_event_inputs WHERE event_key IN (SELECT event_key FROM changed_events);
INSERT INTO dividend_event_inputs FROM event_inputs SEMI JOIN changed_events USING (event_key);

-- Each event's number of legs, and the cash that a reclaim is measured against.
-- Refunds are apart from what was paid, since they are what a reclaim waits for.
WITH legs AS (
    SELECT event_key, if(event_key IN (FROM whole_events), '', coalesce(upper(account), '')) AS leg FROM current_rows
    UNION
    FROM hidden_legs
),
counts AS (
    SELECT partition_key, event_key, count(leg) AS legs FROM events LEFT JOIN legs USING (event_key) GROUP BY ALL
),
cash AS (
    SELECT event_key, sum(net) FILTER (side = 'books') AS booked, sum(net) FILTER (side = 'custody') AS received,
           sum(net) FILTER (side = 'custody' AND type IN ('tax', 'reclaim') AND net > 0) AS refunds,
           min(isin) AS isin, min(folder) FILTER (side = 'custody') AS folder
    FROM current_rows JOIN delivered USING (delivery_id, side) GROUP BY event_key
)
SELECT counts.*, coalesce(booked, 0) AS booked, coalesce(refunds, 0) AS refunded, coalesce(received, 0) - refunded AS paid,
       coalesce(regexp_extract(isin, '^([A-Z]{2})\w{10}$', 1), '') AS market, coalesce(folder, '') AS custodian
FROM counts LEFT JOIN cash USING (event_key)

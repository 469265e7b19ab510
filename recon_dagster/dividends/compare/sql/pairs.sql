-- The pairs of legs that are not equal in every field. Tolerances and severities are the rules' to apply.
-- `unequal` is true where two legs, named `books` and `custody`, differ in a field that both give.
-- Custody's legs come from `aligned_custody`. `recon check` has no such table, and sums them here.

CREATE OR REPLACE TEMP TABLE marked_rows AS FROM marked('suspect_rows');

-- A leg may be missing only because the latest file of some folder on that side could not be mapped.
CREATE OR REPLACE TEMP TABLE doubtful_sides AS
SELECT side FROM delivered GROUP BY side, folder HAVING arg_max(critical, position);

CREATE OR REPLACE TEMP TABLE unpaid_legs AS
SELECT event_key, if(event_key IN (FROM whole_events), '', coalesce(upper(own.account), '')) AS leg,
       string_agg(DISTINCT unpaid.stated_status, ', ' ORDER BY unpaid.stated_status) AS unpaid
FROM (FROM settled_rows WHERE state = 'unpaid') AS unpaid JOIN suspect_rows AS own USING (event_key)
WHERE coalesce(upper(unpaid.account) = upper(own.account), true) GROUP BY ALL;

CREATE OR REPLACE TEMP TABLE pairs AS
WITH copies AS (
    SELECT *, row_number() OVER (PARTITION BY side, event_key, own_account, currency, gross, net, payment_date) > 1 AS is_copy
    FROM marked_rows
),
rows_behind AS (
    SELECT side, event_key, coalesce(leg, '') AS leg, currency, string_agg(delivery_id || ':' || "row", ' ') AS sources,
           sum(net) FILTER (is_copy AND stands) AS repeated_net,
           count(*) OVER (PARTITION BY side, event_key, leg) AS currencies
    FROM copies GROUP BY side, event_key, copies.leg, currency
),
summed AS (
    FROM legs_of('marked_rows') {stored_legs}
),
legs AS MATERIALIZED (
    SELECT summed.*, event_key, leg, sources, repeated_net,
           -- With one currency on each side, legs pair up whether or not it is the same one.
           if(max(currencies) OVER (PARTITION BY event_key, leg) > 1, coalesce(summed.currency, '?'), '') AS pairing
    FROM summed JOIN rows_behind AS own ON own.side = summed.side AND event_key = coac_event_key
        AND leg = coalesce(upper(account), '') AND own.currency IS NOT DISTINCT FROM summed.currency
)
SELECT event_key, coalesce(books.account, custody.account) AS account,
       event_key IN (FROM critical_events)
           OR (books.side IS NULL AND 'books' IN (FROM doubtful_sides))
           OR (custody.side IS NULL AND 'custody' IN (FROM doubtful_sides)) AS is_critical,
       unpaid,
       {legs}
FROM (FROM legs WHERE side = 'books') AS books
FULL JOIN (FROM legs WHERE side = 'custody') AS custody USING (event_key, leg, pairing)
LEFT JOIN unpaid_legs USING (event_key, leg)
WHERE books.side IS NULL OR custody.side IS NULL OR {unequal}
ORDER BY event_key, leg, pairing;

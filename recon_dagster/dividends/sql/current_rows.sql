-- Which delivered rows count now.
-- Reads `delivered_rows`, and `delivered`, which has one row for each file with its `position` in time.

CREATE OR REPLACE TEMP TABLE replaced_legs AS
WITH contested AS (
    FROM delivered QUALIFY count(*) OVER (PARTITION BY side) > 1
),
legs AS (
    SELECT delivery_id, position, contested.side, source, mode, event_key, upper(account) AS leg,
           max(coalesce(payment_date, ex_date)) AS due_on
    FROM delivered_rows JOIN contested USING (delivery_id)
    GROUP BY ALL
),
restating AS (
    FROM legs WHERE mode != 'incremental'
),
last_for_account AS (
    SELECT side, event_key, leg, max(position) AS position FROM restating GROUP BY ALL
),
last_for_event AS (
    SELECT side, source, event_key, max(position) AS position,
           max(position) FILTER (accounts = 0) AS accountless_position
    FROM (SELECT side, source, event_key, position, count(leg) AS accounts FROM restating GROUP BY ALL)
    GROUP BY ALL
)
-- An account has one custodian, so any source restates it.
SELECT delivery_id, event_key, leg
FROM legs JOIN last_for_account AS later USING (side, event_key, leg)
WHERE later.position > legs.position
UNION
-- Without accounts, a source speaks only for its own share of the event.
SELECT delivery_id, event_key, leg
FROM legs JOIN last_for_event AS later USING (side, source, event_key)
WHERE if(leg IS NULL, later.position, later.accountless_position) > legs.position
UNION
SELECT legs.delivery_id, event_key, leg
FROM legs JOIN delivered AS later USING (side, source)
WHERE later.mode = 'snapshot' AND later.position > legs.position AND later.rows_read > later.skipped_rows
  AND (later.first_day IS NULL OR due_on BETWEEN later.first_day AND later.last_day);

CREATE OR REPLACE TEMP VIEW current_rows AS
SELECT delivered_rows.*
FROM delivered_rows
ANTI JOIN replaced_legs AS replaced
    ON replaced.delivery_id = delivered_rows.delivery_id AND replaced.event_key = delivered_rows.event_key
    AND replaced.leg IS NOT DISTINCT FROM upper(account);

-- Where a file gives no account for an event, the event is compared whole. One blank cell among accounts
-- is a leg of its own, or it would let the differences of the others offset each other.
CREATE OR REPLACE TEMP TABLE accountless_events AS
SELECT DISTINCT event_key FROM current_rows WHERE account IS NULL;

CREATE OR REPLACE TEMP TABLE whole_events AS
SELECT DISTINCT event_key FROM current_rows SEMI JOIN accountless_events USING (event_key)
GROUP BY event_key, delivery_id HAVING count(account) = 0;

-- Sums the rows of each leg. Rows in different currencies never add up.
CREATE OR REPLACE TEMP MACRO total(amount) AS CASE WHEN count(amount) = count(*) THEN sum(amount) END;
CREATE OR REPLACE TEMP MACRO sole(value) AS CASE WHEN min(value) = max(value) THEN min(value) END;

CREATE OR REPLACE TEMP MACRO legs_of(rows_name) AS TABLE
WITH placed AS (
    SELECT * REPLACE (CASE WHEN event_key NOT IN (FROM whole_events) THEN account END AS account),
           upper(account) AS own_account
    FROM query_table(rows_name)
),
marked AS (
    SELECT *, upper(account) AS leg,
           -- A booking and its reversal cancel, and their dates and rates with them.
           sum(net) OVER (same_terms) IS DISTINCT FROM 0 AS stands,
           row_number() OVER (PARTITION BY side, event_key, own_account, currency, gross, net, payment_date) > 1 AS is_copy,
           -- A reversal may carry its shares without a sign.
           if(net < 0, -1, 1) AS direction
    FROM placed
    WINDOW same_terms AS (
        PARTITION BY side, event_key, upper(account), currency, ex_date, record_date, payment_date, dividend_rate, tax_rate
    )
)
SELECT side, event_key, leg, min(account) AS account, count(*) AS row_count,
       string_agg(delivery_id || ':' || "row", ' ') AS sources,
       min(isin) AS isin, currency,
       array_to_string(list_sort(list_distinct(list(settlement_currency))), '+').nullif('') AS settlement_currency,
       coalesce(max(ex_date) FILTER (stands), max(ex_date)) AS ex_date,
       coalesce(max(record_date) FILTER (stands), max(record_date)) AS record_date,
       -- Cash is paid when its last part is. A later reversal is no payment.
       coalesce(max(payment_date) FILTER (stands AND direction = 1), max(payment_date) FILTER (stands), max(payment_date)) AS payment_date,
       total(gross) AS gross, total(tax) AS tax, total(local_tax) AS local_tax, total(fee) AS fee, total(net) AS net,
       CASE WHEN sole(settlement_currency) IS NOT NULL THEN total(net_settlement) END AS net_settlement,
       total(abs(quantity) * direction) AS quantity,
       total(abs(loan_quantity) * direction) AS loan_quantity,
       total(abs(nominal) * direction) AS nominal,
       sole(CASE WHEN stands THEN dividend_rate END) AS dividend_rate,
       sole(CASE WHEN stands THEN tax_rate END) AS tax_rate,
       total(reclaimable_tax) AS reclaimable_tax,
       max(portfolio_fx_rate) AS portfolio_fx_rate,
       sum(net) FILTER (is_copy AND stands) AS repeated_net
FROM marked
GROUP BY side, event_key, leg, currency;

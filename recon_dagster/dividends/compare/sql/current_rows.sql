-- The rows that are compared, and how they add up to legs.
-- Reads `settled_rows`, `holds`, and `delivered`, which has one row for each file with its `position` in time.

CREATE OR REPLACE TEMP VIEW current_rows AS FROM settled_rows AS own {without_hidden} WHERE state = 'counted';

-- Where a file gives no account for an event, the event is compared whole. One blank cell among accounts
-- is a leg of its own, or it would let the differences of the others offset each other.
CREATE OR REPLACE TEMP TABLE accountless_events AS
SELECT DISTINCT event_key FROM current_rows WHERE account IS NULL;
CREATE OR REPLACE TEMP TABLE whole_events (event_key VARCHAR);

-- A sum is known only if each row gives its part, and a rate only if all give the same.
CREATE OR REPLACE TEMP MACRO total(amount) AS CASE WHEN count(amount) = count(*) THEN sum(amount) END;
CREATE OR REPLACE TEMP MACRO sole(value) AS CASE WHEN min(value) = max(value) THEN min(value) END;
CREATE OR REPLACE TEMP MACRO each_once(code) AS
    if(min(code) = max(code), min(code), array_to_string(list_sort(list_distinct(list(code))), '+').nullif(''));
-- DuckDB makes a pass of its own for each aggregate with a FILTER.
CREATE OR REPLACE TEMP MACRO latest(day, counts) AS max(CASE WHEN counts THEN day END);

-- Each row with its leg, and with what decides how it adds up.
CREATE OR REPLACE TEMP MACRO marked(rows_name) AS TABLE
WITH placed AS (
    SELECT * REPLACE (CASE WHEN event_key NOT IN (FROM whole_events) THEN account END AS account),
           upper(account) AS own_account
    FROM query_table(rows_name)
)
SELECT *, upper(account) AS leg,
       -- A booking and its reversal cancel, and their dates and rates with them.
       sum(net) OVER (same_terms) IS DISTINCT FROM 0 AS stands,
       -- A reversal may carry its shares without a sign.
       if(net < 0, -1, 1) AS direction,
       type IN ('tax', 'fee', 'reclaim') AS is_adjustment
FROM placed
WINDOW same_terms AS (
    PARTITION BY side, event_key, upper(account), currency, ex_date, record_date, payment_date, dividend_rate, tax_rate
);

-- Each side's legs, as in `aligned_custody`, from rows that are `marked`. Rows in different currencies never add up.
CREATE OR REPLACE TEMP MACRO legs_of(rows_name) AS TABLE
SELECT side, event_key AS coac_event_key, min(account) AS account, count(*) AS row_count,
       each_once(isin) AS isin, currency, each_once(settlement_currency) AS settlement_currency,
       coalesce(latest(ex_date, stands), max(ex_date)) AS ex_date,
       coalesce(latest(record_date, stands), max(record_date)) AS record_date,
       -- Cash is paid when its last part is. A later reversal, tax or refund is no payment.
       coalesce(
           latest(payment_date, stands AND direction = 1 AND NOT is_adjustment),
           latest(payment_date, stands AND NOT is_adjustment),
           latest(payment_date, NOT is_adjustment),
           max(payment_date)
       ) AS payment_date,
       -- Where tax has rows of its own, a dividend's one amount is its gross.
       bool_or(type = 'tax' AND net < 0) AND count(CASE WHEN NOT is_adjustment THEN gross END) = 0 AS is_taxed_apart,
       if(is_taxed_apart, total(if(is_adjustment, 0, net)), total(gross)) AS gross,
       if(is_taxed_apart, sum(tax), total(tax)) AS tax,
       total(local_tax) AS local_tax,
       if(bool_or(type = 'fee'), sum(fee), total(fee)) AS fee,
       total(net) AS net,
       CASE WHEN sole(settlement_currency) IS NOT NULL THEN total(net_settlement) END AS net_settlement,
       total(abs(quantity) * direction) AS quantity,
       total(abs(loan_quantity) * direction) AS loan_quantity,
       total(abs(nominal) * direction) AS nominal,
       sole(CASE WHEN stands THEN dividend_rate END) AS dividend_rate,
       sole(CASE WHEN stands THEN tax_rate END) AS tax_rate,
       total(reclaimable_tax) AS reclaimable_tax,
       max(portfolio_fx_rate) AS portfolio_fx_rate,
       -- Weighted by cash, so that a rate which was reversed drops out.
       coalesce(
           sole(fx_rate),
           try_cast(sum(net::DOUBLE * fx_rate) / nullif(sum(CASE WHEN fx_rate > 0 THEN net END), 0) AS DECIMAL(38, 10)),
           max(fx_rate)
       ) AS fx_rate
FROM query_table(rows_name)
GROUP BY side, event_key, leg, currency;

-- Each row with the event, account and state that its own file gives it. Later steps correct them.
-- `security_id` is what rows are matched on. `isin` is what is compared, which a name is too loose for.
CREATE OR REPLACE TEMP VIEW read_rows AS
SELECT *,
       CASE WHEN type IS DISTINCT FROM 'ignore' THEN
           CASE WHEN side = 'books' THEN coalesce(stated_key, stand_in_key) ELSE stated_key END
       END AS event_key,
       stated_account AS account,
       coalesce(stated_isin, upper(security)) AS security_id,
       coalesce(stated_isin, CASE WHEN regexp_full_match(security, '[A-Z0-9.:/-]{{1,12}}') THEN security END) AS isin,
       coalesce(payment_date, ex_date, record_date) AS day,
       delivery_id IN {barred_ids} AS is_barred,
       CASE
           WHEN type = 'ignore' THEN 'set_aside'
           {barred}
           WHEN doubt IS NOT NULL OR coalesce(stated_key, stand_in_key) IS NULL THEN 'unknown'
           WHEN status IN ('unpaid', 'cancelled') THEN 'unpaid'
           ELSE 'counted'
       END AS state
FROM delivered_rows;
